// The Fisher information of a density that is available only as a function: the expected outer
// product of its score, by central differences.
#ifndef BAYESIEVE_MATH_INTEGRALS_INFORMATION_H
#define BAYESIEVE_MATH_INTEGRALS_INFORMATION_H

#include "integration_transform.h"

namespace bayesieve::integrals {

struct ParametricModel {
  ParametricLogDensity log_density;
  std::vector<Interval> parameter_ranges;
};

// R selects its error message by the integer value, so the order is fixed.
enum class InformationStatus { kSuccess, kNoMass, kNotNormalised, kIrregular, kInaccurate };

struct Information {
  InformationStatus status = InformationStatus::kInaccurate;
  double total_mass = 0;
  // Column-major.
  Values matrix;
};

// The status is kSuccess only if the estimated relative error is within `tolerance`, or within
// about 1e-3 if the score has a pole at a bound of the support.
Information integrate_information(const ParametricModel& model, const Values& theta,
                                  SupportTransform support_transform, double tolerance);

}  // namespace bayesieve::integrals

#endif
