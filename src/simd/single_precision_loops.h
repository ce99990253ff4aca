// The routines in single precision, which have twice the lanes. Their relative error is about 1e-6,
// so they may only guide a proposal.
#ifndef BAYESIEVE_SIMD_SINGLE_PRECISION_LOOPS_H
#define BAYESIEVE_SIMD_SINGLE_PRECISION_LOOPS_H

#include "vector_math.h"

namespace bayesieve::simd::BAYESIEVE_INSTRUCTION_SET {

constexpr std::size_t kFloatLaneCount = 2 * kLaneCount;
using Floats = float __attribute__((vector_size(sizeof(Vector))));
using FloatBits = std::uint32_t __attribute__((vector_size(sizeof(Vector))));
constexpr std::uint32_t kFloatSignBit = 1U << 31U;

BAYESIEVE_INLINE Floats load_floats(const float* source) {
  Floats value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

BAYESIEVE_INLINE void store_floats(float* target, Floats value) {
  std::memcpy(target, &value, sizeof value);
}

BAYESIEVE_INLINE Floats apply_sign(Floats source, Floats magnitude) {
  return reinterpret_cast<Floats>(reinterpret_cast<FloatBits>(magnitude) |
                                  (reinterpret_cast<FloatBits>(source) & kFloatSignBit));
}

BAYESIEVE_INLINE double sum_lanes(Floats value) {
  using Half = float __attribute__((vector_size(sizeof(Vector) / 2)));
  std::array<Half, 2> halves{};
  std::memcpy(halves.data(), &value, sizeof value);
  const Half sums = halves[0] + halves[1];
  float total = sums[0];
  for (std::size_t lane = 1; lane < kLaneCount; ++lane) total += sums[lane];
  return total;
}

// min(|t|, 9), so that no product of the results below is denormal.
BAYESIEVE_INLINE Floats clamp_magnitude(Floats t) {
  const auto magnitude = reinterpret_cast<Floats>(reinterpret_cast<FloatBits>(t) & ~kFloatSignBit);
  const Floats limit = 9.0F - Floats{};
  return magnitude < limit ? magnitude : limit;
}

// exp(-t^2 / 2). The polynomial is a minimax fit to 2^x on [-1/2, 1/2].
BAYESIEVE_INLINE Floats compute_gaussian(Floats t) {
  constexpr float kRoundingOffset = 0x1.8p23F;
  const Floats exponent = t * t * -0.72134752F;
  const Floats rounded = exponent + kRoundingOffset;
  const Floats x = exponent - (rounded - kRoundingOffset);
  const Floats square = x * x;
  const Floats power =
      1.00000007F + 0.693146967F * x +
      square * (0.240221196F + 0.0555071328F * x + square * (0.00967554668F + 0.00132764872F * x));
  return reinterpret_cast<Floats>(reinterpret_cast<FloatBits>(power) +
                                  (reinterpret_cast<FloatBits>(rounded) << 23U));
}

// P(Z > t) / exp(-t^2 / 2), as a minimax fit in 1 / (t + 3.5) for 0 <= t <= 9.
BAYESIEVE_INLINE Floats compute_scaled_tail(Floats t) {
  const Floats x = 1.0F / (t + 3.5F);
  const Floats square = x * x;
  return x * (0.406065629F + 1.1216821F * x +
              square * (8.72403298F - 20.2816144F * x + square * (166.601234F - 171.159775F * x)));
}

BAYESIEVE_TARGET static void add_point_densities(const FloatRows& rows, float weight,
                                                 float* mixture) {
  const auto [points, size, mean, inverse_sd, gaussians] = rows;
  const float factor = weight * inverse_sd;
  for (std::size_t i = 0; i < size; i += kFloatLaneCount) {
    const Floats gaussian =
        compute_gaussian(clamp_magnitude((load_floats(points + i) - mean) * inverse_sd));
    store_floats(gaussians + i, gaussian);
    store_floats(mixture + i, load_floats(mixture + i) + gaussian * factor);
  }
}

BAYESIEVE_TARGET static Scores sum_point_scores(const FloatRows& rows, const float* ratios) {
  const auto [points, size, mean, inverse_sd, gaussians] = rows;
  std::array<Floats, 3> moments{};
  for (std::size_t i = 0; i < size; i += kFloatLaneCount) {
    const Floats z_score = (load_floats(points + i) - mean) * inverse_sd;
    const Floats t = apply_sign(z_score, clamp_magnitude(z_score));
    const Floats product = load_floats(gaussians + i) * load_floats(ratios + i);
    moments[0] += product;
    moments[1] += product * t;
    moments[2] += product * t * t;
  }
  return {inverse_sd * sum_lanes(moments[0]), inverse_sd * sum_lanes(moments[1]),
          inverse_sd * sum_lanes(moments[2] - moments[0])};
}

BAYESIEVE_TARGET static void add_cell_probabilities(const FloatRows& rows, float weight,
                                                    float* mixture) {
  const auto [edges, size, mean, inverse_sd, gaussians] = rows;
  float* probabilities = gaussians + size;
  for (std::size_t i = 0; i < size; i += kFloatLaneCount) {
    const Floats t = (load_floats(edges + i) - mean) * inverse_sd;
    const Floats magnitude = clamp_magnitude(t);
    const Floats gaussian = compute_gaussian(magnitude);
    store_floats(gaussians + i, gaussian);
    store_floats(probabilities + i, apply_sign(t, gaussian * compute_scaled_tail(magnitude)));
  }
  probabilities[size] = 0;
  const Floats half = 0.5F - Floats{};
  for (std::size_t i = 0; i < size; i += kFloatLaneCount) {
    const Floats lower = load_floats(probabilities + i);
    const Floats upper = load_floats(probabilities + i + 1);
    const Floats probability =
        clamp_magnitude(apply_sign(upper, half) - apply_sign(lower, half) + (lower - upper));
    store_floats(probabilities + i, probability);
    store_floats(mixture + i, load_floats(mixture + i) + probability * weight);
  }
}

BAYESIEVE_TARGET static Scores sum_cell_scores(const FloatRows& rows, const float* ratios) {
  const auto [edges, size, mean, inverse_sd, gaussians] = rows;
  const float* probabilities = gaussians + size;
  std::array<Floats, 3> sums{};
  for (std::size_t i = 0; i < size; i += kFloatLaneCount) {
    const Floats t = (load_floats(edges + i) - mean) * inverse_sd;
    const Floats ratio = load_floats(ratios + i);
    const Floats product = load_floats(gaussians + i) * (ratio - load_floats(ratios + i - 1));
    sums[0] += ratio * load_floats(probabilities + i);
    sums[1] += product;
    sums[2] += product * apply_sign(t, clamp_magnitude(t));
  }
  return {sum_lanes(sums[0]), kInverseSqrtTwoPi * sum_lanes(sums[1]),
          kInverseSqrtTwoPi * sum_lanes(sums[2])};
}

BAYESIEVE_TARGET static void divide_floats(const float* numerators, const float* denominators,
                                           std::size_t size, float* out) {
  for (std::size_t i = 0; i < size; i += kFloatLaneCount) {
    store_floats(out + i, load_floats(numerators + i) / load_floats(denominators + i));
  }
}

}  // namespace bayesieve::simd::BAYESIEVE_INSTRUCTION_SET

#endif
