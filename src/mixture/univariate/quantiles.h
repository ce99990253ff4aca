#ifndef BAYESIEVE_MIXTURE_UNIVARIATE_QUANTILES_H
#define BAYESIEVE_MIXTURE_UNIVARIATE_QUANTILES_H

#include <vector>

#include "../../math/interval.h"
#include "draws.h"

namespace bayesieve::mixture::univariate {

// A tail probability of at most one half, with the standard normal's quantile and density there.
struct TailProbability {
  double probability;
  double z_score;
  double normal_density;
};

// The points of `support` that have these increasing probabilities in one `tail`, which is kCdf or
// kSurvival.
std::vector<double> compute_tail_quantiles(DrawView draw, Interval support, Quantity tail,
                                           const std::vector<TailProbability>& probabilities,
                                           const simd::Routines& routines);

}  // namespace bayesieve::mixture::univariate

#endif
