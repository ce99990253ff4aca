#ifndef BAYESIEVE_MIXTURE_LANGEVIN_PROPOSAL_H
#define BAYESIEVE_MIXTURE_LANGEVIN_PROPOSAL_H

#include "../math/eigen.h"

namespace bayesieve::mixture {

// A preconditioned Langevin step from one state. With information H, diagonal ridge R, gradient g
// and A = (H + R)^-1,
//
//   step ~ N(A g, A (H + 2R) A).
//
// For a normal posterior that is exactly reversible, whatever R is. A step is a linear function of
// standard normal `noise`.
class LangevinProposal {
 public:
  // Reads the lower triangle of `information`. Returns false if H + R is not positive definite.
  bool set_parameters(const Eigen::MatrixXd& information, const Eigen::VectorXd& ridge,
                      const Eigen::VectorXd& gradient) {
    gradient_ = gradient;
    damped_information_ = information;
    damped_information_.diagonal() += ridge;
    drift_cholesky_.compute(damped_information_);
    noise_cholesky_.compute(damped_information_ + Eigen::MatrixXd(ridge.asDiagonal()));
    log_determinant_ = (drift_cholesky_.matrixLLT().diagonal().array().square() /
                        noise_cholesky_.matrixLLT().diagonal().array())
                           .log()
                           .sum();
    return drift_cholesky_.info() == Eigen::Success && noise_cholesky_.info() == Eigen::Success;
  }

  Eigen::VectorXd compute_step(const Eigen::VectorXd& noise) const {
    return drift_cholesky_.solve(gradient_ + noise_cholesky_.matrixL() * noise);
  }

  // The inverse of compute_step().
  Eigen::VectorXd compute_noise(const Eigen::VectorXd& step) const {
    return noise_cholesky_.matrixL().solve(
        damped_information_.selfadjointView<Eigen::Lower>() * step - gradient_);
  }

  // Of the step that `noise` gives, up to a constant.
  double compute_log_density(const Eigen::VectorXd& noise) const {
    return log_determinant_ - noise.squaredNorm() / 2;
  }

 private:
  // Of the map from a step to its noise.
  double log_determinant_ = 0;
  Eigen::VectorXd gradient_;
  Eigen::MatrixXd damped_information_;
  Eigen::LLT<Eigen::MatrixXd> drift_cholesky_;
  Eigen::LLT<Eigen::MatrixXd> noise_cholesky_;
};

}  // namespace bayesieve::mixture

#endif
