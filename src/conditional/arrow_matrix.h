#ifndef BAYESIEVE_CONDITIONAL_ARROW_MATRIX_H
#define BAYESIEVE_CONDITIONAL_ARROW_MATRIX_H

#include "../math/eigen.h"

namespace bayesieve::conditional {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// A symmetric matrix on some global coefficients, followed by the local ones of each level of a
// factor. Different levels do not interact, so its cost is linear in their number.
struct ArrowMatrix {
  MatrixXd global;
  // The square blocks of the levels, side by side.
  MatrixXd local;
  // Global rows by local columns.
  MatrixXd cross;

  ArrowMatrix(Index global_size, Index local_size, Index level_count);

  Index get_size() const { return global.rows() + local.cols(); }
  VectorXd get_diagonal() const;
  VectorXd compute_product(const VectorXd& vector) const;
  // out += factor * column
  void add_column(Index column, double factor, VectorXd& out) const;
  void add_scaled(const ArrowMatrix& other, double factor);
  // Reflects the negative eigenvalues of the local blocks and of their Schur complement, measured
  // in units of `precisions`.
  void make_semidefinite(const VectorXd& precisions);
};

// The Cholesky factorisation of an arrow matrix plus a diagonal one.
class ArrowCholesky {
 public:
  // Returns whether the sum is positive definite.
  bool factorise(const ArrowMatrix& matrix, const VectorXd& diagonal);

  VectorXd solve(VectorXd vector) const;
  // Maps standard normals to normals whose precision is the factorised matrix.
  VectorXd unwhiten(VectorXd vector) const;
  VectorXd compute_inverse_diagonal() const;
  double compute_log_determinant() const;

 private:
  // The inverse of each level's lower triangular factor.
  MatrixXd local_inverse_;
  // The cross block times the transpose of that inverse.
  MatrixXd cross_;
  Eigen::LLT<MatrixXd> global_;
};

}  // namespace bayesieve::conditional

#endif
