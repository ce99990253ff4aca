#ifndef BAYESIEVE_MIXTURE_UNIVARIATE_PILOT_H
#define BAYESIEVE_MIXTURE_UNIVARIATE_PILOT_H

#include <vector>

#include "draws.h"
#include "terms.h"

namespace bayesieve::mixture::univariate {

struct PilotFit {
  std::vector<WeightedNormal> components;
  // By Laplace's approximation, up to a constant.
  double log_evidence;
};

// Fits a few normals to standardised data by EM, to rank transformations before any sampling. A
// further component must raise the log evidence by `min_improvement` for each observation in the
// smallest component.
PilotFit fit_pilot(const Terms& terms, double min_improvement);

}  // namespace bayesieve::mixture::univariate

#endif
