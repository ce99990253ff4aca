#include "frequency_table.h"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>

namespace bayesieve {
namespace {

// Buckets of equal width between the 1% and 99% quantiles of a subsample.
class Buckets {
 public:
  Buckets(const double* values, std::size_t size)
      : size_(std::min<std::size_t>(size / 8 + 1, 16384)) {
    std::vector<double> sample;
    for (std::size_t i = 0; i < size; i += size / 512 + 1) sample.push_back(values[i]);
    std::sort(sample.begin(), sample.end());
    lower_ = sample[sample.size() / 100];
    scale_ =
        static_cast<double>(size_) / (sample[sample.size() - 1 - sample.size() / 100] - lower_);
  }

  std::size_t size() const { return size_; }

  // The argument order of std::max() maps NaN, from a constant subsample, to the first bucket.
  std::size_t find_bucket(double value) const {
    const double position = std::max(0.0, (value - lower_) * scale_);
    return static_cast<unsigned>(std::min(position, static_cast<double>(size_ - 1)));
  }

 private:
  std::size_t size_;
  double lower_;
  double scale_;
};

// A bucket sort is twice as fast as one comparison sort, and can be parallelised and interrupted.
template <typename Item, typename MakeItem>
std::vector<Item> sort_by_buckets(const double* values, std::size_t size, MakeItem make_item,
                                  std::size_t thread_count, const Poll& poll) {
  constexpr std::size_t kBucketsPerTask = 256;
  const Buckets buckets(values, size);
  // Each thread scatters one chunk of the values, to its own offsets within each bucket.
  const std::size_t chunk_size =
      std::max<std::size_t>(size / std::clamp<std::size_t>(thread_count, 1, 8) + 1, 50000);
  std::vector chunk_offsets(size / chunk_size + 1, std::vector<std::size_t>(buckets.size()));
  const auto count_chunk = [&](std::size_t first, std::size_t end) {
    std::vector<std::size_t>& counts = chunk_offsets[first / chunk_size];
    for (std::size_t i = first; i < end; ++i) ++counts[buckets.find_bucket(values[i])];
  };
  run_batches(size, chunk_size, thread_count, count_chunk, poll);
  std::vector<std::size_t> starts = {0};
  for (std::size_t bucket = 0, total_count = 0; bucket < buckets.size(); ++bucket) {
    for (auto& offsets : chunk_offsets) {
      const std::size_t count = std::exchange(offsets[bucket], total_count);
      total_count += count;
    }
    starts.push_back(total_count);
  }
  std::vector<Item> items(size);
  const auto scatter_chunk = [&](std::size_t first, std::size_t end) {
    std::vector<std::size_t>& offsets = chunk_offsets[first / chunk_size];
    for (std::size_t i = first; i < end; ++i) {
      items[offsets[buckets.find_bucket(values[i])]++] = make_item(i);
    }
  };
  run_batches(size, chunk_size, thread_count, scatter_chunk, poll);
  const auto sort_buckets = [&](std::size_t first, std::size_t end) {
    for (std::size_t bucket = first; bucket < end; ++bucket) {
      boost::sort::pdqsort(items.data() + starts[bucket], items.data() + starts[bucket + 1]);
    }
  };
  run_batches(buckets.size(), kBucketsPerTask, thread_count, sort_buckets, poll);
  return items;
}

}  // namespace

// Ties are ordered by weight, so that their sum does not depend on the order of the input.
SortedValues::SortedValues(const double* values, const double* weights, std::size_t size,
                           std::size_t thread_count, const Poll& poll) {
  if (size == 0) return;
  if (weights == nullptr) {
    const auto make_value = [&](std::size_t i) { return values[i]; };
    unweighted_ = sort_by_buckets<double>(values, size, make_value, thread_count, poll);
  } else {
    const auto make_pair = [&](std::size_t i) { return std::pair(values[i], weights[i]); };
    weighted_ =
        sort_by_buckets<std::pair<double, double>>(values, size, make_pair, thread_count, poll);
  }
}

template <typename Visit>
void SortedValues::visit_distinct_values(Visit visit) const {
  constexpr double kRelativeTolerance = 1e-11;
  const std::size_t size = unweighted_.size() + weighted_.size();
  if (size == 0) return;
  const auto get_entry = [&](std::size_t i) {
    return unweighted_.empty() ? weighted_[i] : std::pair(unweighted_[i], 1.0);
  };
  // The tolerance is relative to the range for values far from zero, and to the value otherwise.
  const double central_range = get_entry(size - 1 - size / 10).first - get_entry(size / 10).first;
  const double data_range =
      central_range > 0 ? central_range : get_entry(size - 1).first - get_entry(0).first;
  auto [value, weight] = get_entry(0);
  for (std::size_t i = 1; i < size; ++i) {
    const auto [next_value, next_weight] = get_entry(i);
    if (next_value - value > kRelativeTolerance * std::min(data_range, std::abs(next_value))) {
      visit(value, weight);
      value = next_value;
      weight = 0;
    }
    weight += next_weight;
  }
  visit(value, weight);
}

std::size_t SortedValues::count_distinct_values() const {
  std::size_t count = 0;
  visit_distinct_values([&](double /*value*/, double /*weight*/) { ++count; });
  return count;
}

void SortedValues::aggregate_ties(double* values, double* weights) const {
  visit_distinct_values([&](double value, double weight) {
    *values++ = value;
    *weights++ = weight;
  });
}

}  // namespace bayesieve
