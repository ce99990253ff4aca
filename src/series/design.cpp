#include "design.h"

#include <cmath>

namespace bayesieve::series {

Design::Design(const Values& offsets, const Values& basis, const simd::Routines& routines)
    : routines_(&routines),
      point_count_(offsets.size()),
      coefficient_count_(simd::pad_size(basis.size() / point_count_)),
      offsets_(offsets),
      column_major_basis_(simd::pad_size(point_count_) * coefficient_count_),
      row_major_basis_(column_major_basis_.size()) {
  offsets_.resize(simd::pad_size(point_count_), -HUGE_VAL);
  for (std::size_t i = 0; i < basis.size(); ++i) {
    const std::size_t point = i % point_count_;
    const std::size_t basis_index = i / point_count_;
    column_major_basis_[basis_index * get_padded_point_count() + point] =
        row_major_basis_[point * coefficient_count_ + basis_index] = basis[i];
  }
}

void Design::evaluate_series(const Values& coefficients, Values& out) const {
  out = offsets_;
  routines_->add_matrix_product(column_major_basis_.data(), get_padded_point_count(),
                                coefficient_count_, coefficients.data(), out.data());
}

void Design::add_transposed_product(const Values& start, const Values& values, Values& out) const {
  out = start;
  out.resize(coefficient_count_);
  routines_->add_matrix_product(row_major_basis_.data(), coefficient_count_,
                                get_padded_point_count(), values.data(), out.data());
}

}  // namespace bayesieve::series
