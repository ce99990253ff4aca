#include "bands.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "../math/ranks.h"

namespace bayesieve {
namespace {

// Interpolates linearly at a zero-based `position`.
double compute_order_statistic(std::vector<double>& draws, double position) {
  const auto below = draws.begin() + static_cast<std::ptrdiff_t>(position);
  std::nth_element(draws.begin(), below, draws.end());
  const double fraction = position - std::floor(position);
  if (fraction == 0) return *below;
  return (1 - fraction) * *below + fraction * *std::min_element(below + 1, draws.end());
}

}  // namespace

Interval compute_central_interval(std::vector<double>& draws, double level) {
  const auto last = static_cast<double>(draws.size() - 1);
  const double lower = compute_order_statistic(draws, last * (1 - level) / 2);
  return {lower, compute_order_statistic(draws, last * (1 + level) / 2)};
}

Interval compute_envelope(std::vector<double>& draws, double envelope_rank) {
  const auto last = static_cast<double>(draws.size() - 1);
  const double position = std::clamp(-envelope_rank - 1, 0.0, last / 2);
  const double lower = compute_order_statistic(draws, position);
  const double upper = compute_order_statistic(draws, last - position);
  if (envelope_rank < 0 || !std::isfinite(upper - lower)) return {lower, upper};
  const double median = compute_order_statistic(draws, last / 2);
  return {median + envelope_rank * (lower - median), median + envelope_rank * (upper - median)};
}

void update_envelope_ranks(const std::vector<double>& draws, std::vector<double>& envelope_ranks) {
  const std::size_t size = draws.size();
  if (size < 4) return;
  std::vector<IndexedValue> items(size);
  for (std::size_t i = 0; i < size; ++i) items[i] = {draws[i], i};
  sort_by_value(items);
  visit_ties(items, [&](std::size_t first, std::size_t end) {
    // The number of other draws that are at least as extreme, in the nearer tail.
    const std::size_t extreme_count = std::min(end - 1, size - first - 1);
    double rank = -static_cast<double>(extreme_count);
    if (extreme_count == 0) {
      const double median = items[size / 2].value;
      rank = (items[first].value - median) / (items[first == 0 ? 1 : size - 2].value - median);
    }
    for (std::size_t i = first; i < end; ++i) {
      envelope_ranks[items[i].index] = std::max(envelope_ranks[items[i].index], rank);
    }
  });
}

}  // namespace bayesieve
