// Newton's method on the log tail probability. The quantiles are found from a coarse grid of
// probabilities to a fine one, so that most start from a cubic Hermite interpolant between their
// neighbours and need a single step.
#include "quantiles.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "../../math/roots.h"

namespace bayesieve::mixture::univariate {
namespace {

// For the upper tail the points are negated, so that the tail probability is always increasing.
class QuantileSolver {
 public:
  QuantileSolver(DrawView draw, Interval support, Quantity tail,
                 const std::vector<TailProbability>& probabilities, const simd::Routines& routines)
      : draw_(draw),
        tail_(tail),
        sign_(tail == Quantity::kCdf ? 1 : -1),
        probabilities_(&probabilities),
        routines_(&routines),
        roots_(probabilities.size()),
        root_derivatives_(probabilities.size()) {
    double max_weight = 0;
    for (std::size_t k = 0; k < draw.get_component_count(); ++k) {
      const auto [weight, normal] = draw.get_component(k);
      const double mean = sign_ * normal.mean;
      range_.lower = std::min(range_.lower, mean - simd::kMaxZScore * normal.sd);
      range_.upper = std::max(range_.upper, mean + simd::kMaxZScore * normal.sd);
      min_sd_ = std::min(min_sd_, normal.sd);
      if (weight > max_weight) largest_component_ = {mean, normal.sd};
      max_weight = std::max(max_weight, weight);
    }
    range_.lower = std::max(range_.lower, sign_ > 0 ? support.lower : -support.upper);
    range_.upper = std::min(range_.upper, sign_ > 0 ? support.upper : -support.lower);
    evaluate_draw(draw, tail, std::vector(simd::kPadding, sign_ * range_.lower), routines,
                  tail_values_);
    mass_below_range_ = tail_values_.front();
  }

  // Starts from the quantile of the largest component.
  void add_search(std::size_t index) {
    const double point =
        largest_component_.mean + largest_component_.sd * (*probabilities_)[index].z_score;
    searches_.push_back({{std::clamp(point, range_.lower, range_.upper), range_}, index});
  }

  // The roots at `left` and `right` must have been found.
  void add_search_between(std::size_t index, std::size_t left, std::size_t right) {
    const double left_z_score = (*probabilities_)[left].z_score;
    const double width = (*probabilities_)[right].z_score - left_z_score;
    const double t = ((*probabilities_)[index].z_score - left_z_score) / width;
    const double increment = roots_[right] - roots_[left];
    const double cubic_term = (1 - t) * (root_derivatives_[left] * width - increment) -
                              t * (root_derivatives_[right] * width - increment);
    Search search = {{0, {roots_[left], roots_[right]}}, index};
    search.move_point(roots_[left] + t * (increment + (1 - t) * cubic_term));
    searches_.push_back(search);
  }

  // Each iteration evaluates the draw at the points of all unfinished searches at once.
  void run_searches() {
    for (int iteration = 0; iteration < kMaxRootIterations && !searches_.empty(); ++iteration) {
      points_.assign(simd::pad_size(searches_.size()), 0);
      for (std::size_t i = 0; i < searches_.size(); ++i) points_[i] = sign_ * searches_[i].point;
      densities_.assign(points_.size(), 0);
      evaluate_draw(draw_, tail_, points_, *routines_, tail_values_, densities_.data());
      std::size_t unfinished_count = 0;
      for (std::size_t i = 0; i < searches_.size(); ++i) {
        const bool is_finished = advance_search(searches_[i], tail_values_[i], densities_[i]);
        if (!is_finished) searches_[unfinished_count++] = searches_[i];
      }
      searches_.resize(unfinished_count);
    }
    searches_.clear();
  }

  std::vector<double> get_quantiles() const {
    std::vector<double> quantiles = roots_;
    for (double& quantile : quantiles) quantile *= sign_;
    return quantiles;
  }

 private:
  struct Search : RootSearch {
    std::size_t probability_index;
  };

  // Returns whether the search is finished. The error after a step is of the order of its square.
  bool advance_search(Search& search, double tail_value, double density) {
    const TailProbability probability = (*probabilities_)[search.probability_index];
    const double target = mass_below_range_ + probability.probability;
    search.narrow_bracket(tail_value < target);
    const double residual = std::log(target / tail_value);
    const double step = residual * tail_value / density;
    const bool is_step_small =
        std::abs(step) < 1e-4 * min_sd_ ||
        (std::abs(residual) < 1e-5 && std::abs(step) < 1e-5 * largest_component_.sd);
    // Next to a bound, the probability is a small part of the target.
    const bool is_converged = is_step_small && residual * residual * mass_below_range_ <
                                                   1e-9 * probability.probability + 1e-18;
    if (is_converged) {
      search.point += step;
    } else {
      search.move_point(search.point + step);
    }
    roots_[search.probability_index] = search.point;
    root_derivatives_[search.probability_index] = probability.normal_density / density;
    return is_converged || search.is_bracket_exhausted();
  }

  static constexpr double kInfinity = std::numeric_limits<double>::infinity();
  DrawView draw_;
  Quantity tail_;
  double sign_;
  const std::vector<TailProbability>* probabilities_;
  const simd::Routines* routines_;
  // Contains every root.
  Interval range_ = {kInfinity, -kInfinity};
  double min_sd_ = kInfinity;
  simd::Normal largest_component_{};
  // Positive for a mixture that is cut off at a bound of the support.
  double mass_below_range_ = 0;
  std::vector<double> roots_;
  // With respect to the probability's z-score.
  std::vector<double> root_derivatives_;
  std::vector<Search> searches_;
  std::vector<double> points_;
  std::vector<double> tail_values_;
  std::vector<double> densities_;
};

}  // namespace

std::vector<double> compute_tail_quantiles(DrawView draw, Interval support, Quantity tail,
                                           const std::vector<TailProbability>& probabilities,
                                           const simd::Routines& routines) {
  constexpr std::size_t kRefinementFactor = 4;
  if (probabilities.empty()) return {};
  QuantileSolver solver(draw, support, tail, probabilities, routines);
  const std::size_t last = probabilities.size() - 1;
  std::size_t stride = 1;
  while (stride * kRefinementFactor < probabilities.size() / 2) stride *= kRefinementFactor;
  for (std::size_t i = 0; i < last; i += stride) solver.add_search(i);
  solver.add_search(last);
  solver.run_searches();
  for (; stride > 1; stride /= kRefinementFactor) {
    for (std::size_t i = 0; i < last; i += stride / kRefinementFactor) {
      const std::size_t left = i - i % stride;
      if (i > left) solver.add_search_between(i, left, std::min(left + stride, last));
    }
    solver.run_searches();
  }
  return solver.get_quantiles();
}

}  // namespace bayesieve::mixture::univariate
