#include "adaptive_quadrature.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace bayesieve::integrals {
namespace {

struct Panel {
  double lower;
  double upper;
  std::vector<PanelIntegral> integrals;
  double scaled_error;
};

QuadratureResult sum_panels(const std::vector<Panel>& panels, const Values& edges,
                            SupportTransform support_transform) {
  const std::size_t integral_count = panels.front().integrals.size();
  const Interval bounds =
      support_transform.is_discrete ? support_transform.support : Interval{-HUGE_VAL, HUGE_VAL};
  QuadratureResult result = {Values(integral_count), 0, Values(integral_count)};
  for (const Panel& panel : panels) {
    const bool is_tail = (panel.lower == edges.front() && std::isinf(bounds.lower)) ||
                         (panel.upper == edges.back() && std::isinf(bounds.upper));
    for (std::size_t j = 0; j < integral_count; ++j) {
      result.integrals[j] += panel.integrals[j].value;
      result.tail_contributions[j] += is_tail ? panel.integrals[j].value : 0;
    }
  }
  return result;
}

}  // namespace

Values build_initial_edges(const IntegrationTransform& transform) {
  constexpr std::array kEdgeMagnitudes = {0.0, 0.8,  1.5,  2.1,  2.7,  3.5,   4.5,   6.0,
                                          8.5, 12.0, 18.0, 30.0, 60.0, 120.0, 240.0, 700.0};
  const SupportTransform& support_transform = transform.support_transform;
  // QuadratureRule extrapolates the density beyond the resolved range of a log or a logit.
  const Interval range = support_transform.is_identity()
                             ? support_transform.compute_resolved_range(0)
                             : Interval{-1e8, 1e8};
  const double last_edge = range.upper + (support_transform.is_discrete ? 1 : 0);
  Values edges;
  for (const double magnitude : kEdgeMagnitudes) {
    for (const double t : {-magnitude, magnitude}) {
      const double y = std::clamp(transform.invert_transform(t), range.lower, last_edge);
      edges.push_back(support_transform.is_discrete ? std::round(y) : transform.apply_transform(y));
    }
  }
  sort_unique_values(edges);
  return edges;
}

Values trim_edges(const IntegrationTransform& transform, const Values& edges,
                  const LogDensity& log_density) {
  const Values log_terms = QuadratureRule(transform, edges).compute_log_terms(log_density);
  // exp(-36) is about the machine epsilon.
  const double threshold = *std::max_element(log_terms.begin(), log_terms.end()) - 36;
  const auto is_negligible = [&](std::size_t panel_index) {
    return log_terms[panel_index] < threshold && log_terms[panel_index + 1] < threshold;
  };
  std::size_t first = 0;
  std::size_t last = edges.size() - 2;
  while (first < last && is_negligible(first)) ++first;
  while (first < last && is_negligible(last)) --last;
  return {&edges[first], &edges[last] + 2};
}

QuadratureResult integrate_adaptively(const IntegrationTransform& transform, const Values& edges,
                                      const TermFunction& compute_terms,
                                      const ErrorScaleFunction& compute_error_scales,
                                      double tolerance, std::size_t max_panel_count) {
  std::vector<Panel> panels;
  // The edges of the panels that are not yet evaluated.
  Values lower(edges.begin(), edges.end() - 1);
  Values upper(edges.begin() + 1, edges.end());
  QuadratureResult result = {};
  while (!lower.empty()) {
    const QuadratureRule rule(transform, lower, upper);
    const std::vector<Values> columns = compute_terms(rule);
    for (std::size_t i = 0; i < lower.size(); ++i) {
      panels.push_back({lower[i], upper[i], {}, 0});
      for (const Values& column : columns)
        panels.back().integrals.push_back(rule.integrate_panel(column, i));
    }
    result = sum_panels(panels, edges, transform.support_transform);
    const Values error_scales = compute_error_scales(result.integrals);
    double max_error = 0;
    for (Panel& panel : panels) {
      panel.scaled_error = 0;
      for (std::size_t j = 0; j < error_scales.size(); ++j) {
        panel.scaled_error =
            std::max(panel.scaled_error, panel.integrals[j].error / error_scales[j]);
      }
      result.error += panel.scaled_error;
      max_error = std::max(max_error, panel.scaled_error);
    }
    lower.clear();
    upper.clear();
    if (!(result.error > tolerance) || panels.size() >= max_panel_count) break;
    const double threshold =
        std::max(tolerance / static_cast<double>(panels.size()), max_error / 1e3);
    const auto try_bisect_panel = [&](const Panel& panel) {
      const double half_width = (panel.upper - panel.lower) / 2;
      const double midpoint =
          panel.lower +
          (transform.support_transform.is_discrete ? std::floor(half_width) : half_width);
      if (panel.scaled_error < threshold || midpoint <= panel.lower || midpoint >= panel.upper)
        return false;
      lower.insert(lower.end(), {panel.lower, midpoint});
      upper.insert(upper.end(), {midpoint, panel.upper});
      return true;
    };
    panels.erase(std::remove_if(panels.begin(), panels.end(), try_bisect_panel), panels.end());
  }
  return result;
}

}  // namespace bayesieve::integrals
