// A large independent set of a graph, by tabu search.
#ifndef BAYESIEVE_NETS_LOCAL_SEARCH_H
#define BAYESIEVE_NETS_LOCAL_SEARCH_H

#include "independent_set.h"

namespace bayesieve::nets {

// Returns a maximal set. The random stream is fixed, and `should_stop` is called once in every
// kBranchesPerStopCheck moves.
std::vector<std::size_t> search_independent_sets(std::size_t vertex_count,
                                                 const AdjacencyPredicate& is_adjacent,
                                                 const std::function<bool()>& should_stop);

}  // namespace bayesieve::nets

#endif
