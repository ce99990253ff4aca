// Metropolis-Hastings moves on the hyperparameters, jointly with the components that would
// otherwise constrain them. Each alone preserves the target of State.
#ifndef BAYESIEVE_MIXTURE_HYPERPARAMETER_MOVES_H
#define BAYESIEVE_MIXTURE_HYPERPARAMETER_MOVES_H

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "../sampling/random.h"
#include "state.h"
#include "weights/weight_process.h"

namespace bayesieve::mixture {
namespace detail {

// The threshold is random, as a small component that explains an observation causes a rejection at
// every threshold above its weight.
template <typename WeightProcess, typename Kernel>
double sample_log_large_threshold(const State<WeightProcess, Kernel>& state, Random& random) {
  const double lowest = state.get_weight_process().get_min_log_weight();
  const double highest = std::max(state.get_log_active_threshold(), lowest);
  const double uniform = random.sample_uniform();
  return highest + (lowest - highest) * uniform * uniform * uniform;
}

// Given the large components alone. The order is random, so that the whole scan is reversible.
template <typename WeightProcess, typename Kernel>
std::pair<WeightProcess, Kernel> scan_hyperparameters(
    const State<WeightProcess, Kernel>& state, const LargeWeights& large_weights,
    const std::vector<typename Kernel::Parameters>& large_parameters, Random& random) {
  constexpr int kStepCount = 8;
  constexpr std::size_t kKernelOffset = WeightProcess::kHyperparameterCount;
  typename WeightProcess::HyperparameterSampler weight_sampler(state.get_weight_process(),
                                                               large_weights);
  typename Kernel::HyperparameterSampler kernel_sampler(state.get_kernel(), large_parameters);
  for (int step = 0; step < kStepCount; ++step) {
    const std::size_t index = random.sample_index(kKernelOffset + Kernel::kHyperparameterCount);
    if (index < kKernelOffset) {
      weight_sampler.update_hyperparameter(index, random);
    } else {
      kernel_sampler.update_hyperparameter(index - kKernelOffset, random);
    }
  }
  return {weight_sampler.get_process(), kernel_sampler.get_kernel()};
}

}  // namespace detail

// Proposes hyperparameters given the large components, and new small components from their prior.
// The priors then cancel, except that the scan evaluates the tilt without the small weights.
template <typename WeightProcess, typename Kernel>
void update_hyperparameters(State<WeightProcess, Kernel>& state, Random& random) {
  const auto& components = state.get_components();
  LargeWeights large = {detail::sample_log_large_threshold(state, random), {}, 0};
  std::vector<typename Kernel::Parameters> large_parameters;
  large.log_weights.reserve(components.size());
  large_parameters.reserve(components.size());
  state.begin_proposal();
  for (std::size_t index = 0; index < components.size(); ++index) {
    if (components[index].log_weight <= large.log_threshold) {
      state.propose_removal(index);
    } else {
      large.log_weights.push_back(components[index].log_weight);
      large.total_weight += components[index].weight;
      large_parameters.push_back(components[index].kernel_parameters);
    }
  }
  if (large_parameters.empty()) return;
  const auto [process, kernel] =
      detail::scan_hyperparameters(state, large, large_parameters, random);
  state.propose_weight_process(process);
  state.propose_kernel(kernel);
  double log_weight = process.sample_log_weight(large.log_threshold, random);
  while (log_weight > process.get_min_log_weight()) {
    state.propose_addition({log_weight, kernel.sample_base(random)});
    log_weight = process.sample_log_weight(log_weight, random);
  }
  const auto compute_log_correction = [&](const WeightProcess& weights, double total_weight) {
    return weights.compute_log_tilt(total_weight) - weights.compute_log_tilt(large.total_weight);
  };
  const double log_tilt_ratio =
      compute_log_correction(process, state.compute_proposed_total_weight()) -
      compute_log_correction(state.get_weight_process(), state.get_total_weight());
  state.accept_or_reject(state.compute_log_likelihood_ratio() + log_tilt_ratio, random);
}

// Changes a scale of the base measure, and transforms every component with it.
template <typename WeightProcess, typename Kernel>
void rescale_base(State<WeightProcess, Kernel>& state, Random& random) {
  const auto rescaling = state.get_kernel().propose_rescaling(state.get_effective_size(), random);
  if (!rescaling) return;
  const auto& components = state.get_components();
  state.begin_proposal();
  state.propose_kernel(rescaling->kernel);
  for (std::size_t index = 0; index < components.size(); ++index) {
    state.propose_removal(index);
    state.propose_addition({components[index].log_weight,
                            rescaling->transform_parameters(components[index].kernel_parameters)});
  }
  const double log_jacobian = static_cast<double>(components.size()) * rescaling->log_jacobian;
  state.accept_or_reject(state.compute_log_posterior_ratio() + log_jacobian, random);
}

}  // namespace bayesieve::mixture

#endif
