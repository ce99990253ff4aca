#include <memory>
#include <utility>

#include "glue_design.h"
#include "series/chain.h"

namespace glue = bayesieve::glue;
namespace series = bayesieve::series;
using glue::read_design;
using series::Values;

namespace {

series::Data read_series_data(const Rcpp::List& model, bool portable) {
  series::Data data = {
      read_design(model["rule"], portable), Rcpp::as<Values>(model["basis_sums"]), {}};
  data.integral_terms = glue::read_integral_terms(model["node_ranges"], data.design);
  data.basis_sums.resize(data.design.get_coefficient_count());
  return data;
}

series::LaplaceFit fit_series_laplace(const Rcpp::List& model, const series::Data& data) {
  const Rcpp::NumericMatrix sd_matrix = model["sds"];
  std::vector<Values> sds;
  for (int setting = 0; setting < sd_matrix.ncol(); ++setting) {
    sds.emplace_back(sd_matrix.column(setting).begin(), sd_matrix.column(setting).end());
    sds.back().resize(data.design.get_coefficient_count());
  }
  auto initial_coefficients = Rcpp::as<Values>(model["start"]);
  initial_coefficients.resize(data.design.get_coefficient_count());
  const std::size_t initial_setting = Rcpp::as<std::size_t>(model["setting"]) - 1;
  return series::fit_laplace(data, sds, initial_setting % sds.size(), initial_coefficients,
                             Rcpp::checkUserInterrupt);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_series_laplace(const Rcpp::List& model, bool portable) {
  const series::LaplaceFit laplace = fit_series_laplace(model, read_series_data(model, portable));
  Values log_evidences;
  for (const series::NormalApproximation& setting : laplace.settings) {
    log_evidences.push_back(setting.log_evidence);
  }
  return Rcpp::List::create(
      Rcpp::Named("mode") = laplace.mode, Rcpp::Named("information") = laplace.information,
      Rcpp::Named("log_evidences") = log_evidences,
      Rcpp::Named("log_evidence") = series::approximate_log_evidence(laplace));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_create_series_chains(const Rcpp::List& model, const Rcpp::NumericVector& seeds,
                              bool portable) {
  series::Data data = read_series_data(model, portable);
  series::LaplaceFit laplace = fit_series_laplace(model, data);
  const auto shared_model = std::make_shared<const series::Model>(series::Model{
      std::move(data), std::move(laplace), Rcpp::as<std::size_t>(model["grid_row_count"]),
      read_design(model["monitored_points"], portable), read_design(model["nodes"], portable)});
  return glue::create_chain_set(
      seeds, [&](std::uint64_t seed) { return series::make_chain(shared_model, seed); });
}
