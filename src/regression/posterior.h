#ifndef BAYESIEVE_REGRESSION_POSTERIOR_H
#define BAYESIEVE_REGRESSION_POSTERIOR_H

#include <functional>
#include <memory>
#include <vector>

#include "../math/positive_matrix.h"
#include "design.h"

namespace bayesieve::regression {

// `weight` times the log determinant of the information about the coefficients at `indices`. It is
// evaluated with each coefficient replaced by its element of `fixed`, unless that is NaN.
struct DeterminantTerm {
  double weight;
  std::vector<int> indices;
  VectorXd fixed;
};

struct Problem {
  MatrixXd design;
  // For each column of the design.
  std::vector<int> predictor_indices;
  MatrixXd offsets;
  // Each row's factor on its log likelihood, and on its information.
  VectorXd weights;
  VectorXd multiplicities;
  double power;
  std::vector<DeterminantTerm> terms;
  // A further log prior density of each column of coefficients. It may be empty.
  std::function<VectorXd(const MatrixXd&)> compute_log_priors;
  // Of the differences in each predictor.
  VectorXd steps;
  Index block_size;
};

// The log density is NaN or -Inf outside the support.
struct Evaluation {
  double log_density;
  VectorXd gradient;
};

// The determinant's gradient costs as many passes over the rows as there are coefficients. This
// replaces it near one point. With one predictor and Jeffreys' prior, the leverages are fixed, as
// in Firth's pseudo-observations. Otherwise the whole gradient is.
struct PriorApproximation {
  std::vector<VectorXd> leverages;
  VectorXd gradient;
};

class Posterior {
 public:
  Posterior(Problem problem, std::unique_ptr<RowModel> rows, const simd::Routines& routines);
  Posterior(const Posterior&) = delete;
  Posterior& operator=(const Posterior&) = delete;
  ~Posterior() = default;

  double compute_log_density(const VectorXd& coefficients) const;
  // The gradient is exact if `approximation` is null. Otherwise the log density is computed only if
  // `needs_density` is true.
  Evaluation evaluate_gradient(const VectorXd& coefficients,
                               const PriorApproximation* approximation, bool needs_density) const;
  PriorApproximation approximate_prior(const VectorXd& coefficients) const;
  // The Fisher information, times the power.
  PositiveMatrix compute_precision(const VectorXd& coefficients) const;

 private:
  // Receives a block's index and predictors while it is in the cache, and may add to its slopes.
  using BlockVisitor = std::function<void(std::size_t, const MatrixXd&, MatrixXd&)>;

  Evaluation evaluate_with_leverages(const VectorXd& coefficients,
                                     const std::vector<VectorXd>& leverages,
                                     bool needs_density) const;

  // These add their gradient unless it is null.
  double evaluate_likelihood(const VectorXd& coefficients, VectorXd* gradient,
                             const BlockVisitor& visit_block = nullptr) const;
  double evaluate_determinants(const VectorXd& coefficients, VectorXd* gradient) const;
  double evaluate_given_prior(const VectorXd& coefficients, VectorXd* gradient) const;

  MatrixXd compute_information(const VectorXd& coefficients) const;
  RowValues evaluate_block(Quantity quantity, const DesignBlock& block,
                           const VectorXd& coefficients, bool needs_slopes) const;

  Problem problem_;
  std::unique_ptr<RowModel> rows_;
  std::vector<DesignBlock> blocks_;
};

}  // namespace bayesieve::regression

#endif
