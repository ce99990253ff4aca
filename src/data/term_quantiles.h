#ifndef BAYESIEVE_DATA_TERM_QUANTILES_H
#define BAYESIEVE_DATA_TERM_QUANTILES_H

#include <vector>

#include "likelihood_term.h"

namespace bayesieve {

// Interpolates between the quartiles of each term, and takes a half-line as its endpoint. The
// quantiles are NaN if no term has a finite endpoint.
std::vector<double> estimate_term_quantiles(const std::vector<LikelihoodTerm>& terms,
                                            std::vector<double> probabilities);

}  // namespace bayesieve

#endif
