#ifndef BAYESIEVE_MIXTURE_STATE_H
#define BAYESIEVE_MIXTURE_STATE_H

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "../sampling/random.h"
#include "likelihood.h"

namespace bayesieve::mixture {

template <typename Kernel>
struct ComponentParameters {
  double log_weight;
  typename Kernel::Parameters kernel_parameters;
};

// A component's parameters, with the values that the moves would otherwise compute again.
template <typename Kernel>
struct Component : ComponentParameters<Kernel> {
  double weight;
  double log_base_density;
  typename Kernel::Distribution distribution;
  Column column;
  // If the terms are local, `column` is zero outside these.
  RowRanges rows;
  // Whether the current proposal removes the component.
  bool is_removed = false;
};

// A chain's mixture g = sum_k J_k kernel(theta_k), and one proposed change to it. Allocation labels
// are summed out, so that the power applies to the whole mixture. The target density is
//
//   hyperprior * p(J_1, ..., J_K) * prod_k base(theta_k) * likelihood(g)^inverse_temperature,
//
// restricted to g(W) / T >= min_observable_fraction. weights/weight_process.h defines p and T,
// kernels/kernel.h the base measure, and likelihood.h the likelihood and W.
//
// A move calls begin_proposal(), then the propose_*() functions, and then accept_or_reject(). Only
// the columns of the added components are computed. If the terms are local, only the rows that the
// changed components reach are.
template <typename WeightProcess, typename Kernel>
class State {
 public:
  using Terms = typename Kernel::Terms;
  using Components = std::vector<Component<Kernel>>;

  // `terms` must outlive the object.
  State(const Terms& terms, double min_observable_fraction, const WeightProcess& weight_process,
        Kernel kernel, const std::vector<ComponentParameters<Kernel>>& components);

  const Terms& get_terms() const { return *terms_; }
  const Likelihood& get_likelihood() const { return terms_->get_likelihood(); }
  const WeightProcess& get_weight_process() const { return weight_process_; }
  const Kernel& get_kernel() const { return kernel_; }
  const Components& get_components() const { return components_; }
  const Column& get_mixture() const { return mixture_; }
  double get_log_likelihood() const { return log_likelihood_; }
  double get_total_weight() const { return total_weight_; }

  // Warm-up and annealing raise the likelihood to this further power.
  double get_inverse_temperature() const { return inverse_temperature_; }
  void set_inverse_temperature(double value) { inverse_temperature_ = value; }
  // The tempered sample size, plus a few observations for the prior. It scales the proposals.
  double get_effective_size() const {
    return inverse_temperature_ * get_likelihood().get_total_weight() + 4;
  }

  // Most moves select only active components, whose weights exceed a threshold. The threshold must
  // not depend on the state.
  double get_log_active_threshold() const { return log_active_threshold_; }
  void set_log_active_threshold(double log_threshold);
  bool is_active(double log_weight) const { return log_weight > log_active_threshold_; }
  const std::vector<std::size_t>& get_active_indices() const { return active_indices_; }
  std::size_t sample_active_index(Random& random) const {
    return active_indices_[random.sample_index(active_indices_.size())];
  }

  void begin_proposal();
  void propose_weight_process(const WeightProcess& process) { proposed_weight_process_ = process; }
  // Precedes propose_addition(), which evaluates the proposed base measure.
  void propose_kernel(const Kernel& kernel) { proposed_kernel_ = kernel; }
  void propose_removal(std::size_t index) {
    removed_indices_.push_back(index);
    components_[index].is_removed = true;
  }
  // Any `options` go to Kernel::fill_column(). The next addition invalidates the result.
  template <typename... Options>
  const Component<Kernel>& propose_addition(const ComponentParameters<Kernel>& parameters,
                                            Options... options);

  bool is_removed(std::size_t index) const { return components_[index].is_removed; }
  const Components& get_added_components() const { return added_components_; }
  const Kernel& get_proposed_kernel() const {
    return proposed_kernel_ ? *proposed_kernel_ : kernel_;
  }
  // Valid once either ratio below has been computed, at the rows that the changed components reach.
  const Column& get_proposed_mixture() const { return proposed_mixture_; }
  double compute_proposed_total_weight() const;

