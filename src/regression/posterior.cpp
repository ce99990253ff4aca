#include "posterior.h"

#include <algorithm>

namespace bayesieve::regression {

Posterior::Posterior(Problem problem, std::unique_ptr<RowModel> rows,
                     const simd::Routines& routines)
    : problem_(std::move(problem)), rows_(std::move(rows)) {
  const Index row_count = problem_.design.rows();
  for (Index first = 0; first < row_count; first += problem_.block_size) {
    const Index count = std::min(problem_.block_size, row_count - first);
    blocks_.emplace_back(
        first, problem_.design.middleRows(first, count), problem_.offsets.middleRows(first, count),
        problem_.multiplicities.segment(first, count), problem_.predictor_indices, routines);
  }
  problem_.design.resize(0, 0);
}

RowValues Posterior::evaluate_block(Quantity quantity, const DesignBlock& block,
                                    const VectorXd& coefficients, bool needs_slopes) const {
  return rows_->evaluate_rows(quantity, block.get_first(), block.compute_predictors(coefficients),
                              needs_slopes);
}

double Posterior::evaluate_likelihood(const VectorXd& coefficients, VectorXd* gradient,
                                      const BlockVisitor& visit_block) const {
  if (problem_.power == 0) return 0;
  double total = 0;
  for (std::size_t index = 0; index < blocks_.size(); ++index) {
    const DesignBlock& block = blocks_[index];
    const MatrixXd predictors = block.compute_predictors(coefficients);
    const RowValues rows = rows_->evaluate_rows(Quantity::kLogLikelihood, block.get_first(),
                                                predictors, gradient != nullptr);
    const auto weights =
        problem_.power * problem_.weights.segment(block.get_first(), rows.values.rows());
    total += weights.dot(rows.values.col(0));
    if (gradient == nullptr) continue;
    MatrixXd slopes(rows.values.rows(), problem_.offsets.cols());
    for (Index q = 0; q < slopes.cols(); ++q)
      slopes.col(q) = weights.cwiseProduct(rows.slopes[q].col(0));
    if (visit_block) visit_block(index, predictors, slopes);
    block.add_gradient(slopes, *gradient);
  }
  return total;
}

MatrixXd Posterior::compute_information(const VectorXd& coefficients) const {
  MatrixXd information = MatrixXd::Zero(coefficients.size(), coefficients.size());
  for (const DesignBlock& block : blocks_) {
    block.add_information(evaluate_block(Quantity::kInformation, block, coefficients, false).values,
                          information);
  }
  return information;
}

PositiveMatrix Posterior::compute_precision(const VectorXd& coefficients) const {
  return PositiveMatrix(problem_.power * compute_information(coefficients));
}

double Posterior::evaluate_determinants(const VectorXd& coefficients, VectorXd* gradient) const {
  double total = 0;
  for (const DeterminantTerm& term : problem_.terms) {
    const VectorXd point = term.fixed.array().isNaN().select(coefficients, term.fixed);
    const PositiveMatrix information(
        select_entries(compute_information(point), term.indices, term.indices));
    total += term.weight * information.get_log_determinant();
    if (gradient == nullptr || !information.is_valid()) continue;
    MatrixXd inverse = MatrixXd::Zero(point.size(), point.size());
    for (Index j = 0; j < information.get_size(); ++j) {
      for (Index i = 0; i < information.get_size(); ++i) {
        inverse(term.indices[i], term.indices[j]) = term.weight * information.get_inverse()(i, j);
      }
    }
    VectorXd term_gradient = VectorXd::Zero(point.size());
    for (const DesignBlock& block : blocks_) {
      const RowValues rows = evaluate_block(Quantity::kInformation, block, point, true);
      const MatrixXd leverages = block.compute_leverages(inverse);
      MatrixXd slopes(leverages.rows(), problem_.offsets.cols());
      for (Index q = 0; q < slopes.cols(); ++q)
        slopes.col(q) = leverages.cwiseProduct(rows.slopes[q]).rowwise().sum();
      block.add_gradient(slopes, term_gradient);
    }
    *gradient += term.fixed.array().isNaN().select(term_gradient, 0).matrix();
  }
  return total;
}

double Posterior::evaluate_given_prior(const VectorXd& coefficients, VectorXd* gradient) const {
  if (!problem_.compute_log_priors) return 0;
  const Index size = gradient == nullptr ? 0 : coefficients.size();
  const auto get_step = [&](Index j) { return problem_.steps[problem_.predictor_indices[j]]; };
  MatrixXd points = coefficients.replicate(1, 2 * size + 1);
  for (Index j = 0; j < size; ++j) {
    points(j, 2 * j + 1) += get_step(j);
    points(j, 2 * j + 2) -= get_step(j);
  }
  const VectorXd values = problem_.compute_log_priors(points);
  for (Index j = 0; j < size; ++j)
    (*gradient)[j] += (values[2 * j + 1] - values[2 * j + 2]) / (2 * get_step(j));
  return values[0];
}

double Posterior::compute_log_density(const VectorXd& coefficients) const {
  const double log_likelihood = evaluate_likelihood(coefficients, nullptr);
  if (!std::isfinite(log_likelihood)) return -HUGE_VAL;
  return log_likelihood + evaluate_determinants(coefficients, nullptr) +
         evaluate_given_prior(coefficients, nullptr);
}

Evaluation Posterior::evaluate_gradient(const VectorXd& coefficients,
                                        const PriorApproximation* approximation,
                                        bool needs_density) const {
  if (approximation != nullptr && !approximation->leverages.empty())
    return evaluate_with_leverages(coefficients, approximation->leverages, needs_density);
  Evaluation result = {0, VectorXd::Zero(coefficients.size())};
  result.log_density = evaluate_likelihood(coefficients, &result.gradient);
  if (!std::isfinite(result.log_density)) return result;
  result.log_density += evaluate_given_prior(coefficients, &result.gradient);
  if (approximation == nullptr) {
    result.log_density += evaluate_determinants(coefficients, &result.gradient);
    return result;
  }
  result.gradient += approximation->gradient;
  if (needs_density) result.log_density += evaluate_determinants(coefficients, nullptr);
  return result;
}

// One pass over the design, as a large one does not fit in the cache.
Evaluation Posterior::evaluate_with_leverages(const VectorXd& coefficients,
                                              const std::vector<VectorXd>& leverages,
                                              bool needs_density) const {
  Evaluation result = {0, VectorXd::Zero(coefficients.size())};
  MatrixXd information = MatrixXd::Zero(coefficients.size(), coefficients.size());
  const auto add_prior = [&](std::size_t index, const MatrixXd& predictors, MatrixXd& slopes) {
    const RowValues rows =
        rows_->evaluate_rows(Quantity::kInformation, blocks_[index].get_first(), predictors, true);
    slopes.array() +=
        leverages[index].array() * rows.slopes[0].array() / (rows.values.array() + 1e-300);
    if (needs_density) blocks_[index].add_information(rows.values, information);
  };
  result.log_density = evaluate_likelihood(coefficients, &result.gradient, add_prior);
  if (needs_density) result.log_density += PositiveMatrix(information).get_log_determinant() / 2;
  return result;
}

PriorApproximation Posterior::approximate_prior(const VectorXd& coefficients) const {
  PriorApproximation result = {{}, VectorXd::Zero(coefficients.size())};
  const bool is_jeffreys = problem_.terms.size() == 1 && !problem_.compute_log_priors;
  if (!is_jeffreys || problem_.offsets.cols() > 1) {
    evaluate_determinants(coefficients, &result.gradient);
    return result;
  }
  const MatrixXd inverse = PositiveMatrix(compute_information(coefficients)).get_inverse() / 2;
  for (const DesignBlock& block : blocks_) {
    result.leverages.emplace_back(block.compute_leverages(inverse).cwiseProduct(
        evaluate_block(Quantity::kInformation, block, coefficients, false).values));
  }
  return result;
}

}  // namespace bayesieve::regression
