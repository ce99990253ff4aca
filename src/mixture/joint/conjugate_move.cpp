#include "conjugate_move.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "../component_moves.h"

namespace bayesieve::mixture::joint {
namespace {

// For a normal target whose precision is a share `information` of the conjugate one, this step is
// exact. It covers `fraction` of the distance to the target's mean.
struct Step {
  Step(double fraction, double information)
      : length(fraction / information), variance(length * (2 - fraction)) {}

  // As multiples of the conjugate update and of its variance.
  double length;
  double variance;
};

// Each stage samples its part of `to` unless `random` is null, and returns that part's log density.
class Proposal {
 public:
  // Infinite `step_scale` gives the conjugate posterior itself.
  Proposal(const JointState& state, const JointComponent& from, const Column& mixture,
           double step_scale)
      : kernel_(&state.get_kernel()),
        from_(&from.kernel_parameters),
        log_weight_(from.log_weight),
        total_mass_(state.get_likelihood().get_observable_mass(mixture)),
        total_count_(state.get_likelihood().get_total_weight()),
        statistics_(compute_statistics(state, from, mixture)) {
    if (std::isinf(step_scale)) return;
    const double size = kernel_->get_dimension();
    const double uncertainty = std::min(statistics_.uncertain_count / (statistics_.count + 1), 0.9);
    const double parameter_count =
        (size + 1) * (size + 2) / 2 + static_cast<double>(from_->log_probabilities.size());
    // The uncertain rows are in the tails, and so carry more than their share of the information.
    information_ = std::max((1 - uncertainty) * (1 - uncertainty), 0.1);
    fraction_ = std::min(1.0, step_scale * information_ /
                                  std::cbrt(parameter_count * uncertainty * uncertainty + 1e-9));
  }

  double run_stages(JointParameters& to, Random* random) const {
    // The order is that of the random draws.
    double total = propose_weight(to.log_weight, random);
    total += propose_scale(to.kernel_parameters, random);
    total += propose_covariance(to.kernel_parameters, random);
    total += propose_mean(to.kernel_parameters, random);
    return total + propose_probabilities(to.kernel_parameters, random);
  }

 private:
  using Parameters = StudentKernel::Parameters;

  // A Newton step, which is limited because the targets are far from normal in their tails.
  static double propose_scalar(double from, double gradient, double precision, Step step,
                               double& to, Random* random) {
    const double sd = std::sqrt(step.variance / precision);
    const double centre = from + std::clamp(step.length * gradient / precision, -1.0, 1.0);
    if (random != nullptr) to = centre + sd * random->sample_normal();
    return compute_log_normal_density((to - centre) / sd) - std::log(sd);
  }

  double propose_weight(double& log_weight, Random* random) const {
    const double proportion = std::exp(log_weight_) / total_mass_;
    const double total_precision = proportion / (kLogTotalWeightSd * kLogTotalWeightSd);
    return propose_scalar(
        log_weight_,
        statistics_.count - proportion * total_count_ - total_precision * std::log(total_mass_),
        proportion * ((1 - proportion) * total_count_ + total_precision) + 0.3,
        {fraction_, information_}, log_weight, random);
  }

  // The mean takes about one row's worth of information about the covariance.
  double get_scatter_count() const {
    return statistics_.count * statistics_.count / (statistics_.count + 1);
  }

  MatrixXd compute_conjugate_covariance(double log_scale) const {
    const double degrees = kernel_->get_wishart_degrees();
    return (degrees * std::exp(log_scale) * kernel_->get_shape().get_matrix() +
            statistics_.scatter) /
           (degrees + get_scatter_count());
  }

  // With the covariance integrated out, as much pooling ties the two together.
  double propose_scale(Parameters& to, Random* random) const {
    const double degrees = kernel_->get_wishart_degrees();
    const double size = kernel_->get_dimension();
    const double trace = PositiveMatrix(compute_conjugate_covariance(from_->log_scale))
                             .compute_trace(kernel_->get_shape().get_matrix());
    const double prior_precision = std::pow(kernel_->get_spread(), -2);
    const double deviation =
        from_->log_scale - kernel_->get_hyperparameters()[StudentKernel::kBandwidth];
    const double gradient = degrees / 2 * (size - std::exp(from_->log_scale) * trace);
    const double precision =
        size / 2 * degrees * get_scatter_count() / (degrees + get_scatter_count());
    return propose_scalar(from_->log_scale, gradient - prior_precision * deviation,
                          precision + prior_precision, {fraction_, information_}, to.log_scale,
                          random);
  }

