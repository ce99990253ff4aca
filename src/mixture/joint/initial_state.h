#ifndef BAYESIEVE_MIXTURE_JOINT_INITIAL_STATE_H
#define BAYESIEVE_MIXTURE_JOINT_INITIAL_STATE_H

#include <cstdint>

#include "../../sampling/parallel.h"
#include "model.h"

namespace bayesieve::mixture::joint {

// A posterior mode, from greedy splits and deletions that are scored by approximate evidence. In
// many dimensions the chains' own splits would rarely find a cluster.
JointState find_initial_state(const Model& model, std::uint64_t seed, std::size_t thread_count,
                              const Poll& poll);

}  // namespace bayesieve::mixture::joint

#endif
