#ifndef BAYESIEVE_SAMPLING_CHAIN_SET_H
#define BAYESIEVE_SAMPLING_CHAIN_SET_H

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "chain.h"
#include "diagnostics.h"
#include "parallel.h"

namespace bayesieve {

// Called on the calling thread. It throws to cancel the run.
using ProgressCallback = std::function<void(double fraction_done)>;

// Several chains on one posterior, and their stored draws.
class ChainSet {
 public:
  struct StoredDraw {
    std::vector<double> draw;
    std::vector<double> monitored_values;
  };

  explicit ChainSet(std::vector<std::unique_ptr<Chain>> chains);
  // A set that only stores the draws of `chain_count` chains, which run elsewhere.
  explicit ChainSet(std::size_t chain_count) : stored_draws_(chain_count) {}

  void append_draw(std::size_t chain_index, StoredDraw draw) {
    stored_draws_.at(chain_index).push_back(std::move(draw));
  }

  // Each chain takes `warmup_count` tuning steps, then stores `draw_count` draws `thin` steps
  // apart.
  void run_chains(std::size_t warmup_count, std::size_t draw_count, std::size_t thin,
                  std::size_t thread_count, const ProgressCallback& report_progress);

  // Annealed importance sampling over `inverse_temperatures`, which increase from zero to one.
  // Returns each chain's log importance weight.
  std::vector<double> anneal_chains(const std::vector<double>& inverse_temperatures,
                                    std::size_t thread_count, const Poll& poll);

  // Discards all draws of each chain but those at `indices`, which must increase.
  void retain_draws(const std::vector<std::size_t>& indices);

  // One diagnosis for each monitored quantity.
  std::vector<Diagnosis> diagnose_chains(std::size_t thread_count) const;

  const std::vector<std::vector<StoredDraw>>& get_stored_draws() const { return stored_draws_; }

 private:
  std::vector<std::unique_ptr<Chain>> chains_;
  std::vector<std::vector<StoredDraw>> stored_draws_;
};

}  // namespace bayesieve

#endif
