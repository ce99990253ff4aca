#ifndef BAYESIEVE_MATH_LOG_DENSITIES_H
#define BAYESIEVE_MATH_LOG_DENSITIES_H

#include <cmath>

namespace bayesieve {

// The standard normal.
inline double compute_log_normal_density(double t) { return -0.5 * t * t - 0.91893853320467274; }

// Student's t with four degrees of freedom. The constant is log(3/8).
inline double compute_log_student4_density(double t) {
  return -2.5 * std::log(1 + t * t / 4) - 0.9808292530117262;
}

}  // namespace bayesieve

#endif
