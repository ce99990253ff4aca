#ifndef BAYESIEVE_PARTITIONS_PARTITION_CHAIN_H
#define BAYESIEVE_PARTITIONS_PARTITION_CHAIN_H

#include <cstdint>
#include <stdexcept>
#include <utility>
#include <vector>

#include "../sampling/chain.h"
#include "split_tree.h"

namespace bayesieve::partitions {

struct ChainData {
  Terms terms;
  std::vector<double> monitored_points;
};

// What the chains of trees and histograms share. They cannot be annealed.
class PartitionChain : public Chain {
 public:
  PartitionChain(ChainData data, std::uint64_t seed)
      : data_(std::move(data)), random_(hash_key(seed)), sampler_(data_.terms, random_) {}

  void run_warmup_step(double /*fraction_done*/) override { run_step(); }
  double run_tempered_step(double /*inverse_temperature*/) final {
    throw std::logic_error("The chain of a tree or histogram cannot be annealed.");
  }
  // The log densities at the monitored points, and then the stratum.
  std::vector<double> compute_monitored_values() const final {
    std::vector<double> values = evaluate_log_densities(get_tree(), data_.monitored_points);
    values.push_back(static_cast<double>(get_stratum()));
    return values;
  }

 protected:
  virtual const SplitNode& get_tree() const = 0;
  // A chain may interleave independent chains, whose posteriors differ. This is the current one.
  virtual std::size_t get_stratum() const { return 0; }

  const Terms& get_terms() const { return data_.terms; }
  KeyedRandom& get_random() { return random_; }
  SplitSampler& get_sampler() { return sampler_; }

 private:
  ChainData data_;
  KeyedRandom random_;
  SplitSampler sampler_;
};

}  // namespace bayesieve::partitions

#endif
