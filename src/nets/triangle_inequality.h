#ifndef BAYESIEVE_NETS_TRIANGLE_INEQUALITY_H
#define BAYESIEVE_NETS_TRIANGLE_INEQUALITY_H

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>
#include <vector>

#include "../sampling/parallel.h"

namespace bayesieve::nets {

// The minimum of first[k] + second[k]. Independent accumulators keep the loop free of branches.
inline double find_min_sum(const double* first, const double* second, std::size_t count) {
  constexpr std::size_t kLaneCount = 4;
  std::array<double, kLaneCount> minima;
  minima.fill(std::numeric_limits<double>::infinity());
  std::size_t k = 0;
  for (; k + kLaneCount <= count; k += kLaneCount) {
    for (std::size_t lane = 0; lane < kLaneCount; ++lane) {
      minima[lane] = std::min(first[k + lane] + second[k + lane], minima[lane]);
    }
  }
  for (; k < count; ++k) minima[0] = std::min(first[k] + second[k], minima[0]);
  return *std::min_element(minima.begin(), minima.end());
}

// Indices (a, b, c) with d(a, c) + d(c, b) < d(a, b) - tolerance in the symmetric matrix
// `distances`. Empty if there are none.
inline std::vector<std::size_t> find_triangle_violation(const double* distances,
                                                        std::size_t point_count, double tolerance,
                                                        const Poll& poll) {
  for (std::size_t i = 0; i < point_count; ++i) {
    poll();
    const double* first_column = distances + i * point_count;
    for (std::size_t j = 0; j < i; ++j) {
      const double* second_column = distances + j * point_count;
      const double min_path_length = first_column[j] - tolerance;
      if (find_min_sum(first_column, second_column, point_count) >= min_path_length) continue;
      for (std::size_t k = 0; k < point_count; ++k) {
        if (first_column[k] + second_column[k] < min_path_length) return {j, i, k};
      }
    }
  }
  return {};
}

}  // namespace bayesieve::nets

#endif
