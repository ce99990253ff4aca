#include "information.h"

#include <algorithm>
#include <cmath>

#include "singular_bounds.h"

namespace bayesieve::integrals {
namespace {

// If regression on the earlier scores leaves less than this fraction of a score's variance,
// rounding error dominates the residual.
constexpr double kMinResidualFraction = 1e-3;
// Below this fraction the matrix is singular, as in get_pivot_tolerance() in R.
constexpr double kMinPivotFraction = 1e-11;
constexpr std::size_t kMaxPanelCount = 300;
// The relative error that is accepted of an integral that is extrapolated to a moving bound.
constexpr double kExtrapolationTolerance = 1e-3;

// The integrands are the density, a bound on the differencing error, each score, the products of
// the scores as the column-major lower triangle, and then each score's squared second difference.
constexpr std::size_t kMassColumn = 0;
constexpr std::size_t kErrorColumn = 1;
constexpr std::size_t kFirstScoreColumn = 2;

// Adds `factor` times row and column `source` of a symmetric matrix to row and column `target`.
void add_row_and_column(Values& matrix, std::size_t dimension, std::size_t source,
                        std::size_t target, double factor) {
  for (std::size_t i = 0; i < dimension; ++i)
    matrix[target * dimension + i] += factor * matrix[source * dimension + i];
  for (std::size_t i = 0; i < dimension; ++i)
    matrix[i * dimension + target] += factor * matrix[i * dimension + source];
}

Values multiply_elements(Values left, const Values& right) {
  for (std::size_t i = 0; i < left.size(); ++i) left[i] *= right[i];
  return left;
}

// Directional scores by central differences. Score j is the derivative of the log density along
// steps_[j], divided by `target_change`.
class ScoreIntegrand {
 public:
  // Each step is tuned to change the log density near its mode by about `target_change`.
  ScoreIntegrand(const ParametricModel& model, const Values& theta,
                 const IntegrationTransform& transform, double target_change)
      : model_(&model), theta_(theta), target_change_(target_change) {
    const SupportTransform& support_transform = transform.support_transform;
    const Interval range = support_transform.compute_resolved_range(1e-8);
    Values central_points;
    for (const double t : {-0.9, -0.5, -0.2, 0.1, 0.3, 0.6, 1.0}) {
      const double y = std::clamp(transform.invert_transform(t), range.lower, range.upper);
      central_points.push_back(
          support_transform.is_discrete ? std::round(y) : support_transform.invert_transform(y));
    }
    const Values log_densities = model.log_density(central_points, theta);
    for (std::size_t j = 0; j < theta.size(); ++j)
      steps_.push_back(make_axis_step(j, find_step_size(j, central_points, log_densities)));
  }

  // If the scores are nearly collinear, makes the steps orthogonal with respect to `information`.
  // Returns whether the steps changed.
  bool orthogonalise_steps(Values information) {
    const std::size_t dimension = theta_.size();
    std::vector<Values> steps;
    Values variances;
    for (std::size_t j = 0; j < dimension; ++j) {
      steps.push_back(make_axis_step(j, 1));
      variances.push_back(information[j * dimension + j]);
    }
    double min_fraction = 1;
    for (std::size_t j = 0; j < dimension; ++j) {
      const double residual_variance = information[j * dimension + j];
      min_fraction = std::min(residual_variance / variances[j], min_fraction);
      if (!(min_fraction > kMinPivotFraction)) return false;
      for (std::size_t k = j + 1; k < dimension; ++k) {
        const double factor = -information[j * dimension + k] / residual_variance;
        add_row_and_column(information, dimension, j, k, factor);
        for (std::size_t i = 0; i <= j; ++i) steps[k][i] += factor * steps[j][i];
      }
      for (std::size_t i = 0; i <= j; ++i) {
        // Rounds the step so that theta + step is exact.
        steps[j][i] =
            (theta_[i] + steps[j][i] * target_change_ / std::sqrt(residual_variance)) - theta_[i];
        if (std::abs(steps[j][i]) > compute_distance_to_bound(i) / 1024) return false;
      }
    }
    if (min_fraction < kMinResidualFraction) steps_ = steps;
    return min_fraction < kMinResidualFraction;
  }

