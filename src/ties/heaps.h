#ifndef BAYESIEVE_TIES_HEAPS_H
#define BAYESIEVE_TIES_HEAPS_H

#include <vector>

#include "../data/likelihood_term.h"
#include "sites.h"

namespace bayesieve::ties {

struct SpreadHeaps {
  // A cell for each site, sorted and disjoint, with its fraction of the total weight.
  std::vector<LikelihoodTerm> cells;
  // The median distance over which a weight is spread.
  double radius;
  // The total weight at which sampling error equals the misfit that remains after smoothing.
  double max_weight;
};

// Returns the `weights` of the sites to the neighbourhoods that they were gathered from, by
// diffusion over about the distance between comparable heaps. No weight crosses an empty region,
// or the limits `lower` and `upper`.
SpreadHeaps spread_heaps(const Sites& sites, const double* weights, double lower, double upper);

}  // namespace bayesieve::ties

#endif
