#ifndef BAYESIEVE_CONDITIONAL_MODE_H
#define BAYESIEVE_CONDITIONAL_MODE_H

#include "../sampling/parallel.h"
#include "likelihood.h"
#include "prior.h"

namespace bayesieve::conditional {

struct Mode {
  Parameters parameters;
  // Laplace's approximation, at the blocks' factors. Minus infinity if the search failed.
  double log_evidence;
};

// Alternates damped Newton steps on the coefficients with fixed-point steps on the blocks' factors
// (Wood and Fasiolo, 2017), from `start`.
Mode find_mode(Likelihood likelihood, const Prior& prior, Parameters start, int max_iteration_count,
               const Poll& poll);

}  // namespace bayesieve::conditional

#endif
