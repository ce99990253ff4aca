#ifndef BAYESIEVE_MIXTURE_ROW_RANGES_H
#define BAYESIEVE_MIXTURE_ROW_RANGES_H

#include <algorithm>
#include <array>
#include <cstddef>

#include "../math/interval.h"

namespace bayesieve::mixture {

// Both limits are multiples of simd::kPadding.
struct RowRange {
  std::size_t first = 0;
  std::size_t end = 0;

  std::size_t get_size() const { return first < end ? end - first : 0; }

  RowRange find_intersection(RowRange other) const {
    return {std::max(first, other.first), std::min(end, other.end)};
  }

  // Grows to the smallest range that contains both.
  void extend_range(RowRange other) {
    if (other.get_size() == 0) return;
    *this =
        get_size() == 0 ? other : RowRange{std::min(first, other.first), std::max(end, other.end)};
  }
};

// The rows of the sorted `values` that are within `limits`, and of the one before them. The range
// is widened to multiples of `Padding`. Both binary searches run at once, with no branch to
// mispredict.
template <std::size_t Padding, typename Value>
RowRange find_padded_range(const Value* values, std::size_t size, Interval limits) {
  if (size == 0) return {};
  const auto lower = static_cast<Value>(limits.lower);
  const auto upper = static_cast<Value>(limits.upper);
  std::size_t first = 0;
  std::size_t last = 0;
  for (std::size_t count = (size + Padding - 1) / Padding; count > 1; count -= count / 2) {
    const std::size_t step = count / 2 * Padding;
    first += step * static_cast<std::size_t>(values[first + step] < lower);
    last += step * static_cast<std::size_t>(values[last + step] <= upper);
  }
  return {first, last + Padding};
}

// The rows of a likelihood that a component reaches, as one range in each of its sections.
using RowRanges = std::array<RowRange, 3>;

inline void extend_ranges(RowRanges& ranges, const RowRanges& others) {
  for (std::size_t section = 0; section < ranges.size(); ++section)
    ranges[section].extend_range(others[section]);
}

}  // namespace bayesieve::mixture

#endif
