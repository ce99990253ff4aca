// Locates the mass of a density that is available only as a function. Three variables are used
// throughout this directory: x in the support, y on the real line, and the integration variable
// t = asinh((y - location) / scale). Most of the mass is within a few units of t = 0, and poles and
// polynomial tails decay at least exponentially in t.
#ifndef BAYESIEVE_MATH_INTEGRALS_INTEGRATION_TRANSFORM_H
#define BAYESIEVE_MATH_INTEGRALS_INTEGRATION_TRANSFORM_H

#include <functional>
#include <optional>
#include <vector>

#include "../support_transform.h"

namespace bayesieve::integrals {

using Values = std::vector<double>;
using LogDensity = std::function<Values(const Values& x)>;
using ParametricLogDensity = std::function<Values(const Values& x, const Values& theta)>;

struct IntegrationTransform {
  SupportTransform support_transform;
  double location;
  double scale;

  // From y to t.
  double apply_transform(double y) const;
  // From t to y.
  double invert_transform(double t) const;
  // dy / dt
  double compute_jacobian(double y) const;
};

// Empty if the density is zero at every search point. `hints` are additional search points, in x.
std::optional<IntegrationTransform> find_integration_transform(const LogDensity& log_density,
                                                               SupportTransform support_transform,
                                                               const Values& hints);

// Sorts `values` and removes duplicates.
void sort_unique_values(Values& values);

}  // namespace bayesieve::integrals

#endif
