#ifndef BAYESIEVE_MIXTURE_HYPERPRIOR_H
#define BAYESIEVE_MIXTURE_HYPERPRIOR_H

#include <cmath>
#include <limits>

#include "../math/log_densities.h"
#include "../sampling/random.h"

namespace bayesieve::mixture {

// The normal or t4 prior of one hyperparameter. A scale of zero fixes the value at the location.
struct Hyperprior {
  double location;
  double scale;
  bool is_heavy_tailed;

  bool is_fixed() const { return !(scale > 0); }

  // Up to a constant.
  double compute_log_density(double value) const {
    // Most hyperparameters are logarithms, and the squares of their exponentials must be finite.
    constexpr double kMaxDeviation = 200;
    if (is_fixed()) return 0;
    if (std::abs(value - location) > kMaxDeviation) return -std::numeric_limits<double>::infinity();
    const double z_score = (value - location) / scale;
    return is_heavy_tailed ? compute_log_student4_density(z_score)
                           : compute_log_normal_density(z_score);
  }

  // The jitter disperses the chains, as R-hat assumes.
  double sample_initial_value(Random& random) const {
    return location + scale * random.sample_uniform(-0.5, 0.5);
  }

  // A symmetric step of about twice the conditional sd, where the components contribute
  // `component_precision` to the conditional precision.
  double propose_value(double value, double component_precision, Random& random) const {
    return value + 2 * random.sample_step() / std::sqrt(component_precision + 1 / (scale * scale));
  }
};

}  // namespace bayesieve::mixture

#endif
