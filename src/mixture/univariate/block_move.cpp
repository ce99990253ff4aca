#include "block_move.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "../langevin_proposal.h"
#include "block_coordinates.h"

namespace bayesieve::mixture::univariate {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr std::size_t kMaxBlockSize = 24;
constexpr int kStepCount = 4;
constexpr double kNoisePersistence = 0.95;

}  // namespace

class BlockMove::Implementation {
 public:
  double update_block(NormalState& state, double ridge_scale, Random& random);

 private:
  struct GradientColumns {
    Column mean;
    Column log_sd;
  };

  simd::Gradients get_gradients(std::size_t k) {
    return {gradients_[k].mean.data(), gradients_[k].log_sd.data()};
  }

  void select_block(const NormalState& state, Random& random);
  void compute_scores(const Likelihood& likelihood, const Column& mixture);
  void subtract_truncation_scores(const NormalState& state, MatrixXd& information,
                                  VectorXd& gradient);
  bool build_proposal(const NormalState& state, const Column& mixture, const NormalKernel& kernel,
                      LangevinProposal& proposal);
  void propose_bandwidth(NormalState& state, double log_change) const;
  double propose_step(NormalState& state);

  double ridge_scale_ = 0;
  double log_threshold_ = 0;
  BlockCoordinates coordinates_{};
  // Of the block's components in the current state.
  std::vector<std::size_t> indices_;
  // The block's components, current or proposed, at which a proposal is being built.
  std::vector<const NormalComponent*> components_;
  std::vector<GradientColumns> gradients_;
  Column scratch_;
  Column ratios_;
  MatrixXd scores_;
  MatrixXd truncation_scores_;
  MatrixXd gram_matrix_;
  LangevinProposal forward_proposal_;
  LangevinProposal reverse_proposal_;
  VectorXd forward_noise_;
  VectorXd reverse_noise_;
};

// The components above a random weight threshold, or a random subset of them.
void BlockMove::Implementation::select_block(const NormalState& state, Random& random) {
  log_threshold_ = std::log(state.get_effective_size()) * -random.sample_uniform(0.3, 0.55);
  indices_.clear();
  for (std::size_t index = 0; index < state.get_components().size(); ++index) {
    if (state.get_components()[index].log_weight > log_threshold_) indices_.push_back(index);
  }
  while (indices_.size() > kMaxBlockSize) {
    indices_[random.sample_index(indices_.size())] = indices_.back();
    indices_.pop_back();
  }
  const NormalKernel::Prior& prior = state.get_kernel().get_prior();
  coordinates_ = {
      static_cast<Index>(indices_.size()), prior.has_shared_sd,
      !prior.has_shared_sd || !prior.hyperpriors[NormalKernel::kLogBandwidth].is_fixed()};
}

// Each term's score times the square root of its weight, so that the information is a Gram matrix.
void BlockMove::Implementation::compute_scores(const Likelihood& likelihood,
                                               const Column& mixture) {
  const std::size_t row_count = likelihood.get_row_count();
  const Column& sqrt_weights = likelihood.get_sqrt_weights();
  likelihood.divide_by_mixture(sqrt_weights, mixture, ratios_);
  const std::size_t column_count = simd::pad_size(static_cast<std::size_t>(coordinates_.size()));
  scores_.setZero(static_cast<Index>(row_count), static_cast<Index>(column_count));
  const auto write_scores = [&](const Column& derivative, double weight, double* scores) {
    const double denominator_score =
        likelihood.get_observable_mass(derivative) / likelihood.get_observable_mass(mixture);
    likelihood.get_routines().compute_centred_scores(derivative.data(), ratios_.data(),
                                                     sqrt_weights.data(), denominator_score, weight,
                                                     row_count, scores);
  };
  for (Index k = 0; k < coordinates_.component_count; ++k) {
    const double weight = components_[k]->weight;
    write_scores(components_[k]->column, weight,
                 &scores_(0, BlockCoordinates::get_weight_index(k)));
    write_scores(gradients_[k].mean, weight, &scores_(0, BlockCoordinates::get_mean_index(k)));
    if (!coordinates_.has_free_sd) continue;
    write_scores(gradients_[k].log_sd, weight, scratch_.data());
    scores_.col(coordinates_.get_sd_index(k)) +=
        Eigen::Map<VectorXd>(scratch_.data(), scores_.rows());
  }
}

