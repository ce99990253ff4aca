#include "bins.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bayesieve {
namespace {

constexpr std::size_t kMinValuesPerBin = 4;
// A bin's weight is at most kTailFactor * max_bin_fraction times the weight of its smaller tail.
constexpr double kTailFactor = 24;
// The limit on a bin's departure from uniformity, in standard errors.
constexpr double kMaxUniformityZScore = 2.7;

// Tests the first three Legendre moments of the positions against those of the uniform.
bool is_nearly_uniform(const FrequencyTable& table, const Bin& bin) {
  const double scale = 2 / (bin.upper - bin.lower);
  double linear_moment = 0;
  double quadratic_moment = 0;
  double cubic_moment = 0;
  for (std::size_t i = bin.first; i < bin.end; ++i) {
    const double t = (table.values[i] - bin.lower) * scale - 1;
    linear_moment += table.weights[i] * t;
    quadratic_moment += table.weights[i] * (1.5 * t * t - 0.5);
    cubic_moment += table.weights[i] * t * (2.5 * t * t - 1.5);
  }
  const double limit = kMaxUniformityZScore * kMaxUniformityZScore * bin.weight;
  return 3 * linear_moment * linear_moment < limit &&
         5 * quadratic_moment * quadratic_moment < 2 * limit &&
         7 * cubic_moment * cubic_moment < 2 * limit;
}

double sum_weights(const FrequencyTable& table, std::size_t first, std::size_t end) {
  return std::reduce(table.weights + first, table.weights + end);
}

// The rounding boundary nearest to `cut`, between the values on its two sides.
double snap_to_rounding_boundary(double cut, double below, double above, double rounding_width) {
  const double steps = std::floor((cut - below) / rounding_width) + 0.5;
  return std::max(std::min(below + steps * rounding_width, above - rounding_width / 2),
                  below + (above - below) / 1e6);
}

}  // namespace

std::vector<Bin> bin_frequency_table(const FrequencyTable& table, double rounding_width,
                                     double max_bin_fraction) {
  const double* values = table.values;
  const double total_weight = sum_weights(table, 0, table.size);
  std::vector<Bin> bins;
  // The leftmost pending bin is on top of the stack, so `bins` is in increasing order.
  std::vector<Bin> pending = {{0, table.size, values[0] - rounding_width / 2,
                               values[table.size - 1] + rounding_width / 2, total_weight}};
  double finished_weight = 0;
  while (!pending.empty()) {
    const Bin bin = pending.back();
    pending.pop_back();
    if (bin.end - bin.first < kMinValuesPerBin) {
      for (std::size_t i = bin.first; i < bin.end; ++i) {
        bins.push_back({i, i + 1, values[i], values[i], table.weights[i]});
      }
      finished_weight += bin.weight;
      continue;
    }
    const double tail_weight =
        std::min(finished_weight, total_weight - finished_weight - bin.weight);
    if (bin.weight <= max_bin_fraction * std::min(total_weight, kTailFactor * tail_weight) &&
        is_nearly_uniform(table, bin)) {
      bins.push_back(bin);
      finished_weight += bin.weight;
      continue;
    }
    // An irrational fraction keeps the cut off round values, where rounding error would decide the
    // side.
    const double first = values[bin.first];
    double cut = first + (values[bin.end - 1] - first) * 0.4964101615;
    const auto split = static_cast<std::size_t>(
        std::upper_bound(values + bin.first + 1, values + bin.end - 1, cut) - values);
    if (rounding_width > 0) {
      cut = snap_to_rounding_boundary(cut, values[split - 1], values[split], rounding_width);
    }
    pending.push_back({split, bin.end, cut, bin.upper, sum_weights(table, split, bin.end)});
    pending.push_back({bin.first, split, bin.lower, cut, sum_weights(table, bin.first, split)});
  }
  return bins;
}

}  // namespace bayesieve
