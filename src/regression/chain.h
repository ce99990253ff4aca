#ifndef BAYESIEVE_REGRESSION_CHAIN_H
#define BAYESIEVE_REGRESSION_CHAIN_H

#include <cstdint>
#include <memory>

#include "../sampling/chain.h"
#include "posterior.h"

namespace bayesieve::regression {

// Hamiltonian Monte Carlo that integrates a normal approximation exactly, and the remainder by
// kicks (Shahbaba et al., 2014). A nearly normal posterior takes one gradient for each independent
// draw. For a skewed one, warm-up shortens the steps, turns on the prior's exact gradient, and
// moves the approximation from the mode to the draws.
std::unique_ptr<Chain> create_chain(std::shared_ptr<const Posterior> posterior,
                                    const VectorXd& centre, const MatrixXd& covariance,
                                    std::uint64_t seed);

}  // namespace bayesieve::regression

#endif
