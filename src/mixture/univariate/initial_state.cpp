#include "initial_state.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "../errors.h"
#include "peaks.h"

namespace bayesieve::mixture::univariate {
namespace {

// One component from the base measure, and one at each proposal location that is more than three
// sds from every earlier component.
std::vector<NormalParameters> sample_initial_components(const Model& model,
                                                        const NormalKernel& kernel,
                                                        Random& random) {
  std::vector<NormalParameters> components = {{0, kernel.sample_base(random)}};
  std::vector<double> weights = {1};
  for (const LikelihoodTerm& location : model.terms.get_proposal_locations()) {
    const double point = random.sample_uniform(location.lower, location.upper);
    const auto neighbour =
        std::find_if(components.begin(), components.end(), [&](const NormalParameters& component) {
          const simd::Normal normal = kernel.build_distribution(component.kernel_parameters);
          return std::abs(point - normal.mean) < 3 * normal.sd;
        });
    if (neighbour == components.end()) {
      components.push_back({0, {point, kernel.sample_base(random).log_sd}});
      weights.push_back(location.weight);
    } else {
      weights[neighbour - components.begin()] += location.weight;
    }
  }
  const double total_weight = model.terms.get_likelihood().get_total_weight() + 1;
  for (std::size_t k = 0; k < components.size(); ++k) {
    components[k].log_weight =
        std::max(std::log(weights[k] / total_weight), model.weight_prior.min_log_weight + 1);
  }
  return components;
}

}  // namespace

std::vector<WeightedNormal> find_initial_peaks(const Model& model) {
  constexpr std::size_t kMinPeakCount = 10;
  if (!model.terms.is_local() || model.kernel_prior.has_shared_sd) return {};
  std::vector<WeightedNormal> peaks = fit_separate_peaks(model.terms.get_proposal_locations());
  check_component_count(peaks.size(), model.terms.get_likelihood().get_row_count());
  if (peaks.size() < kMinPeakCount) peaks.clear();
  return peaks;
}

NormalState sample_initial_state(const Model& model, const std::vector<WeightedNormal>& peaks,
                                 Random& random) {
  const PitmanYorProcess weight_process(
      model.weight_prior, model.weight_prior.log_concentration.sample_initial_value(random));
  NormalKernel::Hyperparameters hyperparameters{};
  for (std::size_t index = 0; index < hyperparameters.size(); ++index) {
    hyperparameters[index] = model.kernel_prior.hyperpriors[index].sample_initial_value(random);
  }
  std::vector<NormalParameters> components;
  double total_log_sd = 0;
  for (const auto& [weight, normal] : peaks) {
    // The jitter is a few posterior sds, which disperses the chains.
    const double sd = 2 / std::sqrt(4 + weight * model.terms.get_likelihood().get_total_weight());
    const double log_sd = std::log(std::max(normal.sd, model.kernel_prior.sd_range.lower));
    components.push_back({std::log(weight) + sd * random.sample_normal(),
                          {normal.mean + sd * normal.sd * random.sample_normal(),
                           log_sd + sd * random.sample_uniform()}});
    total_log_sd += log_sd;
  }
  if (!peaks.empty())
    hyperparameters[NormalKernel::kLogBandwidth] = total_log_sd / static_cast<double>(peaks.size());
  const NormalKernel kernel(model.kernel_prior, hyperparameters);
  if (peaks.empty()) components = sample_initial_components(model, kernel, random);
  return {model.terms, model.min_observable_fraction, weight_process, kernel, components};
}

}  // namespace bayesieve::mixture::univariate
