// The only Eigen module that the package uses. The whole library is slow to compile.
#ifndef BAYESIEVE_MATH_EIGEN_H
#define BAYESIEVE_MATH_EIGEN_H

#include <Eigen/Cholesky>

#endif
