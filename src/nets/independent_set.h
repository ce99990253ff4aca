// A maximum independent set of a graph, by branch and bound.
#ifndef BAYESIEVE_NETS_INDEPENDENT_SET_H
#define BAYESIEVE_NETS_INDEPENDENT_SET_H

#include <cstddef>
#include <functional>
#include <vector>

namespace bayesieve::nets {

constexpr std::size_t kBranchesPerStopCheck = 1000;

using AdjacencyPredicate = std::function<bool(std::size_t, std::size_t)>;

struct IndependentSet {
  // The largest set found. It is maximal even if the search stopped early.
  std::vector<std::size_t> vertices;
  // An upper bound on the size of a maximum independent set.
  std::size_t upper_bound;
};

// The search is fastest if adjacent vertices have similar indices. `should_stop` is called once in
// every kBranchesPerStopCheck branches.
IndependentSet find_max_independent_set(std::size_t vertex_count,
                                        const AdjacencyPredicate& is_adjacent,
                                        const std::function<bool()>& should_stop);

}  // namespace bayesieve::nets

#endif
