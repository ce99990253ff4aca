// Adaptive integration, or summation, of several functions at once. Each iteration evaluates all of
// its nodes in one call, as the integrands may call R. Boost's integrators evaluate one at a time.
#ifndef BAYESIEVE_MATH_INTEGRALS_ADAPTIVE_QUADRATURE_H
#define BAYESIEVE_MATH_INTEGRALS_ADAPTIVE_QUADRATURE_H

#include "quadrature_rule.h"

namespace bayesieve::integrals {

// Panel edges that span the support, with widths that increase towards the tails.
Values build_initial_edges(const IntegrationTransform& transform);

// Removes the outer panels in which the density is negligible.
Values trim_edges(const IntegrationTransform& transform, const Values& edges,
                  const LogDensity& log_density);

struct QuadratureResult {
  Values integrals;
  // The sum over panels of the largest scaled error estimate.
  double error;
  // The contribution of the first and last panels to each integral. A finite bound of a discrete
  // support contributes nothing, as no tail is cut off there.
  Values tail_contributions;
};

// Returns a column for each integrand, with weight * integrand at each node.
using TermFunction = std::function<std::vector<Values>(const QuadratureRule&)>;
// Returns the divisor of each integral's error estimate.
using ErrorScaleFunction = std::function<Values(const Values& integrals)>;

QuadratureResult integrate_adaptively(const IntegrationTransform& transform, const Values& edges,
                                      const TermFunction& compute_terms,
                                      const ErrorScaleFunction& compute_error_scales,
                                      double tolerance, std::size_t max_panel_count);

}  // namespace bayesieve::integrals

#endif
