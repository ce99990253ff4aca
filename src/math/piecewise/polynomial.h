#ifndef BAYESIEVE_MATH_PIECEWISE_POLYNOMIAL_H
#define BAYESIEVE_MATH_PIECEWISE_POLYNOMIAL_H

#include <cstddef>

namespace bayesieve {

// A function that is a polynomial between each break and the next.
struct PiecewisePolynomial {
  // Increasing, with piece_count + 1 elements.
  const double* breaks;
  // `coefficient_count` for each piece, lowest power first, in a variable that runs from -1 to 1
  // over the piece.
  const double* coefficients;
  std::size_t piece_count;
  std::size_t coefficient_count;
};

// Points outside the breaks give NaN. `coefficient_count` must be even. `out` may alias `points`.
void evaluate_polynomial(const PiecewisePolynomial& polynomial, const double* points,
                         std::size_t point_count, double* out);

// Solves polynomial(x) = value for an increasing polynomial. Returns NaN if no piece with finite
// coefficients contains the solution.
double invert_polynomial(const PiecewisePolynomial& polynomial, double value);

}  // namespace bayesieve

#endif
