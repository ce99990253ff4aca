#include "divergence.h"

#include <algorithm>
#include <cmath>

#include "adaptive_quadrature.h"

namespace bayesieve::integrals {
namespace {

// The union of `breaks` and the initial edges of both transforms, in the variable of `transform`.
Values merge_edges(const IntegrationTransform& transform, const IntegrationTransform& other,
                   const Values& breaks) {
  const SupportTransform& support_transform = transform.support_transform;
  const auto [support, is_discrete] = support_transform;
  Values edges = build_initial_edges(transform);
  const Interval range = {edges.front(), edges.back()};
  for (const double edge : build_initial_edges(other)) {
    if (is_discrete || std::abs(edge) < 20)
      edges.push_back(is_discrete ? edge : transform.apply_transform(other.invert_transform(edge)));
  }
  for (const double x : breaks) {
    if (x <= support.lower || x >= support.upper) continue;
    edges.push_back(is_discrete ? std::round(x)
                                : transform.apply_transform(support_transform.apply_transform(x)));
  }
  for (double& edge : edges) edge = std::clamp(edge, range.lower, range.upper);
  sort_unique_values(edges);
  return edges;
}

}  // namespace

double compute_divergence_integrand(double log_first, double log_second, double alpha) {
  const double first = std::exp(log_first);
  const double second = std::exp(log_second);
  const double log_ratio = log_second - log_first;
  if (first == 0) return alpha == 1 ? second : (1 - alpha) * second;
  if (alpha == 1) {
    // A density that is not computed on the log scale can underflow where both are negligible.
    if (std::isinf(log_ratio) && first < 1e-14) return 0;
    return log_ratio > 1 ? second - first * (1 + log_ratio)
                         : first * (std::expm1(log_ratio) - log_ratio);
  }
  if (log_ratio > 0)
    return second * (alpha * std::expm1(-log_ratio) - std::expm1(-alpha * log_ratio));
  return first * ((1 - alpha) * std::expm1(log_ratio) - std::expm1((1 - alpha) * log_ratio));
}

Divergence integrate_divergence(const LogDensity& first, const LogDensity& second, double alpha,
                                SupportTransform support_transform, const Values& breaks) {
  const auto first_transform = find_integration_transform(first, support_transform, breaks);
  const auto second_transform = find_integration_transform(second, support_transform, breaks);
  if (!first_transform && !second_transform) return {0, 0, 0};
  IntegrationTransform narrower = first_transform ? *first_transform : *second_transform;
  IntegrationTransform wider = second_transform.value_or(narrower);
  if (wider.scale < narrower.scale) std::swap(narrower, wider);
  // The columns are in the order of the fields of Divergence.
  const auto compute_terms = [&](const QuadratureRule& rule) {
    std::vector<Values> columns = {Values(rule.size()), rule.compute_log_terms(first),
                                   rule.compute_log_terms(second)};
    for (std::size_t i = 0; i < rule.size(); ++i) {
      columns[0][i] = compute_divergence_integrand(columns[1][i], columns[2][i], alpha);
      columns[1][i] = std::exp(columns[1][i]);
      columns[2][i] = std::exp(columns[2][i]);
    }
    return columns;
  };
  // 1e-18 is the rounding error in the divergence between two equal densities.
  const auto compute_error_scales = [](const Values& integrals) {
    return Values{integrals[0] + 1e-18, 1, 1};
  };
  const Values edges = merge_edges(narrower, wider, breaks);
  const QuadratureResult result = integrate_adaptively(
      narrower, edges, compute_terms, compute_error_scales, 1e-8, 1000 + edges.size());
  const Values& integrals = result.integrals;
  const bool is_infinite = alpha == 1 && result.tail_contributions[0] > 1e-6 * integrals[0] + 1e-12;
  return {is_infinite ? HUGE_VAL : integrals[0], integrals[1], integrals[2]};
}

}  // namespace bayesieve::integrals
