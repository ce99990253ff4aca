// Metropolis-Hastings moves on one component. Each alone preserves the target of State.
#ifndef BAYESIEVE_MIXTURE_COMPONENT_MOVES_H
#define BAYESIEVE_MIXTURE_COMPONENT_MOVES_H

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "../sampling/random.h"
#include "state.h"

namespace bayesieve::mixture {

// A random factor on a step size, so that no one step size has to suit every posterior.
inline double sample_step_scale(Random& random) {
  const double sqrt_scale = random.sample_uniform(0.55, 1.35);
  return sqrt_scale * sqrt_scale;
}

// `mean_count` must not depend on the state, or the repetitions would not preserve the posterior.
template <typename State>
void repeat_move(void (*move)(State&, Random&), double mean_count, State& state, Random& random) {
  const int count = static_cast<int>(mean_count + random.sample_uniform());
  for (int repetition = 0; repetition < count; ++repetition) move(state, random);
}

namespace detail {

template <typename WeightProcess, typename Kernel>
void try_replacement(State<WeightProcess, Kernel>& state, std::size_t index,
                     const ComponentParameters<Kernel>& parameters, double log_proposal_ratio,
                     Random& random) {
  state.begin_proposal();
  state.propose_removal(index);
  state.propose_addition(parameters);
  state.accept_or_reject(state.compute_log_posterior_ratio() + log_proposal_ratio, random);
}

// A birth is from the base measure or near the data. The latter finds outliers and narrow peaks.
template <typename Terms>
double get_base_birth_probability(const Terms& terms) {
  return terms.has_proposal_locations() ? 0.5 : 1;
}

// The log weight is uniform between the active threshold and zero.
template <typename WeightProcess, typename Kernel>
ComponentParameters<Kernel> sample_birth(const State<WeightProcess, Kernel>& state,
                                         Random& random) {
  const double log_weight = state.get_log_active_threshold() * random.sample_uniform();
  auto parameters = state.get_kernel().sample_base(random);
  if (random.sample_uniform() >= get_base_birth_probability(state.get_terms())) {
    parameters = state.get_kernel().sample_near_data(state.get_terms(), random);
  }
  return {log_weight, parameters};
}

template <typename WeightProcess, typename Kernel>
double compute_log_birth_density(const State<WeightProcess, Kernel>& state,
                                 const Component<Kernel>& component) {
  const double base_probability = get_base_birth_probability(state.get_terms());
  double log_density = component.log_base_density;
  if (base_probability < 1) {
    const double log_near_data = state.get_kernel().compute_log_near_data_density(
        component.kernel_parameters, component.distribution, state.get_terms(), component.column);
    const double maximum = std::max(log_density, log_near_data);
    log_density = maximum + std::log(base_probability * std::exp(log_density - maximum) +
                                     (1 - base_probability) * std::exp(log_near_data - maximum));
  }
  return log_density - std::log(-state.get_log_active_threshold());
}

}  // namespace detail

// A random walk on all the parameters of an active component. The step is about the posterior sd of
// a component that overlaps no other.
template <typename WeightProcess, typename Kernel>
void walk_component(State<WeightProcess, Kernel>& state, Random& random) {
  if (state.get_active_indices().empty()) return;
  const std::size_t index = state.sample_active_index(random);
  const Component<Kernel>& current = state.get_components()[index];
  const double scale = 1.8 * sample_step_scale(random);
  // The walk is on the square root of the weight, whose posterior sd is the same for all weights.
  const double sqrt_step_size = 0.55 * scale / std::sqrt(state.get_effective_size());
  const double sqrt_ratio =
      std::abs(1 + sqrt_step_size * random.sample_step() / std::sqrt(current.weight));
  const double log_sqrt_ratio = std::log(sqrt_ratio);
  const double log_weight = current.log_weight + 2 * log_sqrt_ratio;
  if (!state.is_active(log_weight)) return;
  // The geometric mean of the old and new weights makes the kernel's step symmetric.
  const double step_size =
      scale / std::sqrt(1 + state.get_effective_size() * current.weight * sqrt_ratio);
  const auto parameters =
      state.get_kernel().propose_step(current.kernel_parameters, step_size, random);
  detail::try_replacement(state, index, {log_weight, parameters}, -log_sqrt_ratio, random);
}

// Lets a component cross the active threshold, as one that explains a single observation must.
template <typename WeightProcess, typename Kernel>
void walk_log_weight(State<WeightProcess, Kernel>& state, Random& random) {
  const std::size_t index = random.sample_index(state.get_components().size());
  const Component<Kernel>& current = state.get_components()[index];
  const double step_size = 2 * sample_step_scale(random);
  const double log_weight = current.log_weight + step_size * random.sample_step();
  if (log_weight <= state.get_weight_process().get_min_log_weight()) return;
  detail::try_replacement(state, index, {log_weight, current.kernel_parameters}, 0, random);
}

// The birth or death of an active component.
template <typename WeightProcess, typename Kernel>
void add_or_delete_component(State<WeightProcess, Kernel>& state, Random& random) {
  const auto active_count = static_cast<double>(state.get_active_indices().size());
  if (active_count == 0) return;
  state.begin_proposal();
  double log_proposal_ratio = 0;
  if (random.sample_uniform() < 0.5) {
    const Component<Kernel>& added = state.propose_addition(detail::sample_birth(state, random));
    log_proposal_ratio =
        -detail::compute_log_birth_density(state, added) - std::log(active_count + 1);
  } else {
    const std::size_t index = state.sample_active_index(random);
    const Component<Kernel>& removed = state.get_components()[index];
    // No birth could reverse these deaths.
    if (active_count == 1 || removed.log_weight > 0) return;
    state.propose_removal(index);
    log_proposal_ratio = detail::compute_log_birth_density(state, removed) + std::log(active_count);
  }
  state.accept_or_reject(state.compute_log_posterior_ratio() + log_proposal_ratio, random);
}

}  // namespace bayesieve::mixture

#endif
