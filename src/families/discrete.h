// Log probabilities and Fisher information of the discrete families.
#ifndef BAYESIEVE_FAMILIES_DISCRETE_H
#define BAYESIEVE_FAMILIES_DISCRETE_H

#include <algorithm>
#include <numeric>

#include "../math/special_functions.h"
#include "family.h"

namespace bayesieve::families {

// theta = (lambda). The terms in lambda are summed separately, so that they stay accurate for a
// large count.
inline void apply_poisson_log_density(const Parameters& theta, Values& x) {
  for (double& value : x) {
    const double saturated =
        multiply_log(value, std::log(value)) - value - compute_log_factorial(value);
    value = saturated + (multiply_log(value, std::log(theta[0] / value)) + (value - theta[0]));
  }
}

inline Values compute_poisson_information(const Parameters& theta) { return {1 / theta[0]}; }

// theta = (size, prob)
inline void apply_binomial_log_density(const Parameters& theta, Values& x) {
  const double size = theta[0];
  for (double& value : x) {
    value = compute_log_factorial(size) - compute_log_factorial(value) -
            compute_log_factorial(size - value) + multiply_log(value, std::log(theta[1])) +
            multiply_log(size - value, std::log1p(-theta[1]));
  }
}

inline Values compute_binomial_information(const Parameters& theta) {
  return {0, 0, 0, theta[0] / (theta[1] * (1 - theta[1]))};
}

// theta = (prob)
inline void apply_geometric_log_density(const Parameters& theta, Values& x) {
  for (double& value : x) value = std::log(theta[0]) + multiply_log(value, std::log1p(-theta[0]));
}

inline Values compute_geometric_information(const Parameters& theta) {
  return {1 / (theta[0] * theta[0] * (1 - theta[0]))};
}

// The negative binomial, with theta = (size, mu).
inline void apply_nbinom_mean_log_density(const Parameters& theta, Values& x) {
  const double size = theta[0];
  const double log_prob = -std::log1p(theta[1] / size);
  for (double& value : x) {
    value = compute_log_gamma_moment(size, value) - compute_log_factorial(value) +
            (size + value) * log_prob + multiply_log(value, std::log(theta[1]));
  }
}

// The sum of P(X > k) / (size + k)^2 over the counts k, less its part that belongs to the mean.
inline double sum_nbinom_size_information(double size, double mean) {
  const double ratio = mean / (size + mean);
  double probability = std::exp(-size * std::log1p(mean / size));
  double survival = 1;
  double total = 0;
  for (int count = 0; count < mean || probability > 1e-15; ++count) {
    survival -= probability;
    total += survival / ((size + count) * (size + count));
    probability *= ratio * (size + count) / (count + 1);
  }
  return total - ratio / size;
}

// The information for `size` at a fixed `mean`. Where the series is long or cancels, this
// integrates the probability generating function against the integral representation of the
// trigamma function, by the trapezoidal rule in log(t).
inline double compute_nbinom_size_information(double size, double mean) {
  const double odds = mean / size;
  if (size > 1e4 * (1 + mean)) return odds * odds / (2 * size * size * (1 + odds) * (1 + odds));
  if (size < 30 && mean > 0.05 && mean < 500 && odds < 60)
    return sum_nbinom_size_information(size, mean);
  constexpr double kStepSize = 0.25;
  const double min_log_t = -std::log(size + mean + 1) - 18;
  const auto step_count = static_cast<int>((std::log(45 / size) - min_log_t) / kStepSize);
  double total = 0;
  for (int step = 0; step <= step_count; ++step) {
    const double t = std::exp(min_log_t + step * kStepSize);
    // 1 - z and 1 - G(z), for the generating function G at z = exp(-t).
    const double z_complement = -std::expm1(-t);
    const double pgf_complement = -std::expm1(-size * std::log1p(odds * z_complement));
    total += t * std::exp(-size * t) * (t / z_complement * pgf_complement + std::expm1(-mean * t));
  }
  return total * kStepSize;
}

inline Values compute_nbinom_mean_information(const Parameters& theta) {
  return {compute_nbinom_size_information(theta[0], theta[1]), 0, 0,
          theta[0] / (theta[1] * (theta[0] + theta[1]))};
}

inline double compute_nbinom_mean(double size, double prob) { return size * (1 - prob) / prob; }

// The negative binomial, with theta = (size, prob).
inline void apply_nbinom_prob_log_density(const Parameters& theta, Values& x) {
  apply_nbinom_mean_log_density({theta[0], compute_nbinom_mean(theta[0], theta[1])}, x);
}

inline Values compute_nbinom_prob_information(const Parameters& theta) {
  const double size = theta[0];
  const double prob = theta[1];
  return {
      compute_nbinom_size_information(size, compute_nbinom_mean(size, prob)) + (1 - prob) / size,
      -1 / prob, -1 / prob, size / (prob * prob * (1 - prob))};
}

// For the multinomial, theta is the size and the probabilities of all categories but the last.
inline double compute_last_probability(const Parameters& theta) {
  return std::max(1 - std::accumulate(theta.begin() + 1, theta.end(), 0.0), 0.0);
}

// Each element of `x` is the one-based category of a single trial.
inline void apply_multinomial_log_density(const Parameters& theta, Values& x) {
  for (double& value : x) {
    const auto category = static_cast<std::size_t>(value);
    value = std::log(category < theta.size() ? theta[category] : compute_last_probability(theta));
  }
}

inline Values compute_multinomial_information(const Parameters& theta) {
  const std::size_t dimension = theta.size();
  Values information(dimension * dimension);
  for (std::size_t i = 1; i < dimension; ++i) {
    std::fill_n(&information[i * dimension + 1], dimension - 1,
                theta[0] / compute_last_probability(theta));
    information[i * dimension + i] += theta[0] / theta[i];
  }
  return information;
}

}  // namespace bayesieve::families

#endif
