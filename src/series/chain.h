#ifndef BAYESIEVE_SERIES_CHAIN_H
#define BAYESIEVE_SERIES_CHAIN_H

#include <cstddef>
#include <cstdint>
#include <memory>

#include "../sampling/chain.h"
#include "laplace.h"

namespace bayesieve::series {

struct Model {
  Data data;
  LaplaceFit laplace;
  // The settings form a column-major grid with this many rows, on which neighbours are similar.
  std::size_t grid_row_count;
  // The log density at the monitored points, and at the nodes at which a draw is stored.
  Design monitored_design;
  Design stored_design;
};

// The log evidence of the normal approximation. A chain samples that approximation at inverse
// temperature zero, so annealing estimates the correction.
double approximate_log_evidence(const LaplaceFit& laplace);

// A draw is its one-based setting, its coefficients, and its log density at the stored nodes.
std::unique_ptr<Chain> make_chain(std::shared_ptr<const Model> model, std::uint64_t seed);

}  // namespace bayesieve::series

#endif
