#include "split_tree.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "hamiltonian_move.h"

// NOLINTBEGIN(misc-no-recursion): the depth of a tree is at most 46.
namespace bayesieve::partitions {
namespace {

constexpr std::size_t kMaxTreeDepth = 64;
constexpr double kMaxLeapfrogCount = 64;
// Lighter terms correlate the splits too weakly to need a joint move.
constexpr double kMinHeavyWeight = 9;

double compute_overlap(const LikelihoodTerm& term, double lower, double upper) {
  return std::max(std::min(term.upper, upper) - std::max(term.lower, lower), 0.0);
}

// The probability of the term's interval, conditional on the node.
double compute_fraction(const SplitNode& node, const LikelihoodTerm& term) {
  if (term.upper <= node.lower || term.lower >= node.upper) return 0;
  if (term.lower <= node.lower && term.upper >= node.upper) return 1;
  if (node.is_leaf()) {
    return compute_overlap(term, node.lower, node.upper) / (node.upper - node.lower);
  }
  return node.split.proportions.left * compute_fraction(node.children[0], term) +
         node.split.proportions.right * compute_fraction(node.children[1], term);
}

template <typename Visit>
void visit_leaves(const SplitNode& node, double log_mass, const Visit& visit_leaf) {
  if (node.is_leaf()) return visit_leaf(node, log_mass);
  visit_leaves(node.children[0], log_mass + node.split.logs.left, visit_leaf);
  visit_leaves(node.children[1], log_mass + node.split.logs.right, visit_leaf);
}

}  // namespace

double SplitLikelihood::compute_log_ratio(const LogSplit& proposed, const LogSplit& current) const {
  double total = proposed.sum_logs(counts) - current.sum_logs(counts);
  for (const auto& [coefficients, weight] : spans) {
    const double numerator = coefficients.sum_products(proposed.proportions);
    const double denominator = coefficients.sum_products(current.proportions);
    if (std::min(numerator, denominator) < DBL_MIN) return std::nan("");
    total += weight * std::log(numerator / denominator);
  }
  return total;
}

SplitSampler::SplitSampler(const Terms& terms, KeyedRandom& random)
    : terms_(&terms), random_(&random), terms_by_depth_(kMaxTreeDepth) {
  double max_weight = 0;
  for (const LikelihoodTerm& term : terms) {
    terms_by_depth_[0].push_back({term, 0});
    // A narrow interval constrains few splits.
    const double width = term.upper - term.lower;
    max_weight = std::max(max_weight, std::abs(term.weight) * std::min(16 * width, 1.0));
  }
  // A term of weight w confines the splits to a ridge of relative width 1 / sqrt(w).
  if (max_weight >= kMinHeavyWeight) {
    leapfrog_count_ = static_cast<int>(std::min(std::sqrt(max_weight), kMaxLeapfrogCount));
  }
}

void SplitSampler::update_tree(SplitNode& root, const StructureMove& update_structure) {
  update_node(root, nullptr, 0, update_structure);
  if (leapfrog_count_ > 0) run_hamiltonian_move(root, *terms_, leapfrog_count_, *random_);
}

void SplitSampler::update_node(SplitNode& node, const SplitNode* parent, std::size_t depth,
                               const StructureMove& update_structure) {
  if (node.is_leaf() && !update_structure) return;
  build_likelihood(node, terms_by_depth_[depth]);
  if (update_structure) update_structure(node, parent, likelihood_);
  if (node.is_leaf()) return;
  update_split(node);
  for (const int side : {0, 1}) {
    select_child_terms(node, side, depth);
    update_node(node.children[side], &node, depth + 1, update_structure);
  }
}

void SplitSampler::build_likelihood(SplitNode& node, const std::vector<LocalTerm>& terms) {
  likelihood_.counts = {0, 0};
  likelihood_.spans.clear();
  const SidePair widths = node.get_widths();
  const SidePair uniform = widths.compute_proportions();
  const SidePair inverse_widths = {1 / widths.left, 1 / widths.right};
  double span_information = 0;
  for (const auto& [term, outside_mass] : terms) {
    if (term.lower >= node.cut && term.upper <= node.upper) {
      likelihood_.counts.right += term.weight;
    } else if (term.lower >= node.lower && term.upper <= node.cut) {
      likelihood_.counts.left += term.weight;
    } else {
      const SidePair overlaps = {compute_overlap(term, node.lower, node.cut),
                                 compute_overlap(term, node.cut, node.upper)};
      const SidePair fractions =
          node.is_leaf()
              ? SidePair{overlaps.left * inverse_widths.left, overlaps.right * inverse_widths.right}
              : SidePair{compute_fraction(node.children[0], term),
                         compute_fraction(node.children[1], term)};
      likelihood_.spans.push_back({fractions + SidePair{outside_mass, outside_mass}, term.weight});
      const double score = (overlaps.left * uniform.right - overlaps.right * uniform.left) /
                           (term.upper - term.lower);
      span_information += std::abs(term.weight) * score * score;
    }
  }
  const double count = likelihood_.counts.clamp_below(0).compute_total();
  node.information = terms.empty() ? -1 : span_information + count * uniform.left * uniform.right;
}

void SplitSampler::select_child_terms(const SplitNode& node, int side, std::size_t depth) {
  const SplitNode& child = node.children[side];
  const SidePair& proportions = node.split.proportions;
  const double scale = 1 / std::max(side == 0 ? proportions.left : proportions.right, DBL_MIN);
  const double sibling_mass = side == 0 ? proportions.right : proportions.left;
  std::vector<LocalTerm>& selected = terms_by_depth_[depth + 1];
  selected.clear();
  for (const auto& [term, outside_mass] : terms_by_depth_[depth]) {
    const bool has_lower =
        (term.lower > child.lower || (term.is_point() && term.lower == child.lower)) &&
        term.lower < child.upper;
    if (!has_lower && !(term.upper > child.lower && term.upper < child.upper)) continue;
    const double mass =
        outside_mass + sibling_mass * compute_fraction(node.children[1 - side], term);
    selected.push_back({term, std::min(mass * scale, 1e300)});
  }
}

// The Beta that one step of Fisher scoring from `split` gives.
SidePair SplitSampler::fit_proposal_shapes(const SplitNode& node, const LogSplit& split) const {
  const auto [left, right] = split.proportions;
  double slope = 0;
  double information = 0;
  for (const auto& [coefficients, weight] : likelihood_.spans) {
    const double score =
        (coefficients.left - coefficients.right) / coefficients.sum_products(split.proportions);
    slope += weight * score;
    information += weight * score * score;
  }
  const double variance = left * right;
  const SidePair shapes =
      node.shapes + likelihood_.counts +
      SidePair{variance * (information * left + slope), variance * (information * right - slope)};
  // The bounds also replace NaN.
  return {std::max(node.shapes.left / 2, shapes.left),
          std::max(node.shapes.right / 2, shapes.right)};
}

void SplitSampler::update_split(SplitNode& node) {
  const SidePair conjugate = node.shapes + likelihood_.counts;
  if (likelihood_.spans.empty() && conjugate.left > 0 && conjugate.right > 0) {
    node.split = LogSplit::sample_beta(conjugate, *random_);
    return;
  }
  LogSplit proposed;
  double log_ratio = 0;
  // Far from the mode the fitted proposal is rejected, and a random walk is not.
  if (random_->sample_uniform() < 0.2) {
    const double scale = 2 / std::sqrt(node.information + node.compute_prior_information());
    proposed = LogSplit::convert_logit(node.split.get_logit() + scale * random_->sample_step());
  } else {
    const SidePair shapes = fit_proposal_shapes(node, node.split);
    proposed = LogSplit::sample_beta(shapes, *random_);
    log_ratio = node.split.compute_log_density(fit_proposal_shapes(node, proposed)) -
                proposed.compute_log_density(shapes);
  }
  log_ratio += proposed.sum_logs(node.shapes) - node.split.sum_logs(node.shapes) +
               likelihood_.compute_log_ratio(proposed, node.split);
  if (random_->sample_acceptance(log_ratio)) node.split = proposed;
}

PiecewiseLogDensity flatten_tree(const SplitNode& root) {
  PiecewiseLogDensity step_density = {{0}, {}};
  visit_leaves(root, 0, [&](const SplitNode& leaf, double log_mass) {
    step_density.edges.push_back(leaf.upper);
    step_density.log_densities.push_back(log_mass - std::log(leaf.upper - leaf.lower));
  });
  return step_density;
}

std::vector<double> evaluate_log_densities(const SplitNode& root,
                                           const std::vector<double>& points) {
  std::vector<double> log_densities;
  for (const double point : points) {
    const SplitNode* node = &root;
    double log_mass = 0;
    while (!node->is_leaf()) {
      const bool is_right = point >= node->cut;
      log_mass += is_right ? node->split.logs.right : node->split.logs.left;
      node = &node->children[is_right ? 1 : 0];
    }
    log_densities.push_back(log_mass - std::log(node->upper - node->lower));
  }
  return log_densities;
}

SplitNode build_dirichlet_tree(const std::vector<double>& edges,
                               const std::vector<double>& log_masses,
                               const std::vector<double>& leaf_shapes) {
  // Returns the log mass and the total shape of the leaves first to end - 1.
  const auto build_node = [&](const auto& build_child, SplitNode& node, std::size_t first,
                              std::size_t end) -> std::pair<double, double> {
    node.lower = edges[first];
    node.upper = edges[end];
    if (end - first == 1) return {log_masses[first], leaf_shapes[first]};
    const std::size_t middle = (first + end) / 2;
    node.cut = edges[middle];
    node.children.resize(2);
    const auto [log_left, left_shape] = build_child(build_child, node.children[0], first, middle);
    const auto [log_right, right_shape] = build_child(build_child, node.children[1], middle, end);
    node.shapes = {left_shape, right_shape};
    node.split = LogSplit::convert_logit(log_left - log_right);
    return {add_logs(log_left, log_right), left_shape + right_shape};
  };
  SplitNode root;
  build_node(build_node, root, 0, log_masses.size());
  return root;
}

std::vector<double> compute_leaf_log_masses(const SplitNode& root) {
  std::vector<double> log_masses;
  visit_leaves(root, 0,
               [&](const SplitNode& /*leaf*/, double log_mass) { log_masses.push_back(log_mass); });
  return log_masses;
}

std::vector<double> pack_draw(std::size_t label, const PiecewiseLogDensity& step_density) {
  std::vector<double> draw = {static_cast<double>(label)};
  draw.insert(draw.end(), step_density.edges.begin(), step_density.edges.end());
  draw.insert(draw.end(), step_density.log_densities.begin(), step_density.log_densities.end());
  return draw;
}

PiecewiseLogDensity unpack_draw(const std::vector<double>& draw) {
  const auto edges_end = draw.begin() + 1 + static_cast<std::ptrdiff_t>(draw.size() / 2);
  return {{draw.begin() + 1, edges_end}, {edges_end, draw.end()}};
}

}  // namespace bayesieve::partitions
// NOLINTEND(misc-no-recursion)
