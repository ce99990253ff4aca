#include "hamiltonian_move.h"

#include <algorithm>
#include <cmath>

namespace bayesieve::mixture::univariate {
namespace {

// These are added to the information, and limit the steps of a component with few observations.
constexpr double kMinMeanMass = 3;
constexpr double kMinSdMass = 6;

bool is_clamped(const NormalKernel& kernel, double sd) {
  return sd == kernel.get_prior().sd_range.lower || sd == kernel.get_prior().sd_range.upper;
}

}  // namespace

double HamiltonianMove::compute_mean_mass(const MovingComponent& component) const {
  return (compute_count(component) + kMinMeanMass) / (component.sd * component.sd);
}

double HamiltonianMove::compute_sd_mass(const MovingComponent& component) const {
  return 2 * compute_count(component) + prior_sd_mass_;
}

// Minus the log density of the momenta, and minus the log Jacobian of the log weights.
double HamiltonianMove::compute_energy() const {
  double energy = 0;
  for (const MovingComponent& component : components_) {
    const double mean_mass = compute_mean_mass(component);
    const double sd_mass = compute_sd_mass(component);
    energy += component.weight_momentum * component.weight_momentum / get_weight_mass() +
              component.mean_momentum * component.mean_momentum / mean_mass +
              component.sd_momentum * component.sd_momentum / sd_mass +
              std::log(mean_mass * sd_mass * component.sqrt_weight * component.sqrt_weight);
  }
  return energy / 2;
}

void HamiltonianMove::select_components(const NormalState& state, double log_threshold,
                                        Random& random) {
  components_.clear();
  normals_.clear();
  fixed_weight_ = state.get_weight_process().compute_residual_mass();
  for (std::size_t index = 0; index < state.get_components().size(); ++index) {
    const NormalComponent& current = state.get_components()[index];
    if (current.log_weight <= log_threshold) {
      normals_.push_back({current.weight, current.distribution});
      fixed_weight_ += current.weight;
      continue;
    }
    const double sd = current.distribution.sd;
    MovingComponent& component = components_.emplace_back(
        MovingComponent{index, std::sqrt(current.weight), current.kernel_parameters, sd,
                        is_clamped(state.get_kernel(), sd), 0, 0, 0});
    component.weight_momentum = std::sqrt(get_weight_mass()) * random.sample_normal();
    component.mean_momentum = std::sqrt(compute_mean_mass(component)) * random.sample_normal();
    component.sd_momentum = std::sqrt(compute_sd_mass(component)) * random.sample_normal();
  }
  gradient_.set_fixed_components(normals_);
}

// The flow of (momentum^2 / mass + log mass) / 2, which also changes the other momenta.
void HamiltonianMove::advance_mean(MovingComponent& component, double time) const {
  const double inverse_count = 1 / (compute_count(component) + kMinMeanMass);
  const double velocity = component.mean_momentum * component.sd * component.sd * inverse_count;
  const double impulse = time * (velocity * component.mean_momentum - 1);
  component.parameters.mean += time * velocity;
  component.weight_momentum += impulse * sample_size_ * component.sqrt_weight * inverse_count;
  if (!component.is_sd_clamped) component.sd_momentum -= impulse;
}

void HamiltonianMove::advance_sd(MovingComponent& component, double time) const {
  const double inverse_mass = 1 / compute_sd_mass(component);
  const double velocity = component.sd_momentum * inverse_mass;
  const double impulse = time * (velocity * component.sd_momentum - 1);
  component.parameters.log_sd += time * velocity;
  component.weight_momentum += 2 * impulse * sample_size_ * component.sqrt_weight * inverse_mass;
}

// The means are outermost, so that each step needs one exponential.
void HamiltonianMove::advance_positions(const NormalKernel& kernel, double min_sqrt_weight,
                                        double time) {
  const double weight_factor = time / get_weight_mass();
  for (MovingComponent& component : components_) advance_mean(component, time / 2);
  for (MovingComponent& component : components_) advance_sd(component, time / 2);
  for (MovingComponent& component : components_) {
    component.sqrt_weight += weight_factor * component.weight_momentum;
    if (component.sqrt_weight < min_sqrt_weight) {
      component.sqrt_weight = 2 * min_sqrt_weight - component.sqrt_weight;
      component.weight_momentum = -component.weight_momentum;
    }
    advance_sd(component, time / 2);
  }
  for (MovingComponent& component : components_) {
    component.sd = kernel.build_distribution(component.parameters).sd;
    component.is_sd_clamped = is_clamped(kernel, component.sd);
  }
  for (MovingComponent& component : components_) advance_mean(component, time / 2);
}

void HamiltonianMove::advance_momenta(const NormalState& state, double time) {
  normals_.resize(components_.size());
  double total_weight = fixed_weight_;
  for (std::size_t k = 0; k < components_.size(); ++k) {
    const MovingComponent& component = components_[k];
    normals_[k].weight = component.sqrt_weight * component.sqrt_weight;
    normals_[k].normal = {component.parameters.mean, component.sd};
    total_weight += normals_[k].weight;
  }
  const PitmanYorProcess& process = state.get_weight_process();
  const double tilt_gradient = process.compute_tilt_gradient(total_weight);
  const double inverse_temperature = state.get_inverse_temperature();
  const NormalKernel& kernel = state.get_kernel();
  const std::vector<simd::Scores>& scores = gradient_.compute_scores(normals_);
  for (std::size_t k = 0; k < components_.size(); ++k) {
    MovingComponent& component = components_[k];
    const auto [mean, log_sd] = component.parameters;
    const double factor = inverse_temperature * normals_[k].weight;
    const double weight_gradient = inverse_temperature * scores[k].weight + tilt_gradient;
    component.weight_momentum += time * (2 * component.sqrt_weight * weight_gradient -
                                         (1 + 2 * process.get_discount()) / component.sqrt_weight);
    component.mean_momentum += time * (factor * scores[k].mean / component.sd +
                                       kernel.compute_mean_derivatives(mean).gradient);
    component.sd_momentum += time * ((component.is_sd_clamped ? 0 : factor * scores[k].log_sd) +
                                     kernel.compute_log_sd_derivatives(log_sd).gradient);
  }
}

std::optional<double> HamiltonianMove::update_components(NormalState& state,
                                                         const Trajectory& trajectory,
                                                         Random& random) {
  const NormalKernel& kernel = state.get_kernel();
  const double log_threshold =
      std::max(trajectory.log_threshold, state.get_weight_process().get_min_log_weight());
  sample_size_ = state.get_effective_size();
  prior_sd_mass_ = kMinSdMass + kernel.compute_log_sd_derivatives(0).curvature;
  select_components(state, log_threshold, random);
  if (components_.empty()) return std::nullopt;
  const double initial_energy = compute_energy();
  const double min_sqrt_weight = std::exp(log_threshold / 2);
  advance_positions(kernel, min_sqrt_weight, trajectory.step_size / 2);
  for (int step = trajectory.step_count; step > 0; --step) {
    advance_momenta(state, trajectory.step_size);
    advance_positions(kernel, min_sqrt_weight, trajectory.step_size / (step == 1 ? 2 : 1));
  }
  const double energy_change = compute_energy() - initial_energy;
  if (!std::isfinite(energy_change)) return 0;
  state.begin_proposal();
  for (const MovingComponent& component : components_) {
    state.propose_removal(component.index);
    state.propose_addition({2 * std::log(component.sqrt_weight), component.parameters});
  }
  const double log_ratio = state.compute_log_posterior_ratio() - energy_change;
  state.accept_or_reject(log_ratio, random);
  return std::isnan(log_ratio) ? 0 : std::exp(std::min(log_ratio, 0.0));
}

}  // namespace bayesieve::mixture::univariate
