// The built-in families. Their distribution and quantile functions are R's.
#ifndef BAYESIEVE_FAMILIES_FAMILY_H
#define BAYESIEVE_FAMILIES_FAMILY_H

#include <cstddef>
#include <string_view>
#include <vector>

#include "../simd/routines.h"

namespace bayesieve::families {

// The free and the fixed parameters, in the order of R's table of built-in families.
using Parameters = std::vector<double>;
using Values = std::vector<double>;

struct Family {
  std::string_view name;
  // Replaces each element of `x`, which must be in the support, by its log density. A count may be
  // fractional, so that a sample mean can serve as a sufficient statistic.
  void (*apply_log_density)(const Parameters& theta, Values& x, const simd::Routines& routines);
  // The column-major Fisher information. It is zero for a parameter that must be fixed.
  Values (*compute_information)(const Parameters& theta);
  // The log of the integral of sqrt(f g). Null if that has no closed form.
  double (*compute_log_affinity)(const Parameters& first, const Parameters& second);
};

// Throws std::invalid_argument for an unknown `name`.
const Family& get_family(std::string_view name);

}  // namespace bayesieve::families

#endif
