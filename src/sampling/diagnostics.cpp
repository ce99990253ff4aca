#include "diagnostics.h"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace bayesieve {
namespace {

// Blom's approximation to the mean of a normal order statistic.
double compute_normal_score(double rank, std::size_t size) {
  using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const double probability = (rank - 0.375) / (static_cast<double>(size) + 0.25);
  return -std::sqrt(2.0) * boost::math::erfc_inv(2 * probability, Policy());
}

// Half-chains of equal length, each centred on its own mean.
class SplitChains {
 public:
  SplitChains(std::vector<double> values, std::size_t chain_length)
      : centred_(std::move(values)), chain_length_(chain_length) {
    const auto size = static_cast<double>(chain_length);
    const double half_count = static_cast<double>(centred_.size()) / size;
    double sum = 0;
    double sum_of_squares = 0;
    for (std::size_t start = 0; start < centred_.size(); start += chain_length) {
      double* half = centred_.data() + start;
      const double mean = std::accumulate(half, half + chain_length, 0.0) / size;
      for (std::size_t i = 0; i < chain_length; ++i) half[i] -= mean;
      sum += mean;
      sum_of_squares += mean * mean;
    }
    within_variance_ = compute_autocovariance(0) * size / (size - 1);
    pooled_variance_ =
        compute_autocovariance(0) + (sum_of_squares - sum * sum / half_count) / (half_count - 1);
  }

  double compute_rhat() const { return std::sqrt(pooled_variance_ / within_variance_); }

  // Geyer's initial monotone sequence of paired autocorrelations.
  double compute_ess() const {
    double even_correlation = 1;
    double pair_sum = even_correlation + compute_autocorrelation(1);
    double monotone_bound = pair_sum;
    double autocorrelation_time = -1;
    for (std::size_t lag = 0; lag + 5 < chain_length_ && pair_sum > 0; lag += 2) {
      monotone_bound = std::min(monotone_bound, pair_sum);
      autocorrelation_time += 2 * monotone_bound;
      even_correlation = compute_autocorrelation(lag + 2);
      pair_sum = even_correlation + compute_autocorrelation(lag + 3);
    }
    if (even_correlation > 0 || pair_sum >= 0) autocorrelation_time += even_correlation;
    const auto size = static_cast<double>(centred_.size());
    return size / std::max(autocorrelation_time, 1 / std::log10(size));
  }

 private:
  double compute_autocovariance(std::size_t lag) const {
    double total = 0;
    for (std::size_t start = 0; start < centred_.size(); start += chain_length_) {
      const double* half = centred_.data() + start;
      total += std::inner_product(half + lag, half + chain_length_, half, 0.0);
    }
    return total / static_cast<double>(centred_.size());
  }

  double compute_autocorrelation(std::size_t lag) const {
    return 1 - (within_variance_ - compute_autocovariance(lag)) / pooled_variance_;
  }

  std::vector<double> centred_;
  std::size_t chain_length_;
  double within_variance_;
  double pooled_variance_;
};

double compute_median(std::vector<double> values) {
  const auto upper = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), upper, values.end());
  return values.size() % 2 == 1 ? *upper : (*std::max_element(values.begin(), upper) + *upper) / 2;
}

// Replaces the sorted values by their distances from `centre`, sorted.
void fold_values(std::vector<IndexedValue>& items, double centre) {
  const auto middle = std::lower_bound(items.begin(), items.end(), IndexedValue{centre, 0});
  for (IndexedValue& item : items) item.value = std::abs(item.value - centre);
  std::reverse(items.begin(), middle);
  std::inplace_merge(items.begin(), middle, items.end());
}

}  // namespace

Diagnostics::Diagnostics(std::size_t chain_count, std::size_t chain_length)
    : chain_count_(chain_count),
      chain_length_(chain_length),
      scores_by_rank_(chain_count * (chain_length / 2) * 2) {
  for (std::size_t i = 0; i < scores_by_rank_.size(); ++i) {
    scores_by_rank_[i] = compute_normal_score(static_cast<double>(i + 1), scores_by_rank_.size());
  }
}

// Ties share their mean rank.
std::vector<double> Diagnostics::compute_normal_scores(
    const std::vector<IndexedValue>& items) const {
  std::vector<double> scores(items.size());
  visit_ties(items, [&](std::size_t first, std::size_t end) {
    const double score =
        end == first + 1
            ? scores_by_rank_[first]
            : compute_normal_score(static_cast<double>(first + end + 1) / 2, items.size());
    for (std::size_t i = first; i < end; ++i) scores[items[i].index] = score;
  });
  return scores;
}

Diagnosis Diagnostics::operator()(const std::vector<double>& values) const {
  constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
  const auto equals_first = [&](double value) { return value == values.front(); };
  if (chain_length_ < 12 || std::all_of(values.begin(), values.end(), equals_first)) {
    return {kNaN, kNaN};
  }
  // Splitting a chain of odd length leaves out its middle draw.
  std::vector<IndexedValue> items;
  items.reserve(scores_by_rank_.size());
  for (std::size_t start = 0; start < chain_count_ * chain_length_; start += chain_length_) {
    for (std::size_t i = 0; i < chain_length_; ++i) {
      if (2 * i + 1 != chain_length_) items.push_back({values[start + i], items.size()});
    }
  }
  sort_by_value(items);
  const SplitChains bulk(compute_normal_scores(items), chain_length_ / 2);
  fold_values(items, compute_median(values));
  const SplitChains folded(compute_normal_scores(items), chain_length_ / 2);
  return {bulk.compute_ess(), std::max(bulk.compute_rhat(), folded.compute_rhat())};
}

}  // namespace bayesieve
