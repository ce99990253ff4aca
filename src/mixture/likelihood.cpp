#include "likelihood.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace bayesieve::mixture {

Likelihood::Likelihood(Column weights, double total_weight, TruncationRows truncation_rows,
                       const simd::Routines& routines)
    : routines_(&routines),
      total_weight_(total_weight),
      truncation_rows_(truncation_rows),
      coefficients_(std::move(weights)) {
  for (const double weight : coefficients_) sqrt_weights_.push_back(std::sqrt(weight));
  double envelope_weight = total_weight;
  for (std::size_t row = truncation_rows.first_subset; row < get_row_count(); ++row) {
    envelope_weight -= coefficients_[row];
    coefficients_[row] = -coefficients_[row];
  }
  coefficients_[truncation_rows.envelope] = -envelope_weight;
  std::size_t row = 0;
  while (row < get_row_count() && coefficients_[row] == coefficients_.front()) ++row;
  equal_weight_row_count_ = row - row % simd::kPadding;
}

double Likelihood::compute_untruncated_weight(const Column& mixture) const {
  const auto compute_ratio = [&](std::size_t row) {
    return -coefficients_[row] / std::max(mixture[row], simd::kMinAccurateValue);
  };
  double weight = compute_ratio(truncation_rows_.envelope);
  for (std::size_t row = truncation_rows_.first_subset; row < get_row_count(); ++row) {
    weight += compute_ratio(row);
  }
  return weight;
}

double Likelihood::compute_log_likelihood(const Column& mixture) const {
  if (!is_accurate(mixture, truncation_rows_.first_subset)) {
    return -std::numeric_limits<double>::infinity();
  }
  const std::size_t offset = equal_weight_row_count_;
  return coefficients_.front() * routines_->sum_logs(mixture.data(), offset) +
         routines_->sum_weighted_logs(coefficients_.data() + offset, mixture.data() + offset,
                                      get_row_count() - offset);
}

double Likelihood::compute_log_likelihood(const Column& mixture, const RowRanges& rows) const {
  double total = 0;
  for (const RowRange range : rows) {
    total += routines_->sum_weighted_logs(coefficients_.data() + range.first,
                                          mixture.data() + range.first, range.get_size());
  }
  return total;
}

bool Likelihood::is_accurate(const Column& mixture, std::size_t first_row) const {
  for (std::size_t row = first_row; row < get_row_count(); ++row) {
    if (mixture[row] < simd::kMinAccurateValue && sqrt_weights_[row] > 0) return false;
  }
  return true;
}

void Likelihood::divide_by_mixture(const Column& numerators, const Column& mixture,
                                   Column& ratios) const {
  for (std::size_t row = 0; row < get_row_count(); ++row) {
    ratios[row] = numerators[row] / std::max(mixture[row], simd::kMinAccurateValue);
  }
}

}  // namespace bayesieve::mixture
