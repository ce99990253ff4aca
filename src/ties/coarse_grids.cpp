#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "dispersion.h"
#include "excess.h"
#include "grids.h"

namespace bayesieve::ties {
namespace {

constexpr std::size_t kMaxGridCount = 6;
constexpr std::size_t kMaxScoredPoints = 300;
// Minus the log prior odds of a grid. One point counts for at most this, since it may be an atom.
constexpr double kGridPenalty = 7;
// An empty cell beside this many values counts against a grid.
constexpr double kMinCountBesideHole = 40;
constexpr double kMinPooledEvidence = 2;
constexpr std::array kTrialProbabilities = {0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 0.98};

// The points of `grid` among the bulk of the data.
std::vector<double> list_grid_points(const Sites& sites, const Grid& grid) {
  const double first = std::ceil((sites.compute_quantile(0.005) - grid.origin) / grid.width - 0.25);
  const double last = std::floor((sites.compute_quantile(0.995) - grid.origin) / grid.width + 0.25);
  std::vector<double> points;
  if (last - first < kMaxScoredPoints) {
    for (int i = 0; i <= last - first; ++i)
      points.push_back(grid.origin + (first + i) * grid.width);
    return points;
  }
  // Offsets from the quantiles choose points among the data, whatever their own counts are.
  for (std::size_t i = 0; i < kMaxScoredPoints; ++i) {
    const double quantile =
        sites.compute_quantile((static_cast<double>(i) + 0.5) / kMaxScoredPoints);
    const double index = std::round((quantile - grid.origin) / grid.width) + (i % 2 == 0 ? 2 : -2);
    points.push_back(grid.origin + index * grid.width);
  }
  std::sort(points.begin(), points.end());
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return points;
}

// The smallest radius of at least `radius` that cuts no site.
double align_radius(const GridMixture& grids, double radius) {
  return grids.step > 0 ? (std::floor(radius / grids.step + 1e-6) + 0.5) * grids.step
                        : 1.001 * radius;
}

Tally tally_point(const Sites& sites, const GridMixture& grids, const Grid& grid, double point) {
  const double tolerance = grids.get_tolerance(grid);
  return {sites.count_between(point - tolerance, point + tolerance), grids.compute_exposure(point)};
}

struct Candidate {
  Grid grid;
  // The log likelihood ratio at each point, and its sum.
  std::vector<double> gains;
  double total_gain = 0;
};

// The likelihood is that of the fraction of each cell's count that is on its grid point, which
// hardly depends on the density.
Candidate score_grid(const Sites& sites, const GridMixture& grids, Grid grid) {
  const double radius = align_radius(grids, grid.width / 2);
  struct Cell {
    double centre_count;
    double other_count;
    double odds;
  };
  std::vector<Cell> cells;
  std::size_t hole_count = 0;
  for (const double point : list_grid_points(sites, grid)) {
    const Tally centre = tally_point(sites, grids, grid, point);
    const Tally cell = tally_between(sites, grids, point - radius, point + radius);
    const double odds = std::clamp(cell.exposure / centre.exposure - 1, 1e-6, 1e6);
    if (cell.count > 0) {
      cells.push_back({centre.count, cell.count - centre.count, odds});
    } else if (sites.count_between(point - 3 * radius, point + 3 * radius) >= kMinCountBesideHole) {
      ++hole_count;
    }
  }
  Candidate best = {grid, {}, 0};
  for (const double probability : kTrialProbabilities) {
    grid.probability = probability;
    Candidate candidate = {grid, {}, 0};
    const double log_complement = std::log1p(-probability);
    for (const Cell& cell : cells) {
      candidate.gains.push_back(cell.centre_count * std::log1p(probability * cell.odds) +
                                cell.other_count * log_complement);
      candidate.total_gain += candidate.gains.back();
    }
    // The likelihood is log-concave in the probability.
    if (candidate.total_gain <= best.total_gain) break;
    best = std::move(candidate);
  }
  best.gains.insert(best.gains.end(), hole_count, -kGridPenalty);
  return best;
}

// The evidence that remains if any point may be an atom, and the counts are overdispersed. The best
// point is left out, as it may have set the origin. Among exact values another has set the width.
double compute_robust_evidence(const Candidate& candidate, double step, double dispersion) {
  const bool is_exact = step < 1e-6 * candidate.grid.width;
  std::vector<double> gains = candidate.gains;
  std::sort(gains.begin(), gains.end());
  double evidence = 0;
  for (std::size_t i = 0; i + (is_exact ? 2 : 1) < gains.size(); ++i) {
    evidence += std::clamp(gains[i] / dispersion, -kGridPenalty, kGridPenalty);
  }
  return evidence;
}

// Whether the grid points' total count exceeds what evenly spaced peaks of any width would give.
bool has_pooled_excess(const Sites& sites, const GridMixture& grids, const Grid& grid) {
  const std::vector<double> points = list_grid_points(sites, grid);
  const double margin = grids.get_tolerance(grid);
  for (const double radius : {grids.step, grid.width / 32, grid.width / 8}) {
    if (radius < grids.step || radius == 0) continue;
    const double edge = align_radius(grids, radius);
    Tally centre;
    Tally inner;
    Tally outer;
    for (const double point : points) {
      centre += tally_point(sites, grids, grid, point);
      for (const double side : {-1.0, 1.0}) {
        inner += tally_between(sites, grids, point + side * margin, point + side * edge);
        outer +=
            tally_between(sites, grids, point + side * edge, point + side * (2 * edge - margin));
      }
    }
    const Prediction prediction = predict_count(centre.exposure, inner, outer, kMaxPooledShape);
    if (compute_excess_evidence(centre.count, prediction) < kMinPooledEvidence) return false;
  }
  return true;
}

// Whether one unit may hold this many of another: a product of twos and fives, times at most one
// three, or the seven days of a week.
bool is_round_multiple(double multiple) {
  if (multiple < 1.5 || multiple > 1e15 || std::abs(multiple - std::round(multiple)) > 0.1)
    return false;
  std::int64_t remainder = std::llround(multiple);
  if (remainder == 7) return true;
  for (const int factor : {2, 5}) {
    while (remainder % factor == 0) remainder /= factor;
  }
  return remainder <= 3;
}

// Grids through pairs of frequent sites, and their usual subdivisions.
std::vector<Grid> list_candidate_grids(const Sites& sites, const GridMixture& grids) {
  std::vector<Grid> candidates;
  const auto add_candidate = [&](double width, double origin) {
    const double multiple = grids.step > 0 ? width / grids.step : 2;
    if (!is_round_multiple(multiple)) return;
    if (grids.step > 0) width = std::round(multiple) * grids.step;
    const auto is_same = [&](const Grid& grid) {
      return std::abs(grid.width / width - 1) < 1e-6 && grids.is_on_grid(grid, origin);
    };
    const auto is_aligned = [&](const Grid& grid) {
      return grids.is_on_grid(grid, origin) || grids.is_on_grid({width, origin, 0}, grid.origin);
    };
    if (std::all_of(grids.coarse.begin(), grids.coarse.end(), is_aligned) &&
        std::none_of(candidates.begin(), candidates.end(), is_same) &&
        std::none_of(grids.coarse.begin(), grids.coarse.end(), is_same)) {
      candidates.push_back({width, origin, 0});
    }
  };
  const std::vector<std::size_t> frequent = sites.list_most_frequent(6);
  for (std::size_t i = 0; i < frequent.size() && sites.get_count(frequent[i]) >= 2; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const double origin = sites.get_value(frequent[j]);
      const double distance = std::abs(sites.get_value(frequent[i]) - origin);
      for (const double divisor : {1, 2, 3, 4, 5, 10, 20, 100}) {
        add_candidate(distance / divisor, origin);
      }
    }
  }
  return candidates;
}

// Expectation maximisation, over the sites of the coarse grids.
void fit_probabilities(const Sites& sites, GridMixture& grids) {
  // Sites on the same set of grids have the same exposure, so their counts are summed.
  std::vector<double> counts(std::size_t{1} << grids.coarse.size());
  std::vector<double> values(counts.size());
  for (std::size_t site = 0; site < sites.size(); ++site) {
    std::size_t set = 0;
    for (const Grid& grid : grids.coarse) {
      set = 2 * set + (grids.is_on_grid(grid, sites.get_value(site)) ? 1 : 0);
    }
    counts[set] += sites.get_count(site);
    values[set] = sites.get_value(site);
  }
  for (int iteration = 0; iteration < 100; ++iteration) {
    const GridMixture previous = grids;
    for (Grid& grid : grids.coarse) {
      double count = 0;
      for (std::size_t set = 1; set < counts.size(); ++set) {
        if (counts[set] == 0) continue;
        count += counts[set] * previous.compute_grid_exposure(grid, values[set]) /
                 previous.compute_exposure(values[set]);
      }
      grid.probability = std::max(count / sites.get_total_count(), 1e-12);
    }
  }
}

// Without the constant.
double compute_log_normal(double error, double variance) {
  return -(std::log(variance) + error * error / variance) / 2;
}

// Adds the most likely grid that passes both tests, and returns whether there was one.
bool add_grid(const Sites& sites, GridMixture& grids) {
  std::vector<Candidate> candidates;
  for (const Grid& grid : list_candidate_grids(sites, grids)) {
    Candidate candidate = score_grid(sites, grids, grid);
    if (compute_robust_evidence(candidate, grids.step, 1) > kGridPenalty) {
      candidates.push_back(std::move(candidate));
    }
  }
  std::stable_sort(
      candidates.begin(), candidates.end(),
      [](const Candidate& a, const Candidate& b) { return a.total_gain > b.total_gain; });
  for (const Candidate& candidate : candidates) {
    GridMixture extended = grids;
    for (Grid& grid : extended.coarse) grid.probability *= 1 - candidate.grid.probability;
    extended.coarse.push_back(candidate.grid);
    // Points of an accepted grid are already known not to be peaks.
    const bool is_nested = grids.is_on_coarse_grid(candidate.grid.origin) &&
                           grids.is_on_coarse_grid(candidate.grid.origin + candidate.grid.width);
    if ((is_nested || has_pooled_excess(sites, grids, candidate.grid)) &&
        compute_robust_evidence(candidate, grids.step, estimate_dispersion(sites, extended)) >
            kGridPenalty) {
      fit_probabilities(sites, extended);
      grids = std::move(extended);
      return true;
    }
  }
  return false;
}

}  // namespace

