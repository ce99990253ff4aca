#ifndef BAYESIEVE_NETS_COORDINATE_H
#define BAYESIEVE_NETS_COORDINATE_H

#include <cmath>
#include <cstddef>

#include "../math/support_transform.h"

namespace bayesieve::nets {

// A free parameter and its approximately variance-stabilising transform: the transform of its
// support to the real line, or a square root if `limits` include a bound of that support.
struct Coordinate {
  std::size_t parameter_index;
  Interval limits;
  SupportTransform support_transform;
  bool uses_square_root;

  double apply_transform(double parameter) const {
    if (!uses_square_root) return support_transform.apply_transform(parameter);
    const auto [lower, upper] = support_transform.support;
    if (std::isinf(upper)) return std::sqrt(parameter - lower);
    if (std::isinf(lower)) return -std::sqrt(upper - parameter);
    return std::asin(std::sqrt((parameter - lower) / (upper - lower)));
  }

  double invert_transform(double z) const {
    if (!uses_square_root) return support_transform.invert_transform(z);
    const auto [lower, upper] = support_transform.support;
    if (std::isinf(upper)) return lower + z * z;
    if (std::isinf(lower)) return upper - z * z;
    return lower + (upper - lower) * std::sin(z) * std::sin(z);
  }
};

}  // namespace bayesieve::nets

#endif
