// The normal kernel's likelihood column and base measure.
#include "normal_kernel.h"

#include "../../math/log_densities.h"

namespace bayesieve::mixture {
namespace {

simd::Gradients offset_gradients(simd::Gradients gradients, std::size_t offset) {
  if (gradients.mean == nullptr) return gradients;
  return {gradients.mean + offset, gradients.log_sd + offset};
}

void fill_image(simd::Normal normal, const univariate::Terms& terms, double* values,
                simd::Gradients gradients) {
  const Likelihood& likelihood = terms.get_likelihood();
  const simd::Routines& routines = likelihood.get_routines();
  const std::size_t point_count = terms.get_points().size();
  routines.compute_densities(terms.get_points().data(), point_count, normal, values, gradients);
  if (terms.needs_contiguous_intervals()) {
    routines.compute_probabilities(terms.get_contiguous_edges().data(),
                                   terms.get_first_noncontiguous_row() - point_count, normal,
                                   values + point_count, offset_gradients(gradients, point_count));
  } else {
    values[likelihood.get_truncation_row()] = 1;
  }
  if (!terms.has_noncontiguous_intervals()) return;
  const std::size_t row = terms.get_first_noncontiguous_row();
  routines.compute_paired_probabilities(terms.get_noncontiguous_intervals(), normal,
                                        values + likelihood.get_row_count(), values + row,
                                        offset_gradients(gradients, row));
}

void add_image(simd::Normal normal, const univariate::Terms& terms, double* values,
               simd::Gradients gradients) {
  const Likelihood& likelihood = terms.get_likelihood();
  const std::size_t offset = terms.get_image_size();
  fill_image(normal, terms, values + offset, offset_gradients(gradients, offset));
  // The first image has already given the kernel's total mass.
  values[offset + likelihood.get_truncation_row()] = 0;
  for (double* sums : {values, gradients.mean, gradients.log_sd}) {
    if (sums == nullptr) continue;
    const std::array<simd::ScaledVector, 2> summands = {{{1, sums}, {1, sums + offset}}};
    likelihood.get_routines().combine_vectors(summands.data(), summands.size(),
                                              likelihood.get_row_count(), sums);
  }
}

RowRanges fill_local_rows(simd::Normal normal, const univariate::Terms& terms, double* values,
                          simd::Gradients gradients) {
  const simd::Routines& routines = terms.get_likelihood().get_routines();
  const RowRanges rows = terms.find_rows(normal);
  const std::size_t point_count = terms.get_points().size();
  routines.compute_densities(terms.get_points().data() + rows[0].first, rows[0].get_size(), normal,
                             values + rows[0].first, offset_gradients(gradients, rows[0].first));
  for (const RowRange range : {rows[1], rows[2]}) {
    routines.compute_probabilities(terms.get_contiguous_edges().data() + range.first - point_count,
                                   range.get_size(), normal, values + range.first,
                                   offset_gradients(gradients, range.first));
    for (double* workspace : {values, gradients.mean, gradients.log_sd}) {
      if (workspace != nullptr) std::fill_n(workspace + range.end, simd::kPadding, 0);
    }
  }
  return rows;
}

}  // namespace

RowRanges NormalKernel::fill_column(Distribution normal, const Terms& terms, Column& column,
                                    simd::Gradients gradients) {
  if (terms.is_local()) return fill_local_rows(normal, terms, column.data(), gradients);
  const univariate::FourierBasis& basis = terms.get_fourier_basis();
  if (basis.can_represent(normal)) {
    basis.fill_column(normal, terms.get_likelihood().get_routines(), column.data(), gradients);
    return {};
  }
  bool is_first = true;
  terms.get_wrapping().visit_images(normal, [&](simd::Normal image) {
    if (is_first) {
      fill_image(image, terms, column.data(), gradients);
    } else {
      add_image(image, terms, column.data(), gradients);
    }
    is_first = false;
  });
  return {};
}

double NormalKernel::compute_log_mean_density(double mean) const {
  const double z_score = (mean - hyperparameters_[kBaseMean]) / base_sd_;
  const double log_density = prior_->has_heavy_tailed_base ? compute_log_student4_density(z_score)
                                                           : compute_log_normal_density(z_score);
  return log_density - hyperparameters_[kLogBaseSd];
}

double NormalKernel::compute_log_sd_density(double log_sd) const {
  if (prior_->has_shared_sd) return 0;
  return compute_log_normal_density((log_sd - hyperparameters_[kLogBandwidth]) / spread_) -
         hyperparameters_[kLogSpread];
}

double NormalKernel::compute_log_base_density(const Parameters& parameters) const {
  return compute_log_mean_density(parameters.mean) + compute_log_sd_density(parameters.log_sd);
}

NormalKernel::Derivatives NormalKernel::compute_mean_derivatives(double mean) const {
  const double offset = mean - hyperparameters_[kBaseMean];
  const double variance = base_sd_ * base_sd_;
  const double curvature =
      prior_->has_heavy_tailed_base ? 5 / (4 * variance + offset * offset) : 1 / variance;
  return {-offset * curvature, curvature};
}

NormalKernel::Derivatives NormalKernel::compute_log_sd_derivatives(double log_sd) const {
  const double curvature = 1 / (spread_ * spread_);
  return {(hyperparameters_[kLogBandwidth] - log_sd) * curvature, curvature};
}

NormalKernel::Parameters NormalKernel::sample_base(Random& random) const {
  const double z_score =
      prior_->has_heavy_tailed_base ? random.sample_student4() : random.sample_normal();
  const double log_sd_offset = prior_->has_shared_sd ? 0 : spread_ * random.sample_normal();
  return {hyperparameters_[kBaseMean] + base_sd_ * z_score,
          hyperparameters_[kLogBandwidth] + log_sd_offset};
}

}  // namespace bayesieve::mixture
