// An independence proposal for the masses of a histogram.
#ifndef BAYESIEVE_PARTITIONS_HAZARD_PROPOSAL_H
#define BAYESIEVE_PARTITIONS_HAZARD_PROPOSAL_H

#include <cstddef>
#include <vector>

#include "beta.h"
#include "step_likelihood.h"

namespace bayesieve::partitions {

// Equal bins, grouped into cells. A bin that contains an endpoint of a term is a cell, and so is
// each run of other bins, within which the posterior is the prior.
struct HistogramCells {
  HistogramCells(const Terms& terms, std::size_t total_bin_count);

  std::size_t bin_count;
  std::vector<double> edges;
  // The number of bins in each cell.
  std::vector<double> sizes;
};

// The hazard of a cell is its share of the mass from its lower edge on. Under the prior the hazards
// are independent Betas. Right censoring and left truncation keep them independent, so independent
// Betas approximate that posterior closely at any sample size.
class HazardProposal {
 public:
  HazardProposal(const Terms& terms, std::size_t bin_count);

  const HistogramCells& get_cells() const { return cells_; }
  // Near the posterior mode.
  const std::vector<double>& get_reference_log_masses() const { return reference_log_masses_; }
  std::vector<double> sample_log_masses(double concentration, KeyedRandom& random) const;
  // The log of the prior density over the proposal density is the sum of these two.
  double compute_log_normaliser(double concentration) const;
  double compute_log_kernel(const std::vector<double>& log_masses) const;

 private:
  SidePair compute_prior_shapes(std::size_t cell, double concentration) const;
  void fit_counts(const Terms& terms, StepLikelihood& bounded_likelihood,
                  const std::vector<double>& masses);

  HistogramCells cells_;
  // The pseudo-counts in each cell but the last, and above it.
  std::vector<SidePair> counts_;
  std::vector<double> reference_log_masses_;
};

}  // namespace bayesieve::partitions

#endif
