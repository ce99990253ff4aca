// All of these are thread-safe, unlike std::lgamma, which writes to a global variable.
#ifndef BAYESIEVE_MATH_SPECIAL_FUNCTIONS_H
#define BAYESIEVE_MATH_SPECIAL_FUNCTIONS_H

#include "gamma_moment.h"

namespace bayesieve {

constexpr double kPi = 3.14159265358979324;

// Both take x >= 0, and are infinite at zero.
double compute_log_gamma(double x);
double compute_trigamma(double x);

// For small counts, Boost 1.74's lgamma(count + 1) takes 40% more instructions.
inline double compute_log_factorial(double count) { return compute_log_gamma_moment(1, count); }

// factor * log_value, with 0 * log(0) = 0.
inline double multiply_log(double factor, double log_value) {
  return factor == 0 ? 0 : factor * log_value;
}

// trigamma(x) - 1 / x, without the cancellation of that difference for large x.
inline double compute_trigamma_excess(double x) {
  double total = 0;
  while (x < 12) {
    total += 1 / (x * x * (x + 1));
    x += 1;
  }
  const double s = 1 / (x * x);
  return total +
         s * (0.5 + (1.0 / 6 - s * (1.0 / 30 - s * (1.0 / 42 - s * (1.0 / 30 - s * 5 / 66)))) / x);
}

}  // namespace bayesieve

#endif
