#ifndef BAYESIEVE_TIES_EXCESS_H
#define BAYESIEVE_TIES_EXCESS_H

#include <vector>

#include "grids.h"
#include "sites.h"

// A density acts on neighbourhoods, and recording acts on single values. So the count of a site is
// attributed to the recording only as far as no density through its neighbours' counts explains it.

namespace bayesieve::ties {

// The prediction for a single site is never more precise than 10%, nor that for many than 3%.
constexpr double kMaxSiteShape = 100;
constexpr double kMaxPooledShape = 1000;
// Minus the log prior odds that many sites have an excess.
constexpr double kWidespreadPenalty = 8;

// The count and exposure of a site or a range, or their sums over several.
struct Tally {
  double count = 0;
  double exposure = 0;

  Tally& operator+=(const Tally& other) {
    count += other.count;
    exposure += other.exposure;
    return *this;
  }
};

inline Tally tally_between(const Sites& sites, const GridMixture& grids, double a, double b) {
  const auto [lower, upper] = std::minmax(a, b);
  return {sites.count_between(lower, upper), grids.compute_exposure_between(lower, upper)};
}

// A negative binomial prediction of a count.
struct Prediction {
  double mean;
  double shape;
};

// Continues any rise from the `outer` range to the `inner` one, as the flank of a peak would.
Prediction predict_count(double exposure, const Tally& inner, const Tally& outer, double max_shape);

// The log likelihood ratio that a positive `count` is the prediction times a Pareto factor.
double compute_excess_evidence(double count, const Prediction& prediction);

struct Excess {
  // The tied sites that an atom explains best, by decreasing count.
  std::vector<std::size_t> atoms;
  // Whether too many sites have an excess for a few atoms or narrow peaks to explain.
  bool is_widespread = false;
};

Excess find_excess(const Sites& sites, const GridMixture& grids);

}  // namespace bayesieve::ties

#endif
