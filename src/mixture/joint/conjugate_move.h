// A Metropolis-Hastings move on all the parameters of one component.
//
// The proposal is the conjugate posterior of rows that are weighted by the component's
// responsibilities and by the power. That is nearly exact for a component that overlaps no other.
// For one that does, it is an autoregressive step towards that posterior, with more variance.
#ifndef BAYESIEVE_MIXTURE_JOINT_CONJUGATE_MOVE_H
#define BAYESIEVE_MIXTURE_JOINT_CONJUGATE_MOVE_H

#include "model.h"

namespace bayesieve::mixture::joint {

// Tries the move on each active component, in a random order. A larger `step_scale` gives longer
// steps. Returns the share of the moves that it accepted.
double update_components(JointState& state, double step_scale, Random& random);

// Draws each active component from its conjugate posterior, with no correction. It is for warm-up:
// far from a mode the reverse proposal is so improbable that the move above is rejected.
void resample_components(JointState& state, Random& random);

// The log density of a component's parameters under their own conjugate posterior.
double compute_log_conjugate_density(const JointState& state, const JointComponent& component);

}  // namespace bayesieve::mixture::joint

#endif
