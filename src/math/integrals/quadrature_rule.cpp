#include "quadrature_rule.h"

#include <algorithm>
#include <boost/math/quadrature/gauss_kronrod.hpp>
#include <cmath>

namespace bayesieve::integrals {
namespace {

// Within this relative distance of a bound, the rounding error of x would affect the integral.
constexpr double kResolution = 1e-8;
// A panel of more integers than this is integrated, not summed.
constexpr double kMaxSummedTermCount = 48;

struct ReferenceNode {
  double position;
  double weight;
  double embedded_weight;
};

// The 15-point Kronrod rule on [-1, 1], with its embedded 7-point Gauss rule.
std::vector<ReferenceNode> build_kronrod_rule() {
  using Kronrod = boost::math::quadrature::gauss_kronrod<double, 15>;
  using Gauss = boost::math::quadrature::gauss<double, 7>;
  std::vector<ReferenceNode> rule;
  // Boost lists the non-negative nodes. Those with even indices are the Gauss nodes.
  for (std::size_t i = 0; i < Kronrod::abscissa().size(); ++i) {
    const ReferenceNode node = {Kronrod::abscissa()[i], Kronrod::weights()[i],
                                i % 2 == 0 ? Gauss::weights()[i / 2] : 0};
    rule.push_back(node);
    if (i > 0) rule.push_back({-node.position, node.weight, node.embedded_weight});
  }
  return rule;
}

// The usual error estimate misses a discontinuity between the outermost node and an edge. So each
// edge is a node of negligible weight, at which the embedded rule compares the integrand with the
// polynomial that interpolates the other nodes.
std::vector<ReferenceNode> build_reference_rule() {
  constexpr double kEdgePosition = 1 - 1e-10;
  constexpr double kEdgeErrorWeight = 0.01;
  std::vector<ReferenceNode> rule = build_kronrod_rule();
  for (ReferenceNode& node : rule) {
    for (const double edge : {-kEdgePosition, kEdgePosition}) {
      double lagrange_weight = kEdgeErrorWeight;
      for (const ReferenceNode& other : rule) {
        if (&other != &node)
          lagrange_weight *= (edge - other.position) / (node.position - other.position);
      }
      node.embedded_weight -= lagrange_weight;
    }
  }
  rule.insert(rule.end(), {{-kEdgePosition, 1e-18, kEdgeErrorWeight},
                           {kEdgePosition, 1e-18, kEdgeErrorWeight}});
  return rule;
}

template <typename Visitor>
void visit_panel_nodes(double lower, double upper, Visitor visit_node) {
  static const std::vector<ReferenceNode> rule = build_reference_rule();
  const double half_width = (upper - lower) / 2;
  for (const ReferenceNode& node : rule) {
    visit_node(lower + half_width * (1 + node.position), half_width * node.weight,
               node.embedded_weight / node.weight);
  }
}

}  // namespace

QuadratureRule::QuadratureRule(const IntegrationTransform& transform, const Values& lower,
                               const Values& upper)
    : transform_(&transform),
      resolved_range_(transform.support_transform.compute_resolved_range(kResolution)) {
  for (std::size_t i = 0; i < lower.size(); ++i) {
    if (transform.support_transform.is_discrete) {
      add_integer_panel(lower[i], upper[i]);
    } else {
      add_continuous_panel(lower[i], upper[i]);
    }
    panel_offsets_.push_back(size());
  }
  finish_nodes();
}

QuadratureRule::QuadratureRule(const IntegrationTransform& transform, const Values& edges)
    : transform_(&transform),
      resolved_range_(transform.support_transform.compute_resolved_range(kResolution)) {
  for (const double edge : edges) {
    const double y = transform.support_transform.is_discrete ? std::min(edge, resolved_range_.upper)
                                                             : transform.invert_transform(edge);
    add_node(y, transform.compute_jacobian(y), 1);
  }
  finish_nodes();
}

void QuadratureRule::finish_nodes() {
  const SupportTransform& support_transform = transform_->support_transform;
  const auto [lower, upper] = resolved_range_;
  for (const double y : {lower, lower + 2, upper, upper - 2}) {
    x_.push_back(support_transform.is_identity() ? transform_->location
                                                 : support_transform.invert_transform(y));
  }
  for (const double x : x_) log_jacobians_.push_back(support_transform.compute_log_jacobian(x));
}

void QuadratureRule::add_node(double y, double weight, double embedded_weight_ratio) {
  y_.push_back(y);
  x_.push_back(transform_->support_transform.invert_transform(
      std::clamp(y, resolved_range_.lower, resolved_range_.upper)));
  log_weights_.push_back(std::log(weight));
  embedded_weight_ratios_.push_back(embedded_weight_ratio);
}

void QuadratureRule::add_continuous_panel(double lower, double upper) {
  visit_panel_nodes(lower, upper, [&](double t, double weight, double embedded_weight_ratio) {
    const double y = transform_->invert_transform(t);
    add_node(y, weight * transform_->compute_jacobian(y), embedded_weight_ratio);
  });
}

// Sums from `lower` to `upper` - 1. A long sum is the integral of the linear interpolant of its
// terms, plus half of the first and last terms.
void QuadratureRule::add_integer_panel(double lower, double upper) {
  if (upper - lower <= kMaxSummedTermCount) {
    for (int i = 0; lower + i < upper; ++i) add_node(lower + i, 1, 1);
    return;
  }
  add_node(lower, 0.5, 1);
  add_node(upper - 1, 0.5, 1);
  visit_panel_nodes(lower, upper - 1, [&](double x, double weight, double embedded_weight_ratio) {
    const double integer = std::floor(x);
    add_node(integer, weight * (integer + 1 - x), embedded_weight_ratio);
    add_node(integer + 1, weight * (x - integer), embedded_weight_ratio);
  });
}

Values QuadratureRule::compute_log_terms(const LogDensity& log_density) const {
  Values log_terms = log_density(x_);
  for (std::size_t i = 0; i < log_terms.size(); ++i) log_terms[i] += log_jacobians_[i];
  const auto extrapolate_log_term = [&](double y, std::size_t outer) {
    const double outer_y = transform_->support_transform.apply_transform(x_[outer]);
    const double inner_y = transform_->support_transform.apply_transform(x_[outer + 1]);
    return log_terms[outer] +
           (log_terms[outer] - log_terms[outer + 1]) * (y - outer_y) / (outer_y - inner_y);
  };
  for (std::size_t i = 0; i < size(); ++i) {
    if (y_[i] < resolved_range_.lower) log_terms[i] = extrapolate_log_term(y_[i], size());
    if (y_[i] > resolved_range_.upper) log_terms[i] = extrapolate_log_term(y_[i], size() + 2);
    log_terms[i] = log_terms[i] < HUGE_VAL ? log_terms[i] + log_weights_[i] : -HUGE_VAL;
  }
  log_terms.resize(size());
  return log_terms;
}

PanelIntegral QuadratureRule::integrate_panel(const Values& terms, std::size_t panel_index) const {
  double value = 0;
  double embedded_value = 0;
  for (std::size_t i = panel_offsets_[panel_index]; i < panel_offsets_[panel_index + 1]; ++i) {
    value += terms[i];
    embedded_value += terms[i] * embedded_weight_ratios_[i];
  }
  return {value, std::abs(value - embedded_value)};
}

}  // namespace bayesieve::integrals
