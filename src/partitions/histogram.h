// Equal bins on [0, 1], whose weights have a symmetric Dirichlet prior.
#ifndef BAYESIEVE_PARTITIONS_HISTOGRAM_H
#define BAYESIEVE_PARTITIONS_HISTOGRAM_H

#include <cstddef>
#include <optional>
#include <vector>

#include "../summaries/piecewise_distribution.h"
#include "adaptive_tree.h"
#include "beta.h"
#include "binned_data.h"

namespace bayesieve::partitions {

// `concentration` is the Dirichlet parameter of each bin. With a `tail_prior`, which needs two bins
// or more, a tree distributes the mass within each of the two outer bins.
class Histogram {
 public:
  Histogram(const BinnedData& data, std::size_t bin_count,
            const std::optional<AdaptivePrior>& tail_prior);

  // Relative to the uniform density.
  double compute_log_evidence(double concentration) const;
  // The posterior mean, averaged over `concentrations` with `weights`.
  PiecewiseLogDensity compute_mean(const std::vector<double>& concentrations,
                                   const std::vector<double>& weights) const;
  PiecewiseLogDensity sample_density(double concentration, KeyedRandom& random) const;

 private:
  double compute_total_shape(double concentration) const;

  std::vector<double> edges_;
  std::vector<double> counts_;
  double total_weight_;
  std::vector<AdaptiveTree> tails_;
};

}  // namespace bayesieve::partitions

#endif
