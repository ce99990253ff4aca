// A quadratic approximation to the squared Hellinger distance around one point. The distance is
// approximately Euclidean in its whitened coordinates. It only proposes points and bounds searches:
// every decision uses exact distances.
#ifndef BAYESIEVE_NETS_LOCAL_METRIC_H
#define BAYESIEVE_NETS_LOCAL_METRIC_H

#include "metric.h"

namespace bayesieve::nets {

class LocalMetric {
 public:
  // Uses finite differences over a Hellinger distance of about `step_distance`. `steps` holds an
  // initial step for each coordinate, and receives the tuned step.
  LocalMetric(const NetPoint& origin, Region& region, Metric& metric, double step_distance,
              Vector& steps)
      : dimension_(region.get_dimension()) {
    const auto add_step = [&](const Vector& position, std::size_t axis) {
      return add_multiple(position, steps[axis], make_unit_vector(axis));
    };
    Vector squared_distances{};
    for (std::size_t j = 0; j < dimension_; ++j) {
      const double to_upper = region.get_upper_corner()[j] - origin.position[j];
      const double max_step = std::max(to_upper, origin.position[j] - region.get_lower_corner()[j]);
      const double direction = to_upper == max_step ? 1 : -1;
      for (int iteration = 0; iteration < 40; ++iteration) {
        steps[j] = direction * std::min(std::abs(steps[j]), max_step);
        const double distance =
            metric.compute_distance(origin, region.make_point(add_step(origin.position, j)));
        squared_distances[j] = std::max(distance * distance, 1e-30);
        if (distance < 2 * step_distance &&
            (distance > step_distance / 2 || std::abs(steps[j]) == max_step))
          break;
        steps[j] *= std::clamp(step_distance / distance, 1e-3, 1e3);
      }
    }
    for (std::size_t j = 0; j < dimension_; ++j) {
      factor_[j][j] = squared_distances[j] / (steps[j] * steps[j]);
      for (std::size_t k = j + 1; k < dimension_; ++k) {
        const double distance = metric.compute_distance(
            origin, region.make_point(add_step(add_step(origin.position, j), k)));
        factor_[j][k] = (distance * distance - squared_distances[j] - squared_distances[k]) /
                        (2 * steps[j] * steps[k]);
      }
    }
    compute_cholesky_factor();
  }

  Vector whiten_offset(const Vector& offset) const {
    Vector whitened{};
    for (std::size_t j = 0; j < dimension_; ++j)
      whitened[j] = compute_dot_product(factor_[j], offset);
    return whitened;
  }

  Vector unwhiten_offset(const Vector& whitened) const {
    Vector offset{};
    for (std::size_t j = dimension_; j-- > 0;)
      offset[j] = (whitened[j] - compute_dot_product(factor_[j], offset)) / factor_[j][j];
    return offset;
  }

  double approximate_distance(const Vector& offset) const {
    return compute_norm(whiten_offset(offset));
  }

  // The half-widths of the bounding box of the unit ball.
  Vector compute_half_widths() const {
    Vector half_widths{};
    for (std::size_t k = 0; k < dimension_; ++k) {
      const Vector column = unwhiten_offset(make_unit_vector(k));
      for (std::size_t j = 0; j < dimension_; ++j) half_widths[j] += column[j] * column[j];
    }
    for (double& value : half_widths) value = std::sqrt(value);
    return half_widths;
  }

  double compute_volume_element() const {
    double determinant = 1;
    for (std::size_t j = 0; j < dimension_; ++j) determinant *= factor_[j][j];
    return determinant;
  }

 private:
  // Finite differences can give an indefinite matrix, so pivots have a floor, unlike Eigen's.
  void compute_cholesky_factor() {
    for (std::size_t j = 0; j < dimension_; ++j) {
      const double min_pivot = 1e-6 * factor_[j][j];
      for (std::size_t i = 0; i < j; ++i) {
        for (std::size_t k = j; k < dimension_; ++k) factor_[j][k] -= factor_[i][j] * factor_[i][k];
      }
      const double diagonal = std::sqrt(std::max(factor_[j][j], min_pivot));
      for (std::size_t k = j; k < dimension_; ++k)
        factor_[j][k] = k == j ? diagonal : factor_[j][k] / diagonal;
    }
  }

  std::size_t dimension_;
  // The rows of the upper triangular Cholesky factor.
  std::array<Vector, kMaxDimension> factor_{};
};

}  // namespace bayesieve::nets

#endif
