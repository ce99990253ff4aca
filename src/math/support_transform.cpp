#include "support_transform.h"

#include <algorithm>
#include <cmath>

namespace bayesieve {
namespace {

// Squares of values within these limits neither overflow nor underflow.
constexpr double kMaxMagnitude = 1e150;
constexpr double kMinMagnitude = 1e-150;

}  // namespace

bool SupportTransform::is_identity() const {
  return is_discrete || (std::isinf(support.lower) && std::isinf(support.upper));
}

double SupportTransform::apply_transform(double x) const {
  if (is_identity()) return x;
  return (std::isinf(support.lower) ? 0 : std::log(x - support.lower)) -
         (std::isinf(support.upper) ? 0 : std::log(support.upper - x));
}

double SupportTransform::invert_transform(double y) const {
  if (is_identity()) return y;
  if (std::isinf(support.upper)) return support.lower + std::exp(y);
  if (std::isinf(support.lower)) return support.upper - std::exp(-y);
  const double distance_to_bound = (support.upper - support.lower) / (1 + std::exp(std::abs(y)));
  return y < 0 ? support.lower + distance_to_bound : support.upper - distance_to_bound;
}

double SupportTransform::compute_log_jacobian(double x) const {
  if (is_identity()) return 0;
  if (std::isinf(support.upper)) return std::log(x - support.lower);
  if (std::isinf(support.lower)) return std::log(support.upper - x);
  return std::log((x - support.lower) / (support.upper - support.lower) * (support.upper - x));
}

Interval SupportTransform::compute_resolved_range(double resolution) const {
  if (is_discrete) return {std::max(support.lower, -0x1p52), std::min(support.upper, 0x1p52)};
  const auto compute_endpoint = [&](double bound, double inward_sign) {
    if (std::isinf(bound)) return apply_transform(-inward_sign * kMaxMagnitude);
    const double offset = std::max(std::abs(bound) * resolution, kMinMagnitude);
    return apply_transform(bound +
                           inward_sign * std::min(offset, (support.upper - support.lower) / 1e3));
  };
  return {compute_endpoint(support.lower, 1), compute_endpoint(support.upper, -1)};
}

}  // namespace bayesieve
