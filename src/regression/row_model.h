// The distribution of one row of a regression, given its linear predictors.
#ifndef BAYESIEVE_REGRESSION_ROW_MODEL_H
#define BAYESIEVE_REGRESSION_ROW_MODEL_H

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "../math/eigen.h"
#include "../simd/routines.h"

namespace bayesieve::regression {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// A log likelihood is one column, up to a constant. The Fisher information about the predictors has
// a column for each of its entries, and is that of one complete observation or trial.
enum class Quantity { kLogLikelihood, kInformation };

struct RowValues {
  MatrixXd values;
  // The derivatives by each predictor.
  std::vector<MatrixXd> slopes;
};

// Each row of `predictors` belongs to the next row of the data, from `first` on.
class RowModel {
 public:
  // `steps` are those of the differences in each predictor.
  explicit RowModel(VectorXd steps) : steps_(std::move(steps)) {}
  RowModel(const RowModel&) = delete;
  RowModel& operator=(const RowModel&) = delete;
  virtual ~RowModel() = default;

  // By default the slopes are central differences.
  virtual RowValues evaluate_rows(Quantity quantity, Index first, const MatrixXd& predictors,
                                  bool needs_slopes) const;

 protected:
  // `predictors` is a stack of matrices that each have `row_count` rows.
  virtual MatrixXd compute_values(Quantity quantity, Index first, Index row_count,
                                  const MatrixXd& predictors) const = 0;

 private:
  VectorXd steps_;
};

// A value, or an interval, that could be observed only between its limits.
struct Response {
  double lower;
  double upper;
  double lower_limit;
  double upper_limit;
  double trial_count;
};

// `distribution` is "multinomial" or a family of glm(), which take only values, or one of "norm",
// "lnorm", "logis", "cauchy", "weibull" and "exp", which ignore `link`. A second predictor is the
// log of the sd, the scale, the shape or the dispersion. Throws for an unknown name.
std::unique_ptr<RowModel> create_row_model(const std::string& distribution, const std::string& link,
                                           std::vector<Response> responses, VectorXd steps,
                                           const simd::Routines& routines);

}  // namespace bayesieve::regression

#endif
