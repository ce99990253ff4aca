// A step density on [0, 1] as a binary tree of Beta splits, and the moves that update its splits
// under censoring and truncation. Polya trees and Dirichlet histograms both have this form.
//
// The moves evaluate the likelihood itself. Imputing latent values would not be exact for
// fractional weights, and would mix more slowly as the sample grows.
#ifndef BAYESIEVE_PARTITIONS_SPLIT_TREE_H
#define BAYESIEVE_PARTITIONS_SPLIT_TREE_H

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <vector>

#include "../summaries/piecewise_distribution.h"
#include "adaptive_tree.h"
#include "beta.h"
#include "step_likelihood.h"

namespace bayesieve::partitions {

// Copying and destruction recurse to the depth of the tree, which is at most 46.
struct SplitNode {  // NOLINT(misc-no-recursion)
  double lower = 0;
  double upper = 1;
  // Where the node splits, or would split if it is a leaf.
  double cut = 0.5;
  // None or two.
  std::vector<SplitNode> children;
  SidePair shapes{};
  LogSplit split;
  // The data's information on the logit under the uniform density, so independent of the splits.
  // It is negative if no term depends on the splits within the node. Each sweep sets it.
  double information = -1;
  // Used only by adaptive trees.
  GridCell cell{};
  std::size_t state = kStoppedState;

  bool is_leaf() const { return children.empty(); }
  SidePair get_widths() const { return {cut - lower, upper - cut}; }
  // On the logit. For small shapes it is raised to the scale on which the likelihood varies.
  double compute_prior_information() const {
    return std::max(shapes.left * shapes.compute_proportions().right, 0.5);
  }
};

// The likelihood of one split V, given all others.
struct SplitLikelihood {
  // The factor (left * V + right * (1 - V))^weight.
  struct Span {
    SidePair coefficients;
    double weight;
  };
  // The exponents of V and 1 - V.
  SidePair counts{};
  std::vector<Span> spans;

  double compute_log_ratio(const LogSplit& proposed, const LogSplit& current) const;
};

class SplitSampler {
 public:
  // May change the children, state, shapes and split of `node`. A leaf's `likelihood` is that of a
  // split at its cut. `parent` is null for the root.
  using StructureMove = std::function<void(SplitNode& node, const SplitNode* parent,
                                           const SplitLikelihood& likelihood)>;

  // Both arguments must outlive the sampler.
  SplitSampler(const Terms& terms, KeyedRandom& random);

  // A sweep over the nodes, and then a joint move if some terms are heavy.
  void update_tree(SplitNode& root, const StructureMove& update_structure = nullptr);

 private:
  // A term that overlaps a node without covering it. `outside_mass` is its probability outside the
  // node, divided by the node's.
  struct LocalTerm {
    LikelihoodTerm term;
    double outside_mass;
  };

  void update_node(SplitNode& node, const SplitNode* parent, std::size_t depth,
                   const StructureMove& update_structure);
  void build_likelihood(SplitNode& node, const std::vector<LocalTerm>& terms);
  void select_child_terms(const SplitNode& node, int side, std::size_t depth);
  void update_split(SplitNode& node);
  SidePair fit_proposal_shapes(const SplitNode& node, const LogSplit& split) const;

  const Terms* terms_;
  KeyedRandom* random_;
  int leapfrog_count_ = 0;
  // The terms of each node on the current path.
  std::vector<std::vector<LocalTerm>> terms_by_depth_;
  SplitLikelihood likelihood_;
};

// The leaves' edges and log densities.
PiecewiseLogDensity flatten_tree(const SplitNode& root);
std::vector<double> evaluate_log_densities(const SplitNode& root,
                                           const std::vector<double>& points);

// The tree whose leaves have these `edges` and `log_masses`, under a Dirichlet prior with
// `leaf_shapes`. The splits halve the number of leaves.
SplitNode build_dirichlet_tree(const std::vector<double>& edges,
                               const std::vector<double>& log_masses,
                               const std::vector<double>& leaf_shapes);
std::vector<double> compute_leaf_log_masses(const SplitNode& root);

inline double add_logs(double first, double second) {
  return std::max(first, second) + std::log(1 + std::exp(-std::abs(first - second)));
}

// The layout of a chain's draw: the `label`, the edges, and the log densities.
std::vector<double> pack_draw(std::size_t label, const PiecewiseLogDensity& step_density);
PiecewiseLogDensity unpack_draw(const std::vector<double>& draw);

}  // namespace bayesieve::partitions

#endif
