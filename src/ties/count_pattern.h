#ifndef BAYESIEVE_TIES_COUNT_PATTERN_H
#define BAYESIEVE_TIES_COUNT_PATTERN_H

#include "grids.h"
#include "sites.h"

namespace bayesieve::ties {

// The causes of ties that grids and atoms leave unexplained.
enum class Cause {
  kNone,
  // Each site stands for the interval between its neighbours.
  kUnevenGrid,
  // Values were grouped into classes of unknown limits.
  kTable,
  // Values were moved to nearby popular sites.
  kHeaps,
  // Each site is one value, which was copied.
  kCopies,
  // Values were copied, and a site may hold several or have more copies where they are dense.
  kUnevenCopies
};

// Chooses the cause that best predicts each site's log count from the other sites.
Cause choose_cause(const Sites& sites, const GridMixture& grids);

}  // namespace bayesieve::ties

#endif
