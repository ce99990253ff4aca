#ifndef BAYESIEVE_SMOOTH_CHAIN_H
#define BAYESIEVE_SMOOTH_CHAIN_H

#include <memory>

#include "../sampling/chain.h"
#include "model.h"

namespace bayesieve::smooth {

std::unique_ptr<Chain> make_chain(std::shared_ptr<const Model> model, std::uint64_t seed);

}  // namespace bayesieve::smooth

#endif
