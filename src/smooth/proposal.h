#ifndef BAYESIEVE_SMOOTH_PROPOSAL_H
#define BAYESIEVE_SMOOTH_PROPOSAL_H

#include <numeric>

#include "model.h"

namespace bayesieve::smooth {

// An importance sampling proposal on the lattice. Each ball's coordinates come from its uniform
// prior, or else sequentially from rounded logistics centred on their regression on the earlier
// ones.
struct Proposal {
  Values means;
  // The upper Cholesky factor of the covariance, column-major.
  Values cholesky_factor;
  Values uniform_probabilities;

  // Returns the log ratio of the point's proposal probability to its prior probability.
  double sample_point(const std::vector<LatticeBall>& balls, Random& random, Values& point) const {
    // A logistic of this scale is a little wider than a standard normal.
    constexpr double kLogisticScale = 0.6;
    point.resize(means.size());
    Values residuals(means.size());
    double total = 0;
    for (std::size_t i = 0; i < balls.size(); ++i) {
      const bool is_uniform = random.sample_uniform() < uniform_probabilities[i];
      if (is_uniform) balls[i].sample_point(random, point);
      double log_logistic_ratio = balls[i].get_log_point_count();
      for (std::size_t j = balls[i].get_first_index(); j < balls[i].get_end_index(); ++j) {
        const double* column = &cholesky_factor[j * means.size()];
        const double conditional_mean =
            std::inner_product(column, column + j, residuals.begin(), means[j]);
        const double scale = kLogisticScale * column[j];
        if (!is_uniform) {
          point[j] =
              std::round(conditional_mean + scale * std::log(1 / random.sample_uniform() - 1));
        }
        residuals[j] = (point[j] - conditional_mean) / column[j];
        const double distance = std::abs(point[j] - conditional_mean);
        log_logistic_ratio += std::log(1 / (1 + std::exp((distance - 0.5) / scale)) -
                                       1 / (1 + std::exp((distance + 0.5) / scale)));
      }
      total += std::log(uniform_probabilities[i] +
                        (1 - uniform_probabilities[i]) * std::exp(log_logistic_ratio));
    }
    return total;
  }
};

}  // namespace bayesieve::smooth

#endif
