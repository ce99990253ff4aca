#include "peaks.h"

#include <algorithm>
#include <cmath>

namespace bayesieve {

double find_mode(const std::vector<double>& points, const std::vector<double>& densities) {
  const auto max_index = static_cast<std::size_t>(
      std::max_element(densities.begin(), densities.end()) - densities.begin());
  if (max_index == 0 || max_index + 1 == points.size()) return points[max_index];
  const double left_width = points[max_index] - points[max_index - 1];
  const double right_width = points[max_index + 1] - points[max_index];
  const double left_gradient =
      std::log(densities[max_index] / densities[max_index - 1]) / left_width;
  const double right_gradient =
      std::log(densities[max_index] / densities[max_index + 1]) / right_width;
  const double shift = (left_gradient * right_width - right_gradient * left_width) /
                       (2 * (left_gradient + right_gradient));
  return points[max_index] + (std::isfinite(shift) ? shift : 0);
}

std::size_t count_peaks(const std::vector<double>& points, const std::vector<double>& densities,
                        double min_excess_mass) {
  const std::size_t last = points.size() - 1;
  std::vector<std::size_t> minima = {0};
  for (std::size_t i = 1; i < last; ++i) {
    if (densities[i] < densities[i - 1] && densities[i] <= densities[i + 1]) minima.push_back(i);
  }
  minima.push_back(last);
  // An endpoint counts as lower than any minimum, as there is no peak beyond it to merge with.
  const auto get_boundary_density = [&](std::size_t i) {
    return i == 0 || i == last ? -1 : densities[i];
  };
  const auto compute_excess_mass = [&](std::size_t peak) {
    const double level =
        std::max(get_boundary_density(minima[peak]), get_boundary_density(minima[peak + 1]));
    double mass = 0;
    for (std::size_t i = minima[peak]; i < minima[peak + 1]; ++i) {
      mass += (points[i + 1] - points[i]) *
              std::max((densities[i] + densities[i + 1]) / 2 - level, 0.0);
    }
    return mass;
  };
  std::vector<double> excess_masses(minima.size() - 1);
  for (std::size_t peak = 0; peak < excess_masses.size(); ++peak) {
    excess_masses[peak] = compute_excess_mass(peak);
  }
  while (excess_masses.size() > 1) {
    const auto smallest =
        std::min_element(excess_masses.begin(), excess_masses.end()) - excess_masses.begin();
    if (excess_masses[smallest] >= min_excess_mass) break;
    const auto removed =
        smallest +
        (get_boundary_density(minima[smallest]) > get_boundary_density(minima[smallest + 1]) ? 0
                                                                                             : 1);
    minima.erase(minima.begin() + removed);
    excess_masses.erase(excess_masses.begin() + removed);
    excess_masses[removed - 1] = compute_excess_mass(removed - 1);
  }
  return minima.size() - 1;
}

}  // namespace bayesieve
