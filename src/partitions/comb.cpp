#include "comb.h"

#include <algorithm>
#include <cmath>

#include "../sampling/random.h"

namespace bayesieve::partitions {
namespace {

// Sampling without replacement. A population above 64 uses the rounded normal approximation.
double sample_hypergeometric(double population_size, double success_count, double sample_size,
                             KeyedRandom& random) {
  if (population_size > 64) {
    const double success_fraction = success_count / population_size;
    const double sd = std::sqrt(sample_size * success_fraction * (1 - success_fraction) *
                                (population_size - sample_size) / (population_size - 1));
    return std::clamp(std::round(sample_size * success_fraction + sd * random.sample_normal()),
                      std::max(success_count + sample_size - population_size, 0.0),
                      std::min(success_count, sample_size));
  }
  double count = 0;
  for (int i = 0; i < sample_size; ++i) {
    count += random.sample_uniform() * (population_size - i) < success_count - count ? 1 : 0;
  }
  return count;
}

}  // namespace

Comb::Comb(const std::vector<double>& data, double level, std::uint64_t key)
    : tooth_count_(level * level), key_(key) {
  for (const double value : data) {
    if (occupied_cells_.empty() || find_cell(value) > occupied_cells_.back()) {
      occupied_cells_.push_back(find_cell(value));
    }
  }
}

double Comb::find_cell(double point) const {
  return std::min(std::floor(point * 2 * tooth_count_), 2 * tooth_count_ - 1);
}

Comb::ToothCounts Comb::count_teeth(double cell) const {
  const auto next = std::lower_bound(occupied_cells_.begin(), occupied_cells_.end(), cell);
  const auto occupied_count = static_cast<double>(occupied_cells_.size());
  double before = static_cast<double>(next - occupied_cells_.begin());
  // The remaining teeth are a uniform random subset of the cells without data.
  double free_cell_index = cell - before;
  double population_size = 2 * tooth_count_ - occupied_count;
  double success_count = tooth_count_ - occupied_count;
  for (std::uint64_t heap_index = 1; population_size > 1;) {
    KeyedRandom random(key_ ^ hash_key(heap_index));
    const double sample_size = std::floor(population_size / 2);
    const double left_success_count =
        sample_hypergeometric(population_size, success_count, sample_size, random);
    const bool is_right = free_cell_index >= sample_size;
    before += is_right ? left_success_count : 0;
    free_cell_index -= is_right ? sample_size : 0;
    population_size = is_right ? population_size - sample_size : sample_size;
    success_count = is_right ? success_count - left_success_count : left_success_count;
    heap_index = 2 * heap_index + (is_right ? 1 : 0);
  }
  return {before + (free_cell_index > 0 ? success_count : 0),
          next != occupied_cells_.end() && *next == cell ? 1 : success_count};
}

double Comb::evaluate_quantity(Quantity quantity, double point) const {
  if (quantity == Quantity::kQuantile) {
    const double target_count = point * tooth_count_;
    double cell = 0;
    for (double end = 2 * tooth_count_; end - cell > 1;) {
      const double middle = std::floor((cell + end) / 2);
      (count_teeth(middle).before < target_count ? cell : end) = middle;
    }
    return (cell + target_count - count_teeth(cell).before) / (2 * tooth_count_);
  }
  const double cell = find_cell(point);
  const auto [before, within] = count_teeth(cell);
  if (quantity == Quantity::kDensity) return 2 * within;
  if (quantity == Quantity::kLogDensity) return std::log(2 * within);
  const double below = (before + within * (point * 2 * tooth_count_ - cell)) / tooth_count_;
  return quantity == Quantity::kCdf ? below : 1 - below;
}

}  // namespace bayesieve::partitions
