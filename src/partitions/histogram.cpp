#include "histogram.h"

#include <cmath>

namespace bayesieve::partitions {
namespace {

// Distributes the mass of the first or the last bin as `tail` does, which has that bin's extent.
void refine_outer_bin(PiecewiseLogDensity tail, PiecewiseLogDensity& step_density) {
  auto& [edges, logs] = step_density;
  const std::ptrdiff_t bin =
      tail.edges.front() == 0 ? 0 : static_cast<std::ptrdiff_t>(logs.size()) - 1;
  const double log_mass = logs[bin] + std::log(tail.edges.back() - tail.edges.front());
  for (double& value : tail.log_densities) value += log_mass;
  logs.insert(logs.erase(logs.begin() + bin), tail.log_densities.begin(), tail.log_densities.end());
  edges.insert(edges.begin() + bin + 1, tail.edges.begin() + 1, tail.edges.end() - 1);
}

}  // namespace

Histogram::Histogram(const BinnedData& data, std::size_t bin_count,
                     const std::optional<AdaptivePrior>& tail_prior)
    : edges_{0}, total_weight_(data.get_full_range().get_weight()) {
  DataRange remaining = data.get_full_range();
  for (std::size_t bin = 1; bin <= bin_count; ++bin) {
    edges_.push_back(static_cast<double>(bin) / static_cast<double>(bin_count));
    const auto [left, right] = data.split_range(remaining, edges_.back());
    counts_.push_back(left.get_weight());
    remaining = right;
  }
  if (!tail_prior) return;
  const double half_width = edges_[1] / 2;
  tails_.emplace_back(data, *tail_prior, GridCell{0, half_width, 1}, 0);
  // The cell is cut off at 1, so that rounding cannot leave it short.
  tails_.emplace_back(data, *tail_prior,
                      GridCell{edges_[bin_count - 1], half_width * (1 + 1e-9), 1}, 0);
}

double Histogram::compute_total_shape(double concentration) const {
  return concentration * static_cast<double>(counts_.size());
}

double Histogram::compute_log_evidence(double concentration) const {
  double total = -compute_log_gamma_moment(compute_total_shape(concentration), total_weight_);
  for (const double count : counts_) total += compute_log_gamma_moment(concentration, count);
  for (const AdaptiveTree& tail : tails_) total += tail.compute_log_evidence();
  return total;
}

PiecewiseLogDensity Histogram::compute_mean(const std::vector<double>& concentrations,
                                            const std::vector<double>& weights) const {
  double prior_mass = 0;
  double mass_per_count = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const double weight = weights[i] / (compute_total_shape(concentrations[i]) + total_weight_);
    prior_mass += weight * concentrations[i];
    mass_per_count += weight;
  }
  PiecewiseLogDensity step_density = {edges_, counts_};
  for (double& value : step_density.log_densities) {
    value = std::log(prior_mass + mass_per_count * value);
  }
  for (const AdaptiveTree& tail : tails_) refine_outer_bin(tail.compute_mean(), step_density);
  return step_density;
}

PiecewiseLogDensity Histogram::sample_density(double concentration, KeyedRandom& random) const {
  PiecewiseLogDensity step_density = {edges_, counts_};
  for (double& value : step_density.log_densities) {
    value = random.sample_log_gamma(concentration + value);
  }
  for (const AdaptiveTree& tail : tails_)
    refine_outer_bin(tail.sample_density(random), step_density);
  return step_density;
}

}  // namespace bayesieve::partitions
