#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "grids.h"

namespace bayesieve::ties {
namespace {

// A site this close to a grid point, in steps, is on it: exactly, or after a second rounding such
// as that of seconds written as minutes to three decimals.
constexpr double kExactTolerance = 1e-4;
constexpr double kLooseTolerance = 0.07;
constexpr double kMaxOffGridFraction = 0.1;
// The log likelihood ratio against random positions that a grid needs.
constexpr double kMinGridEvidence = 6;
constexpr std::size_t kMaxSitesPerSide = 2000;

// Walks outwards from the site `origin`, and refines `step` from the span covered so far. Returns
// the refined step, or zero if the sites are not on such a grid.
double verify_step(const Sites& sites, std::size_t origin, double step) {
  const std::size_t first = origin - std::min(origin, kMaxSitesPerSide);
  const std::size_t last = std::min(origin + kMaxSitesPerSide, sites.size() - 1);
  const double max_off_grid_count = kMaxOffGridFraction * static_cast<double>(last - first + 1);
  std::array edges = {sites.get_value(origin), sites.get_value(origin)};
  double step_count = 0;
  double off_grid_count = 0;
  // One of the sites defined the step, and so is no evidence for it.
  double evidence = std::log(2 * kExactTolerance);
  const auto visit_site = [&](std::size_t site, double& edge) {
    const double multiple = std::abs(sites.get_value(site) - edge) / step;
    const double residual = std::abs(multiple - std::round(multiple));
    // Far from the span, the error of the step would decide.
    if (multiple > 1e3 * (step_count + 1)) return;
    if (multiple < 0.5 || residual > kLooseTolerance) {
      off_grid_count += 1;
      evidence += std::log(kMaxOffGridFraction);
      return;
    }
    evidence -= std::log(2 * (residual < kExactTolerance ? kExactTolerance : kLooseTolerance));
    edge = sites.get_value(site);
    step_count += std::round(multiple);
    step = (edges[1] - edges[0]) / step_count;
  };
  for (std::size_t offset = 1; offset <= std::max(origin - first, last - origin); ++offset) {
    if (offset <= origin - first) visit_site(origin - offset, edges[0]);
    if (offset <= last - origin) visit_site(origin + offset, edges[1]);
    if (off_grid_count > max_off_grid_count) return 0;
  }
  return evidence >= kMinGridEvidence ? step : 0;
}

// In decreasing order: typical gaps, and fractions of the smallest for a sparsely used grid.
std::vector<double> list_candidate_steps(const Sites& sites) {
  std::vector<double> gaps;
  const std::size_t stride = compute_stride(sites.size(), kMaxSitesPerSide);
  for (std::size_t site = 0; site + 1 < sites.size(); site += stride) {
    gaps.push_back(sites.get_gap(site));
  }
  std::sort(gaps.begin(), gaps.end());
  std::vector<double> steps = {gaps[gaps.size() / 2], gaps[gaps.size() / 4],
                               gaps[gaps.size() / 10]};
  for (int divisor = 1; divisor <= 10; ++divisor) steps.push_back(gaps[0] / divisor);
  steps.erase(std::unique(steps.begin(), steps.end()), steps.end());
  return steps;
}

}  // namespace

double find_finest_step(const Sites& sites) {
  if (sites.size() <= 2) return sites.size() == 2 ? sites.get_gap(0) : 0;
  // The most frequent site may be an atom off the grid.
  const std::vector<std::size_t> origins = sites.list_most_frequent(2);
  for (const double candidate : list_candidate_steps(sites)) {
    for (const std::size_t origin : origins) {
      const double step = verify_step(sites, origin, candidate);
      if (step > 0) return step;
    }
  }
  return 0;
}

}  // namespace bayesieve::ties
