// Exact Hellinger distances within a family: in closed form, or else by a quadrature rule that is
// reused while it integrates both densities to one.
#ifndef BAYESIEVE_NETS_METRIC_H
#define BAYESIEVE_NETS_METRIC_H

#include <optional>
#include <unordered_map>

#include "../math/integrals/quadrature_rule.h"
#include "../sampling/parallel.h"
#include "../simd/routines.h"
#include "region.h"

namespace bayesieve::nets {

class Metric {
 public:
  using LogAffinity = double (*)(const Parameters&, const Parameters&);

  // `log_affinity` is null if it has no closed form. `poll` is called periodically.
  Metric(integrals::ParametricLogDensity log_density, LogAffinity log_affinity,
         SupportTransform support_transform, const simd::Routines& routines, Poll poll);
  Metric(const Metric&) = delete;
  Metric& operator=(const Metric&) = delete;

  double compute_distance(const NetPoint& a, const NetPoint& b);
  double compute_kl_divergence(const NetPoint& a, const NetPoint& b);

 private:
  // The square roots of weight * density at the nodes. Empty if the squares do not sum to one.
  const integrals::Values& get_sqrt_terms(const NetPoint& point);
  // Rebuilds the rule around `a` if necessary. Returns whether it integrates both densities.
  bool prepare_rule(const NetPoint& a, const NetPoint& b);
  integrals::LogDensity bind_log_density(const NetPoint& point) const;
  // `cost` is in units of one closed-form distance.
  void poll_periodically(std::size_t cost);

  integrals::ParametricLogDensity log_density_;
  LogAffinity log_affinity_;
  SupportTransform support_transform_;
  const simd::Routines* routines_;
  Poll poll_;
  std::size_t cost_since_poll_ = 0;
  std::optional<integrals::IntegrationTransform> integration_transform_;
  std::optional<integrals::QuadratureRule> rule_;
  // The point around which the rule was built.
  std::uint64_t rule_point_id_ = UINT64_MAX;
  std::unordered_map<std::uint64_t, integrals::Values> sqrt_terms_by_id_;
};

}  // namespace bayesieve::nets

#endif
