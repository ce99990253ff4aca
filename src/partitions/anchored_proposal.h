// A proposal for the masses of a histogram that keeps the cdf at some points, the anchors. With
// every endpoint as an anchor, the likelihood of grouped data is the same for any number of bins.
//
// Let a[j] be the Dirichlet shape of cell j, and F[j, g] its fraction in group g, which lies
// between two anchors. The proposal draws G[j] ~ Gamma(a[j]), and solves for the tilts t under
// which the masses m = G / exp(F t) give the groups their masses p. The tilts are auxiliary
// variables, whose target is exp(t[g]) ~ Gamma(A[g], p[g]) with A = F'a. The log of target over
// proposal is then
//
//   lgamma(sum a) + sum(A log p - lgamma(A) - p exp(t)) + sum G - log det(F' diag(m) F).
#ifndef BAYESIEVE_PARTITIONS_ANCHORED_PROPOSAL_H
#define BAYESIEVE_PARTITIONS_ANCHORED_PROPOSAL_H

#include <cstddef>
#include <optional>
#include <vector>

#include "hazard_proposal.h"

namespace bayesieve::partitions {

class AnchoredProposal {
 public:
  struct WeightedMasses {
    std::vector<double> log_masses;
    double log_weight;
  };

  // `anchors` increase from 0 to 1.
  AnchoredProposal(const HistogramCells& cells, double concentration,
                   const std::vector<double>& anchors);

  std::vector<double> compute_group_masses(const std::vector<double>& log_masses) const;
  // Empty if no tilts were found.
  std::optional<WeightedMasses> sample_masses(const std::vector<double>& group_masses,
                                              KeyedRandom& random) const;
  // The weight of the current state, under tilts drawn from their target. It is NaN if the solver
  // does not recover them, as the reverse move would then fail.
  double sample_log_weight(const std::vector<double>& log_masses,
                           const std::vector<double>& group_masses, KeyedRandom& random) const;

 private:
  // A nonzero element of F. They are ordered by cell and by group.
  struct Overlap {
    std::size_t cell;
    std::size_t group;
    double fraction;
  };

  // `logs` plus `sign` times F `tilts`.
  std::vector<double> apply_tilts(std::vector<double> logs, const std::vector<double>& tilts,
                                  double sign) const;
  std::vector<double> sum_by_group(const std::vector<double>& masses) const;
  std::vector<double> compute_hessian(const std::vector<double>& masses) const;
  std::optional<WeightedMasses> solve_tilts(const std::vector<double>& log_gammas,
                                            const std::vector<double>& group_masses) const;

  std::vector<double> cell_shapes_;
  std::vector<double> group_shapes_;
  std::vector<Overlap> overlaps_;
};

}  // namespace bayesieve::partitions

#endif
