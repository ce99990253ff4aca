#ifndef BAYESIEVE_NETS_POINT_SET_H
#define BAYESIEVE_NETS_POINT_SET_H

#include <deque>

#include "local_metric.h"

namespace bayesieve::nets {

struct Neighbour {
  std::size_t index;
  double distance;
};

// Net points with a k-d tree on their positions, for searches by Hellinger distance.
class PointSet {
 public:
  // With `has_non_monotone_distance`, distant parameters can give similar densities, so searches
  // are exhaustive.
  PointSet(Region& region, Metric& metric, bool has_non_monotone_distance);

  std::size_t size() const { return points_.size(); }
  const NetPoint& operator[](std::size_t index) const { return points_[index]; }
  Region& get_region() const { return *region_; }

  double compute_distance(const NetPoint& a, const NetPoint& b) const {
    return metric_->compute_distance(a, b);
  }

  LocalMetric build_local_metric(const NetPoint& origin, double step_distance = 1e-4) {
    return {origin, *region_, *metric_, step_distance, difference_steps_};
  }

  // In both functions, the origin of `local_metric` must be near `point`.
  void add_point(NetPoint point, const LocalMetric& local_metric);
  // Sorted by increasing distance.
  std::vector<Neighbour> find_neighbours(const NetPoint& point, const LocalMetric& local_metric,
                                         double radius) const;

  // The minimum of KL(p, target) over the points p whose distance to `target` is in
  // `distance_range`.
  double compute_min_divergence(const NetPoint& target, Interval distance_range);

 private:
  struct Node {
    std::vector<std::size_t> point_indices;
    // Zero for a leaf. The second child is at first_child + 1.
    std::size_t first_child = 0;
    std::size_t split_axis = 0;
    double split_value = 0;

    bool is_above_split(const NetPoint& point) const {
      return point.position[split_axis] >= split_value;
    }
    std::size_t select_child(const NetPoint& point) const {
      return first_child + (is_above_split(point) ? 1 : 0);
    }
  };

  Region* region_;
  Metric* metric_;
  bool has_non_monotone_distance_;
  // Each local metric starts from the steps of the previous one.
  Vector difference_steps_ = {1e-4, 1e-4, 1e-4, 1e-4};
  std::deque<NetPoint> points_;
  std::vector<Node> nodes_{1};
};

}  // namespace bayesieve::nets

#endif
