#ifndef BAYESIEVE_TIES_GRIDS_H
#define BAYESIEVE_TIES_GRIDS_H

#include <algorithm>
#include <cmath>
#include <vector>

#include "sites.h"

namespace bayesieve::ties {

// The points origin + k * width, to which a value is rounded with the given `probability`.
struct Grid {
  double width;
  double origin;
  double probability;
};

// A value is rounded to one of the `coarse` grids, or else to the finest one, whose `step` is zero
// for exact values. The expected count of a site is the local rate of values times its exposure.
struct GridMixture {
  double step = 0;
  std::vector<Grid> coarse;

  double get_finest_probability() const {
    double probability = 1;
    for (const Grid& grid : coarse) probability -= grid.probability;
    return std::max(probability, 1e-9);
  }

  // Half the width of a site on `grid`.
  double get_tolerance(const Grid& grid) const { return std::max(step / 2, 1e-6 * grid.width); }

  bool is_on_grid(const Grid& grid, double value) const {
    return std::abs(std::remainder(value - grid.origin, grid.width)) < get_tolerance(grid);
  }

  bool is_on_coarse_grid(double value) const {
    return std::any_of(coarse.begin(), coarse.end(),
                       [&](const Grid& grid) { return is_on_grid(grid, value); });
  }

  // What `grid` adds to the exposure of a site at `value`.
  double compute_grid_exposure(const Grid& grid, double value) const {
    return is_on_grid(grid, value) ? grid.probability * grid.width : 0;
  }

  double compute_exposure(double value) const {
    double exposure = get_finest_probability() * step;
    for (const Grid& grid : coarse) exposure += compute_grid_exposure(grid, value);
    return exposure;
  }

  double compute_exposure_between(double lower, double upper) const {
    double exposure = get_finest_probability() * (upper - lower);
    for (const Grid& grid : coarse) {
      exposure += grid.probability * grid.width *
                  (std::floor((upper - grid.origin) / grid.width) -
                   std::floor((lower - grid.origin) / grid.width));
    }
    return exposure;
  }
};

// The step of the coarsest grid that holds nearly all the sites, or zero if none does. Only their
// positions are read.
double find_finest_step(const Sites& sites);

// Whether the coarse grids' probabilities vary from point to point, so that the mixture misfits.
bool has_uneven_heaps(const Sites& sites, const GridMixture& grids);

// Adds coarse grids for as long as one improves the likelihood of the counts.
GridMixture fit_grid_mixture(const Sites& sites, double step);

}  // namespace bayesieve::ties

#endif
