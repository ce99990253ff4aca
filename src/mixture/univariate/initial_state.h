#ifndef BAYESIEVE_MIXTURE_UNIVARIATE_INITIAL_STATE_H
#define BAYESIEVE_MIXTURE_UNIVARIATE_INITIAL_STATE_H

#include "../../sampling/random.h"
#include "draws.h"
#include "model.h"

namespace bayesieve::mixture::univariate {

// The separate peaks of local terms, if there are too many for warm-up to find. Otherwise none.
std::vector<WeightedNormal> find_initial_peaks(const Model& model);

// A state with the `peaks`, or with a component near every term. `model` must outlive it.
NormalState sample_initial_state(const Model& model, const std::vector<WeightedNormal>& peaks,
                                 Random& random);

}  // namespace bayesieve::mixture::univariate

#endif
