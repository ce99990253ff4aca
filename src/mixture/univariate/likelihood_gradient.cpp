#include "likelihood_gradient.h"

#include <algorithm>
#include <cmath>

namespace bayesieve::mixture::univariate {
namespace {

constexpr double kMaxZScore = 7;
// Keeps the ratios finite on rows outside every component's range.
constexpr float kMinMixture = 1e-20F;

std::size_t pad_float_count(std::size_t count) {
  return (count + simd::kFloatPadding - 1) / simd::kFloatPadding * simd::kFloatPadding;
}

double compute_midpoint(const LikelihoodTerm& term) { return (term.lower + term.upper) / 2; }

double sum_weights(const std::vector<WeightedNormal>& components) {
  double total = 0;
  for (const WeightedNormal& component : components) total += component.weight;
  return total;
}

// Sorts `terms`. The probability of one that is far narrower than the distance to a neighbour would
// be lost to cancellation, so it becomes a point. So does a narrow one of low weight in a small
// sample, as a density takes half the time and changes the gradient little.
void collapse_narrow_intervals(std::vector<LikelihoodTerm>& terms, bool is_small_sample) {
  std::sort(terms.begin(), terms.end(), [](const LikelihoodTerm& a, const LikelihoodTerm& b) {
    return compute_midpoint(a) < compute_midpoint(b);
  });
  for (std::size_t index = 0; index < terms.size(); ++index) {
    LikelihoodTerm& term = terms[index];
    const double span = compute_midpoint(terms[std::min(index + 1, terms.size() - 1)]) -
                        compute_midpoint(terms[index > 0 ? index - 1 : 0]);
    const double width = term.upper - term.lower;
    const double weight = std::abs(term.weight);
    const bool is_low_weight = is_small_sample && weight < 15 && weight * width * width < 0.03;
    if (is_low_weight || width < std::min(span / 20, 0.02)) {
      term.lower = term.upper = compute_midpoint(term);
    }
  }
}

}  // namespace

LikelihoodGradient::LikelihoodGradient(const Terms& terms) : terms_(&terms) {
  std::vector<LikelihoodTerm> bounded_terms;
  std::vector<LikelihoodTerm> intervals;
  for (std::size_t row = 0; row < terms.get_rows().size(); ++row) {
    LikelihoodTerm term = terms.get_rows()[row];
    term.weight = terms.get_likelihood().get_coefficients()[row];
    if (std::isinf(term.lower) && std::isinf(term.upper)) {
      whole_line_coefficient_ += term.weight;
    } else if (term.weight != 0) {
      (std::isfinite(term.upper - term.lower) ? bounded_terms : intervals).push_back(term);
    }
  }
  collapse_narrow_intervals(bounded_terms,
                            terms.get_likelihood().get_total_weight() < 2000 && !terms.is_local());
  for (const LikelihoodTerm& term : bounded_terms) {
    if (term.is_point()) {
      points_.positions.push_back(static_cast<float>(term.lower));
      points_.coefficients.push_back(static_cast<float>(term.weight));
    } else {
      intervals.push_back(term);
    }
  }
  if (!points_.positions.empty()) {
    points_.positions.resize(pad_float_count(points_.positions.size()), points_.positions.back());
  }
  points_.allocate_arrays();
  build_cells(intervals);
}

void LikelihoodGradient::build_cells(const std::vector<LikelihoodTerm>& intervals) {
  if (intervals.empty()) return cells_.allocate_arrays();
  std::vector<double> edges = {-HUGE_VAL, HUGE_VAL};
  for (const LikelihoodTerm& term : intervals) edges.insert(edges.end(), {term.lower, term.upper});
  std::sort(edges.begin(), edges.end());
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  cells_.positions.assign(edges.begin(), edges.end() - 1);
  cells_.positions.resize(pad_float_count(cells_.positions.size()), HUGE_VALF);
  cells_.allocate_arrays();
  const auto find_edge = [&](double edge) -> std::size_t {
    return std::lower_bound(edges.begin(), edges.end(), edge) - edges.begin();
  };
  for (const LikelihoodTerm& term : intervals) {
    const CellRange range = {find_edge(term.lower), find_edge(term.upper), term.weight};
    if (range.end == range.first + 1) {
      cells_.coefficients[range.first] += static_cast<float>(term.weight);
    } else {
      cell_ranges_.push_back(range);
    }
  }
}

void LikelihoodGradient::Section::allocate_arrays() {
  coefficients.resize(positions.size());
  padded_ratios.resize(positions.size() + simd::kFloatPadding);
}

RowRange LikelihoodGradient::Section::find_rows(simd::Normal normal) const {
  const double radius = kMaxZScore * normal.sd;
  // The search would take longer than it saves. Most of the data are within two of zero.
  if (positions.size() <= 14 * simd::kFloatPadding || radius > 2) return {0, positions.size()};
  return find_padded_range<simd::kFloatPadding>(positions.data(), positions.size(),
                                                {normal.mean - radius, normal.mean + radius});
}

simd::FloatRows LikelihoodGradient::get_point_rows(const Image& image) {
  return {points_.positions.data() + image.point_rows.first, image.point_rows.get_size(),
          static_cast<float>(image.normal.mean), static_cast<float>(1 / image.normal.sd),
          workspace_.data() + image.workspace_offset};
}

simd::FloatRows LikelihoodGradient::get_cell_rows(const Image& image) {
  simd::FloatRows rows = get_point_rows(image);
  rows.workspace += rows.size;
  rows.positions = cells_.positions.data() + image.cell_rows.first;
  rows.size = image.cell_rows.get_size();
  return rows;
}

void LikelihoodGradient::add_components(const std::vector<WeightedNormal>& components) {
  const simd::Routines& routines = terms_->get_likelihood().get_routines();
  images_.clear();
  std::size_t workspace_size = 0;
  for (std::size_t index = 0; index < components.size(); ++index) {
    const auto weight = static_cast<float>(components[index].weight);
    terms_->get_wrapping().visit_images(components[index].normal, [&](simd::Normal normal) {
      const Image& image = images_.emplace_back(Image{index, normal, points_.find_rows(normal),
                                                      cells_.find_rows(normal), workspace_size});
      workspace_size +=
          image.point_rows.get_size() + 2 * image.cell_rows.get_size() + simd::kFloatPadding;
      if (workspace_.size() < workspace_size) workspace_.resize(2 * workspace_size);
      routines.add_point_densities(get_point_rows(image), weight,
                                   points_.mixture.data() + image.point_rows.first);
      if (image.cell_rows.get_size() == 0) return;
      routines.add_cell_probabilities(get_cell_rows(image), weight,
                                      cells_.mixture.data() + image.cell_rows.first);
    });
  }
}

void LikelihoodGradient::set_fixed_components(const std::vector<WeightedNormal>& components) {
  for (Section* section : {&points_, &cells_}) {
    section->mixture.assign(section->positions.size(), kMinMixture);
  }
  add_components(components);
  for (Section* section : {&points_, &cells_}) section->fixed_mixture = section->mixture;
  fixed_weight_ = sum_weights(components);
}

// An interval's ratio belongs to each of its cells.
void LikelihoodGradient::add_range_ratios() {
  const std::size_t cell_count = cells_.mixture.size();
  cumulative_mixture_.resize(cell_count + 1);
  double mass = 0;
  for (std::size_t cell = 0; cell < cell_count; ++cell) {
    cumulative_mixture_[cell + 1] = mass += cells_.mixture[cell];
  }
  ratio_changes_.assign(cell_count + 1, 0);
  for (const auto& [first, end, coefficient] : cell_ranges_) {
    const double ratio =
        coefficient / std::max(cumulative_mixture_[end] - cumulative_mixture_[first], 1e-14);
    ratio_changes_[first] += ratio;
    ratio_changes_[end] -= ratio;
  }
  double ratio = 0;
  float* ratios = cells_.get_ratios();
  for (std::size_t cell = 0; cell < cell_count; ++cell) {
    ratio += ratio_changes_[cell];
    ratios[cell] += static_cast<float>(ratio);
  }
}

const std::vector<simd::Scores>& LikelihoodGradient::compute_scores(
    const std::vector<WeightedNormal>& components) {
  const simd::Routines& routines = terms_->get_likelihood().get_routines();
  for (Section* section : {&points_, &cells_}) section->mixture = section->fixed_mixture;
  add_components(components);
  for (Section* section : {&points_, &cells_}) {
    routines.divide_floats(section->coefficients.data(), section->mixture.data(),
                           section->mixture.size(), section->get_ratios());
  }
  if (!cell_ranges_.empty()) add_range_ratios();
  scores_.assign(components.size(),
                 {whole_line_coefficient_ / (fixed_weight_ + sum_weights(components)), 0, 0});
  for (const Image& image : images_) {
    simd::Scores& scores = scores_[image.component_index];
    scores += routines.sum_point_scores(get_point_rows(image),
                                        points_.get_ratios() + image.point_rows.first);
    if (image.cell_rows.get_size() == 0) continue;
    scores +=
        routines.sum_cell_scores(get_cell_rows(image), cells_.get_ratios() + image.cell_rows.first);
  }
  return scores_;
}

}  // namespace bayesieve::mixture::univariate
