#include "glue.h"
#include "math/integrals/divergence.h"
#include "math/integrals/information.h"
#include "math/integrals/quadrature_grid.h"

namespace glue = bayesieve::glue;
namespace integrals = bayesieve::integrals;
using integrals::QuadratureGrid;
using integrals::Values;

namespace {

integrals::LogDensity wrap_log_density(const Rcpp::Function& callback) {
  return [&callback](const Values& x) { return glue::read_log_densities(callback(x), x.size()); };
}

QuadratureGrid read_quadrature_grid(const Rcpp::NumericVector& log_densities) {
  const auto axis_sizes = Rcpp::as<std::vector<int>>(log_densities.attr("dim"));
  const bool is_in_range = std::all_of(log_densities.begin(), log_densities.end(),
                                       [](double value) { return value <= 0 && value > -1e9; });
  if (!is_in_range || axis_sizes.size() > QuadratureGrid::kMaxDimension ||
      *std::min_element(axis_sizes.begin(), axis_sizes.end()) < QuadratureGrid::kStencilSize) {
    Rcpp::stop("The fit is corrupt: its quadrature grid has invalid dimensions or log densities.");
  }
  return {log_densities.begin(), axis_sizes};
}

}  // namespace

// Returns the location and the scale, or an empty vector if no mass is found.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_find_integration_transform(const Rcpp::Function& log_density,
                                                   const Rcpp::NumericVector& support,
                                                   bool is_discrete,
                                                   const std::vector<double>& hints) {
  const auto transform = integrals::find_integration_transform(
      wrap_log_density(log_density), {glue::read_interval(support), is_discrete}, hints);
  return transform ? Values{transform->location, transform->scale} : Values{};
}

// For each row of `theta` and `supports`, returns a row with the InformationStatus, the total mass
// and the column-major information matrix.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_integrate_information(const Rcpp::Function& log_density,
                                              const Rcpp::NumericMatrix& theta,
                                              const Rcpp::NumericMatrix& parameter_ranges,
                                              const Rcpp::NumericMatrix& supports, bool is_discrete,
                                              double tolerance) {
  const auto call_log_density = [&](const Values& x, const Values& parameters) {
    return glue::read_log_densities(log_density(x, parameters), x.size());
  };
  integrals::ParametricModel model = {call_log_density, {}};
  for (int j = 0; j < parameter_ranges.ncol(); ++j)
    model.parameter_ranges.push_back({parameter_ranges(0, j), parameter_ranges(1, j)});
  const auto read_row = glue::make_row_reader(theta);
  Rcpp::NumericMatrix results(theta.nrow(), 2 + theta.ncol() * theta.ncol());
  for (int i = 0; i < theta.nrow(); ++i) {
    const integrals::Information information = integrals::integrate_information(
        model, read_row(i), {{supports(i, 0), supports(i, 1)}, is_discrete}, tolerance);
    Values result = {static_cast<double>(information.status), information.total_mass};
    result.insert(result.end(), information.matrix.begin(), information.matrix.end());
    std::copy(result.begin(), result.end(), results.row(i).begin());
  }
  return results;
}

// Returns the divergence and the integrals of the two densities.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_integrate_divergence(const Rcpp::Function& first_log_density,
                                             const Rcpp::Function& second_log_density, double alpha,
                                             const Rcpp::NumericVector& support, bool is_discrete,
                                             const std::vector<double>& breaks) {
  const integrals::Divergence divergence = integrals::integrate_divergence(
      wrap_log_density(first_log_density), wrap_log_density(second_log_density), alpha,
      {glue::read_interval(support), is_discrete}, breaks);
  return {divergence.value, divergence.first_mass, divergence.second_mass};
}

// [[Rcpp::export(rng = false)]]
double cpp_compute_divergence_integrand(double log_first, double log_second, double alpha) {
  return integrals::compute_divergence_integrand(log_first, log_second, alpha);
}

// Each row of `positions` holds zero-based, fractional indices into the array `log_densities`.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_interpolate_grid(const Rcpp::NumericVector& log_densities,
                                         const Rcpp::NumericMatrix& positions) {
  const QuadratureGrid grid = read_quadrature_grid(log_densities);
  Values values(positions.nrow());
  for (int i = 0; i < positions.nrow(); ++i) {
    QuadratureGrid::Position position{};
    for (int d = 0; d < positions.ncol(); ++d) position.at(d) = positions(i, d);
    values[i] = grid.interpolate_log_density(position);
  }
  return values;
}

// Returns a row of zero-based, fractional indices for each draw.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_sample_grid(const Rcpp::NumericVector& log_densities, int draw_count,
                                    double seed) {
  const QuadratureGrid grid = read_quadrature_grid(log_densities);
  const auto draws = grid.sample_positions(draw_count, static_cast<std::uint64_t>(seed));
  Rcpp::NumericMatrix positions(draw_count, Rf_length(log_densities.attr("dim")));
  for (int i = 0; i < draw_count; ++i)
    std::copy_n(draws[i].begin(), positions.ncol(), positions.row(i).begin());
  return positions;
}
