// Fixed-size vectors of coordinates. Eigen would change the order of summation between platforms,
// and with it the points of a net.
#ifndef BAYESIEVE_NETS_VECTOR_H
#define BAYESIEVE_NETS_VECTOR_H

#include <array>
#include <cmath>
#include <cstddef>
#include <numeric>

namespace bayesieve::nets {

constexpr std::size_t kMaxDimension = 4;
// Elements beyond the dimension of the region are zero.
using Vector = std::array<double, kMaxDimension>;

inline double compute_dot_product(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

inline double compute_norm(const Vector& a) { return std::sqrt(compute_dot_product(a, a)); }

// a + factor * b
inline Vector add_multiple(Vector a, double factor, const Vector& b) {
  for (std::size_t j = 0; j < a.size(); ++j) a[j] += factor * b[j];
  return a;
}

inline Vector subtract_vector(const Vector& a, const Vector& b) { return add_multiple(a, -1, b); }

inline Vector scale_vector(double factor, const Vector& a) { return add_multiple({}, factor, a); }

inline Vector make_unit_vector(std::size_t axis) {
  Vector vector{};
  vector[axis] = 1;
  return vector;
}

}  // namespace bayesieve::nets

#endif
