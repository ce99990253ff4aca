#include <algorithm>
#include <cmath>

#include "glue.h"
#include "summaries/bands.h"
#include "summaries/basins.h"
#include "summaries/peaks.h"

namespace {

std::vector<double> copy_column(const Rcpp::NumericMatrix& draws, int column) {
  const double* first = draws.begin() + static_cast<R_xlen_t>(column) * draws.nrow();
  return {first, first + draws.nrow()};
}

bool has_nan(const std::vector<double>& values) {
  return std::any_of(values.begin(), values.end(), [](double value) { return std::isnan(value); });
}

}  // namespace

// The lower and upper limit for each column. `level_or_rank` is an envelope rank if `simultaneous`,
// and otherwise a credible level.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_compute_band(const Rcpp::NumericMatrix& draws, double level_or_rank,
                                     bool simultaneous) {
  Rcpp::NumericMatrix limits(draws.ncol(), 2);
  const auto compute_limits =
      simultaneous ? bayesieve::compute_envelope : bayesieve::compute_central_interval;
  for (int column = 0; column < draws.ncol(); ++column) {
    std::vector<double> values = copy_column(draws, column);
    const auto band = values.empty() || has_nan(values) ? bayesieve::Interval{NA_REAL, NA_REAL}
                                                        : compute_limits(values, level_or_rank);
    limits(column, 0) = band.lower;
    limits(column, 1) = band.upper;
  }
  return limits;
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_compute_envelope_ranks(const Rcpp::NumericMatrix& draws) {
  std::vector<double> envelope_ranks(draws.nrow(), R_NegInf);
  for (int column = 0; column < draws.ncol(); ++column) {
    const std::vector<double> values = copy_column(draws, column);
    if (!has_nan(values)) bayesieve::update_envelope_ranks(values, envelope_ranks);
  }
  return envelope_ranks;
}

// For each row of densities, the mode and the number of peaks.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_find_peaks(const Rcpp::NumericMatrix& draws,
                                   const std::vector<double>& points, double min_excess_mass) {
  Rcpp::NumericMatrix peaks(draws.nrow(), 2);
  for (int draw = 0; draw < draws.nrow(); ++draw) {
    const std::vector<double> densities(draws.row(draw).begin(), draws.row(draw).end());
    peaks(draw, 0) = bayesieve::find_mode(points, densities);
    peaks(draw, 1) =
        static_cast<double>(bayesieve::count_peaks(points, densities, min_excess_mass));
  }
  return peaks;
}

// A label for each of the consecutive cells, which is equal for those under one mode.
// [[Rcpp::export(rng = false)]]
std::vector<int> cpp_label_basins(const std::vector<double>& densities,
                                  const std::vector<double>& masses, double min_prominence,
                                  bool is_circular) {
  std::vector<bayesieve::BasinNode> nodes;
  std::vector<bayesieve::Saddle> saddles;
  for (std::size_t cell = 0; cell < densities.size(); ++cell) {
    nodes.push_back({densities[cell], masses.at(cell)});
    const std::size_t next = (cell + 1) % densities.size();
    if (next > 0 || is_circular)
      saddles.push_back({cell, next, std::min(densities[cell], densities[next])});
  }
  const std::vector<std::size_t> labels = bayesieve::merge_basins(nodes, saddles, min_prominence);
  return {labels.begin(), labels.end()};
}
