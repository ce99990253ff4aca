#ifndef BAYESIEVE_MATH_INTEGRALS_QUADRATURE_GRID_H
#define BAYESIEVE_MATH_INTEGRALS_QUADRATURE_GRID_H

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "../../sampling/random.h"

namespace bayesieve::integrals {

// A non-owning view of a log density at the integer points of a box, in column-major order. Each
// axis has at least kStencilSize points, and the maximum log density is zero.
class QuadratureGrid {
 public:
  static constexpr std::size_t kMaxDimension = 3;
  static constexpr int kStencilSize = 6;
  using Position = std::array<double, kMaxDimension>;

  QuadratureGrid(const double* log_densities, const std::vector<int>& axis_sizes)
      : log_densities_(log_densities), dimension_(axis_sizes.size()) {
    std::size_t stride = 1;
    for (std::size_t d = 0; d < dimension_; ++d) {
      axis_sizes_[d] = axis_sizes[d];
      strides_[d] = std::exchange(stride, stride * axis_sizes[d]);
    }
  }

  // Lagrange interpolation through the kStencilSize nearest points on each axis.
  double interpolate_log_density(const Position& position) const {
    Stencils stencils{};
    MultiIndex cell{};
    for (std::size_t d = 0; d < dimension_; ++d) {
      if (!(position[d] >= 0 && position[d] <= axis_sizes_[d] - 1)) return -HUGE_VAL;
      cell[d] = std::min(static_cast<int>(position[d]), axis_sizes_[d] - 2);
      stencils[d] = build_stencil(position[d], axis_sizes_[d]);
    }
    return std::min(apply_stencils(stencils, dimension_, 0),
                    find_max_corner_value(cell, dimension_, 0) + kMaxOvershoot);
  }

  // Independent draws from the interpolated density, by rejection from a constant on each cell.
  std::vector<Position> sample_positions(std::size_t draw_count, std::uint64_t seed) const {
    std::vector<MultiIndex> cells;
    std::vector<double> cumulative_weights = {0};
    const auto is_past_last_cell = [&](const MultiIndex& cell, std::size_t axis) {
      return cell[axis] + 1 == static_cast<std::size_t>(axis_sizes_[axis]);
    };
    for (MultiIndex cell{}; !is_past_last_cell(cell, dimension_ - 1);) {
      cells.push_back(cell);
      cumulative_weights.push_back(cumulative_weights.back() +
                                   std::exp(find_max_corner_value(cell, dimension_, 0)));
      ++cell[0];
      for (std::size_t d = 0; d + 1 < dimension_ && is_past_last_cell(cell, d); ++d) {
        cell[d] = 0;
        ++cell[d + 1];
      }
    }
    KeyedRandom random(hash_key(seed));
    std::vector<Position> positions;
    while (positions.size() < draw_count) {
      const auto upper = std::upper_bound(cumulative_weights.begin(), cumulative_weights.end() - 1,
                                          random.sample_uniform(0, cumulative_weights.back()));
      const MultiIndex& cell = cells[upper - cumulative_weights.begin() - 1];
      Position position{};
      for (std::size_t d = 0; d < dimension_; ++d)
        position[d] = static_cast<double>(cell[d]) + random.sample_uniform();
      if (random.sample_acceptance(interpolate_log_density(position) -
                                   find_max_corner_value(cell, dimension_, 0) - kMaxOvershoot))
        positions.push_back(position);
    }
    return positions;
  }

 private:
  // The interpolant is capped at this much above the maximum over the corners of its cell.
  static constexpr double kMaxOvershoot = 0.4;

  // A cell is identified by its lower corner.
  using MultiIndex = std::array<std::size_t, kMaxDimension>;
  struct Stencil {
    std::size_t first_index;
    std::array<double, kStencilSize> weights;
  };
  using Stencils = std::array<Stencil, kMaxDimension>;

  static Stencil build_stencil(double position, int axis_size) {
    constexpr std::array<double, kStencilSize> kBarycentricWeights = {
        -1.0 / 120, 1.0 / 24, -1.0 / 12, 1.0 / 12, -1.0 / 24, 1.0 / 120};
    const int first = std::clamp(static_cast<int>(position) - 2, 0, axis_size - kStencilSize);
    Stencil stencil = {static_cast<std::size_t>(first), kBarycentricWeights};
    double prefix_product = 1;
    double suffix_product = 1;
    for (int i = 0; i < kStencilSize; ++i) {
      const int mirrored = kStencilSize - 1 - i;
      stencil.weights[i] *= std::exchange(prefix_product, prefix_product * (position - first - i));
      stencil.weights[mirrored] *=
          std::exchange(suffix_product, suffix_product * (position - first - mirrored));
    }
    return stencil;
  }

  // Both functions reduce over the first `axis_count` axes. `offset` selects the other indices.
  // NOLINTNEXTLINE(misc-no-recursion): the depth is `axis_count`.
  double apply_stencils(const Stencils& stencils, std::size_t axis_count,
                        std::size_t offset) const {
    const std::size_t axis = axis_count - 1;
    const Stencil& stencil = stencils[axis];
    double total = 0;
    for (std::size_t i = 0; i < kStencilSize; ++i) {
      const std::size_t index = offset + (stencil.first_index + i) * strides_[axis];
      total += stencil.weights[i] *
               (axis == 0 ? log_densities_[index] : apply_stencils(stencils, axis, index));
    }
    return total;
  }

  // NOLINTNEXTLINE(misc-no-recursion): the depth is `axis_count`.
  double find_max_corner_value(const MultiIndex& cell, std::size_t axis_count,
                               std::size_t offset) const {
    if (axis_count == 0) return log_densities_[offset];
    const std::size_t axis = axis_count - 1;
    const std::size_t index = offset + cell[axis] * strides_[axis];
    return std::max(find_max_corner_value(cell, axis, index),
                    find_max_corner_value(cell, axis, index + strides_[axis]));
  }

  const double* log_densities_;
  std::size_t dimension_;
  std::array<int, kMaxDimension> axis_sizes_{};
  MultiIndex strides_{};
};

}  // namespace bayesieve::integrals

#endif
