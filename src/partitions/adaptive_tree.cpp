#include "adaptive_tree.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace bayesieve::partitions {
namespace {

double sum_states(const StateArray& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

void append_step(PiecewiseLogDensity& step_density, double upper, double mass) {
  step_density.log_densities.push_back(std::log(mass / (upper - step_density.edges.back())));
  step_density.edges.push_back(upper);
}

// The log likelihood of `counts` at the prior mean of a split, relative to the uniform density.
double compute_log_mean_ratio(SidePair shapes, GridCell cell, SidePair counts) {
  const SidePair mean = shapes.compute_proportions();
  const SidePair widths = cell.compute_width_proportions();
  return counts.sum_products(
      {std::log(mean.left / widths.left), std::log(mean.right / widths.right)});
}

}  // namespace

double GridCell::get_midpoint() const { return start + half_width; }
double GridCell::get_lower() const { return std::max(start, 0.0); }
double GridCell::get_upper() const { return std::min(start + 2 * half_width, 1.0); }

GridCell GridCell::find_splittable_cell() const {
  GridCell cell = *this;
  while (cell.get_midpoint() <= 0 || cell.get_midpoint() >= 1) {
    cell = cell.get_half(cell.get_midpoint() <= 0 ? 1 : 0);
  }
  return cell;
}

GridCell GridCell::find_child(int side) const {
  GridCell child = get_half(side).find_splittable_cell();
  child.parent = get_extent();
  return child;
}

SidePair GridCell::compute_width_proportions() const {
  return SidePair{get_midpoint() - get_lower(), get_upper() - get_midpoint()}.compute_proportions();
}

SidePair TailPrior::compute_shapes(GridCell cell, std::size_t state) const {
  const SidePair widths = cell.compute_width_proportions();
  const bool is_lower = cell.get_lower() == 0;
  const double outer = std::pow(is_lower ? widths.left : widths.right, exponents[state]);
  const SidePair shapes = {2 * shape * outer, 2 * shape * (1 - outer)};
  return is_lower ? shapes : SidePair{shapes.right, shapes.left};
}

bool AdaptivePrior::is_outer(Interval extent) const {
  const double width = extent.upper - extent.lower;
  return (extent.lower == 0 && width > min_outer_widths.left) ||
         (extent.upper == 1 && width > min_outer_widths.right);
}

bool AdaptivePrior::is_tail(Interval extent) const {
  return is_outer(extent) && extent.upper - extent.lower <= tail.max_width;
}

double AdaptivePrior::find_hidden_width(GridCell cell) const {
  constexpr double kMinFraction = 1.0 / 12;
  const auto [lower, upper] = cell.get_extent();
  const auto [left, right] = hidden_widths;
  if (std::min(upper, left) - lower > kMinFraction * left) return left;
  return upper - std::max(lower, 1 - right) > kMinFraction * right ? right : 0;
}

bool AdaptivePrior::must_split(GridCell cell) const {
  return cell.level <= depth && (cell.level <= forced_split_depth || is_outer(cell.get_extent()) ||
                                 find_hidden_width(cell) > 0);
}

SidePair AdaptivePrior::compute_shapes(GridCell cell, std::size_t state) const {
  if (is_tail(cell.get_extent())) return tail.compute_shapes(cell, state);
  double shape = compute_level_shape(cell.level, state);
  if (must_split(cell)) {
    const double width = cell.get_upper() - cell.get_lower();
    shape = std::min(shape, std::max(max_shape_per_width * width, min_shape_limit));
    const double hidden_width = find_hidden_width(cell);
    const double cut = cell.get_midpoint();
    if (hidden_width > 0 && (cut < hidden_widths.left || cut > 1 - hidden_widths.right)) {
      shape = std::min(shape, hidden_precision * width / hidden_width / 2);
    }
  }
  const SidePair proportions = cell.compute_width_proportions();
  return {2 * shape * proportions.left, 2 * shape * proportions.right};
}

StateArray AdaptivePrior::compute_transitions(std::size_t parent_state, GridCell cell) const {
  if (is_tail(cell.get_extent())) {
    return tail.transitions[is_tail(cell.parent) ? parent_state : kRootParentState];
  }
  StateArray weights = is_tail(cell.parent) ? tail.exit_probabilities : transitions[parent_state];
  if (must_split(cell)) weights[kStoppedState - 1] += std::exchange(weights[kStoppedState], 0);
  return weights;
}

AdaptiveTree::AdaptiveTree(const BinnedData& data, const AdaptivePrior& prior, GridCell root,
                           double max_singleton_weight)
    : prior_(&prior), root_{root, 0}, nodes_(1) {
  nodes_[0].evidence.fill(1);
  build_nodes(data, max_singleton_weight);
}

// Creates the nodes top-down, then computes their evidence bottom-up.
void AdaptiveTree::build_nodes(const BinnedData& data, double max_singleton_weight) {
  std::vector<GridCell> cells(1);
  std::vector<DataRange> ranges(1);
  const auto add_node = [&](GridCell cell, const DataRange& range) -> std::size_t {
    const std::size_t i = range.first;
    const bool is_singleton =
        range.end - i == 1 &&
        (data.lower[i] == data.upper[i] ||
         data.cumulative_weights[i + 1] - data.cumulative_weights[i] <= max_singleton_weight);
    const bool is_uninformed = prior_->has_only_tails() || cell.level > prior_->depth ||
                               is_singleton || data.has_one_embedded_point(range) ||
                               !data.is_informative(range);
    // The mean of an outer cell is not uniform, as its descendants are tail cells.
    if (is_uninformed && !(prior_->must_split(cell) && prior_->is_outer(cell.get_extent())))
      return 0;
    cells.push_back(cell);
    ranges.push_back(range);
    nodes_.emplace_back();
    return nodes_.size() - 1;
  };
  const auto [lower, upper] = root_.cell.get_extent();
  DataRange range = data.get_full_range();
  if (lower > 0) range = data.split_range(range, lower)[1];
  if (upper < 1) range = data.split_range(range, upper)[0];
  root_.node = add_node(root_.cell, range);
  for (std::size_t i = 1; i < nodes_.size(); ++i) {
    const auto [left, right] = data.split_range(ranges[i], cells[i].get_midpoint());
    const std::array<std::size_t, 2> children = {add_node(cells[i].find_child(0), left),
                                                 add_node(cells[i].find_child(1), right)};
    nodes_[i].counts = {left.get_weight(), right.get_weight()};
    nodes_[i].children = children;
  }
  for (std::size_t i = nodes_.size(); i-- > 1;) compute_node_evidence({cells[i], i});
}

void AdaptiveTree::compute_node_evidence(const CellNode& cell_node) {
  Node& node = nodes_[cell_node.node];
  const CellNode left = get_child(cell_node, 0);
  const CellNode right = get_child(cell_node, 1);
  const bool is_tail = prior_->is_tail(cell_node.cell.get_extent());
  StateArray log_evidences{};
  if (is_tail) log_evidences[kStoppedState] = -std::numeric_limits<double>::infinity();
  for (std::size_t state = 0; state < kSplittingStateCount; ++state) {
    const SidePair shapes = prior_->compute_shapes(cell_node.cell, state);
    log_evidences[state] =
        compute_split_log_evidence(shapes, node.counts) +
        (is_tail ? compute_log_mean_ratio(shapes, cell_node.cell, node.counts) : 0) +
        std::log(sum_states(compute_state_weights(state, left)) *
                 sum_states(compute_state_weights(state, right))) +
        nodes_[left.node].log_scale + nodes_[right.node].log_scale;
  }
  node.log_scale = *std::max_element(log_evidences.begin(), log_evidences.end());
  for (std::size_t state = 0; state < log_evidences.size(); ++state) {
    node.evidence[state] = std::exp(log_evidences[state] - node.log_scale);
  }
}

StateArray AdaptiveTree::compute_state_weights(std::size_t parent_state,
                                               const CellNode& cell_node) const {
  StateArray weights = prior_->compute_transitions(parent_state, cell_node.cell);
  for (std::size_t state = 0; state < weights.size(); ++state) {
    weights[state] *= nodes_[cell_node.node].evidence[state];
  }
  return weights;
}

AdaptiveTree::CellNode AdaptiveTree::get_child(const CellNode& cell_node, int side) const {
  return {cell_node.cell.find_child(side), nodes_[cell_node.node].children[side]};
}

double AdaptiveTree::compute_log_evidence() const {
  return nodes_[root_.node].log_scale +
         std::log(sum_states(compute_state_weights(kRootParentState, root_)));
}

// A cell's mean mass is split by the state of its parent, on which its own state depends.
PiecewiseLogDensity AdaptiveTree::compute_mean() const {
  struct PendingCell {
    CellNode cell_node;
    StateArray mass_by_parent_state;
    // The mass from stopped ancestors, which is uniform over the cell.
    double uniform_mass;
  };
  PiecewiseLogDensity step_density = {{root_.cell.get_lower()}, {}};
  std::vector<PendingCell> pending = {{root_, {}, 0}};
  pending[0].mass_by_parent_state[kRootParentState] = 1;
  while (!pending.empty()) {
    const auto [cell_node, mass_by_parent_state, uniform_mass] = pending.back();
    pending.pop_back();
    if (cell_node.node == 0) {
      append_step(step_density, cell_node.cell.get_upper(),
                  uniform_mass + sum_states(mass_by_parent_state));
      continue;
    }
    StateArray masses{};
    for (std::size_t parent = 0; parent < mass_by_parent_state.size(); ++parent) {
      const StateArray weights = compute_state_weights(parent, cell_node);
      const double scale = mass_by_parent_state[parent] / sum_states(weights);
      for (std::size_t state = 0; state < masses.size(); ++state) {
        masses[state] += scale * weights[state];
      }
    }
    const SidePair width_proportions = cell_node.cell.compute_width_proportions();
    PendingCell left = {get_child(cell_node, 0),
                        {},
                        (uniform_mass + masses[kStoppedState]) * width_proportions.left};
    PendingCell right = {get_child(cell_node, 1),
                         {},
                         (uniform_mass + masses[kStoppedState]) * width_proportions.right};
    for (std::size_t state = 0; state < kSplittingStateCount; ++state) {
      const SidePair split =
          (prior_->compute_shapes(cell_node.cell, state) + nodes_[cell_node.node].counts)
              .compute_proportions();
      left.mass_by_parent_state[state] = masses[state] * split.left;
      right.mass_by_parent_state[state] = masses[state] * split.right;
    }
    pending.insert(pending.end(), {right, left});
  }
  return step_density;
}

PiecewiseLogDensity AdaptiveTree::sample_density(KeyedRandom& random) const {
  struct PendingCell {
    CellNode cell_node;
    std::size_t parent_state;
    double mass;
  };
  PiecewiseLogDensity step_density = {{root_.cell.get_lower()}, {}};
  std::vector<PendingCell> pending = {{root_, kRootParentState, 1}};
  while (!pending.empty()) {
    const auto [cell_node, parent_state, mass] = pending.back();
    pending.pop_back();
    const std::size_t state =
        random.sample_categorical(compute_state_weights(parent_state, cell_node));
    if (state == kStoppedState || cell_node.cell.level > prior_->depth) {
      append_step(step_density, cell_node.cell.get_upper(), mass);
      continue;
    }
    const SidePair split = sample_split(
        prior_->compute_shapes(cell_node.cell, state) + nodes_[cell_node.node].counts, random);
    pending.push_back({get_child(cell_node, 1), state, mass * split.right});
    pending.push_back({get_child(cell_node, 0), state, mass * split.left});
  }
  return step_density;
}

}  // namespace bayesieve::partitions
