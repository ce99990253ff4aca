#ifndef BAYESIEVE_MIXTURE_KERNELS_NORMAL_KERNEL_H
#define BAYESIEVE_MIXTURE_KERNELS_NORMAL_KERNEL_H

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

#include "../../math/interval.h"
#include "../../sampling/random.h"
#include "../../simd/routines.h"
#include "../hyperprior.h"
#include "../univariate/terms.h"
#include "kernel.h"

namespace bayesieve::mixture {

// The Kernel N(mean, sd^2) on the real line, with the base measure
//
//   mean ~ base_mean + base_sd * (standard normal or t4),   log sd ~ N(log bandwidth, spread^2).
//
// In a location mixture every sd is the bandwidth, and the mean is the only coordinate.
// If the terms have a period, the mean stays on the line and only the likelihood wraps.
class NormalKernel {
 public:
  enum Hyperparameter : std::size_t { kBaseMean, kLogBaseSd, kLogBandwidth, kLogSpread };
  static constexpr std::size_t kHyperparameterCount = 4;
  using Hyperparameters = std::array<double, kHyperparameterCount>;

  struct Prior {
    std::array<Hyperprior, kHyperparameterCount> hyperpriors;
    bool has_heavy_tailed_base;
    bool has_shared_sd;
    // build_distribution() clamps the sd to this range.
    Interval sd_range;
    // A location mixture's prior is multiplied by the bandwidth to this power, which is tempered
    // with the likelihood.
    double bandwidth_exponent;
  };

  struct Parameters {
    double mean;
    double log_sd;
  };

  // The second component relative to the first.
  struct Shape {
    // In units of the merged component's sd.
    double mean_difference;
    double log_sd_ratio;
  };

  // Of the log base density. The curvature is a positive approximation to minus the second
  // derivative.
  struct Derivatives {
    double gradient;
    double curvature;
  };

  using Distribution = simd::Normal;
  using Terms = univariate::Terms;
  using Pair = KernelPair<Parameters, Shape>;
  class HyperparameterSampler;
  struct Rescaling;

  // `prior` must outlive the object and its copies.
  NormalKernel(const Prior& prior, const Hyperparameters& hyperparameters)
      : prior_(&prior),
        hyperparameters_(hyperparameters),
        base_sd_(std::exp(hyperparameters[kLogBaseSd])),
        spread_(std::exp(hyperparameters[kLogSpread])) {}

  const Prior& get_prior() const { return *prior_; }
  const Hyperparameters& get_hyperparameters() const { return hyperparameters_; }
  NormalKernel replace_hyperparameter(std::size_t index, double value) const;

  Distribution build_distribution(const Parameters& parameters) const {
    return {parameters.mean, std::clamp(std::exp(parameters.log_sd), prior_->sd_range.lower,
                                        prior_->sd_range.upper)};
  }

  static bool is_local(const Terms& terms) { return terms.is_local(); }
  // `column`, and `gradients` unless they are null, come from terms.create_column().
  static RowRanges fill_column(Distribution normal, const Terms& terms, Column& column,
                               simd::Gradients gradients = {});

  double compute_log_base_density(const Parameters& parameters) const;
  Derivatives compute_mean_derivatives(double mean) const;
  Derivatives compute_log_sd_derivatives(double log_sd) const;
  double compute_log_hyperprior(double inverse_temperature) const;

  Parameters sample_base(Random& random) const;
  Parameters propose_step(const Parameters& parameters, double step_size, Random& random) const;
  Parameters sample_near_data(const Terms& terms, Random& random) const;
  double compute_log_near_data_density(const Parameters& parameters, Distribution normal,
                                       const Terms& terms, const Column& column) const;

  static double compute_overlap(Distribution first, Distribution second) {
    const double difference = first.mean - second.mean;
    const double variance = first.sd * first.sd + second.sd * second.sd;
    const double sqrt_overlap = variance / (variance + 0.5 * difference * difference);
    return sqrt_overlap * sqrt_overlap;
  }
  Pair merge_pair(const Parameters& first, const Parameters& second,
                  WeightFractions fractions) const;
  // These two return nothing if no pair has the proposed shape.
  std::optional<Pair> propose_split(const Parameters& merged, WeightFractions fractions,
                                    Random& random) const;
  std::optional<Pair> propose_reshape(const Pair& pair, WeightFractions fractions, double step_size,
                                      Random& random) const;
  double compute_log_split_density(const Pair& pair) const;

  // Returns nothing if the scale that it selects is fixed.
  std::optional<Rescaling> propose_rescaling(double effective_size, Random& random) const;

 private:
  double compute_log_mean_density(double mean) const;
  double compute_log_sd_density(double log_sd) const;
  std::optional<Pair> split_parameters(const Parameters& merged, WeightFractions fractions,
                                       const Shape& shape) const;

  const Prior* prior_;
  Hyperparameters hyperparameters_;
  double base_sd_;
  double spread_;
};

class NormalKernel::HyperparameterSampler {
 public:
  HyperparameterSampler(const NormalKernel& kernel, const std::vector<Parameters>& components);

  void update_hyperparameter(std::size_t index, Random& random);
  const NormalKernel& get_kernel() const { return kernel_; }

 private:
  double compute_log_conditional(const NormalKernel& kernel, bool is_for_means) const;

  const std::vector<Parameters>* components_;
  NormalKernel kernel_;
  // The hyperparameters of the means and of the sds are conditionally independent.
  double log_mean_conditional_;
  double log_sd_conditional_;
};

// A change in one log scale of the base measure, under which each component keeps its z-scores.
struct NormalKernel::Rescaling {
  NormalKernel kernel;
  std::size_t index;
  double log_factor;
  double factor;
  // For one component.
  double log_jacobian;

  Parameters transform_parameters(Parameters parameters) const;
};

}  // namespace bayesieve::mixture

#endif
