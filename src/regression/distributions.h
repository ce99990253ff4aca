// Links and standard distributions, in logarithms that stay accurate in the tails.
#ifndef BAYESIEVE_REGRESSION_DISTRIBUTIONS_H
#define BAYESIEVE_REGRESSION_DISTRIBUTIONS_H

#include <algorithm>
#include <array>
#include <cmath>

#include "../math/log_densities.h"
#include "../math/special_functions.h"

namespace bayesieve::regression {

// Its cdf is also the inverse of a link for probabilities.
struct StandardDistribution {
  double (*compute_log_density)(double z);
  double (*compute_log_cdf)(double z);
  double (*compute_log_survival)(double z);
  // About the location, across, and about the log scale, at unit scale.
  std::array<double, 3> information;

  double compute_log_probability(double lower, double upper) const {
    const bool is_upper_tail = lower > -upper;
    const double larger = is_upper_tail ? compute_log_survival(lower) : compute_log_cdf(upper);
    if (std::isinf(lower) || std::isinf(upper)) return larger;
    const double smaller = is_upper_tail ? compute_log_survival(upper) : compute_log_cdf(lower);
    return larger + std::log(-std::expm1(smaller - larger));
  }
};

inline double compute_log_normal_cdf(double z) {
  if (z > -35) return std::log(std::erfc(-z / std::sqrt(2.0)) / 2);
  return compute_log_normal_density(z) - std::log(-z - 1 / (z + 2 / z));
}

inline double compute_log_logistic_cdf(double z) {
  return std::min(z, 0.0) - std::log1p(std::exp(-std::abs(z)));
}

inline double compute_log_cauchy_cdf(double z) { return std::log(std::atan2(1, -z) / kPi); }

constexpr StandardDistribution kNormal = {compute_log_normal_density,
                                          compute_log_normal_cdf,
                                          [](double z) { return compute_log_normal_cdf(-z); },
                                          {1, 0, 2}};

constexpr StandardDistribution kLogistic = {
    [](double z) { return 2 * compute_log_logistic_cdf(z) - z; },
    compute_log_logistic_cdf,
    [](double z) { return compute_log_logistic_cdf(-z); },
    {1.0 / 3, 0, (kPi * kPi + 3) / 9}};

constexpr StandardDistribution kCauchy = {[](double z) { return -std::log(kPi * (1 + z * z)); },
                                          compute_log_cauchy_cdf,
                                          [](double z) { return compute_log_cauchy_cdf(-z); },
                                          {0.5, 0, 0.5}};

// The log of a standard exponential variable.
constexpr StandardDistribution kLogExponential = {
    [](double z) { return z - std::exp(z); },
    [](double z) { return z < -40 ? z : std::log(-std::expm1(-std::exp(z))); },
    [](double z) { return -std::exp(z); },
    {1, 1 - kEulerGamma, (1 - kEulerGamma) * (1 - kEulerGamma) + kPi* kPi / 6}};

// A mean and its derivative by the predictor.
struct Mean {
  double value;
  double slope;
};

using InverseLink = Mean (*)(double predictor);

}  // namespace bayesieve::regression

#endif
