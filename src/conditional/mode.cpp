#include "mode.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace bayesieve::conditional {
namespace {

constexpr double kMaxDamping = 1e8;
// In log posterior density, and in the log of a factor.
constexpr double kImprovementTolerance = 0.02;
constexpr double kFactorTolerance = 0.15;

class ModeSearch {
 public:
  ModeSearch(Likelihood likelihood, const Prior& prior, Parameters start)
      : likelihood_(std::move(likelihood)), prior_(&prior), parameters_(std::move(start)) {
    log_likelihood_ = likelihood_.compute_log_likelihood(parameters_.coefficients, gradient_);
  }

  // Returns the gain in log posterior density, or NaN if no damping gives a step.
  double run_newton_step() {
    VectorXd& coefficients = parameters_.coefficients;
    precisions_ = prior_->compute_precisions(parameters_.log_factors);
    const ArrowMatrix information = likelihood_.compute_information(coefficients);
    const VectorXd diagonal = information.get_diagonal().cwiseAbs();
    const VectorXd slope = gradient_ - precisions_.cwiseProduct(coefficients);
    const double objective = log_likelihood_ - compute_penalty(coefficients);
    VectorXd gradient;
    for (damping_ /= 8; damping_ < kMaxDamping; damping_ = std::max(4 * damping_, 1e-2)) {
      // Collinear columns have large diagonal entries, so those get less of the damping.
      const VectorXd ridge =
          precisions_ * (1 + damping_) + diagonal * (damping_ * kDiagonalFraction);
      if (!factor_.factorise(information, ridge)) continue;
      const VectorXd step = factor_.solve(slope);
      for (const double length : {1.0, 0.4, 0.1}) {
        const VectorXd proposed = coefficients + length * step;
        const double value = likelihood_.compute_log_likelihood(proposed, gradient);
        const double improvement = value - compute_penalty(proposed) - objective;
        if (improvement > -1e-6) {
          coefficients = proposed;
          log_likelihood_ = value;
          gradient_ = gradient;
          return improvement;
        }
      }
    }
    return std::nan("");
  }

  // Returns the largest change in a log factor.
  double update_factors() {
    const VectorXd shrinkage = compute_shrinkage();
    double max_change = 0;
    for (Index index = 0; index < parameters_.log_factors.size(); ++index) {
      const Block& block = prior_->blocks[index];
      if (!block.is_learned()) continue;
      double complexity = 0;
      for (const Index member : block.members) complexity += 1 - shrinkage[member];
      const double square = std::exp(2 * parameters_.log_factors[index]);
      const double ratio =
          (prior_->sum_squares(block, parameters_.coefficients) / square + block.lower_exponent) /
          (std::max(complexity, 1e-3) +
           (block.lower_exponent + block.upper_exponent) * square / (1 + square));
      const double change = std::clamp(std::log(ratio) / 2, -1.0, 1.0);
      parameters_.log_factors[index] += change;
      max_change = std::max(max_change, std::abs(change));
    }
    return max_change;
  }

  Mode get_mode() const {
    const double log_volume = precisions_.array().log().sum() - factor_.compute_log_determinant();
    return {parameters_,
            log_likelihood_ - compute_penalty(parameters_.coefficients) + log_volume / 2};
  }

  bool is_damped() const { return damping_ > 0.3; }

 private:
  static constexpr double kDiagonalFraction = 0.03;

  double compute_penalty(const VectorXd& coefficients) const {
    return precisions_.dot(coefficients.cwiseAbs2()) / 2;
  }

  // Each coefficient's posterior variance over its prior variance.
  VectorXd compute_shrinkage() const {
    return factor_.compute_inverse_diagonal().cwiseProduct(precisions_);
  }

  Likelihood likelihood_;
  const Prior* prior_;
  Parameters parameters_;
  double log_likelihood_;
  VectorXd gradient_;
  VectorXd precisions_;
  ArrowCholesky factor_;
  double damping_ = 0;
};

}  // namespace

Mode find_mode(Likelihood likelihood, const Prior& prior, Parameters start, int max_iteration_count,
               const Poll& poll) {
  constexpr double kFailed = -std::numeric_limits<double>::infinity();
  ModeSearch search(std::move(likelihood), prior, start);
  double change = 1;
  for (int iteration = 1;; ++iteration) {
    poll();
    const double improvement = search.run_newton_step();
    if (std::isnan(improvement)) return {std::move(start), kFailed};
    if (iteration == max_iteration_count ||
        (improvement < kImprovementTolerance && change < kFactorTolerance)) {
      return search.get_mode();
    }
    // Damping understates the posterior variances, which the update reads.
    if (!search.is_damped() || improvement < 1) change = search.update_factors();
  }
}

}  // namespace bayesieve::conditional
