#ifndef BAYESIEVE_SUMMARIES_QUANTITY_H
#define BAYESIEVE_SUMMARIES_QUANTITY_H

namespace bayesieve {

// The functions of a distribution that can be evaluated.
enum class Quantity { kDensity, kLogDensity, kCdf, kSurvival, kQuantile };

// A point of a bounded interval. Near the upper limit, only `distance_to_upper` has the precision
// that a tail probability needs.
struct BoundedPoint {
  double value;
  double distance_to_upper;
};

}  // namespace bayesieve

#endif
