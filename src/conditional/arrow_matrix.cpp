#include "arrow_matrix.h"

#include <Eigen/Eigenvalues>
#include <cmath>

namespace bayesieve::conditional {
namespace {

// The matrix with each eigenvalue replaced by its magnitude, but at least `floor`, in the units in
// which `precisions` is the identity.
MatrixXd reflect_eigenvalues(const MatrixXd& matrix, const VectorXd& precisions, double floor) {
  const VectorXd scales = precisions.cwiseSqrt();
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(
      MatrixXd(matrix.cwiseQuotient(scales * scales.transpose())));
  const VectorXd roots = solver.eigenvalues().cwiseAbs().cwiseMax(floor).cwiseSqrt();
  const MatrixXd factor = scales.asDiagonal() * solver.eigenvectors() * roots.asDiagonal();
  return factor * factor.transpose();
}

}  // namespace

ArrowMatrix::ArrowMatrix(Index global_size, Index local_size, Index level_count)
    : global(MatrixXd::Zero(global_size, global_size)),
      local(MatrixXd::Zero(local_size, local_size * level_count)),
      cross(MatrixXd::Zero(global_size, local_size * level_count)) {}

VectorXd ArrowMatrix::get_diagonal() const {
  VectorXd diagonal(get_size());
  diagonal.head(global.rows()) = global.diagonal();
  for (Index i = 0; i < local.cols(); ++i) diagonal[global.rows() + i] = local(i % local.rows(), i);
  return diagonal;
}

VectorXd ArrowMatrix::compute_product(const VectorXd& vector) const {
  VectorXd product = VectorXd::Zero(get_size());
  const Index size = global.rows();
  product.head(size).noalias() += global * vector.head(size);
  product.tail(local.cols()).noalias() += cross.transpose() * vector.head(size);
  for (Index column = size; column < get_size(); ++column) {
    add_column(column, vector[column], product);
  }
  return product;
}

void ArrowMatrix::add_column(Index column, double factor, VectorXd& out) const {
  const Index size = global.rows();
  if (column < size) {
    out.head(size) += factor * global.col(column);
    out.tail(local.cols()) += factor * cross.row(column).transpose();
    return;
  }
  const Index index = column - size;
  out.head(size) += factor * cross.col(index);
  out.segment(column - index % local.rows(), local.rows()) += factor * local.col(index);
}

void ArrowMatrix::add_scaled(const ArrowMatrix& other, double factor) {
  global += factor * other.global;
  local += factor * other.local;
  cross += factor * other.cross;
}

void ArrowMatrix::make_semidefinite(const VectorXd& precisions) {
  // A nearly singular local block would make the complement very negative.
  constexpr double kMinLocalEigenvalue = 0.02;
  const Index size = global.rows();
  const Index width = local.rows();
  MatrixXd explained = MatrixXd::Zero(size, size);
  for (Index first = 0; first < local.cols(); first += width) {
    const MatrixXd block =
        reflect_eigenvalues(local.middleCols(first, width), precisions.segment(size + first, width),
                            kMinLocalEigenvalue);
    local.middleCols(first, width) = block;
    const MatrixXd columns = cross.middleCols(first, width);
    explained += columns * MatrixXd(block.llt().solve(MatrixXd(columns.transpose())));
  }
  global = explained + reflect_eigenvalues(global - explained, precisions.head(size), 1e-6);
}

bool ArrowCholesky::factorise(const ArrowMatrix& matrix, const VectorXd& diagonal) {
  const Index size = matrix.global.rows();
  const Index width = matrix.local.rows();
  local_inverse_.resize(width, matrix.local.cols());
  cross_.resize(size, matrix.local.cols());
  Eigen::LLT<MatrixXd> factor(width);
  MatrixXd block;
  for (Index first = 0; first < matrix.local.cols(); first += width) {
    block = matrix.local.middleCols(first, width);
    block.diagonal() += diagonal.segment(size + first, width);
    if (factor.compute(block).info() != Eigen::Success) return false;
    block.setIdentity();
    factor.matrixL().solveInPlace(block);
    local_inverse_.middleCols(first, width) = block;
    cross_.middleCols(first, width) =
        matrix.cross.middleCols(first, width).lazyProduct(block.transpose());
  }
  block = matrix.global;
  block.diagonal() += diagonal.head(size);
  if (width > 0) block.selfadjointView<Eigen::Lower>().rankUpdate(cross_, -1);
  return global_.compute(block).info() == Eigen::Success && block.allFinite();
}

VectorXd ArrowCholesky::solve(VectorXd vector) const {
  const Index size = global_.rows();
  const Index width = local_inverse_.rows();
  const VectorXd local = vector.tail(cross_.cols());
  for (Index first = 0; first < cross_.cols(); first += width) {
    vector.segment(size + first, width) =
        local_inverse_.middleCols(first, width).lazyProduct(local.segment(first, width));
  }
  VectorXd global = vector.head(size) - cross_ * vector.tail(cross_.cols());
  global_.matrixL().solveInPlace(global);
  vector.head(size) = global;
  return unwhiten(std::move(vector));
}

VectorXd ArrowCholesky::unwhiten(VectorXd vector) const {
  const Index size = global_.rows();
  const Index width = local_inverse_.rows();
  VectorXd global = vector.head(size);
  global_.matrixU().solveInPlace(global);
  vector.head(size) = global;
  const VectorXd local = vector.tail(cross_.cols()) - cross_.transpose() * global;
  for (Index first = 0; first < cross_.cols(); first += width) {
    vector.segment(size + first, width) = local_inverse_.middleCols(first, width)
                                              .transpose()
                                              .lazyProduct(local.segment(first, width));
  }
  return vector;
}

VectorXd ArrowCholesky::compute_inverse_diagonal() const {
  const Index size = global_.rows();
  const Index width = local_inverse_.rows();
  VectorXd diagonal(size + cross_.cols());
  MatrixXd inverse = MatrixXd::Identity(size, size);
  global_.matrixL().solveInPlace(inverse);
  diagonal.head(size) = inverse.colwise().squaredNorm();
  const MatrixXd whitened_cross = inverse * cross_;
  for (Index first = 0; first < cross_.cols(); first += width) {
    const auto block = local_inverse_.middleCols(first, width);
    diagonal.segment(size + first, width) =
        block.colwise().squaredNorm() +
        whitened_cross.middleCols(first, width).lazyProduct(block).colwise().squaredNorm();
  }
  return diagonal;
}

double ArrowCholesky::compute_log_determinant() const {
  double total = 0;
  for (Index i = 0; i < global_.rows(); ++i) total += std::log(global_.matrixLLT()(i, i));
  for (Index i = 0; i < local_inverse_.cols(); ++i) {
    total -= std::log(local_inverse_(i % local_inverse_.rows(), i));
  }
  return 2 * total;
}

}  // namespace bayesieve::conditional
