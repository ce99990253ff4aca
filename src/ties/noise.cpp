#include "noise.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace bayesieve::ties {
namespace {

// The bits that survive printing to 15 digits, with a margin.
constexpr int kReliableBitCount = 44;
// Error has few distinct outcomes, unlike a cluster of real values.
constexpr std::size_t kMaxRunLength = 32;
constexpr double kMinSeparation = 64;

// The value of the lowest set bit. Cancellation and 32-bit floats leave it far above the usual one.
double compute_lowest_bit(double value) {
  if (value == 0) return std::numeric_limits<double>::infinity();
  int exponent = 0;
  const double fraction = std::frexp(std::abs(value), &exponent);
  const auto bits =
      static_cast<std::uint64_t>(std::llround(std::ldexp(fraction, kReliableBitCount)));
  return std::ldexp(static_cast<double>(bits & (~bits + 1)), exponent - kReliableBitCount);
}

// `magnitude` is that of a typical value.
bool is_noise(double lower, double upper, double magnitude) {
  const double gap = upper - lower;
  const double size = std::max(std::abs(lower), std::abs(upper));
  if (gap >= 1 || gap > 0x1p-22 * std::max(size, magnitude)) return false;
  const auto [fine_bit, coarse_bit] =
      std::minmax({compute_lowest_bit(lower), compute_lowest_bit(upper)});
  const bool is_float_copy = gap <= 0x1p-23 * size && gap < coarse_bit &&
                             fine_bit < 0x1p-34 * size && coarse_bit > 0x1p-24 * size;
  const bool is_cancellation = gap <= 16 * coarse_bit && gap < 0x1p-20;
  return gap <= 0x1p-42 * size || is_float_copy || is_cancellation;
}

}  // namespace

double measure_noise(const double* values, std::size_t size) {
  if (size < 2) return 0;
  const double magnitude =
      std::max(std::abs(values[size / 4]), std::abs(values[size - 1 - size / 4]));
  double max_noise = 0;
  double min_real_gap = std::numeric_limits<double>::infinity();
  std::size_t run_length = 0;
  for (std::size_t i = 1; i < size; ++i) {
    const double gap = values[i] - values[i - 1];
    if (is_noise(values[i - 1], values[i], magnitude)) {
      max_noise = std::max(max_noise, gap);
      ++run_length;
    } else {
      min_real_gap = std::min(min_real_gap, gap);
      run_length = 0;
    }
    if (run_length >= kMaxRunLength || min_real_gap < kMinSeparation * max_noise) return 0;
  }
  return max_noise;
}

}  // namespace bayesieve::ties
