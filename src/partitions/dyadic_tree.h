// The Polya tree of Walker and Hjort on [0, 1]. The left half of a cell of level k - 1 has the
// proportion V ~ Beta(a_k, a_k) of its mass. The data add their tempered counts to the shapes.
//
// No draw is stored. Each V comes from a stream keyed by the draw and the cell, so a draw is exact
// at any depth and reproducible.
#ifndef BAYESIEVE_PARTITIONS_DYADIC_TREE_H
#define BAYESIEVE_PARTITIONS_DYADIC_TREE_H

#include <array>
#include <cstdint>
#include <vector>

#include "../sampling/parallel.h"
#include "../summaries/quantity.h"
#include "beta.h"
#include "binned_data.h"

namespace bayesieve::partitions {

// Levels whose cells are below double precision, grouped by shape.
struct DeepLevelGroup {
  double shape;
  double level_count;
};

// One draw, or the posterior mean of the density or of its square.
struct Statistic {
  enum Kind { kDraw, kMean, kMeanSquare } kind;
  std::uint64_t key;
};

class DyadicTree {
 public:
  // The path from the root to one point. Its first `shared_step_count` splits are those of the
  // previous path.
  struct Path {
    struct Step {
      SidePair shapes;
      std::uint64_t key;
      bool is_right;
    };
    std::vector<Step> steps;
    std::size_t shared_step_count;
    // The fractions of the leaf cell on each side of the point.
    SidePair leaf_fractions;
    // The logs of the first two moments of the deep levels' factor.
    double log_mean;
    double log_mean_square;
  };

  DyadicTree(BinnedData data, std::vector<double> shapes, std::vector<DeepLevelGroup> deep_groups);

  // Relative to the uniform density. `unit_weight` is the weight of one observation, for which the
  // contribution is precomputed.
  double compute_log_evidence(double unit_weight, const Poll& poll) const;

  // Fastest for increasing points, whose paths share most steps.
  std::vector<Path> trace_paths(const std::vector<BoundedPoint>& points) const;
  std::vector<double> evaluate_quantity(Statistic statistic, Quantity quantity,
                                        const std::vector<Path>& paths) const;
  double compute_quantile(Statistic statistic, double probability) const;

 private:
  struct Node {
    DataRange range;
    std::size_t level;
    // The root is 1, and the children of i are 2i and 2i + 1.
    std::uint64_t heap_index;
  };
  struct NodeSplit {
    std::array<Node, 2> children;
    SidePair counts;
  };

  Node get_root() const { return {data_.get_full_range(), 0, 1}; }
  NodeSplit split_node(const Node& node) const;
  SidePair get_prior_shapes(std::size_t level) const { return {shapes_[level], shapes_[level]}; }
  double compute_deep_log_moment(double order) const;
  double get_leaf_weight(const DataRange& range) const {
    return data_.is_informative(range) ? range.get_weight() : 0;
  }

  BinnedData data_;
  std::vector<double> shapes_;
  std::vector<DeepLevelGroup> deep_groups_;
};

}  // namespace bayesieve::partitions

#endif
