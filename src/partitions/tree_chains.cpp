#include "tree_chains.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "step_likelihood.h"

namespace bayesieve::partitions {
namespace {

using SplittingWeights = std::array<double, kSplittingStateCount>;

SplitNode create_leaf(GridCell cell) {
  SplitNode node;
  node.lower = cell.get_lower();
  node.upper = cell.get_upper();
  node.cut = cell.get_midpoint();
  node.cell = cell;
  return node;
}

std::array<GridCell, 2> find_child_cells(GridCell cell) {
  return {cell.find_child(0), cell.find_child(1)};
}

// Splits `node` in proportion to its widths.
void add_children(SplitNode& node, SidePair shapes) {
  for (const GridCell cell : find_child_cells(node.cell))
    node.children.push_back(create_leaf(cell));
  node.shapes = shapes;
  node.split = LogSplit::convert_ratio(node.get_widths());
}

// Splits every leaf for which `get_shapes(cell)` is positive, until none is left.
template <typename GetShapes>
SplitNode grow_uniform_tree(GridCell root_cell, GetShapes get_shapes) {
  SplitNode root = create_leaf(root_cell);
  std::vector<SplitNode*> pending = {&root};
  while (!pending.empty()) {
    SplitNode& node = *pending.back();
    pending.pop_back();
    const SidePair shapes = get_shapes(node.cell);
    if (shapes.left <= 0) continue;
    add_children(node, shapes);
    node.state = 0;
    for (SplitNode& child : node.children) pending.push_back(&child);
  }
  return root;
}

}  // namespace

DyadicTreeChain::DyadicTreeChain(ChainData data, const std::vector<double>& shapes,
                                 std::uint64_t seed)
    : PartitionChain(std::move(data), seed),
      root_(grow_uniform_tree(GridCell::find_root(0), [&](GridCell cell) {
        const auto level = static_cast<std::size_t>(cell.level);
        const double shape = level <= shapes.size() ? shapes[level - 1] : 0;
        return SidePair{shape, shape};
      })) {}

AdaptiveTreeChain::AdaptiveTreeChain(ChainData data, const AdaptivePrior& prior,
                                     const std::vector<double>& shifts, std::uint64_t seed)
    : PartitionChain(std::move(data), seed), prior_(prior), log_betas_(prior.depth + 1) {
  for (int level = 0; level <= prior.depth; ++level) {
    for (std::size_t state = 0; state < kSplittingStateCount; ++state) {
      const double shape = prior.compute_level_shape(level, state);
      log_betas_[level][state] = compute_log_beta({shape, shape});
    }
  }
  const int initial_depth = std::min(prior.depth, prior.forced_split_depth + 2);
  for (const double shift : shifts) {
    roots_.push_back(grow_uniform_tree(GridCell::find_root(shift), [&](GridCell cell) {
      return cell.level <= initial_depth || prior.must_split(cell) ? prior.compute_shapes(cell, 0)
                                                                   : SidePair{0, 0};
    }));
  }
}

void AdaptiveTreeChain::run_step() {
  shift_index_ = get_random().sample_index(roots_.size());
  get_sampler().update_tree(roots_[shift_index_], [this](SplitNode& node, const SplitNode* parent,
                                                         const SplitLikelihood& likelihood) {
    update_structure(node, parent == nullptr ? kRootParentState : parent->state, likelihood);
  });
  update_tails(roots_[shift_index_]);
}

// Persistent states mix slowly one at a time. So all the states and splits of each tail are
// proposed together from their prior, which few observations constrain.
void AdaptiveTreeChain::update_tails(SplitNode& root) {
  if (prior_.min_outer_widths.compute_total() >= 2) return;
  StepLikelihood likelihood(get_terms(), flatten_tree(root).edges);
  double log_likelihood = likelihood.compute_log_likelihood(compute_leaf_log_masses(root));
  for (const int side : {0, 1}) {
    std::vector<std::tuple<SplitNode*, std::size_t, LogSplit>> previous;
    const auto set_node = [&](SplitNode& node, std::size_t state) {
      node.state = state;
      node.shapes = prior_.compute_shapes(node.cell, state);
    };
    std::size_t state = kRootParentState;
    for (SplitNode* node = &root; !node->is_leaf(); node = &node->children[side]) {
      if (!prior_.is_tail(node->cell.get_extent())) continue;
      previous.emplace_back(node, node->state, node->split);
      state = get_random().sample_categorical(prior_.compute_transitions(state, node->cell));
      set_node(*node, state);
      node->split = LogSplit::sample_beta(node->shapes, get_random());
    }
    const double proposed = likelihood.compute_log_likelihood(compute_leaf_log_masses(root));
    if (get_random().sample_acceptance(proposed - log_likelihood)) {
      log_likelihood = proposed;
      continue;
    }
    for (const auto& [node, previous_state, split] : previous) {
      set_node(*node, previous_state);
      node->split = split;
    }
  }
}

double AdaptiveTreeChain::compute_transition(std::size_t parent_state, GridCell cell,
                                             std::size_t state) const {
  if (cell.level > prior_.depth) return 1;
  if (!prior_.must_split(cell) && !prior_.is_tail(cell.parent)) {
    return prior_.transitions[parent_state][state];
  }
  return prior_.compute_transitions(parent_state, cell)[state];
}

void AdaptiveTreeChain::update_structure(SplitNode& node, std::size_t parent_state,
                                         const SplitLikelihood& likelihood) {
  if (node.cell.level > prior_.depth) return;
  const bool has_grandchildren =
      !node.is_leaf() && !(node.children[0].is_leaf() && node.children[1].is_leaf());
  if (!has_grandchildren && !prior_.must_split(node.cell)) {
    update_leaf_status(node, parent_state, likelihood);
  }
  if (!node.is_leaf()) update_state(node, parent_state);
}

// A reversible jump between a leaf and a node with two leaves. The split is proposed from its
// posterior under the conjugate terms.
void AdaptiveTreeChain::update_leaf_status(SplitNode& node, std::size_t parent_state,
                                           const SplitLikelihood& likelihood) {
  KeyedRandom& random = get_random();
  const auto [left, right] = find_child_cells(node.cell);
  SplittingWeights weights{};
  for (std::size_t state = 0; state < weights.size(); ++state) {
    weights[state] = compute_transition(parent_state, node.cell, state) *
                     compute_transition(state, left, kStoppedState) *
                     compute_transition(state, right, kStoppedState);
  }
  const double prior_odds = std::accumulate(weights.begin(), weights.end(), 0.0) /
                            compute_transition(parent_state, node.cell, kStoppedState);
  const bool is_birth = node.is_leaf();
  const std::size_t state = is_birth ? random.sample_categorical(weights) : node.state;
  const SidePair shapes = prior_.compute_shapes(node.cell, state);
  const SidePair counts = likelihood.counts.clamp_below(0);
  const LogSplit split = is_birth ? LogSplit::sample_beta(shapes + counts, random) : node.split;
  const LogSplit uniform = LogSplit::convert_ratio(node.get_widths());
  const double log_ratio = std::log(prior_odds) + compute_split_log_evidence(shapes, counts) +
                           likelihood.compute_log_ratio(split, uniform) - split.sum_logs(counts) +
                           uniform.sum_logs(counts);
  if (!random.sample_acceptance(is_birth ? log_ratio : -log_ratio)) return;
  if (is_birth) {
    add_children(node, shapes);
    node.split = split;
    node.state = state;
  } else {
    node.children.clear();
    node.state = kStoppedState;
  }
}

// A Gibbs update, given the split and the states of the parent and the children.
void AdaptiveTreeChain::update_state(SplitNode& node, std::size_t parent_state) {
  const bool is_tabulated =
      node.upper - node.lower >= 2 * node.cell.half_width && !prior_.must_split(node.cell);
  SplittingWeights weights{};
  for (std::size_t state = 0; state < weights.size(); ++state) {
    const SidePair shapes = prior_.compute_shapes(node.cell, state);
    weights[state] = node.split.sum_logs(shapes) -
                     (is_tabulated ? log_betas_[node.cell.level][state] : compute_log_beta(shapes));
  }
  const double max_log_weight = *std::max_element(weights.begin(), weights.end());
  for (std::size_t state = 0; state < weights.size(); ++state) {
    weights[state] = std::exp(weights[state] - max_log_weight) *
                     compute_transition(parent_state, node.cell, state);
    for (const SplitNode& child : node.children) {
      weights[state] *= compute_transition(state, child.cell, child.state);
    }
  }
  node.state = get_random().sample_categorical(weights);
  node.shapes = prior_.compute_shapes(node.cell, node.state);
}

}  // namespace bayesieve::partitions
