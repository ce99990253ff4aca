#include "model.h"

#include <array>
#include <cstddef>

namespace bayesieve::smooth {
namespace {

struct Normalisation {
  double constant;
  double squared_norm;
};

Normalisation compute_normalisation(const Model& model, const Values& point) {
  const double coefficient_sum_of_squares =
      model.lattice_spacing * model.lattice_spacing * series::compute_dot_product(point, point);
  const double constant = std::max(1 - coefficient_sum_of_squares / 4, 0.0);
  return {constant, constant * constant + coefficient_sum_of_squares};
}

void evaluate_lattice_series(const series::Design& design, double lattice_spacing, Values point,
                             Values& out) {
  for (double& value : point) value *= lattice_spacing;
  point.resize(design.get_coefficient_count());
  design.evaluate_series(point, out);
  std::fill(out.begin() + static_cast<std::ptrdiff_t>(design.get_point_count()), out.end(), 0);
}

}  // namespace

double State::set_point(const Model& model, const Values& point) {
  point_ = point;
  const auto contains_point = [&](const LatticeBall& ball) { return ball.contains_point(point); };
  if (!std::all_of(model.balls.begin(), model.balls.end(), contains_point)) return -HUGE_VAL;
  evaluate_lattice_series(model.points, model.lattice_spacing, point, series_at_points_);
  evaluate_lattice_series(model.nodes, model.lattice_spacing, point, series_at_nodes_);
  return update_log_likelihood(model);
}

double State::set_shifted_point(const Model& model, const State& other, const LatticeBall& ball,
                                CoordinateChange first, CoordinateChange second) {
  point_ = other.point_;
  point_[first.coordinate] += first.amount;
  point_[second.coordinate] += second.amount;
  if (!ball.contains_point(point_)) return -HUGE_VAL;
  const auto add_changes = [&](const series::Design& design, const Values& from, Values& to) {
    const std::array<simd::ScaledVector, 3> terms = {
        {{1, from.data()},
         {first.amount * model.lattice_spacing, design.get_column(first.coordinate)},
         {second.amount * model.lattice_spacing, design.get_column(second.coordinate)}}};
    to.resize(from.size());
    design.get_routines().combine_vectors(terms.data(), second.amount == 0 ? 2 : 3, from.size(),
                                          to.data());
  };
  add_changes(model.points, other.series_at_points_, series_at_points_);
  add_changes(model.nodes, other.series_at_nodes_, series_at_nodes_);
  return update_log_likelihood(model);
}

Values State::compute_densities(const Model& model, const series::Design& design) const {
  const auto [constant, squared_norm] = compute_normalisation(model, point_);
  Values values;
  evaluate_lattice_series(design, model.lattice_spacing, point_, values);
  values.resize(design.get_point_count());
  for (double& value : values) value = (constant + value) * (constant + value) / squared_norm;
  return values;
}

double State::update_log_likelihood(const Model& model) {
  const simd::Routines& routines = model.points.get_routines();
  const auto [constant, squared_norm] = compute_normalisation(model, point_);
  cumulative_masses_.resize(series_at_nodes_.size() + 1);
  double running_total = 0;
  for (std::size_t node = 0; node < series_at_nodes_.size(); ++node) {
    const double sqrt_density = constant + series_at_nodes_[node];
    cumulative_masses_[node + 1] = running_total +=
        model.node_weights[node] * sqrt_density * sqrt_density;
  }
  integrals_.resize(simd::pad_size(model.integral_terms.size()), 1);
  signed_weights_.resize(integrals_.size());
  for (std::size_t i = 0; i < model.integral_terms.size(); ++i) {
    integrals_[i] = cumulative_masses_[model.integral_terms[i].end] -
                    cumulative_masses_[model.integral_terms[i].first];
    signed_weights_[i] = model.integral_terms[i].signed_weight;
  }
  log_likelihood_ =
      routines.sum_weighted_log_squares(model.weights.data(), series_at_points_.data(), constant,
                                        series_at_points_.size()) +
      routines.sum_weighted_logs(signed_weights_.data(), integrals_.data(), integrals_.size()) -
      model.total_weight * std::log(squared_norm);
  return log_likelihood_;
}

}  // namespace bayesieve::smooth
