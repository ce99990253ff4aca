// The log likelihood is a quadratic surrogate plus a remainder. Both moves are exact for the
// surrogate, and a Metropolis-Hastings step corrects for the remainder:
//
// * Hamiltonian dynamics on the coefficients rotate about the surrogate's mode, between kicks from
//   the remainder (Shahbaba, Lan, Johnson and Neal, 2014);
// * a block's factor moves with its coefficients, which keep their surrogate z-scores. That avoids
//   the funnel of a hierarchical prior, whether the data inform the block or not.
#include "chain.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "../sampling/random.h"

namespace bayesieve::conditional {
namespace {

constexpr double kQuarterTurn = 1.5707963267948966;
constexpr double kTargetAcceptance = 0.75;
constexpr double kMaxLeapfrogCount = 24;
// As a fraction of the warm-up.
constexpr double kFirstWindowEnd = 0.2;

struct State {
  VectorXd coefficients;
  double log_likelihood = 0;
  VectorXd gradient;
};

// linear' x - x' information x / 2
struct Surrogate {
  ArrowMatrix information;
  VectorXd linear;
  VectorXd diagonal;
};

// Sums over the states from which the next surrogate is fitted.
struct StateSums {
  ArrowMatrix information;
  VectorXd coefficients;
  VectorXd gradient;
  VectorXd log_factors;
  double count;
};

class ConditionalChain final : public Chain {
 public:
  ConditionalChain(Likelihood likelihood, Likelihood monitor, Prior prior, const Parameters& mode,
                   std::uint64_t seed)
      : likelihood_(std::move(likelihood)),
        monitor_(std::move(monitor)),
        prior_(std::move(prior)),
        random_(seed),
        state_(evaluate_state(mode.coefficients)),
        log_factors_(mode.log_factors),
        sums_(measure_state()),
        surrogate_(fit_surrogate()) {
    for (Index block = 0; block < log_factors_.size(); ++block) {
      if (prior_.blocks[block].is_learned()) learned_blocks_.push_back(block);
    }
  }

  void run_warmup_step(double fraction_done) override {
    const double rate = fraction_done < 0.85 ? 0.6 : 0.15;
    step_size_ *= std::exp(rate * (update_coefficients() - kTargetAcceptance));
    step_size_ = std::clamp(step_size_, 1e-3, kQuarterTurn);
    for (int repetition = 0; repetition < 2; ++repetition) {
      block_probability_ *= std::exp(rate / 2 * (update_factors() - 0.5));
      block_probability_ = std::clamp(block_probability_, 0.02, 1.0);
    }
    // Chains that have not converged warm up again.
    if (fraction_done == 1) window_end_ = kFirstWindowEnd;
    if (fraction_done > 0.85) return;
    if (++warmup_count_ % 2 == 0) add_state(measure_state());
    // Windows of doubling length, each of which starts from the last state of the one before.
    if (fraction_done >= window_end_ * 0.97) {
      surrogate_ = fit_surrogate();
      sums_ = measure_state();
      window_end_ *= 2;
    }
  }

  // The default thinning of three gives one trajectory for each draw.
  void run_step() override {
    if (++step_count_ % 3 == 0) {
      update_coefficients();
    } else {
      update_factors();
    }
  }

  double run_tempered_step(double /*inverse_temperature*/) override {
    throw std::logic_error("The chain of a conditional mixture cannot be annealed.");
  }

  std::vector<double> get_draw() const override {
    std::vector<double> draw(state_.coefficients.size() + log_factors_.size());
    Eigen::Map<VectorXd>(draw.data(), static_cast<Index>(draw.size())) << state_.coefficients,
        log_factors_;
    return draw;
  }

  std::vector<double> compute_monitored_values() const override {
    return monitor_.compute_term_values(state_.coefficients);
  }

 private:
  State evaluate_state(VectorXd coefficients) {
    State state = {std::move(coefficients), 0, {}};
    state.log_likelihood = likelihood_.compute_log_likelihood(state.coefficients, state.gradient);
    return state;
  }

  StateSums measure_state() {
    return {likelihood_.compute_information(state_.coefficients), state_.coefficients,
            state_.gradient, log_factors_, 1};
  }

