#ifndef BAYESIEVE_MATH_SUPPORT_TRANSFORM_H
#define BAYESIEVE_MATH_SUPPORT_TRANSFORM_H

#include "interval.h"

namespace bayesieve {

// The increasing map from x in a support to y on the real line: a log if the support has one finite
// bound, and the logit if it has two. It is the identity for a discrete or unbounded support.
struct SupportTransform {
  Interval support;
  bool is_discrete;

  double apply_transform(double x) const;
  double invert_transform(double y) const;
  // log(dx / dy)
  double compute_log_jacobian(double x) const;
  // The range of y for which x differs from each bound by at least `resolution` times that bound.
  Interval compute_resolved_range(double resolution) const;
  bool is_identity() const;
};

}  // namespace bayesieve

#endif
