// Conversions that glue_series.cpp and glue_smooth.cpp share.
#ifndef BAYESIEVE_GLUE_DESIGN_H
#define BAYESIEVE_GLUE_DESIGN_H

#include "glue.h"
#include "series/design.h"

namespace bayesieve::glue {

inline series::Design read_design(const Rcpp::List& design, bool portable) {
  return {Rcpp::as<series::Values>(design["offset"]), Rcpp::as<series::Values>(design["basis"]),
          select_routines(portable)};
}

// `lower` and `upper` are half-open ranges of zero-based node indices.
inline std::vector<series::IntegralTerm> read_integral_terms(const Rcpp::List& columns,
                                                             const series::Design& design) {
  std::vector<series::IntegralTerm> integral_terms;
  for (const auto& [lower, upper, signed_weight] : read_likelihood_terms(columns, "coefficient")) {
    if (!(lower >= 0 && lower < upper && upper <= static_cast<double>(design.get_point_count()))) {
      Rcpp::stop("The fit's model is corrupt: a range of quadrature nodes is out of bounds.");
    }
    integral_terms.push_back(
        {static_cast<std::size_t>(lower), static_cast<std::size_t>(upper), signed_weight});
  }
  return integral_terms;
}

}  // namespace bayesieve::glue

#endif
