#include "glue_matrices.h"
#include "regression/builtin_model.h"
#include "regression/chain.h"
#include "regression/mode.h"

namespace glue = bayesieve::glue;
namespace regression = bayesieve::regression;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using glue::read_matrix;
using glue::read_vector;
using glue::wrap_matrix;

namespace {

// Rows that R functions of the stacked predictors evaluate, all at once and on R's thread.
class CallbackModel final : public regression::RowModel {
 public:
  explicit CallbackModel(const Rcpp::List& model)
      : RowModel(read_vector(model["steps"])),
        compute_log_likelihoods_(Rcpp::as<Rcpp::Function>(model["compute_log_likelihoods"])),
        compute_information_(Rcpp::as<Rcpp::Function>(model["compute_information"])) {}

 private:
  MatrixXd compute_values(regression::Quantity quantity, Index /*first*/, Index /*row_count*/,
                          const MatrixXd& predictors) const override {
    const bool is_information = quantity == regression::Quantity::kInformation;
    const Index column_count = is_information ? predictors.cols() * predictors.cols() : 1;
    const std::vector<double> values = glue::read_log_densities(
        (is_information ? compute_information_ : compute_log_likelihoods_)(wrap_matrix(predictors)),
        predictors.rows() * column_count);
    return Eigen::Map<const MatrixXd>(values.data(), predictors.rows(), column_count);
  }

  Rcpp::Function compute_log_likelihoods_;
  Rcpp::Function compute_information_;
};

std::vector<regression::Response> read_responses(const Rcpp::NumericMatrix& rows) {
  std::vector<regression::Response> responses(rows.nrow());
  for (int i = 0; i < rows.nrow(); ++i) {
    responses[i] = {rows(i, 0), rows(i, 1), rows(i, 2), rows(i, 3), rows(i, 4)};
  }
  return responses;
}

std::vector<regression::ParameterLink> read_links(const Rcpp::NumericMatrix& rows) {
  std::vector<regression::ParameterLink> links(rows.nrow());
  for (int i = 0; i < rows.nrow(); ++i) {
    links[i] = {static_cast<int>(rows(i, 0)), rows(i, 1), rows(i, 2)};
  }
  return links;
}

std::shared_ptr<const regression::Posterior> read_posterior(const Rcpp::List& model,
                                                            bool portable) {
  constexpr Index kBlockSize = 256;
  const bayesieve::simd::Routines& routines = glue::select_routines(portable);
  regression::Problem problem = {read_matrix(model["design"]),
                                 Rcpp::as<std::vector<int>>(model["predictor_indices"]),
                                 read_matrix(model["offsets"]),
                                 read_vector(model["weights"]),
                                 read_vector(model["multiplicities"]),
                                 model["power"],
                                 {},
                                 {},
                                 read_vector(model["steps"]),
                                 kBlockSize};
  for (const Rcpp::List term : Rcpp::as<Rcpp::List>(model["terms"])) {
    problem.terms.push_back(
        {term["weight"], Rcpp::as<std::vector<int>>(term["indices"]), read_vector(term["fixed"])});
  }
  if (model.containsElementNamed("compute_log_priors")) {
    problem.compute_log_priors =
        [function = Rcpp::as<Rcpp::Function>(model["compute_log_priors"])](const MatrixXd& points) {
          const std::vector<double> values =
              glue::read_log_densities(function(wrap_matrix(points)), points.cols());
          return VectorXd(Eigen::Map<const VectorXd>(values.data(), points.cols()));
        };
  }
  std::unique_ptr<regression::RowModel> rows;
  if (model.containsElementNamed("theta")) {
    rows = regression::create_builtin_model(
        bayesieve::families::get_family(Rcpp::as<std::string>(model["distribution"])),
        model["theta"], read_links(model["parameter_links"]), read_responses(model["responses"]),
        problem.steps, routines);
  } else if (model.containsElementNamed("distribution")) {
    rows = regression::create_row_model(
        Rcpp::as<std::string>(model["distribution"]), Rcpp::as<std::string>(model["link"]),
        read_responses(model["responses"]), problem.steps, routines);
  } else {
    rows = std::make_unique<CallbackModel>(model);
    problem.block_size = problem.design.rows();
  }
  return std::make_shared<const regression::Posterior>(std::move(problem), std::move(rows),
                                                       routines);
}

}  // namespace

// The log density at each column of `points`.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_evaluate_regression(const Rcpp::List& model,
                                            const Rcpp::NumericMatrix& points, bool portable) {
  const auto posterior = read_posterior(model, portable);
  const MatrixXd columns = read_matrix(points);
  std::vector<double> values;
  for (Index j = 0; j < columns.cols(); ++j) {
    Rcpp::checkUserInterrupt();
    values.push_back(posterior->compute_log_density(columns.col(j)));
  }
  return values;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_find_regression_mode(const Rcpp::List& model, const Rcpp::NumericVector& start,
                                    bool portable) {
  const regression::Mode mode = regression::find_mode(*read_posterior(model, portable),
                                                      read_vector(start), Rcpp::checkUserInterrupt);
  return Rcpp::List::create(Rcpp::Named("location") = glue::wrap_vector(mode.location),
                            Rcpp::Named("covariance") = wrap_matrix(mode.covariance),
                            Rcpp::Named("is_converged") = mode.is_converged);
}

// A model that has R functions must run on one thread.
// [[Rcpp::export(rng = false)]]
SEXP cpp_create_regression_chains(const Rcpp::List& model, const Rcpp::List& mode,
                                  const Rcpp::NumericVector& seeds, bool portable) {
  const auto posterior = read_posterior(model, portable);
  return glue::create_chain_set(seeds, [&](std::uint64_t seed) {
    return regression::create_chain(posterior, read_vector(mode["location"]),
                                    read_matrix(mode["covariance"]), seed);
  });
}