  // Ratios of the proposed state to the current one. The first assumes the same weight process.
  double compute_log_posterior_ratio() {
    return compute_log_prior_ratio() + compute_log_likelihood_ratio();
  }
  double compute_log_likelihood_ratio();

  // Both need one of the ratios to have been computed.
  void accept_or_reject(double log_acceptance_ratio, Random& random) {
    if (random.sample_acceptance(log_acceptance_ratio)) accept_proposal();
  }
  void accept_proposal();

  // Clears the rounding error that incremental updates leave in the mixture.
  void recompute_mixture();

 private:
  static constexpr double kLogZero = -std::numeric_limits<double>::infinity();

  double compute_log_prior_ratio() const;
  bool is_proposal_observable() const;
  void update_proposed_mixture();
  void sum_proposed_mixture();
  // Sums `summands_` and the added components. Returns false if cancellation made that inaccurate.
  bool combine_summands();
  void update_local_mixture();
  // These two are for one section of `changed_rows_`.
  bool combine_local_summands(std::size_t section);
  void sum_local_mixture(std::size_t section);
  void release_column(Component<Kernel>& component);

  const Terms* terms_;
  bool is_local_;
  double min_observable_fraction_;
  double inverse_temperature_ = 1;
  double log_active_threshold_ = 0;

  WeightProcess weight_process_;
  Kernel kernel_;
  Components components_;
  std::vector<std::size_t> active_indices_;
  Column mixture_;
  double total_weight_ = 0;
  double log_tilt_ = 0;
  double log_likelihood_ = 0;

  std::optional<WeightProcess> proposed_weight_process_;
  std::optional<Kernel> proposed_kernel_;
  std::vector<std::size_t> removed_indices_;
  Components added_components_;
  Column proposed_mixture_;
  RowRanges changed_rows_;
  double proposed_log_likelihood_ = 0;

