#include "count_pattern.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "dispersion.h"

namespace bayesieve::ties {
namespace {

constexpr std::size_t kMaxScoredSites = 8000;
// The variance of a log count that no predictor is expected to remove.
constexpr double kVarianceFloor = 0.005;
// Minus the log prior odds of copies, which discard counts.
constexpr double kCopyPenalty = 3;

// Sums of a column over the sites within a radius of one site, without that site.
class NeighbourSums {
 public:
  template <typename Column>
  NeighbourSums(std::size_t size, Column column) : cumulative_(size + 1) {
    for (std::size_t site = 0; site < size; ++site) {
      cumulative_[site + 1] = cumulative_[site] + column(site);
    }
  }

  double operator()(std::size_t site, std::size_t radius) const {
    return cumulative_[std::min(site + radius + 1, cumulative_.size() - 1)] -
           cumulative_[site + 1] + cumulative_[site] - cumulative_[site - std::min(site, radius)];
  }

 private:
  std::vector<double> cumulative_;
};

// Halfway to each neighbour, but not far into an empty region.
double compute_cell_width(const Sites& sites, std::size_t site) {
  const double below = sites.get_gap(site > 0 ? site - 1 : site);
  const double above = sites.get_gap(site + 1 < sites.size() ? site : site - 1);
  return std::min((below + above) / 2, 10 * std::min(below, above));
}

// The mean squared error of the log counts under `predict(site)`.
template <typename Predict>
double compute_error(const Sites& sites, Predict predict) {
  const std::size_t stride = compute_stride(sites.size(), kMaxScoredSites);
  double sum = 0;
  double count = 0;
  for (std::size_t site = 0; site < sites.size(); site += stride) {
    sum += std::pow(std::log(sites.get_count(site)) - predict(site), 2);
    count += 1;
  }
  return sum / count + kVarianceFloor;
}

// The log likelihood ratio that adjacent gaps are often equal, against random positions.
double compute_regularity_evidence(const Sites& sites, double step) {
  constexpr double kTolerance = 0.1;
  double equal_count = 0;
  double count = 0;
  const std::size_t stride = compute_stride(sites.size(), kMaxScoredSites);
  for (std::size_t site = 1; site + 1 < sites.size(); site += stride) {
    const double below = sites.get_gap(site - 1);
    const double above = sites.get_gap(site);
    // Gaps of a few steps are equal by chance.
    if (below + above < 10 * step) continue;
    // Between random positions this is uniform.
    equal_count += std::abs(below - above) / (below + above) < kTolerance ? 1 : 0;
    count += 1;
  }
  return std::max(compute_binomial_evidence(equal_count, count, 1.2 * kTolerance) - 2, 0.0);
}

// The sizes of heaps span orders of magnitude, and those of groups of copies do not. One site,
// which may be a large group, is left out.
bool has_heavy_tailed_counts(const Sites& sites) {
  const double max_count = sites.get_count(sites.list_most_frequent(1)[0]);
  double square_sum = -max_count * max_count;
  for (std::size_t site = 0; site < sites.size(); ++site)
    square_sum += std::pow(sites.get_count(site), 2);
  return 6 * std::pow(sites.get_total_count() - max_count, 2) <
         static_cast<double>(sites.size()) * square_sum;
}

// Whether the observations' cdf is within the 95% Kolmogorov band of that of the sites alone.
bool are_sites_representative(const Sites& sites) {
  const auto size = static_cast<double>(sites.size());
  for (std::size_t end = 1; end < sites.size(); ++end) {
    const double difference =
        sites.sum_counts(0, end) / sites.get_total_count() - static_cast<double>(end) / size;
    if (std::abs(difference) > 1.36 / std::sqrt(size)) return false;
  }
  return true;
}

}  // namespace

Cause choose_cause(const Sites& sites, const GridMixture& grids) {
  if (!grids.coarse.empty() || has_heavy_tailed_counts(sites)) return Cause::kHeaps;
  if (is_saturated(sites, grids.step)) return Cause::kUnevenCopies;
  const std::size_t size = sites.size();
  const NeighbourSums ones(size, [](std::size_t) { return 1.0; });
  const NeighbourSums logs(size, [&](std::size_t site) { return std::log(sites.get_count(site)); });
  const NeighbourSums counts(size, [&](std::size_t site) { return sites.get_count(site); });
  const NeighbourSums widths(size,
                             [&](std::size_t site) { return compute_cell_width(sites, site); });
  const auto compute_mean_error = [&](std::size_t radius) {
    return compute_error(sites,
                         [&](std::size_t site) { return logs(site, radius) / ones(site, radius); });
  };
  const double constant_error = compute_mean_error(size);
  double local_error = std::numeric_limits<double>::infinity();
  double spacing_error = local_error;
  for (std::size_t radius = 1; radius < size; radius *= 4) {
    local_error = std::min(local_error, compute_mean_error(radius));
    const auto predict_from_spacing = [&](std::size_t site) {
      const double rate = counts(site, radius) / widths(site, radius);
      return std::log(std::hypot(rate * compute_cell_width(sites, site), 1.0));
    };
    spacing_error = std::min(spacing_error, compute_error(sites, predict_from_spacing));
  }
  const auto compute_score = [&](double error) {
    return -0.5 * static_cast<double>(std::min(size, kMaxScoredSites)) * std::log(error);
  };
  const double regularity = compute_regularity_evidence(sites, grids.step);
  // About the variance of the log of a positive Poisson count.
  const double poisson_error = compute_error(sites, [&](std::size_t site) {
    return std::log(sites.get_count(site)) + 1 / std::sqrt(sites.get_count(site) + 2);
  });
  const bool is_poisson = spacing_error < 2 * poisson_error;
  // A short list of values with counts is more likely a table than a sample of copies.
  const double copy_penalty = is_poisson || size < 10 ? kCopyPenalty : -kCopyPenalty;
  const double copy_score = compute_score(constant_error) - copy_penalty;
  const double local_score = compute_score(local_error) - copy_penalty - kCopyPenalty;
  const double spacing_score =
      compute_score(regularity > 0 ? std::min(spacing_error, local_error) : spacing_error) +
      regularity;
  if (spacing_score > std::max(copy_score, local_score)) {
    return is_poisson ? Cause::kUnevenGrid : Cause::kTable;
  }
  if (copy_score > local_score) {
    return are_sites_representative(sites) ? Cause::kCopies : Cause::kUnevenCopies;
  }
  // Large counts that their position predicts are those of a table.
  const double mean_count = sites.get_total_count() / static_cast<double>(size);
  if (mean_count > 15 && local_error < 0.7 * constant_error) return Cause::kTable;
  return Cause::kUnevenCopies;
}

}  // namespace bayesieve::ties
