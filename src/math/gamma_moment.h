#ifndef BAYESIEVE_MATH_GAMMA_MOMENT_H
#define BAYESIEVE_MATH_GAMMA_MOMENT_H

#include <cmath>

namespace bayesieve {

constexpr double kEulerGamma = 0.57721566490153286;

// lgamma(x) minus Stirling's approximation, for x >= kMinStirlingArgument.
constexpr double kMinStirlingArgument = 10;
inline double compute_stirling_remainder(double x) {
  const double s = 1 / (x * x);
  return (1.0 / 12 - s * (1.0 / 360 - s * (1.0 / 1260 - s * (1.0 / 1680 - s / 1188)))) / x;
}

// log E (G / shape)^count for G ~ Gamma(shape). Stirling's series is differenced analytically, as
// the difference of two log gammas cancels when `shape` is large.
inline double compute_log_gamma_moment(double shape, double count) {
  if (count == 0) return 0;
  double shifted_shape = shape;
  double numerator = 1;
  double denominator = 1;
  while (shifted_shape < kMinStirlingArgument || shifted_shape + count < kMinStirlingArgument) {
    numerator *= shifted_shape;
    denominator *= shifted_shape + count;
    shifted_shape += 1;
  }
  const double value = (shifted_shape + count - 0.5) * std::log1p(count / shifted_shape) - count +
                       compute_stirling_remainder(shifted_shape + count) -
                       compute_stirling_remainder(shifted_shape);
  return shifted_shape == shape
             ? value
             : value + std::log(numerator / denominator) + count * std::log(shifted_shape / shape);
}

}  // namespace bayesieve

#endif
