// Beta-binomial conjugacy, for trees and histograms.
#ifndef BAYESIEVE_PARTITIONS_BETA_H
#define BAYESIEVE_PARTITIONS_BETA_H

#include <algorithm>
#include <cmath>

#include "../math/gamma_moment.h"
#include "../sampling/random.h"

namespace bayesieve::partitions {

// A number for each side of a split.
struct SidePair {
  double left;
  double right;

  double compute_total() const { return left + right; }
  SidePair compute_proportions() const { return {left / compute_total(), right / compute_total()}; }
  double sum_products(SidePair other) const { return left * other.left + right * other.right; }
  SidePair clamp_below(double bound) const {
    return {std::max(left, bound), std::max(right, bound)};
  }
  SidePair operator+(SidePair other) const { return {left + other.left, right + other.right}; }
};

// The log evidence of `counts` under a Beta split, relative to the split fixed at its prior mean.
inline double compute_split_log_evidence(SidePair shapes, SidePair counts) {
  return compute_log_gamma_moment(shapes.left, counts.left) +
         compute_log_gamma_moment(shapes.right, counts.right) -
         compute_log_gamma_moment(shapes.compute_total(), counts.compute_total());
}

// Beta(shape, shape) by rejection from a normal. For a large shape the squeeze nearly always
// accepts.
inline SidePair sample_symmetric_beta(double shape, KeyedRandom& random) {
  const double sd = std::sqrt(0.5 / (shape - 1));
  while (true) {
    const double z = random.sample_normal();
    const double y = z * sd;
    const double u = random.sample_uniform();
    if (y * y < 1 && (4 * (1 - u) * (1 - y * y) > z * z * y * y ||
                      std::log(u) < (shape - 1) * std::log1p(-y * y) + z * z / 2)) {
      return {(1 + y) / 2, (1 - y) / 2};
    }
  }
}

inline SidePair sample_split(const SidePair& shapes, KeyedRandom& random) {
  if (shapes.left == shapes.right && shapes.left > 4) {
    return sample_symmetric_beta(shapes.left, random);
  }
  if (shapes.left >= 1 && shapes.right >= 1) {
    return SidePair{random.sample_gamma(shapes.left), random.sample_gamma(shapes.right)}
        .compute_proportions();
  }
  const SidePair log_gammas = {random.sample_log_gamma(shapes.left),
                               random.sample_log_gamma(shapes.right)};
  return {1 / (1 + std::exp(log_gammas.right - log_gammas.left)),
          1 / (1 + std::exp(log_gammas.left - log_gammas.right))};
}

// std::lgamma() is not thread-safe.
inline double compute_log_gamma(double shape) {
  if (shape < kMinStirlingArgument) return compute_log_gamma_moment(1, shape) - std::log(shape);
  constexpr double kLogSqrtTwoPi = 0.91893853320467274;
  return (shape - 0.5) * std::log(shape) - shape + kLogSqrtTwoPi +
         compute_stirling_remainder(shape);
}

inline double compute_log_beta(SidePair shapes) {
  return compute_log_gamma(shapes.left) + compute_log_gamma(shapes.right) -
         compute_log_gamma(shapes.compute_total());
}

// A split with its logs, which stay finite where a small shape makes a proportion underflow.
struct LogSplit {
  SidePair proportions{0.5, 0.5};
  SidePair logs{std::log(0.5), std::log(0.5)};

  static LogSplit convert_logit(double logit) {
    const double odds = std::exp(-std::abs(logit));
    const double log_larger = -std::log(1 + odds);
    const double larger = 1 / (1 + odds);
    return logit > 0 ? LogSplit{{larger, odds * larger}, {log_larger, log_larger - logit}}
                     : LogSplit{{odds * larger, larger}, {log_larger + logit, log_larger}};
  }
  static LogSplit convert_ratio(SidePair sides) {
    return convert_logit(std::log(sides.left / sides.right));
  }
  static LogSplit sample_beta(SidePair shapes, KeyedRandom& random) {
    const double log_left = random.sample_log_gamma(shapes.left);
    return convert_logit(log_left - random.sample_log_gamma(shapes.right));
  }

  double get_logit() const { return logs.left - logs.right; }
  double sum_logs(SidePair exponents) const { return exponents.sum_products(logs); }
  // Of the logit.
  double compute_log_density(SidePair shapes) const {
    return sum_logs(shapes) - compute_log_beta(shapes);
  }
};

}  // namespace bayesieve::partitions

#endif
