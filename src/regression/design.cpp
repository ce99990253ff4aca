#include "design.h"

namespace bayesieve::regression {
namespace {

Index pad_size(Index size) { return static_cast<Index>(simd::pad_size(size)); }

MatrixXd compute_gram_matrix(const MatrixXd& matrix, const simd::Routines& routines) {
  MatrixXd gram = MatrixXd::Zero(matrix.cols(), matrix.cols());
  routines.compute_gram_matrix(matrix.data(), matrix.rows(), matrix.cols(), gram.data());
  return gram;
}

// The Cholesky factor of each row's matrix of `size` by `size` entries, in its lower triangle.
MatrixXd factorise_rows(MatrixXd entries, Index size) {
  const auto get_entry = [&](Index i, Index j) { return entries.col(j * size + i).array(); };
  for (Index j = 0; j < size; ++j) {
    for (Index k = 0; k < j; ++k) {
      for (Index i = j; i < size; ++i) get_entry(i, j) -= get_entry(i, k) * get_entry(j, k);
    }
    get_entry(j, j) = get_entry(j, j).sqrt();
    for (Index i = j + 1; i < size; ++i) get_entry(i, j) /= get_entry(j, j) + 1e-300;
  }
  return entries;
}

}  // namespace

DesignBlock::DesignBlock(Index first, const MatrixXd& columns, MatrixXd offsets,
                         VectorXd multiplicities, const std::vector<int>& predictor_indices,
                         const simd::Routines& routines)
    : first_(first),
      columns_(MatrixXd::Zero(pad_size(columns.rows()), pad_size(columns.cols()))),
      offsets_(std::move(offsets)),
      multiplicities_(std::move(multiplicities)),
      predictor_indices_(&predictor_indices),
      routines_(&routines) {
  columns_.topLeftCorner(columns.rows(), columns.cols()) =
      multiplicities_.cwiseSqrt().asDiagonal() * columns;
  gram_ = compute_gram_matrix(columns_, routines);
  columns_.topLeftCorner(columns.rows(), columns.cols()) = columns;
}

// The product with the columns of one predictor alone.
VectorXd DesignBlock::multiply_columns(const VectorXd& coefficients, Index predictor) const {
  VectorXd selected = VectorXd::Zero(columns_.cols());
  for (Index j = 0; j < coefficients.size(); ++j) {
    if ((*predictor_indices_)[j] == predictor) selected[j] = coefficients[j];
  }
  VectorXd product = VectorXd::Zero(columns_.rows());
  routines_->add_matrix_product(columns_.data(), columns_.rows(), columns_.cols(), selected.data(),
                                product.data());
  return product;
}

MatrixXd DesignBlock::compute_predictors(const VectorXd& coefficients) const {
  MatrixXd predictors = offsets_;
  for (Index q = 0; q < predictors.cols(); ++q) {
    predictors.col(q) += multiply_columns(coefficients, q).head(predictors.rows());
  }
  return predictors;
}

void DesignBlock::add_gradient(const MatrixXd& slopes, VectorXd& gradient) const {
  VectorXd padded = VectorXd::Zero(columns_.rows());
  for (Index q = 0; q < slopes.cols(); ++q) {
    padded.head(slopes.rows()) = slopes.col(q);
    VectorXd product = VectorXd::Zero(columns_.cols());
    routines_->add_transposed_product(columns_.data(), columns_.rows(), columns_.cols(),
                                      padded.data(), product.data());
    for (Index j = 0; j < gradient.size(); ++j) {
      if ((*predictor_indices_)[j] == q) gradient[j] += product[j];
    }
  }
}

void DesignBlock::add_information(const MatrixXd& row_information, MatrixXd& information) const {
  const std::vector<int>& indices = *predictor_indices_;
  const Index count = offsets_.rows();
  const Index size = offsets_.cols();
  // A linear model has the same information in every row.
  if (row_information.topRows(count - 1) == row_information.bottomRows(count - 1)) {
    for (Index j = 0; j < information.cols(); ++j) {
      for (Index i = j; i < information.rows(); ++i) {
        information(i, j) += gram_(i, j) * row_information(0, indices[j] * size + indices[i]);
      }
    }
    return;
  }
  const MatrixXd roots = factorise_rows(multiplicities_.asDiagonal() * row_information, size);
  MatrixXd scaled(columns_.rows(), columns_.cols());
  scaled.bottomRows(scaled.rows() - count).setZero();
  for (Index k = 0; k < size; ++k) {
    for (Index j = 0; j < scaled.cols(); ++j) {
      if (j < information.cols() && indices[j] >= k) {
        scaled.col(j).head(count) =
            columns_.col(j).head(count).cwiseProduct(roots.col(k * size + indices[j]));
      } else {
        scaled.col(j).setZero();
      }
    }
    information += compute_gram_matrix(scaled, *routines_)
                       .topLeftCorner(information.rows(), information.cols());
  }
}

MatrixXd DesignBlock::compute_leverages(const MatrixXd& inverse) const {
  const Index size = offsets_.cols();
  MatrixXd leverages = MatrixXd::Zero(offsets_.rows(), size * size);
  for (Index j = 0; j < inverse.cols(); ++j) {
    for (Index q = 0; q < size; ++q) {
      leverages.col((*predictor_indices_)[j] * size + q) +=
          multiply_columns(inverse.col(j), q).cwiseProduct(columns_.col(j)).head(offsets_.rows());
    }
  }
  return multiplicities_.asDiagonal() * leverages;
}

}  // namespace bayesieve::regression
