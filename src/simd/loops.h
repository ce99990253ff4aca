// The implementation of routines.h, compiled once for each instruction set. See vector_math.h for
// the macros that it needs.
#ifndef BAYESIEVE_SIMD_LOOPS_H
#define BAYESIEVE_SIMD_LOOPS_H

#include <algorithm>
#include <cmath>

#include "conditional_loops.h"
#include "joint_loops.h"
#include "single_precision_loops.h"
#include "vector_math.h"

namespace bayesieve::simd::BAYESIEVE_INSTRUCTION_SET {

struct ZScores {
  // Only the sign bit is used.
  Vector sign;
  Vector magnitude;
};

BAYESIEVE_INLINE ZScores standardise_points(const double* points, double mean, double inverse_sd) {
  const Vector t = (load_vector(points) - mean) * inverse_sd;
  return {t, compute_min(compute_abs(t), broadcast_scalar(kMaxZScore))};
}

// Replaces each value by its difference from the next.
BAYESIEVE_INLINE void difference_in_place(double* values, std::size_t size) {
  for (std::size_t i = 0; i < size; i += kLaneCount) {
    store_vector(values + i, load_vector(values + i) - load_vector(values + i + 1));
  }
}

BAYESIEVE_TARGET static void compute_densities(const double* points, std::size_t size,
                                               Normal normal, double* out, Gradients gradients) {
  const double inverse_sd = 1 / normal.sd;
  for (std::size_t i = 0; i < size; i += kLaneCount) {
    const ZScores t = standardise_points(points + i, normal.mean, inverse_sd);
    const Vector density = compute_gaussian(t.magnitude) * (kInverseSqrtTwoPi * inverse_sd);
    store_vector(out + i, density);
    if (gradients.mean == nullptr) continue;
    store_vector(gradients.mean + i, apply_sign(t.sign, t.magnitude * density));
    store_vector(gradients.log_sd + i, density * (t.magnitude * t.magnitude - 1.0));
  }
}

// Writes the smaller tail probability at each edge, with the sign of its z-score, and the terms
// whose differences are the gradients.
BAYESIEVE_INLINE void compute_signed_tails(const double* edges, std::size_t size, Normal normal,
                                           double* out, Gradients gradients) {
  const double inverse_sd = 1 / normal.sd;
  for (std::size_t i = 0; i < size; i += kLaneCount) {
    const ZScores t = standardise_points(edges + i, normal.mean, inverse_sd);
    const Vector gaussian = compute_gaussian(t.magnitude);
    store_vector(out + i, apply_sign(t.sign, gaussian * compute_scaled_tail(t.magnitude)));
    if (gradients.mean == nullptr) continue;
    store_vector(gradients.mean + i, gaussian * kInverseSqrtTwoPi);
    store_vector(gradients.log_sd + i,
                 apply_sign(t.sign, gaussian * kInverseSqrtTwoPi * t.magnitude));
  }
}

BAYESIEVE_TARGET static void compute_probabilities(const double* edges, std::size_t size,
                                                   Normal normal, double* out,
                                                   Gradients gradients) {
  compute_signed_tails(edges, size + 1, normal, out, gradients);
  for (std::size_t i = 0; i < size; i += kLaneCount) {
    store_vector(out + i,
                 compute_interval_probability(load_vector(out + i), load_vector(out + i + 1)));
  }
  if (gradients.mean == nullptr) return;
  difference_in_place(gradients.mean, size);
  difference_in_place(gradients.log_sd, size);
}

BAYESIEVE_TARGET static void compute_paired_probabilities(const EdgePairs& pairs, Normal normal,
                                                          double* workspace, double* out,
                                                          Gradients gradients) {
  Gradients edge_terms{};
  if (gradients.mean != nullptr) {
    edge_terms = {workspace + pairs.edge_count, workspace + 2 * pairs.edge_count};
  }
  compute_signed_tails(pairs.edges, pairs.edge_count, normal, workspace, edge_terms);
  for (std::size_t i = 0; i < pairs.size; i += kLaneCount) {
    const std::uint32_t* lower = pairs.lower + i;
    const std::uint32_t* upper = pairs.upper + i;
    store_vector(out + i, compute_interval_probability(gather_vector(workspace, lower),
                                                       gather_vector(workspace, upper)));
    if (gradients.mean == nullptr) continue;
    store_vector(gradients.mean + i,
                 gather_vector(edge_terms.mean, lower) - gather_vector(edge_terms.mean, upper));
    store_vector(gradients.log_sd + i,
                 gather_vector(edge_terms.log_sd, lower) - gather_vector(edge_terms.log_sd, upper));
  }
}

BAYESIEVE_TARGET static void add_densities(const double* points, std::size_t size, Normal normal,
                                           double factor, double* out) {
  const double inverse_sd = 1 / normal.sd;
  const double density_scale = factor * kInverseSqrtTwoPi * inverse_sd;
  for (std::size_t i = 0; i < size; i += kLaneCount) {
    const ZScores t = standardise_points(points + i, normal.mean, inverse_sd);
    store_vector(out + i, load_vector(out + i) + compute_gaussian(t.magnitude) * density_scale);
  }
}

BAYESIEVE_TARGET static void add_tail_probabilities(const double* points, std::size_t size,
                                                    Normal normal, double factor, double* out,
                                                    double* out_densities) {
  const double inverse_sd = 1 / normal.sd;
  const double density_scale = factor * kInverseSqrtTwoPi * std::abs(inverse_sd);
  for (std::size_t i = 0; i < size; i += kLaneCount) {
    const ZScores t = standardise_points(points + i, normal.mean, inverse_sd);
    const Vector gaussian = compute_gaussian(t.magnitude);
    if (out_densities != nullptr) {
      store_vector(out_densities + i, load_vector(out_densities + i) + gaussian * density_scale);
    }
    const Vector tail = gaussian * compute_scaled_tail(t.magnitude);
    store_vector(out + i, load_vector(out + i) + (t.sign < 0 ? tail : 1.0 - tail) * factor);
  }
}

// A compile-time `Count` keeps the terms in registers. With Count = 0, `term_count` is used.
template <std::size_t Count>
BAYESIEVE_INLINE bool combine_fixed_count(const ScaledVector* terms, std::size_t term_count,
                                          std::size_t size, double* out) {
  std::array<ScaledVector, Count> local_terms{};
  std::copy_n(terms, Count, local_terms.begin());
  if constexpr (Count > 0) {
    terms = local_terms.data();
    term_count = Count;
  }
  Bits signs{};
  for (std::size_t i = 0; i < size; i += kLaneCount) {
    const Vector first = load_vector(terms[0].values + i) * terms[0].factor;
    Vector total = first;
#pragma GCC unroll 4
    for (std::size_t k = 1; k < term_count; ++k) {
      total += load_vector(terms[k].values + i) * terms[k].factor;
    }
    store_vector(out + i, total);
    signs |= cast_to_bits(total - 1e-4 * first);
  }
  return sum_lanes(apply_sign(cast_from_bits(signs), broadcast_scalar(1))) == kLaneCount;
}

BAYESIEVE_TARGET static bool combine_vectors(const ScaledVector* terms, std::size_t term_count,
                                             std::size_t size, double* out) {
  if (term_count == 2) return combine_fixed_count<2>(terms, term_count, size, out);
  if (term_count == 3) return combine_fixed_count<3>(terms, term_count, size, out);
  if (term_count == 4) return combine_fixed_count<4>(terms, term_count, size, out);
  if (term_count == 5) return combine_fixed_count<5>(terms, term_count, size, out);
  return combine_fixed_count<0>(terms, term_count, size, out);
}

BAYESIEVE_TARGET static void compute_centred_scores(const double* values, const double* ratios,
                                                    const double* offsets, double shift,
                                                    double factor, std::size_t size, double* out) {
  for (std::size_t i = 0; i < size; i += kLaneCount) {
    store_vector(out + i, (load_vector(values + i) * load_vector(ratios + i) -
                           shift * load_vector(offsets + i)) *
                              factor);
  }
}

BAYESIEVE_TARGET static double compute_dot_product(const double* left, const double* right,
                                                   std::size_t size) {
  Vector total{};
  for (std::size_t i = 0; i < size; i += kLaneCount) {
    total += load_vector(left + i) * load_vector(right + i);
  }
  return sum_lanes(total);
}

BAYESIEVE_TARGET static void add_transposed_product(const double* matrix, std::size_t row_count,
                                                    std::size_t column_count, const double* vector,
                                                    double* out) {
  for (std::size_t j = 0; j < column_count; j += 4, matrix += 4 * row_count) {
    std::array<Vector, 4> totals{};
    for (std::size_t i = 0; i < row_count; i += kLaneCount) {
      const Vector factor = load_vector(vector + i);
#pragma GCC unroll 4
      for (std::size_t k = 0; k < 4; ++k)
        totals[k] += load_vector(matrix + k * row_count + i) * factor;
    }
#pragma GCC unroll 4
    for (std::size_t k = 0; k < 4; ++k) out[j + k] += sum_lanes(totals[k]);
  }
}

BAYESIEVE_TARGET static double sum_weighted_logs(const double* weights, const double* values,
                                                 std::size_t size) {
  Vector total{};
  for (std::size_t i = 0; i < size; i += kLaneCount) {
    total += load_vector(weights + i) * compute_log(load_vector(values + i));
  }
  return sum_lanes(total);
}

BAYESIEVE_TARGET static double sum_weighted_log_squares(const double* weights, const double* values,
                                                        double shift, std::size_t size) {
  Vector total{};
  for (std::size_t i = 0; i < size; i += kLaneCount) {
    total += load_vector(weights + i) * compute_log(compute_abs(load_vector(values + i) + shift));
  }
  return 2 * sum_lanes(total);
}

// Multiplies the mantissas and adds the exponents, so each block needs one logarithm.
BAYESIEVE_TARGET static double sum_logs(const double* values, std::size_t size) {
  constexpr std::size_t kProductSize = 1024;
  Vector total{};
  for (std::size_t start = 0; start < size; start += kProductSize) {
    Vector product = broadcast_scalar(1);
    Vector exponent{};
    for (std::size_t i = start; i < std::min(start + kProductSize, size); i += kLaneCount) {
      const Decomposition value = decompose_float(load_vector(values + i));
      product *= value.mantissa;
      exponent += value.exponent;
    }
    total += compute_log(product) + exponent * kLogTwo;
  }
  return sum_lanes(total);
}

// Each tile of four by two products stays in registers, so that loads are not the bottleneck.
BAYESIEVE_TARGET static void compute_gram_matrix(const double* matrix, std::size_t row_count,
                                                 std::size_t column_count, double* out) {
  for (std::size_t j = 0; j < column_count; j += 2) {
    for (std::size_t k = j / 4 * 4; k < column_count; k += 4) {
      std::array<Vector, 8> tile{};
      for (std::size_t i = 0; i < row_count; i += kLaneCount) {
#pragma GCC unroll 8
        for (std::size_t t = 0; t < tile.size(); ++t) {
          tile[t] += load_vector(matrix + (j + t / 4) * row_count + i) *
                     load_vector(matrix + (k + t % 4) * row_count + i);
        }
      }
#pragma GCC unroll 8
      for (std::size_t t = 0; t < tile.size(); ++t) {
        out[(j + t / 4) * column_count + k + t % 4] = sum_lanes(tile[t]);
      }
    }
  }
}

// Four columns at a time, so that the output is read and written a quarter as often.
BAYESIEVE_TARGET static void add_matrix_product(const double* matrix, std::size_t row_count,
                                                std::size_t column_count, const double* vector,
                                                double* out) {
  for (std::size_t j = 0; j < column_count; j += 4, matrix += 4 * row_count) {
    const std::array<Vector, 4> factors = {
        broadcast_scalar(vector[j]), broadcast_scalar(vector[j + 1]),
        broadcast_scalar(vector[j + 2]), broadcast_scalar(vector[j + 3])};
    for (std::size_t i = 0; i < row_count; i += kLaneCount) {
      const Vector first =
          load_vector(matrix + i) * factors[0] + load_vector(matrix + row_count + i) * factors[1];
      const Vector second = load_vector(matrix + 2 * row_count + i) * factors[2] +
                            load_vector(matrix + 3 * row_count + i) * factors[3];
      store_vector(out + i, load_vector(out + i) + (first + second));
    }
  }
}

BAYESIEVE_TARGET static double exponentiate_shifted(double* values, std::size_t size) {
  Vector negated_max = -load_vector(values);
  for (std::size_t i = 0; i < size; i += kLaneCount) {
    negated_max = compute_min(negated_max, -load_vector(values + i));
  }
  double max_value = -negated_max[0];
  for (std::size_t lane = 1; lane < kLaneCount; ++lane) {
    max_value = std::max(max_value, -negated_max[lane]);
  }
  for (std::size_t i = 0; i < size; i += kLaneCount) {
    store_vector(values + i,
                 compute_exp(-compute_min(max_value - load_vector(values + i),
                                          broadcast_scalar(kMaxZScore * kMaxZScore / 2))));
  }
  return max_value;
}

BAYESIEVE_TARGET static void apply_log(double* values, std::size_t size) {
  for (std::size_t i = 0; i < size; i += kLaneCount) {
    store_vector(values + i, compute_log(load_vector(values + i)));
  }
}

BAYESIEVE_TARGET static void apply_exp(double* values, std::size_t size) {
  for (std::size_t i = 0; i < size; i += kLaneCount) {
    const Vector value = load_vector(values + i);
    store_vector(values + i, compute_exp(apply_sign(
                                 value, compute_min(compute_abs(value), broadcast_scalar(690)))));
  }
}

static constexpr Routines kRoutines = {compute_densities,
                                       compute_probabilities,
                                       compute_paired_probabilities,
                                       add_densities,
                                       add_tail_probabilities,
                                       combine_vectors,
                                       compute_centred_scores,
                                       compute_dot_product,
                                       sum_weighted_logs,
                                       sum_weighted_log_squares,
                                       sum_logs,
                                       compute_gram_matrix,
                                       add_matrix_product,
                                       add_transposed_product,
                                       exponentiate_shifted,
                                       apply_log,
                                       apply_exp,
                                       compute_row_log_densities,
                                       compute_row_log_probabilities,
                                       compute_scale_mixtures,
                                       add_weighted_moments,
                                       add_point_densities,
                                       add_cell_probabilities,
                                       sum_point_scores,
                                       sum_cell_scores,
                                       divide_floats};

}  // namespace bayesieve::simd::BAYESIEVE_INSTRUCTION_SET

#endif
