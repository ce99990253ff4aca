// A component of a joint mixture: a discrete scale mixture of normals that approximates Student's
// t, times independent probabilities for the levels of each factor. Its marginals and conditionals
// have the same form, and are mixtures of normals.
#ifndef BAYESIEVE_MIXTURE_JOINT_STUDENT_H
#define BAYESIEVE_MIXTURE_JOINT_STUDENT_H

#include <array>
#include <cmath>

#include "distributions.h"

namespace bayesieve::mixture::joint {

// The factors on the precision matrix. Each doubles the last, so that one exponential and its
// repeated squares give all the normal densities.
constexpr std::array<double, 10> kPrecisions = {1.0 / 128, 1.0 / 64, 1.0 / 32, 1.0 / 16, 1.0 / 8,
                                                1.0 / 4,   1.0 / 2,  1,        2,        4};

using PrecisionWeights = std::array<double, kPrecisions.size()>;

// The gamma density of the log precision in Student's t. From about 250 degrees of freedom, only
// the factor one has weight.
inline PrecisionWeights compute_precision_weights(double degrees) {
  PrecisionWeights weights{};
  double total = 0;
  for (std::size_t j = 0; j < weights.size(); ++j) {
    const double weight = std::exp(degrees / 2 * (std::log(kPrecisions[j]) - kPrecisions[j] + 1));
    weights[j] = weight > 1e-10 ? weight : 0;
    total += weights[j];
  }
  for (double& weight : weights) weight /= total;
  return weights;
}

struct Student {
  VectorXd mean;
  PositiveMatrix covariance;
  PrecisionWeights precision_weights;
  VectorXd probabilities;
};

}  // namespace bayesieve::mixture::joint

#endif
