// A basis expansion at fixed points, which series/ and smooth/ share.
#ifndef BAYESIEVE_SERIES_DESIGN_H
#define BAYESIEVE_SERIES_DESIGN_H

#include <cstddef>
#include <numeric>
#include <vector>

#include "../simd/routines.h"

namespace bayesieve::series {

using Values = std::vector<double>;

inline double compute_dot_product(const Values& left, const Values& right) {
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

// An affine map from the coefficients to values at points. Both dimensions are padded.
class Design {
 public:
  // `basis` is column-major, with a row for each offset.
  Design(const Values& offsets, const Values& basis, const simd::Routines& routines);

  std::size_t get_point_count() const { return point_count_; }
  std::size_t get_padded_point_count() const { return offsets_.size(); }
  std::size_t get_coefficient_count() const { return coefficient_count_; }
  const double* get_column(std::size_t basis_index) const {
    return &column_major_basis_[basis_index * get_padded_point_count()];
  }
  const simd::Routines& get_routines() const { return *routines_; }

  void evaluate_series(const Values& coefficients, Values& out) const;
  // out = start + basis' * values
  void add_transposed_product(const Values& start, const Values& values, Values& out) const;

 private:
  const simd::Routines* routines_;
  std::size_t point_count_;
  std::size_t coefficient_count_;
  Values offsets_;
  Values column_major_basis_;
  Values row_major_basis_;
};

// The term signed_weight * log(integral over the nodes first to end - 1). The weight is positive
// for an observed interval, and negative for a denominator: the normalising constant, or the
// probability between truncation limits.
struct IntegralTerm {
  std::size_t first;
  std::size_t end;
  double signed_weight;
};

}  // namespace bayesieve::series

#endif
