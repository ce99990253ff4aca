// Newton's method for an increasing function, safeguarded by bisection. Boost's solvers own the
// loop, so they cannot advance many searches with one vectorised evaluation.
#ifndef BAYESIEVE_MATH_ROOTS_H
#define BAYESIEVE_MATH_ROOTS_H

#include <cmath>

#include "interval.h"

namespace bayesieve {

constexpr int kMaxRootIterations = 200;

// The state of one search. An iteration evaluates the function at `point`, then calls
// narrow_bracket() and move_point().
struct RootSearch {
  double point;
  Interval bracket;

  void narrow_bracket(bool is_below_root) {
    (is_below_root ? bracket.lower : bracket.upper) = point;
  }

  // Bisects if `proposal` is NaN or is not strictly inside the bracket.
  void move_point(double proposal) {
    const bool is_inside = proposal > bracket.lower && proposal < bracket.upper;
    point = is_inside ? proposal : (bracket.lower + bracket.upper) / 2;
  }

  // After move_point(), whether no double lies strictly inside the bracket.
  bool is_bracket_exhausted() const { return point == bracket.lower || point == bracket.upper; }
};

// Returns a point where |compute_residual(point)| <= tolerance, or the nearest in double precision.
template <typename Residual, typename Derivative>
double find_increasing_root(RootSearch search, double tolerance, Residual compute_residual,
                            Derivative compute_derivative) {
  for (int iteration = 0; iteration < kMaxRootIterations; ++iteration) {
    const double residual = compute_residual(search.point);
    if (std::abs(residual) <= tolerance) break;
    const double proposal = search.point - residual / compute_derivative(search.point);
    if (proposal == search.point) break;
    search.narrow_bracket(residual < 0);
    search.move_point(proposal);
    if (search.is_bracket_exhausted()) break;
  }
  return search.point;
}

}  // namespace bayesieve

#endif
