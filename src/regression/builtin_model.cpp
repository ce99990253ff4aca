#include "builtin_model.h"

#include <cmath>

#include "distributions.h"

namespace bayesieve::regression {
namespace {

Mean invert_link(const ParameterLink& link, double predictor) {
  if (std::isinf(link.lower)) return {predictor, 1};
  const double odds = std::exp(predictor);
  if (std::isinf(link.upper)) return {link.lower + odds, odds};
  const double distance = (link.upper - link.lower) / (1 + 1 / odds);
  return {link.lower + distance, distance / (1 + odds)};
}

class BuiltinModel final : public RowModel {
 public:
  BuiltinModel(const families::Family& family, families::Parameters theta,
               std::vector<ParameterLink> links, std::vector<Response> responses, VectorXd steps,
               const simd::Routines& routines)
      : RowModel(std::move(steps)),
        family_(&family),
        theta_(std::move(theta)),
        links_(std::move(links)),
        responses_(std::move(responses)),
        routines_(&routines) {}

 private:
  MatrixXd compute_values(Quantity quantity, Index first, Index row_count,
                          const MatrixXd& predictors) const override {
    const Index size = predictors.cols();
    MatrixXd values(predictors.rows(), quantity == Quantity::kInformation ? size * size : 1);
    families::Parameters theta = theta_;
    families::Values results;
    VectorXd slopes(size);
    for (Index i = 0; i < predictors.rows(); ++i) {
      bool is_valid = true;
      bool is_changed = false;
      for (Index q = 0; q < size; ++q) {
        const ParameterLink& link = links_[q];
        double& parameter = theta[link.parameter_index];
        if (i == 0 || predictors(i, q) != predictors(i - 1, q)) {
          const Mean point = invert_link(link, predictors(i, q));
          parameter = point.value;
          slopes[q] = point.slope;
          is_changed = true;
        }
        is_valid = is_valid && parameter > link.lower && parameter < link.upper;
      }
      if (!is_valid) {
        values.row(i).setConstant(std::nan(""));
      } else if (quantity == Quantity::kLogLikelihood) {
        results.assign(1, responses_[first + i % row_count].lower);
        family_->apply_log_density(theta, results, *routines_);
        values(i, 0) = results[0];
      } else {
        if (is_changed) results = family_->compute_information(theta);
        for (Index q = 0; q < size; ++q) {
          const double* column = &results[links_[q].parameter_index * theta.size()];
          for (Index r = 0; r < size; ++r)
            values(i, q * size + r) = column[links_[r].parameter_index] * slopes[q] * slopes[r];
        }
      }
    }
    return values;
  }

  const families::Family* family_;
  families::Parameters theta_;
  std::vector<ParameterLink> links_;
  std::vector<Response> responses_;
  const simd::Routines* routines_;
};

}  // namespace

std::unique_ptr<RowModel> create_builtin_model(const families::Family& family,
                                               families::Parameters theta,
                                               std::vector<ParameterLink> links,
                                               std::vector<Response> responses, VectorXd steps,
                                               const simd::Routines& routines) {
  return std::make_unique<BuiltinModel>(family, std::move(theta), std::move(links),
                                        std::move(responses), std::move(steps), routines);
}

}  // namespace bayesieve::regression
