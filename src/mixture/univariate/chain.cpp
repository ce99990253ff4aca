#include "chain.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "../component_moves.h"
#include "../errors.h"
#include "../hyperparameter_moves.h"
#include "../pair_moves.h"
#include "block_move.h"
#include "draws.h"
#include "hamiltonian_move.h"
#include "initial_state.h"

namespace bayesieve::mixture::univariate {
namespace {

static_assert(kStoredHyperparameterCount ==
              PitmanYorProcess::kHyperparameterCount + NormalKernel::kHyperparameterCount);

// Of a Hamiltonian trajectory. One that needs steps this short is not worth its time.
constexpr double kMinStepSize = 0.02;

double compute_interval_probability(simd::Normal normal, Interval interval) {
  if (std::isinf(interval.lower) && std::isinf(interval.upper)) return 1;
  // The sign selects the smaller tail, which avoids cancellation.
  const double scale = (normal.mean > interval.upper ? -1 : 1) / (normal.sd * std::sqrt(2.0));
  return std::abs(std::erfc((interval.lower - normal.mean) * scale) -
                  std::erfc((interval.upper - normal.mean) * scale)) /
         2;
}

// About the fraction of the observations whose component is uncertain.
double compute_overlap_fraction(const NormalState& state) {
  const auto& components = state.get_components();
  double overlapping_weight = 0;
  for (const std::size_t index : state.get_active_indices()) {
    const NormalComponent& component = components[index];
    double nearby_weight = 0;
    for (const std::size_t other : state.get_active_indices()) {
      nearby_weight +=
          components[other].weight *
          NormalKernel::compute_overlap(component.distribution, components[other].distribution);
    }
    overlapping_weight += component.weight * (1 - component.weight / nearby_weight);
  }
  return overlapping_weight / state.get_total_weight();
}

class MixtureChain final : public Chain {
 public:
  MixtureChain(std::shared_ptr<const Model> model, ChainSettings settings, std::uint64_t seed)
      : model_(std::move(model)),
        settings_(std::move(settings)),
        random_(seed),
        state_(sample_initial_state(*model_, settings_.initial_peaks, random_)) {}

  // The inverse temperature rises to one over the first half, so that coarse structure forms first.
  void run_warmup_step(double fraction_done) override {
    const double initial_inverse_temperature =
        std::min(1.0, settings_.initial_total_weight / state_.get_likelihood().get_total_weight());
    if (settings_.initial_peaks.empty())
      state_.set_inverse_temperature(
          std::pow(initial_inverse_temperature, std::max(0.0, 1 - 2 * fraction_done)));
    run_sweep();
    if (const auto rate = run_hamiltonian_move()) {
      const double gain = 0.3 - 0.25 * fraction_done;
      step_size_ = std::clamp(step_size_ * std::exp(gain * (*rate - 0.8)), kMinStepSize, 1.0);
    }
    if (const auto rate = run_block_move()) {
      log_ridge_scale_ = std::clamp(log_ridge_scale_ + 0.4 * (0.6 - *rate), -4.0, 4.0);
    }
    const double concentration = state_.get_weight_process().get_concentration();
    const auto active_count = static_cast<double>(state_.get_active_indices().size());
    mean_concentration_ += 0.05 * (concentration - mean_concentration_);
    mean_overlap_ += 0.05 * (compute_overlap_fraction(state_) - mean_overlap_);
    mean_active_count_ += 0.05 * (active_count - mean_active_count_);
  }

  void run_step() override {
    run_sweep();
    if (step_size_ > 2 * kMinStepSize) run_hamiltonian_move();
    run_block_move();
  }

  double run_tempered_step(double inverse_temperature) override {
    state_.set_inverse_temperature(inverse_temperature);
    run_step();
    return state_.get_log_likelihood();
  }

  std::vector<double> get_draw() const override {
    if (!state_.get_likelihood().is_accurate(state_.get_mixture())) throw NegligibleMassError();
    const auto& components = state_.get_components();
    double mass = 0;
    for (const NormalComponent& component : components) {
      mass += component.weight *
              compute_interval_probability(component.distribution, settings_.support);
    }
    std::vector<double> draw;
    draw.reserve(kStoredHyperparameterCount + kValuesPerComponent * components.size());
    draw.push_back(state_.get_weight_process().get_log_concentration());
    for (const double value : state_.get_kernel().get_hyperparameters()) draw.push_back(value);
    for (const NormalComponent& component : components) {
      const auto [mean, sd] = component.distribution;
      append_component(
          {component.weight / mass, {model_->terms.get_wrapping().wrap_mean(mean), sd}}, draw);
    }
    return draw;
  }

  std::vector<double> compute_monitored_values() const override {
    const std::vector<double> draw = get_draw();
    std::vector<double> points = settings_.monitored_points;
    points.resize(simd::pad_size(points.size()));
    std::vector<double> densities(points.size());
    const DrawView view = {draw.data(), draw.size()};
    for (std::size_t index = 0; index < view.get_component_count(); ++index) {
      const WeightedNormal component = view.get_component(index);
      model_->terms.get_wrapping().visit_images(component.normal, [&](simd::Normal image) {
        state_.get_likelihood().get_routines().add_densities(points.data(), points.size(), image,
                                                             component.weight, densities.data());
      });
    }
    densities.resize(settings_.monitored_points.size());
    return densities;
  }