  void add_state(const StateSums& state) {
    sums_.information.add_scaled(state.information, 1);
    sums_.coefficients += state.coefficients;
    sums_.gradient += state.gradient;
    sums_.log_factors += state.log_factors;
    sums_.count += 1;
  }

  // It has the mean gradient and Hessian of the summed states.
  Surrogate fit_surrogate() const {
    ArrowMatrix information = sums_.information;
    information.add_scaled(sums_.information, 1 / sums_.count - 1);
    information.make_semidefinite(prior_.compute_precisions(sums_.log_factors / sums_.count));
    VectorXd linear =
        (sums_.gradient + information.compute_product(sums_.coefficients)) / sums_.count;
    VectorXd diagonal = information.get_diagonal();
    return {std::move(information), std::move(linear), std::move(diagonal)};
  }

  // Returns the acceptance probability.
  double accept_state(State& proposed, double log_ratio, bool& is_accepted) {
    is_accepted = random_.sample_acceptance(log_ratio);
    if (is_accepted) std::swap(state_, proposed);
    return std::isnan(log_ratio) ? 0 : std::exp(std::min(log_ratio, 0.0));
  }

  double update_coefficients() {
    const VectorXd precisions = prior_.compute_precisions(log_factors_);
    if (!factor_.factorise(surrogate_.information, precisions)) return 0;
    const VectorXd centre = factor_.solve(surrogate_.linear);
    VectorXd velocity(centre.size());
    for (Index i = 0; i < velocity.size(); ++i) velocity[i] = random_.sample_normal();
    velocity = factor_.unwhiten(velocity);
    const auto compute_energy = [&](const State& state) {
      return precisions.dot(state.coefficients.cwiseAbs2() + velocity.cwiseAbs2()) / 2 +
             velocity.dot(surrogate_.information.compute_product(velocity)) / 2 -
             state.log_likelihood;
    };
    const auto compute_kick = [&](const State& state) -> VectorXd {
      return factor_.solve(state.gradient - precisions.cwiseProduct(state.coefficients)) +
             state.coefficients - centre;
    };
    // An occasional short step frees a chain from a region of high curvature.
    const double max_step = step_size_ * (random_.sample_uniform() < 0.1 ? 0.3 : 1);
    const double angle = kQuarterTurn * random_.sample_uniform(0.8, 1.4);
    const double count = std::min(std::ceil(angle / max_step - 0.4), kMaxLeapfrogCount);
    const double step = std::min(angle / count, 1.4 * max_step);
    const double initial_energy = compute_energy(state_);
    State proposed = state_;
    velocity += step / 2 * compute_kick(proposed);
    for (int i = 1; i <= count; ++i) {
      const VectorXd offset = proposed.coefficients - centre;
      proposed = evaluate_state(centre + std::cos(step) * offset + std::sin(step) * velocity);
      if (!std::isfinite(proposed.log_likelihood)) return 0;
      velocity = std::cos(step) * velocity - std::sin(step) * offset +
                 (i < count ? step : step / 2) * compute_kick(proposed);
    }
    bool is_accepted = false;
    return accept_state(proposed, initial_energy - compute_energy(proposed), is_accepted);
  }

