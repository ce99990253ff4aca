#include "polynomial.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <limits>

#include "../roots.h"

namespace bayesieve {
namespace {

// Interleaving several binary searches hides the latency of each comparison.
constexpr std::size_t kBatchSize = 8;

double evaluate_piece(const PiecewisePolynomial& polynomial, std::size_t piece, double point) {
  const double lower = polynomial.breaks[piece];
  const double upper = polynomial.breaks[piece + 1];
  if (!(point >= lower && point <= upper)) return std::numeric_limits<double>::quiet_NaN();
  const double t = 2 * (point - lower) / (upper - lower) - 1;
  const double* coefficients = polynomial.coefficients + piece * polynomial.coefficient_count;
  double even = 0;
  double odd = 0;
  for (std::size_t i = polynomial.coefficient_count; i > 0; i -= 2) {
    even = even * (t * t) + coefficients[i - 2];
    odd = odd * (t * t) + coefficients[i - 1];
  }
  return even + odd * t;
}

double differentiate_piece(const PiecewisePolynomial& polynomial, std::size_t piece, double point) {
  const double width = polynomial.breaks[piece + 1] - polynomial.breaks[piece];
  const double t = 2 * (point - polynomial.breaks[piece]) / width - 1;
  const double* coefficients = polynomial.coefficients + piece * polynomial.coefficient_count;
  double derivative = 0;
  for (std::size_t power = polynomial.coefficient_count - 1; power > 0; --power) {
    derivative = derivative * t + static_cast<double>(power) * coefficients[power];
  }
  return 2 * derivative / width;
}

}  // namespace

void evaluate_polynomial(const PiecewisePolynomial& polynomial, const double* points,
                         std::size_t point_count, double* out) {
  for (std::size_t start = 0; start < point_count; start += kBatchSize) {
    const std::size_t batch_size = std::min(kBatchSize, point_count - start);
    std::array<std::size_t, kBatchSize> piece_indices{};
    for (std::size_t span = polynomial.piece_count; span > 1; span -= span / 2) {
      for (std::size_t i = 0; i < batch_size; ++i) {
        const bool is_after_break =
            polynomial.breaks[piece_indices[i] + span / 2] <= points[start + i];
        piece_indices[i] += static_cast<std::size_t>(is_after_break) * (span / 2);
      }
    }
    for (std::size_t i = 0; i < batch_size; ++i) {
      out[start + i] = evaluate_piece(polynomial, piece_indices[i], points[start + i]);
    }
  }
}

double invert_polynomial(const PiecewisePolynomial& polynomial, double value) {
  for (std::size_t piece = 0; piece < polynomial.piece_count; ++piece) {
    const double lower = polynomial.breaks[piece];
    const double upper = polynomial.breaks[piece + 1];
    if (!(evaluate_piece(polynomial, piece, upper) >= value)) continue;
    if (!(evaluate_piece(polynomial, piece, lower) <= value)) break;
    return find_increasing_root(
        {lower + (upper - lower) / 2, {lower, upper}}, DBL_EPSILON * std::abs(value),
        [&](double point) { return evaluate_piece(polynomial, piece, point) - value; },
        [&](double point) { return differentiate_piece(polynomial, piece, point); });
  }
  return std::numeric_limits<double>::quiet_NaN();
}

}  // namespace bayesieve
