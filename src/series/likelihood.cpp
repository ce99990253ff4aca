#include "likelihood.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bayesieve::series {
namespace {

// A longer range is summed as a difference of cumulative sums, unless there are few ranges.
constexpr std::size_t kMaxDirectSumLength = 24;
constexpr std::size_t kMaxDirectSumCount = 3;

}  // namespace

Likelihood::Likelihood(const Data& data)
    : data_(&data),
      integrals_(data.integral_terms.size()),
      prefix_sums_(data.design.get_padded_point_count() + 1),
      suffix_sums_(prefix_sums_) {}

void Likelihood::sum_over_ranges(const Values& values, Values& out) {
  const std::vector<IntegralTerm>& integral_terms = data_->integral_terms;
  const bool has_few_terms = integral_terms.size() <= kMaxDirectSumCount;
  if (!has_few_terms) {
    std::partial_sum(values.begin(), values.end(), prefix_sums_.begin() + 1);
    std::partial_sum(values.rbegin(), values.rend(), suffix_sums_.rbegin() + 1);
  }
  for (std::size_t i = 0; i < integral_terms.size(); ++i) {
    const auto [first, end, signed_weight] = integral_terms[i];
    if (has_few_terms || end - first <= kMaxDirectSumLength) {
      out[i] = std::reduce(values.data() + first, values.data() + end);
    } else if (std::abs(prefix_sums_[first]) < std::abs(suffix_sums_[end])) {
      out[i] = prefix_sums_[end] - prefix_sums_[first];
    } else {
      out[i] = suffix_sums_[first] - suffix_sums_[end];
    }
  }
}

double Likelihood::evaluate_log_likelihood(const Values& coefficients) {
  data_->design.evaluate_series(coefficients, node_masses_);
  max_log_mass_ =
      data_->design.get_routines().exponentiate_shifted(node_masses_.data(), node_masses_.size());
  sum_over_ranges(node_masses_, integrals_);
  double total = compute_dot_product(data_->basis_sums, coefficients);
  for (std::size_t i = 0; i < integrals_.size(); ++i) {
    total += data_->integral_terms[i].signed_weight * (max_log_mass_ + std::log(integrals_[i]));
  }
  return total;
}

double Likelihood::compute_log_normaliser() const {
  return max_log_mass_ + std::log(std::reduce(node_masses_.begin(), node_masses_.end()));
}

void Likelihood::compute_node_factors(double sign) {
  node_factors_.assign(node_masses_.size() + 1, 0);
  for (std::size_t i = 0; i < integrals_.size(); ++i) {
    const IntegralTerm& integral_term = data_->integral_terms[i];
    if (integral_term.signed_weight * sign < 0) continue;
    node_factors_[integral_term.first] += integral_term.signed_weight / integrals_[i];
    node_factors_[integral_term.end] -= integral_term.signed_weight / integrals_[i];
  }
  double running_total = 0;
  for (std::size_t node = 0; node < node_masses_.size(); ++node) {
    running_total += node_factors_[node];
    node_factors_[node] = running_total * node_masses_[node];
  }
}

void Likelihood::compute_gradient(Values& out) {
  compute_node_factors(0);
  data_->design.add_transposed_product(data_->basis_sums, node_factors_, out);
}

Values Likelihood::compute_information(double sign) {
  const Design& design = data_->design;
  const std::size_t row_count = design.get_padded_point_count();
  const std::size_t coefficient_count = design.get_coefficient_count();
  const std::size_t padded_term_count = simd::pad_size(integrals_.size());
  compute_node_factors(sign);
  for (double& factor : node_factors_) factor = std::sqrt(std::max(sign * factor, 0.0));
  Values scaled(row_count * coefficient_count);
  Values means(padded_term_count * coefficient_count);
  Values weighted(row_count);
  Values totals(integrals_.size());
  for (std::size_t basis_index = 0; basis_index < coefficient_count; ++basis_index) {
    for (std::size_t node = 0; node < row_count; ++node) {
      scaled[basis_index * row_count + node] =
          design.get_column(basis_index)[node] * node_factors_[node];
      weighted[node] = design.get_column(basis_index)[node] * node_masses_[node];
    }
    sum_over_ranges(weighted, totals);
    for (std::size_t i = 0; i < totals.size(); ++i) {
      const double weight = std::max(sign * data_->integral_terms[i].signed_weight, 0.0);
      means[basis_index * padded_term_count + i] = std::sqrt(weight) * totals[i] / integrals_[i];
    }
  }
  Values information(coefficient_count * coefficient_count);
  Values mean_products(coefficient_count * coefficient_count);
  design.get_routines().compute_gram_matrix(scaled.data(), row_count, coefficient_count,
                                            information.data());
  design.get_routines().compute_gram_matrix(means.data(), padded_term_count, coefficient_count,
                                            mean_products.data());
  for (std::size_t i = 0; i < information.size(); ++i) information[i] -= mean_products[i];
  return information;
}

}  // namespace bayesieve::series
