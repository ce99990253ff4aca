#include <array>

#include "glue.h"
#include "ties/heaps.h"
#include "ties/noise.h"
#include "ties/recording.h"

namespace ties = bayesieve::ties;

// [[Rcpp::export(rng = false)]]
double cpp_measure_noise(const Rcpp::NumericVector& values) {
  return ties::measure_noise(values.begin(), values.size());
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_recording(const std::vector<double>& values, const std::vector<double>& counts,
                             int max_atom_count, int interval_count) {
  const ties::Sites sites(values, counts);
  const ties::Recording recording = ties::fit_recording(sites, max_atom_count, interval_count);
  const std::array causes = {"none", "uneven grid", "table", "heaps", "copies", "uneven copies"};
  std::vector<double> width, origin, probability;
  for (const ties::Grid& grid : recording.grids.coarse) {
    width.push_back(grid.width);
    origin.push_back(grid.origin);
    probability.push_back(grid.probability);
  }
  return Rcpp::List::create(
      Rcpp::Named("atoms") = recording.atoms, Rcpp::Named("step") = recording.grids.step,
      Rcpp::Named("grids") =
          Rcpp::List::create(Rcpp::Named("width") = width, Rcpp::Named("origin") = origin,
                             Rcpp::Named("probability") = probability),
      Rcpp::Named("dispersion") = recording.dispersion,
      Rcpp::Named("cause") = causes.at(static_cast<std::size_t>(recording.cause)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_spread_heaps(const std::vector<double>& values, const std::vector<double>& counts,
                            const Rcpp::NumericVector& weights, double lower_limit,
                            double upper_limit) {
  const ties::SpreadHeaps heaps =
      ties::spread_heaps({values, counts}, weights.begin(), lower_limit, upper_limit);
  std::vector<double> lower, upper, fraction;
  for (const bayesieve::LikelihoodTerm& cell : heaps.cells) {
    lower.push_back(cell.lower);
    upper.push_back(cell.upper);
    fraction.push_back(cell.weight);
  }
  return Rcpp::List::create(Rcpp::Named("lower") = lower, Rcpp::Named("upper") = upper,
                            Rcpp::Named("fraction") = fraction,
                            Rcpp::Named("radius") = heaps.radius,
                            Rcpp::Named("max_weight") = heaps.max_weight);
}

// A row for each of `values`, and a column for each of the coarse `grids`.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_compute_grid_exposures(const Rcpp::NumericVector& values, double step,
                                               const Rcpp::DataFrame& grids) {
  const Rcpp::NumericVector width = grids["width"], origin = grids["origin"],
                            probability = grids["probability"];
  const ties::GridMixture mixture = {step, {}};
  Rcpp::NumericMatrix exposures(static_cast<int>(values.size()), grids.nrow());
  for (int column = 0; column < exposures.ncol(); ++column) {
    const ties::Grid grid = {width[column], origin[column], probability[column]};
    for (int row = 0; row < exposures.nrow(); ++row) {
      exposures(row, column) = mixture.compute_grid_exposure(grid, values[row]);
    }
  }
  return exposures;
}
