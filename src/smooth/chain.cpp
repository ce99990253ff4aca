// With exact data the information is isotropic, so single-coordinate updates mix well. Censoring
// and truncation correlate the coordinates, so the chain adds differential evolution updates from
// its history (ter Braak and Vrugt, 2008).
#include "chain.h"

#include <utility>

namespace bayesieve::smooth {
namespace {

constexpr double kInverseTemperatureRatio = 0.4;
// Adaptation stops once the history has this many points.
constexpr std::size_t kMaxHistorySize = 1000;

class SieveChain : public Chain {
 public:
  SieveChain(std::shared_ptr<const Model> model, std::uint64_t seed)
      : model_(std::move(model)), random_(seed), replicas_(model_->tempered_replica_count + 1) {
    point_.resize(model_->balls.back().get_end_index());
    step_scales_.assign(point_.size(), 0.05 / model_->lattice_spacing);
    for (Replica& replica : replicas_) replica.state.set_point(*model_, point_);
  }

  // Small steps from the uniform density keep the series positive. Large ones could reach a minor
  // mode, where the series has zeros, before the main mode is found.
  void run_warmup_step(double fraction_done) override {
    for (const LatticeBall& ball : model_->balls) {
      for (std::size_t j = ball.get_first_index(); j < ball.get_end_index(); ++j) {
        const bool is_accepted = update_coordinate(replicas_[0].state, ball, j, 1);
        const double log_scale_change =
            (is_accepted ? 0.6 : -0.4) * (fraction_done < 0.7 ? 0.6 : 0.15);
        const double max_step_scale =
            std::max(fraction_done * fraction_done, 0.05) / model_->lattice_spacing;
        step_scales_[j] = std::clamp(step_scales_[j] * std::exp(log_scale_change),
                                     std::min(0.5, max_step_scale), max_step_scale);
      }
    }
    if (fraction_done > 0.7) run_step();
  }

  // Parallel tempering, because zeros of the series separate the modes of a small sample.
  void run_step() override {
    double inverse_temperature = 1;
    for (std::size_t i = 1; i < replicas_.size();
         ++i, inverse_temperature *= kInverseTemperatureRatio) {
      run_sweep(replicas_[i], inverse_temperature * kInverseTemperatureRatio);
      State& tempered_state = replicas_[i].state;
      State& previous_state = replicas_[i - 1].state;
      const double log_likelihood_change =
          tempered_state.get_log_likelihood() - previous_state.get_log_likelihood();
      if (random_.sample_acceptance(inverse_temperature * (1 - kInverseTemperatureRatio) *
                                    log_likelihood_change)) {
        std::swap(tempered_state, previous_state);
      }
    }
    run_tempered_step(1);
  }

  double run_tempered_step(double inverse_temperature) override {
    run_sweep(replicas_[0], inverse_temperature);
    return replicas_[0].state.get_log_likelihood();
  }

  std::vector<double> get_draw() const override { return replicas_[0].state.get_point(); }

  std::vector<double> compute_monitored_values() const override {
    return replicas_[0].state.compute_densities(*model_, model_->monitored_design);
  }

 private:
  struct Replica {
    State state;
    std::vector<Values> history;
  };

  void run_sweep(Replica& replica, double inverse_temperature) {
    for (const LatticeBall& ball : model_->balls) {
      for (std::size_t j = ball.get_first_index(); j < ball.get_end_index(); ++j) {
        update_coordinate(replica.state, ball, j, inverse_temperature);
      }
    }
    update_from_prior(replica.state, inverse_temperature);
    if (model_->integral_terms.empty()) return;
    if (replica.history.size() < kMaxHistorySize) {
      replica.history.push_back(replica.state.get_point());
    }
    for (std::size_t remaining_count = model_->balls.size() + 2; remaining_count > 0;
         --remaining_count) {
      update_by_difference(replica, inverse_temperature);
    }
  }

  bool accept_or_reject(State& state, double proposed_log_likelihood, double inverse_temperature) {
    const bool accepted =
        proposed_log_likelihood > -HUGE_VAL &&
        random_.sample_acceptance(inverse_temperature *
                                  (proposed_log_likelihood - state.get_log_likelihood()));
    if (accepted) std::swap(state, proposal_);
    return accepted;
  }

  // Sometimes a second coordinate moves by the same amount, so that the chain can follow the
  // boundary of the ball.
  bool update_coordinate(State& state, const LatticeBall& ball, std::size_t j,
                         double inverse_temperature) {
    const double amount = std::ceil(step_scales_[j] * random_.sample_uniform(0, 2));
    const auto sample_signed_amount = [&] {
      return random_.sample_uniform() < 0.5 ? -amount : amount;
    };
    const CoordinateChange first = {j, sample_signed_amount()};
    const std::size_t other = ball.get_first_index() +
                              random_.sample_index(ball.get_end_index() - ball.get_first_index());
    const CoordinateChange second = {
        other, other != j && random_.sample_uniform() < 0.3 ? sample_signed_amount() : 0};
    return accept_or_reject(state, proposal_.set_shifted_point(*model_, state, ball, first, second),
                            inverse_temperature);
  }

  // Proposes one ball, or all of them, from the prior.
  void update_from_prior(State& state, double inverse_temperature) {
    point_ = state.get_point();
    const std::size_t selected_ball = random_.sample_index(model_->balls.size() + 1);
    for (std::size_t i = 0; i < model_->balls.size(); ++i) {
      if (i == selected_ball || selected_ball == model_->balls.size()) {
        model_->balls[i].sample_point(random_, point_);
      }
    }
    accept_or_reject(state, proposal_.set_point(*model_, point_), inverse_temperature);
  }

  void update_by_difference(Replica& replica, double inverse_temperature) {
    const Values& from = replica.history[random_.sample_index(replica.history.size())];
    const Values& to = replica.history[random_.sample_index(replica.history.size())];
    const double scale = std::min(std::exp(random_.sample_uniform(-2, 0.4)), 1.0);
    point_ = replica.state.get_point();
    for (std::size_t j = 0; j < point_.size(); ++j) {
      point_[j] += std::round(scale * (to[j] - from[j]));
    }
    if (point_ != replica.state.get_point()) {
      accept_or_reject(replica.state, proposal_.set_point(*model_, point_), inverse_temperature);
    }
  }

  std::shared_ptr<const Model> model_;
  Random random_;
  // The first replica targets the posterior.
  std::vector<Replica> replicas_;
  Values step_scales_;
  Values point_;
  State proposal_;
};

}  // namespace

std::unique_ptr<Chain> make_chain(std::shared_ptr<const Model> model, std::uint64_t seed) {
  return std::make_unique<SieveChain>(std::move(model), seed);
}

}  // namespace bayesieve::smooth
