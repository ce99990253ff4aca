#ifndef BAYESIEVE_MIXTURE_JOINT_CLUSTERS_H
#define BAYESIEVE_MIXTURE_JOINT_CLUSTERS_H

#include "draws.h"

namespace bayesieve::mixture::joint {

// A matrix, rows of `terms` by clusters, of each cluster's share of the density. A cluster is the
// components that share a mode, as merge_basins() finds them.
MatrixXd compute_memberships(const Mixture& mixture, const Factors& factors, double min_prominence,
                             const Terms& terms);

}  // namespace bayesieve::mixture::joint

#endif
