#ifndef BAYESIEVE_MIXTURE_UNIVARIATE_BLOCK_MOVE_H
#define BAYESIEVE_MIXTURE_UNIVARIATE_BLOCK_MOVE_H

#include <memory>

#include "../../sampling/random.h"
#include "model.h"

namespace bayesieve::mixture::univariate {

// Moves all the large normal components at once, by Langevin steps that are preconditioned by the
// Fisher information. Directions that the data determine are sampled almost independently. A ridge
// limits the others to steps over which the mixture is still linear, so that the move's efficiency
// falls little as the sample grows. It alone preserves the target of State.
class BlockMove {
 public:
  BlockMove();
  BlockMove(const BlockMove&) = delete;
  BlockMove& operator=(const BlockMove&) = delete;
  ~BlockMove();

  // Takes several steps, and returns the proportion of them that were accepted.
  double update_block(NormalState& state, double ridge_scale, Random& random);

 private:
  // Keeps Eigen, which is slow to compile, out of this header.
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace bayesieve::mixture::univariate

#endif
