#ifndef BAYESIEVE_PARTITIONS_HAMILTONIAN_MOVE_H
#define BAYESIEVE_PARTITIONS_HAMILTONIAN_MOVE_H

#include "split_tree.h"

namespace bayesieve::partitions {

// A Hamiltonian Monte Carlo move of the logits of all splits on which the likelihood depends. A
// heavy interval fixes a sum of products of splits, so each can barely move alone. The nodes'
// `information` must be current.
void run_hamiltonian_move(SplitNode& root, const Terms& terms, int leapfrog_count,
                          KeyedRandom& random);

}  // namespace bayesieve::partitions

#endif
