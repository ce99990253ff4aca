#ifndef BAYESIEVE_MATH_POSITIVE_MATRIX_H
#define BAYESIEVE_MATH_POSITIVE_MATRIX_H

#include <cmath>
#include <memory>
#include <vector>

#include "eigen.h"

namespace bayesieve {

// An immutable positive definite matrix with its factors, which copies share.
class PositiveMatrix {
 public:
  PositiveMatrix() = default;
  // Reads the lower triangle. If that is not positive definite, the log determinant is NaN, so that
  // any Metropolis-Hastings ratio that includes it is rejected.
  explicit PositiveMatrix(Eigen::MatrixXd matrix);

  const Eigen::MatrixXd& get_matrix() const { return factors_->matrix; }
  // The lower Cholesky factor, and its inverse.
  const Eigen::MatrixXd& get_root() const { return factors_->root; }
  const Eigen::MatrixXd& get_whitening() const { return factors_->whitening; }
  const Eigen::MatrixXd& get_inverse() const { return factors_->inverse; }
  double get_log_determinant() const { return factors_->log_determinant; }
  Eigen::Index get_size() const { return factors_->matrix.rows(); }
  bool is_valid() const { return std::isfinite(get_log_determinant()); }

  // v' M^-1 v, and the trace of M^-1 times a symmetric matrix.
  double compute_distance(const Eigen::VectorXd& vector) const;
  double compute_trace(const Eigen::MatrixXd& other) const;
  // The log density of N(0, M).
  double compute_log_normal_density(const Eigen::VectorXd& vector) const;

 private:
  struct Factors {
    Eigen::MatrixXd matrix;
    Eigen::MatrixXd root;
    Eigen::MatrixXd whitening;
    Eigen::MatrixXd inverse;
    double log_determinant;
  };

  std::shared_ptr<const Factors> factors_;
};

// Products of small matrices. Each is compiled once, as Eigen's are slow to compile.
Eigen::MatrixXd multiply_matrices(const Eigen::MatrixXd& left, const Eigen::MatrixXd& right);
Eigen::VectorXd multiply_vector(const Eigen::MatrixXd& matrix, const Eigen::VectorXd& vector);
// factor * factor'
Eigen::MatrixXd compute_outer_square(const Eigen::MatrixXd& factor);

template <typename Matrix>
Eigen::MatrixXd select_entries(const Matrix& matrix, const std::vector<int>& rows,
                               const std::vector<int>& columns) {
  Eigen::MatrixXd result(rows.size(), columns.size());
  for (Eigen::Index j = 0; j < result.cols(); ++j) {
    for (Eigen::Index i = 0; i < result.rows(); ++i) result(i, j) = matrix(rows[i], columns[j]);
  }
  return result;
}

}  // namespace bayesieve

#endif
