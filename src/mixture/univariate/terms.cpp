#include "terms.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace bayesieve::mixture::univariate {
namespace {

template <typename Value>
void pad_with_zeros(std::vector<Value>& values) {
  values.resize(simd::pad_size(values.size()));
}

bool is_contiguous(const std::vector<LikelihoodTerm>& terms, std::size_t index) {
  return (index > 0 && terms[index - 1].upper == terms[index].lower) ||
         (index + 1 < terms.size() && terms[index].upper == terms[index + 1].lower);
}

// Whether the points are sorted, and the intervals are sorted and disjoint.
bool are_disjoint(const std::vector<LikelihoodTerm>& terms) {
  double last_point = -HUGE_VAL;
  double last_edge = -HUGE_VAL;
  for (const LikelihoodTerm& term : terms) {
    double& last = term.is_point() ? last_point : last_edge;
    if (term.lower < last) return false;
    last = term.upper;
  }
  return true;
}

double compute_inverse_width(const LikelihoodTerm& row) {
  if (row.weight == 0) return 0;
  return row.is_point() ? 1 : 1 / (row.upper - row.lower);
}

}  // namespace

Terms::Terms(const std::vector<LikelihoodTerm>& terms, Interval truncation_limits,
             const std::vector<LikelihoodTerm>& truncation_terms, double period, double max_z_score,
             const simd::Routines& routines)
    : max_z_score_(max_z_score), wrapping_(period, terms) {
  if (wrapping_.is_periodic() || !truncation_terms.empty() || !are_disjoint(terms))
    max_z_score_ = HUGE_VAL;
  double total_weight = 0;
  for (const LikelihoodTerm& term : terms) {
    total_weight += term.weight;
    add_proposal_location(term);
    if (term.is_point()) rows_.push_back(term);
  }
  point_count_ = rows_.size();
  pad_with_zeros(rows_);
  for (const LikelihoodTerm& row : rows_) points_.push_back(row.lower);

  std::vector<LikelihoodTerm> noncontiguous_terms;
  for (std::size_t index = 0; index < terms.size(); ++index) {
    if (terms[index].is_point()) continue;
    if (is_local() || is_contiguous(terms, index)) {
      add_contiguous_interval(terms[index]);
    } else {
      noncontiguous_terms.push_back(terms[index]);
    }
  }
  needs_contiguous_intervals_ = !contiguous_edges_.empty() ||
                                std::isfinite(truncation_limits.lower) ||
                                std::isfinite(truncation_limits.upper);
  add_contiguous_interval({truncation_limits.lower, truncation_limits.upper, 0});
  const std::size_t envelope_row = rows_.size() - 1;
  pad_with_zeros(rows_);
  contiguous_edges_.resize(rows_.size() - points_.size() + simd::kPadding);

  first_noncontiguous_row_ = rows_.size();
  std::map<double, std::uint32_t> edge_indices;
  add_noncontiguous_intervals(noncontiguous_terms, edge_indices);
  for (const LikelihoodTerm& row : rows_) inverse_widths_.push_back(compute_inverse_width(row));
  const TruncationRows truncation_rows = {envelope_row, rows_.size()};
  add_noncontiguous_intervals(truncation_terms, edge_indices);
  pad_with_zeros(noncontiguous_edges_);

  if (wrapping_.is_periodic()) fourier_basis_ = FourierBasis(period, rows_);
  Column weights;
  for (const LikelihoodTerm& row : rows_) weights.push_back(row.weight);
  likelihood_ = Likelihood(std::move(weights), total_weight, truncation_rows, routines);
}

RowRanges Terms::find_rows(simd::Normal normal) const {
  const double radius = max_z_score_ * normal.sd;
  const Interval limits = {normal.mean - radius, normal.mean + radius};
  const std::size_t offset = points_.size();
  const std::size_t envelope_row = likelihood_.get_truncation_row();
  // The edges are sorted up to the row before the envelope's.
  const std::size_t last_rows = envelope_row - envelope_row % simd::kPadding;
  const RowRange intervals =
      find_padded_range<simd::kPadding>(contiguous_edges_.data(), envelope_row - offset, limits);
  return {find_padded_range<simd::kPadding>(points_.data(), point_count_, limits),
          RowRange{offset + intervals.first, std::min(offset + intervals.end, last_rows)},
          RowRange{last_rows, likelihood_.get_row_count()}};
}

double Terms::sum_average_densities(simd::Normal normal, const Column& column) const {
  double total = 0;
  for (const RowRange range :
       is_local() ? find_rows(normal) : RowRanges{{{0, inverse_widths_.size()}}}) {
    if (range.get_size() == 0) continue;
    total += likelihood_.get_routines().compute_dot_product(
        inverse_widths_.data() + range.first, column.data() + range.first, range.get_size());
  }
  return total;
}

void Terms::add_proposal_location(const LikelihoodTerm& term) {
  if (std::isfinite(term.upper - term.lower)) {
    proposal_locations_.push_back(term);
  } else if (std::isfinite(term.lower) || std::isfinite(term.upper)) {
    const double endpoint = std::isfinite(term.lower) ? term.lower : term.upper;
    half_line_endpoints_.push_back(endpoint);
    proposal_locations_.push_back({endpoint, endpoint, term.weight});
  }
}

void Terms::add_contiguous_interval(const LikelihoodTerm& term) {
  if (contiguous_edges_.empty()) contiguous_edges_.push_back(term.lower);
  if (contiguous_edges_.back() != term.lower) {
    rows_.push_back({contiguous_edges_.back(), term.lower, 0});
    contiguous_edges_.push_back(term.lower);
  }
  rows_.push_back(term);
  contiguous_edges_.push_back(term.upper);
}

void Terms::add_noncontiguous_intervals(const std::vector<LikelihoodTerm>& terms,
                                        std::map<double, std::uint32_t>& edge_indices) {
  const auto register_edge = [&](double edge) {
    const auto [entry, is_new] = edge_indices.try_emplace(edge, noncontiguous_edges_.size());
    if (is_new) noncontiguous_edges_.push_back(edge);
    return entry->second;
  };
  for (const LikelihoodTerm& term : terms) {
    lower_edge_indices_.push_back(register_edge(term.lower));
    upper_edge_indices_.push_back(register_edge(term.upper));
    rows_.push_back(term);
  }
  pad_with_zeros(lower_edge_indices_);
  pad_with_zeros(upper_edge_indices_);
  pad_with_zeros(rows_);
}

}  // namespace bayesieve::mixture::univariate
