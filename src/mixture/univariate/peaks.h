#ifndef BAYESIEVE_MIXTURE_UNIVARIATE_PEAKS_H
#define BAYESIEVE_MIXTURE_UNIVARIATE_PEAKS_H

#include <vector>

#include "../../data/likelihood_term.h"
#include "draws.h"

namespace bayesieve::mixture::univariate {

// One normal for each well-separated peak of the bounded, disjoint `terms`. The weights sum to one.
std::vector<WeightedNormal> fit_separate_peaks(std::vector<LikelihoodTerm> terms);

}  // namespace bayesieve::mixture::univariate

#endif
