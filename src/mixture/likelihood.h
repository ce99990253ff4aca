#ifndef BAYESIEVE_MIXTURE_LIKELIHOOD_H
#define BAYESIEVE_MIXTURE_LIKELIHOOD_H

#include <cstddef>
#include <vector>

#include "../simd/routines.h"
#include "row_ranges.h"

namespace bayesieve::mixture {

// One value for each row of a Likelihood.
using Column = std::vector<double>;

// The rows of the truncation denominator.
struct TruncationRows {
  // Holds g(W).
  std::size_t envelope;
  // The g(W_j) fill the rows from this one on. It is a multiple of simd::kPadding.
  std::size_t first_subset;
};

// The log likelihood of an unnormalised mixture g that is observed only within a set W:
//
//   sum_i c_i log g(term_i) - sum_j d_j log g(W_j) - (C - sum_j d_j) log g(W),   C = sum_i c_i,
//
// where g(term_i) is a density or a probability, and c_i is the term's weight times the power.
// Observations of total weight d_j were observable only within the subset W_j of W. Without
// truncation W is the whole space, and the denominator normalises g. Each term is a row and so is
// each set, so that one column holds all that a component contributes.
class Likelihood {
 public:
  Likelihood() = default;
  // `weights` holds the c_i and the d_j. It is zero in the padding and in the envelope's row.
  Likelihood(Column weights, double total_weight, TruncationRows truncation_rows,
             const simd::Routines& routines);

  std::size_t get_row_count() const { return coefficients_.size(); }
  std::size_t get_truncation_row() const { return truncation_rows_.envelope; }
  // The number of final rows that hold the W_j, with their padding.
  std::size_t get_subset_row_count() const {
    return get_row_count() - truncation_rows_.first_subset;
  }
  double get_total_weight() const { return total_weight_; }
  // The factor on each row's logarithm.
  const Column& get_coefficients() const { return coefficients_; }
  // sqrt(c_i) or sqrt(d_j), and zero in the envelope's row.
  const Column& get_sqrt_weights() const { return sqrt_weights_; }
  const simd::Routines& get_routines() const { return *routines_; }

  // g(W), for the column of a mixture, of a component or of a derivative.
  double get_observable_mass(const Column& column) const { return column[get_truncation_row()]; }

  // The expected weight of the sample before truncation, divided by the total mass of `mixture`.
  double compute_untruncated_weight(const Column& mixture) const;

  // -Inf if some g(W_j) underflows, as the ratio would then be arbitrary.
  double compute_log_likelihood(const Column& mixture) const;

  // The part that comes from `rows`, which must not be subsets.
  double compute_log_likelihood(const Column& mixture, const RowRanges& rows) const;

  // Whether `mixture` is large enough from `first_row` on for its logarithm to be accurate.
  bool is_accurate(const Column& mixture, std::size_t first_row = 0) const;

  // Writes numerators / mixture to `ratios`, which stay finite where `mixture` underflows.
  void divide_by_mixture(const Column& numerators, const Column& mixture, Column& ratios) const;

 private:
  const simd::Routines* routines_ = nullptr;
  double total_weight_ = 0;
  TruncationRows truncation_rows_{};
  Column coefficients_;
  Column sqrt_weights_;
  // Leading rows of equal weight share one logarithm of their product.
  std::size_t equal_weight_row_count_ = 0;
};

}  // namespace bayesieve::mixture

#endif
