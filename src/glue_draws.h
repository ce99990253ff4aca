// Conversions and parallel loops for the glue files that evaluate draws.
#ifndef BAYESIEVE_GLUE_DRAWS_H
#define BAYESIEVE_GLUE_DRAWS_H

#include <algorithm>
#include <array>

#include "glue.h"
#include "summaries/piecewise_distribution.h"
#include "summaries/quantity.h"

namespace bayesieve::glue {

inline Quantity parse_quantity(const std::string& quantity_name) {
  constexpr std::array kNames = {"density", "log_density", "cdf", "survival", "quantile"};
  return static_cast<Quantity>(std::find(kNames.begin(), kNames.end(), quantity_name) -
                               kNames.begin());
}

inline void check_fit_integrity(bool is_valid) {
  if (!is_valid) Rcpp::stop("The fit's draws are corrupt.");
}

inline std::vector<BoundedPoint> read_bounded_points(
    const Rcpp::NumericVector& values, const Rcpp::NumericVector& distances_to_upper) {
  std::vector<BoundedPoint> points;
  points.reserve(values.size());
  for (R_xlen_t i = 0; i < values.size(); ++i) {
    points.push_back({values[i], distances_to_upper.at(i)});
  }
  return points;
}

// A list of the draws' `edges`, and a list of their `log_densities`.
inline Rcpp::List wrap_log_densities(const std::vector<PiecewiseLogDensity>& draws) {
  Rcpp::List edges(draws.size());
  Rcpp::List log_densities(draws.size());
  for (R_xlen_t i = 0; i < edges.size(); ++i) {
    edges[i] = draws[i].edges;
    log_densities[i] = draws[i].log_densities;
  }
  return Rcpp::List::create(Rcpp::Named("edges") = edges,
                            Rcpp::Named("log_densities") = log_densities);
}

// Fills a matrix of draws by points in parallel, in tiles of at most `tile_width` points.
// `prepare_tile(first, end)` returns a function from a draw to its values at those points.
template <typename PrepareTile>
Rcpp::NumericMatrix tabulate_draws(std::size_t draw_count, std::size_t point_count,
                                   std::size_t tile_width, int thread_count,
                                   PrepareTile prepare_tile) {
  constexpr std::size_t kTileHeight = 32;
  Rcpp::NumericMatrix out(
      Rcpp::no_init(static_cast<int>(draw_count), static_cast<int>(point_count)));
  double* elements = out.begin();
  const std::size_t tiles_per_row = (point_count + tile_width - 1) / tile_width;
  const std::size_t tiles_per_column = (draw_count + kTileHeight - 1) / kTileHeight;
  const auto fill_tile = [&](std::size_t tile, const StopCheck& /*should_stop*/) {
    const std::size_t first_draw = tile / tiles_per_row * kTileHeight;
    const std::size_t first = tile % tiles_per_row * tile_width;
    const std::size_t end = std::min(first + tile_width, point_count);
    const auto evaluate_draw = prepare_tile(first, end);
    for (std::size_t draw = first_draw; draw < std::min(first_draw + kTileHeight, draw_count);
         ++draw) {
      const std::vector<double> values = evaluate_draw(draw);
      for (std::size_t i = first; i < end; ++i) elements[i * draw_count + draw] = values[i - first];
    }
  };
  run_tasks(tiles_per_column * tiles_per_row, thread_count, fill_tile, Rcpp::checkUserInterrupt);
  return out;
}

// The same where points share no work. `prepare_draw(draw)` returns a function from the index of a
// point to the draw's value there.
template <typename PrepareDraw>
Rcpp::NumericMatrix tabulate_pointwise(std::size_t draw_count, std::size_t point_count,
                                       std::size_t tile_width, int thread_count,
                                       PrepareDraw prepare_draw) {
  const auto prepare_tile = [&](std::size_t first, std::size_t end) {
    return [&, first, end](std::size_t draw) {
      const auto evaluate_point = prepare_draw(draw);
      std::vector<double> values(end - first);
      for (std::size_t i = first; i < end; ++i) values[i - first] = evaluate_point(i);
      return values;
    };
  };
  return tabulate_draws(draw_count, point_count, tile_width, thread_count, prepare_tile);
}

}  // namespace bayesieve::glue

#endif
