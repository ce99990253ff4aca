#ifndef BAYESIEVE_NETS_REGION_H
#define BAYESIEVE_NETS_REGION_H

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "coordinate.h"
#include "vector.h"

namespace bayesieve::nets {

using Parameters = std::vector<double>;

// A parameter vector and its transformed coordinates. `id` is unique within a Region.
struct NetPoint {
  Vector position;
  Parameters theta;
  std::uint64_t id;
};

// A box of a family's parameters, or a subset of one.
class Region {
 public:
  using SubsetPredicate = std::function<bool(const Parameters&)>;

  // `theta` holds the values of the fixed parameters. An empty `predicate` selects the whole box.
  // A finite `max_sum` bounds the sum of the free parameters, which are then transformed by
  // stick-breaking: each coordinate is an angle within the remainder of the earlier ones.
  Region(std::vector<Coordinate> coordinates, Parameters theta, double max_sum,
         SubsetPredicate predicate)
      : coordinates_(std::move(coordinates)),
        theta_(std::move(theta)),
        sum_slack_(max_sum),
        predicate_(std::move(predicate)) {
    for (std::size_t j = 0; j < get_dimension(); ++j) {
      sum_slack_ -= coordinates_[j].limits.lower;
      coordinates_[j].uses_square_root = coordinates_[j].uses_square_root || std::isfinite(max_sum);
      const Coordinate coordinate = restrict_coordinate(j, 1);
      lower_[j] = coordinate.apply_transform(coordinate.limits.lower);
      upper_[j] = coordinate.apply_transform(coordinate.limits.upper);
    }
  }

  std::size_t get_dimension() const { return coordinates_.size(); }
  const Vector& get_lower_corner() const { return lower_; }
  const Vector& get_upper_corner() const { return upper_; }
  Vector compute_widths() const { return subtract_vector(upper_, lower_); }

  bool includes_family_bound() const {
    return std::any_of(coordinates_.begin(), coordinates_.end(),
                       [](const Coordinate& coordinate) { return coordinate.uses_square_root; });
  }

  // A `position` outside the box gets the parameters of the nearest point of the box.
  NetPoint make_point(const Vector& position) {
    NetPoint point = {position, theta_, next_id_++};
    double slack = sum_slack_;
    for (std::size_t j = 0; j < get_dimension(); ++j) {
      const Coordinate coordinate = restrict_coordinate(j, slack);
      const auto [lower, upper] = coordinate.limits;
      double& value = point.theta[coordinate.parameter_index];
      value = position[j] <= lower_[j] ? lower
              : position[j] >= upper_[j]
                  ? upper
                  : std::clamp(coordinate.invert_transform(position[j]), lower, upper);
      slack -= value - lower;
    }
    return point;
  }

  NetPoint make_point_from_parameters(const Parameters& free_parameters) {
    NetPoint point = {{}, theta_, next_id_++};
    double slack = sum_slack_;
    for (std::size_t j = 0; j < get_dimension(); ++j) {
      const Coordinate coordinate = restrict_coordinate(j, slack);
      point.position[j] =
          coordinate.apply_transform(std::min(free_parameters[j], coordinate.limits.upper));
      point.theta[coordinate.parameter_index] = free_parameters[j];
      slack -= free_parameters[j] - coordinate.limits.lower;
    }
    return point;
  }

  double get_free_parameter(const NetPoint& point, std::size_t axis) const {
    return point.theta[coordinates_[axis].parameter_index];
  }

  bool is_in_box(const Vector& position) const {
    for (std::size_t j = 0; j < get_dimension(); ++j) {
      if (!(position[j] >= lower_[j] && position[j] <= upper_[j])) return false;
    }
    return true;
  }

  bool is_in_subset(const NetPoint& point) const { return !predicate_ || predicate_(point.theta); }

 private:
  // With a bounded sum, the parameter exceeds its lower limit by at most `slack`.
  Coordinate restrict_coordinate(std::size_t axis, double slack) const {
    Coordinate coordinate = coordinates_[axis];
    if (std::isinf(sum_slack_)) return coordinate;
    coordinate.limits.upper =
        std::min(coordinate.limits.upper, coordinate.limits.lower + std::max(slack, 1e-300));
    coordinate.support_transform.support = coordinate.limits;
    return coordinate;
  }

  std::vector<Coordinate> coordinates_;
  Parameters theta_;
  // max_sum minus the sum of the lower limits.
  double sum_slack_;
  SubsetPredicate predicate_;
  Vector lower_{};
  Vector upper_{};
  std::uint64_t next_id_ = 0;
};

}  // namespace bayesieve::nets

#endif
