#include "chain.h"

#include <algorithm>
#include <utility>

#include "../component_moves.h"
#include "../hyperparameter_moves.h"
#include "../pair_moves.h"
#include "conjugate_move.h"
#include "draws.h"

namespace bayesieve::mixture::joint {
namespace {

// The rows are divided into nine runs of equal weight. From each, this takes the row of median
// density.
std::vector<std::size_t> select_monitored_indices(const JointState& state) {
  constexpr double kCount = 9;
  const Column& weights = state.get_likelihood().get_coefficients();
  const double run_weight = state.get_likelihood().get_total_weight() / kCount;
  std::vector<std::size_t> indices;
  std::vector<std::size_t> run;
  double total = 0;
  for (std::size_t index = 0; index < weights.size(); ++index) {
    if (weights[index] <= 0) continue;
    run.push_back(index);
    total += weights[index];
    if (total < (static_cast<double>(indices.size()) + 0.999) * run_weight) continue;
    std::stable_sort(run.begin(), run.end(), [&](std::size_t left, std::size_t right) {
      return state.get_mixture()[left] < state.get_mixture()[right];
    });
    indices.push_back(run[run.size() / 2]);
    run.clear();
  }
  return indices;
}

class JointChain final : public Chain {
 public:
  JointChain(std::shared_ptr<const Model> model, JointState start, std::uint64_t seed)
      : model_(std::move(model)),
        random_(seed),
        state_(std::move(start)),
        monitored_indices_(select_monitored_indices(state_)),
        mean_active_count_(static_cast<double>(state_.get_components().size())) {}

  void run_warmup_step(double fraction_done) override {
    constexpr double kTargetAcceptanceRate = 0.55;
    if (fraction_done < 0.5) {
      state_.set_log_active_threshold(2 - std::log(state_.get_effective_size()));
      resample_components(state_, random_);
      repeat_move(update_hyperparameters, 2);
    }
    const double acceptance_rate = run_sweep();
    log_step_scale_ =
        std::clamp(log_step_scale_ + 0.15 * (acceptance_rate - kTargetAcceptanceRate), -2.5, 0.5);
    const auto active_count = static_cast<double>(state_.get_active_indices().size());
    mean_active_count_ += 0.05 * (active_count - mean_active_count_);
  }

  void run_step() override { run_sweep(); }

  double run_tempered_step(double inverse_temperature) override {
    state_.set_inverse_temperature(inverse_temperature);
    run_sweep();
    return state_.get_log_likelihood();
  }

  std::vector<double> get_draw() const override {
    const auto& hyperparameters = state_.get_kernel().get_hyperparameters();
    std::vector<double> draw = {state_.get_weight_process().get_concentration(),
                                1 + std::exp(hyperparameters[StudentKernel::kDegrees]),
                                std::exp(hyperparameters[StudentKernel::kPooling])};
    const double mass = state_.get_likelihood().get_observable_mass(state_.get_mixture());
    for (const JointComponent& component : state_.get_components()) {
      append_component({component.weight / mass, component.distribution}, draw);
    }
    return draw;
  }

  std::vector<double> compute_monitored_values() const override {
    const Column& mixture = state_.get_mixture();
    std::vector<double> densities;
    densities.reserve(monitored_indices_.size());
    for (const std::size_t index : monitored_indices_) {
      densities.push_back(mixture[index] / state_.get_likelihood().get_observable_mass(mixture));
    }
    return densities;
  }

 private:
  // Returns the acceptance rate of the conjugate moves.
  double run_sweep() {
    state_.recompute_mixture();
    const double log_size = std::log(state_.get_effective_size());
    state_.set_log_active_threshold(random_.sample_uniform(-0.5, 1.5) - log_size);
    const double acceptance_rate = update_components(state_, std::exp(log_step_scale_), random_);
    const double log_count =
        0.5 * log_size - std::pow(random_.sample_uniform(), 2) * (0.5 * log_size + 2);
    state_.set_log_active_threshold(log_count - log_size);
    repeat_move(walk_component, 0.3 * mean_active_count_);
    repeat_move(walk_log_weight, 0.5);
    repeat_move(add_or_delete_component, 0.7);
    repeat_move(split_or_merge, 0.7 * mean_active_count_);
    repeat_move(update_hyperparameters,
                std::min(0.3 + state_.get_kernel().get_dimension() / 20, 1.5));
    repeat_move(rescale_base, 0.15);
    repeat_move(reshape_pair, 0.3 * mean_active_count_);
    return acceptance_rate;
  }

  void repeat_move(void (*move)(JointState&, Random&), double mean_count) {
    mixture::repeat_move(move, mean_count, state_, random_);
  }

  std::shared_ptr<const Model> model_;
  Random random_;
  JointState state_;
  std::vector<std::size_t> monitored_indices_;
  // Only warm-up adapts these.
  double log_step_scale_ = -0.5;
  double mean_active_count_;
};

}  // namespace

std::unique_ptr<Chain> create_chain(std::shared_ptr<const Model> model, const JointState& start,
                                    std::uint64_t seed) {
  return std::make_unique<JointChain>(std::move(model), start, seed);
}

}  // namespace bayesieve::mixture::joint
