#include "hamiltonian_move.h"

#include <array>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace bayesieve::partitions {
namespace {

// The informed splits of a tree, in preorder, and the cells below them.
struct InformedSplits {
  struct Split {
    SplitNode* node;
    // An index among the splits, or among the cells where `is_cell`.
    std::array<std::size_t, 2> children;
    std::array<bool, 2> is_cell;
  };
  std::vector<Split> splits;
  std::vector<double> edges = {0};

  // Returns the index of `node`, and whether it is a cell.
  std::pair<std::size_t, bool> add_node(SplitNode& node) {  // NOLINT(misc-no-recursion)
    if (node.is_leaf() || node.information < 0) {
      edges.push_back(node.upper);
      return {edges.size() - 2, true};
    }
    const std::size_t index = splits.size();
    splits.push_back({&node, {}, {}});
    for (const int side : {0, 1}) {
      const auto [child, is_cell] = add_node(node.children[side]);
      splits[index].children[side] = child;
      splits[index].is_cell[side] = is_cell;
    }
    return {index, false};
  }
};

// The log posterior density of the logits, and its gradient.
class LogitPosterior {
 public:
  LogitPosterior(const InformedSplits& tree, const Terms& terms)
      : splits_(&tree.splits),
        likelihood_(terms, tree.edges),
        proportions_(tree.splits.size()),
        split_values_(tree.splits.size()),
        cell_values_(tree.edges.size() - 1),
        gradient_(tree.splits.size()) {}

  double compute_log_density(const std::vector<double>& logits) {
    double total = 0;
    split_values_[0] = 0;
    for (std::size_t i = 0; i < logits.size(); ++i) {
      const LogSplit split = LogSplit::convert_logit(logits[i]);
      total += split.sum_logs((*splits_)[i].node->shapes);
      get_child_value(i, 0) = split_values_[i] + split.logs.left;
      get_child_value(i, 1) = split_values_[i] + split.logs.right;
    }
    return total + likelihood_.compute_log_likelihood(cell_values_);
  }

  const std::vector<double>& compute_gradient(const std::vector<double>& logits) {
    split_values_[0] = 1;
    for (std::size_t i = 0; i < logits.size(); ++i) {
      proportions_[i] = SidePair{1, std::exp(std::min(-logits[i], 700.0))}.compute_proportions();
      get_child_value(i, 0) = split_values_[i] * proportions_[i].left;
      get_child_value(i, 1) = split_values_[i] * proportions_[i].right;
    }
    cell_values_ = likelihood_.compute_expected_counts(cell_values_);
    for (std::size_t i = logits.size(); i-- > 0;) {
      const SidePair counts = {get_child_value(i, 0), get_child_value(i, 1)};
      split_values_[i] = counts.compute_total();
      const SidePair shapes = (*splits_)[i].node->shapes + counts;
      gradient_[i] = shapes.left * proportions_[i].right - shapes.right * proportions_[i].left;
    }
    return gradient_;
  }

 private:
  double& get_child_value(std::size_t index, int side) {
    const InformedSplits::Split& split = (*splits_)[index];
    return (split.is_cell[side] ? cell_values_ : split_values_)[split.children[side]];
  }

  const std::vector<InformedSplits::Split>* splits_;
  StepLikelihood likelihood_;
  std::vector<SidePair> proportions_;
  // Masses or their logs on the way down the tree, and expected counts on the way up.
  std::vector<double> split_values_;
  std::vector<double> cell_values_;
  std::vector<double> gradient_;
};

}  // namespace

void run_hamiltonian_move(SplitNode& root, const Terms& terms, int leapfrog_count,
                          KeyedRandom& random) {
  InformedSplits tree;
  tree.add_node(root);
  const std::size_t size = tree.splits.size();
  if (size < 2) return;
  LogitPosterior posterior(tree, terms);
  // The tree changes between moves, so the step size is random instead of tuned.
  const double step_size = 0.6 * std::exp(random.sample_uniform(-1.5, 0));
  std::vector<double> logits(size);
  std::vector<double> momenta(size);
  std::vector<double> steps(size);
  double log_ratio = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const SplitNode& node = *tree.splits[i].node;
    logits[i] = node.split.get_logit();
    momenta[i] = random.sample_normal();
    steps[i] = step_size / std::sqrt(node.information + node.compute_prior_information());
    log_ratio += momenta[i] * momenta[i] / 2;
  }
  log_ratio -= posterior.compute_log_density(logits);
  for (int step = 0; step <= leapfrog_count; ++step) {
    const std::vector<double>& gradient = posterior.compute_gradient(logits);
    const bool is_last = step == leapfrog_count;
    for (std::size_t i = 0; i < size; ++i) {
      momenta[i] += (step == 0 || is_last ? 0.5 : 1) * steps[i] * gradient[i];
      if (!is_last) logits[i] += steps[i] * momenta[i];
    }
  }
  log_ratio += posterior.compute_log_density(logits);
  for (const double momentum : momenta) log_ratio -= momentum * momentum / 2;
  if (!random.sample_acceptance(log_ratio)) return;
  for (std::size_t i = 0; i < size; ++i) {
    tree.splits[i].node->split = LogSplit::convert_logit(logits[i]);
  }
}

}  // namespace bayesieve::partitions
