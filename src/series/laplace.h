// The prior is a mixture over hyperparameter settings. In each setting, the coefficient vector is
// psi = sds * eta, with eta standard normal. One quadratic approximation of the log likelihood
// makes the posterior of each setting normal. The sampler proposes from these normals.
#ifndef BAYESIEVE_SERIES_LAPLACE_H
#define BAYESIEVE_SERIES_LAPLACE_H

#include <cstddef>
#include <vector>

#include "../sampling/parallel.h"
#include "likelihood.h"

namespace bayesieve::series {

// The posterior of eta under one setting. Elements after the first `informed_count` keep their
// prior.
struct NormalApproximation {
  Values sds;
  Values mean;
  std::size_t informed_count;
  // The lower Cholesky factor L of the informed elements' precision, column-major.
  Values cholesky_factor;
  double log_determinant;
  // The setting's log evidence under the quadratic approximation.
  double log_evidence;

  // eta = mean + L^-T noise
  void unwhiten_noise(const Values& noise, Values& eta) const;
  // Converts a gradient with respect to eta into one with respect to the noise.
  void whiten_gradient(Values& gradient) const;
};

struct LaplaceFit {
  std::vector<NormalApproximation> settings;
  // The mode under the most probable setting, and the diagonal of the information there.
  Values mode;
  Values information;
};

// `sds` has an element for each setting. The settings have equal prior probability.
LaplaceFit fit_laplace(const Data& data, const std::vector<Values>& sds,
                       std::size_t initial_setting, const Values& initial_coefficients,
                       const Poll& poll);

}  // namespace bayesieve::series

#endif
