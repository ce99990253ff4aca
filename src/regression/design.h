#ifndef BAYESIEVE_REGRESSION_DESIGN_H
#define BAYESIEVE_REGRESSION_DESIGN_H

#include <vector>

#include "row_model.h"

namespace bayesieve::regression {

// Consecutive rows of the design, few enough to stay in the cache during one evaluation. Each
// column belongs to one predictor.
class DesignBlock {
 public:
  // `predictor_indices` must outlive the object. `multiplicities` multiply each row's information.
  DesignBlock(Index first, const MatrixXd& columns, MatrixXd offsets, VectorXd multiplicities,
              const std::vector<int>& predictor_indices, const simd::Routines& routines);

  Index get_first() const { return first_; }
  MatrixXd compute_predictors(const VectorXd& coefficients) const;
  // Adds the gradient of a sum over rows, from its `slopes` by each predictor.
  void add_gradient(const MatrixXd& slopes, VectorXd& gradient) const;
  // Adds the lower triangle of the information about the coefficients, from that of each row.
  void add_information(const MatrixXd& row_information, MatrixXd& information) const;
  // The derivative of tr(`inverse` * information) by each entry of each row's information.
  MatrixXd compute_leverages(const MatrixXd& inverse) const;

 private:
  VectorXd multiply_columns(const VectorXd& coefficients, Index predictor) const;

  Index first_;
  // Padded with zeros in both dimensions.
  MatrixXd columns_;
  MatrixXd offsets_;
  VectorXd multiplicities_;
  MatrixXd gram_;
  const std::vector<int>* predictor_indices_;
  const simd::Routines* routines_;
};

}  // namespace bayesieve::regression

#endif
