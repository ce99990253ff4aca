#include "excess.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace bayesieve::ties {
namespace {

// Even exact values are tied by chance, at the precision of a random number generator.
constexpr double kChanceMean = 0.02;
constexpr std::size_t kWindowSiteCount = 8;
// An atom takes its site's whole count, so the density must account for little of that. The limit
// is halved where the atom leaves no empty cell between occupied ones.
constexpr double kMinAtomRatio = 5;
// Minus the log prior odds of an atom anywhere.
constexpr double kAtomPenalty = 5;
constexpr double kMinAtomCount = 4;
constexpr std::size_t kMaxScoredSites = 2000;
constexpr std::size_t kMaxAtomCandidates = 32;

struct SiteExcess {
  double evidence;
  double ratio;
};

// Under the most favourable prediction, from the adjacent cells or a window on either side.
SiteExcess measure_site_excess(const Sites& sites, const GridMixture& grids, std::size_t site) {
  const double value = sites.get_value(site);
  const double count = sites.get_count(site);
  const double exposure = grids.compute_exposure(value);
  SiteExcess excess = {compute_excess_evidence(count, {kChanceMean, 1}), count / kChanceMean};
  const auto add_prediction = [&](const Tally& inner, const Tally& outer) {
    if (inner.count == 0 || !(inner.exposure > 0)) return;
    const Prediction prediction = predict_count(exposure, inner, outer, kMaxSiteShape);
    excess.evidence = std::min(excess.evidence, compute_excess_evidence(count, prediction));
    excess.ratio = std::min(excess.ratio, count / prediction.mean);
  };
  for (const double direction : {-1.0, 1.0}) {
    const std::size_t available = direction < 0 ? site : sites.size() - 1 - site;
    if (exposure == 0 || available == 0) continue;
    const std::size_t offset = std::min(kWindowSiteCount, available);
    const double reach = sites.get_value(direction < 0 ? site - offset : site + offset) - value;
    const double step = direction * grids.step;
    const double margin = grids.step > 0 ? step / 2 : 1e-3 * reach;
    const Tally window = tally_between(sites, grids, value + margin, value + reach + margin);
    add_prediction(window, window);
    if (grids.step > 0) {
      const double edge = value + margin + step;
      const Tally adjacent = tally_between(sites, grids, value + margin, edge);
      // The rise to a point of a coarse grid is not the flank of a peak.
      const bool is_heap = grids.is_on_coarse_grid(value + step);
      add_prediction(adjacent, is_heap ? adjacent : tally_between(sites, grids, edge, edge + step));
    }
  }
  return excess;
}

// The log likelihood ratio that each site has an excess with some common probability.
double compute_widespread_evidence(const Sites& sites, const GridMixture& grids) {
  const auto site_count = static_cast<double>(sites.size());
  std::vector<std::size_t> tied;
  for (std::size_t site = 0; site < sites.size(); ++site) {
    if (sites.get_count(site) >= 2) tied.push_back(site);
  }
  const std::size_t stride = compute_stride(tied.size(), kMaxScoredSites);
  // No site counts for more than an atom would, so that one or two cannot decide.
  const double max_evidence = std::log(site_count) + 3;
  std::vector<double> ratios;
  for (std::size_t i = 0; i < tied.size(); i += stride) {
    const double evidence = measure_site_excess(sites, grids, tied[i]).evidence;
    ratios.push_back(std::exp(std::min(evidence, max_evidence)));
  }
  const auto untied_count = static_cast<double>(sites.size() - tied.size());
  double best = 0;
  for (int halvings = 0; std::ldexp(site_count, -halvings) >= 1; ++halvings) {
    const double probability = std::ldexp(0.95, -halvings);
    double evidence = untied_count * std::log1p(-probability) / static_cast<double>(stride);
    for (const double ratio : ratios) evidence += std::log1p(probability * (ratio - 1));
    best = std::max(best, evidence);
  }
  return best;
}

}  // namespace

Prediction predict_count(double exposure, const Tally& inner, const Tally& outer,
                         double max_shape) {
  const double rate = inner.count / inner.exposure;
  const double rise = rate * outer.exposure / (outer.count + 0.5);
  const double shape = rise > 1 ? std::min(inner.count, outer.count + 1) : inner.count;
  return {std::max(exposure * rate * std::max(rise, 1.0), kChanceMean),
          std::clamp(shape, 1.0, max_shape)};
}

double compute_excess_evidence(double count, const Prediction& prediction) {
  const auto [mean, shape] = prediction;
  if (count < 2 || count <= mean) return -std::numeric_limits<double>::infinity();
  const double log_zero_probability = -shape * std::log1p(mean / shape);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the sign that lgamma() sets is never read.
  const double log_coefficient = lgamma(count + shape) - lgamma(shape) - lgamma(count + 1);
  const double log_probability = log_coefficient + log_zero_probability -
                                 count * std::log1p(shape / mean) -
                                 std::log(-std::expm1(log_zero_probability));
  return std::log(std::max(mean, 1.0) / (count * (count - 1))) - log_probability;
}

Excess find_excess(const Sites& sites, const GridMixture& grids) {
  Excess excess;
  for (const std::size_t site : sites.list_most_frequent(kMaxAtomCandidates)) {
    if (sites.get_count(site) < kMinAtomCount) break;
    // Half of an atom's prior probability is on the two extreme sites.
    const bool is_extreme = site == 0 || site + 1 == sites.size();
    const double penalty = kAtomPenalty + std::log(is_extreme ? 2 : sites.size());
    const auto [evidence, ratio] = measure_site_excess(sites, grids, site);
    const bool leaves_cell =
        !is_extreme && std::min(sites.get_gap(site - 1), sites.get_gap(site)) > 0.8 * grids.step;
    if (evidence > penalty && ratio >= kMinAtomRatio / (leaves_cell ? 1 : 2)) {
      excess.atoms.push_back(site);
    }
  }
  excess.is_widespread = compute_widespread_evidence(sites, grids) > kWidespreadPenalty;
  return excess;
}

}  // namespace bayesieve::ties
