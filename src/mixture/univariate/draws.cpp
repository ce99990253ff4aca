#include "draws.h"

#include <cmath>
#include <limits>

#include "../../math/log_densities.h"

namespace bayesieve::mixture::univariate {
namespace {

// A running log-sum-exp, which stays accurate where the density underflows.
double compute_tail_log_density(DrawView draw, double point) {
  double max_log_term = -std::numeric_limits<double>::infinity();
  double scaled_sum = 0;
  for (std::size_t k = 0; k < draw.get_component_count(); ++k) {
    const auto [weight, normal] = draw.get_component(k);
    const double log_term = std::log(weight / normal.sd) +
                            compute_log_normal_density((point - normal.mean) / normal.sd);
    if (log_term > max_log_term) {
      scaled_sum = scaled_sum * std::exp(max_log_term - log_term) + 1;
      max_log_term = log_term;
    } else if (std::isfinite(log_term)) {
      scaled_sum += std::exp(log_term - max_log_term);
    }
  }
  return max_log_term + std::log(scaled_sum);
}

}  // namespace

void evaluate_draw(DrawView draw, Quantity quantity, const std::vector<double>& points,
                   const simd::Routines& routines, std::vector<double>& values, double* densities) {
  const bool is_tail = quantity == Quantity::kCdf || quantity == Quantity::kSurvival;
  const double sd_sign = quantity == Quantity::kSurvival ? -1 : 1;
  values.assign(points.size(), 0);
  for (std::size_t k = 0; k < draw.get_component_count(); ++k) {
    const auto [weight, normal] = draw.get_component(k);
    if (is_tail) {
      routines.add_tail_probabilities(points.data(), points.size(),
                                      {normal.mean, sd_sign * normal.sd}, weight, values.data(),
                                      densities);
    } else {
      routines.add_densities(points.data(), points.size(), normal, weight, values.data());
    }
  }
  for (std::size_t i = 0; i < points.size(); ++i) {
    const bool is_accurate = values[i] > simd::kMinAccurateValue;
    if (quantity == Quantity::kLogDensity) {
      values[i] = is_accurate ? std::log(values[i]) : compute_tail_log_density(draw, points[i]);
    } else if (!is_accurate) {
      values[i] = 0;
    }
  }
}

}  // namespace bayesieve::mixture::univariate
