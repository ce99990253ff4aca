// Conversions between R's vectors and matrices and Eigen's.
#ifndef BAYESIEVE_GLUE_MATRICES_H
#define BAYESIEVE_GLUE_MATRICES_H

#include "glue.h"
#include "math/eigen.h"

namespace bayesieve::glue {

inline Eigen::MatrixXd read_matrix(const Rcpp::NumericMatrix& matrix) {
  return Eigen::Map<const Eigen::MatrixXd>(matrix.begin(), matrix.nrow(), matrix.ncol());
}

inline Eigen::VectorXd read_vector(const Rcpp::NumericVector& vector) {
  return Eigen::Map<const Eigen::VectorXd>(vector.begin(), vector.size());
}

inline Rcpp::NumericMatrix wrap_matrix(const Eigen::MatrixXd& matrix) {
  return {static_cast<int>(matrix.rows()), static_cast<int>(matrix.cols()), matrix.data()};
}

inline Rcpp::NumericVector wrap_vector(const Eigen::VectorXd& vector) {
  return {vector.data(), vector.data() + vector.size()};
}

}  // namespace bayesieve::glue

#endif
