#include "piecewise_distribution.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "../math/roots.h"

namespace bayesieve {
namespace {

// An interpolant whose last two Chebyshev coefficients exceed this is replaced by a constant.
constexpr double kMaxChebyshevTail = 0.1;
// The floor on a log density relative to its maximum, which keeps it finite.
constexpr double kMinLogDensity = -1e6;

}  // namespace

PiecewiseDistribution::Piece PiecewiseDistribution::fit_panel(const double* log_densities,
                                                              double width) {
  Piece piece{};
  for (std::size_t node = 0; node < kPanelNodeCount; ++node) {
    piece.mass += width * kNodeWeights[node] * std::exp(log_densities[node]);
    for (std::size_t k = 0; k < kPanelNodeCount; ++k) {
      piece.coefficients[k] += log_densities[node] * kLagrangeCoefficients[node][k];
    }
  }
  piece.is_constant = std::abs(piece.coefficients[6]) / 32 + std::abs(piece.coefficients[7]) / 64 >
                      kMaxChebyshevTail;
  if (piece.is_constant) {
    piece.coefficients = {std::max(std::log(piece.mass / width), kMinLogDensity)};
  }
  return piece;
}

PiecewiseDistribution::PiecewiseDistribution(PiecewiseLogDensity log_density)
    : edges_(std::move(log_density.edges)), pieces_(edges_.size() - 1) {
  std::vector<double>& log_densities = log_density.log_densities;
  const double max_log_density = *std::max_element(log_densities.begin(), log_densities.end());
  for (double& value : log_densities) value = std::max(value - max_log_density, kMinLogDensity);
  double total = 0;
  for (std::size_t i = 0; i < pieces_.size(); ++i) {
    pieces_[i] =
        log_densities.size() == pieces_.size()
            ? Piece{{log_densities[i]}, true, get_width(i) * std::exp(log_densities[i]), 0, 0}
            : fit_panel(&log_densities[i * kPanelNodeCount], get_width(i));
    total += pieces_[i].mass;
  }
  const double log_total = std::log(total);
  double mass_below = 0;
  for (Piece& piece : pieces_) {
    piece.coefficients[0] -= log_total;
    piece.mass /= total;
    piece.mass_below = std::exchange(mass_below, mass_below + piece.mass);
  }
  double mass_above = 0;
  for (auto piece = pieces_.rbegin(); piece != pieces_.rend(); ++piece) {
    piece->mass_above = std::exchange(mass_above, mass_above + piece->mass);
  }
}

double PiecewiseDistribution::evaluate_log_density(std::size_t index, double position) const {
  const Piece& piece = pieces_[index];
  if (piece.is_constant) return piece.coefficients[0];
  double value = 0;
  for (std::size_t k = kPanelNodeCount; k-- > 0;) value = value * position + piece.coefficients[k];
  return value;
}

double PiecewiseDistribution::integrate_from_edge(std::size_t index, double distance,
                                                  double direction) const {
  const double fraction = std::clamp(distance / get_width(index), 0.0, 1.0);
  if (pieces_[index].is_constant) return fraction * pieces_[index].mass;
  double mean = 0;
  for (std::size_t node = 0; node < kPanelNodeCount; ++node) {
    const double position = direction * (fraction * (kNodePositions[node] + 1) - 1);
    mean += kNodeWeights[node] * std::exp(evaluate_log_density(index, position));
  }
  return std::min(mean * fraction * get_width(index), pieces_[index].mass);
}

double PiecewiseDistribution::evaluate_quantity(Quantity quantity, BoundedPoint point) const {
  if (quantity == Quantity::kQuantile) return compute_quantile(point.value);
  const auto next_edge = std::upper_bound(edges_.begin() + 1, edges_.end() - 1, point.value);
  const auto index = static_cast<std::size_t>(next_edge - edges_.begin() - 1);
  const double distance_from_lower = point.value - edges_[index];
  if (quantity == Quantity::kCdf) {
    return pieces_[index].mass_below + integrate_from_edge(index, distance_from_lower, 1);
  }
  if (quantity == Quantity::kSurvival) {
    const double distance_to_upper =
        index + 1 == pieces_.size() ? point.distance_to_upper : *next_edge - point.value;
    return pieces_[index].mass_above + integrate_from_edge(index, distance_to_upper, -1);
  }
  const double value = evaluate_log_density(index, 2 * distance_from_lower / get_width(index) - 1);
  return quantity == Quantity::kDensity ? std::exp(value) : value;
}

// Works from the smaller tail, for relative accuracy.
double PiecewiseDistribution::compute_quantile(double probability) const {
  const bool is_lower_tail = probability <= 0.5;
  const double tail = is_lower_tail ? probability : 1 - probability;
  const auto found_piece =
      std::partition_point(pieces_.begin(), pieces_.end() - 1, [&](const Piece& piece) {
        return is_lower_tail ? piece.mass_below + piece.mass < tail : piece.mass_above >= tail;
      });
  const auto index = static_cast<std::size_t>(found_piece - pieces_.begin());
  const double target_mass =
      tail - (is_lower_tail ? found_piece->mass_below : found_piece->mass_above);
  const double direction = is_lower_tail ? 1 : -1;
  const double width = get_width(index);
  double distance = width * std::min(target_mass / std::max(found_piece->mass, DBL_MIN), 1.0);
  if (!found_piece->is_constant) {
    distance = find_increasing_root(
        {distance, {0, width}}, 1e-11 * tail,
        [&](double x) { return integrate_from_edge(index, x, direction) - target_mass; },
        [&](double x) {
          return std::exp(evaluate_log_density(index, direction * (2 * x / width - 1)));
        });
  }
  return is_lower_tail ? edges_[index] + distance : edges_[index + 1] - distance;
}

PiecewiseLogDensity average_step_densities(const std::vector<PiecewiseLogDensity>& step_densities,
                                           const std::vector<double>& weights) {
  std::vector<double> edges;
  for (const PiecewiseLogDensity& step_density : step_densities) {
    edges.insert(edges.end(), step_density.edges.begin(), step_density.edges.end());
  }
  std::sort(edges.begin(), edges.end());
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  std::vector<double> densities(edges.size() - 1);
  for (std::size_t k = 0; k < step_densities.size(); ++k) {
    const PiecewiseDistribution distribution(step_densities[k]);
    std::size_t i = 0;
    for (std::size_t piece = 0; piece < step_densities[k].log_densities.size(); ++piece) {
      const double density =
          weights[k] *
          distribution.evaluate_quantity(Quantity::kDensity, {distribution.get_edges()[piece], 0});
      for (; edges[i] < distribution.get_edges()[piece + 1]; ++i) densities[i] += density;
    }
  }
  for (double& density : densities) density = std::log(density);
  return {edges, densities};
}

}  // namespace bayesieve