  std::vector<Values> compute_terms(const QuadratureRule& rule) const {
    const auto compute_log_terms = [&](const Values& theta) {
      return rule.compute_log_terms([&](const Values& x) { return model_->log_density(x, theta); });
    };
    const Values log_masses = compute_log_terms(theta_);
    Values masses = log_masses;
    for (double& value : masses) value = std::exp(value);
    std::vector<Values> columns = {masses, Values(masses.size())};
    std::vector<Values> scores;
    std::vector<Values> noise_columns;
    for (std::size_t j = 0; j < theta_.size(); ++j) {
      Values score = compute_log_terms(perturb_theta(steps_[j], 1));
      const Values backward = compute_log_terms(perturb_theta(steps_[j], -1));
      Values& noise = noise_columns.emplace_back(masses.size());
      for (std::size_t i = 0; i < masses.size(); ++i) {
        // The difference is not finite at a node that the step moves out of the support.
        const double difference = (score[i] - backward[i]) / 2;
        const double curvature = (backward[i] - log_masses[i] + difference) / target_change_;
        if (std::isfinite(curvature) && masses[i] > 0) noise[i] = masses[i] * curvature * curvature;
        score[i] = std::isfinite(difference) && masses[i] > 0 ? difference / target_change_ : 0;
        columns[kErrorColumn][i] +=
            masses[i] * (std::abs(difference) < 1 ? std::pow(difference * score[i], 2)
                                                  : 1 / (target_change_ * target_change_));
      }
      columns.push_back(multiply_elements(masses, score));
      scores.push_back(std::move(score));
    }
    for (std::size_t j = 0; j < scores.size(); ++j) {
      for (std::size_t k = j; k < scores.size(); ++k)
        columns.push_back(multiply_elements(columns[kFirstScoreColumn + j], scores[k]));
    }
    columns.insert(columns.end(), noise_columns.begin(), noise_columns.end());
    return columns;
  }

  Values compute_error_scales(const Values& integrals) const {
    const Values sds = compute_score_sds(integrals);
    Values scales = {1, HUGE_VAL};
    scales.insert(scales.end(), sds.begin(), sds.end());
    for (std::size_t j = 0; j < sds.size(); ++j) {
      for (std::size_t k = j; k < sds.size(); ++k) scales.push_back(sds[j] * sds[k]);
    }
    scales.insert(scales.end(), sds.size(), HUGE_VAL);
    return scales;
  }

  // In a regular family each score has mean zero and a finite variance.
  Information build_information(const QuadratureResult& result, double tolerance) const {
    const Values& integrals = result.integrals;
    const Values sds = compute_score_sds(integrals);
    const std::size_t dimension = theta_.size();
    Information information = {InformationStatus::kSuccess, integrals[kMassColumn],
                               Values(dimension * dimension)};
    const double differencing_error =
        integrals[kErrorColumn] / std::pow(*std::max_element(sds.begin(), sds.end()), 2);
    double max_standardised_mean = 0;
    for (std::size_t j = 0, column = kFirstScoreColumn + dimension; j < dimension; ++j) {
      max_standardised_mean =
          std::max(max_standardised_mean, std::abs(integrals[kFirstScoreColumn + j]) / sds[j]);
      for (std::size_t k = j; k < dimension; ++k, ++column) {
        information.matrix[j * dimension + k] = integrals[column];
        information.matrix[k * dimension + j] = integrals[column];
      }
    }
    const bool is_noise = has_noisy_pivot(information.matrix, integrals);
    convert_to_parameter_basis(information.matrix);
    if (!(std::abs(information.total_mass - 1) <= tolerance + result.error)) {
      information.status = InformationStatus::kNotNormalised;
    } else if (max_standardised_mean > 0.01 + tolerance || differencing_error > 0.01 + tolerance) {
      information.status = InformationStatus::kIrregular;
    } else if (is_noise || !(result.error <= 3 * tolerance && differencing_error <= tolerance &&
                             max_standardised_mean <= 100 * tolerance)) {
      information.status = InformationStatus::kInaccurate;
    }
    return information;
  }

 private:
  // Whether the part of a score that the earlier ones do not explain is mere differencing error, as
  // its second difference shows. A matrix that is singular to working precision is not noisy.
  bool has_noisy_pivot(Values matrix, const Values& integrals) const {
    const std::size_t dimension = theta_.size();
    const Values sds = compute_score_sds(integrals);
    double relative_noise = 0;
    for (std::size_t j = 0; j < dimension; ++j) {
      const double pivot = matrix[j * dimension + j];
      const double variance = sds[j] * sds[j];
      if (!(pivot > kMinPivotFraction * variance)) return false;
      relative_noise += integrals[integrals.size() - dimension + j] / variance;
      if (relative_noise > 0.1 * pivot / variance) return true;
      for (std::size_t k = j + 1; k < dimension; ++k)
        add_row_and_column(matrix, dimension, j, k, -matrix[j * dimension + k] / pivot);
    }
    return false;
  }

  Values compute_score_sds(const Values& integrals) const {
    const std::size_t dimension = theta_.size();
    Values sds;
    std::size_t diagonal_column = kFirstScoreColumn + dimension;
    for (std::size_t j = 0; j < dimension; ++j) {
      sds.push_back(std::sqrt(integrals[diagonal_column]) + 1e-30);
      diagonal_column += dimension - j;
    }
    return sds;
  }

  Values make_axis_step(std::size_t axis, double step_size) const {
    Values step(theta_.size());
    step[axis] = step_size;
    return step;
  }

  Values perturb_theta(const Values& step, double sign) const {
    Values theta = theta_;
    for (std::size_t j = 0; j < theta.size(); ++j) theta[j] += sign * step[j];
    return theta;
  }

  double compute_distance_to_bound(std::size_t axis) const {
    const Interval range = model_->parameter_ranges[axis];
    return std::min(theta_[axis] - range.lower, range.upper - theta_[axis]);
  }

