#ifndef BAYESIEVE_MIXTURE_UNIVARIATE_CHAIN_H
#define BAYESIEVE_MIXTURE_UNIVARIATE_CHAIN_H

#include <cstdint>
#include <memory>
#include <vector>

#include "../../math/interval.h"
#include "../../sampling/chain.h"
#include "draws.h"
#include "model.h"

namespace bayesieve::mixture::univariate {

struct ChainSettings {
  // Each draw is scaled to have mass one here.
  Interval support;
  // Convergence is judged on the density at these points.
  std::vector<double> monitored_points;
  // The probability that a step ends with a block move.
  double block_move_probability;
  // Warm-up starts with the likelihood tempered to this total weight.
  double initial_total_weight;
  // Of the components that each explain several observations, beyond two for each initial peak.
  double max_component_count;
  // The result of find_initial_peaks(). Warm-up from those is not tempered.
  std::vector<WeightedNormal> initial_peaks;
};

// The chain's steps throw ComponentLimitError, and its draws NegligibleMassError.
std::unique_ptr<Chain> create_chain(std::shared_ptr<const Model> model,
                                    const ChainSettings& settings, std::uint64_t seed);

}  // namespace bayesieve::mixture::univariate

#endif
