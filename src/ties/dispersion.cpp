#include "dispersion.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "excess.h"

namespace bayesieve::ties {
namespace {

constexpr std::size_t kSampleSize = 400;
// A squared standard normal is below one with this probability.
constexpr double kUnitQuantile = 0.683;

// The sites of evenly spaced observations. An extreme site may be at a cliff, and is left out.
std::vector<std::size_t> sample_interior_sites(const Sites& sites) {
  std::vector<std::size_t> sample;
  for (std::size_t i = 0; i < kSampleSize; ++i) {
    const double fraction = (static_cast<double>(i) + 0.5) / kSampleSize;
    const std::size_t site = sites.find_at_level(fraction * sites.get_total_count());
    if (site > 0 && site + 1 < sites.size()) sample.push_back(site);
  }
  return sample;
}

double count_cell(const Sites& sites, double value, double step) {
  return sites.count_between(value - step / 2, value + step / 2);
}

// The squared standardised difference between a site's count and the mean of the nearest two cells
// that are not on a coarse grid. NaN if the site is on one, or there are no such cells.
double compute_residual(const Sites& sites, const GridMixture& grids, std::size_t site) {
  const double value = sites.get_value(site);
  if (grids.is_on_coarse_grid(value)) return NAN;
  for (const double multiple : {1, 2, 3}) {
    const double offset = multiple * grids.step;
    if (grids.is_on_coarse_grid(value - offset) || grids.is_on_coarse_grid(value + offset))
      continue;
    const double mean = (count_cell(sites, value - offset, grids.step) +
                         count_cell(sites, value + offset, grids.step)) /
                        2;
    const double count = sites.get_count(site);
    return std::pow(count - mean, 2) / (count + mean / 2);
  }
  return NAN;
}

// The log likelihood ratio that more of the sites `sample` are outliers than Poisson counts give.
double compute_outlier_evidence(const Sites& sites, const GridMixture& grids,
                                std::vector<std::size_t> sample) {
  constexpr double kMaxResidual = 6.6;
  constexpr double kOutlierProbability = 0.02;
  sample.erase(std::unique(sample.begin(), sample.end()), sample.end());
  double count = 0;
  double outlier_count = 0;
  for (const std::size_t site : sample) {
    // Variation within 3% is left to the density.
    const double residual =
        compute_residual(sites, grids, site) / (1 + sites.get_count(site) / kMaxPooledShape);
    count += std::isnan(residual) ? 0 : 1;
    outlier_count += residual > kMaxResidual ? 1 : 0;
  }
  return compute_binomial_evidence(outlier_count, count, kOutlierProbability);
}

}  // namespace

double compute_binomial_evidence(double success_count, double count, double probability) {
  const double fraction = success_count / (count + 1);
  if (fraction <= probability) return 0;
  return success_count * std::log(fraction / probability) +
         (count - success_count) * std::log((1 - fraction) / (1 - probability));
}

double estimate_dispersion(const Sites& sites, const GridMixture& grids) {
  std::vector<double> residuals;
  for (const std::size_t site : sample_interior_sites(sites)) {
    const double residual = compute_residual(sites, grids, site);
    if (!std::isnan(residual)) residuals.push_back(residual);
  }
  if (residuals.empty()) return 1;
  const auto quantile =
      residuals.begin() + std::lround(kUnitQuantile * static_cast<double>(residuals.size() - 1));
  std::nth_element(residuals.begin(), quantile, residuals.end());
  return std::max(*quantile, 1.0);
}

bool is_saturated(const Sites& sites, double step) {
  const std::vector<std::size_t> sample = sample_interior_sites(sites);
  const auto count = std::count_if(sample.begin(), sample.end(), [&](std::size_t site) {
    return sites.get_gap(site - 1) + sites.get_gap(site) < 2.5 * step;
  });
  return static_cast<double>(count) > 0.6 * kSampleSize;
}

bool has_white_noise(const Sites& sites, const GridMixture& grids) {
  if (grids.step == 0) return false;
  const auto compute_log_rate = [&](double value) {
    return std::log((count_cell(sites, value, grids.step) + 0.5) / grids.compute_exposure(value));
  };
  const std::vector<std::size_t> sample = sample_interior_sites(sites);
  const auto compute_error = [&](double offset) {
    double error = 0;
    for (const std::size_t site : sample) {
      const double value = sites.get_value(site);
      const double mean = (compute_log_rate(value - offset) + compute_log_rate(value + offset)) / 2;
      error += std::pow(compute_log_rate(value) - mean, 2);
    }
    return error;
  };
  return compute_outlier_evidence(sites, grids, sample) > kWidespreadPenalty &&
         compute_error(2 * grids.step) < 2 * compute_error(grids.step);
}

}  // namespace bayesieve::ties
