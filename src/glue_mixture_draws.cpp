#include <algorithm>
#include <cmath>

#include "glue_draws.h"
#include "math/log_densities.h"
#include "mixture/univariate/quantiles.h"

namespace glue = bayesieve::glue;
namespace univariate = bayesieve::mixture::univariate;

namespace {

std::vector<univariate::DrawView> read_draws(const Rcpp::List& draws) {
  const Rcpp::NumericVector values = draws["values"];
  const Rcpp::IntegerVector lengths = draws["lengths"];
  // Values of another type would be converted to a copy, which the views would outlive.
  glue::check_fit_integrity(TYPEOF(draws["values"]) == REALSXP);
  std::vector<univariate::DrawView> views;
  const double* start = values.begin();
  for (const int size : lengths) {
    views.push_back({start, static_cast<std::size_t>(size)});
    glue::check_fit_integrity(size > 0 && size <= values.end() - start &&
                              views.back().has_valid_size());
    start += size;
  }
  return views;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_evaluate_mixture(const Rcpp::List& draws, const std::vector<double>& points,
                                         const std::string& quantity_name, int thread_count,
                                         bool portable) {
  const auto views = read_draws(draws);
  const bayesieve::Quantity quantity = glue::parse_quantity(quantity_name);
  const auto prepare_tile = [&](std::size_t first, std::size_t end) {
    std::vector<double> tile(points.data() + first, points.data() + end);
    tile.resize(bayesieve::simd::pad_size(tile.size()), tile.back());
    return [&, tile](std::size_t draw) {
      std::vector<double> values;
      evaluate_draw(views[draw], quantity, tile, glue::select_routines(portable), values);
      return values;
    };
  };
  // Narrow tiles divide the work among threads when all draws are averaged into one.
  return glue::tabulate_draws(views.size(), points.size(), views.size() == 1 ? 64 : 256,
                              thread_count, prepare_tile);
}

// `probabilities` are increasing, and at most one half.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_compute_mixture_quantiles(const Rcpp::List& draws,
                                                  const Rcpp::NumericVector& probabilities,
                                                  bool upper_tail,
                                                  const Rcpp::NumericVector& support,
                                                  int thread_count, bool portable) {
  std::vector<univariate::TailProbability> targets;
  for (const double probability : probabilities) {
    const double z_score = R::qnorm(probability, 0, 1, 1, 0);
    targets.push_back(
        {probability, z_score, std::exp(bayesieve::compute_log_normal_density(z_score))});
  }
  const bayesieve::Interval range = glue::read_interval(support);
  const auto tail = upper_tail ? bayesieve::Quantity::kSurvival : bayesieve::Quantity::kCdf;
  const auto views = read_draws(draws);
  // The search would turn NaN into a bound of the support.
  glue::check_fit_integrity(range.lower < range.upper &&
                            std::all_of(views.begin(), views.end(), [](univariate::DrawView view) {
                              return !std::isnan(view.get_component(0).weight);
                            }));
  const auto prepare_tile = [&](std::size_t first, std::size_t end) {
    return [&, tile = std::vector(targets.data() + first, targets.data() + end)](std::size_t draw) {
      return compute_tail_quantiles(views[draw], range, tail, tile,
                                    glue::select_routines(portable));
    };
  };
  return glue::tabulate_draws(views.size(), targets.size(), views.size() == 1 ? 32 : 512,
                              thread_count, prepare_tile);
}
