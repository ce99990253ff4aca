// The log of the Hellinger affinity, the integral of sqrt(f g), where it has a closed form. Each is
// written in differences of the parameters, to avoid cancellation between similar densities.
#ifndef BAYESIEVE_FAMILIES_AFFINITIES_H
#define BAYESIEVE_FAMILIES_AFFINITIES_H

#include "discrete.h"

namespace bayesieve::families {

inline double compute_square(double x) { return x * x; }

// (sqrt(a) - sqrt(b))^2
inline double compute_hellinger_term(double a, double b) {
  return compute_square(std::sqrt(a) - std::sqrt(b));
}

// lgamma((a + b) / 2) - (lgamma(a) + lgamma(b)) / 2. A net mostly compares similar shapes, for
// which a series needs only one logarithm.
inline double compute_log_gamma_jensen_gap(double a, double b) {
  double midpoint = (a + b) / 2;
  const double half_width = (a - b) / 2;
  if (std::abs(half_width) > midpoint / 8) {
    return -(compute_log_gamma_moment(midpoint, half_width) +
             compute_log_gamma_moment(midpoint, -half_width)) /
           2;
  }
  // With m = midpoint and r = half_width / m, each step of the recurrence for the gamma function
  // contributes a factor 1 - r^2. This is one minus their product.
  double product_complement = 0;
  while (midpoint < kMinStirlingArgument) {
    product_complement += (1 - product_complement) * compute_square(half_width / midpoint);
    midpoint += 1;
  }
  // The power series of (m - 1/2) log(1 - r^2) + 2 m r atanh(r).
  const double r_squared = compute_square(half_width / midpoint);
  double series = 0;
#pragma GCC unroll 8
  for (int k = 8; k > 0; --k)
    series = r_squared * (series + midpoint * (1.0 / (k * (2 * k - 1))) + 0.5 / k);
  return (std::log1p(-product_complement) - series -
          compute_stirling_remainder(midpoint + half_width) -
          compute_stirling_remainder(midpoint - half_width)) /
             2 +
         compute_stirling_remainder(midpoint);
}

inline double compute_normal_log_affinity(const Parameters& a, const Parameters& b) {
  return -std::log1p(compute_square(a[1] - b[1]) / (2 * a[1] * b[1])) / 2 -
         compute_square(a[0] - b[0]) / (4 * (compute_square(a[1]) + compute_square(b[1])));
}

inline double compute_exponential_log_affinity(const Parameters& a, const Parameters& b) {
  return -std::log1p(compute_square(a[0] - b[0]) / (4 * a[0] * b[0])) / 2;
}

// `rate_contrast` is the difference of the rates divided by their sum.
inline double compute_gamma_log_affinity(double first_shape, double second_shape,
                                         double rate_contrast) {
  return compute_log_gamma_jensen_gap(first_shape, second_shape) +
         (first_shape * std::log1p(rate_contrast) + second_shape * std::log1p(-rate_contrast)) / 2;
}

inline double compute_gamma_rate_log_affinity(const Parameters& a, const Parameters& b) {
  return compute_gamma_log_affinity(a[0], b[0], (a[1] - b[1]) / (a[1] + b[1]));
}

inline double compute_gamma_scale_log_affinity(const Parameters& a, const Parameters& b) {
  return compute_gamma_log_affinity(a[0], b[0], (b[1] - a[1]) / (a[1] + b[1]));
}

inline double compute_beta_log_affinity(const Parameters& a, const Parameters& b) {
  return compute_log_gamma_jensen_gap(a[0], b[0]) + compute_log_gamma_jensen_gap(a[1], b[1]) -
         compute_log_gamma_jensen_gap(a[0] + a[1], b[0] + b[1]);
}

inline double compute_poisson_log_affinity(const Parameters& a, const Parameters& b) {
  return -compute_hellinger_term(a[0], b[0]) / 2;
}

inline double compute_multinomial_log_affinity(const Parameters& a, const Parameters& b) {
  double squared_distance =
      compute_hellinger_term(compute_last_probability(a), compute_last_probability(b));
  for (std::size_t i = 1; i < a.size(); ++i) squared_distance += compute_hellinger_term(a[i], b[i]);
  return a[0] * std::log1p(-std::min(squared_distance / 2, 1.0));
}

inline double compute_geometric_log_affinity(const Parameters& a, const Parameters& b) {
  return -std::log1p(
      (compute_hellinger_term(a[0], b[0]) + compute_hellinger_term(1 - a[0], 1 - b[0])) /
      (2 * std::sqrt(a[0] * b[0])));
}

}  // namespace bayesieve::families

#endif
