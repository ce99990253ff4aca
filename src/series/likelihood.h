// The log likelihood of the coefficients psi of a log density, offset + basis * psi, on a
// quadrature rule:
//
//   basis_sums' psi + sum over integral terms of signed_weight * log(integral),
//
// where each integral is the sum of exp(offset + basis * psi) over a range of nodes. The offsets
// include the log quadrature weights.
#ifndef BAYESIEVE_SERIES_LIKELIHOOD_H
#define BAYESIEVE_SERIES_LIKELIHOOD_H

#include <vector>

#include "design.h"

namespace bayesieve::series {

struct Data {
  Design design;
  Values basis_sums;
  std::vector<IntegralTerm> integral_terms;
};

// Holds the state of the last evaluation, so each thread needs its own.
class Likelihood {
 public:
  explicit Likelihood(const Data& data);

  double evaluate_log_likelihood(const Values& coefficients);

  // These are at the coefficients last evaluated.
  void compute_gradient(Values& out);
  double compute_log_normaliser() const;
  // The sum, over the terms whose weight has this `sign`, of |signed_weight| times the covariance
  // of the basis on their range. Returns the lower triangle of a column-major matrix.
  Values compute_information(double sign);

 private:
  void sum_over_ranges(const Values& values, Values& out);
  // Sets each node's factor to its mass times the sum of signed_weight / integral over the terms
  // that contain it and have this `sign`, or any sign if `sign` is zero.
  void compute_node_factors(double sign);

  const Data* data_;
  double max_log_mass_ = 0;
  Values node_masses_;
  Values integrals_;
  Values node_factors_;
  Values prefix_sums_;
  Values suffix_sums_;
};

}  // namespace bayesieve::series

#endif
