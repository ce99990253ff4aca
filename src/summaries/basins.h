// Groups points of a density by the mode that they lie under.
#ifndef BAYESIEVE_SUMMARIES_BASINS_H
#define BAYESIEVE_SUMMARIES_BASINS_H

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

namespace bayesieve {

struct BasinNode {
  double density;
  double mass;
};

// The least density on a path between two nodes.
struct Saddle {
  std::size_t first;
  std::size_t second;
  double density;
};

// Lowers a level through the saddles (Chazal et al., 2013). Two groups that meet stay apart only if
// each has a prominence, mass * (1 - (saddle / peak)^e)^2, of at least `min_prominence`. Here 2 e
// is the log ratio of the two peaks, or one if that is larger. Returns the highest node of each
// node's group.
inline std::vector<std::size_t> merge_basins(std::vector<BasinNode> nodes,
                                             std::vector<Saddle> saddles, double min_prominence) {
  std::vector<std::size_t> parents(nodes.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto find_root = [&](std::size_t node) {
    while (parents[node] != node) node = parents[node] = parents[parents[node]];
    return node;
  };
  std::stable_sort(saddles.begin(), saddles.end(), [](const Saddle& left, const Saddle& right) {
    return left.density > right.density;
  });
  for (const Saddle& saddle : saddles) {
    std::size_t high = find_root(saddle.first);
    std::size_t low = find_root(saddle.second);
    if (nodes[low].density > nodes[high].density) std::swap(high, low);
    // The flank of a far higher peak fills most of the valley before a diffuse cluster.
    const double exponent = std::max(std::log(nodes[high].density / nodes[low].density), 1.0) / 2;
    const auto is_prominent = [&](const BasinNode& node) {
      const double dip = std::max(1 - std::pow(saddle.density / node.density, exponent), 0.0);
      return node.mass * dip * dip >= min_prominence;
    };
    if (high == low || (is_prominent(nodes[high]) && is_prominent(nodes[low]))) continue;
    parents[low] = high;
    nodes[high].mass += nodes[low].mass;
  }
  for (std::size_t node = 0; node < nodes.size(); ++node) parents[node] = find_root(node);
  return parents;
}

}  // namespace bayesieve

#endif