  // A Metropolis-Hastings step on the surrogate posterior. `surrogate_gradient` is the surrogate's
  // gradient at `coefficients`. Returns the change in the surrogate.
  double move_block(const Block& block, double& log_factor, VectorXd& coefficients,
                    VectorXd& surrogate_gradient) {
    const double proposed_log_factor =
        log_factor + random_.sample_step() * std::exp(random_.sample_uniform(-1.2, 1));
    const double old_scale = std::exp(-2 * log_factor);
    const double new_scale = std::exp(-2 * proposed_log_factor);
    const auto size = static_cast<Index>(block.members.size());
    double log_ratio = block.compute_log_hyperprior(proposed_log_factor) -
                       block.compute_log_hyperprior(log_factor);
    double change = 0;
    VectorXd proposed_gradient = surrogate_gradient;
    VectorXd values(size);
    // Each coefficient keeps its z-score given the others. The reverse move visits them backwards.
    const bool is_reversed = random_.sample_uniform() < 0.5;
    for (Index position = 0; position < size; ++position) {
      const Index k = is_reversed ? size - 1 - position : position;
      const Index i = block.members[k];
      const double information = surrogate_.diagonal[i];
      const double old_precision = prior_.precisions[i] * old_scale;
      const double new_precision = prior_.precisions[i] * new_scale;
      const double linear = proposed_gradient[i] + information * coefficients[i];
      const double ratio = std::sqrt((information + old_precision) / (information + new_precision));
      values[k] = linear / (information + new_precision) +
                  ratio * (coefficients[i] - linear / (information + old_precision));
      const double step = values[k] - coefficients[i];
      change += step * (proposed_gradient[i] - information * step / 2);
      log_ratio += std::log(ratio) + log_factor - proposed_log_factor +
                   (old_precision * coefficients[i] * coefficients[i] -
                    new_precision * values[k] * values[k]) /
                       2;
      surrogate_.information.add_column(i, -step, proposed_gradient);
    }
    if (!random_.sample_acceptance(log_ratio + change)) return 0;
    log_factor = proposed_log_factor;
    surrogate_gradient = std::move(proposed_gradient);
    for (Index k = 0; k < size; ++k) coefficients[block.members[k]] = values[k];
    return change;
  }

  // Given the coefficients, which needs no likelihood.
  void update_factors_alone() {
    for (const Index index : learned_blocks_) {
      const Block& block = prior_.blocks[index];
      const auto size = static_cast<double>(block.members.size());
      const double sum = prior_.sum_squares(block, state_.coefficients);
      const auto compute_log_density = [&](double log_factor) {
        return block.compute_log_hyperprior(log_factor) - size * log_factor -
               sum * std::exp(-2 * log_factor) / 2;
      };
      const double proposed = log_factors_[index] + 1.5 / std::sqrt(size) * random_.sample_step();
      if (random_.sample_acceptance(compute_log_density(proposed) -
                                    compute_log_density(log_factors_[index]))) {
        log_factors_[index] = proposed;
      }
    }
  }

  // Moves on the surrogate, in a random order, are together reversible. So their result is a valid
  // proposal, which costs one likelihood (Liu, 2001).
  double update_factors() {
    update_factors_alone();
    const std::size_t block_count = learned_blocks_.size();
    const auto move_count =
        static_cast<int>(std::ceil(2 * block_probability_ * static_cast<double>(block_count)));
    VectorXd coefficients = state_.coefficients;
    VectorXd log_factors = log_factors_;
    VectorXd surrogate_gradient =
        surrogate_.linear - surrogate_.information.compute_product(coefficients);
    double change = 0;
    for (int move = 0; move < move_count; ++move) {
      const Index index = learned_blocks_[random_.sample_index(block_count)];
      change +=
          move_block(prior_.blocks[index], log_factors[index], coefficients, surrogate_gradient);
    }
    if (log_factors == log_factors_) return 1;
    State proposed = evaluate_state(std::move(coefficients));
    bool is_accepted = false;
    const double probability = accept_state(
        proposed, proposed.log_likelihood - state_.log_likelihood - change, is_accepted);
    if (is_accepted) log_factors_ = log_factors;
    return probability;
  }

  Likelihood likelihood_;
  mutable Likelihood monitor_;
  Prior prior_;
  Random random_;
  State state_;
  VectorXd log_factors_;
  StateSums sums_;
  Surrogate surrogate_;
  ArrowCholesky factor_;
  std::vector<Index> learned_blocks_;
  double step_size_ = 0.4;
  // The fraction of the blocks that one proposal moves.
  double block_probability_ = 0.5;
  double window_end_ = kFirstWindowEnd;
  std::size_t warmup_count_ = 0;
  std::size_t step_count_ = 0;
};

}  // namespace

std::unique_ptr<Chain> create_chain(const Likelihood& likelihood, const Likelihood& monitor,
                                    const Prior& prior, const Parameters& mode,
                                    std::uint64_t seed) {
  return std::make_unique<ConditionalChain>(likelihood, monitor, prior, mode, seed);
}

}  // namespace bayesieve::conditional
