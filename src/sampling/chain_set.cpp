#include "chain_set.h"

#include <atomic>
#include <utility>

namespace bayesieve {

ChainSet::ChainSet(std::vector<std::unique_ptr<Chain>> chains)
    : chains_(std::move(chains)), stored_draws_(chains_.size()) {}

void ChainSet::run_chains(std::size_t warmup_count, std::size_t draw_count, std::size_t thin,
                          std::size_t thread_count, const ProgressCallback& report_progress) {
  const std::size_t step_count = warmup_count + draw_count * thin;
  std::atomic<std::size_t> completed_step_count{0};
  const auto advance_chain = [&](std::size_t index, const StopCheck& should_stop) {
    Chain& chain = *chains_[index];
    for (std::size_t step = 0; step < step_count && !should_stop();
         ++step, ++completed_step_count) {
      if (step < warmup_count) {
        chain.run_warmup_step(static_cast<double>(step + 1) / static_cast<double>(warmup_count));
        continue;
      }
      chain.run_step();
      if ((step + 1 - warmup_count) % thin == 0) {
        stored_draws_[index].push_back({chain.get_draw(), chain.compute_monitored_values()});
      }
    }
  };
  run_tasks(chains_.size(), thread_count, advance_chain, [&] {
    report_progress(static_cast<double>(completed_step_count) /
                    static_cast<double>(step_count * chains_.size()));
  });
}

std::vector<double> ChainSet::anneal_chains(const std::vector<double>& inverse_temperatures,
                                            std::size_t thread_count, const Poll& poll) {
  std::vector<double> log_weights(chains_.size());
  const auto anneal_chain = [&](std::size_t index, const StopCheck& should_stop) {
    double log_weight = 0;
    for (std::size_t i = 1; i < inverse_temperatures.size() && !should_stop(); ++i) {
      log_weight += (inverse_temperatures[i] - inverse_temperatures[i - 1]) *
                    chains_[index]->run_tempered_step(inverse_temperatures[i - 1]);
    }
    log_weights[index] = log_weight;
  };
  run_tasks(chains_.size(), thread_count, anneal_chain, poll);
  return log_weights;
}

void ChainSet::retain_draws(const std::vector<std::size_t>& indices) {
  for (auto& chain : stored_draws_) {
    for (std::size_t i = 0; i < indices.size(); ++i) std::swap(chain[i], chain.at(indices[i]));
    chain.resize(indices.size());
  }
}

std::vector<Diagnosis> ChainSet::diagnose_chains(std::size_t thread_count) const {
  const Diagnostics diagnostics(stored_draws_.size(), stored_draws_.front().size());
  std::vector<Diagnosis> diagnoses(stored_draws_.front().at(0).monitored_values.size());
  const auto diagnose_quantity = [&](std::size_t quantity, const StopCheck& /*should_stop*/) {
    std::vector<double> values;
    for (const auto& chain : stored_draws_) {
      for (const StoredDraw& stored_draw : chain) {
        values.push_back(stored_draw.monitored_values[quantity]);
      }
    }
    diagnoses[quantity] = diagnostics(values);
  };
  run_tasks(diagnoses.size(), thread_count, diagnose_quantity, [] {});
  return diagnoses;
}

}  // namespace bayesieve
