#include "positive_matrix.h"

#include <utility>

#include "special_functions.h"

namespace bayesieve {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

PositiveMatrix::PositiveMatrix(MatrixXd matrix) {
  const Index size = matrix.rows();
  matrix.triangularView<Eigen::StrictlyUpper>() = matrix.transpose();
  Factors factors = {std::move(matrix),
                     MatrixXd::Identity(size, size),
                     MatrixXd::Identity(size, size),
                     {},
                     size == 0 ? 0 : std::nan("")};
  if (size > 0) {
    const Eigen::LLT<MatrixXd> cholesky(factors.matrix);
    if (cholesky.info() == Eigen::Success) {
      factors.root = cholesky.matrixL();
      for (Index j = 0; j < size; ++j) {
        // Forward substitution on the lower triangle alone. Eigen's solver is slower at these
        // sizes.
        double* column = &factors.whitening(0, j);
        for (Index k = j; k < size; ++k) {
          column[k] /= factors.root(k, k);
          for (Index i = k + 1; i < size; ++i) column[i] -= factors.root(i, k) * column[k];
        }
      }
      factors.log_determinant = 2 * factors.root.diagonal().array().log().sum();
    }
  }
  factors.inverse = factors.whitening.transpose().lazyProduct(factors.whitening);
  factors_ = std::make_shared<const Factors>(std::move(factors));
}

double PositiveMatrix::compute_distance(const VectorXd& vector) const {
  return get_whitening().lazyProduct(vector).squaredNorm();
}

double PositiveMatrix::compute_trace(const MatrixXd& other) const {
  return get_inverse().cwiseProduct(other).sum();
}

double PositiveMatrix::compute_log_normal_density(const VectorXd& vector) const {
  const auto size = static_cast<double>(get_size());
  return -(compute_distance(vector) + get_log_determinant() + size * std::log(2 * kPi)) / 2;
}

MatrixXd multiply_matrices(const MatrixXd& left, const MatrixXd& right) {
  return left.lazyProduct(right);
}

VectorXd multiply_vector(const MatrixXd& matrix, const VectorXd& vector) {
  return matrix.lazyProduct(vector);
}

MatrixXd compute_outer_square(const MatrixXd& factor) {
  return factor.lazyProduct(factor.transpose());
}

}  // namespace bayesieve
