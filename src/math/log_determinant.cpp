#include "log_determinant.h"

#include <cmath>
#include <limits>

namespace bayesieve {

// The square roots in Eigen's LLT add 20-40% to the error of a nearly singular determinant.
std::vector<double> compute_log_determinants(const double* matrices, std::size_t row_count,
                                             std::size_t element_count, double tolerance) {
  const auto dimension = static_cast<std::size_t>(std::lround(std::sqrt(element_count)));
  std::vector<double> log_determinants(row_count);
  std::vector<double> matrix(element_count);
  for (std::size_t i = 0; i < row_count; ++i) {
    for (std::size_t k = 0; k < element_count; ++k) matrix[k] = matrices[k * row_count + i];
    for (std::size_t j = 0; j < dimension; ++j) {
      const std::size_t diagonal = j * dimension + j;
      const double pivot = matrix[diagonal];
      if (!(pivot > 0 && pivot >= tolerance * matrices[diagonal * row_count + i])) {
        log_determinants[i] = std::numeric_limits<double>::quiet_NaN();
        break;
      }
      log_determinants[i] += std::log(pivot);
      for (std::size_t k = j + 1; k < dimension; ++k) {
        const double factor = matrix[j * dimension + k] / pivot;
        for (std::size_t l = k; l < dimension; ++l)
          matrix[k * dimension + l] -= factor * matrix[j * dimension + l];
      }
    }
  }
  return log_determinants;
}

}  // namespace bayesieve
