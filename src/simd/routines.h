#ifndef BAYESIEVE_SIMD_ROUTINES_H
#define BAYESIEVE_SIMD_ROUTINES_H

#include <cstddef>
#include <cstdint>

namespace bayesieve::simd {

// Every array that a routine takes has a length that is a multiple of this.
constexpr std::size_t kPadding = 4;

constexpr std::size_t pad_size(std::size_t size) {
  return (size + kPadding - 1) / kPadding * kPadding;
}

// The normal routines clamp |z| to this, so that no product of their results is denormal.
constexpr double kMaxZScore = 35.0;
// A mixture density or probability below this may be dominated by that clamping.
constexpr double kMinAccurateValue = 1e-230;

struct Normal {
  double mean;
  double sd;
};

// Derivatives with respect to the mean, in units of the sd, and to the log of the sd.
struct Gradients {
  double* mean;
  double* log_sd;
};

// Intervals, given by the indices of their endpoints in `edges`.
struct EdgePairs {
  const double* edges;
  std::size_t edge_count;
  const std::uint32_t* lower;
  const std::uint32_t* upper;
  std::size_t size;
};

struct ScaledVector {
  double factor;
  const double* values;
};

constexpr std::size_t kMaxRowComponentCount = 8;

// A normal mixture for each of `size` rows. `predictors` is column-major: a location and a log
// scale, and then the mean, log sd and log weight of each component after the first. Those are
// relative to the first component, which has that location and scale.
struct RowMixtures {
  const double* predictors;
  std::size_t size;
  std::size_t component_count;
};

constexpr std::size_t kBlockSize = 16;
// Every joint density has this added, so that its logarithm is finite.
constexpr double kMinJointDensity = 1e-200;

// `size` rows in blocks of kBlockSize, each of which is column-major. `variances` may be null.
struct RowBlocks {
  const double* values;
  const double* variances;
  std::size_t dimension;
  std::size_t size;
};

// sum_j coefficients[j] exp(-2^j first_precision q / 2), where q is a row's expected squared
// Mahalanobis distance. The matrices are column-major, and `whitening` is lower triangular.
struct ScaleMixture {
  const double* whitening;
  const double* precision;
  const double* whitened_mean;
  const double* coefficients;
  std::size_t term_count;
  double first_precision;
};

// A component's responsibility for each row is weight * densities / mixture.
struct Responsibilities {
  const double* row_weights;
  const double* densities;
  const double* scaled_densities;
  const double* mixture;
  double weight;
};

// The length of an array of floats is a multiple of this.
constexpr std::size_t kFloatPadding = 8;

// A normal at sorted points, or at the cells that begin at sorted edges. The last cell is
// unbounded. The `workspace` has `size` elements for points, and 2 * size + 1 for cells.
struct FloatRows {
  const float* positions;
  std::size_t size;
  float mean;
  float inverse_sd;
  float* workspace;
};

// Derivatives of a log likelihood with respect to one component's weight, to its mean in units of
// its sd, and to its log sd.
struct Scores {
  double weight;
  double mean;
  double log_sd;

  Scores& operator+=(const Scores& other) {
    weight += other.weight;
    mean += other.mean;
    log_sd += other.log_sd;
    return *this;
  }
};

// The package's hot loops, compiled once for each instruction set.
struct Routines {
  // The density at each point. `gradients` are written unless they are null.
  void (*compute_densities)(const double* points, std::size_t size, Normal normal, double* out,
                            Gradients gradients);

  // The probability between each edge and the next, with relative accuracy in both tails. `edges`
  // and the outputs need kPadding spare elements after `size`.
  void (*compute_probabilities)(const double* edges, std::size_t size, Normal normal, double* out,
                                Gradients gradients);

  // The same between the edges of each pair. `workspace` has 3 * edge_count elements.
  void (*compute_paired_probabilities)(const EdgePairs& pairs, Normal normal, double* workspace,
                                       double* out, Gradients gradients);

