// The densities and moments of a joint mixture's component. loops.h includes this.
#ifndef BAYESIEVE_SIMD_JOINT_LOOPS_H
#define BAYESIEVE_SIMD_JOINT_LOOPS_H

#include "vector_math.h"

namespace bayesieve::simd::BAYESIEVE_INSTRUCTION_SET {

// Four independent vectors of rows hide the latency of each operation.
constexpr std::size_t kTileSize = 4;
using Tile = std::array<Vector, kTileSize>;

#define BAYESIEVE_FOR_TILE(t) \
  _Pragma("GCC unroll 4") for (std::size_t t = 0; (t) < kTileSize; ++(t))

BAYESIEVE_INLINE Vector compute_max(Vector left, Vector right) {
  return left > right ? left : right;
}

BAYESIEVE_INLINE Vector load_entry(const double* tile, std::size_t column, std::size_t t) {
  return load_vector(tile + column * kBlockSize + t * kLaneCount);
}

// The position of a row's first column.
BAYESIEVE_INLINE std::size_t locate_row(const RowBlocks& rows, std::size_t row) {
  return (row - row % kBlockSize) * rows.dimension + row % kBlockSize;
}

BAYESIEVE_INLINE Tile compute_distances(const RowBlocks& rows, std::size_t row,
                                        const ScaleMixture& mixture) {
  const std::size_t offset = locate_row(rows, row);
  Tile distances{};
  for (std::size_t j = 0; j < rows.dimension; ++j) {
    Tile scores;
    BAYESIEVE_FOR_TILE(t) scores[t] = broadcast_scalar(-mixture.whitened_mean[j]);
    for (std::size_t k = 0; k <= j; ++k) {
      const double factor = mixture.whitening[k * rows.dimension + j];
      BAYESIEVE_FOR_TILE(t) scores[t] += factor * load_entry(rows.values + offset, k, t);
    }
    BAYESIEVE_FOR_TILE(t) distances[t] += scores[t] * scores[t];
    if (rows.variances == nullptr) continue;
    const double precision = mixture.precision[j * (rows.dimension + 1)];
    BAYESIEVE_FOR_TILE(t) distances[t] += precision * load_entry(rows.variances + offset, j, t);
  }
  return distances;
}

BAYESIEVE_TARGET static void compute_scale_mixtures(const RowBlocks& rows,
                                                    const ScaleMixture& mixture, double* densities,
                                                    double* scaled_densities) {
  // These keep every product normal, as denormal arithmetic is slow.
  const Vector max_exponent = broadcast_scalar(500);
  const Vector min_root = broadcast_scalar(1e-110);
  for (std::size_t row = 0; row < rows.size; row += kTileSize * kLaneCount) {
    Tile terms = compute_distances(rows, row, mixture);
    Tile sums;
    Tile scaled_sums;
    double precision = mixture.first_precision;
    BAYESIEVE_FOR_TILE(t) {
      terms[t] = compute_exp(-compute_min(terms[t] * (precision / 2), max_exponent));
      sums[t] = mixture.coefficients[0] * terms[t] + kMinJointDensity;
      scaled_sums[t] = sums[t] * precision;
    }
    for (std::size_t j = 1; j < mixture.term_count; ++j) {
      precision *= 2;
      const double coefficient = mixture.coefficients[j];
      BAYESIEVE_FOR_TILE(t) {
        terms[t] = compute_max(terms[t], min_root);
        terms[t] *= terms[t];
        sums[t] += coefficient * terms[t];
        scaled_sums[t] += coefficient * precision * terms[t];
      }
    }
    BAYESIEVE_FOR_TILE(t) {
      store_vector(densities + row + t * kLaneCount, sums[t]);
      store_vector(scaled_densities + row + t * kLaneCount, scaled_sums[t]);
    }
  }
}

// Adds to the next lane sums, and advances past them.
BAYESIEVE_INLINE void add_lane_sums(double*& sums, Vector value) {
  store_vector(sums, load_vector(sums) + value);
  sums += kPadding;
}

BAYESIEVE_INLINE Vector sum_products(const Tile& weights, const double* tile, std::size_t column) {
  return (weights[0] * load_entry(tile, column, 0) + weights[1] * load_entry(tile, column, 1)) +
         (weights[2] * load_entry(tile, column, 2) + weights[3] * load_entry(tile, column, 3));
}

BAYESIEVE_TARGET static void add_weighted_moments(const RowBlocks& rows,
                                                  const Responsibilities& responsibilities,
                                                  double* counts, double* lane_sums) {
  for (std::size_t row = 0; row < rows.size; row += kTileSize * kLaneCount) {
    Tile weights;
    Vector count{};
    Vector overlap{};
    BAYESIEVE_FOR_TILE(t) {
      const std::size_t index = row + t * kLaneCount;
      const Vector ratio = responsibilities.weight / load_vector(responsibilities.mixture + index);
      const Vector probability = ratio * load_vector(responsibilities.densities + index);
      const Vector weight = load_vector(responsibilities.row_weights + index);
      weights[t] = weight * ratio * load_vector(responsibilities.scaled_densities + index);
      if (counts != nullptr) store_vector(counts + index, weight * probability);
      count += weight * probability;
      overlap += weight * probability * (1.0 - probability);
    }
    // The moments only shape a proposal, so negligible rows may be left out.
    if (sum_lanes(count) < 1e-5) continue;
    const std::size_t offset = locate_row(rows, row);
    double* sums = lane_sums;
    add_lane_sums(sums, count);
    add_lane_sums(sums, overlap);
    add_lane_sums(sums, (weights[0] + weights[1]) + (weights[2] + weights[3]));
    for (std::size_t j = 0; j < rows.dimension; ++j) {
      Tile products;
      BAYESIEVE_FOR_TILE(t) products[t] = weights[t] * load_entry(rows.values + offset, j, t);
      add_lane_sums(sums, (products[0] + products[1]) + (products[2] + products[3]));
      for (std::size_t k = 0; k < j; ++k) {
        add_lane_sums(sums, sum_products(products, rows.values + offset, k));
      }
      Vector square = sum_products(products, rows.values + offset, j);
      if (rows.variances != nullptr) square += sum_products(weights, rows.variances + offset, j);
      add_lane_sums(sums, square);
    }
  }
}

}  // namespace bayesieve::simd::BAYESIEVE_INSTRUCTION_SET

#endif
