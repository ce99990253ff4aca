#include "pitman_yor_process.h"

#include <boost/math/constants/constants.hpp>
#include <limits>

#include "../../math/special_functions.h"

namespace bayesieve::mixture {

double PitmanYorProcess::compute_log_density(const LargeWeights& weights) const {
  const double discount = prior_->discount;
  double total = compute_log_tilt(weights.total_weight);
  for (const double log_weight : weights.log_weights) total += compute_log_intensity(log_weight);
  if (discount == 0) {
    return total + compute_log_gamma(concentration_) +
           concentration_ * (weights.log_threshold + boost::math::double_constants::euler);
  }
  const double shape = concentration_ / discount;
  return total - std::exp(compute_log_intensity(weights.log_threshold)) / discount +
         shape * (log_rate_ + compute_log_gamma(1 - discount) - std::log(discount)) +
         compute_log_gamma(concentration_ + 1) - compute_log_gamma(shape + 1);
}

PitmanYorProcess::HyperparameterSampler::HyperparameterSampler(const PitmanYorProcess& process,
                                                               const LargeWeights& weights)
    : weights_(&weights), process_(process), log_conditional_(compute_log_conditional(process)) {}

double PitmanYorProcess::HyperparameterSampler::compute_log_conditional(
    const PitmanYorProcess& process) const {
  // This bounds the number of components.
  constexpr double kMaxConcentration = 100;
  const Hyperprior& hyperprior = process.prior_->log_concentration;
  if (process.concentration_ > kMaxConcentration) return -std::numeric_limits<double>::infinity();
  return hyperprior.compute_log_density(process.log_concentration_) +
         process.compute_log_density(*weights_);
}

void PitmanYorProcess::HyperparameterSampler::update_hyperparameter(std::size_t /*index*/,
                                                                    Random& random) {
  const Prior& prior = *process_.prior_;
  const auto component_count = static_cast<double>(weights_->log_weights.size());
  PitmanYorProcess proposal = process_;
  if (prior.discount > 0 && random.sample_uniform() < 0.5) {
    proposal.log_rate_ += 2 * random.sample_step() /
                          std::sqrt(process_.concentration_ / prior.discount + component_count);
  } else if (prior.log_concentration.is_fixed()) {
    return;
  } else {
    proposal = PitmanYorProcess(prior, prior.log_concentration.propose_value(
                                           process_.log_concentration_, component_count, random));
    // The rate keeps its ratio to the default, as a small discount ties it to the concentration.
    proposal.log_rate_ +=
        process_.log_rate_ - PitmanYorProcess(prior, process_.log_concentration_).log_rate_;
  }
  const double log_conditional = compute_log_conditional(proposal);
  if (!random.sample_acceptance(log_conditional - log_conditional_)) return;
  process_ = proposal;
  log_conditional_ = log_conditional;
}

}  // namespace bayesieve::mixture
