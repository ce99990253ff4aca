#ifndef BAYESIEVE_TIES_DISPERSION_H
#define BAYESIEVE_TIES_DISPERSION_H

#include "grids.h"
#include "sites.h"

namespace bayesieve::ties {

// The log likelihood ratio that the probability of a success exceeds `probability`.
double compute_binomial_evidence(double success_count, double count, double probability);

// The variance of a typical observation's site count, relative to a Poisson count, and at least
// one. Sites on the coarse grids are left out. If rows were copied, this is about the number of
// copies.
double estimate_dispersion(const Sites& sites, const GridMixture& grids);

// Whether most observations are at a site whose adjacent cells are both occupied.
bool is_saturated(const Sites& sites, double step);

// Whether the counts on the finest grid vary far more than Poisson counts, and independently of
// their neighbours, as they would not under a rough density.
bool has_white_noise(const Sites& sites, const GridMixture& grids);

}  // namespace bayesieve::ties

#endif
