#include "mode.h"

namespace bayesieve::regression {
namespace {

// Minus the Hessian, by differences of the gradient, in the coordinates that `root` whitens.
PositiveMatrix compute_whitened_curvature(const Posterior& posterior, const VectorXd& location,
                                          const MatrixXd& root) {
  constexpr double kStepSize = 0.01;
  const PriorApproximation prior = posterior.approximate_prior(location);
  MatrixXd changes(root.rows(), root.cols());
  for (Index j = 0; j < root.cols(); ++j) {
    changes.col(j) =
        posterior.evaluate_gradient(location - kStepSize * root.col(j), &prior, false).gradient -
        posterior.evaluate_gradient(location + kStepSize * root.col(j), &prior, false).gradient;
  }
  const MatrixXd curvature = multiply_matrices(root.transpose(), changes) / (2 * kStepSize);
  return PositiveMatrix((curvature + curvature.transpose()) / 2);
}

// The largest multiple 2^-k of `direction` that raises the density, or zero.
double search_line(const Posterior& posterior, const VectorXd& location, double log_density,
                   const VectorXd& direction, double slope) {
  // The tolerance is for the rounding error of a sum over many rows.
  const double tolerance = 1e-13 * (1 + std::abs(log_density));
  for (int halving = 0; halving < 40; ++halving) {
    const double length = std::ldexp(1, -halving);
    const double improvement =
        posterior.compute_log_density(location + length * direction) - log_density;
    if (improvement > 1e-4 * length * slope - tolerance && std::isfinite(improvement))
      return length;
  }
  return 0;
}

void update_inverse_curvature(MatrixXd& inverse, const VectorXd& step, const VectorXd& change) {
  const double curvature = step.dot(change);
  if (!(curvature > 0)) return;
  const VectorXd image = multiply_vector(inverse, change);
  const MatrixXd cross = multiply_matrices(step, image.transpose());
  inverse += ((1 + change.dot(image) / curvature) * compute_outer_square(step) - cross -
              cross.transpose()) /
             curvature;
}

}  // namespace

Mode find_mode(const Posterior& posterior, VectorXd start, const Poll& poll) {
  const PositiveMatrix initial_precision = posterior.compute_precision(start);
  Mode mode = {std::move(start), initial_precision.get_inverse(), false};
  Evaluation current = posterior.evaluate_gradient(mode.location, nullptr, true);
  MatrixXd inverse = mode.covariance;
  double slope = HUGE_VAL;
  for (Index iteration = 0; iteration < 200 + 3 * mode.location.size(); ++iteration) {
    poll();
    const VectorXd direction = multiply_vector(inverse, current.gradient);
    slope = direction.dot(current.gradient);
    if (!(slope > 1e-13)) break;
    const VectorXd step =
        direction * search_line(posterior, mode.location, current.log_density, direction, slope);
    if (step.isZero(0)) break;
    mode.location += step;
    const Evaluation next = posterior.evaluate_gradient(mode.location, nullptr, true);
    update_inverse_curvature(inverse, step, current.gradient - next.gradient);
    current = next;
    if (slope < 1 || iteration > 30) continue;
    const PositiveMatrix precision = posterior.compute_precision(mode.location);
    if (precision.is_valid()) inverse = precision.get_inverse();
  }
  const PositiveMatrix precision = posterior.compute_precision(mode.location);
  if (!(slope < 1e-6) || !precision.is_valid()) return mode;
  const MatrixXd root = precision.get_whitening().transpose();
  const PositiveMatrix curvature = compute_whitened_curvature(posterior, mode.location, root);
  mode.covariance =
      curvature.is_valid()
          ? compute_outer_square(multiply_matrices(root, curvature.get_whitening().transpose()))
          : precision.get_inverse();
  // A likelihood that rises to a plateau has a vanishing gradient too.
  mode.is_converged = initial_precision.get_matrix().cwiseProduct(inverse).sum() < 1e9;
  return mode;
}

}  // namespace bayesieve::regression
