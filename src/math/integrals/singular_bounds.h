// Integrates functions that behave as a power of the distance from a bound of a density's support.
// The quadrature stops short of the bound, and the remainder is the sum of a geometric series.
#ifndef BAYESIEVE_MATH_INTEGRALS_SINGULAR_BOUNDS_H
#define BAYESIEVE_MATH_INTEGRALS_SINGULAR_BOUNDS_H

#include "adaptive_quadrature.h"

namespace bayesieve::integrals {

// Empty if `log_density` is finite on the whole line. The error is infinite if an integral
// diverges. An integral whose error scale is infinite is not extrapolated.
std::optional<QuadratureResult> integrate_to_singular_bounds(
    const LogDensity& log_density, const IntegrationTransform& transform,
    const TermFunction& compute_terms, const ErrorScaleFunction& compute_error_scales);

}  // namespace bayesieve::integrals

#endif