  std::vector<Column> unused_columns_;
  std::vector<simd::ScaledVector> summands_;
};

template <typename WeightProcess, typename Kernel>
State<WeightProcess, Kernel>::State(const Terms& terms, double min_observable_fraction,
                                    const WeightProcess& weight_process, Kernel kernel,
                                    const std::vector<ComponentParameters<Kernel>>& components)
    : terms_(&terms),
      is_local_(Kernel::is_local(terms)),
      min_observable_fraction_(min_observable_fraction),
      weight_process_(weight_process),
      kernel_(std::move(kernel)),
      mixture_(terms.create_column()),
      proposed_mixture_(mixture_) {
  for (const auto& parameters : components) propose_addition(parameters);
  update_proposed_mixture();
  accept_proposal();
  recompute_mixture();
}

template <typename WeightProcess, typename Kernel>
void State<WeightProcess, Kernel>::release_column(Component<Kernel>& component) {
  if (is_local_) {
    for (const RowRange range : component.rows)
      std::fill_n(component.column.data() + range.first, range.get_size(), 0);
  }
  unused_columns_.push_back(std::move(component.column));
}

template <typename WeightProcess, typename Kernel>
void State<WeightProcess, Kernel>::set_log_active_threshold(double log_threshold) {
  log_active_threshold_ = log_threshold;
  active_indices_.clear();
  for (std::size_t index = 0; index < components_.size(); ++index) {
    if (is_active(components_[index].log_weight)) active_indices_.push_back(index);
  }
}

template <typename WeightProcess, typename Kernel>
void State<WeightProcess, Kernel>::begin_proposal() {
  proposed_weight_process_.reset();
  proposed_kernel_.reset();
  for (const std::size_t index : removed_indices_) components_[index].is_removed = false;
  removed_indices_.clear();
  for (auto& added : added_components_) release_column(added);
  added_components_.clear();
}

template <typename WeightProcess, typename Kernel>
template <typename... Options>
const Component<Kernel>& State<WeightProcess, Kernel>::propose_addition(
    const ComponentParameters<Kernel>& parameters, Options... options) {
  const Kernel& kernel = get_proposed_kernel();
  if (unused_columns_.empty()) unused_columns_.push_back(terms_->create_column());
  added_components_.push_back({parameters,
                               std::exp(parameters.log_weight),
                               kernel.compute_log_base_density(parameters.kernel_parameters),
                               kernel.build_distribution(parameters.kernel_parameters),
                               std::move(unused_columns_.back()),
                               {}});
  unused_columns_.pop_back();
  Component<Kernel>& added = added_components_.back();
  added.rows = kernel.fill_column(added.distribution, *terms_, added.column, options...);
  return added;
}

template <typename WeightProcess, typename Kernel>
double State<WeightProcess, Kernel>::compute_proposed_total_weight() const {
  double total = total_weight_;
  if (proposed_weight_process_) {
    total +=
        proposed_weight_process_->compute_residual_mass() - weight_process_.compute_residual_mass();
  }
  for (const std::size_t index : removed_indices_) total -= components_[index].weight;
  for (const auto& added : added_components_) total += added.weight;
  return total;
}

template <typename WeightProcess, typename Kernel>
double State<WeightProcess, Kernel>::compute_log_prior_ratio() const {
  if (removed_indices_.size() == components_.size() + added_components_.size()) return kLogZero;
  const auto compute_log_prior = [&](const Component<Kernel>& component) {
    return weight_process_.compute_log_intensity(component.log_weight) + component.log_base_density;
  };
  double log_ratio = weight_process_.compute_log_tilt(compute_proposed_total_weight()) - log_tilt_;
  for (const auto& added : added_components_) log_ratio += compute_log_prior(added);
  for (const std::size_t index : removed_indices_) {
    log_ratio -= compute_log_prior(components_[index]);
  }
  if (!proposed_kernel_) return log_ratio;
  log_ratio += proposed_kernel_->compute_log_hyperprior(inverse_temperature_) -
               kernel_.compute_log_hyperprior(inverse_temperature_);
  for (std::size_t index = 0; index < components_.size(); ++index) {
    if (is_removed(index)) continue;
    log_ratio += proposed_kernel_->compute_log_base_density(components_[index].kernel_parameters) -
                 components_[index].log_base_density;
  }
  return log_ratio;
}

template <typename WeightProcess, typename Kernel>
double State<WeightProcess, Kernel>::compute_log_likelihood_ratio() {
  update_proposed_mixture();
  if (!is_proposal_observable()) return kLogZero;
  return inverse_temperature_ * (proposed_log_likelihood_ - log_likelihood_);
}

// A chain that starts below the minimum fraction may still move towards it.
template <typename WeightProcess, typename Kernel>
bool State<WeightProcess, Kernel>::is_proposal_observable() const {
  const double fraction =
      get_likelihood().get_observable_mass(proposed_mixture_) / compute_proposed_total_weight();
  return fraction >= min_observable_fraction_ ||
         fraction >= get_likelihood().get_observable_mass(mixture_) / total_weight_;
}

template <typename WeightProcess, typename Kernel>
void State<WeightProcess, Kernel>::accept_proposal() {
  std::sort(removed_indices_.begin(), removed_indices_.end(), std::greater<>());
  for (const std::size_t index : removed_indices_) {
    std::swap(components_[index], components_.back());
    release_column(components_.back());
    components_.pop_back();
  }
  removed_indices_.clear();
  if (proposed_weight_process_) weight_process_ = *proposed_weight_process_;
  if (proposed_kernel_) {
    kernel_ = *proposed_kernel_;
    for (auto& component : components_) {
      component.log_base_density = kernel_.compute_log_base_density(component.kernel_parameters);
    }
  }
  for (auto& added : added_components_) components_.push_back(std::move(added));
  added_components_.clear();
  if (is_local_) {
    for (const auto [first, end] : changed_rows_)
      std::copy(proposed_mixture_.data() + first, proposed_mixture_.data() + end,
                mixture_.data() + first);
  } else {
    std::swap(mixture_, proposed_mixture_);
  }
  log_likelihood_ = proposed_log_likelihood_;
  total_weight_ = weight_process_.compute_residual_mass();
  for (const auto& component : components_) total_weight_ += component.weight;
  log_tilt_ = weight_process_.compute_log_tilt(total_weight_);
  set_log_active_threshold(log_active_threshold_);
}

}  // namespace bayesieve::mixture

#include "state_sums.h"

#endif
