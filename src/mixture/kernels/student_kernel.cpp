#include "student_kernel.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace bayesieve::mixture::joint {
namespace {

using Parameters = StudentKernel::Parameters;

constexpr double kMeanDegrees = 4;

Parameters scale_covariance(Parameters parameters, double log_factor) {
  parameters.covariance = PositiveMatrix(std::exp(log_factor) * parameters.covariance.get_matrix());
  parameters.log_scale += log_factor;
  return parameters;
}

// The log scale that is orthogonal to the degrees of freedom under the Fisher information of
// Student's t, for the t whose precision factor has the same two moments.
double compute_orthogonal_log_scale(const PrecisionWeights& weights, double dimension) {
  double mean = 0;
  double mean_square = 0;
  for (std::size_t j = 0; j < weights.size(); ++j) {
    mean += weights[j] * kPrecisions[j];
    mean_square += weights[j] * kPrecisions[j] * kPrecisions[j];
  }
  const double half_size = std::max(dimension, 1.0) / 2;
  return std::log(mean) - std::log1p(half_size * (mean_square / (mean * mean) - 1)) / half_size;
}

}  // namespace

StudentKernel::StudentKernel(const Prior& prior, const Hyperparameters& hyperparameters,
                             PositiveMatrix shape)
    : prior_(&prior),
      hyperparameters_(hyperparameters),
      shape_(std::move(shape)),
      precision_weights_(compute_precision_weights(1 + std::exp(hyperparameters[kDegrees]))) {}

StudentKernel StudentKernel::replace_hyperparameter(std::size_t index, double value) const {
  StudentKernel kernel = *this;
  kernel.hyperparameters_[index] = value;
  return index == kDegrees ? StudentKernel(*prior_, kernel.hyperparameters_, shape_) : kernel;
}

StudentKernel StudentKernel::replace_shape(PositiveMatrix shape) const {
  StudentKernel kernel = *this;
  kernel.shape_ = std::move(shape);
  return kernel;
}

VectorXd StudentKernel::compute_level_shapes() const {
  return std::exp(hyperparameters_[kLevelConcentration]) * prior_->level_shapes;
}

double StudentKernel::compute_mean_precision(const VectorXd& mean) const {
  return (kMeanDegrees + get_dimension()) / (kMeanDegrees * std::exp(hyperparameters_[kBaseScale]) +
                                             prior_->base_covariance.compute_distance(mean));
}

Student StudentKernel::build_distribution(const Parameters& parameters) const {
  // The floor keeps products with densities normal.
  return {parameters.mean, parameters.covariance, precision_weights_,
          parameters.log_probabilities.array().max(-200).exp()};
}

double StudentKernel::compute_log_mean_density(const VectorXd& mean) const {
  const double size = get_dimension();
  const double scale = kMeanDegrees * std::exp(hyperparameters_[kBaseScale]);
  const double distance = prior_->base_covariance.compute_distance(mean);
  return compute_log_gamma((kMeanDegrees + size) / 2) -
         (size * std::log(kPi * scale) + prior_->base_covariance.get_log_determinant() +
          (kMeanDegrees + size) * std::log1p(distance / scale)) /
             2;
}

double StudentKernel::compute_log_scale_density(double log_scale) const {
  return compute_log_normal_density((log_scale - hyperparameters_[kBandwidth]) / get_spread()) -
         hyperparameters_[kSpread];
}

double StudentKernel::compute_log_covariance_density(const Parameters& parameters) const {
  return InverseWishart{get_wishart_degrees(), shape_, parameters.log_scale}.compute_log_density(
      parameters.covariance);
}

double StudentKernel::compute_log_level_density(const VectorXd& log_probabilities) const {
  return compute_log_dirichlet_density(prior_->factors, compute_level_shapes(), log_probabilities);
}

