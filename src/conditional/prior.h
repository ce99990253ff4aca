#ifndef BAYESIEVE_CONDITIONAL_PRIOR_H
#define BAYESIEVE_CONDITIONAL_PRIOR_H

#include <cmath>
#include <vector>

#include "arrow_matrix.h"

namespace bayesieve::conditional {

// Coefficients that are independent normals, with a common factor in their sds. The density of its
// log is proportional to factor^lower_exponent / (1 + factor^2)^(total exponent / 2), which is a
// half-Cauchy's if both exponents are one. The factor is one if they are zero.
struct Block {
  std::vector<Index> members;
  double lower_exponent;
  double upper_exponent;
  // The density also falls steeply below this factor. The search for a mode needs it to be zero.
  double floor;

  bool is_learned() const { return lower_exponent > 0; }
  double compute_log_hyperprior(double log_factor) const {
    const double square = std::exp(2 * log_factor);
    return lower_exponent * log_factor -
           (lower_exponent + upper_exponent) / 2 * std::log1p(square) - floor * floor / square;
  }
};

struct Prior {
  // Of each coefficient, at a factor of one.
  VectorXd precisions;
  std::vector<Block> blocks;

  VectorXd compute_precisions(const VectorXd& log_factors) const {
    VectorXd scaled = precisions;
    for (Index block = 0; block < log_factors.size(); ++block) {
      const double scale = std::exp(-2 * log_factors[block]);
      for (const Index member : blocks[block].members) scaled[member] *= scale;
    }
    return scaled;
  }

  // The sum of a block's squared coefficients, in units of their sds at a factor of one.
  double sum_squares(const Block& block, const VectorXd& coefficients) const {
    double total = 0;
    for (const Index i : block.members) total += precisions[i] * coefficients[i] * coefficients[i];
    return total;
  }
};

struct Parameters {
  VectorXd coefficients;
  // By block.
  VectorXd log_factors;
};

}  // namespace bayesieve::conditional

#endif
