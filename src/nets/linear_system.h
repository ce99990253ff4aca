#ifndef BAYESIEVE_NETS_LINEAR_SYSTEM_H
#define BAYESIEVE_NETS_LINEAR_SYSTEM_H

#include <algorithm>

#include "vector.h"

namespace bayesieve::nets {

// The equations row * y = value, at most kMaxDimension of them, solved incrementally by
// Gram-Schmidt orthogonalisation.
class LinearSystem {
 public:
  void add_equation(const Vector& row, double value) {
    const Vector direction = project_onto_null_space(row);
    const double norm = compute_norm(direction);
    solution_ = add_multiple(
        solution_, (value - compute_dot_product(row, solution_)) / (norm * norm), direction);
    basis_[equation_count_++] = scale_vector(1 / norm, direction);
  }

  const Vector& get_min_norm_solution() const { return solution_; }

  // A unit vector orthogonal to every row.
  Vector compute_null_vector(std::size_t dimension) const {
    // An oblique direction keeps the first rows of a packing from aligning with a face of the box.
    Vector oblique = {0.83, 0.31, -0.47, 0.19};
    std::fill(oblique.begin() + static_cast<std::ptrdiff_t>(dimension), oblique.end(), 0);
    const Vector direction = project_onto_null_space(oblique);
    return scale_vector(1 / compute_norm(direction), direction);
  }

 private:
  Vector project_onto_null_space(Vector vector) const {
    for (std::size_t i = 0; i < equation_count_; ++i)
      vector = add_multiple(vector, -compute_dot_product(vector, basis_[i]), basis_[i]);
    return vector;
  }

  std::array<Vector, kMaxDimension> basis_{};
  std::size_t equation_count_ = 0;
  Vector solution_{};
};

}  // namespace bayesieve::nets

#endif
