// Each move adds the permitted vertex that has the fewest selected neighbours, and removes those.
// A removed vertex may not return for a few moves.
#include "local_search.h"

#include <cstdint>

#include "../sampling/random.h"

namespace bayesieve::nets {
namespace {

class TabuSearch {
 public:
  TabuSearch(std::size_t vertex_count, const AdjacencyPredicate& is_adjacent)
      : neighbours_(vertex_count),
        conflict_counts_(vertex_count),
        release_moves_(vertex_count),
        is_selected_(vertex_count) {
    for (std::uint32_t i = 0; i < vertex_count; ++i) {
      for (std::uint32_t j = 0; j < i; ++j) {
        if (!is_adjacent(i, j)) continue;
        neighbours_[i].push_back(j);
        neighbours_[j].push_back(i);
      }
    }
  }

  std::vector<std::size_t> run_search(const std::function<bool()>& should_stop) {
    std::vector<std::size_t> best;
    // A set that has just grown may not be maximal yet.
    for (bool is_stopping = false, is_growing = true; !is_stopping || is_growing; ++move_) {
      is_stopping = is_stopping || ((move_ + 1) % kBranchesPerStopCheck == 0 && should_stop());
      add_vertex(choose_vertex());
      is_growing = size_ > best.size();
      if (is_growing) best = list_selected_vertices();
    }
    return best;
  }

 private:
  static constexpr double kRandomMoveProbability = 0.005;

  std::size_t choose_vertex() {
    std::size_t min_conflict_count = SIZE_MAX;
    candidates_.clear();
    for (std::size_t vertex = 0; vertex < neighbours_.size(); ++vertex) {
      const std::size_t count = conflict_counts_[vertex];
      if (count > min_conflict_count || is_selected_[vertex] != 0) continue;
      if (count > 0 && release_moves_[vertex] > move_) continue;
      if (count < min_conflict_count) candidates_.clear();
      min_conflict_count = count;
      candidates_.push_back(vertex);
    }
    const bool is_random =
        min_conflict_count > 0 && random_.sample_uniform() < kRandomMoveProbability;
    if (candidates_.empty() || is_random) return random_.sample_index(neighbours_.size());
    return candidates_[random_.sample_index(candidates_.size())];
  }

  void add_vertex(std::size_t vertex) {
    if (is_selected_[vertex] != 0) return;
    for (const std::uint32_t neighbour : neighbours_[vertex]) {
      ++conflict_counts_[neighbour];
      if (is_selected_[neighbour] == 0) continue;
      is_selected_[neighbour] = 0;
      --size_;
      release_moves_[neighbour] = move_ + 2 + random_.sample_index(candidates_.size() + 8);
      for (const std::uint32_t other : neighbours_[neighbour]) --conflict_counts_[other];
    }
    is_selected_[vertex] = 1;
    ++size_;
  }

  std::vector<std::size_t> list_selected_vertices() const {
    std::vector<std::size_t> vertices;
    for (std::size_t vertex = 0; vertex < neighbours_.size(); ++vertex) {
      if (is_selected_[vertex] != 0) vertices.push_back(vertex);
    }
    return vertices;
  }

  std::vector<std::vector<std::uint32_t>> neighbours_;
  // The number of selected neighbours.
  std::vector<std::uint32_t> conflict_counts_;
  std::vector<std::size_t> release_moves_;
  std::vector<std::uint8_t> is_selected_;
  std::vector<std::size_t> candidates_;
  std::size_t size_ = 0;
  std::size_t move_ = 0;
  Random random_{1};
};

}  // namespace

std::vector<std::size_t> search_independent_sets(std::size_t vertex_count,
                                                 const AdjacencyPredicate& is_adjacent,
                                                 const std::function<bool()>& should_stop) {
  return TabuSearch(vertex_count, is_adjacent).run_search(should_stop);
}

}  // namespace bayesieve::nets
