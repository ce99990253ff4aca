// The integer points of an L1 ball.
#ifndef BAYESIEVE_SMOOTH_LATTICE_BALL_H
#define BAYESIEVE_SMOOTH_LATTICE_BALL_H

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "../sampling/random.h"

namespace bayesieve::smooth {

class LatticeBall {
 public:
  // The number of points with k nonzero coordinates is 2^k C(dimension, k) C(radius, k).
  LatticeBall(std::size_t first_index, std::size_t dimension, double radius)
      : first_index_(first_index),
        dimension_(dimension),
        radius_(radius),
        nonzero_count_weights_{0} {
    for (std::size_t k = 0; k < dimension && static_cast<double>(k) < radius; ++k) {
      const auto nonzero_count = static_cast<double>(k);
      nonzero_count_weights_.push_back(
          nonzero_count_weights_.back() +
          std::log(2 * (static_cast<double>(dimension) - nonzero_count) * (radius - nonzero_count) /
                   (nonzero_count + 1) / (nonzero_count + 1)));
    }
    const double max_log_weight =
        *std::max_element(nonzero_count_weights_.begin(), nonzero_count_weights_.end());
    double total = 0;
    for (double& weight : nonzero_count_weights_) {
      total += weight = std::exp(weight - max_log_weight);
    }
    log_point_count_ = max_log_weight + std::log(total);
  }

  // The ball constrains this half-open range of the coordinates of a longer point.
  std::size_t get_first_index() const { return first_index_; }
  std::size_t get_end_index() const { return first_index_ + dimension_; }
  double get_log_point_count() const { return log_point_count_; }

  bool contains_point(const std::vector<double>& point) const {
    double total = 0;
    for (std::size_t j = get_first_index(); j < get_end_index(); ++j) total += std::abs(point[j]);
    return total <= radius_;
  }

  // Samples uniformly: the partial sums of the absolute values are a random subset of 1 to
  // `radius`.
  void sample_point(Random& random, std::vector<double>& point) const {
    const std::size_t nonzero_count = random.sample_categorical(nonzero_count_weights_);
    std::set<double> partial_sums;
    while (partial_sums.size() < nonzero_count) {
      partial_sums.insert(std::floor(random.sample_uniform(0, radius_)) + 1);
    }
    auto partial_sum = partial_sums.begin();
    double previous_sum = 0;
    for (std::size_t j = get_first_index(), remaining_count = nonzero_count; j < get_end_index();
         ++j) {
      point[j] = 0;
      if (random.sample_index(get_end_index() - j) >= remaining_count) continue;
      point[j] = (random.sample_uniform() < 0.5 ? -1 : 1) * (*partial_sum - previous_sum);
      previous_sum = *partial_sum++;
      --remaining_count;
    }
  }

 private:
  std::size_t first_index_;
  std::size_t dimension_;
  double radius_;
  std::vector<double> nonzero_count_weights_;
  double log_point_count_;
};

}  // namespace bayesieve::smooth

#endif