 private:
  // The frequencies of the moves maximise effective draws per second, over random densities and
  // sample sizes from 100 to 1e4.
  void run_sweep() {
    check_component_count(state_.get_components().size(), state_.get_likelihood().get_row_count());
    check_large_component_count();
    state_.recompute_mixture();
    state_.set_log_active_threshold(sample_log_active_threshold());
    const double multiplier = 1 + mean_active_count_;
    const double fallback = compute_fallback_rate();
    repeat_move(walk_component, 1.8 * fallback * multiplier);
    repeat_move(walk_log_weight, 0.2 * multiplier);
    repeat_move(add_or_delete_component, (0.6 + 0.7 * fallback) * multiplier);
    repeat_move(split_or_merge, (1.2 + 0.3 * fallback) * multiplier);
    repeat_move(reshape_pair, 0.6 * fallback * multiplier);
    repeat_move(update_hyperparameters, 0.85);
    repeat_move(rescale_base, model_->kernel_prior.has_shared_sd ? 2 : 0.07 + 0.2 * fallback);
  }

  // From 0 to 1: how far the random walks must replace Hamiltonian trajectories. Those take short
  // steps if single precision cannot resolve the components.
  double compute_fallback_rate() const {
    return model_->kernel_prior.has_shared_sd ? 1 : std::min(0.02 / (step_size_ * step_size_), 1.0);
  }

  void check_large_component_count() const {
    const double min_weight =
        std::max(5 / state_.get_effective_size(), 1e-4) * state_.get_total_weight();
    const auto component_count = std::count_if(
        state_.get_components().begin(), state_.get_components().end(),
        [&](const NormalComponent& component) { return component.weight > min_weight; });
    const auto peak_count = static_cast<double>(settings_.initial_peaks.size());
    if (static_cast<double>(component_count) > settings_.max_component_count + 2 * peak_count) {
      throw ComponentLimitError();
    }
  }

  // In most sweeps an active component explains at least about sqrt(n) observations. In some it
  // may explain a fraction of one.
  double sample_log_active_threshold() {
    const double max_log_count = 0.55 * std::log(state_.get_effective_size());
    const double log_count =
        max_log_count - std::pow(random_.sample_uniform(), 3) * (max_log_count + 2);
    return log_count - std::log(state_.get_effective_size() + 2 * mean_concentration_);
  }

  void repeat_move(void (*move)(NormalState&, Random&), double mean_count) {
    mixture::repeat_move(move, mean_count, state_, random_);
  }

  // These two return the acceptance rate, if they make a move.
  std::optional<double> run_hamiltonian_move() {
    if (model_->kernel_prior.has_shared_sd) return std::nullopt;
    const double size = state_.get_effective_size();
    // Smaller components would shorten the steps, and births and deaths move them well enough.
    const double min_count = 0.5 * std::pow(size, 0.4) * std::exp(random_.sample_uniform(-1, 1));
    // Overlapping components can move far relative to a step, and further as the sample grows.
    const double step_count = std::pow(size, 0.26) * std::sqrt(mean_active_count_) *
                              std::min(0.05 + 2.5 * mean_overlap_, 1.0) *
                              random_.sample_uniform(0.6, 1.4);
    const Trajectory trajectory = {std::log(min_count / size),
                                   step_size_ * random_.sample_uniform(0.5, 1.2),
                                   2 + static_cast<int>(std::min(step_count, 200.0))};
    return hamiltonian_move_.update_components(state_, trajectory, random_);
  }

  std::optional<double> run_block_move() {
    const double probability = settings_.block_move_probability * compute_fallback_rate();
    if (model_->terms.is_local() || random_.sample_uniform() > probability) return std::nullopt;
    const double ridge_scale = std::exp(log_ridge_scale_) * sample_step_scale(random_);
    return block_move_.update_block(state_, ridge_scale, random_);
  }

  std::shared_ptr<const Model> model_;
  ChainSettings settings_;
  Random random_;
  NormalState state_;
  BlockMove block_move_;
  HamiltonianMove hamiltonian_move_{model_->terms};
  // Only warm-up adapts these. The means are exponential moving averages.
  double step_size_ = 0.6;
  double log_ridge_scale_ = 1;
  double mean_active_count_ = std::max(4.0, static_cast<double>(settings_.initial_peaks.size()));
  double mean_overlap_ = settings_.initial_peaks.empty() ? 0.3 : 0.1;
  double mean_concentration_ = state_.get_weight_process().get_concentration();
};

}  // namespace

std::unique_ptr<Chain> create_chain(std::shared_ptr<const Model> model,
                                    const ChainSettings& settings, std::uint64_t seed) {
  return std::make_unique<MixtureChain>(std::move(model), settings, seed);
}

}  // namespace bayesieve::mixture::univariate
