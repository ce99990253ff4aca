#ifndef BAYESIEVE_MATH_INTEGRALS_DIVERGENCE_H
#define BAYESIEVE_MATH_INTEGRALS_DIVERGENCE_H

#include "integration_transform.h"

namespace bayesieve::integrals {

struct Divergence {
  double value;
  // The integrals of the two densities.
  double first_mass;
  double second_mass;
};

// For alpha < 1, the integral of alpha f + (1 - alpha) g - f^alpha g^(1 - alpha). For alpha = 1,
// that of f log(f / g) - f + g. Both integrands are non-negative, so a small divergence has no
// cancellation. `breaks` are values of x at which a density may have a discontinuity or a mode.
Divergence integrate_divergence(const LogDensity& first, const LogDensity& second, double alpha,
                                SupportTransform support_transform, const Values& breaks);

// The integrand above, from log f and log g.
double compute_divergence_integrand(double log_first, double log_second, double alpha);

}  // namespace bayesieve::integrals

#endif
