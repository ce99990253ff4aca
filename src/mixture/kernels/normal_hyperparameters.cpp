// The prior on the normal kernel's hyperparameters, and their updates.
#include "normal_kernel.h"

namespace bayesieve::mixture {

NormalKernel NormalKernel::replace_hyperparameter(std::size_t index, double value) const {
  Hyperparameters hyperparameters = hyperparameters_;
  hyperparameters[index] = value;
  return {*prior_, hyperparameters};
}

double NormalKernel::compute_log_hyperprior(double inverse_temperature) const {
  double log_density =
      inverse_temperature * prior_->bandwidth_exponent * hyperparameters_[kLogBandwidth];
  for (std::size_t index = 0; index < kHyperparameterCount; ++index) {
    log_density += prior_->hyperpriors[index].compute_log_density(hyperparameters_[index]);
  }
  return log_density;
}

NormalKernel::HyperparameterSampler::HyperparameterSampler(
    const NormalKernel& kernel, const std::vector<Parameters>& components)
    : components_(&components),
      kernel_(kernel),
      log_mean_conditional_(compute_log_conditional(kernel, true)),
      log_sd_conditional_(compute_log_conditional(kernel, false)) {}

double NormalKernel::HyperparameterSampler::compute_log_conditional(const NormalKernel& kernel,
                                                                    bool is_for_means) const {
  const auto compute_log_prior = [&](Hyperparameter index) {
    return kernel.prior_->hyperpriors[index].compute_log_density(kernel.hyperparameters_[index]);
  };
  double log_density = is_for_means
                           ? compute_log_prior(kBaseMean) + compute_log_prior(kLogBaseSd)
                           : compute_log_prior(kLogBandwidth) + compute_log_prior(kLogSpread);
  for (const Parameters& parameters : *components_) {
    log_density += is_for_means ? kernel.compute_log_mean_density(parameters.mean)
                                : kernel.compute_log_sd_density(parameters.log_sd);
  }
  return log_density;
}

void NormalKernel::HyperparameterSampler::update_hyperparameter(std::size_t index, Random& random) {
  const Hyperprior& hyperprior = kernel_.prior_->hyperpriors[index];
  const bool is_for_means = index == kBaseMean || index == kLogBaseSd;
  // The components of a location mixture determine its bandwidth.
  if (hyperprior.is_fixed() || (kernel_.prior_->has_shared_sd && !is_for_means)) return;
  const Hyperparameters& values = kernel_.hyperparameters_;
  // Of the estimate from one component.
  double variance = 1;
  if (index == kBaseMean) variance = std::exp(2 * values[kLogBaseSd]);
  if (index == kLogBandwidth) variance = std::exp(2 * values[kLogSpread]);
  const double precision = static_cast<double>(components_->size()) / variance;
  const NormalKernel proposal = kernel_.replace_hyperparameter(
      index, hyperprior.propose_value(values[index], precision, random));
  const double proposed_log_conditional = compute_log_conditional(proposal, is_for_means);
  double& log_conditional = is_for_means ? log_mean_conditional_ : log_sd_conditional_;
  if (!random.sample_acceptance(proposed_log_conditional - log_conditional)) return;
  kernel_ = proposal;
  log_conditional = proposed_log_conditional;
}

std::optional<NormalKernel::Rescaling> NormalKernel::propose_rescaling(double effective_size,
                                                                       Random& random) const {
  constexpr std::array kScales = {kLogBaseSd, kLogBandwidth, kLogSpread};
  const std::size_t index = kScales[random.sample_index(prior_->has_shared_sd ? 2 : 3)];
  if (prior_->hyperpriors[index].is_fixed()) return std::nullopt;
  // Between the posterior sd of a scale that the data determine, and one.
  const double step_size = std::pow(effective_size, -0.5 * random.sample_uniform());
  const double log_factor = step_size * random.sample_step();
  return Rescaling{replace_hyperparameter(index, hyperparameters_[index] + log_factor), index,
                   log_factor, std::exp(log_factor), index == kLogBandwidth ? 0 : log_factor};
}

NormalKernel::Parameters NormalKernel::Rescaling::transform_parameters(
    Parameters parameters) const {
  const Hyperparameters& values = kernel.hyperparameters_;
  if (index == kLogBaseSd) {
    parameters.mean += (factor - 1) * (parameters.mean - values[kBaseMean]);
  } else if (index == kLogSpread) {
    parameters.log_sd += (factor - 1) * (parameters.log_sd - values[kLogBandwidth]);
  } else {
    parameters.log_sd += log_factor;
  }
  return parameters;
}

}  // namespace bayesieve::mixture