// The rows of the observations' own truncation limits have negative coefficients. The sums over all
// rows added them, so they are subtracted twice. The information is then that of the conditional
// distributions. If sampling error makes it indefinite, the step is rejected.
void BlockMove::Implementation::subtract_truncation_scores(const NormalState& state,
                                                           MatrixXd& information,
                                                           VectorXd& gradient) {
  const Likelihood& likelihood = state.get_likelihood();
  const std::size_t row_count = likelihood.get_subset_row_count();
  if (row_count == 0) return;
  const simd::Routines& routines = likelihood.get_routines();
  const double factor = 2 * state.get_inverse_temperature();
  truncation_scores_ = scores_.bottomRows(static_cast<Index>(row_count));
  routines.compute_gram_matrix(truncation_scores_.data(), row_count,
                               static_cast<std::size_t>(scores_.cols()), gram_matrix_.data());
  information -= factor * gram_matrix_.topLeftCorner(gradient.size(), gradient.size());
  const double* sqrt_weights =
      &likelihood.get_sqrt_weights()[likelihood.get_row_count() - row_count];
  for (Index i = 0; i < gradient.size(); ++i) {
    gradient[i] -=
        factor * routines.compute_dot_product(&truncation_scores_(0, i), sqrt_weights, row_count);
  }
}

bool BlockMove::Implementation::build_proposal(const NormalState& state, const Column& mixture,
                                               const NormalKernel& kernel,
                                               LangevinProposal& proposal) {
  const Likelihood& likelihood = state.get_likelihood();
  const simd::Routines& routines = likelihood.get_routines();
  const std::size_t row_count = likelihood.get_row_count();
  const Index dimension = coordinates_.size();
  compute_scores(likelihood, mixture);
  gram_matrix_.setZero(scores_.cols(), scores_.cols());
  routines.compute_gram_matrix(scores_.data(), row_count, static_cast<std::size_t>(scores_.cols()),
                               gram_matrix_.data());
  MatrixXd information =
      state.get_inverse_temperature() * gram_matrix_.topLeftCorner(dimension, dimension);
  VectorXd gradient(dimension);
  for (Index i = 0; i < dimension; ++i) {
    gradient[i] = state.get_inverse_temperature() *
                  routines.compute_dot_product(&scores_(0, i), likelihood.get_sqrt_weights().data(),
                                               row_count);
  }
  subtract_truncation_scores(state, information, gradient);
  const auto add_base_derivatives = [&](Index i, NormalKernel::Derivatives base, double unit) {
    gradient[i] += base.gradient * unit;
    information(i, i) += base.curvature * unit * unit;
  };
  VectorXd ridge = VectorXd::Constant(dimension, 2);
  for (Index k = 0; k < coordinates_.component_count; ++k) {
    const NormalComponent& component = *components_[k];
    const auto [mean, log_sd] = component.kernel_parameters;
    // A step's second-order effect grows as about the square root of the component's sample size.
    const double nonlinearity =
        ridge_scale_ * std::pow(state.get_effective_size() * component.weight, 0.45);
    ridge[BlockCoordinates::get_weight_index(k)] += 2 * nonlinearity + 8;
    ridge[BlockCoordinates::get_mean_index(k)] += nonlinearity;
    add_base_derivatives(BlockCoordinates::get_mean_index(k), kernel.compute_mean_derivatives(mean),
                         component.distribution.sd);
    if (coordinates_.has_shared_sd) continue;
    ridge[coordinates_.get_sd_index(k)] += 2 * nonlinearity + 16;
    add_base_derivatives(coordinates_.get_sd_index(k), kernel.compute_log_sd_derivatives(log_sd),
                         1);
  }
  return proposal.set_parameters(information, ridge, gradient);
}

// In a location mixture, the components outside the block take the new bandwidth too.
void BlockMove::Implementation::propose_bandwidth(NormalState& state, double log_change) const {
  const NormalKernel& kernel = state.get_kernel();
  const double log_sd = kernel.get_hyperparameters()[NormalKernel::kLogBandwidth] + log_change;
  state.propose_kernel(kernel.replace_hyperparameter(NormalKernel::kLogBandwidth, log_sd));
  for (std::size_t index = 0; index < state.get_components().size(); ++index) {
    if (std::count(indices_.begin(), indices_.end(), index) > 0) continue;
    const NormalComponent& component = state.get_components()[index];
    state.propose_removal(index);
    state.propose_addition({component.log_weight, {component.kernel_parameters.mean, log_sd}});
  }
}

