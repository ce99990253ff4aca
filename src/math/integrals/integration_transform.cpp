#include "integration_transform.h"

#include <algorithm>
#include <cmath>

namespace bayesieve::integrals {
namespace {

// Values of y, logarithmically spaced on both sides of zero.
Values build_search_points(SupportTransform support_transform, double points_per_decade) {
  const bool is_identity = support_transform.is_identity();
  Values points = {0};
  const auto step_count = static_cast<int>((is_identity ? 27 : 4) * points_per_decade);
  for (int step = 0; step <= step_count; ++step) {
    const double magnitude = std::pow(10, (is_identity ? -12 : -1) + step / points_per_decade);
    points.insert(points.end(), {-magnitude, magnitude});
  }
  if (is_identity) points.insert(points.end(), {-1e100, -1e50, -1e20, 1e20, 1e50, 1e100});
  return points;
}

// Refines the grid `y` around its maximum, until several equal steps span the interval in which the
// log density is within one of the maximum.
std::optional<IntegrationTransform> locate_mode(const LogDensity& log_density,
                                                SupportTransform support_transform, Values y) {
  constexpr int kStepCount = 24;
  const bool is_discrete = support_transform.is_discrete;
  const Interval range = support_transform.compute_resolved_range(1e-13);
  std::optional<IntegrationTransform> transform;
  for (int iteration = 0; iteration < 24; ++iteration) {
    for (double& value : y)
      value = std::clamp(is_discrete ? std::round(value) : value, range.lower, range.upper);
    sort_unique_values(y);
    Values x = y;
    for (double& value : x) value = support_transform.invert_transform(value);
    Values log_densities = log_density(x);
    for (std::size_t i = 0; i < x.size(); ++i) {
      log_densities[i] = std::isfinite(log_densities[i])
                             ? log_densities[i] + support_transform.compute_log_jacobian(x[i])
                             : -HUGE_VAL;
    }
    const auto mode = static_cast<std::size_t>(
        std::max_element(log_densities.begin(), log_densities.end()) - log_densities.begin());
    if (log_densities[mode] == -HUGE_VAL) break;
    const double threshold = log_densities[mode] - 1;
    std::size_t first = mode;
    std::size_t last = mode;
    while (first > 0 && log_densities[first] > threshold) --first;
    while (last + 1 < y.size() && log_densities[last] > threshold) ++last;
    const double lower = y[first];
    const double width = y[last] - lower;
    transform = {support_transform, y[mode], width / 2.5};
    if (is_discrete && transform->scale < 4)
      return IntegrationTransform{support_transform, transform->location, 4};
    if ((iteration > 0 && last - first > 4) ||
        transform->scale < 1e-14 * std::abs(transform->location))
      break;
    y = {transform->location};
    for (int step = 0; step <= kStepCount; ++step) y.push_back(lower + width * step / kStepCount);
  }
  return transform;
}

}  // namespace

double IntegrationTransform::apply_transform(double y) const {
  return std::asinh(std::clamp((y - location) / scale, -1e300, 1e300));
}

double IntegrationTransform::invert_transform(double t) const {
  return location + scale * std::sinh(t);
}

double IntegrationTransform::compute_jacobian(double y) const {
  return std::hypot(scale, y - location);
}

std::optional<IntegrationTransform> find_integration_transform(const LogDensity& log_density,
                                                               SupportTransform support_transform,
                                                               const Values& hints) {
  Values points = build_search_points(support_transform, support_transform.is_identity() ? 1 : 3);
  for (const double hint : hints) {
    if (hint > support_transform.support.lower && hint < support_transform.support.upper)
      points.push_back(support_transform.apply_transform(hint));
  }
  if (const auto transform = locate_mode(log_density, support_transform, points)) return transform;
  // A density that is not computed on the log scale underflows a few dozen standard deviations from
  // its mode, so only a fine grid finds it.
  return locate_mode(log_density, support_transform, build_search_points(support_transform, 400));
}

void sort_unique_values(Values& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace bayesieve::integrals
