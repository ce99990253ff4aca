#include "singular_bounds.h"

#include <algorithm>
#include <cmath>

namespace bayesieve::integrals {
namespace {

// Each panel is a quarter as far from the bound as the last. The innermost ends at 2^-22 of the
// distance from the mode, which a difference quotient can still resolve.
constexpr int kPanelsPerBound = 11;
constexpr double kMaxTermRatio = 0.999;
constexpr double kTolerance = 1e-5;
constexpr std::size_t kMaxPanelCount = 100;

// The point between the mode and `declared_bound` at which the density becomes zero. That may be
// the declared bound itself, or infinite.
double find_bound(const LogDensity& log_density, const IntegrationTransform& transform,
                  double declared_bound) {
  constexpr int kStepCount = 32;
  double inside = transform.location;
  double outside = declared_bound;
  Values x;
  for (int exponent = -4; exponent <= 12; ++exponent) {
    const double offset = std::ldexp(transform.scale, exponent);
    if (offset < std::abs(outside - inside))
      x.push_back(inside + std::copysign(offset, outside - inside));
  }
  for (int iteration = 0; iteration < 12; ++iteration) {
    const Values values = x.empty() ? x : log_density(x);
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (!std::isfinite(values[i])) {
        outside = x[i];
        break;
      }
      inside = x[i];
    }
    if (std::isinf(outside)) break;
    x.clear();
    for (int step = 1; step < kStepCount; ++step)
      x.push_back(inside + (outside - inside) * step / kStepCount);
  }
  return outside;
}

// The sum of the terms after `last` in a geometric series. It is infinite if they do not decrease.
double sum_remaining_terms(double previous, double last) {
  const double ratio = last / previous;
  if (!(ratio > 0)) return 0;
  return ratio < kMaxTermRatio ? last * ratio / (1 - ratio) : HUGE_VAL;
}

// `edges` approach a bound. The error of the series falls by about a quarter with each panel, so a
// third of the change that the last panel makes is added, and serves as the error estimate.
void add_remainder(const IntegrationTransform& transform, const Values& edges,
                   const TermFunction& compute_terms, const Values& error_scales,
                   QuadratureResult& result) {
  Values lower;
  Values upper;
  for (std::size_t i = edges.size() - 3; i < edges.size(); ++i) {
    lower.push_back(std::min(edges[i - 1], edges[i]));
    upper.push_back(std::max(edges[i - 1], edges[i]));
  }
  const QuadratureRule rule(transform, lower, upper);
  const std::vector<Values> columns = compute_terms(rule);
  double max_error = 0;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const auto get_term = [&](std::size_t i) { return rule.integrate_panel(columns[j], i).value; };
    if (!(std::abs(get_term(2)) > 1e-9 * error_scales[j])) continue;
    const double remainder = sum_remaining_terms(get_term(1), get_term(2));
    const double correction =
        (get_term(2) + remainder - sum_remaining_terms(get_term(0), get_term(1))) / 3;
    if (std::isfinite(correction)) result.integrals[j] += remainder + correction;
    max_error = std::max(
        max_error, std::isfinite(correction) ? std::abs(correction) / error_scales[j] : HUGE_VAL);
  }
  result.error += max_error;
}

}  // namespace

std::optional<QuadratureResult> integrate_to_singular_bounds(
    const LogDensity& log_density, const IntegrationTransform& transform,
    const TermFunction& compute_terms, const ErrorScaleFunction& compute_error_scales) {
  const SupportTransform& declared = transform.support_transform;
  if (declared.is_discrete) return std::nullopt;
  const auto compute_x = [&](double t) {
    return declared.invert_transform(transform.invert_transform(t));
  };
  const IntegrationTransform linear = {
      {{-HUGE_VAL, HUGE_VAL}, false}, compute_x(0), compute_x(0.5) - compute_x(-0.5)};
  Values edges = build_initial_edges(linear);
  std::vector<Values> bound_edges;
  for (const double declared_bound : {declared.support.lower, declared.support.upper}) {
    const double bound = find_bound(log_density, linear, declared_bound);
    if (std::isinf(bound)) continue;
    Values& added = bound_edges.emplace_back();
    for (int i = 1; i <= kPanelsPerBound; ++i)
      added.push_back(linear.apply_transform(bound + std::ldexp(linear.location - bound, -2 * i)));
    const double limit = added.back();
    for (double& edge : edges) edge = limit < 0 ? std::max(edge, limit) : std::min(edge, limit);
    edges.insert(edges.end(), added.begin(), added.end());
  }
  sort_unique_values(edges);
  if (bound_edges.empty() || edges.size() < 2) return std::nullopt;
  QuadratureResult result = integrate_adaptively(linear, edges, compute_terms, compute_error_scales,
                                                 kTolerance, kMaxPanelCount);
  const Values error_scales = compute_error_scales(result.integrals);
  for (const Values& added : bound_edges)
    add_remainder(linear, added, compute_terms, error_scales, result);
  return result;
}

}  // namespace bayesieve::integrals
