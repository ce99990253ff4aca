#ifndef BAYESIEVE_MIXTURE_UNIVARIATE_FOURIER_BASIS_H
#define BAYESIEVE_MIXTURE_UNIVARIATE_FOURIER_BASIS_H

#include <cstddef>
#include <vector>

#include "../../data/likelihood_term.h"
#include "../../simd/routines.h"

namespace bayesieve::mixture::univariate {

// The first harmonics of a circle, evaluated on each row of a likelihood. A wide wrapped normal has
// many images but few harmonics, so its column is much faster to compute from these.
class FourierBasis {
 public:
  FourierBasis() = default;
  FourierBasis(double period, const std::vector<LikelihoodTerm>& rows);

  // Whether the harmonics give the wrapped `normal` to a relative error of 1e-8.
  bool can_represent(simd::Normal normal) const;

  // Writes one value for each row, and likewise the `gradients` unless they are null.
  void fill_column(simd::Normal normal, const simd::Routines& routines, double* values,
                   simd::Gradients gradients) const;

 private:
  // In radians for each unit. It is zero on the real line.
  double frequency_ = 0;
  std::size_t row_count_ = 0;
  // Column-major: the constant, and then the cosine and the sine of each harmonic.
  std::vector<double> matrix_;
};

}  // namespace bayesieve::mixture::univariate

#endif
