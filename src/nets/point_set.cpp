#include "point_set.h"

namespace bayesieve::nets {
namespace {

constexpr std::size_t kMaxLeafSize = 16;
// Above this radius, the ellipsoid of a local metric does not bound the Hellinger ball.
constexpr double kMaxLocalRadius = 0.7;

}  // namespace

PointSet::PointSet(Region& region, Metric& metric, bool has_non_monotone_distance)
    : region_(&region), metric_(&metric), has_non_monotone_distance_(has_non_monotone_distance) {}

// Leaves split at their midpoints, which keeps the tree balanced for any order of insertion.
void PointSet::add_point(NetPoint point, const LocalMetric& local_metric) {
  Vector lower = region_->get_lower_corner();
  Vector upper = region_->get_upper_corner();
  std::size_t node_index = 0;
  while (nodes_[node_index].first_child != 0) {
    const Node& node = nodes_[node_index];
    (node.is_above_split(point) ? lower : upper)[node.split_axis] = node.split_value;
    node_index = node.select_child(point);
  }
  nodes_[node_index].point_indices.push_back(size());
  points_.push_back(std::move(point));
  if (nodes_[node_index].point_indices.size() <= kMaxLeafSize) return;
  const Vector half_widths = local_metric.compute_half_widths();
  std::size_t axis = 0;
  for (std::size_t j = 1; j < region_->get_dimension(); ++j) {
    if ((upper[j] - lower[j]) / half_widths[j] > (upper[axis] - lower[axis]) / half_widths[axis])
      axis = j;
  }
  const Node leaf =
      std::exchange(nodes_[node_index], {{}, nodes_.size(), axis, (lower[axis] + upper[axis]) / 2});
  nodes_.resize(nodes_.size() + 2);
  for (const std::size_t index : leaf.point_indices)
    nodes_[nodes_[node_index].select_child(points_[index])].point_indices.push_back(index);
}

std::vector<Neighbour> PointSet::find_neighbours(const NetPoint& point,
                                                 const LocalMetric& local_metric,
                                                 double radius) const {
  const double safety_factor = (region_->includes_family_bound() ? 2.5 : 1.15) + 4 * radius;
  const double search_radius =
      has_non_monotone_distance_ || radius > kMaxLocalRadius ? HUGE_VAL : safety_factor * radius;
  const Vector half_widths = local_metric.compute_half_widths();
  const auto is_candidate = [&](const Vector& position) {
    for (std::size_t j = 0; j < region_->get_dimension(); ++j) {
      if (std::abs(position[j] - point.position[j]) > search_radius * half_widths[j]) return false;
    }
    return region_->includes_family_bound() || local_metric.approximate_distance(subtract_vector(
                                                   position, point.position)) < 1.5 * search_radius;
  };
  std::vector<Neighbour> neighbours;
  for (std::vector<std::size_t> stack = {0}; !stack.empty();) {
    const Node& node = nodes_[stack.back()];
    stack.pop_back();
    for (const std::size_t index : node.point_indices) {
      if (points_[index].id == point.id || !is_candidate(points_[index].position)) continue;
      const double distance = compute_distance(point, points_[index]);
      if (distance < radius) neighbours.push_back({index, distance});
    }
    if (node.first_child == 0) continue;
    const double coordinate = point.position[node.split_axis];
    const double half_width = search_radius * half_widths[node.split_axis];
    if (coordinate - half_width < node.split_value) stack.push_back(node.first_child);
    if (coordinate + half_width >= node.split_value) stack.push_back(node.first_child + 1);
  }
  std::sort(neighbours.begin(), neighbours.end(), [](const Neighbour& a, const Neighbour& b) {
    return std::pair(a.distance, a.index) < std::pair(b.distance, b.index);
  });
  return neighbours;
}

double PointSet::compute_min_divergence(const NetPoint& target, Interval distance_range) {
  double min_divergence = HUGE_VAL;
  for (const auto& [index, distance] :
       find_neighbours(target, build_local_metric(target), distance_range.upper)) {
    // The divergence is at least the squared distance, so no later neighbour has a smaller one.
    if (distance * distance >= min_divergence) break;
    if (distance >= distance_range.lower) {
      min_divergence =
          std::min(min_divergence, metric_->compute_kl_divergence(points_[index], target));
    }
  }
  return min_divergence;
}

}  // namespace bayesieve::nets
