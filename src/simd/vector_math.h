// Elementary functions on a vector of doubles. The including file defines BAYESIEVE_LANES,
// BAYESIEVE_TARGET and BAYESIEVE_INSTRUCTION_SET. The last names a namespace, because types whose
// size depends on the lane count must not share a name.
#ifndef BAYESIEVE_SIMD_VECTOR_MATH_H
#define BAYESIEVE_SIMD_VECTOR_MATH_H

#include <array>
#include <cstdint>
#include <cstring>

#include "routines.h"

#define BAYESIEVE_INLINE BAYESIEVE_TARGET __attribute__((always_inline)) static inline

namespace bayesieve::simd::BAYESIEVE_INSTRUCTION_SET {

constexpr std::size_t kLaneCount = BAYESIEVE_LANES;
using Vector = double __attribute__((vector_size(kLaneCount * sizeof(double))));
using Bits = std::uint64_t __attribute__((vector_size(kLaneCount * sizeof(double))));

constexpr std::uint64_t kSignBit = 1ULL << 63U;
constexpr unsigned kMantissaBits = 52;
constexpr double kLogTwo = 0.69314718055994531;
constexpr double kInverseSqrtTwoPi = 0.39894228040143268;

BAYESIEVE_INLINE Vector load_vector(const double* source) {
  Vector value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

BAYESIEVE_INLINE Vector gather_vector(const double* source, const std::uint32_t* indices) {
  Vector value{};
#pragma GCC unroll 4
  for (std::size_t lane = 0; lane < kLaneCount; ++lane) value[lane] = source[indices[lane]];
  return value;
}

BAYESIEVE_INLINE void store_vector(double* target, Vector value) {
  std::memcpy(target, &value, sizeof value);
}

BAYESIEVE_INLINE Vector broadcast_scalar(double value) { return value - Vector{}; }
BAYESIEVE_INLINE Bits cast_to_bits(Vector value) { return reinterpret_cast<Bits>(value); }
BAYESIEVE_INLINE Vector cast_from_bits(Bits value) { return reinterpret_cast<Vector>(value); }
BAYESIEVE_INLINE Vector compute_abs(Vector value) {
  return cast_from_bits(cast_to_bits(value) & ~kSignBit);
}
BAYESIEVE_INLINE Vector compute_min(Vector left, Vector right) {
  return left < right ? left : right;
}

BAYESIEVE_INLINE Vector apply_sign(Vector source, Vector magnitude) {
  return cast_from_bits(cast_to_bits(magnitude) | (cast_to_bits(source) & kSignBit));
}

BAYESIEVE_INLINE double sum_lanes(Vector value) {
  double total = value[0];
  for (std::size_t lane = 1; lane < kLaneCount; ++lane) total += value[lane];
  return total;
}

// Even and odd powers are summed separately, which halves the dependency chain.
template <std::size_t Size>
BAYESIEVE_INLINE Vector evaluate_polynomial(Vector x,
                                            const std::array<double, Size>& coefficients) {
  static_assert(Size % 2 == 0);
  const Vector square = x * x;
  Vector even = broadcast_scalar(coefficients[Size - 2]);
  Vector odd = broadcast_scalar(coefficients[Size - 1]);
#pragma GCC unroll 8
  for (std::size_t i = Size - 2; i > 0; i -= 2) {
    even = even * square + coefficients[i - 2];
    odd = odd * square + coefficients[i - 1];
  }
  return even + odd * x;
}

// Requires |exponent| < 700.
BAYESIEVE_INLINE Vector compute_exp(Vector exponent) {
  constexpr std::array<double, 12> kTaylor = {
      1.0,       1.0,        1.0 / 2,     1.0 / 6,      1.0 / 24,      1.0 / 120,
      1.0 / 720, 1.0 / 5040, 1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800};
  // Adding this leaves the nearest integer in the low bits.
  constexpr double kRoundingOffset = 0x1.8p52;
  const Vector binary_exponent = exponent * (1 / kLogTwo) + kRoundingOffset;
  const Vector remainder = exponent - (binary_exponent - kRoundingOffset) * kLogTwo;
  return cast_from_bits(cast_to_bits(evaluate_polynomial(remainder, kTaylor)) +
                        (cast_to_bits(binary_exponent) << kMantissaBits));
}

// exp(-t^2 / 2), for |t| <= kMaxZScore.
BAYESIEVE_INLINE Vector compute_gaussian(Vector t) { return compute_exp(-0.5 * t * t); }

// P(Z > t) / exp(-t^2 / 2), for 0 <= t <= kMaxZScore. A least-squares fit in 1 / (t + 5), whose
// relative error is below 1e-12.
BAYESIEVE_INLINE Vector compute_scaled_tail(Vector t) {
  constexpr std::array<double, 16> kCoefficients = {
      0.86075986051854891,     0.70462284623667193,     0.48217466935756248,
      0.27311339560635911,     0.12502211740922911,     0.043901289657325274,
      0.010310416554960872,    0.00073803662398834664,  -0.00049303565842672196,
      -0.00017132136939144774, 6.2423358107926878e-06,  1.5572686875340774e-05,
      1.2472082489044598e-06,  -1.2749825109218483e-06, -1.4198434600173514e-07,
      7.9797867410594951e-08};
  const Vector inverse = 1.0 / (t + 5.0);
  return inverse * evaluate_polynomial(inverse * (80.0 / 7) - 9.0 / 7, kCoefficients);
}

// Takes signed tail probabilities. An interval that contains the mean adds one.
BAYESIEVE_INLINE Vector compute_interval_probability(Vector lower, Vector upper) {
  const Vector half = broadcast_scalar(0.5);
  return compute_abs(apply_sign(upper, half) - apply_sign(lower, half) + (lower - upper));
}

// x = mantissa * 2^exponent, with the mantissa within a factor of sqrt(2) of one.
struct Decomposition {
  Vector mantissa;
  Vector exponent;
};

BAYESIEVE_INLINE Decomposition decompose_float(Vector x) {
  const Bits sqrt_half = cast_to_bits(broadcast_scalar(0.70710678118654752));
  const Bits shifted = cast_to_bits(x) + (cast_to_bits(broadcast_scalar(1.0)) - sqrt_half);
  return {cast_from_bits((shifted & ((1ULL << kMantissaBits) - 1)) + sqrt_half),
          cast_from_bits((shifted >> kMantissaBits) | cast_to_bits(broadcast_scalar(0x1p52))) -
              (0x1p52 + 1023)};
}

// log(x) for positive x, by the series of atanh. Zero gives about -709.
BAYESIEVE_INLINE Vector compute_log(Vector x) {
  constexpr std::array<double, 8> kSeries = {2.0,     2.0 / 3,  2.0 / 5,  2.0 / 7,
                                             2.0 / 9, 2.0 / 11, 2.0 / 13, 2.0 / 15};
  const Decomposition parts = decompose_float(x);
  const Vector ratio = (parts.mantissa - 1.0) / (parts.mantissa + 1.0);
  return parts.exponent * kLogTwo + ratio * evaluate_polynomial(ratio * ratio, kSeries);
}

}  // namespace bayesieve::simd::BAYESIEVE_INSTRUCTION_SET

#endif
