#include "fourier_basis.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>

#include "../../math/special_functions.h"

namespace bayesieve::mixture::univariate {
namespace {

constexpr std::size_t kMaxHarmonicCount = 8;
constexpr std::size_t kColumnCount = simd::pad_size(1 + 2 * kMaxHarmonicCount);
// Harmonic k has the amplitude exp(-(k sd)^2 / 2), with sd in radians. It is omitted if k sd is
// above this.
constexpr double kMaxScaledSd = 7.2;

using Coefficients = std::array<double, kColumnCount>;

}  // namespace

FourierBasis::FourierBasis(double period, const std::vector<LikelihoodTerm>& rows)
    : frequency_(2 * kPi / period), row_count_(rows.size()), matrix_(rows.size() * kColumnCount) {
  for (std::size_t row = 0; row < row_count_; ++row) {
    // The rows without weight are padding, gaps, and the whole circle, whose probability is one.
    matrix_[row] = 1;
    const LikelihoodTerm& term = rows[row];
    if (term.weight == 0) continue;
    const double width = term.upper - term.lower;
    matrix_[row] = (term.is_point() ? 1 : width) / period;
    for (std::size_t k = 1; k <= kMaxHarmonicCount; ++k) {
      const double frequency = static_cast<double>(k) * frequency_;
      const double measure = term.is_point() ? 1 : 2 * std::sin(frequency * width / 2) / frequency;
      const double phase = frequency * (term.lower + width / 2);
      matrix_[(2 * k - 1) * row_count_ + row] = 2 * measure * std::cos(phase) / period;
      matrix_[2 * k * row_count_ + row] = 2 * measure * std::sin(phase) / period;
    }
  }
}

bool FourierBasis::can_represent(simd::Normal normal) const {
  return (kMaxHarmonicCount + 1) * frequency_ * normal.sd > kMaxScaledSd;
}

void FourierBasis::fill_column(simd::Normal normal, const simd::Routines& routines, double* values,
                               simd::Gradients gradients) const {
  const double sd = frequency_ * normal.sd;
  const auto harmonic_count =
      std::min(static_cast<std::size_t>(kMaxScaledSd / sd), kMaxHarmonicCount);
  const std::complex<double> direction = std::polar(1.0, frequency_ * normal.mean);
  std::complex<double> rotation = 1;
  Coefficients coefficients = {1};
  Coefficients mean_gradient{};
  Coefficients log_sd_gradient{};
  for (std::size_t k = 1; k <= harmonic_count; ++k) {
    rotation *= direction;
    const double scaled_sd = static_cast<double>(k) * sd;
    const std::complex<double> moment = std::exp(-scaled_sd * scaled_sd / 2) * rotation;
    const auto store_harmonic = [k](std::complex<double> value, Coefficients& out) {
      out[2 * k - 1] = value.real();
      out[2 * k] = value.imag();
    };
    store_harmonic(moment, coefficients);
    store_harmonic({-scaled_sd * moment.imag(), scaled_sd * moment.real()}, mean_gradient);
    store_harmonic(-scaled_sd * scaled_sd * moment, log_sd_gradient);
  }
  const auto multiply_basis = [&](const Coefficients& vector, double* out) {
    std::fill_n(out, row_count_, 0);
    routines.add_matrix_product(matrix_.data(), row_count_, simd::pad_size(1 + 2 * harmonic_count),
                                vector.data(), out);
  };
  multiply_basis(coefficients, values);
  if (gradients.mean == nullptr) return;
  multiply_basis(mean_gradient, gradients.mean);
  multiply_basis(log_sd_gradient, gradients.log_sd);
}

}  // namespace bayesieve::mixture::univariate
