#ifndef BAYESIEVE_MIXTURE_UNIVARIATE_BLOCK_COORDINATES_H
#define BAYESIEVE_MIXTURE_UNIVARIATE_BLOCK_COORDINATES_H

#include <cmath>

#include "../../math/eigen.h"
#include "model.h"

namespace bayesieve::mixture::univariate {

// The coordinates of a block move's step: (weight, mean, sd) for each normal component. To first
// order they are the changes in log weight, in mean / sd, and in log sd. Exactly, they are linear
// in the component's weight and first two moments, because overlapping components can exchange
// those with little effect on the likelihood. The components of a location mixture share their last
// coordinate, which is the change in log sd.
struct BlockCoordinates {
  using Index = Eigen::Index;

  Index component_count;
  bool has_shared_sd;
  bool has_free_sd;

  Index size() const {
    return 2 * component_count +
           (has_shared_sd ? static_cast<Index>(has_free_sd) : component_count);
  }
  static Index get_weight_index(Index k) { return 2 * k; }
  static Index get_mean_index(Index k) { return 2 * k + 1; }
  Index get_sd_index(Index k) const { return 2 * component_count + (has_shared_sd ? 0 : k); }

  // Component `k` after `step`. A negative weight or variance gives NaN.
  NormalParameters apply_step(const NormalParameters& origin, const Eigen::VectorXd& step,
                              Index k) const {
    const auto [mean, log_sd] = origin.kernel_parameters;
    const double weight_ratio = 1 + step[get_weight_index(k)];
    const double shift = step[get_mean_index(k)] / weight_ratio;
    double log_sd_change = has_free_sd ? step[get_sd_index(k)] : 0;
    if (!has_shared_sd) {
      log_sd_change = std::log(1 + 2 * log_sd_change / weight_ratio - shift * shift) / 2;
    }
    return {origin.log_weight + std::log(weight_ratio),
            {mean + shift * std::exp(log_sd), log_sd + log_sd_change}};
  }

  // The inverse of apply_step(): writes the coordinates of component `k` to `step`.
  void compute_step(const NormalParameters& origin, const NormalParameters& destination, Index k,
                    Eigen::VectorXd& step) const {
    const auto [mean, log_sd] = origin.kernel_parameters;
    const double weight_ratio = std::exp(destination.log_weight - origin.log_weight);
    const double shift = (destination.kernel_parameters.mean - mean) * std::exp(-log_sd);
    const double log_sd_change = destination.kernel_parameters.log_sd - log_sd;
    step[get_weight_index(k)] = weight_ratio - 1;
    step[get_mean_index(k)] = weight_ratio * shift;
    if (!has_shared_sd) {
      step[get_sd_index(k)] = weight_ratio * (std::exp(2 * log_sd_change) + shift * shift - 1) / 2;
    } else if (has_free_sd) {
      step[get_sd_index(k)] = log_sd_change;
    }
  }

  // Of compute_step(), as a function of the (log weight, mean, log sd) of `destination`.
  double compute_log_jacobian(const NormalParameters& origin,
                              const NormalParameters& destination) const {
    const double log_sd = origin.kernel_parameters.log_sd;
    const double log_weight_change = destination.log_weight - origin.log_weight;
    if (has_shared_sd) return 2 * log_weight_change - log_sd;
    return 3 * log_weight_change - log_sd + 2 * (destination.kernel_parameters.log_sd - log_sd);
  }
};

}  // namespace bayesieve::mixture::univariate

#endif
