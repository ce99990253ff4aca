#include "heaps.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace bayesieve::ties {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// A normal kernel with this sd, relative to the spacing of heaps, leaves a ripple below 1%.
constexpr double kRadiusPerSpacing = 0.6;
constexpr int kDiffusionStepCount = 12;

// Halfway to each neighbour, except across a gap that is long relative to both the local spacing of
// the sites and the `radii`.
std::vector<LikelihoodTerm> build_cells(const Sites& sites, const std::vector<double>& radii) {
  constexpr std::size_t kSpan = 16;
  const std::size_t last = sites.size() - 1;
  const auto compute_spacing = [&](std::size_t a, std::size_t b) {
    return a == b ? kInfinity
                  : (sites.get_value(b) - sites.get_value(a)) / static_cast<double>(b - a);
  };
  std::vector<LikelihoodTerm> cells(sites.size());
  for (std::size_t site = 0; site < last; ++site) {
    const double gap = sites.get_gap(site);
    const double spacing = std::min(compute_spacing(site - std::min(site, kSpan), site),
                                    compute_spacing(site + 1, std::min(site + 1 + kSpan, last)));
    const double half_max_gap = std::max(12 * spacing, std::min(radii[site], radii[site + 1]) / 5);
    const bool is_bridged = gap <= 2 * half_max_gap;
    cells[site].upper = sites.get_value(site) + (is_bridged ? gap : half_max_gap) / 2;
    cells[site + 1].lower =
        is_bridged ? cells[site].upper : sites.get_value(site + 1) - half_max_gap / 2;
  }
  cells[0].lower = 2 * sites.get_value(0) - cells[0].upper;
  cells[last].upper = 2 * sites.get_value(last) - cells[last].lower;
  return cells;
}

// The distance from `site` to the nearest site of comparable count, but at most a few times that
// within which one side holds its count.
double measure_heap_spacing(const Sites& sites, std::size_t site) {
  const double count = sites.get_count(site);
  double spacing = kInfinity;
  for (const bool is_upwards : {false, true}) {
    double passed_count = 0;
    for (std::size_t other = site; is_upwards ? other + 1 < sites.size() : other > 0;) {
      other = is_upwards ? other + 1 : other - 1;
      passed_count += sites.get_count(other);
      const double distance = std::abs(sites.get_value(other) - sites.get_value(site));
      if (passed_count > count) spacing = std::min(spacing, 5 * distance);
      if (sites.get_count(other) > 0.6 * count) spacing = std::min(spacing, distance);
      if (distance >= spacing) break;
    }
  }
  return spacing;
}

// Small heaps cluster too, at scales that their own counts do not show. So the diffusion spans a
// fraction of the data that grows with the large heaps, and shrinks in the tails.
std::vector<double> compute_min_radii(const Sites& sites) {
  const double total = sites.get_total_count();
  const double large_count = sites.get_count(sites.list_most_frequent(2).back());
  const double max_span = std::clamp(2.5 * large_count, 0.02 * total, 0.08 * total);
  std::vector<double> radii(sites.size());
  for (std::size_t site = 0; site < sites.size(); ++site) {
    const double below = sites.sum_counts(0, site);
    const double above = sites.sum_counts(site + 1, sites.size());
    const double span = std::min({max_span, below / 2, above / 2});
    const double value = sites.get_value(site);
    radii[site] = std::min(value - sites.get_value(sites.find_at_level(below - span)),
                           sites.get_value(sites.find_at_level(total - above + span)) - value);
  }
  return radii;
}

// The sd of the diffusion at each site: the largest that a heap within reach needs.
std::vector<double> compute_radii(const Sites& sites) {
  const double tail_spacing = (sites.compute_quantile(0.95) - sites.compute_quantile(0.05)) / 4;
  // Equal to `tail_spacing` for a normal, but smaller in the narrow bulk of a skewed sample.
  const double bulk_spacing = 0.8 * (sites.compute_quantile(0.7) - sites.compute_quantile(0.3));
  const double median = sites.compute_quantile(0.5);
  std::vector<double> radii = compute_min_radii(sites);
  for (std::size_t heap = 0; heap < sites.size(); ++heap) {
    const double count = sites.get_count(heap);
    if (count < 2) continue;
    const double offset = std::abs(sites.get_value(heap) - median);
    const double max_spacing =
        bulk_spacing > 0 ? std::min(tail_spacing, bulk_spacing + offset / 2) : tail_spacing;
    const double radius =
        kRadiusPerSpacing * std::min(measure_heap_spacing(sites, heap), max_spacing);
    // A small heap in a sparse tail must not reach the bulk.
    const double level = sites.sum_counts(0, heap) + count / 2;
    const std::size_t last = sites.find_at_level(level + 12 * count);
    for (std::size_t site = sites.find_at_level(level - 12 * count); site <= last; ++site) {
      const double distance = std::abs(sites.get_value(site) - sites.get_value(heap));
      radii[site] = std::max(radii[site], std::min(radius, 1.5 * radius - distance / 4));
    }
  }
  return radii;
}

