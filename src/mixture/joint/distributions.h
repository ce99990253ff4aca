// The distributions of a joint mixture's priors and proposals.
//
// Densities of a covariance S in d dimensions are with respect to |S|^(-(d + 1) / 2) dS, which is
// invariant under inversion and under linear maps. Those of probabilities are with respect to
// their log ratios.
#ifndef BAYESIEVE_MIXTURE_JOINT_DISTRIBUTIONS_H
#define BAYESIEVE_MIXTURE_JOINT_DISTRIBUTIONS_H

#include <algorithm>
#include <cmath>
#include <vector>

#include "../../math/positive_matrix.h"
#include "../../math/special_functions.h"
#include "../../sampling/random.h"

namespace bayesieve::mixture::joint {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

inline VectorXd sample_normals(Index size, Random& random) {
  VectorXd values(size);
  for (Index i = 0; i < size; ++i) values[i] = random.sample_normal();
  return values;
}

inline double sample_chi_squared(double degrees, Random& random) {
  return 2 * std::exp(random.sample_log_gamma(degrees / 2));
}

// All but two of its gamma functions follow from the recurrence.
inline double compute_log_multivariate_gamma(Index size, double x) {
  const auto count = static_cast<double>(size);
  double total = count * (count - 1) / 4 * std::log(kPi);
  for (Index parity = 0; parity < std::min<Index>(size, 2); ++parity) {
    double argument = x - static_cast<double>(size - 1 - parity) / 2;
    double log_gamma = compute_log_gamma(argument);
    total += log_gamma;
    for (Index i = parity + 2; i < size; i += 2) {
      log_gamma += std::log(argument++);
      total += log_gamma;
    }
  }
  return total;
}

// With the identity as its scale (Bartlett's decomposition).
inline MatrixXd sample_wishart(Index size, double degrees, Random& random) {
  MatrixXd factor = MatrixXd::Zero(size, size);
  for (Index j = 0; j < size; ++j) {
    factor(j, j) = std::sqrt(sample_chi_squared(degrees - static_cast<double>(j), random));
    for (Index i = j + 1; i < size; ++i) factor(i, j) = random.sample_normal();
  }
  return compute_outer_square(factor);
}

// The distribution of a covariance whose inverse is Wishart, with mean (scale * centre)^-1.
struct InverseWishart {
  double degrees;
  PositiveMatrix centre;
  double log_scale = 0;

  PositiveMatrix sample_covariance(Random& random) const {
    const PositiveMatrix standard(sample_wishart(centre.get_size(), degrees, random));
    const MatrixXd factor =
        multiply_matrices(centre.get_root(), standard.get_whitening().transpose());
    return PositiveMatrix(degrees * std::exp(log_scale) * compute_outer_square(factor));
  }

  double compute_log_density(const PositiveMatrix& covariance) const {
    const double log_determinant =
        centre.get_log_determinant() - covariance.get_log_determinant() +
        static_cast<double>(centre.get_size()) * (log_scale + std::log(degrees / 2));
    const double trace = std::exp(log_scale) * covariance.compute_trace(centre.get_matrix());
    return degrees / 2 * (log_determinant - trace) -
           compute_log_multivariate_gamma(centre.get_size(), degrees / 2);
  }
};

// The levels of one factor, within a vector that holds those of all the factors.
struct LevelRange {
  Index first;
  Index count;

  template <typename Vector>
  auto select_levels(Vector& values) const {
    return values.segment(first, count);
  }
};

using Factors = std::vector<LevelRange>;

inline void normalise_log_probabilities(const Factors& factors, VectorXd& values) {
  for (const LevelRange& factor : factors) {
    auto levels = factor.select_levels(values).array();
    levels -= levels.maxCoeff();
    levels -= std::log(levels.exp().sum());
  }
}

// The log probabilities of independent Dirichlet distributions, one for each factor.
inline VectorXd sample_dirichlets(const Factors& factors, const VectorXd& shapes, Random& random) {
  VectorXd values(shapes.size());
  for (Index i = 0; i < shapes.size(); ++i) values[i] = random.sample_log_gamma(shapes[i]);
  normalise_log_probabilities(factors, values);
  return values;
}

inline double compute_log_dirichlet_density(const Factors& factors, const VectorXd& shapes,
                                            const VectorXd& log_probabilities) {
  double total = shapes.dot(log_probabilities);
  for (Index i = 0; i < shapes.size(); ++i) total -= compute_log_gamma(shapes[i]);
  for (const LevelRange& factor : factors) {
    total += compute_log_gamma(factor.select_levels(shapes).sum());
  }
  return total;
}

}  // namespace bayesieve::mixture::joint

#endif
