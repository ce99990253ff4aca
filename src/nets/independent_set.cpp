// The problem is solved for successively longer suffixes of the vertices, and each solution bounds
// the later searches (Ostergard, 2002). Many branches reach the same subproblem, so infeasible
// subproblems are cached.
#include "independent_set.h"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <boost/functional/hash.hpp>
#include <cstdint>
#include <unordered_map>

namespace bayesieve::nets {
namespace {

using VertexSet = boost::dynamic_bitset<std::uint64_t>;
constexpr std::size_t kNoVertex = VertexSet::npos;
constexpr std::size_t kMaxCacheBits = 1ULL << 32U;
constexpr std::size_t kCacheEntryOverheadBits = 800;

class BranchAndBound {
 public:
  BranchAndBound(std::size_t vertex_count, const AdjacencyPredicate& is_adjacent,
                 const std::function<bool()>& should_stop)
      : neighbourhoods_(vertex_count, VertexSet(vertex_count)),
        suffix_optima_(vertex_count, vertex_count),
        should_stop_(&should_stop) {
    for (std::size_t i = 0; i < vertex_count; ++i) {
      for (std::size_t j = 0; j <= i; ++j)
        neighbourhoods_[i][j] = neighbourhoods_[j][i] = i == j || is_adjacent(i, j);
    }
  }

  IndependentSet run_search() {
    const std::size_t vertex_count = neighbourhoods_.size();
    const VertexSet undominated = remove_dominated_vertices(~VertexSet(vertex_count));
    VertexSet suffix(vertex_count);
    std::vector<std::size_t> best;
    for (std::size_t vertex = vertex_count; vertex-- > 0;) {
      if (undominated[vertex]) {
        selected_ = {vertex};
        if (select_vertices(suffix - neighbourhoods_[vertex], best.size())) best = selected_;
        if (is_stopped_) break;
        suffix.set(vertex);
      }
      suffix_optima_[vertex] = best.size();
    }
    const std::size_t upper_bound =
        std::min(best.size() + count_covering_cliques(undominated - suffix),
                 count_covering_cliques(undominated));
    const std::vector<std::size_t> greedy = extend_to_maximal_set({});
    best = extend_to_maximal_set(best);
    if (greedy.size() > best.size()) best = greedy;
    return {best, upper_bound};
  }

 private:
  // A neighbour whose neighbourhood is contained in that of `vertex` can replace it in any
  // independent subset of `set`.
  bool is_dominated(std::size_t vertex, const VertexSet& set) const {
    const VertexSet neighbours = neighbourhoods_[vertex] & set;
    const VertexSet non_neighbours = set - neighbours;
    for (std::size_t other = neighbours.find_first(); other != kNoVertex;
         other = neighbours.find_next(other)) {
      if (other != vertex && !neighbourhoods_[other].intersects(non_neighbours)) return true;
    }
    return false;
  }

  VertexSet remove_dominated_vertices(VertexSet set) const {
    for (std::size_t previous_count = 0; previous_count != set.count();) {
      previous_count = set.count();
      for (std::size_t vertex = set.find_first(); vertex != kNoVertex;
           vertex = set.find_next(vertex)) {
        if (is_dominated(vertex, set)) set.reset(vertex);
      }
    }
    return set;
  }

  // The size of a greedy clique cover. An independent set has at most one vertex in each clique.
  std::size_t count_covering_cliques(VertexSet set) const {
    std::size_t clique_count = 0;
    for (; set.any(); ++clique_count) {
      VertexSet common_neighbours = set;
      for (std::size_t vertex = common_neighbours.find_first(); vertex != kNoVertex;
           vertex = common_neighbours.find_next(vertex)) {
        common_neighbours &= neighbourhoods_[vertex];
        set.reset(vertex);
      }
    }
    return clique_count;
  }

  // Repeatedly adds the available vertex of minimum degree.
  std::vector<std::size_t> extend_to_maximal_set(std::vector<std::size_t> vertices) const {
    VertexSet available = ~VertexSet(neighbourhoods_.size());
    for (const std::size_t vertex : vertices) available -= neighbourhoods_[vertex];
    while (available.any()) {
      std::pair<std::size_t, std::size_t> degree_and_vertex = {SIZE_MAX, kNoVertex};
      for (std::size_t vertex = available.find_first(); vertex != kNoVertex;
           vertex = available.find_next(vertex)) {
        degree_and_vertex =
            std::min(degree_and_vertex, {(neighbourhoods_[vertex] & available).count(), vertex});
      }
      vertices.push_back(degree_and_vertex.second);
      available -= neighbourhoods_[degree_and_vertex.second];
    }
    return vertices;
  }

  // Appends `target_count` independent vertices of `set` to `selected_`, or returns false. Some
  // maximum set contains the first vertex or one of its neighbours, so only those are branched on.
  // NOLINTNEXTLINE(misc-no-recursion): the depth is at most `target_count`.
  bool select_vertices(const VertexSet& set, std::size_t target_count) {
    if (target_count == 0) return true;
    const std::size_t first = set.find_first();
    if (first == kNoVertex || suffix_optima_[first] < target_count) return false;
    if (++branch_count_ % kBranchesPerStopCheck == 0 && (*should_stop_)()) is_stopped_ = true;
    const auto cached = infeasible_counts_.find(set);
    if (is_stopped_ || (cached != infeasible_counts_.end() && cached->second <= target_count) ||
        count_covering_cliques(set) < target_count)
      return false;
    VertexSet remaining = set;
    const VertexSet neighbours = neighbourhoods_[first] & set;
    for (std::size_t vertex = first; vertex != kNoVertex; vertex = neighbours.find_next(vertex)) {
      if (is_dominated(vertex, remaining)) {
        remaining.reset(vertex);
        continue;
      }
      selected_.push_back(vertex);
      if (select_vertices(set - neighbourhoods_[vertex], target_count - 1)) return true;
      selected_.pop_back();
    }
    if (infeasible_counts_.size() * (set.size() + kCacheEntryOverheadBits) > kMaxCacheBits)
      infeasible_counts_.clear();
    infeasible_counts_[set] = target_count;
    return false;
  }

  // Closed neighbourhoods: each includes its own vertex.
  std::vector<VertexSet> neighbourhoods_;
  // Element i is the size of a maximum independent set among the vertices from i onwards.
  std::vector<std::size_t> suffix_optima_;
  // For each cached set, a size that none of its independent subsets reaches.
  std::unordered_map<VertexSet, std::size_t, boost::hash<VertexSet>> infeasible_counts_;
  std::vector<std::size_t> selected_;
  const std::function<bool()>* should_stop_;
  std::size_t branch_count_ = 0;
  bool is_stopped_ = false;
};

}  // namespace

IndependentSet find_max_independent_set(std::size_t vertex_count,
                                        const AdjacencyPredicate& is_adjacent,
                                        const std::function<bool()>& should_stop) {
  return BranchAndBound(vertex_count, is_adjacent, should_stop).run_search();
}

}  // namespace bayesieve::nets
