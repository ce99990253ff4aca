#ifndef BAYESIEVE_MATH_INTERVAL_H
#define BAYESIEVE_MATH_INTERVAL_H

namespace bayesieve {

struct Interval {
  double lower;
  double upper;
};

}  // namespace bayesieve

#endif
