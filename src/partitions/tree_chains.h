// Markov chains on the posteriors of Polya trees under censoring and truncation.
#ifndef BAYESIEVE_PARTITIONS_TREE_CHAINS_H
#define BAYESIEVE_PARTITIONS_TREE_CHAINS_H

#include <vector>

#include "partition_chain.h"

namespace bayesieve::partitions {

// A tree with a level for each of `shapes`.
class DyadicTreeChain final : public PartitionChain {
 public:
  DyadicTreeChain(ChainData data, const std::vector<double>& shapes, std::uint64_t seed);

  void run_step() override { get_sampler().update_tree(root_); }
  std::vector<double> get_draw() const override { return pack_draw(0, flatten_tree(root_)); }

 private:
  const SplitNode& get_tree() const override { return root_; }

  SplitNode root_;
};

// The equal mixture of the posteriors of adaptive trees, one for each of `shifts`. Each step
// updates one tree, chosen at random.
class AdaptiveTreeChain final : public PartitionChain {
 public:
  AdaptiveTreeChain(ChainData data, const AdaptivePrior& prior, const std::vector<double>& shifts,
                    std::uint64_t seed);

  void run_step() override;
  std::vector<double> get_draw() const override { return pack_draw(0, flatten_tree(get_tree())); }

 private:
  const SplitNode& get_tree() const override { return roots_[shift_index_]; }
  std::size_t get_stratum() const override { return shift_index_; }

  void update_structure(SplitNode& node, std::size_t parent_state,
                        const SplitLikelihood& likelihood);
  void update_leaf_status(SplitNode& node, std::size_t parent_state,
                          const SplitLikelihood& likelihood);
  void update_tails(SplitNode& root);
  void update_state(SplitNode& node, std::size_t parent_state);
  // The prior probability of `state` in `cell`, which is one for a stop beyond the last level.
  double compute_transition(std::size_t parent_state, GridCell cell, std::size_t state) const;

  AdaptivePrior prior_;
  // By level and state, for cells that 0 and 1 do not cut off.
  std::vector<StateArray> log_betas_;
  std::vector<SplitNode> roots_;
  std::size_t shift_index_ = 0;
};

}  // namespace bayesieve::partitions

#endif
