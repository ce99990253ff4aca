#ifndef BAYESIEVE_SUMMARIES_BANDS_H
#define BAYESIEVE_SUMMARIES_BANDS_H

#include <vector>

#include "../math/interval.h"

namespace bayesieve {

// Each function takes the draws at one point, and may reorder them. No draw is NaN.

// The central interval, with quantiles as R's default type defines them.
Interval compute_central_interval(std::vector<double>& draws, double level);

// A simultaneous band is an envelope of order statistics (Besag, Green, Higdon and Mengersen,
// 1995). An `envelope_rank` of -k runs from the kth smallest draw to the kth largest. A positive
// one scales the whole range about the median by that factor, for when the draws are too few or too
// irregular for any order statistic to give the coverage.
Interval compute_envelope(std::vector<double>& draws, double envelope_rank);

// Raises each draw's entry in `envelope_ranks` to the smallest rank at which the envelope of the
// other draws contains it at this point.
void update_envelope_ranks(const std::vector<double>& draws, std::vector<double>& envelope_ranks);

}  // namespace bayesieve

#endif
