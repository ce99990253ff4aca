#ifndef BAYESIEVE_TIES_SITES_H
#define BAYESIEVE_TIES_SITES_H

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

namespace bayesieve::ties {

// A site is a distinct recorded value. The sites are in increasing order, and each has a count.
class Sites {
 public:
  Sites(std::vector<double> values, std::vector<double> counts)
      : values_(std::move(values)), counts_(std::move(counts)), cumulative_(counts_.size() + 1) {
    std::partial_sum(counts_.begin(), counts_.end(), cumulative_.begin() + 1);
  }

  std::size_t size() const { return values_.size(); }
  double get_value(std::size_t site) const { return values_[site]; }
  double get_count(std::size_t site) const { return counts_[site]; }
  double get_total_count() const { return cumulative_.back(); }
  // The distance from `site` to the next one.
  double get_gap(std::size_t site) const { return values_[site + 1] - values_[site]; }

  double sum_counts(std::size_t first, std::size_t end) const {
    return cumulative_[end] - cumulative_[first];
  }

  double count_between(double lower, double upper) const {
    return sum_counts(find_first_from(lower), find_first_from(upper));
  }

  // The site at which the cumulative count passes `level`.
  std::size_t find_at_level(double level) const {
    const auto end = std::upper_bound(cumulative_.begin() + 1, cumulative_.end() - 1, level);
    return static_cast<std::size_t>(end - cumulative_.begin() - 1);
  }

  double compute_quantile(double probability) const {
    return values_[find_at_level(probability * get_total_count())];
  }

  // At most `max_count` sites, by decreasing count.
  std::vector<std::size_t> list_most_frequent(std::size_t max_count) const {
    std::vector<std::size_t> sites(size());
    std::iota(sites.begin(), sites.end(), 0);
    const auto end = sites.begin() + static_cast<std::ptrdiff_t>(std::min(max_count, size()));
    std::partial_sort(sites.begin(), end, sites.end(), [this](std::size_t a, std::size_t b) {
      return counts_[a] > counts_[b] || (counts_[a] == counts_[b] && a < b);
    });
    return {sites.begin(), end};
  }

  // The sites whose values are not among `excluded`.
  Sites remove_values(const std::vector<double>& excluded) const {
    std::vector<double> values;
    std::vector<double> counts;
    for (std::size_t site = 0; site < size(); ++site) {
      if (std::find(excluded.begin(), excluded.end(), values_[site]) == excluded.end()) {
        values.push_back(values_[site]);
        counts.push_back(counts_[site]);
      }
    }
    return {std::move(values), std::move(counts)};
  }

 private:
  std::size_t find_first_from(double value) const {
    return static_cast<std::size_t>(std::lower_bound(values_.begin(), values_.end(), value) -
                                    values_.begin());
  }

  std::vector<double> values_;
  std::vector<double> counts_;
  std::vector<double> cumulative_;
};

// The stride at which a loop over `size` elements visits at most `max_count`.
inline std::size_t compute_stride(std::size_t size, std::size_t max_count) {
  return 1 + size / (max_count + 1);
}

}  // namespace bayesieve::ties

#endif
