#ifndef BAYESIEVE_CONDITIONAL_CHAIN_H
#define BAYESIEVE_CONDITIONAL_CHAIN_H

#include <cstdint>
#include <memory>

#include "../sampling/chain.h"
#include "likelihood.h"
#include "prior.h"

namespace bayesieve::conditional {

// A chain on the exact posterior, which starts near `mode`. Its draws are the coefficients and then
// the blocks' log factors, and it monitors the terms of `monitor`.
std::unique_ptr<Chain> create_chain(const Likelihood& likelihood, const Likelihood& monitor,
                                    const Prior& prior, const Parameters& mode, std::uint64_t seed);

}  // namespace bayesieve::conditional

#endif