// Implicit steps of the heat equation, which conserve the integral of `heights` over the cells.
// `conductances[i]` joins cell i to the next, in the units of `widths`.
void diffuse(const std::vector<double>& widths, const std::vector<double>& conductances,
             std::vector<double>& heights) {
  const std::size_t size = widths.size();
  // Gaussian elimination, arranged to have no subtraction: `loads` are the pivots minus the
  // conductances.
  std::vector<double> loads = widths;
  std::vector<double> factors(size);
  for (std::size_t i = 0; i + 1 < size; ++i) {
    factors[i] = conductances[i] / (loads[i] + conductances[i]);
    loads[i + 1] += factors[i] * loads[i];
  }
  for (int step = 0; step < kDiffusionStepCount; ++step) {
    double carried = 0;
    for (std::size_t i = 0; i < size; ++i) {
      heights[i] = heights[i] * widths[i] + carried;
      carried = factors[i] * heights[i];
    }
    double next = 0;
    for (std::size_t i = size; i-- > 0;) {
      next = heights[i] = heights[i] / (loads[i] + conductances[i]) + factors[i] * next;
    }
  }
}

// The sample size at which a normal kernel estimate's chi-squared error equals that of `ratios`.
double compute_equivalent_count(const std::vector<LikelihoodTerm>& cells,
                                const std::vector<double>& radii,
                                const std::vector<double>& ratios) {
  constexpr double kSquaredKernelIntegral = 0.282;
  double error = 0;
  double radius_count = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    error += cells[i].weight * std::pow(ratios[i] - 1, 2);
    radius_count += std::min((cells[i].upper - cells[i].lower) / radii[i], 1.0);
  }
  return kSquaredKernelIntegral * radius_count / error;
}

}  // namespace

SpreadHeaps spread_heaps(const Sites& sites, const double* weights, double lower, double upper) {
  const std::size_t size = sites.size();
  const std::vector<double> radii = compute_radii(sites);
  std::vector<LikelihoodTerm> cells = build_cells(sites, radii);
  cells.front().lower = std::max(cells.front().lower, lower);
  cells.back().upper = std::min(cells.back().upper, upper);
  std::vector<double> widths(size);
  std::vector<double> heights(size);
  std::vector<double> conductances(size);
  const double unit = sites.get_gap(size / 2 - 1);
  for (std::size_t i = 0; i < size; ++i) {
    widths[i] = std::max((cells[i].upper - cells[i].lower) / unit, 1e-100);
    heights[i] = weights[i] / widths[i];
    if (i + 1 < size && cells[i].upper == cells[i + 1].lower) {
      const double radius = std::min(radii[i], radii[i + 1]);
      conductances[i] = radius / sites.get_gap(i) * (radius / unit) / (2 * kDiffusionStepCount);
    }
  }
  // The smoothed ratio of the data to an estimate corrects its bias (Jones, Linton and Nielsen,
  // 1995).
  const std::vector<double> recorded = heights;
  const auto compute_ratios = [&] {
    std::vector<double> ratios(size);
    for (std::size_t i = 0; i < size; ++i) ratios[i] = recorded[i] / heights[i];
    diffuse(widths, conductances, ratios);
    return ratios;
  };
  diffuse(widths, conductances, heights);
  const std::vector<double> corrections = compute_ratios();
  double total = 0;
  for (std::size_t i = 0; i < size; ++i) {
    heights[i] *= corrections[i];
    total += cells[i].weight = heights[i] * widths[i];
  }
  for (LikelihoodTerm& cell : cells) cell.weight /= total;
  return {cells, radii[sites.find_at_level(sites.get_total_count() / 2)],
          compute_equivalent_count(cells, radii, compute_ratios())};
}

}  // namespace bayesieve::ties
