#ifndef BAYESIEVE_PARTITIONS_BINNED_DATA_H
#define BAYESIEVE_PARTITIONS_BINNED_DATA_H

#include <algorithm>
#include <array>
#include <cstddef>

namespace bayesieve::partitions {

// The interval [lower, upper), and the bins first to end - 1 that intersect it.
struct DataRange {
  double lower;
  double upper;
  std::size_t first;
  std::size_t end;
  double weight_below_lower;
  double weight_below_upper;

  double get_weight() const { return std::max(weight_below_upper - weight_below_lower, 0.0); }
  double get_width() const { return upper - lower; }
};

// A non-owning view of disjoint bins of [0, 1) in increasing order, each with uniform weight.
// `cumulative_weights` has the weight below each bin, and then the total.
struct BinnedData {
  const double* lower;
  const double* upper;
  const double* cumulative_weights;
  std::size_t size;

  DataRange get_full_range() const { return {0, 1, 0, size, 0, cumulative_weights[size]}; }

  std::array<DataRange, 2> split_range(const DataRange& range, double cut) const {
    const auto left_end = static_cast<std::size_t>(
        std::lower_bound(lower + range.first, lower + range.end, cut) - lower);
    std::size_t right_first = left_end;
    double weight_below_cut = cumulative_weights[left_end];
    if (left_end > range.first && upper[left_end - 1] > cut) {
      const std::size_t i = --right_first;
      weight_below_cut -= (cumulative_weights[left_end] - cumulative_weights[i]) *
                          (upper[i] - cut) / (upper[i] - lower[i]);
    }
    return {
        {{range.lower, cut, range.first, left_end, range.weight_below_lower, weight_below_cut},
         {cut, range.upper, right_first, range.end, weight_below_cut, range.weight_below_upper}}};
  }

  // Whether the range has one point, and otherwise only the two bins that meet at that point.
  bool has_one_embedded_point(const DataRange& range) const {
    const std::size_t i = range.first;
    return range.end - i == 3 && upper[i] == lower[i + 2] && lower[i] < upper[i] &&
           lower[i + 2] < upper[i + 2];
  }

  // The data carry no information on a split if the range is narrower than each bin that it
  // intersects.
  bool is_informative(const DataRange& range) const {
    if (range.end - range.first > 2) return true;
    for (std::size_t i = range.first; i < range.end; ++i) {
      if (upper[i] - lower[i] < range.get_width()) return true;
    }
    return false;
  }
};

}  // namespace bayesieve::partitions

#endif
