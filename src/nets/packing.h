// Packings and coverings of a region in the Hellinger distance.
#ifndef BAYESIEVE_NETS_PACKING_H
#define BAYESIEVE_NETS_PACKING_H

#include <stdexcept>
#include <string>

#include "point_set.h"

namespace bayesieve::nets {

// A distance within this relative tolerance of eps is treated as equal to eps.
constexpr double kDistanceTolerance = 1e-10;
// The covering radius exceeds the requested radius by at most this fraction.
constexpr double kCoveringTolerance = 1e-4;

// Rcpp makes the qualified name of this class the class of the R condition.
class NetSizeError : public std::runtime_error {
 public:
  explicit NetSizeError(std::size_t max_point_count)
      : std::runtime_error("The net exceeds the limit of " + std::to_string(max_point_count) +
                           " points.") {}
};

// A maximum eps-dispersed set of parameter values in the sorted, disjoint `intervals` of a
// one-dimensional region. The greedy choice is optimal if the distance is monotone.
std::vector<double> pack_intervals(Region& region, Metric& metric,
                                   const std::vector<Interval>& intervals, double eps);

// Extends a dense packing outwards from the points with indices from `first_index`. In dimension d,
// each new point is at distance `spacing` from d earlier ones, which gives a hexagonal pattern for
// d = 2.
void advance_front(PointSet& points, std::size_t first_index, double spacing);

// Bisects cells until each is within `covering_radius` of a point. An uncovered cell centre starts
// a new advancing front. With `spacing` equal to `covering_radius` the result is a net. Throws
// NetSizeError above `max_point_count` points.
void cover_region(PointSet& points, double spacing, double covering_radius,
                  std::size_t max_point_count);

}  // namespace bayesieve::nets

#endif