  // From the basis of the steps, which is triangular: step j changes only parameters 0 to j.
  void convert_to_parameter_basis(Values& matrix) const {
    const std::size_t dimension = theta_.size();
    for (std::size_t j = 0; j < dimension; ++j) {
      for (std::size_t i = 0; i < j; ++i)
        add_row_and_column(matrix, dimension, i, j, -steps_[j][i] / target_change_);
      for (std::size_t i = 0; i < dimension; ++i) {
        matrix[j * dimension + i] *= target_change_ / steps_[j][j];
        matrix[i * dimension + j] *= target_change_ / steps_[j][j];
      }
    }
  }

  // Returns a power of two, so that theta plus or minus the step is exact.
  double find_step_size(std::size_t axis, const Values& x, const Values& log_densities) const {
    const double magnitude = std::abs(theta_[axis]);
    const double distance_to_bound = compute_distance_to_bound(axis);
    const double min_step = std::max(magnitude * 0x1p-51, 1e-300);
    const double max_step = std::max(std::min(distance_to_bound / 4096, 1e100), min_step);
    const auto round_step = [&](double step) {
      return std::exp2(std::floor(std::log2(std::clamp(step, min_step, max_step))));
    };
    const double threshold = *std::max_element(log_densities.begin(), log_densities.end()) - 5;
    double step =
        round_step(target_change_ * (magnitude > 0 ? std::min(magnitude, distance_to_bound) : 1));
    for (int iteration = 0; iteration < 40; ++iteration) {
      const Values perturbed = model_->log_density(x, perturb_theta(make_axis_step(axis, step), 1));
      double max_change = 0;
      for (std::size_t i = 0; i < log_densities.size(); ++i) {
        if (log_densities[i] > threshold) {
          max_change =
              std::max(max_change, std::min(1.0, std::abs(perturbed[i] - log_densities[i])));
        }
      }
      const double next_step = round_step(step * std::min(target_change_ / max_change, 1e6));
      const bool is_converged = next_step < 100 * step && next_step > step / 100;
      step = next_step;
      if (is_converged) break;
    }
    return step;
  }

  const ParametricModel* model_;
  Values theta_;
  double target_change_;
  std::vector<Values> steps_;
};

// Where a bound of the support moves with theta, the squared score can have a pole that is
// integrable, but that no difference quotient resolves. Empty if the support has no bound.
std::optional<Information> extrapolate_information(const ParametricModel& model,
                                                   const Values& theta,
                                                   const IntegrationTransform& transform,
                                                   double tolerance) {
  const ScoreIntegrand integrand(model, theta, transform, 2e-10);
  const auto result = integrate_to_singular_bounds(
      [&](const Values& x) { return model.log_density(x, theta); }, transform,
      [&](const QuadratureRule& rule) { return integrand.compute_terms(rule); },
      [&](const Values& integrals) { return integrand.compute_error_scales(integrals); });
  if (!result) return std::nullopt;
  Information information =
      integrand.build_information(*result, std::max(tolerance, kExtrapolationTolerance));
  if (std::isinf(result->error)) information.status = InformationStatus::kIrregular;
  return information;
}

}  // namespace

Information integrate_information(const ParametricModel& model, const Values& theta,
                                  SupportTransform support_transform, double tolerance) {
  const LogDensity log_density = [&](const Values& x) { return model.log_density(x, theta); };
  const auto transform = find_integration_transform(log_density, support_transform, {});
  if (!transform) return {InformationStatus::kNoMass, 0, {}};
  Values edges = trim_edges(*transform, build_initial_edges(*transform), log_density);
  std::optional<Information> fallback;
  constexpr double kLongChange = 2e-4;
  // A long step suits a density with rounding noise. A short step suits one that is not smooth, or
  // whose support depends on theta.
  for (const double target_change : {1e-6, kLongChange, 1e-8}) {
    ScoreIntegrand integrand(model, theta, *transform, target_change);
    const auto integrate_scores = [&] {
      const QuadratureResult result = integrate_adaptively(
          *transform, edges,
          [&](const QuadratureRule& rule) { return integrand.compute_terms(rule); },
          [&](const Values& integrals) { return integrand.compute_error_scales(integrals); },
          std::min(tolerance / 5, 1e-5), kMaxPanelCount);
      return integrand.build_information(result, tolerance);
    };
    Information information = integrate_scores();
    if (information.status == InformationStatus::kNotNormalised) {
      // A second mode may lie outside the trimmed edges.
      edges = build_initial_edges(*transform);
      information = integrate_scores();
    }
    if (information.status == InformationStatus::kSuccess &&
        integrand.orthogonalise_steps(information.matrix))
      information = integrate_scores();
    if (information.status == InformationStatus::kSuccess ||
        information.status == InformationStatus::kNotNormalised)
      return information;
    if (!fallback) {
      fallback = extrapolate_information(model, theta, *transform, tolerance);
      if (!fallback || fallback->status == InformationStatus::kNotNormalised)
        fallback = information;
    }
    // The long step may be more accurate than the extrapolation. The short step is not.
    if (fallback->status == InformationStatus::kSuccess &&
        (tolerance >= kExtrapolationTolerance || target_change == kLongChange))
      break;
  }
  return fallback.value();
}

}  // namespace bayesieve::integrals
