#include "clusters.h"

#include <algorithm>
#include <map>

#include "../../summaries/basins.h"

namespace bayesieve::mixture::joint {
namespace {

constexpr Index kPathSize = 17;

// The modes and saddles of two normals lie on this curve (Ray and Lindsay, 2005).
VectorXd compute_ridgeline_point(const Student& first, const Student& second, Index step) {
  const double odds = std::sinh((static_cast<double>(step) - (kPathSize - 1) / 2.0) / 3.2);
  const MatrixXd weight = std::exp(odds) * second.covariance.get_inverse();
  const PositiveMatrix total(first.covariance.get_inverse() + weight);
  return first.mean +
         multiply_vector(total.get_inverse(), multiply_vector(weight, second.mean - first.mean));
}

// The Bhattacharyya affinity of the levels' probabilities.
double compute_level_affinity(const Factors& factors, const Student& first, const Student& second) {
  const VectorXd roots = first.probabilities.cwiseProduct(second.probabilities).cwiseSqrt();
  double affinity = 1;
  for (const LevelRange& factor : factors) affinity *= factor.select_levels(roots).sum();
  return affinity;
}

std::vector<std::size_t> group_components(const Mixture& mixture, const Factors& factors,
                                          double min_prominence, const simd::Routines& routines) {
  const auto count = static_cast<Index>(mixture.size());
  // The means, and then the path between each pair.
  MatrixXd points(mixture[0].student.mean.size(), count + count * (count - 1) / 2 * kPathSize);
  std::vector<Saddle> saddles;
  Index position = count;
  for (std::size_t first = 0; first < mixture.size(); ++first) {
    points.col(static_cast<Index>(first)) = mixture[first].student.mean;
    for (std::size_t second = 0; second < first; ++second) {
      saddles.push_back({first, second, 0});
      for (Index step = 0; step < kPathSize; ++step) {
        points.col(position++) =
            compute_ridgeline_point(mixture[first].student, mixture[second].student, step);
      }
    }
  }
  const Terms terms({points, {}, {}, VectorXd::Ones(points.cols())}, routines);
  const VectorXd densities = evaluate_mixture(mixture, terms);
  std::vector<BasinNode> nodes;
  nodes.reserve(count);
  for (Index k = 0; k < count; ++k) nodes.push_back({densities[k], mixture[k].weight});
  position = count;
  for (Saddle& saddle : saddles) {
    saddle.density = std::min({densities.segment(position, kPathSize).minCoeff(),
                               nodes[saddle.first].density, nodes[saddle.second].density}) *
                     compute_level_affinity(factors, mixture[saddle.first].student,
                                            mixture[saddle.second].student);
    position += kPathSize;
  }
  return merge_basins(nodes, saddles, min_prominence);
}

}  // namespace

MatrixXd compute_memberships(const Mixture& mixture, const Factors& factors, double min_prominence,
                             const Terms& terms) {
  const std::vector<std::size_t> labels =
      group_components(mixture, factors, min_prominence, terms.get_likelihood().get_routines());
  std::map<std::size_t, Mixture> clusters;
  for (std::size_t k = 0; k < labels.size(); ++k) clusters[labels[k]].push_back(mixture[k]);
  MatrixXd probabilities(terms.get_source_row_count(), clusters.size());
  Index position = 0;
  for (const auto& cluster : clusters)
    probabilities.col(position++) = evaluate_mixture(cluster.second, terms);
  for (Index row = 0; row < probabilities.rows(); ++row)
    probabilities.row(row) /= probabilities.row(row).sum();
  return probabilities;
}

}  // namespace bayesieve::mixture::joint
