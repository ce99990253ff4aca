// The state is a setting, and the standard normal noise that its normal approximation maps to
// coefficients. The posterior is the approximation times exp(log_correction), which is nearly
// constant. Hamiltonian updates integrate the normal part exactly, and updates of the setting keep
// the noise fixed.
#include "chain.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "../sampling/random.h"

namespace bayesieve::series {
namespace {

// For a normal target, a trajectory of length pi / 2 ends at an independent point.
constexpr double kTrajectoryLength = 1.5707963267948966;
constexpr double kTargetAcceptance = 0.8;
constexpr double kMaxLeapfrogSteps = 64;

double find_max_log_evidence(const LaplaceFit& laplace) {
  double max_log_evidence = -HUGE_VAL;
  for (const NormalApproximation& setting : laplace.settings) {
    max_log_evidence = std::max(max_log_evidence, setting.log_evidence);
  }
  return max_log_evidence;
}

Values compute_setting_weights(const LaplaceFit& laplace) {
  const double max_log_evidence = find_max_log_evidence(laplace);
  Values weights;
  for (const NormalApproximation& setting : laplace.settings) {
    weights.push_back(std::exp(setting.log_evidence - max_log_evidence));
  }
  return weights;
}

double compute_half_squared_norm(const Values& values) {
  return compute_dot_product(values, values) / 2;
}

class SeriesChain : public Chain {
 public:
  SeriesChain(std::shared_ptr<const Model> model, std::uint64_t seed)
      : model_(std::move(model)),
        random_(seed),
        likelihood_(model_->data),
        setting_weights_(compute_setting_weights(model_->laplace)),
        momentum_(model_->data.design.get_coefficient_count()) {
    current_.setting = random_.sample_categorical(setting_weights_);
    current_.noise = momentum_;
    evaluate_state(current_);
  }

  void run_warmup_step(double fraction_done) override {
    const double acceptance = update_state(1);
    step_size_ *= std::exp((acceptance - kTargetAcceptance) * (fraction_done < 0.5 ? 1 : 0.2));
    step_size_ = std::clamp(step_size_, 1e-4, kTrajectoryLength);
  }

  void run_step() override { update_state(1); }

  double run_tempered_step(double inverse_temperature) override {
    update_state(inverse_temperature);
    return current_.log_correction;
  }

  std::vector<double> get_draw() const override {
    Values log_densities;
    model_->stored_design.evaluate_series(current_.coefficients, log_densities);
    Values draw = {static_cast<double>(current_.setting + 1)};
    draw.insert(draw.end(), current_.coefficients.begin(), current_.coefficients.end());
    draw.insert(draw.end(), log_densities.begin(), log_densities.end());
    return draw;
  }

  std::vector<double> compute_monitored_values() const override {
    Values log_densities;
    model_->monitored_design.evaluate_series(current_.coefficients, log_densities);
    log_densities.resize(model_->monitored_design.get_point_count());
    for (double& value : log_densities) value -= current_.log_normaliser;
    return log_densities;
  }

 private:
  struct State {
    std::size_t setting = 0;
    Values noise;
    Values coefficients;
    double log_normaliser = 0;
    double log_correction = 0;
    Values gradient;
  };

  const NormalApproximation& get_approximation(const State& state) const {
    return model_->laplace.settings[state.setting];
  }

  void evaluate_state(State& state) {
    const NormalApproximation& approximation = get_approximation(state);
    approximation.unwhiten_noise(state.noise, eta_);
    state.coefficients.resize(eta_.size());
    for (std::size_t i = 0; i < eta_.size(); ++i) {
      state.coefficients[i] = approximation.sds[i] * eta_[i];
    }
    state.log_correction = likelihood_.evaluate_log_likelihood(state.coefficients) -
                           compute_half_squared_norm(eta_) +
                           compute_half_squared_norm(state.noise) - approximation.log_determinant -
                           approximation.log_evidence;
    state.log_normaliser = likelihood_.compute_log_normaliser();
    likelihood_.compute_gradient(state.gradient);
    for (std::size_t i = 0; i < eta_.size(); ++i) {
      state.gradient[i] = approximation.sds[i] * state.gradient[i] - eta_[i];
    }
    approximation.whiten_gradient(state.gradient);
    for (std::size_t i = 0; i < eta_.size(); ++i) state.gradient[i] += state.noise[i];
  }