bool has_uneven_heaps(const Sites& sites, const GridMixture& grids) {
  // The variance of the error in a point's log odds, if the mixture holds and if it does not.
  constexpr double kFitVariance = 1 / kMaxSiteShape;
  constexpr double kMisfitVariance = 0.25;
  double evidence = 0;
  for (const Grid& grid : grids.coarse) {
    const double radius = align_radius(grids, grid.width / 2);
    for (const double point : list_grid_points(sites, grid)) {
      const Tally centre = tally_point(sites, grids, grid, point);
      const Tally cell = tally_between(sites, grids, point - radius, point + radius);
      const double expected = cell.count * centre.exposure / cell.exposure;
      const double other_count = cell.count - centre.count;
      const double other_expected = cell.count - expected;
      if (std::min(expected, other_expected) < 5) continue;
      const double error =
          std::log((centre.count + 0.5) / expected * other_expected / (other_count + 0.5));
      const double variance = 1 / expected + 1 / other_expected;
      evidence += std::min(compute_log_normal(error, variance + kMisfitVariance) -
                               compute_log_normal(error, variance + kFitVariance),
                           kGridPenalty);
    }
  }
  return evidence > kWidespreadPenalty;
}

GridMixture fit_grid_mixture(const Sites& sites, double step) {
  GridMixture grids = {step, {}};
  for (std::size_t count = 0; count < kMaxGridCount; ++count) {
    if (!add_grid(sites, grids)) break;
  }
  // A grid may have stood in for a coarser one that was added later.
  const auto is_unused = [&](const Grid& grid) {
    return grid.probability < std::max(1 / sites.get_total_count(), 1e-3);
  };
  grids.coarse.erase(std::remove_if(grids.coarse.begin(), grids.coarse.end(), is_unused),
                     grids.coarse.end());
  return grids;
}

}  // namespace bayesieve::ties