double StudentKernel::compute_log_base_density(const Parameters& parameters) const {
  return compute_log_mean_density(parameters.mean) +
         compute_log_scale_density(parameters.log_scale) +
         compute_log_covariance_density(parameters) +
         compute_log_level_density(parameters.log_probabilities);
}

// Without the shape's, which only HyperparameterSampler changes.
double StudentKernel::compute_log_hyperprior(double /*inverse_temperature*/) const {
  double total = 0;
  for (std::size_t index = 0; index < hyperparameters_.size(); ++index) {
    total += prior_->hyperpriors[index].compute_log_density(hyperparameters_[index]);
  }
  return total;
}

Parameters StudentKernel::sample_base(Random& random) const {
  const double log_scale = hyperparameters_[kBandwidth] + get_spread() * random.sample_normal();
  const double variance = kMeanDegrees * std::exp(hyperparameters_[kBaseScale]) /
                          sample_chi_squared(kMeanDegrees, random);
  const VectorXd scores = std::sqrt(variance) * sample_normals(shape_.get_size(), random);
  return {multiply_vector(prior_->base_covariance.get_root(), scores),
          InverseWishart{get_wishart_degrees(), shape_, log_scale}.sample_covariance(random),
          log_scale, sample_dirichlets(prior_->factors, compute_level_shapes(), random)};
}

Parameters StudentKernel::propose_step(const Parameters& parameters, double step_size,
                                       Random& random) const {
  return scale_covariance(parameters,
                          step_size * random.sample_step() * std::sqrt(2 / (get_dimension() + 1)));
}

Parameters StudentKernel::sample_near_data(const Terms& /*terms*/, Random& random) const {
  Parameters parameters = sample_base(random);
  parameters.mean =
      multiply_vector(parameters.covariance.get_root(), sample_normals(shape_.get_size(), random));
  parameters.mean +=
      prior_->anchors.col(static_cast<Index>(random.sample_index(prior_->anchors.cols())));
  return parameters;
}

double StudentKernel::compute_log_near_data_density(const Parameters& parameters,
                                                    const Student& /*student*/,
                                                    const Terms& /*terms*/,
                                                    const Column& /*column*/) const {
  const MatrixXd scores = multiply_matrices(parameters.covariance.get_whitening(),
                                            prior_->anchors.colwise() - parameters.mean);
  Eigen::ArrayXd exponents(scores.cols());
  for (Index i = 0; i < scores.cols(); ++i) exponents[i] = -scores.col(i).squaredNorm() / 2;
  const double maximum = exponents.maxCoeff();
  return maximum + std::log((exponents - maximum).max(-50).exp().mean()) +
         parameters.covariance.compute_log_normal_density(VectorXd::Zero(scores.rows())) +
         compute_log_base_density(parameters) - compute_log_mean_density(parameters.mean);
}

std::optional<StudentKernel::Rescaling> StudentKernel::propose_rescaling(double /*effective_size*/,
                                                                         Random& random) const {
  if (prior_->hyperpriors[kDegrees].is_fixed()) return std::nullopt;
  // The data determine few degrees of freedom precisely, and many hardly at all.
  const double step_size = std::exp(random.sample_uniform(-2.5, 1));
  return build_rescaling(hyperparameters_[kDegrees] + step_size * random.sample_step());
}

StudentKernel::Rescaling StudentKernel::build_rescaling(double log_degrees) const {
  StudentKernel kernel = replace_hyperparameter(kDegrees, log_degrees);
  const double log_factor =
      compute_orthogonal_log_scale(kernel.precision_weights_, get_dimension()) -
      compute_orthogonal_log_scale(precision_weights_, get_dimension());
  return {std::move(kernel), log_factor};
}

Parameters StudentKernel::Rescaling::transform_parameters(Parameters parameters) const {
  return scale_covariance(std::move(parameters), log_factor);
}