  double propose_covariance(Parameters& to, Random* random) const {
    const double degrees = kernel_->get_wishart_degrees() + get_scatter_count();
    const double data_fraction = get_scatter_count() / degrees;
    const Step step(fraction_, 1 - data_fraction * (1 - information_));
    const double factor = std::exp((1 - data_fraction) * (to.log_scale - from_->log_scale));
    const InverseWishart distribution = {
        degrees / step.variance,
        PositiveMatrix((1 - step.length) * factor * from_->covariance.get_matrix() +
                       step.length * compute_conjugate_covariance(to.log_scale))};
    if (random != nullptr) to.covariance = distribution.sample_covariance(*random);
    return distribution.compute_log_density(to.covariance);
  }

  double propose_mean(Parameters& to, Random* random) const {
    const Step step(fraction_, information_);
    const MatrixXd data_precision = statistics_.moment_weight * to.covariance.get_inverse();
    const PositiveMatrix precision(data_precision +
                                   kernel_->compute_mean_precision(from_->mean) *
                                       kernel_->get_prior().base_covariance.get_inverse());
    const VectorXd target =
        multiply_vector(precision.get_inverse(), multiply_vector(data_precision, statistics_.mean));
    const VectorXd centre = from_->mean + step.length * (target - from_->mean);
    const PositiveMatrix covariance(step.variance * precision.get_inverse());
    if (random != nullptr) {
      to.mean =
          centre + multiply_vector(covariance.get_root(), sample_normals(centre.size(), *random));
    }
    return covariance.compute_log_normal_density(to.mean - centre);
  }

  double propose_probabilities(Parameters& to, Random* random) const {
    const Factors& factors = kernel_->get_prior().factors;
    const Step step(fraction_, 1);
    VectorXd shapes = kernel_->compute_level_shapes() + statistics_.level_counts;
    const VectorXd probabilities = from_->log_probabilities.array().exp();
    for (const LevelRange& factor : factors) {
      auto levels = factor.select_levels(shapes);
      const double total = levels.sum();
      levels =
          (step.length * levels + (1 - step.length) * total * factor.select_levels(probabilities)) /
          step.variance;
    }
    if (random != nullptr) to.log_probabilities = sample_dirichlets(factors, shapes, *random);
    return compute_log_dirichlet_density(factors, shapes, to.log_probabilities);
  }

  const StudentKernel* kernel_;
  const Parameters* from_;
  double log_weight_;
  double total_mass_;
  double total_count_;
  Statistics statistics_;
  double information_ = 1;
  double fraction_ = 1;
};

bool update_component(JointState& state, std::size_t index, double step_scale, Random& random) {
  const JointComponent& current = state.get_components()[index];
  JointParameters parameters{};
  const double log_forward =
      Proposal(state, current, state.get_mixture(), step_scale).run_stages(parameters, &random);
  if (!std::isfinite(log_forward) || !state.is_active(parameters.log_weight)) return false;
  state.begin_proposal();
  state.propose_removal(index);
  const JointComponent& proposed = state.propose_addition(parameters);
  const double log_ratio = state.compute_log_posterior_ratio() - log_forward;
  parameters = {current.log_weight, current.kernel_parameters};
  const double log_reverse = Proposal(state, proposed, state.get_proposed_mixture(), step_scale)
                                 .run_stages(parameters, nullptr);
  if (!random.sample_acceptance(log_ratio + log_reverse)) return false;
  state.accept_proposal();
  return true;
}

}  // namespace

double update_components(JointState& state, double step_scale, Random& random) {
  std::vector<std::size_t> pending = state.get_active_indices();
  const auto move_count = static_cast<double>(pending.size());
  const std::size_t last = state.get_components().size() - 1;
  double accepted_count = 0;
  while (!pending.empty()) {
    std::swap(pending[random.sample_index(pending.size())], pending.back());
    const std::size_t index = pending.back();
    pending.pop_back();
    if (!update_component(state, index, step_scale * sample_step_scale(random), random)) continue;
    ++accepted_count;
    // Acceptance moves the last component to the index of the replaced one.
    std::replace(pending.begin(), pending.end(), last, index);
  }
  return accepted_count / std::max(move_count, 1.0);
}

void resample_components(JointState& state, Random& random) {
  for (std::size_t index = state.get_components().size(); index-- > 0;) {
    const JointComponent& current = state.get_components()[index];
    if (!state.is_active(current.log_weight)) continue;
    JointParameters parameters{};
    const double log_density =
        Proposal(state, current, state.get_mixture(), HUGE_VAL).run_stages(parameters, &random);
    if (!std::isfinite(log_density) ||
        parameters.log_weight <= state.get_weight_process().get_min_log_weight())
      continue;
    state.begin_proposal();
    state.propose_removal(index);
    state.propose_addition(parameters);
    state.compute_log_likelihood_ratio();
    state.accept_proposal();
  }
}

double compute_log_conjugate_density(const JointState& state, const JointComponent& component) {
  JointParameters parameters = {component.log_weight, component.kernel_parameters};
  return Proposal(state, component, state.get_mixture(), HUGE_VAL).run_stages(parameters, nullptr);
}

}  // namespace bayesieve::mixture::joint
