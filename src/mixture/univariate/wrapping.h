#ifndef BAYESIEVE_MIXTURE_UNIVARIATE_WRAPPING_H
#define BAYESIEVE_MIXTURE_UNIVARIATE_WRAPPING_H

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "../../data/likelihood_term.h"
#include "../../math/interval.h"
#include "../../simd/routines.h"

namespace bayesieve::mixture::univariate {

// On a circle a kernel is a wrapped normal: the sum of its images, which are a period apart. The
// real line has an infinite period, and one image.
class Wrapping {
 public:
  static constexpr double kNoPeriod = std::numeric_limits<double>::infinity();

  Wrapping(double period, const std::vector<LikelihoodTerm>& terms) : period_(period) {
    for (const LikelihoodTerm& term : terms) {
      data_range_ = {std::min(data_range_.lower, term.lower),
                     std::max(data_range_.upper, term.upper)};
    }
  }

  bool is_periodic() const { return period_ != kNoPeriod; }

  // The image of `mean` that is nearest to zero.
  double wrap_mean(double mean) const {
    return is_periodic() ? std::remainder(mean, period_) : mean;
  }

  // Calls `visit` with each image that matters in the range of the data. At any point there, an
  // omitted image has less than 2e-8 of the nearest one's density.
  template <typename Visitor>
  void visit_images(simd::Normal normal, Visitor visit) const {
    if (!is_periodic()) {
      visit(normal);
      return;
    }
    const double radius = std::sqrt(period_ * period_ / 4 + 36 * normal.sd * normal.sd);
    const double mean = wrap_mean(normal.mean);
    double shift = std::ceil((data_range_.lower - radius - mean) / period_);
    do {
      visit(simd::Normal{mean + shift * period_, normal.sd});
      ++shift;
    } while (mean + shift * period_ <= data_range_.upper + radius);
  }

 private:
  double period_;
  Interval data_range_ = {0, 0};
};

}  // namespace bayesieve::mixture::univariate

#endif
