#ifndef BAYESIEVE_MIXTURE_WEIGHTS_PITMAN_YOR_PROCESS_H
#define BAYESIEVE_MIXTURE_WEIGHTS_PITMAN_YOR_PROCESS_H

#include <cmath>
#include <cstddef>

#include "../../math/log_densities.h"
#include "../../sampling/random.h"
#include "../hyperprior.h"
#include "weight_process.h"

namespace bayesieve::mixture {

// The total weight T has no effect on J / T. This is the sd of its log-normal distribution.
constexpr double kLogTotalWeightSd = 0.4;

// The WeightProcess of a Pitman-Yor process with concentration alpha and discount sigma:
//
//   rho(J) = c J^-sigma,   h(T) = T^-alpha N(log T; 0, kLogTotalWeightSd^2).
//
// With no discount it is a gamma process, and gives the Dirichlet process. Then c = alpha, and
// Z(e) = Gamma(alpha) (e exp(gamma))^alpha, where gamma is Euler's constant. The error is of order
// alpha e. With a discount it is a stable process, whose rate c is a further hyperparameter:
//
//   Z(e) = exp(-c e^-sigma / sigma) (c Gamma(1 - sigma) / sigma)^(alpha / sigma)
//          Gamma(alpha + 1) / Gamma(alpha / sigma + 1),   with respect to d log c.
class PitmanYorProcess {
 public:
  struct Prior {
    Hyperprior log_concentration;
    double min_log_weight;
    double discount;
  };
  class HyperparameterSampler;
  static constexpr std::size_t kHyperparameterCount = 1;

  // `prior` must outlive the object and its copies.
  PitmanYorProcess(const Prior& prior, double log_concentration)
      : prior_(&prior),
        log_concentration_(log_concentration),
        concentration_(std::exp(log_concentration)),
        log_rate_(log_concentration + std::log1p(prior.discount / concentration_)) {}

  double get_log_concentration() const { return log_concentration_; }
  double get_concentration() const { return concentration_; }
  double get_discount() const { return prior_->discount; }
  double get_min_log_weight() const { return prior_->min_log_weight; }

  double compute_log_intensity(double log_weight) const {
    return log_rate_ - prior_->discount * log_weight;
  }

  double compute_log_tilt(double total_weight) const {
    const double log_total = std::log(total_weight);
    return compute_log_normal_density(log_total / kLogTotalWeightSd) - concentration_ * log_total;
  }

  // The derivative of that logarithm.
  double compute_tilt_gradient(double total_weight) const {
    const double log_total = std::log(total_weight);
    return -(log_total / (kLogTotalWeightSd * kLogTotalWeightSd) + concentration_) / total_weight;
  }

  // The mean. With no discount that is alpha e, which the choice of e makes negligible.
  double compute_residual_mass() const {
    const double exponent = 1 - prior_->discount;
    return exponent < 1 ? std::exp(log_rate_ + exponent * prior_->min_log_weight) / exponent : 0;
  }

  double compute_log_density(const LargeWeights& weights) const;

  double sample_log_weight(double previous_log_weight, Random& random) const {
    const double discount = prior_->discount;
    const double gap = random.sample_exponential();
    if (discount == 0) return previous_log_weight - gap / concentration_;
    return previous_log_weight -
           std::log1p(discount * gap / std::exp(compute_log_intensity(previous_log_weight))) /
               discount;
  }

 private:
  const Prior* prior_;
  double log_concentration_;
  double concentration_;
  double log_rate_;
};

class PitmanYorProcess::HyperparameterSampler {
 public:
  HyperparameterSampler(const PitmanYorProcess& process, const LargeWeights& weights);

  void update_hyperparameter(std::size_t index, Random& random);
  const PitmanYorProcess& get_process() const { return process_; }

 private:
  double compute_log_conditional(const PitmanYorProcess& process) const;

  const LargeWeights* weights_;
  PitmanYorProcess process_;
  double log_conditional_;
};

}  // namespace bayesieve::mixture

#endif
