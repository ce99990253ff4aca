#ifndef BAYESIEVE_PARTITIONS_OVERLAPS_H
#define BAYESIEVE_PARTITIONS_OVERLAPS_H

#include <algorithm>
#include <cstddef>
#include <vector>

#include "../data/likelihood_term.h"

namespace bayesieve::partitions {

// The index of the cell [edges[i], edges[i + 1]) that contains `point`.
inline std::size_t find_cell(const std::vector<double>& edges, double point) {
  return std::upper_bound(edges.begin() + 1, edges.end() - 1, point) - edges.begin() - 1;
}

// The index of the cell (edges[i], edges[i + 1]] that contains `upper`.
inline std::size_t find_last_cell(const std::vector<double>& edges, double upper) {
  return std::lower_bound(edges.begin() + 1, edges.end() - 1, upper) - edges.begin() - 1;
}

// The weight in each cell, if that of each interval is uniform over it. Every endpoint must be one
// of `edges`. Densities are accumulated in a segment tree, because a running sum would lose that of
// a wide interval to cancellation after a very narrow one.
inline std::vector<double> distribute_weights(const std::vector<LikelihoodTerm>& intervals,
                                              const std::vector<double>& edges) {
  const std::size_t cell_count = std::max<std::size_t>(edges.size(), 1) - 1;
  // The scale keeps the density of an interval of subnormal width finite.
  constexpr double kWidthScale = 0x1p256;
  std::vector<double> densities(2 * cell_count);
  for (const auto& [lower, upper, weight] : intervals) {
    const double density = weight / (kWidthScale * (upper - lower));
    std::size_t first = cell_count + find_cell(edges, lower);
    std::size_t end = cell_count + find_last_cell(edges, upper) + 1;
    for (; first < end; first /= 2, end /= 2) {
      if (first % 2 == 1) densities[first++] += density;
      if (end % 2 == 1) densities[--end] += density;
    }
  }
  for (std::size_t i = 2; i < densities.size(); ++i) densities[i] += densities[i / 2];
  std::vector<double> weights(cell_count);
  for (std::size_t i = 0; i < cell_count; ++i) {
    weights[i] = densities[cell_count + i] * (kWidthScale * (edges[i + 1] - edges[i]));
  }
  return weights;
}

}  // namespace bayesieve::partitions

#endif
