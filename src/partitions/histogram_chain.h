// A Markov chain on the posterior of a random histogram under censoring and truncation.
#ifndef BAYESIEVE_PARTITIONS_HISTOGRAM_CHAIN_H
#define BAYESIEVE_PARTITIONS_HISTOGRAM_CHAIN_H

#include <memory>
#include <vector>

#include "hazard_proposal.h"
#include "partition_chain.h"

namespace bayesieve::partitions {

// A model is a concentration and a number of bins. In its index the concentration varies fastest.
class HistogramModels {
 public:
  // What is precomputed for one number of bins.
  struct Grid {
    Grid(const Terms& terms, std::size_t bin_count, const std::vector<double>& concentrations);

    HazardProposal proposal;
    // By concentration.
    std::vector<double> log_normalisers;
    // With a normaliser, this estimates the log evidence.
    double reference_log_weight;
  };

  // `priors` has the probability of each model.
  HistogramModels(std::vector<std::unique_ptr<Grid>> grids, std::vector<double> concentrations,
                  std::vector<double> priors);

  const Grid& get_grid(std::size_t model) const { return *grids_[model / concentrations_.size()]; }
  double get_concentration(std::size_t model) const {
    return concentrations_[model % concentrations_.size()];
  }
  double get_log_normaliser(std::size_t model) const {
    return get_grid(model).log_normalisers[model % concentrations_.size()];
  }
  const std::vector<double>& get_priors() const { return priors_; }
  // Approximate posterior probabilities, all positive where the prior is.
  const std::vector<double>& get_proposal_probabilities() const { return proposal_probabilities_; }
  std::size_t get_concentration_count() const { return concentrations_.size(); }
  // A symmetric proposal, which returns `model` instead of an index out of range.
  std::size_t sample_neighbour(std::size_t model, KeyedRandom& random) const;

 private:
  std::vector<std::unique_ptr<Grid>> grids_;
  std::vector<double> concentrations_;
  std::vector<double> priors_;
  std::vector<double> proposal_probabilities_;
};

class HistogramChain final : public PartitionChain {
 public:
  HistogramChain(ChainData data, std::shared_ptr<const HistogramModels> models, std::uint64_t seed);

  void run_warmup_step(double fraction_done) override;
  void run_step() override;
  // The label is the model.
  std::vector<double> get_draw() const override;

 private:
  const SplitNode& get_tree() const override { return root_; }
  const HistogramCells& get_cells(std::size_t model) const {
    return models_->get_grid(model).proposal.get_cells();
  }
  double compute_log_likelihood(std::size_t model, const std::vector<double>& log_masses) const;
  void run_hazard_move();
  void run_anchored_move();
  void run_local_moves();
  std::vector<double> sample_anchors(std::size_t bin_count);
  void update_concentration();
  void build_tree();

  std::shared_ptr<const HistogramModels> models_;
  // The distinct interior endpoints, and the fraction of the total weight that each has.
  std::vector<double> endpoints_;
  std::vector<double> endpoint_weights_;
  std::size_t model_;
  // By cell. `root_` holds the same state between steps.
  std::vector<double> log_masses_;
  double log_likelihood_;
  SplitNode root_;
  // Seeds the proportions within cells, which only get_draw() needs.
  std::uint64_t draw_key_;
  int jump_count_;
  double hazard_move_count_ = 0;
  double hazard_acceptance_count_ = 0;
  // Of the moves other than the hazard move, which are much slower. The warm-up tunes it.
  double local_move_probability_ = 1;
};

}  // namespace bayesieve::partitions

#endif
