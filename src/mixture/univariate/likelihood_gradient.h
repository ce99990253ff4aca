#ifndef BAYESIEVE_MIXTURE_UNIVARIATE_LIKELIHOOD_GRADIENT_H
#define BAYESIEVE_MIXTURE_UNIVARIATE_LIKELIHOOD_GRADIENT_H

#include <cstddef>
#include <vector>

#include "draws.h"
#include "terms.h"

namespace bayesieve::mixture::univariate {

// Approximates the gradient of the log likelihood, in single precision. The endpoints of all the
// intervals partition the real line into cells, so that a component needs one tail probability for
// each.
class LikelihoodGradient {
 public:
  // `terms` must outlive the object.
  explicit LikelihoodGradient(const Terms& terms);

  // The part of the mixture that compute_scores() adds its own components to.
  void set_fixed_components(const std::vector<WeightedNormal>& components);

  // One for each of `components`, and not yet multiplied by its weight.
  const std::vector<simd::Scores>& compute_scores(const std::vector<WeightedNormal>& components);

 private:
  // The points, or the cells. The arrays have one element for each, and are padded.
  struct Section {
    // Sorted. A cell's is its lower edge.
    std::vector<float> positions;
    std::vector<float> coefficients;
    std::vector<float> fixed_mixture;
    std::vector<float> mixture;
    // coefficients / mixture, after a padding of zeros.
    std::vector<float> padded_ratios;

    void allocate_arrays();
    float* get_ratios() { return padded_ratios.data() + simd::kFloatPadding; }
    RowRange find_rows(simd::Normal normal) const;
  };

  // An interval of several cells.
  struct CellRange {
    std::size_t first;
    std::size_t end;
    double coefficient;
  };

  // A component, or on a circle one of its images.
  struct Image {
    std::size_t component_index;
    simd::Normal normal;
    RowRange point_rows;
    RowRange cell_rows;
    std::size_t workspace_offset;
  };

  void build_cells(const std::vector<LikelihoodTerm>& intervals);
  simd::FloatRows get_point_rows(const Image& image);
  simd::FloatRows get_cell_rows(const Image& image);
  void add_components(const std::vector<WeightedNormal>& components);
  void add_range_ratios();

  const Terms* terms_;
  Section points_;
  Section cells_;
  std::vector<CellRange> cell_ranges_;
  // The factor on the logarithm of the total weight.
  double whole_line_coefficient_ = 0;
  double fixed_weight_ = 0;
  std::vector<Image> images_;
  std::vector<float> workspace_;
  std::vector<double> cumulative_mixture_;
  std::vector<double> ratio_changes_;
  std::vector<simd::Scores> scores_;
};

}  // namespace bayesieve::mixture::univariate

#endif
