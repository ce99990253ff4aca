#ifndef BAYESIEVE_MIXTURE_JOINT_CHAIN_H
#define BAYESIEVE_MIXTURE_JOINT_CHAIN_H

#include <cstdint>
#include <memory>

#include "../../sampling/chain.h"
#include "model.h"

namespace bayesieve::mixture::joint {

// `start` refers to `model`. A draw is the concentration, the degrees of freedom and the pooling,
// and then the packed components.
std::unique_ptr<Chain> create_chain(std::shared_ptr<const Model> model, const JointState& start,
                                    std::uint64_t seed);

}  // namespace bayesieve::mixture::joint

#endif
