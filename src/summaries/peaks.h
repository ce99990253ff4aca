#ifndef BAYESIEVE_SUMMARIES_PEAKS_H
#define BAYESIEVE_SUMMARIES_PEAKS_H

#include <cstddef>
#include <vector>

namespace bayesieve {

// Each function takes `densities` at increasing `points`.

// The vertex of the parabola through the largest log density and its two neighbours.
double find_mode(const std::vector<double>& points, const std::vector<double>& densities);

// Counts the peaks with at least `min_excess_mass` above the higher of their two adjacent minima.
// Smaller peaks merge across that minimum, the smallest first, until at least one remains.
std::size_t count_peaks(const std::vector<double>& points, const std::vector<double>& densities,
                        double min_excess_mass);

}  // namespace bayesieve

#endif
