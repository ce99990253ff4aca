#ifndef BAYESIEVE_MIXTURE_UNIVARIATE_TERMS_H
#define BAYESIEVE_MIXTURE_UNIVARIATE_TERMS_H

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "../../data/likelihood_term.h"
#include "../../math/interval.h"
#include "../../simd/routines.h"
#include "../likelihood.h"
#include "fourier_basis.h"
#include "wrapping.h"

namespace bayesieve::mixture::univariate {

// The likelihood terms of one variable, arranged so that a kernel evaluates its distribution
// function about once for each distinct endpoint. The rows form three padded sections:
//
//   1. points;
//   2. contiguous intervals, such as bins, and then the truncation limits. Row i lies between edges
//      i and i + 1, and rows of weight zero fill the gaps;
//   3. other intervals, and then any truncation limits of single observations, as pairs of indices
//      into their distinct edges.
class Terms {
 public:
  // `truncation_terms` are the limits of the observations that have narrower ones than
  // `truncation_limits`, with those observations' weights. A finite `period` needs bounded terms
  // and no truncation. If `max_z_score` is finite and the intervals are disjoint, the terms are
  // local: a kernel is zero at those that are further than that many sds from its mean.
  Terms(const std::vector<LikelihoodTerm>& terms, Interval truncation_limits,
        const std::vector<LikelihoodTerm>& truncation_terms, double period, double max_z_score,
        const simd::Routines& routines);

  bool is_local() const { return std::isfinite(max_z_score_); }
  // For local terms: the points and the intervals that `normal` reaches, and the last few rows.
  RowRanges find_rows(simd::Normal normal) const;

  const Likelihood& get_likelihood() const { return likelihood_; }
  // The weight of a row that is padding, or a gap, is zero.
  const std::vector<LikelihoodTerm>& get_rows() const { return rows_; }
  const Wrapping& get_wrapping() const { return wrapping_; }
  const FourierBasis& get_fourier_basis() const { return fourier_basis_; }

  // The entries past the last row are workspace for the routines on intervals.
  std::size_t get_image_size() const {
    return likelihood_.get_row_count() + simd::kPadding + 3 * noncontiguous_edges_.size();
  }
  // On a circle, the second half is workspace for one image of a kernel.
  Column create_column() const {
    return Column(get_image_size() * (wrapping_.is_periodic() ? 2 : 1));
  }

  const std::vector<double>& get_points() const { return points_; }
  const std::vector<double>& get_contiguous_edges() const { return contiguous_edges_; }
  // False if section 2 holds only the whole real line, whose probability is one.
  bool needs_contiguous_intervals() const { return needs_contiguous_intervals_; }
  bool has_noncontiguous_intervals() const { return !lower_edge_indices_.empty(); }
  std::size_t get_first_noncontiguous_row() const { return first_noncontiguous_row_; }
  simd::EdgePairs get_noncontiguous_intervals() const {
    return {noncontiguous_edges_.data(), noncontiguous_edges_.size(), lower_edge_indices_.data(),
            upper_edge_indices_.data(), lower_edge_indices_.size()};
  }

  // Where new components are proposed: the bounded terms, and the endpoint of each half-line.
  const std::vector<LikelihoodTerm>& get_proposal_locations() const { return proposal_locations_; }
  bool has_proposal_locations() const { return !proposal_locations_.empty(); }
  const std::vector<double>& get_half_line_endpoints() const { return half_line_endpoints_; }

  // The sum over the bounded terms of a component's average density on each.
  double sum_average_densities(simd::Normal normal, const Column& column) const;

 private:
  void add_proposal_location(const LikelihoodTerm& term);
  void add_contiguous_interval(const LikelihoodTerm& term);
  void add_noncontiguous_intervals(const std::vector<LikelihoodTerm>& terms,
                                   std::map<double, std::uint32_t>& edge_indices);

  double max_z_score_;
  std::size_t point_count_ = 0;
  Wrapping wrapping_;
  FourierBasis fourier_basis_;
  Likelihood likelihood_;
  std::vector<LikelihoodTerm> rows_;
  std::vector<double> points_;
  std::vector<double> contiguous_edges_;
  bool needs_contiguous_intervals_ = true;
  std::size_t first_noncontiguous_row_ = 0;
  std::vector<double> noncontiguous_edges_;
  std::vector<std::uint32_t> lower_edge_indices_;
  std::vector<std::uint32_t> upper_edge_indices_;
  std::vector<LikelihoodTerm> proposal_locations_;
  std::vector<double> half_line_endpoints_;
  // One for a point, and zero for a row that is not a bounded term.
  Column inverse_widths_;
};

}  // namespace bayesieve::mixture::univariate

#endif