  void accept_or_reject(double log_ratio) {
    if (random_.sample_acceptance(log_ratio)) std::swap(current_, proposal_);
  }

  // Returns the acceptance probability of the Hamiltonian update.
  double update_state(double inverse_temperature) {
    if (setting_weights_.size() > 1) update_setting(inverse_temperature);
    return update_noise(inverse_temperature);
  }

  // Proposes from the approximate posterior of the settings or, in case that is poor, a grid
  // neighbour.
  void update_setting(double inverse_temperature) {
    proposal_.noise = current_.noise;
    double log_ratio = 0;
    if (random_.sample_uniform() < 0.5) {
      proposal_.setting = random_.sample_categorical(setting_weights_);
    } else {
      const std::size_t row_count = model_->grid_row_count;
      proposal_.setting = current_.setting + random_.sample_index(3) - 1;
      proposal_.setting += row_count * random_.sample_index(3) - row_count;
      // A negative index has wrapped around.
      if (proposal_.setting >= setting_weights_.size()) return;
      log_ratio =
          get_approximation(proposal_).log_evidence - get_approximation(current_).log_evidence;
    }
    evaluate_state(proposal_);
    accept_or_reject(log_ratio +
                     inverse_temperature * (proposal_.log_correction - current_.log_correction));
  }

  double update_noise(double inverse_temperature) {
    for (double& value : momentum_) value = random_.sample_normal();
    const auto compute_energy = [&](const State& state) {
      return compute_half_squared_norm(state.noise) + compute_half_squared_norm(momentum_) -
             inverse_temperature * state.log_correction;
    };
    const double initial_energy = compute_energy(current_);
    // Occasional short steps let a chain leave the steep gradients of a region without data.
    const double step_size =
        step_size_ * (random_.sample_uniform() < 0.1 ? 0.25 : random_.sample_uniform(0.7, 1));
    const auto step_count =
        static_cast<int>(std::min(std::ceil(kTrajectoryLength / step_size_), kMaxLeapfrogSteps));
    const double cosine = std::cos(step_size);
    const double sine = std::sin(step_size);
    proposal_ = current_;
    for (int step = 0; step < step_count && compute_energy(proposal_) < initial_energy + 1e3;
         ++step) {
      for (std::size_t i = 0; i < momentum_.size(); ++i) {
        const double kicked_momentum =
            momentum_[i] + inverse_temperature * step_size / 2 * proposal_.gradient[i];
        momentum_[i] = cosine * kicked_momentum - sine * proposal_.noise[i];
        proposal_.noise[i] = cosine * proposal_.noise[i] + sine * kicked_momentum;
      }
      evaluate_state(proposal_);
      for (std::size_t i = 0; i < momentum_.size(); ++i) {
        momentum_[i] += inverse_temperature * step_size / 2 * proposal_.gradient[i];
      }
    }
    const double log_ratio = initial_energy - compute_energy(proposal_);
    accept_or_reject(log_ratio);
    return std::isnan(log_ratio) ? 0 : std::exp(std::min(log_ratio, 0.0));
  }

  std::shared_ptr<const Model> model_;
  Random random_;
  Likelihood likelihood_;
  Values setting_weights_;
  Values momentum_;
  Values eta_;
  State current_;
  State proposal_;
  double step_size_ = kTrajectoryLength / 3;
};

}  // namespace

double approximate_log_evidence(const LaplaceFit& laplace) {
  const Values weights = compute_setting_weights(laplace);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  return find_max_log_evidence(laplace) +
         std::log(total / static_cast<double>(laplace.settings.size()));
}

std::unique_ptr<Chain> make_chain(std::shared_ptr<const Model> model, std::uint64_t seed) {
  return std::make_unique<SeriesChain>(std::move(model), seed);
}

}  // namespace bayesieve::series
