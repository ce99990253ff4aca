#include "term_quantiles.h"

#include <algorithm>
#include <cmath>

#include "../math/ranks.h"

namespace bayesieve {

std::vector<double> estimate_term_quantiles(const std::vector<LikelihoodTerm>& terms,
                                            std::vector<double> probabilities) {
  std::vector<IndexedValue> midpoints;
  for (std::size_t index = 0; index < terms.size(); ++index) {
    const LikelihoodTerm& term = terms[index];
    const double lower = std::isfinite(term.lower) ? term.lower : term.upper;
    const double midpoint = std::isfinite(term.upper) ? lower + (term.upper - lower) / 2 : lower;
    if (std::isfinite(midpoint)) midpoints.push_back({midpoint, index});
  }
  std::stable_sort(midpoints.begin(), midpoints.end());
  std::vector<double> levels;
  std::vector<double> knots;
  double total_weight = 0;
  for (const auto [midpoint, index] : midpoints) {
    const auto [lower, upper, weight] = terms[index];
    const double offset = std::isfinite(upper - lower) ? (upper - lower) / 4 : 0;
    total_weight += weight;
    levels.insert(levels.end(), {total_weight - 0.75 * weight, total_weight - 0.25 * weight});
    knots.insert(knots.end(), {midpoint - offset, midpoint + offset});
  }
  std::sort(knots.begin(), knots.end());
  for (double& value : probabilities) {
    const double level = value * total_weight;
    const std::size_t next = std::upper_bound(levels.begin(), levels.end(), level) - levels.begin();
    if (knots.empty() || std::isnan(level)) {
      value = std::nan("");
    } else if (next == 0 || next == knots.size()) {
      value = next == 0 ? knots.front() : knots.back();
    } else {
      const double fraction = (level - levels[next - 1]) / (levels[next] - levels[next - 1]);
      value = knots[next - 1] + (knots[next] - knots[next - 1]) * fraction;
    }
  }
  return probabilities;
}

}  // namespace bayesieve