double StudentKernel::HyperparameterSampler::compute_log_conditional(const StudentKernel& kernel,
                                                                     std::size_t index) const {
  double total =
      kernel.prior_->hyperpriors[index].compute_log_density(kernel.hyperparameters_[index]);
  for (const Parameters& component : *components_) {
    if (index == kBaseScale) {
      total += kernel.compute_log_mean_density(component.mean);
    } else if (index == kLevelConcentration) {
      total += kernel.compute_log_level_density(component.log_probabilities);
    } else if (index == kPooling) {
      total += kernel.compute_log_covariance_density(component);
    } else {
      total += kernel.compute_log_scale_density(component.log_scale);
    }
  }
  return total;
}

void StudentKernel::HyperparameterSampler::update_hyperparameter(std::size_t index,
                                                                 Random& random) {
  const Prior& prior = *kernel_.prior_;
  if (index == kPooling) return update_pooling(random);
  if (prior.hyperpriors[index].is_fixed()) return;
  // The information in one component about each hyperparameter.
  const std::array<double, kPooling> informations = {
      std::pow(kernel_.get_spread(), -2), 2,
      kernel_.get_dimension() / (kernel_.get_dimension() + 3),
      static_cast<double>(prior.level_shapes.size()) / 2};
  const double value = prior.hyperpriors[index].propose_value(
      kernel_.hyperparameters_[index],
      informations[index] * static_cast<double>(components_->size()), random);
  const StudentKernel proposal = kernel_.replace_hyperparameter(index, value);
  if (random.sample_acceptance(compute_log_conditional(proposal, index) -
                               compute_log_conditional(kernel_, index))) {
    kernel_ = proposal;
  }
}

InverseWishart StudentKernel::HyperparameterSampler::build_shape_conditional(
    const StudentKernel& kernel) const {
  const Index size = kernel.shape_.get_size();
  double degrees = kernel.prior_->shape_degrees;
  MatrixXd total = degrees * MatrixXd::Identity(size, size);
  for (const Parameters& component : *components_) {
    degrees += kernel.get_wishart_degrees();
    total += kernel.get_wishart_degrees() * std::exp(component.log_scale) *
             component.covariance.get_inverse();
  }
  return {degrees, PositiveMatrix(total / degrees)};
}

// The shape is proposed from its conditional distribution, which integrates it out of the ratio.
void StudentKernel::HyperparameterSampler::update_pooling(Random& random) {
  const Prior& prior = *kernel_.prior_;
  const Index size = kernel_.shape_.get_size();
  double value = kernel_.hyperparameters_[kPooling];
  // Half of the moves change the shape alone, and are always accepted.
  if (!prior.hyperpriors[kPooling].is_fixed() && random.sample_uniform() < 0.5) {
    const double information = static_cast<double>(components_->size() * size * (size + 1)) / 4;
    value += 3 * random.sample_uniform() * random.sample_step() / std::sqrt(information + 0.2);
  }
  if (value > prior.max_log_pooling) return;
  StudentKernel proposal = kernel_.replace_hyperparameter(kPooling, value);
  double log_ratio = 0;
  if (std::isfinite(prior.shape_degrees)) {
    const InverseWishart shape_prior = {prior.shape_degrees,
                                        PositiveMatrix(MatrixXd::Identity(size, size))};
    const InverseWishart forward = build_shape_conditional(proposal);
    const PositiveMatrix inverse = forward.sample_covariance(random);
    const PositiveMatrix old_inverse(kernel_.shape_.get_inverse());
    proposal.shape_ = PositiveMatrix(inverse.get_inverse());
    log_ratio = shape_prior.compute_log_density(inverse) - forward.compute_log_density(inverse) -
                shape_prior.compute_log_density(old_inverse) +
                build_shape_conditional(kernel_).compute_log_density(old_inverse);
  }
  if (random.sample_acceptance(log_ratio + compute_log_conditional(proposal, kPooling) -
                               compute_log_conditional(kernel_, kPooling))) {
    kernel_ = proposal;
  }
}

}  // namespace bayesieve::mixture::joint
