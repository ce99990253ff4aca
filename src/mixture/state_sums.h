// The members of State that sum its components' columns into a mixture, on all rows or on the rows
// that a proposal changes. state.h includes this after the class.
#ifndef BAYESIEVE_MIXTURE_STATE_SUMS_H
#define BAYESIEVE_MIXTURE_STATE_SUMS_H

namespace bayesieve::mixture {

template <typename WeightProcess, typename Kernel>
void State<WeightProcess, Kernel>::update_proposed_mixture() {
  if (is_local_) return update_local_mixture();
  summands_.assign(1, {1, mixture_.data()});
  for (const std::size_t index : removed_indices_) {
    summands_.push_back({-components_[index].weight, components_[index].column.data()});
  }
  if (2 * removed_indices_.size() > components_.size() || !combine_summands()) {
    sum_proposed_mixture();
  }
  proposed_log_likelihood_ = get_likelihood().compute_log_likelihood(proposed_mixture_);
}

template <typename WeightProcess, typename Kernel>
void State<WeightProcess, Kernel>::sum_proposed_mixture() {
  summands_.clear();
  for (std::size_t index = 0; index < components_.size(); ++index) {
    if (is_removed(index)) continue;
    summands_.push_back({components_[index].weight, components_[index].column.data()});
  }
  // combine_vectors() needs at least one summand.
  if (summands_.empty() && added_components_.empty()) summands_.push_back({0, mixture_.data()});
  combine_summands();
}

template <typename WeightProcess, typename Kernel>
bool State<WeightProcess, Kernel>::combine_summands() {
  for (const auto& added : added_components_) {
    summands_.push_back({added.weight, added.column.data()});
  }
  return get_likelihood().get_routines().combine_vectors(summands_.data(), summands_.size(),
                                                         get_likelihood().get_row_count(),
                                                         proposed_mixture_.data());
}

template <typename WeightProcess, typename Kernel>
void State<WeightProcess, Kernel>::update_local_mixture() {
  changed_rows_ = {};
  for (const std::size_t index : removed_indices_)
    extend_ranges(changed_rows_, components_[index].rows);
  for (const auto& added : added_components_) extend_ranges(changed_rows_, added.rows);
  const bool has_many_changes = removed_indices_.size() + added_components_.size() > 4;
  for (std::size_t section = 0; section < changed_rows_.size(); ++section) {
    if (changed_rows_[section].get_size() == 0) continue;
    if (has_many_changes || !combine_local_summands(section)) sum_local_mixture(section);
  }
  const Likelihood& likelihood = get_likelihood();
  proposed_log_likelihood_ =
      log_likelihood_ + (likelihood.compute_log_likelihood(proposed_mixture_, changed_rows_) -
                         likelihood.compute_log_likelihood(mixture_, changed_rows_));
}

template <typename WeightProcess, typename Kernel>
bool State<WeightProcess, Kernel>::combine_local_summands(std::size_t section) {
  const RowRange range = changed_rows_[section];
  summands_.clear();
  summands_.push_back({1, mixture_.data() + range.first});
  for (const std::size_t index : removed_indices_)
    summands_.push_back(
        {-components_[index].weight, components_[index].column.data() + range.first});
  for (const auto& added : added_components_)
    summands_.push_back({added.weight, added.column.data() + range.first});
  return get_likelihood().get_routines().combine_vectors(
      summands_.data(), summands_.size(), range.get_size(), proposed_mixture_.data() + range.first);
}

template <typename WeightProcess, typename Kernel>
void State<WeightProcess, Kernel>::sum_local_mixture(std::size_t section) {
  const RowRange changed = changed_rows_[section];
  std::fill_n(proposed_mixture_.data() + changed.first, changed.get_size(), 0);
  const auto add_component = [&](const Component<Kernel>& component) {
    const RowRange range = changed.find_intersection(component.rows[section]);
    if (range.get_size() == 0) return;
    double* sums = proposed_mixture_.data() + range.first;
    const std::array<simd::ScaledVector, 2> summands = {
        {{1, sums}, {component.weight, component.column.data() + range.first}}};
    get_likelihood().get_routines().combine_vectors(summands.data(), 2, range.get_size(), sums);
  };
  for (std::size_t index = 0; index < components_.size(); ++index) {
    if (!is_removed(index)) add_component(components_[index]);
  }
  for (const auto& added : added_components_) add_component(added);
}

template <typename WeightProcess, typename Kernel>
void State<WeightProcess, Kernel>::recompute_mixture() {
  begin_proposal();
  if (is_local_) {
    changed_rows_ = {};
    for (const auto& component : components_) extend_ranges(changed_rows_, component.rows);
    std::fill(proposed_mixture_.begin(), proposed_mixture_.end(), 0);
    for (std::size_t section = 0; section < changed_rows_.size(); ++section)
      sum_local_mixture(section);
  } else {
    sum_proposed_mixture();
  }
  std::swap(mixture_, proposed_mixture_);
  log_likelihood_ = get_likelihood().compute_log_likelihood(mixture_);
}

}  // namespace bayesieve::mixture

#endif
