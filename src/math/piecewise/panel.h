// A panel is an interval on which a function is interpolated by a polynomial through eight nodes.
// Positions within a panel run from -1 to 1.
#ifndef BAYESIEVE_MATH_PIECEWISE_PANEL_H
#define BAYESIEVE_MATH_PIECEWISE_PANEL_H

#include <array>
#include <cstddef>
#include <utility>

#include "../interval.h"

namespace bayesieve {

constexpr std::size_t kPanelNodeCount = 8;
using PanelArray = std::array<double, kPanelNodeCount>;

// Gauss-Lobatto nodes. The outer ones make adjacent panels agree, and lie just inside the edges,
// where a function may be discontinuous.
constexpr PanelArray kNodePositions = {
    -1 + 1e-11,         -0.8717401485096066, -0.5917001814331423, -0.2092992179024789,
    0.2092992179024789, 0.5917001814331423,  0.8717401485096066,  1 - 1e-11};
// Normalised to sum to one.
constexpr PanelArray kNodeWeights = {1.0 / 56,
                                     0.10535211357175305,
                                     0.1705613462417522,
                                     0.20622939732935195,
                                     0.20622939732935195,
                                     0.1705613462417522,
                                     0.10535211357175305,
                                     1.0 / 56};

// For each node, the coefficients of the polynomial that is one there and zero at the others.
constexpr std::array<PanelArray, kPanelNodeCount> compute_lagrange_coefficients() {
  std::array<PanelArray, kPanelNodeCount> polynomials{};
  for (std::size_t node = 0; node < kPanelNodeCount; ++node) {
    PanelArray& coefficients = polynomials[node];
    coefficients[0] = 1;
    for (std::size_t other = 0; other < kPanelNodeCount; ++other) {
      if (other == node) continue;
      const double root = kNodePositions[other];
      for (std::size_t k = kPanelNodeCount; k-- > 0;) {
        coefficients[k] = ((k > 0 ? coefficients[k - 1] : 0) - root * coefficients[k]) /
                          (kNodePositions[node] - root);
      }
    }
  }
  return polynomials;
}

constexpr std::array<PanelArray, kPanelNodeCount> kLagrangeCoefficients =
    compute_lagrange_coefficients();

// The weighted sums of the powers of the positions of points in a panel.
inline PanelArray compute_panel_moments(Interval panel, const double* points, const double* weights,
                                        std::size_t point_count) {
  const double scale = 2 / (panel.upper - panel.lower);
  PanelArray sums{};
  for (std::size_t i = 0; i < point_count; ++i) {
    const double position = (points[i] - panel.lower) * scale - 1;
    double term = weights[i];
#pragma GCC unroll 8
    for (double& sum : sums) sum += std::exchange(term, term * position);
  }
  return sums;
}

}  // namespace bayesieve

#endif