  // Add `factor` times the density, or the lower tail probability, to `out`. A negative sd gives
  // the upper tail. The densities are also added to `out_densities`, unless it is null.
  void (*add_densities)(const double* points, std::size_t size, Normal normal, double factor,
                        double* out);
  void (*add_tail_probabilities)(const double* points, std::size_t size, Normal normal,
                                 double factor, double* out, double* out_densities);

  // out = sum of factor * values. Returns false if cancellation leaves any element below 1e-4 of
  // the first term, as it may then be mostly rounding error.
  bool (*combine_vectors)(const ScaledVector* terms, std::size_t term_count, std::size_t size,
                          double* out);

  // out = (values * ratios - shift * offsets) * factor
  void (*compute_centred_scores)(const double* values, const double* ratios, const double* offsets,
                                 double shift, double factor, std::size_t size, double* out);

  double (*compute_dot_product)(const double* left, const double* right, std::size_t size);

  // The sum of weights * log(values).
  double (*sum_weighted_logs)(const double* weights, const double* values, std::size_t size);
  // The sum of weights * log((values + shift)^2).
  double (*sum_weighted_log_squares)(const double* weights, const double* values, double shift,
                                     std::size_t size);
  double (*sum_logs)(const double* values, std::size_t size);

  // The lower triangle of X'X, both column-major. `column_count` is a multiple of kPadding.
  void (*compute_gram_matrix)(const double* matrix, std::size_t row_count, std::size_t column_count,
                              double* out);

  // out += matrix * vector, for a column-major matrix.
  void (*add_matrix_product)(const double* matrix, std::size_t row_count, std::size_t column_count,
                             const double* vector, double* out);

  // out += matrix' * vector. Both products need a `column_count` that is a multiple of kPadding.
  void (*add_transposed_product)(const double* matrix, std::size_t row_count,
                                 std::size_t column_count, const double* vector, double* out);

  // Replaces each value by exp(value - maximum), and returns the maximum.
  double (*exponentiate_shifted)(double* values, std::size_t size);

  // In place. Logarithms and exponents are limited to about 700 in absolute value.
  void (*apply_log)(double* values, std::size_t size);
  void (*apply_exp)(double* values, std::size_t size);

  // For each row, at its own point or interval. `gradients` has the layout of the predictors.
  void (*compute_row_log_densities)(const RowMixtures& rows, const double* points, double* out,
                                    double* gradients);
  void (*compute_row_log_probabilities)(const RowMixtures& rows, const double* lower,
                                        const double* upper, double* out, double* gradients);

  // In `scaled_densities`, each term is multiplied by its precision.
  void (*compute_scale_mixtures)(const RowBlocks& rows, const ScaleMixture& mixture,
                                 double* densities, double* scaled_densities);

  // Adds to kPadding `lane_sums` for each of: the count, the count times one minus the
  // responsibility, and the lower triangle by rows of the scaled moments of (1, x). Writes `counts`
  // unless it is null.
  void (*add_weighted_moments)(const RowBlocks& rows, const Responsibilities& responsibilities,
                               double* counts, double* lane_sums);

  // Add `weight` times the probabilities, or the densities without their constant, to `mixture`.
  void (*add_point_densities)(const FloatRows& rows, float weight, float* mixture);
  void (*add_cell_probabilities)(const FloatRows& rows, float weight, float* mixture);

  // The sums of `ratios` times the derivatives of those values, from the workspace that their
  // routine wrote. For cells, ratios[-1] is read.
  Scores (*sum_point_scores)(const FloatRows& rows, const float* ratios);
  Scores (*sum_cell_scores)(const FloatRows& rows, const float* ratios);

  void (*divide_floats)(const float* numerators, const float* denominators, std::size_t size,
                        float* out);
};

const Routines& get_portable_routines();

// The routines with the widest vectors that this processor supports.
const Routines& get_widest_routines();

}  // namespace bayesieve::simd

#endif
