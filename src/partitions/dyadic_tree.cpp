#include "dyadic_tree.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

namespace bayesieve::partitions {
namespace {

inline SidePair compute_split(const Statistic& statistic, const SidePair& shapes,
                              std::uint64_t key) {
  if (statistic.kind == Statistic::kDraw) {
    KeyedRandom random(statistic.key ^ key);
    return sample_split(shapes, random);
  }
  const SidePair mean = shapes.compute_proportions();
  if (statistic.kind == Statistic::kMean) return mean;
  // One factor of two here, and one from the cell's width, make the square of 2V.
  const double scale = 2 / (shapes.compute_total() + 1);
  return {mean.left * (shapes.left + 1) * scale, mean.right * (shapes.right + 1) * scale};
}

// The deep levels' factor is an infinite product of terms near one, and is sampled as a lognormal.
double compute_deep_factor(Statistic statistic, const DyadicTree::Path& path) {
  if (statistic.kind == Statistic::kMean) return std::exp(path.log_mean);
  if (statistic.kind == Statistic::kMeanSquare) return std::exp(path.log_mean_square);
  const double variance = path.log_mean_square - 2 * path.log_mean;
  if (variance <= 0) return std::exp(path.log_mean);
  const auto& last = path.steps.back();
  KeyedRandom random(statistic.key ^ hash_key(last.key + (last.is_right ? 1 : 0)));
  return std::exp(path.log_mean - variance / 2 + std::sqrt(variance) * random.sample_normal());
}

}  // namespace

DyadicTree::DyadicTree(BinnedData data, std::vector<double> shapes,
                       std::vector<DeepLevelGroup> deep_groups)
    : data_(data), shapes_(std::move(shapes)), deep_groups_(std::move(deep_groups)) {}

DyadicTree::NodeSplit DyadicTree::split_node(const Node& node) const {
  const auto [left, right] =
      data_.split_range(node.range, (node.range.lower + node.range.upper) / 2);
  return {{{{left, node.level + 1, 2 * node.heap_index},
            {right, node.level + 1, 2 * node.heap_index + 1}}},
          data_.is_informative(node.range) ? SidePair{left.get_weight(), right.get_weight()}
                                           : SidePair{0, 0}};
}

// log E of the product of (2V)^order over the deep levels.
double DyadicTree::compute_deep_log_moment(double order) const {
  double total = 0;
  for (const auto& [shape, level_count] : deep_groups_) {
    total += level_count * compute_split_log_evidence({shape, shape}, {order, 0});
  }
  return total;
}

double DyadicTree::compute_log_evidence(double unit_weight, const Poll& poll) const {
  // The contribution of a point of weight `unit_weight`, by the level at which it is isolated.
  std::vector<double> singleton_log_evidences(shapes_.size() + 1,
                                              compute_deep_log_moment(unit_weight));
  for (std::size_t level = shapes_.size(); level-- > 0;) {
    singleton_log_evidences[level] =
        singleton_log_evidences[level + 1] +
        compute_split_log_evidence(get_prior_shapes(level), {unit_weight, 0});
  }
  double total = 0;
  std::vector<Node> pending = {get_root()};
  for (std::size_t visited_count = 1; !pending.empty(); ++visited_count) {
    if (visited_count % 65536 == 0) poll();
    const Node node = pending.back();
    pending.pop_back();
    const DataRange& range = node.range;
    if (!data_.is_informative(range)) continue;
    if (range.end - range.first == 1 && data_.lower[range.first] == data_.upper[range.first] &&
        std::abs(range.get_weight() - unit_weight) <= 4 * DBL_EPSILON * range.weight_below_upper) {
      total += singleton_log_evidences[node.level];
    } else if (node.level == shapes_.size()) {
      total += compute_deep_log_moment(range.get_weight());
    } else {
      const NodeSplit node_split = split_node(node);
      total += compute_split_log_evidence(get_prior_shapes(node.level), node_split.counts);
      pending.insert(pending.end(), node_split.children.begin(), node_split.children.end());
    }
  }
  return total;
}

std::vector<DyadicTree::Path> DyadicTree::trace_paths(
    const std::vector<BoundedPoint>& points) const {
  std::vector<Path> paths(points.size());
  std::vector<NodeSplit> node_splits;
  const double prior_log_mean = compute_deep_log_moment(1);
  const double prior_log_mean_square = compute_deep_log_moment(2);
  for (std::size_t i = 0; i < points.size(); ++i) {
    Path& path = paths[i];
    path.steps.reserve(shapes_.size());
    Node node = get_root();
    for (std::size_t level = 0; level < shapes_.size(); ++level) {
      if (level < node_splits.size() &&
          node_splits[level].children[0].heap_index == 2 * node.heap_index) {
        path.shared_step_count = level + 1;
      } else {
        node_splits.resize(level);
        node_splits.push_back(split_node(node));
      }
      const bool is_right = points[i].value >= node_splits[level].children[1].range.lower;
      path.steps.push_back({get_prior_shapes(level) + node_splits[level].counts,
                            hash_key(node.heap_index), is_right});
      node = node_splits[level].children[is_right ? 1 : 0];
    }
    const DataRange& leaf = node.range;
    const double distance_to_upper =
        leaf.upper == 1 ? points[i].distance_to_upper : leaf.upper - points[i].value;
    path.leaf_fractions = {(points[i].value - leaf.lower) / leaf.get_width(),
                           distance_to_upper / leaf.get_width()};
    const double count = get_leaf_weight(leaf);
    const double log_evidence = compute_deep_log_moment(count);
    path.log_mean = count > 0 ? compute_deep_log_moment(count + 1) - log_evidence : prior_log_mean;
    path.log_mean_square =
        count > 0 ? compute_deep_log_moment(count + 2) - log_evidence : prior_log_mean_square;
  }
  return paths;
}

std::vector<double> DyadicTree::evaluate_quantity(Statistic statistic, Quantity quantity,
                                                  const std::vector<Path>& paths) const {
  std::vector<double> values;
  std::vector<std::array<double, 2>> splits(shapes_.size());
  for (const Path& path : paths) {
    for (std::size_t level = path.shared_step_count; level < splits.size(); ++level) {
      const SidePair split =
          compute_split(statistic, path.steps[level].shapes, path.steps[level].key);
      splits[level] = {split.left, split.right};
    }
    // Indexing by side avoids an unpredictable branch.
    double mass = 1;
    std::array<double, 2> outside_masses{};
    for (std::size_t level = 0; level < splits.size(); ++level) {
      const std::size_t side = path.steps[level].is_right ? 1 : 0;
      outside_masses[1 - side] += mass * splits[level][1 - side];
      mass *= splits[level][side];
    }
    if (quantity == Quantity::kCdf) {
      values.push_back(outside_masses[0] + mass * path.leaf_fractions.left);
    } else if (quantity == Quantity::kSurvival) {
      values.push_back(outside_masses[1] + mass * path.leaf_fractions.right);
    } else {
      const double density =
          std::ldexp(mass, static_cast<int>(splits.size())) * compute_deep_factor(statistic, path);
      values.push_back(quantity == Quantity::kDensity ? density
                                                      : std::log(std::max(density, DBL_MIN)));
    }
  }
  return values;
}

double DyadicTree::compute_quantile(Statistic statistic, double probability) const {
  Node node = get_root();
  // The fractions of the current cell's mass on each side of the quantile.
  SidePair target_fractions = {probability, 1 - probability};
  while (node.level < shapes_.size()) {
    const NodeSplit node_split = split_node(node);
    const SidePair split = compute_split(
        statistic, get_prior_shapes(node.level) + node_split.counts, hash_key(node.heap_index));
    const bool is_right = target_fractions.left < target_fractions.right
                              ? target_fractions.left > split.left
                              : target_fractions.right < split.right;
    const double fraction = std::min(
        is_right ? target_fractions.right / split.right : target_fractions.left / split.left, 1.0);
    target_fractions =
        is_right ? SidePair{1 - fraction, fraction} : SidePair{fraction, 1 - fraction};
    node = node_split.children[is_right ? 1 : 0];
  }
  return node.range.lower + target_fractions.left * node.range.get_width();
}

}  // namespace bayesieve::partitions
