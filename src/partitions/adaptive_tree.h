// A Polya tree on [0, 1] in which each cell has a hidden state that sets its Beta shape, and the
// states follow a Markov chain down the tree (after Ma, 2017). The last state ends the splitting.
// The dyadic grid is shifted, and cut off at 0 and 1.
#ifndef BAYESIEVE_PARTITIONS_ADAPTIVE_TREE_H
#define BAYESIEVE_PARTITIONS_ADAPTIVE_TREE_H

#include <array>
#include <cstddef>
#include <vector>

#include "../math/interval.h"
#include "../summaries/piecewise_distribution.h"
#include "beta.h"
#include "binned_data.h"

namespace bayesieve::partitions {

constexpr std::size_t kSplittingStateCount = 7;
using StateArray = std::array<double, kSplittingStateCount + 1>;
using TransitionMatrix = std::array<StateArray, kSplittingStateCount + 1>;

constexpr std::size_t kStoppedState = kSplittingStateCount;
constexpr std::size_t kRootParentState = kSplittingStateCount;

// The grid's cell [start, start + 2 * half_width), where half_width = 2^-level.
struct GridCell {
  double start;
  double half_width;
  int level;
  // The extent of the cell that was split to give this one.
  Interval parent = {0, 0};

  double get_midpoint() const;
  GridCell get_half(int side) const {
    return {side == 0 ? start : get_midpoint(), half_width / 2, level + 1, parent};
  }
  GridCell find_child(int side) const;
  double get_lower() const;
  double get_upper() const;
  Interval get_extent() const { return {get_lower(), get_upper()}; }
  SidePair compute_width_proportions() const;
  // The cell itself, or its first descendant whose midpoint lies in (0, 1).
  GridCell find_splittable_cell() const;
  static GridCell find_root(double shift) { return GridCell{-shift, 1, 0}.find_splittable_cell(); }
};

// A tail cell's state sets the mean of its split: the outer fraction is the centre's, to the
// state's exponent. So each draw has its own weight of tail, which persists beyond the data.
struct TailPrior {
  // A tail cell touches 0 or 1, and is no wider than this.
  double max_width;
  double shape;
  StateArray exponents;
  // The last row is for a tail cell whose parent is not one.
  TransitionMatrix transitions;
  // Of the state of an ordinary cell whose parent is a tail cell.
  StateArray exit_probabilities;

  SidePair compute_shapes(GridCell cell, std::size_t state) const;
};

struct AdaptivePrior {
  // At level k, the shape of splitting state s is shapes[s] + shape_growth * k^3.
  StateArray shapes;
  double shape_growth;
  // Row s is the distribution of a child's state given parent state s. The last row is the root's.
  TransitionMatrix transitions;
  int depth;
  // A centre that was fitted to the data looks exact, and the credible band would have zero width.
  // So the cells down to `forced_split_depth` always split, as do those at 0 and 1 that are wider
  // than `min_outer_widths`. Their shape is at most `max_shape_per_width` times their width, or
  // `min_shape_limit` if that is larger.
  int forced_split_depth;
  SidePair min_outer_widths;
  double max_shape_per_width;
  double min_shape_limit;
  TailPrior tail;
  // The widths at 0 and 1 that censoring or truncation hides. Each is divided nearly as by a
  // Dirichlet process of total mass `hidden_precision`.
  SidePair hidden_widths;
  double hidden_precision;

  // The hidden width at the side where `cell` holds a substantial part of it, or zero.
  double find_hidden_width(GridCell cell) const;
  bool is_outer(Interval extent) const;
  bool is_tail(Interval extent) const;
  bool must_split(GridCell cell) const;
  bool has_only_tails() const { return transitions[kRootParentState][kStoppedState] == 1; }
  // Of a cell that need not split.
  double compute_level_shape(int level, std::size_t state) const {
    return shapes[state] + shape_growth * level * level * level;
  }
  SidePair compute_shapes(GridCell cell, std::size_t state) const;
  // The distribution of the state of `cell`.
  StateArray compute_transitions(std::size_t parent_state, GridCell cell) const;
};

class AdaptiveTree {
 public:
  // The tree is of the data within `root`. A bin of weight at most `max_singleton_weight` counts
  // only down to the first cell that contains no other and is not an outer cell.
  AdaptiveTree(const BinnedData& data, const AdaptivePrior& prior, GridCell root,
               double max_singleton_weight);

  // Relative to the uniform density.
  double compute_log_evidence() const;
  PiecewiseLogDensity compute_mean() const;
  PiecewiseLogDensity sample_density(KeyedRandom& random) const;

 private:
  // A cell that the data inform. Node 0 stands for all others.
  struct Node {
    SidePair counts;
    std::array<std::size_t, 2> children;
    // The evidence of the data in the cell given its state, divided by exp(log_scale).
    StateArray evidence;
    double log_scale;
  };

  struct CellNode {
    GridCell cell;
    std::size_t node;
  };

  void build_nodes(const BinnedData& data, double max_singleton_weight);
  void compute_node_evidence(const CellNode& cell_node);
  // The joint probability of a node's state and its data, given the state of its parent.
  StateArray compute_state_weights(std::size_t parent_state, const CellNode& cell_node) const;
  CellNode get_child(const CellNode& cell_node, int side) const;

  const AdaptivePrior* prior_;
  CellNode root_;
  std::vector<Node> nodes_;
};

}  // namespace bayesieve::partitions

#endif
