#include "pilot.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "../../math/log_densities.h"
#include "../kernels/normal_kernel.h"

namespace bayesieve::mixture::univariate {
namespace {

constexpr std::size_t kMaxComponentCount = 8;
constexpr int kTrialIterationCount = 5;
constexpr int kFinalIterationCount = 30;
// EM converges slowly under delayed entry, where most of the complete sample is unobserved.
constexpr int kTruncatedIterationFactor = 4;

class EmFitter {
 public:
  explicit EmFitter(const Terms& terms)
      : terms_(&terms), mixture_(terms.create_column()), ratios_(mixture_) {
    columns_.fill({mixture_, mixture_, mixture_});
  }

  PilotFit run_iterations(std::vector<WeightedNormal> components, int iteration_count) {
    if (terms_->get_likelihood().get_subset_row_count() > 0) {
      iteration_count *= kTruncatedIterationFactor;
    }
    for (int iteration = 0; iteration < iteration_count; ++iteration) {
      evaluate_mixture(components);
      update_components(components);
    }
    evaluate_mixture(components);
    return {components, terms_->get_likelihood().compute_log_likelihood(mixture_) +
                            compute_log_occam_factor(components)};
  }

 private:
  struct ComponentColumns {
    Column values;
    Column mean_gradients;
    Column log_sd_gradients;
  };

  // A prior density like the Dirichlet process mixture's, times the posterior's volume.
  double compute_log_occam_factor(const std::vector<WeightedNormal>& components) const {
    double log_bandwidth = 0;
    for (const auto& [weight, normal] : components) log_bandwidth += std::log(normal.sd);
    log_bandwidth /= static_cast<double>(components.size());
    double log_factor = compute_log_student4_density(log_bandwidth + 0.5);
    for (const auto& [weight, normal] : components) {
      const double log_sd = std::log(normal.sd);
      const double sample_size = 1 + weight * terms_->get_likelihood().get_total_weight();
      log_factor += compute_log_student4_density(normal.mean) +
                    compute_log_student4_density(1.5 * (log_sd - log_bandwidth)) + log_sd -
                    1.5 * std::log(sample_size);
    }
    return log_factor;
  }

  void evaluate_mixture(const std::vector<WeightedNormal>& components) {
    std::array<simd::ScaledVector, kMaxComponentCount> summands{};
    for (std::size_t k = 0; k < components.size(); ++k) {
      ComponentColumns& columns = columns_[k];
      NormalKernel::fill_column(components[k].normal, *terms_, columns.values,
                                {columns.mean_gradients.data(), columns.log_sd_gradients.data()});
      summands[k] = {components[k].weight, columns.values.data()};
    }
    const Likelihood& likelihood = terms_->get_likelihood();
    likelihood.get_routines().combine_vectors(summands.data(), components.size(),
                                              likelihood.get_row_count(), mixture_.data());
  }

  // The gradients give the moments of each component's observations, for intervals as for points.
  void update_components(std::vector<WeightedNormal>& components) {
    const Likelihood& likelihood = terms_->get_likelihood();
    likelihood.divide_by_mixture(likelihood.get_coefficients(), mixture_, ratios_);
    const double complete_size = likelihood.compute_untruncated_weight(mixture_);
    for (std::size_t k = 0; k < components.size(); ++k) {
      const double weight = components[k].weight;
      const auto [mean, sd] = components[k].normal;
      const auto compute_score = [&](const Column& derivative) {
        return weight * likelihood.get_routines().compute_dot_product(
                            ratios_.data(), derivative.data(), likelihood.get_row_count());
      };
      const double sample_size =
          std::max(compute_score(columns_[k].values) + weight * complete_size, 1e-9);
      const double shift = compute_score(columns_[k].mean_gradients) / sample_size;
      const double variance_ratio = std::max(
          1 + compute_score(columns_[k].log_sd_gradients) / sample_size - shift * shift, 0.0);
      // This keeps the variance of a component with few observations from collapsing.
      const double regulariser = 0.2 / (1 + sample_size * sample_size * sample_size);
      const double variance =
          (sample_size * sd * sd * variance_ratio + regulariser) / (sample_size + 0.5);
      components[k] = {sample_size / likelihood.get_total_weight(),
                       {mean + sd * shift, std::sqrt(variance)}};
    }
  }

  const Terms* terms_;
  Column mixture_;
  Column ratios_;
  std::array<ComponentColumns, kMaxComponentCount> columns_;
};

// The best of the fits that start by splitting one component, in location or in scale.
PilotFit add_component(EmFitter& fitter, const PilotFit& fit) {
  PilotFit best = {{}, 0};
  for (std::size_t k = 0; k < fit.components.size(); ++k) {
    const auto [mean, sd] = fit.components[k].normal;
    const double half_weight = fit.components[k].weight / 2;
    for (const bool is_location_split : {true, false}) {
      const double offset = is_location_split ? 0.8 * sd : 0;
      std::vector<WeightedNormal> components = fit.components;
      components[k] = {half_weight, {mean - offset, sd * (is_location_split ? 0.6 : 0.35)}};
      components.push_back({half_weight, {mean + offset, sd * (is_location_split ? 0.6 : 1.35)}});
      const PilotFit trial = fitter.run_iterations(components, kTrialIterationCount);
      if (best.components.empty() || trial.log_evidence > best.log_evidence) best = trial;
    }
  }
  return fitter.run_iterations(best.components, kFinalIterationCount);
}

}  // namespace

PilotFit fit_pilot(const Terms& terms, double min_improvement) {
  // Wide enough that the density underflows at no term.
  double initial_sd = 1;
  for (const LikelihoodTerm& location : terms.get_proposal_locations()) {
    initial_sd = std::max(initial_sd, std::abs(location.lower) / 10);
  }
  EmFitter fitter(terms);
  PilotFit fit = fitter.run_iterations({{1, {0, initial_sd}}}, kTrialIterationCount);
  while (fit.components.size() < kMaxComponentCount) {
    const PilotFit candidate = add_component(fitter, fit);
    double min_weight = 1;
    for (const auto& [weight, normal] : candidate.components) {
      min_weight = std::min(min_weight, weight);
    }
    const double penalty = min_improvement * min_weight * terms.get_likelihood().get_total_weight();
    if (!(candidate.log_evidence > fit.log_evidence + penalty)) break;
    fit = candidate;
  }
  return fit;
}

}  // namespace bayesieve::mixture::univariate
