#ifndef BAYESIEVE_TIES_RECORDING_H
#define BAYESIEVE_TIES_RECORDING_H

#include <cstddef>
#include <vector>

#include "count_pattern.h"
#include "grids.h"
#include "sites.h"

// The model of how values were recorded. Each is an atom, or is rounded to one of a few grids
// (Heitjan and Rubin, 1990). If those leave widespread excess counts, one further cause is chosen.

namespace bayesieve::ties {

struct Recording {
  std::vector<double> atoms;
  GridMixture grids;
  Cause cause = Cause::kNone;
  // For uneven copies, the number of observations that are worth one independent value.
  double dispersion = 1;
};

// Censored observations have no site, but show that a continuous part exists.
Recording fit_recording(const Sites& sites, std::size_t max_atom_count, std::size_t interval_count);

}  // namespace bayesieve::ties

#endif
