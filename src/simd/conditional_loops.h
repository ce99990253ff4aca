// The likelihood of a mixture whose parameters differ by row. loops.h includes this.
#ifndef BAYESIEVE_SIMD_CONDITIONAL_LOOPS_H
#define BAYESIEVE_SIMD_CONDITIONAL_LOOPS_H

#include "vector_math.h"

namespace bayesieve::simd::BAYESIEVE_INSTRUCTION_SET {

using ComponentVectors = std::array<Vector, kMaxRowComponentCount>;

BAYESIEVE_INLINE Vector clamp_magnitude(Vector value, double limit) {
  return apply_sign(value, compute_min(compute_abs(value), broadcast_scalar(limit)));
}

// The predictors of one vector of rows. The first component is the standard normal, of weight one.
struct RowParameters {
  Vector location;
  Vector log_scale;
  Vector inverse_scale;
  ComponentVectors means;
  ComponentVectors log_sds;
  ComponentVectors inverse_sds;
  ComponentVectors log_weights;
  ComponentVectors weights;
  Vector total_weight;
};

BAYESIEVE_INLINE void load_row_parameters(const RowMixtures& rows, std::size_t row,
                                          RowParameters& out) {
  constexpr double kMaxExponent = 150;
  const double* predictors = rows.predictors + row;
  out.location = load_vector(predictors);
  out.log_scale = clamp_magnitude(load_vector(predictors + rows.size), kMaxExponent);
  out.inverse_scale = compute_exp(-out.log_scale);
  out.means[0] = out.log_sds[0] = out.log_weights[0] = Vector{};
  out.inverse_sds[0] = out.weights[0] = out.total_weight = broadcast_scalar(1);
  for (std::size_t k = 1; k < rows.component_count; ++k) {
    const double* columns = predictors + (3 * k - 1) * rows.size;
    out.means[k] = load_vector(columns);
    out.log_sds[k] = clamp_magnitude(load_vector(columns + rows.size), kMaxExponent);
    out.log_weights[k] = clamp_magnitude(load_vector(columns + 2 * rows.size), kMaxExponent);
    out.inverse_sds[k] = compute_exp(-out.log_sds[k]);
    out.weights[k] = compute_exp(out.log_weights[k]);
    out.total_weight += out.weights[k];
  }
}

// Each component's term of the likelihood, and its derivatives by the mean and the log sd.
struct RowTerms {
  ComponentVectors values;
  ComponentVectors mean_slopes;
  ComponentVectors log_sd_slopes;
};

// Returns the sum of the terms, over the total weight.
BAYESIEVE_INLINE Vector store_row_gradients(const RowMixtures& rows, std::size_t row,
                                            const RowParameters& parameters, const RowTerms& terms,
                                            double* gradients) {
  Vector total = broadcast_scalar(1e-300);
  for (std::size_t k = 0; k < rows.component_count; ++k) total += terms.values[k];
  const Vector inverse_total = 1.0 / total;
  const Vector inverse_weight = 1.0 / parameters.total_weight;
  Vector location_slope{};
  Vector scale_slope{};
  for (std::size_t k = 0; k < rows.component_count; ++k) {
    const Vector mean_slope = terms.mean_slopes[k] * inverse_total;
    const Vector log_sd_slope = terms.log_sd_slopes[k] * inverse_total;
    location_slope += mean_slope;
    scale_slope += log_sd_slope + mean_slope * parameters.means[k];
    if (k == 0) continue;
    double* columns = gradients + (3 * k - 1) * rows.size + row;
    store_vector(columns, mean_slope);
    store_vector(columns + rows.size, log_sd_slope);
    store_vector(columns + 2 * rows.size,
                 terms.values[k] * inverse_total - parameters.weights[k] * inverse_weight);
  }
  store_vector(gradients + row, location_slope * parameters.inverse_scale);
  store_vector(gradients + rows.size + row, scale_slope);
  return total * inverse_weight;
}

BAYESIEVE_TARGET static void compute_row_log_densities(const RowMixtures& rows,
                                                       const double* points, double* out,
                                                       double* gradients) {
  constexpr double kLogSqrtTwoPi = 0.91893853320467274;
  RowParameters parameters;
  RowTerms terms;
  ComponentVectors scores;
  for (std::size_t row = 0; row < rows.size; row += kLaneCount) {
    load_row_parameters(rows, row, parameters);
    const Vector residual =
        (load_vector(points + row) - parameters.location) * parameters.inverse_scale;
    Vector min_cost = broadcast_scalar(1e308);
    for (std::size_t k = 0; k < rows.component_count; ++k) {
      scores[k] =
          clamp_magnitude((residual - parameters.means[k]) * parameters.inverse_sds[k], 1e100);
      terms.values[k] =
          0.5 * scores[k] * scores[k] + parameters.log_sds[k] - parameters.log_weights[k];
      min_cost = compute_min(min_cost, terms.values[k]);
    }
    const bool is_normal = rows.component_count == 1;
    for (std::size_t k = 0; k < rows.component_count; ++k) {
      terms.values[k] = is_normal ? broadcast_scalar(1)
                                  : compute_exp(clamp_magnitude(min_cost - terms.values[k], 600));
      terms.mean_slopes[k] = terms.values[k] * scores[k] * parameters.inverse_sds[k];
      terms.log_sd_slopes[k] = terms.values[k] * (scores[k] * scores[k] - 1.0);
    }
    const Vector total = store_row_gradients(rows, row, parameters, terms, gradients);
    store_vector(out + row, (is_normal ? Vector{} : compute_log(total)) - min_cost -
                                parameters.log_scale - kLogSqrtTwoPi);
  }
}

BAYESIEVE_TARGET static void compute_row_log_probabilities(const RowMixtures& rows,
                                                           const double* lower, const double* upper,
                                                           double* out, double* gradients) {
  RowParameters parameters;
  RowTerms terms;
  for (std::size_t row = 0; row < rows.size; row += kLaneCount) {
    load_row_parameters(rows, row, parameters);
    const std::array<Vector, 2> residuals = {
        (load_vector(lower + row) - parameters.location) * parameters.inverse_scale,
        (load_vector(upper + row) - parameters.location) * parameters.inverse_scale};
    for (std::size_t k = 0; k < rows.component_count; ++k) {
      std::array<Vector, 2> scores{};
      std::array<Vector, 2> gaussians{};
      std::array<Vector, 2> tails{};
#pragma GCC unroll 2
      for (std::size_t side = 0; side < 2; ++side) {
        scores[side] = clamp_magnitude(
            (residuals[side] - parameters.means[k]) * parameters.inverse_sds[k], kMaxZScore);
        gaussians[side] = compute_gaussian(scores[side]);
        tails[side] = apply_sign(scores[side],
                                 gaussians[side] * compute_scaled_tail(compute_abs(scores[side])));
      }
      const Vector factor = parameters.weights[k] * kInverseSqrtTwoPi;
      terms.values[k] = parameters.weights[k] * compute_interval_probability(tails[0], tails[1]);
      terms.mean_slopes[k] = factor * (gaussians[0] - gaussians[1]) * parameters.inverse_sds[k];
      terms.log_sd_slopes[k] = factor * (gaussians[0] * scores[0] - gaussians[1] * scores[1]);
    }
    store_vector(out + row,
                 compute_log(store_row_gradients(rows, row, parameters, terms, gradients)));
  }
}

}  // namespace bayesieve::simd::BAYESIEVE_INSTRUCTION_SET

#endif