// Proposes the step that `forward_noise_` gives, and returns its log acceptance ratio.
double BlockMove::Implementation::propose_step(NormalState& state) {
  constexpr double kLogZero = -std::numeric_limits<double>::infinity();
  const VectorXd step = forward_proposal_.compute_step(forward_noise_);
  state.begin_proposal();
  if (coordinates_.has_shared_sd && coordinates_.has_free_sd) {
    propose_bandwidth(state, step[coordinates_.get_sd_index(0)]);
  }
  const std::size_t block_offset = state.get_added_components().size();
  VectorXd reverse_step(coordinates_.size());
  double log_ratio = 0;
  for (Index k = 0; k < coordinates_.component_count; ++k) {
    const NormalParameters& current = state.get_components()[indices_[k]];
    const NormalParameters proposed = coordinates_.apply_step(current, step, k);
    const bool is_valid =
        proposed.log_weight > log_threshold_ && std::isfinite(proposed.kernel_parameters.log_sd);
    if (!is_valid) return kLogZero;
    coordinates_.compute_step(proposed, current, k, reverse_step);
    log_ratio += coordinates_.compute_log_jacobian(proposed, current) -
                 coordinates_.compute_log_jacobian(current, proposed);
    state.propose_removal(indices_[k]);
    state.propose_addition(proposed, get_gradients(k));
  }
  log_ratio += state.compute_log_posterior_ratio();
  for (std::size_t k = 0; k < components_.size(); ++k) {
    components_[k] = &state.get_added_components()[block_offset + k];
  }
  if (!build_proposal(state, state.get_proposed_mixture(), state.get_proposed_kernel(),
                      reverse_proposal_)) {
    return kLogZero;
  }
  reverse_noise_ = reverse_proposal_.compute_noise(reverse_step);
  return log_ratio + reverse_proposal_.compute_log_density(reverse_noise_) -
         forward_proposal_.compute_log_density(forward_noise_);
}

double BlockMove::Implementation::update_block(NormalState& state, double ridge_scale,
                                               Random& random) {
  if (scratch_.empty()) {
    scratch_ = ratios_ = state.get_terms().create_column();
    gradients_.assign(kMaxBlockSize, {scratch_, scratch_});
  }
  ridge_scale_ = ridge_scale;
  select_block(state, random);
  if (indices_.empty()) return 0;
  components_.clear();
  for (std::size_t k = 0; k < indices_.size(); ++k) {
    components_.push_back(&state.get_components()[indices_[k]]);
    NormalKernel::fill_column(components_[k]->distribution, state.get_terms(), scratch_,
                              get_gradients(k));
  }
  if (!build_proposal(state, state.get_mixture(), state.get_kernel(), forward_proposal_)) return 0;
  forward_noise_.setZero(coordinates_.size());
  // The noise is only partly refreshed, so that it acts as momentum, which a rejection reverses. A
  // slowly drifting acceptance variate clusters the rejections (Neal, 2020).
  double acceptance_variate = random.sample_uniform(-1, 1);
  double accepted_count = 0;
  for (int step = 0; step < kStepCount; ++step) {
    const double persistence = step == 0 ? 0 : kNoisePersistence;
    for (Index i = 0; i < forward_noise_.size(); ++i) {
      forward_noise_[i] = -persistence * forward_noise_[i] +
                          std::sqrt(1 - persistence * persistence) * random.sample_normal();
    }
    acceptance_variate = std::remainder(acceptance_variate + 0.05, 2.0);
    const double acceptance_ratio = std::exp(propose_step(state));
    if (!(std::abs(acceptance_variate) < acceptance_ratio)) continue;
    acceptance_variate /= acceptance_ratio;
    ++accepted_count;
    state.accept_proposal();
    // Accepted components go to the end, in the order of their addition.
    std::iota(indices_.begin(), indices_.end(), state.get_components().size() - indices_.size());
    std::swap(forward_proposal_, reverse_proposal_);
    std::swap(forward_noise_, reverse_noise_);
  }
  return accepted_count / kStepCount;
}

BlockMove::BlockMove() : implementation_(std::make_unique<Implementation>()) {}
BlockMove::~BlockMove() = default;

double BlockMove::update_block(NormalState& state, double ridge_scale, Random& random) {
  return implementation_->update_block(state, ridge_scale, random);
}

}  // namespace bayesieve::mixture::univariate
