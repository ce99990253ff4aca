#include "initial_state.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "conjugate_move.h"

namespace bayesieve::mixture::joint {
namespace {

using Parameters = StudentKernel::Parameters;

constexpr std::size_t kMaxComponentCount = 60;

// Replaces the components from index `first` on, which keeps the order of the others.
void replace_components(JointState& state, std::size_t first, const StudentKernel& kernel,
                        const std::vector<JointParameters>& replacements) {
  state.begin_proposal();
  state.propose_kernel(kernel);
  for (std::size_t index = first; index < state.get_components().size(); ++index) {
    state.propose_removal(index);
  }
  for (const JointParameters& parameters : replacements) state.propose_addition(parameters);
  state.compute_log_likelihood_ratio();
  state.accept_proposal();
}

// Replaces the component at `index` by `parts`, which become the last components.
JointState substitute_parts(JointState state, std::size_t index,
                            const std::vector<JointParameters>& parts) {
  state.begin_proposal();
  state.propose_removal(index);
  for (const JointParameters& part : parts) state.propose_addition(part);
  state.compute_log_likelihood_ratio();
  state.accept_proposal();
  return state;
}

// The number of rows' worth of information that a component has about the common shape.
double compute_shape_weight(const StudentKernel& kernel, double count) {
  return 1 / (1 / kernel.get_wishart_degrees() + 1 / count);
}

double estimate_log_scale(const StudentKernel& kernel, const Statistics& statistics) {
  const double prior_scale = std::exp(kernel.get_hyperparameters()[StudentKernel::kBandwidth]);
  return std::log((kernel.get_shape().compute_trace(statistics.scatter) + 0.1 * prior_scale) /
                  (std::max(statistics.count - 1, 0.0) * kernel.get_dimension() + 0.1));
}

// The covariance and the scale maximise their joint density in turn, from a moment estimate.
Parameters estimate_parameters(const StudentKernel& kernel, const Statistics& statistics) {
  const double degrees = kernel.get_wishart_degrees();
  const MatrixXd& shape = kernel.get_shape().get_matrix();
  Parameters parameters = {statistics.mean,
                           {},
                           estimate_log_scale(kernel, statistics),
                           (kernel.compute_level_shapes() + statistics.level_counts).array().log()};
  for (int step = 0; step < 3; ++step) {
    if (step > 0 && shape.size() > 0) {
      parameters.log_scale =
          std::log(kernel.get_dimension() / parameters.covariance.compute_trace(shape));
    }
    parameters.covariance =
        PositiveMatrix((degrees * std::exp(parameters.log_scale) * shape + statistics.scatter) /
                       (degrees + statistics.count));
  }
  normalise_log_probabilities(kernel.get_prior().factors, parameters.log_probabilities);
  return parameters;
}

// The mean of the components' shapes suits much pooling. Steps of EM then move it towards their
// harmonic mean, which suits little.
StudentKernel estimate_shape(StudentKernel kernel, const std::vector<Statistics>& components) {
  const Index size = kernel.get_shape().get_size();
  const auto replace_shape = [&](const MatrixXd& shape) {
    kernel = kernel.replace_shape(PositiveMatrix(shape * (kernel.get_dimension() / shape.trace())));
  };
  MatrixXd total = 1e-3 * kernel.get_shape().get_matrix();
  for (const Statistics& component : components) {
    total += component.scatter * compute_shape_weight(kernel, component.count) /
             ((component.count + 1) * std::exp(estimate_log_scale(kernel, component)));
  }
  replace_shape(total);
  for (int step = 0; step < 4 && components.size() > 1; ++step) {
    total = MatrixXd::Identity(size, size) * kernel.get_prior().shape_degrees /
            kernel.get_wishart_degrees();
    for (const Statistics& component : components) {
      const Parameters parameters = estimate_parameters(kernel, component);
      total += std::exp(parameters.log_scale) * parameters.covariance.get_inverse();
    }
    replace_shape(PositiveMatrix(total).get_inverse());
  }
  return kernel;
}

StudentKernel estimate_kernel(StudentKernel kernel, const std::vector<Statistics>& components) {
  const StudentKernel::Prior& prior = kernel.get_prior();
  if (std::isfinite(prior.shape_degrees)) kernel = estimate_shape(kernel, components);
  if (prior.hyperpriors[StudentKernel::kBandwidth].is_fixed()) return kernel;
  double total = prior.hyperpriors[StudentKernel::kBandwidth].location;
  for (const Statistics& component : components)
    total += estimate_parameters(kernel, component).log_scale;
  return kernel.replace_hyperparameter(StudentKernel::kBandwidth,
                                       total / static_cast<double>(components.size() + 1));
}

// Steps of EM on the components from index `first` on. If that is all of them, it updates the
// hyperparameters too.
void run_em_steps(JointState& state, std::size_t first, int step_count) {
  const double total_count = state.get_likelihood().get_total_weight();
  for (int step = 0; step < step_count; ++step) {
    std::vector<Statistics> statistics;
    for (std::size_t index = first; index < state.get_components().size(); ++index) {
      statistics.push_back(
          compute_statistics(state, state.get_components()[index], state.get_mixture()));
    }
    const StudentKernel kernel =
        first == 0 ? estimate_kernel(state.get_kernel(), statistics) : state.get_kernel();
    std::vector<JointParameters> replacements;
    for (const Statistics& component : statistics) {
      const double log_weight = std::log((component.count + 1e-3) / (total_count + 1e-3));
      replacements.push_back(
          {std::max(log_weight, state.get_weight_process().get_min_log_weight() + 1),
           estimate_parameters(kernel, component)});
    }
    replace_components(state, first, kernel, replacements);
  }
}

// Climbs in the degrees of freedom, which EM is slow to do.
void search_degrees(JointState& state) {
  if (state.get_kernel().get_prior().hyperpriors[StudentKernel::kDegrees].is_fixed()) return;
  for (const double step : {-0.7, 0.7}) {
    while (true) {
      const auto rescaling = state.get_kernel().build_rescaling(
          state.get_kernel().get_hyperparameters()[StudentKernel::kDegrees] + step);
      state.begin_proposal();
      state.propose_kernel(rescaling.kernel);
      for (std::size_t index = 0; index < state.get_components().size(); ++index) {
        const JointComponent& component = state.get_components()[index];
        state.propose_removal(index);
        state.propose_addition(
            {component.log_weight, rescaling.transform_parameters(component.kernel_parameters)});
      }
      if (!(state.compute_log_posterior_ratio() > 0)) break;
      state.accept_proposal();
    }
  }
}

// The posterior density over that of its conjugate approximation, for the components from index
// `first` on.
double estimate_log_evidence(const JointState& state, std::size_t first) {
  double total = state.get_log_likelihood();
  for (std::size_t index = first; index < state.get_components().size(); ++index) {
    const JointComponent& component = state.get_components()[index];
    total += state.get_weight_process().compute_log_intensity(component.log_weight) +
             component.log_base_density - compute_log_conjugate_density(state, component);
  }
  return std::isnan(total) ? -HUGE_VAL : total;
}

struct Candidate {
  JointState state;
  double score;
};

Candidate refine_state(JointState state, int step_count) {
  run_em_steps(state, 0, step_count);
  search_degrees(state);
  run_em_steps(state, 0, 2);
  const StudentKernel& kernel = state.get_kernel();
  const double size = kernel.get_dimension();
  double shape_weight = size + 2;
  for (const JointComponent& component : state.get_components()) {
    shape_weight +=
        compute_shape_weight(kernel, component.weight * state.get_likelihood().get_total_weight());
  }
  const double score = estimate_log_evidence(state, 0) + kernel.compute_log_hyperprior(1) -
                       size * (size + 1) / 4 * std::log(shape_weight);
  return {std::move(state), score};
}

// The first start is along the main axis, the second is a narrow and a wide part, one follows
// for each column, and the others are in random directions.
std::vector<JointParameters> sample_split(const StudentKernel& kernel,
                                          const JointComponent& component, int start,
                                          Random& random) {
  const Parameters& whole = component.kernel_parameters;
  const MatrixXd& covariance = whole.covariance.get_matrix();
  VectorXd offset = sample_normals(whole.mean.size(), random);
  if (start >= 2 && start < 2 + offset.size()) offset = VectorXd::Unit(offset.size(), start - 2);
  for (int step = 0; step < (start == 0 ? 20 : 1); ++step) {
    offset = multiply_vector(covariance, offset);
    offset *= 0.8 / std::sqrt(whole.covariance.compute_distance(offset));
  }
  if (start == 1) offset *= 0.1;
  const VectorXd log_ratios = sample_normals(whole.log_probabilities.size(), random);
  std::vector<JointParameters> parts;
  for (const double sign : {-1, 1}) {
    const double log_factor = start == 1 ? sign : 0;
    Parameters part = {
        whole.mean + sign * offset,
        PositiveMatrix(std::exp(log_factor) * (covariance - compute_outer_square(offset))),
        whole.log_scale + log_factor, whole.log_probabilities + sign * log_ratios};
    normalise_log_probabilities(kernel.get_prior().factors, part.log_probabilities);
    parts.push_back({component.log_weight - std::log(2), std::move(part)});
  }
  return parts;
}

// The best of several splits of one component, with its gain in evidence as the score.
Candidate search_splits(const JointState& state, std::size_t index, Random& random) {
  const JointComponent& component = state.get_components()[index];
  const std::size_t first = state.get_components().size() - 1;
  const int start_count = 3 + static_cast<int>(1.3 * state.get_kernel().get_dimension()) +
                          2 * static_cast<int>(!state.get_kernel().get_prior().factors.empty());
  std::optional<Candidate> best;
  for (int start = 0; start < start_count; ++start) {
    JointState trial =
        substitute_parts(state, index, sample_split(state.get_kernel(), component, start, random));
    run_em_steps(trial, first, 5);
    const double score = estimate_log_evidence(trial, first);
    if (!best || score > best->score) best = {std::move(trial), score};
  }
  run_em_steps(best->state, first, 10);
  const JointState unsplit =
      substitute_parts(state, index, {{component.log_weight, component.kernel_parameters}});
  best->score = estimate_log_evidence(best->state, first) - estimate_log_evidence(unsplit, first);
  return std::move(*best);
}

// Makes every split that improves the fit by itself. If none does, the best one may still do so
// once the other components have adapted.
JointState split_components(JointState state, Random& random, const StopCheck& should_stop) {
  const std::size_t count = state.get_components().size();
  std::optional<Candidate> best;
  for (std::size_t index = count; index-- > 0 && !should_stop();) {
    Candidate candidate = search_splits(state, index, random);
    if (candidate.score > 0) {
      state = std::move(candidate.state);
    } else if (!best || candidate.score > best->score) {
      best = std::move(candidate);
    }
  }
  return state.get_components().size() > count || !best ? std::move(state) : std::move(best->state);
}

Candidate search_modes(const Model& model, double log_pooling, Random& random,
                       const StopCheck& should_stop) {
  const StudentKernel::Prior& prior = model.kernel_prior;
  StudentKernel::Hyperparameters hyperparameters{};
  for (std::size_t index = 0; index < hyperparameters.size(); ++index) {
    hyperparameters[index] = prior.hyperpriors[index].location;
  }
  if (!prior.hyperpriors[StudentKernel::kPooling].is_fixed()) {
    hyperparameters[StudentKernel::kPooling] = std::min(log_pooling, prior.max_log_pooling);
  }
  const Index size = prior.base_covariance.get_size();
  const StudentKernel kernel(prior, hyperparameters,
                             PositiveMatrix(MatrixXd::Identity(size, size)));
  const Parameters whole = {VectorXd::Zero(size), prior.base_covariance, 0,
                            VectorXd::Zero(prior.level_shapes.size())};
  const PitmanYorProcess process(model.weight_prior, model.weight_prior.log_concentration.location);
  Candidate best = refine_state(JointState(model.terms, 0, process, kernel, {{0, whole}}), 4);
  JointState state = best.state;
  // One split may gain nothing until another follows it.
  for (int failure_count = 0;
       failure_count < 2 && state.get_components().size() < kMaxComponentCount;) {
    Candidate candidate = refine_state(split_components(std::move(state), random, should_stop), 12);
    state = candidate.state;
    failure_count = candidate.score > best.score + 1 ? 0 : failure_count + 1;
    if (candidate.score < best.score - 20 * (kernel.get_dimension() + 1)) ++failure_count;
    if (failure_count == 0) best = std::move(candidate);
  }
  for (std::size_t index = best.state.get_components().size(); index-- > 0 && !should_stop();) {
    if (best.state.get_components().size() < 3) break;
    Candidate candidate = refine_state(substitute_parts(best.state, index, {}), 4);
    if (candidate.score > best.score) best = std::move(candidate);
  }
  return best;
}

}  // namespace

JointState find_initial_state(const Model& model, std::uint64_t seed, std::size_t thread_count,
                              const Poll& poll) {
  const double size = static_cast<double>(model.kernel_prior.base_covariance.get_size()) + 1;
  // Covariances that are nearly free, and nearly proportional.
  const std::array<double, 2> poolings = {size / 2, 15 * size};
  std::array<std::optional<Candidate>, 2> candidates;
  const auto search = [&](std::size_t index, const StopCheck& should_stop) {
    Random random(seed + index);
    candidates[index] = search_modes(model, std::log(poolings[index]), random, should_stop);
  };
  run_tasks(candidates.size(), thread_count, search, poll);
  return std::move(candidates[candidates[1]->score > candidates[0]->score ? 1 : 0]->state);
}

}  // namespace bayesieve::mixture::joint
