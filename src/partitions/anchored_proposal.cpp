#include "anchored_proposal.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace bayesieve::partitions {
namespace {

constexpr int kMaxNewtonIterations = 16;
constexpr double kTolerance = 1e-11;

std::vector<double> exponentiate(std::vector<double> values) {
  for (double& value : values) value = std::exp(value);
  return values;
}

// Overwrites `rhs` with the solution for a positive definite `matrix`, and returns the log
// determinant. That is NaN if the matrix is nearly singular.
double solve_system(std::vector<double> matrix, std::vector<double>& rhs) {
  const std::size_t size = rhs.size();
  const std::vector<double> original = matrix;
  double log_determinant = 0;
  for (std::size_t pivot = 0; pivot < size; ++pivot) {
    const double diagonal = matrix[pivot * size + pivot];
    if (!(diagonal > kTolerance * original[pivot * size + pivot])) return std::nan("");
    log_determinant += std::log(diagonal);
    for (std::size_t row = pivot + 1; row < size && matrix[pivot * size + row] != 0; ++row) {
      const double factor = matrix[pivot * size + row] / diagonal;
      for (std::size_t column = row; column < size; ++column) {
        matrix[row * size + column] -= factor * matrix[pivot * size + column];
      }
      rhs[row] -= factor * rhs[pivot];
    }
  }
  for (std::size_t row = size; row-- > 0;) {
    for (std::size_t column = row + 1; column < size; ++column) {
      rhs[row] -= matrix[row * size + column] * rhs[column];
    }
    rhs[row] /= matrix[row * size + row];
  }
  return log_determinant;
}

}  // namespace

AnchoredProposal::AnchoredProposal(const HistogramCells& cells, double concentration,
                                   const std::vector<double>& anchors)
    : cell_shapes_(cells.sizes), group_shapes_(anchors.size() - 1) {
  for (double& shape : cell_shapes_) shape *= concentration;
  const std::vector<double>& edges = cells.edges;
  for (std::size_t cell = 0, group = 0; cell < cell_shapes_.size();) {
    const double upper = std::min(edges[cell + 1], anchors[group + 1]);
    const double fraction =
        (upper - std::max(edges[cell], anchors[group])) / (edges[cell + 1] - edges[cell]);
    overlaps_.push_back({cell, group, fraction});
    group_shapes_[group] += fraction * cell_shapes_[cell];
    if (upper == edges[cell + 1]) ++cell;
    if (upper == anchors[group + 1]) ++group;
  }
}

std::vector<double> AnchoredProposal::sum_by_group(const std::vector<double>& masses) const {
  std::vector<double> sums(group_shapes_.size());
  for (const auto& [cell, group, fraction] : overlaps_) sums[group] += fraction * masses[cell];
  return sums;
}

std::vector<double> AnchoredProposal::compute_group_masses(
    const std::vector<double>& log_masses) const {
  return sum_by_group(exponentiate(log_masses));
}

std::vector<double> AnchoredProposal::apply_tilts(std::vector<double> logs,
                                                  const std::vector<double>& tilts,
                                                  double sign) const {
  for (const auto& [cell, group, fraction] : overlaps_)
    logs[cell] += sign * fraction * tilts[group];
  return logs;
}

// The upper triangle of F' diag(`masses`) F, by rows.
std::vector<double> AnchoredProposal::compute_hessian(const std::vector<double>& masses) const {
  const std::size_t size = group_shapes_.size();
  std::vector<double> hessian(size * size);
  for (auto row = overlaps_.begin(); row != overlaps_.end(); ++row) {
    for (auto column = row; column != overlaps_.end() && column->cell == row->cell; ++column) {
      hessian[row->group * size + column->group] +=
          row->fraction * column->fraction * masses[row->cell];
    }
  }
  return hessian;
}

// Newton's method on the logs of the groups' masses.
std::optional<AnchoredProposal::WeightedMasses> AnchoredProposal::solve_tilts(
    const std::vector<double>& log_gammas, const std::vector<double>& group_masses) const {
  std::vector<double> tilts(group_masses.size(), -HUGE_VAL);
  for (const Overlap& overlap : overlaps_) {
    tilts[overlap.group] = std::max(tilts[overlap.group], log_gammas[overlap.cell]);
  }
  for (int iteration = 0; iteration < kMaxNewtonIterations; ++iteration) {
    std::vector<double> log_masses = apply_tilts(log_gammas, tilts, -1);
    const std::vector<double> masses = exponentiate(log_masses);
    std::vector<double> step = sum_by_group(masses);
    double total_error = 0;
    for (std::size_t group = 0; group < step.size(); ++group) {
      const double error = std::log(step[group] / group_masses[group]);
      total_error += std::abs(error);
      step[group] *= error;
    }
    const double log_determinant = solve_system(compute_hessian(masses), step);
    if (!std::isfinite(log_determinant + total_error)) break;
    if (total_error < kTolerance) {
      double log_weight =
          compute_log_gamma(std::accumulate(cell_shapes_.begin(), cell_shapes_.end(), 0.0)) -
          log_determinant;
      for (const double log_gamma : log_gammas) log_weight += std::exp(log_gamma);
      for (std::size_t group = 0; group < tilts.size(); ++group) {
        log_weight += group_shapes_[group] * std::log(group_masses[group]) -
                      compute_log_gamma(group_shapes_[group]) -
                      group_masses[group] * std::exp(tilts[group]);
      }
      return WeightedMasses{std::move(log_masses), log_weight};
    }
    for (std::size_t group = 0; group < tilts.size(); ++group) tilts[group] += step[group];
  }
  return std::nullopt;
}

std::optional<AnchoredProposal::WeightedMasses> AnchoredProposal::sample_masses(
    const std::vector<double>& group_masses, KeyedRandom& random) const {
  std::vector<double> log_gammas = cell_shapes_;
  for (double& value : log_gammas) value = random.sample_log_gamma(value);
  return solve_tilts(log_gammas, group_masses);
}

double AnchoredProposal::sample_log_weight(const std::vector<double>& log_masses,
                                           const std::vector<double>& group_masses,
                                           KeyedRandom& random) const {
  std::vector<double> tilts(group_masses.size());
  for (std::size_t group = 0; group < tilts.size(); ++group) {
    tilts[group] = random.sample_log_gamma(group_shapes_[group]) - std::log(group_masses[group]);
  }
  const auto solution = solve_tilts(apply_tilts(log_masses, tilts, 1), group_masses);
  return solution ? solution->log_weight : std::nan("");
}

}  // namespace bayesieve::partitions
