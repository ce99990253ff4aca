#ifndef BAYESIEVE_MATH_INTEGRALS_QUADRATURE_RULE_H
#define BAYESIEVE_MATH_INTEGRALS_QUADRATURE_RULE_H

#include <cstddef>

#include "integration_transform.h"

namespace bayesieve::integrals {

struct PanelIntegral {
  double value;
  double error;
};

// The nodes and weights of a composite Gauss-Kronrod rule, or of a sum over a discrete support.
// Panel edges are values of t, or integers if the support is discrete.
class QuadratureRule {
 public:
  // Panel i is from lower[i] to upper[i]. `transform` must outlive the rule.
  QuadratureRule(const IntegrationTransform& transform, const Values& lower, const Values& upper);
  // One node at each edge, with the weight of a unit step in t.
  QuadratureRule(const IntegrationTransform& transform, const Values& edges);

  std::size_t size() const { return y_.size(); }

  // log(weight * density) at each node. Where x is too near a bound for double precision, the
  // density is extrapolated as a power law. A density that is NaN or infinite is treated as zero.
  Values compute_log_terms(const LogDensity& log_density) const;

  PanelIntegral integrate_panel(const Values& terms, std::size_t panel_index) const;

 private:
  void add_continuous_panel(double lower, double upper);
  void add_integer_panel(double lower, double upper);
  void add_node(double y, double weight, double embedded_weight_ratio);
  // Must follow the last node.
  void finish_nodes();

  const IntegrationTransform* transform_;
  Interval resolved_range_;
  Values y_;
  // The nodes, then two points for extrapolation at each end of `resolved_range_`.
  Values x_;
  Values log_jacobians_;
  Values log_weights_;
  // Each node's weight in the embedded rule, divided by its weight in the full rule.
  Values embedded_weight_ratios_;
  // The index of each panel's first node, then the node count.
  std::vector<std::size_t> panel_offsets_ = {0};
};

}  // namespace bayesieve::integrals

#endif
