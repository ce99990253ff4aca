#ifndef BAYESIEVE_MATH_LOG_DETERMINANT_H
#define BAYESIEVE_MATH_LOG_DETERMINANT_H

#include <cstddef>
#include <vector>

namespace bayesieve {

// Each row of the column-major `matrices` holds one symmetric matrix of `element_count` elements. A
// result is NaN if a Cholesky pivot is not positive, or is below `tolerance` times its diagonal
// element.
std::vector<double> compute_log_determinants(const double* matrices, std::size_t row_count,
                                             std::size_t element_count, double tolerance);

}  // namespace bayesieve

#endif
