#include "chain.h"

#include <algorithm>
#include <optional>

#include "../sampling/random.h"

namespace bayesieve::regression {
namespace {

class RegressionChain final : public Chain {
 public:
  RegressionChain(std::shared_ptr<const Posterior> posterior, const VectorXd& centre,
                  const MatrixXd& covariance, std::uint64_t seed)
      : posterior_(std::move(posterior)),
        random_(seed),
        centre_(centre),
        covariance_(covariance),
        approximation_(posterior_->approximate_prior(centre)),
        position_(centre),
        current_(evaluate_gradient(centre, true)) {}

  void run_warmup_step(double fraction_done) override {
    constexpr double kTargetAcceptanceRate = 0.85;
    const double acceptance = run_trajectory();
    const double rate = 0.6 * (1.15 - fraction_done);
    step_size_ = std::clamp(step_size_ * std::exp(rate * (acceptance - kTargetAcceptanceRate)),
                            0.03, kMaxStepSize);
    history_.push_back(position_);
    const int stage = static_cast<int>(4 * fraction_done);
    if (stage != stage_ && stage % 4 != 0 && step_size_ < 0.8) adapt_approximation();
    stage_ = stage;
    if (fraction_done >= 1) history_.clear();
  }

  void run_step() override { run_trajectory(); }

  // Regression priors are mostly improper, so no evidence is computed.
  double run_tempered_step(double /*inverse_temperature*/) override { return std::nan(""); }

  std::vector<double> get_draw() const override {
    return {position_.data(), position_.data() + position_.size()};
  }
  std::vector<double> compute_monitored_values() const override { return get_draw(); }

 private:
  static constexpr double kMaxStepSize = 2.2;

  Evaluation evaluate_gradient(const VectorXd& position, bool needs_density) const {
    return posterior_->evaluate_gradient(position, approximation_ ? &*approximation_ : nullptr,
                                         needs_density);
  }

  // The old approximation counts as a few draws for each coefficient.
  void adapt_approximation() {
    const auto count = static_cast<double>(history_.size());
    const double fraction = count / (count + 4 * static_cast<double>(centre_.size()));
    MatrixXd deviations(centre_.size(), history_.size());
    for (Index k = 0; k < deviations.cols(); ++k) deviations.col(k) = history_[k] - centre_;
    const VectorXd shift = fraction * deviations.rowwise().mean();
    deviations.colwise() -= shift;
    centre_ += shift;
    covariance_ = PositiveMatrix((1 - fraction) * covariance_.get_matrix() +
                                 fraction / count * compute_outer_square(deviations));
    approximation_.reset();
    current_ = evaluate_gradient(position_, true);
  }

  // Returns the acceptance probability.
  double run_trajectory() {
    // A quarter of a period gives an independent draw. Tails that are heavy take longer.
    const double duration = random_.sample_uniform(1.2, approximation_ ? 2.0 : 3.2);
    // Occasional short steps reach the parts of a skewed posterior that curve most.
    const bool is_short = !approximation_ && random_.sample_uniform() < 0.15;
    const double step_size = step_size_ * (is_short ? random_.sample_uniform(0.2, 0.6)
                                                    : random_.sample_uniform(0.6, 1.2));
    const auto step_count = static_cast<int>(std::ceil(duration / step_size));
    const double angle = duration / step_count;
    const MatrixXd& root = covariance_.get_root();
    VectorXd scores = multiply_vector(covariance_.get_whitening(), position_ - centre_);
    VectorXd momentum(scores.size());
    for (Index j = 0; j < momentum.size(); ++j) momentum[j] = random_.sample_normal();
    const double initial_energy = momentum.squaredNorm() / 2 - current_.log_density;
    Evaluation evaluation = current_;
    VectorXd position;
    const auto apply_kick = [&] {
      momentum += angle / 2 * (root.transpose().lazyProduct(evaluation.gradient) + scores);
    };
    for (int step = 1; step <= step_count; ++step) {
      apply_kick();
      const VectorXd rotated = std::cos(angle) * scores + std::sin(angle) * momentum;
      momentum = std::cos(angle) * momentum - std::sin(angle) * scores;
      scores = rotated;
      position = centre_ + multiply_vector(root, scores);
      evaluation = evaluate_gradient(position, step == step_count);
      if (!std::isfinite(evaluation.log_density + evaluation.gradient.sum())) return 0;
      apply_kick();
    }
    const double log_ratio = initial_energy - momentum.squaredNorm() / 2 + evaluation.log_density;
    if (random_.sample_acceptance(log_ratio)) {
      position_ = position;
      current_ = evaluation;
    }
    return std::exp(std::min(log_ratio, 0.0));
  }

  std::shared_ptr<const Posterior> posterior_;
  Random random_;
  VectorXd centre_;
  PositiveMatrix covariance_;
  std::optional<PriorApproximation> approximation_;
  VectorXd position_;
  Evaluation current_;
  double step_size_ = 1.5;
  int stage_ = 0;
  std::vector<VectorXd> history_;
};

}  // namespace

std::unique_ptr<Chain> create_chain(std::shared_ptr<const Posterior> posterior,
                                    const VectorXd& centre, const MatrixXd& covariance,
                                    std::uint64_t seed) {
  return std::make_unique<RegressionChain>(std::move(posterior), centre, covariance, seed);
}

}  // namespace bayesieve::regression
