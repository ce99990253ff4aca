#include <algorithm>
#include <cmath>
#include <utility>

#include "glue_draws.h"
#include "math/piecewise/polynomial.h"

namespace glue = bayesieve::glue;
using bayesieve::kPanelNodeCount;

namespace {

// A view of an R vector that workers may read.
struct DoubleSpan {
  const double* begin;
  const double* end;

  std::size_t size() const { return static_cast<std::size_t>(end - begin); }
};

std::vector<DoubleSpan> read_spans(const Rcpp::List& vectors) {
  std::vector<DoubleSpan> spans;
  for (SEXP vector : vectors) {
    glue::check_fit_integrity(TYPEOF(vector) == REALSXP);
    spans.push_back({REAL(vector), REAL(vector) + Rf_xlength(vector)});
  }
  return spans;
}

bayesieve::PiecewisePolynomial read_polynomial(const Rcpp::NumericVector& breaks,
                                               const Rcpp::NumericMatrix& coefficients) {
  return {breaks.begin(), coefficients.begin(), static_cast<std::size_t>(coefficients.ncol()),
          static_cast<std::size_t>(coefficients.nrow())};
}

}  // namespace

// A panel's `positions` and `weights`, and the matrix from values there to coefficients.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_get_panel_rule() {
  Rcpp::NumericMatrix to_coefficients(kPanelNodeCount, kPanelNodeCount);
  for (std::size_t node = 0; node < kPanelNodeCount; ++node) {
    std::copy_n(bayesieve::kLagrangeCoefficients[node].begin(), kPanelNodeCount,
                &to_coefficients(0, node));
  }
  return Rcpp::List::create(Rcpp::Named("positions") = bayesieve::kNodePositions,
                            Rcpp::Named("weights") = bayesieve::kNodeWeights,
                            Rcpp::Named("to_coefficients") = to_coefficients);
}

// A column for each panel. `points` must be sorted.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_compute_panel_moments(const std::vector<double>& edges,
                                              const Rcpp::NumericVector& points,
                                              const Rcpp::NumericVector& weights) {
  Rcpp::NumericMatrix moments(kPanelNodeCount, static_cast<int>(edges.size() - 1));
  const double* point = points.begin();
  const double* weight = weights.begin();
  for (int panel = 0; panel < moments.ncol(); ++panel) {
    const double* end = panel + 1 == moments.ncol()
                            ? points.end()
                            : std::lower_bound(point, points.end(), edges[panel + 1]);
    const auto point_count = static_cast<std::size_t>(end - point);
    const auto sums = bayesieve::compute_panel_moments({edges[panel], edges[panel + 1]}, point,
                                                       weight, point_count);
    point += point_count;
    weight += point_count;
    std::copy(sums.begin(), sums.end(), &moments(0, panel));
  }
  return moments;
}

// `draws` has `log_densities`, and either one set of `edges` for each or one for all.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_evaluate_piecewise_distribution(
    const Rcpp::List& draws, const Rcpp::NumericVector& values,
    const Rcpp::NumericVector& distances_to_upper, const std::string& quantity_name,
    int thread_count) {
  const std::vector<DoubleSpan> log_densities = read_spans(draws["log_densities"]);
  std::vector<DoubleSpan> edges = read_spans(draws["edges"]);
  glue::check_fit_integrity(edges.size() == 1 || edges.size() == log_densities.size());
  if (edges.size() == 1) edges.resize(log_densities.size(), DoubleSpan(edges[0]));
  for (std::size_t i = 0; i < log_densities.size(); ++i) {
    const std::size_t piece_count = edges[i].size() - 1;
    glue::check_fit_integrity(edges[i].size() > 1 &&
                              (log_densities[i].size() == piece_count ||
                               log_densities[i].size() == piece_count * kPanelNodeCount));
  }
  const std::vector<bayesieve::BoundedPoint> points =
      glue::read_bounded_points(values, distances_to_upper);
  const bayesieve::Quantity quantity = glue::parse_quantity(quantity_name);
  const auto prepare_draw = [&](std::size_t draw) {
    bayesieve::PiecewiseLogDensity log_density = {
        {edges[draw].begin, edges[draw].end}, {log_densities[draw].begin, log_densities[draw].end}};
    return [&, distribution = bayesieve::PiecewiseDistribution(std::move(log_density))](
               std::size_t i) { return distribution.evaluate_quantity(quantity, points[i]); };
  };
  return glue::tabulate_pointwise(log_densities.size(), points.size(), 1U << 17U, thread_count,
                                  prepare_draw);
}

// The `values` at the points, and the one-based indices of those outside the pieces, `uncovered`.
// With `scale` "log_odds" the polynomial takes the log odds of the points, and with "log" it gives
// the log of the values. Both conversions are slow in R.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_evaluate_piecewise_polynomial(const Rcpp::NumericVector& breaks,
                                             const Rcpp::NumericMatrix& coefficients,
                                             const Rcpp::NumericVector& points,
                                             const std::string& scale, int thread_count) {
  constexpr std::size_t kBatchSize = 8192;
  const auto size = static_cast<std::size_t>(points.size());
  const bayesieve::PiecewisePolynomial polynomial = read_polynomial(breaks, coefficients);
  Rcpp::NumericVector values(Rcpp::no_init(points.size()));
  const double* all_points = points.begin();
  double* all_values = values.begin();
  const auto evaluate_batch = [&](std::size_t first, std::size_t end) {
    const std::size_t count = end - first;
    double* out = all_values + first;
    std::copy_n(all_points + first, count, out);
    if (scale == "log_odds") {
      std::for_each(out, out + count, [](double& p) { p = std::log(p / (1 - p)); });
    }
    evaluate_polynomial(polynomial, out, count, out);
    if (scale == "log") {
      std::for_each(out, out + count, [](double& value) { value = std::exp(value); });
    }
  };
  bayesieve::run_batches(size, kBatchSize, thread_count, evaluate_batch, Rcpp::checkUserInterrupt);
  std::vector<double> uncovered_indices;
  for (std::size_t i = 0; i < size; ++i) {
    if (std::isnan(all_values[i])) uncovered_indices.push_back(static_cast<double>(i + 1));
  }
  return Rcpp::List::create(Rcpp::Named("values") = values,
                            Rcpp::Named("uncovered") = uncovered_indices);
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_invert_piecewise_polynomial(const Rcpp::NumericVector& breaks,
                                                    const Rcpp::NumericMatrix& coefficients,
                                                    std::vector<double> values) {
  for (double& value : values) {
    value = invert_polynomial(read_polynomial(breaks, coefficients), value);
  }
  return values;
}
