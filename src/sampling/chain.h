#ifndef BAYESIEVE_SAMPLING_CHAIN_H
#define BAYESIEVE_SAMPLING_CHAIN_H

#include <vector>

namespace bayesieve {

// A Markov chain on one prior's posterior. It owns its random stream and never calls R.
class Chain {
 public:
  Chain() = default;
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;
  virtual ~Chain() = default;

  // One warm-up step, which may tune the chain. `fraction_done` reaches one at the last.
  virtual void run_warmup_step(double fraction_done) = 0;

  // One step that leaves the posterior invariant.
  virtual void run_step() = 0;

  // One step on the posterior whose likelihood is raised to `inverse_temperature`. Returns the
  // untempered log likelihood after the step.
  virtual double run_tempered_step(double inverse_temperature) = 0;

  // The current state, in the layout that the prior's evaluator reads.
  virtual std::vector<double> get_draw() const = 0;

  // The quantities on which convergence is judged.
  virtual std::vector<double> compute_monitored_values() const = 0;
};

}  // namespace bayesieve

#endif
