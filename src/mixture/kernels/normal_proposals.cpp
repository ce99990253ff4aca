// The normal kernel's proposals for one component and for a pair. A merged component keeps the
// pair's mean and variance, or in a location mixture its mean alone.
#include "../../math/log_densities.h"
#include "normal_kernel.h"

namespace bayesieve::mixture {
namespace {

// Near the data, log sd is a t4 that is wider and lower than the base measure's distribution, so
// that births find narrow peaks.
constexpr double kNearDataLogSdOffset = -1;
constexpr double kNearDataLogSdScale = 1.2;

// The scales of the t4 distributions of a split's shape.
constexpr double kMeanDifferenceScale = 1.1;
constexpr double kLogSdRatioScale = 0.45;

}  // namespace

// The mean's step is scaled by the geometric mean of the old and new sds, so that it is symmetric.
NormalKernel::Parameters NormalKernel::propose_step(const Parameters& parameters, double step_size,
                                                    Random& random) const {
  const double log_sd_step = prior_->has_shared_sd ? 0 : 0.75 * step_size * random.sample_step();
  const double log_sd = parameters.log_sd + log_sd_step;
  return {parameters.mean + step_size * std::exp(log_sd - log_sd_step / 2) * random.sample_step(),
          log_sd};
}

// The mean is a uniform point of a random proposal location, plus noise from the kernel itself.
NormalKernel::Parameters NormalKernel::sample_near_data(const Terms& terms, Random& random) const {
  double log_sd = hyperparameters_[kLogBandwidth];
  if (!prior_->has_shared_sd) {
    log_sd = log_sd + kNearDataLogSdOffset + kNearDataLogSdScale * random.sample_student4();
  }
  const auto& locations = terms.get_proposal_locations();
  const LikelihoodTerm& location = locations[random.sample_index(locations.size())];
  const double point = random.sample_uniform(location.lower, location.upper);
  const double mean = point + build_distribution({point, log_sd}).sd * random.sample_normal();
  return {terms.get_wrapping().wrap_mean(mean), log_sd};
}

// The kernel is symmetric in the point and the mean, so its column gives the density of the mean.
double NormalKernel::compute_log_near_data_density(const Parameters& parameters,
                                                   Distribution normal, const Terms& terms,
                                                   const Column& column) const {
  if (terms.get_wrapping().wrap_mean(normal.mean) != normal.mean) return -HUGE_VAL;
  double density_sum = terms.sum_average_densities(normal, column);
  for (const double endpoint : terms.get_half_line_endpoints()) {
    density_sum +=
        std::exp(compute_log_normal_density((endpoint - normal.mean) / normal.sd)) / normal.sd;
  }
  const double mean_density =
      density_sum / static_cast<double>(terms.get_proposal_locations().size());
  if (prior_->has_shared_sd) return std::log(mean_density);
  const double z_score =
      (parameters.log_sd - hyperparameters_[kLogBandwidth] - kNearDataLogSdOffset) /
      kNearDataLogSdScale;
  return std::log(mean_density / kNearDataLogSdScale) + compute_log_student4_density(z_score);
}

NormalKernel::Pair NormalKernel::merge_pair(const Parameters& first, const Parameters& second,
                                            WeightFractions fractions) const {
  const double difference = second.mean - first.mean;
  double log_sd = first.log_sd;
  double log_jacobian = log_sd;
  if (!prior_->has_shared_sd) {
    const double within_variance = fractions.first * std::exp(2 * first.log_sd) +
                                   fractions.second * std::exp(2 * second.log_sd);
    const double between_variance = fractions.first * fractions.second * difference * difference;
    log_sd = std::log(within_variance + between_variance) / 2;
    log_jacobian = 3 * log_sd - std::log(within_variance);
  }
  return {{first.mean + fractions.second * difference, log_sd},
          {difference * std::exp(-log_sd), second.log_sd - first.log_sd},
          {first, second},
          log_jacobian};
}

std::optional<NormalKernel::Pair> NormalKernel::split_parameters(const Parameters& merged,
                                                                 WeightFractions fractions,
                                                                 const Shape& shape) const {
  const double difference = shape.mean_difference * std::exp(merged.log_sd);
  Parameters first = {merged.mean - fractions.second * difference, merged.log_sd};
  double log_jacobian = merged.log_sd;
  if (!prior_->has_shared_sd) {
    // The proportion of the merged variance that lies within the two components.
    const double within_proportion =
        1 - fractions.first * fractions.second * shape.mean_difference * shape.mean_difference;
    if (within_proportion <= 0) return std::nullopt;
    const double variance_ratio = std::exp(2 * shape.log_sd_ratio);
    first.log_sd +=
        std::log(within_proportion / (fractions.first + fractions.second * variance_ratio)) / 2;
    log_jacobian -= std::log(within_proportion);
  }
  const Parameters second = {first.mean + difference, first.log_sd + shape.log_sd_ratio};
  return Pair{merged, shape, {first, second}, log_jacobian};
}

std::optional<NormalKernel::Pair> NormalKernel::propose_split(const Parameters& merged,
                                                              WeightFractions fractions,
                                                              Random& random) const {
  const Shape shape = {kMeanDifferenceScale * random.sample_student4(),
                       prior_->has_shared_sd ? 0 : kLogSdRatioScale * random.sample_student4()};
  return split_parameters(merged, fractions, shape);
}

double NormalKernel::compute_log_split_density(const Pair& pair) const {
  const double log_density =
      compute_log_student4_density(pair.shape.mean_difference / kMeanDifferenceScale) -
      std::log(kMeanDifferenceScale);
  if (prior_->has_shared_sd) return log_density;
  return log_density + compute_log_student4_density(pair.shape.log_sd_ratio / kLogSdRatioScale) -
         std::log(kLogSdRatioScale);
}

std::optional<NormalKernel::Pair> NormalKernel::propose_reshape(const Pair& pair,
                                                                WeightFractions fractions,
                                                                double step_size,
                                                                Random& random) const {
  Shape shape = pair.shape;
  shape.mean_difference += step_size * random.sample_step();
  if (!prior_->has_shared_sd) shape.log_sd_ratio += 0.5 * step_size * random.sample_step();
  return split_parameters(pair.merged, fractions, shape);
}

}  // namespace bayesieve::mixture
