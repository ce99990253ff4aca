// Metropolis-Hastings moves on two active components. Each alone preserves the target of State.
//
// A pair is written as the one component with the same weight and moments, together with a shape
// (after Richardson and Green, 1997). The data determine the former far more precisely.
#ifndef BAYESIEVE_MIXTURE_PAIR_MOVES_H
#define BAYESIEVE_MIXTURE_PAIR_MOVES_H

#include <array>
#include <cmath>
#include <cstddef>

#include "../math/log_densities.h"
#include "../sampling/random.h"
#include "kernels/kernel.h"
#include "state.h"

namespace bayesieve::mixture {
namespace detail {

// The sd of the normal distribution of a split's log odds.
constexpr double kLogOddsSd = 1.8;

// The map from the first two fields to `log_weights` has a Jacobian of one.
struct WeightPair {
  double merged_log_weight;
  // Of the second component against the first.
  double log_odds;
  std::array<double, 2> log_weights;
  WeightFractions fractions;
};

inline WeightPair split_weight(double merged_log_weight, double log_odds) {
  const double fraction = 1 / (1 + std::exp(log_odds));
  const double log_weight = merged_log_weight + std::log(fraction);
  return {
      merged_log_weight, log_odds, {log_weight, log_weight + log_odds}, {fraction, 1 - fraction}};
}

template <typename Kernel>
WeightPair merge_weights(const Component<Kernel>& first, const Component<Kernel>& second) {
  const double weight = first.weight + second.weight;
  const double fraction = second.weight / weight;
  return {std::log(weight),
          second.log_weight - first.log_weight,
          {first.log_weight, second.log_weight},
          {1 - fraction, fraction}};
}

template <typename WeightProcess, typename Kernel>
bool are_both_active(const State<WeightProcess, Kernel>& state, const WeightPair& weights) {
  return state.is_active(weights.log_weights[0]) && state.is_active(weights.log_weights[1]);
}

template <typename Kernel>
struct SelectedPair {
  WeightPair weights;
  typename Kernel::Pair kernels;
  // Of selecting the second component, given the first.
  double selection_probability;
};

// Begins a proposal that removes two active components. The first is uniform, and the second has
// probability proportional to its overlap with the first.
template <typename WeightProcess, typename Kernel>
SelectedPair<Kernel> propose_pair_removal(State<WeightProcess, Kernel>& state, Random& random) {
  const auto& components = state.get_components();
  const std::size_t first = state.sample_active_index(random);
  const auto compute_overlap = [&](std::size_t index) {
    return Kernel::compute_overlap(components[first].distribution, components[index].distribution);
  };
  double total_overlap = 0;
  for (const std::size_t index : state.get_active_indices()) {
    if (index != first) total_overlap += compute_overlap(index);
  }
  double remainder = total_overlap * random.sample_uniform();
  std::size_t second = first;
  for (const std::size_t index : state.get_active_indices()) {
    if (index == first) continue;
    second = index;
    remainder -= compute_overlap(index);
    if (remainder < 0) break;
  }
  state.begin_proposal();
  state.propose_removal(first);
  state.propose_removal(second);
  const WeightPair weights = merge_weights(components[first], components[second]);
  return {weights,
          state.get_kernel().merge_pair(components[first].kernel_parameters,
                                        components[second].kernel_parameters, weights.fractions),
          compute_overlap(second) / total_overlap};
}

// Adds both components. The selection probability is that of propose_pair_removal() afterwards.
template <typename WeightProcess, typename Kernel>
SelectedPair<Kernel> propose_pair_addition(State<WeightProcess, Kernel>& state,
                                           const WeightPair& weights,
                                           const typename Kernel::Pair& kernels) {
  state.propose_addition({weights.log_weights[0], kernels.parts[0]});
  state.propose_addition({weights.log_weights[1], kernels.parts[1]});
  const auto& first = state.get_added_components()[0].distribution;
  const double overlap =
      Kernel::compute_overlap(first, state.get_added_components()[1].distribution);
  double other_overlap = 0;
  for (const std::size_t index : state.get_active_indices()) {
    if (state.is_removed(index)) continue;
    other_overlap += Kernel::compute_overlap(first, state.get_components()[index].distribution);
  }
  return {weights, kernels, overlap / (overlap + other_overlap)};
}

// The Jacobian and the proposal ratio of a split that results in `active_count` active components.
template <typename Kernel>
double compute_log_split_ratio(const Kernel& kernel, const SelectedPair<Kernel>& pair,
                               std::size_t active_count) {
  const auto count = static_cast<double>(active_count);
  const double log_shape_density = compute_log_normal_density(pair.weights.log_odds / kLogOddsSd) -
                                   std::log(kLogOddsSd) +
                                   kernel.compute_log_split_density(pair.kernels);
  return pair.kernels.log_jacobian - log_shape_density +
         std::log(pair.selection_probability * (count - 1) / count);
}

template <typename WeightProcess, typename Kernel>
void try_merge(State<WeightProcess, Kernel>& state, Random& random) {
  const std::size_t active_count = state.get_active_indices().size();
  if (active_count < 2) return;
  const SelectedPair<Kernel> pair = propose_pair_removal(state, random);
  state.propose_addition({pair.weights.merged_log_weight, pair.kernels.merged});
  const double log_split_ratio = compute_log_split_ratio(state.get_kernel(), pair, active_count);
  state.accept_or_reject(state.compute_log_posterior_ratio() - log_split_ratio, random);
}

template <typename WeightProcess, typename Kernel>
void try_split(State<WeightProcess, Kernel>& state, Random& random) {
  const std::size_t index = state.sample_active_index(random);
  const Component<Kernel>& merged = state.get_components()[index];
  const WeightPair weights = split_weight(merged.log_weight, kLogOddsSd * random.sample_normal());
  const auto kernels =
      state.get_kernel().propose_split(merged.kernel_parameters, weights.fractions, random);
  if (!kernels || !are_both_active(state, weights)) return;
  state.begin_proposal();
  state.propose_removal(index);
  const SelectedPair<Kernel> pair = propose_pair_addition(state, weights, *kernels);
  const double log_split_ratio =
      compute_log_split_ratio(state.get_kernel(), pair, state.get_active_indices().size() + 1);
  state.accept_or_reject(state.compute_log_posterior_ratio() + log_split_ratio, random);
}

}  // namespace detail

template <typename WeightProcess, typename Kernel>
void split_or_merge(State<WeightProcess, Kernel>& state, Random& random) {
  if (state.get_active_indices().empty()) return;
  if (random.sample_uniform() < 0.5) {
    detail::try_merge(state, random);
  } else {
    detail::try_split(state, random);
  }
}

// A random walk on a pair's shape, with the merged component fixed.
template <typename WeightProcess, typename Kernel>
void reshape_pair(State<WeightProcess, Kernel>& state, Random& random) {
  if (state.get_active_indices().size() < 2) return;
  const auto current = detail::propose_pair_removal(state, random);
  const double merged_log_weight = current.weights.merged_log_weight;
  // Between the posterior sd of a shape that the data determine, and a step of order one.
  const double pair_size = 1 + state.get_effective_size() * std::exp(merged_log_weight);
  const double step_size = 1.8 * std::pow(pair_size, -0.4 * random.sample_uniform());
  const detail::WeightPair weights = detail::split_weight(
      merged_log_weight, current.weights.log_odds + 2.3 * step_size * random.sample_step());
  const auto kernels =
      state.get_kernel().propose_reshape(current.kernels, weights.fractions, step_size, random);
  if (!kernels || !detail::are_both_active(state, weights)) return;
  const auto proposed = detail::propose_pair_addition(state, weights, *kernels);
  const double log_proposal_ratio =
      std::log(proposed.selection_probability / current.selection_probability) +
      proposed.kernels.log_jacobian - current.kernels.log_jacobian;
  state.accept_or_reject(state.compute_log_posterior_ratio() + log_proposal_ratio, random);
}

}  // namespace bayesieve::mixture

#endif
