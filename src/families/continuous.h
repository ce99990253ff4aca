// Log densities and Fisher information of the continuous families.
#ifndef BAYESIEVE_FAMILIES_CONTINUOUS_H
#define BAYESIEVE_FAMILIES_CONTINUOUS_H

#include <algorithm>

#include "../math/log_densities.h"
#include "../math/special_functions.h"
#include "family.h"

namespace bayesieve::families {

// Applies an elementwise SIMD routine to `x` of any length. Logs and exponentials dominate the cost
// of the families that have no sufficient statistic.
inline void apply_with_padding(void (*routine)(double*, std::size_t), Values& x) {
  const std::size_t size = x.size();
  x.resize(simd::pad_size(size), 1);
  routine(x.data(), x.size());
  x.resize(size);
}

// The last two arguments are the diagonal of the information at unit scale.
inline Values compute_location_scale_information(const Parameters& theta,
                                                 double location_information,
                                                 double scale_information) {
  const double precision = 1 / (theta[1] * theta[1]);
  return {location_information * precision, 0, 0, scale_information * precision};
}

// theta = (mean, sd)
inline void apply_normal_log_density(const Parameters& theta, Values& x) {
  const double log_sd = std::log(theta[1]);
  for (double& value : x)
    value = compute_log_normal_density((value - theta[0]) / theta[1]) - log_sd;
}

inline Values compute_normal_information(const Parameters& theta) {
  return compute_location_scale_information(theta, 1, 2);
}

// theta = (meanlog, sdlog)
inline void apply_lognormal_log_density(const Parameters& theta, Values& x) {
  const double log_sd = std::log(theta[1]);
  for (double& value : x) {
    const double y = std::log(value);
    value = compute_log_normal_density((y - theta[0]) / theta[1]) - log_sd - y;
  }
}

// theta = (location, scale)
inline void apply_logistic_log_density(const Parameters& theta, Values& x,
                                       const simd::Routines& routines) {
  const double inverse_scale = 1 / theta[1];
  for (double& value : x) value = -std::abs(value - theta[0]) * inverse_scale;
  Values softplus = x;
  apply_with_padding(routines.apply_exp, softplus);
  for (double& value : softplus) value += 1;
  apply_with_padding(routines.apply_log, softplus);
  const double log_inverse_scale = std::log(inverse_scale);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += log_inverse_scale - 2 * softplus[i];
}

inline Values compute_logistic_information(const Parameters& theta) {
  return compute_location_scale_information(theta, 1.0 / 3, (kPi * kPi + 3) / 9);
}

// theta = (location, scale, df)
inline void apply_student_log_density(const Parameters& theta, Values& x,
                                      const simd::Routines& routines) {
  const double df = theta[2];
  const double log_constant =
      compute_log_normal_density(0) + compute_log_gamma_moment(df / 2, 0.5) - std::log(theta[1]);
  const double inverse_scale = 1 / (theta[1] * std::sqrt(df));
  // The SIMD log is much faster than log1p, but its rounding error is multiplied by df.
  const bool uses_simd_log = df < 1000;
  for (double& value : x) {
    const double t = (value - theta[0]) * inverse_scale;
    value = uses_simd_log ? 1 + t * t : std::log1p(t * t);
  }
  if (uses_simd_log) apply_with_padding(routines.apply_log, x);
  for (double& value : x) value = log_constant - (df + 1) / 2 * value;
}

inline Values compute_student_information(const Parameters& theta) {
  const double scale = theta[1];
  const double df = theta[2];
  // The closed form cancels to the order of df^-4, so large df use its asymptotic expansion.
  const double df_information =
      df > 1000 ? (3.5 - (13 - 39.5 / df) / df) / (df * df * df * df)
                : (compute_trigamma_excess(df / 2) - compute_trigamma_excess((df + 1) / 2)) / 4 -
                      1 / (df * (df + 1) * (df + 3));
  const double cross_term = -2 / (scale * (df + 1) * (df + 3));
  const double factor = 1 / ((df + 3) * scale * scale);
  return {(df + 1) * factor, 0, 0, 0, 2 * df * factor, cross_term, 0, cross_term, df_information};
}

// theta = (location, scale)
inline void apply_cauchy_log_density(const Parameters& theta, Values& x,
                                     const simd::Routines& routines) {
  apply_student_log_density({theta[0], theta[1], 1}, x, routines);
}

inline Values compute_cauchy_information(const Parameters& theta) {
  return compute_location_scale_information(theta, 0.5, 0.5);
}

// theta = (rate)
inline void apply_exponential_log_density(const Parameters& theta, Values& x) {
  const double log_rate = std::log(theta[0]);
  for (double& value : x) value = log_rate - theta[0] * value;
}

inline Values compute_exponential_information(const Parameters& theta) {
  return {1 / (theta[0] * theta[0])};
}

// theta = (shape, rate). The density is written in x / mean, to avoid cancellation at large shapes.
inline void apply_gamma_rate_log_density(const Parameters& theta, Values& x) {
  const double shape = theta[0];
  const double log_constant =
      shape < 1e4 ? shape * (std::log(shape) - 1) - compute_log_gamma(shape)
                  : compute_log_normal_density(0) + std::log(shape) / 2 - 1 / (12 * shape);
  for (double& value : x) {
    const double ratio = value * theta[1] / shape;
    value = log_constant + shape * (std::log(ratio) - (ratio - 1)) - std::log(value);
  }
}

inline Values compute_gamma_rate_information(const Parameters& theta) {
  return {compute_trigamma(theta[0]), -1 / theta[1], -1 / theta[1],
          theta[0] / (theta[1] * theta[1])};
}

// theta = (shape, scale)
inline void apply_gamma_scale_log_density(const Parameters& theta, Values& x) {
  apply_gamma_rate_log_density({theta[0], 1 / theta[1]}, x);
}

inline Values compute_gamma_scale_information(const Parameters& theta) {
  return {compute_trigamma(theta[0]), 1 / theta[1], 1 / theta[1], theta[0] / (theta[1] * theta[1])};
}

// theta = (shape1, shape2)
inline void apply_beta_log_density(const Parameters& theta, Values& x) {
  const auto [min_shape, max_shape] = std::minmax(theta[0], theta[1]);
  const double log_constant = compute_log_gamma_moment(max_shape, min_shape) +
                              min_shape * std::log(max_shape) - compute_log_gamma(min_shape);
  for (double& value : x) {
    value = log_constant + multiply_log(theta[0] - 1, std::log(value)) +
            multiply_log(theta[1] - 1, std::log1p(-value));
  }
}

inline Values compute_beta_information(const Parameters& theta) {
  const double shape_sum = theta[0] + theta[1];
  const double sum_excess = compute_trigamma_excess(shape_sum);
  const auto compute_diagonal = [&](double shape, double other_shape) {
    return compute_trigamma_excess(shape) - sum_excess + other_shape / (shape * shape_sum);
  };
  // This is -trigamma(shape_sum). Sharing `sum_excess` with the diagonal makes its error cancel in
  // the determinant, and saves a call.
  const double cross_term = -(sum_excess + 1 / shape_sum);
  return {compute_diagonal(theta[0], theta[1]), cross_term, cross_term,
          compute_diagonal(theta[1], theta[0])};
}

// theta = (shape, scale)
inline void apply_weibull_log_density(const Parameters& theta, Values& x,
                                      const simd::Routines& routines) {
  const double log_constant = std::log(theta[0] / theta[1]);
  const double inverse_scale = 1 / theta[1];
  for (double& value : x) value *= inverse_scale;
  apply_with_padding(routines.apply_log, x);
  Values powers = x;
  for (double& power : powers) power *= theta[0];
  apply_with_padding(routines.apply_exp, powers);
  for (std::size_t i = 0; i < x.size(); ++i)
    x[i] = log_constant + (theta[0] - 1) * x[i] - powers[i];
}

inline Values compute_weibull_information(const Parameters& theta) {
  const double cross_term = (kEulerGamma - 1) / theta[1];
  const double ratio = theta[0] / theta[1];
  return {((1 - kEulerGamma) * (1 - kEulerGamma) + kPi * kPi / 6) / (theta[0] * theta[0]),
          cross_term, cross_term, ratio * ratio};
}

}  // namespace bayesieve::families

#endif
