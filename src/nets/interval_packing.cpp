#include "../math/roots.h"
#include "packing.h"

namespace bayesieve::nets {
namespace {

// The point between `previous` and `end` at distance `eps` from `previous`, by a safeguarded secant
// search for its offset. The distance to `end` must be at least `eps`.
NetPoint find_next_point(Region& region, Metric& metric, const NetPoint& previous, NetPoint end,
                         double eps, double initial_step) {
  RootSearch search = {0, {0, end.position[0] - previous.position[0]}};
  const Interval& bracket = search.bracket;
  double proposal = initial_step;
  double last_distance = 0;
  for (int iteration = 0;
       iteration < kMaxRootIterations && bracket.upper - bracket.lower > 1e-13 * bracket.upper;
       ++iteration) {
    const double last_step = search.point;
    search.move_point(proposal);
    const double step = search.point;
    NetPoint trial = region.make_point({previous.position[0] + step});
    const double distance = metric.compute_distance(previous, trial);
    if (std::abs(distance - eps) < kDistanceTolerance * eps / 8) return trial;
    search.narrow_bracket(distance < eps);
    if (distance >= eps) end = std::move(trial);
    proposal = step + (eps - distance) * (step - last_step) / (distance - last_distance);
    last_distance = distance;
    // Rounding error in the distance can stall the search, so steps have a minimum size and the
    // tolerance grows.
    if (std::abs(proposal - step) < 1e-12 * proposal) proposal += 2e-12 * proposal;
    if (distance >= eps && distance < eps * (1 + 1e-11 * iteration * iteration)) break;
  }
  return end;
}

}  // namespace

std::vector<double> pack_intervals(Region& region, Metric& metric,
                                   const std::vector<Interval>& intervals, double eps) {
  std::vector<double> values = {intervals.front().lower};
  NetPoint previous = region.make_point_from_parameters(values);
  double step = 0;
  const auto is_separated = [&](const NetPoint& point) {
    return metric.compute_distance(previous, point) >= eps * (1 - kDistanceTolerance);
  };
  for (const Interval& interval : intervals) {
    const NetPoint start = region.make_point_from_parameters({interval.lower});
    const NetPoint end = region.make_point_from_parameters({interval.upper});
    // A nearby bound is preferred to `end`, as large distances are the most expensive to integrate.
    const auto find_upper_bound = [&] {
      const double position = previous.position[0] + 2 * step;
      NetPoint point = region.make_point({position});
      const bool is_inside = position > start.position[0] && position < end.position[0];
      return is_inside && is_separated(point) ? point : end;
    };
    for (NetPoint bound = find_upper_bound(); bound.id != end.id || is_separated(end);
         bound = find_upper_bound()) {
      const bool is_start_next = previous.position[0] < start.position[0] && is_separated(start);
      NetPoint next =
          is_start_next ? start : find_next_point(region, metric, previous, bound, eps, step);
      step = next.position[0] - previous.position[0];
      previous = std::move(next);
      values.push_back(region.get_free_parameter(previous, 0));
    }
  }
  return values;
}

}  // namespace bayesieve::nets
