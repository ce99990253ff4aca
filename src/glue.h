// Conversions that several glue files need.
#ifndef BAYESIEVE_GLUE_H
#define BAYESIEVE_GLUE_H

#include <Rcpp/Lightest>
#include <string>
#include <vector>

#include "data/likelihood_term.h"
#include "math/interval.h"
#include "sampling/chain_set.h"
#include "simd/routines.h"

namespace bayesieve::glue {

using ChainsPointer = Rcpp::XPtr<ChainSet>;

template <typename CreateChain>
ChainsPointer create_chain_set(const Rcpp::NumericVector& seeds, CreateChain create_chain) {
  std::vector<std::unique_ptr<Chain>> chains;
  for (const double seed : seeds) chains.push_back(create_chain(static_cast<std::uint64_t>(seed)));
  return ChainsPointer(new ChainSet(std::move(chains)));
}

inline const simd::Routines& select_routines(bool portable) {
  return portable ? simd::get_portable_routines() : simd::get_widest_routines();
}

inline Interval read_interval(const Rcpp::NumericVector& endpoints) {
  return {endpoints.at(0), endpoints.at(1)};
}

// The `result` of an R log density function at `point_count` points.
inline std::vector<double> read_log_densities(SEXP result, std::size_t point_count) {
  auto log_densities = Rcpp::as<std::vector<double>>(result);
  if (log_densities.size() != point_count) {
    Rcpp::stop("A density function returned %d values for %d points.", log_densities.size(),
               point_count);
  }
  return log_densities;
}

// Returns a function from a row index to that row. It does not call R, so workers may use it.
inline auto make_row_reader(const Rcpp::NumericMatrix& matrix) {
  const auto row_count = static_cast<std::size_t>(matrix.nrow());
  return [elements = matrix.begin(), row_count, column_count = matrix.ncol()](std::size_t row) {
    std::vector<double> values(column_count);
    for (std::size_t column = 0; column < values.size(); ++column) {
      values[column] = elements[column * row_count + row];
    }
    return values;
  };
}

inline std::vector<LikelihoodTerm> read_likelihood_terms(const Rcpp::List& columns,
                                                         const char* weight_name = "weight") {
  const Rcpp::NumericVector lower = columns["lower"];
  const Rcpp::NumericVector upper = columns["upper"];
  const Rcpp::NumericVector weight = columns[weight_name];
  std::vector<LikelihoodTerm> terms;
  terms.reserve(lower.size());
  for (R_xlen_t i = 0; i < lower.size(); ++i) terms.push_back({lower[i], upper[i], weight[i]});
  return terms;
}

}  // namespace bayesieve::glue

#endif
