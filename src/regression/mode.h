#ifndef BAYESIEVE_REGRESSION_MODE_H
#define BAYESIEVE_REGRESSION_MODE_H

#include "../sampling/parallel.h"
#include "posterior.h"

namespace bayesieve::regression {

struct Mode {
  VectorXd location;
  // Of the Laplace approximation, or if that has none the inverse of the Fisher information.
  MatrixXd covariance;
  // False if the search ended where the density still rises, or is flat in some direction.
  bool is_converged;
};

// Fisher scoring, and then BFGS.
Mode find_mode(const Posterior& posterior, VectorXd start, const Poll& poll);

}  // namespace bayesieve::regression

#endif
