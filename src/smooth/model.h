// The uniform prior on a sieve of the smooth class. A sieve element is an integer point k in a
// product of L1 balls. With u = lattice_spacing * k, its density is proportional to the square of
//
//   max(1 - |u|^2 / 4, 0) + sum of u_j phi_j(x).
#ifndef BAYESIEVE_SMOOTH_MODEL_H
#define BAYESIEVE_SMOOTH_MODEL_H

#include "../series/design.h"
#include "lattice_ball.h"

namespace bayesieve::smooth {

using series::Values;

struct Model {
  std::vector<LatticeBall> balls;
  double lattice_spacing;
  // The basis at the exact values, and their weights, padded with zeros.
  series::Design points;
  Values weights;
  // The same at the quadrature nodes, over which the integral terms sum.
  series::Design nodes;
  Values node_weights;
  std::vector<series::IntegralTerm> integral_terms;
  series::Design monitored_design;
  std::size_t tempered_replica_count;
  // The sum of `weights` and of the signed weights of `integral_terms`.
  double total_weight;
};

struct CoordinateChange {
  std::size_t coordinate;
  double amount;
};

// A sieve element, with its series at the exact values and at the nodes.
class State {
 public:
  const Values& get_point() const { return point_; }
  double get_log_likelihood() const { return log_likelihood_; }

  // Both setters return the new log likelihood, which is minus infinity outside the sieve.
  double set_point(const Model& model, const Values& point);
  // Applies two changes within `ball` to `other`, updating its series incrementally.
  double set_shifted_point(const Model& model, const State& other, const LatticeBall& ball,
                           CoordinateChange first, CoordinateChange second);

  Values compute_densities(const Model& model, const series::Design& design) const;

 private:
  double update_log_likelihood(const Model& model);

  Values point_;
  Values series_at_points_;
  Values series_at_nodes_;
  double log_likelihood_ = 0;
  // Scratch buffers, which save allocations.
  Values cumulative_masses_;
  Values integrals_;
  Values signed_weights_;
};

}  // namespace bayesieve::smooth

#endif
