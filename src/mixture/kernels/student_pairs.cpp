// The split and merge of StudentKernel, which preserve the mean and the covariance.
//
// A split's offset u, in units of the merged covariance, is in the unit ball, and |u|^2 has a beta
// distribution. Its direction is uniform, or favours those in which the component is wide beside
// the common shape. What remains of the covariance is divided by a matrix beta. The log scales and
// the log probabilities differ by normal amounts.
#include <algorithm>

#include "student_kernel.h"

namespace bayesieve::mixture::joint {
namespace {

constexpr double kLogScaleRatioSd = 0.8;
constexpr double kLogProbabilityRatioSd = 1.5;

// A matrix beta has one of these multiples of the prior's degrees of freedom, as a large component
// keeps its likelihood only if its parts have nearly equal shapes.
constexpr std::array<double, 3> kDegreeMultiples = {1, 5, 25};
constexpr double kUniformDirectionProbability = 0.3;

// The merged covariance over the common shape, in units of the former. A direction is that of a
// standard normal vector times the square of this.
PositiveMatrix compute_elongation(const PositiveMatrix& merged, const PositiveMatrix& shape) {
  return PositiveMatrix(compute_outer_square(
      multiply_matrices(shape.get_whitening(), merged.get_root()).transpose()));
}

// Relative to the uniform distribution.
double compute_log_direction_density(const PositiveMatrix& elongation, const VectorXd& offset) {
  if (offset.size() == 0) return 0;
  const MatrixXd& inverse = elongation.get_inverse();
  const double stretch =
      multiply_vector(inverse, multiply_vector(inverse, offset)).norm() / offset.norm();
  const double log_density = -2 * elongation.get_log_determinant() -
                             static_cast<double>(offset.size()) * std::log(stretch);
  return std::log(kUniformDirectionProbability +
                  (1 - kUniformDirectionProbability) * std::exp(std::min(log_density, 700.0)));
}

// Of the first part's covariance times its fraction, with respect to Lebesgue measure.
double compute_log_beta_density(const StudentKernel::Pair& pair,
                                const std::array<double, 2>& degrees) {
  const Index size = pair.merged.mean.size();
  const auto dimension = static_cast<double>(size);
  const auto compute_term = [&](double part_degrees, double fraction,
                                const PositiveMatrix& covariance) {
    return (part_degrees - dimension - 1) / 2 *
               (dimension * std::log(fraction) + covariance.get_log_determinant()) -
           compute_log_multivariate_gamma(size, part_degrees / 2);
  };
  return compute_term(degrees[0], pair.shape.fractions.first, pair.parts[0].covariance) +
         compute_term(degrees[1], pair.shape.fractions.second, pair.parts[1].covariance) -
         compute_term(degrees[0] + degrees[1], 1, pair.shape.within);
}

double get_ball_exponent(double dimension) { return 1.5 + dimension / 4; }

// The degrees of freedom of the matrix beta. They are in the ratio of the parts' weighted scales,
// and each is at least that of the prior.
std::array<double, 2> compute_beta_degrees(double degrees, WeightFractions fractions,
                                           double log_scale_ratio) {
  const double odds = fractions.second / fractions.first * std::exp(log_scale_ratio);
  return {degrees * (1 + 1 / odds), degrees * (1 + odds)};
}

// The log scale of the merged component minus that of the first part.
double compute_log_scale_gain(const PositiveMatrix& merged, const StudentKernel::Shape& shape,
                              double log_scale_ratio) {
  return std::log(shape.fractions.first + shape.fractions.second * std::exp(log_scale_ratio)) +
         (merged.get_log_determinant() - shape.within.get_log_determinant()) /
             std::max(static_cast<double>(merged.get_size()), 1.0);
}

// From Lebesgue measure on the differences of the means and of the covariances, to the invariant
// measures.
double compute_log_jacobian(const StudentKernel::Pair& pair) {
  return -static_cast<double>(pair.merged.mean.size() + 1) / 2 *
         (pair.parts[0].covariance.get_log_determinant() +
          pair.parts[1].covariance.get_log_determinant() -
          pair.merged.covariance.get_log_determinant());
}

// The second part's parameters minus the first's.
struct Differences {
  VectorXd mean;
  MatrixXd covariance;
  double log_scale;
  VectorXd log_probabilities;
};

PositiveMatrix subtract_spread(const PositiveMatrix& merged, WeightFractions fractions,
                               const VectorXd& difference) {
  return PositiveMatrix(merged.get_matrix() -
                        fractions.first * fractions.second * compute_outer_square(difference));
}

std::optional<StudentKernel::Pair> build_pair(const StudentKernel::Parameters& merged,
                                              const StudentKernel::Shape& shape,
                                              const Differences& differences,
                                              const Factors& factors) {
  const double log_scale =
      merged.log_scale - compute_log_scale_gain(merged.covariance, shape, differences.log_scale);
  StudentKernel::Pair pair = {merged, shape, {}, 0};
  for (const int index : {0, 1}) {
    const double factor = index == 0 ? -shape.fractions.second : shape.fractions.first;
    pair.parts[index] = {
        merged.mean + factor * differences.mean,
        PositiveMatrix(shape.within.get_matrix() + factor * differences.covariance),
        log_scale + index * differences.log_scale,
        merged.log_probabilities + factor * differences.log_probabilities};
    normalise_log_probabilities(factors, pair.parts[index].log_probabilities);
  }
  pair.log_jacobian = compute_log_jacobian(pair);
  return std::isfinite(pair.log_jacobian + log_scale) ? std::optional(pair) : std::nullopt;
}

}  // namespace

double StudentKernel::compute_overlap(const Student& first, const Student& second) {
  const VectorXd difference = second.mean - first.mean;
  const double distance = 1 / (1 / first.covariance.compute_distance(difference) +
                               1 / second.covariance.compute_distance(difference));
  const double separation =
      1 + distance / 2 + (second.probabilities - first.probabilities).squaredNorm();
  return 1 / (separation * separation);
}

StudentKernel::Pair StudentKernel::merge_pair(const Parameters& first, const Parameters& second,
                                              WeightFractions fractions) const {
  const VectorXd difference = second.mean - first.mean;
  const Shape shape = {fractions,
                       PositiveMatrix(fractions.first * first.covariance.get_matrix() +
                                      fractions.second * second.covariance.get_matrix())};
  const PositiveMatrix covariance(shape.within.get_matrix() + fractions.first * fractions.second *
                                                                  compute_outer_square(difference));
  Parameters merged = {
      first.mean + fractions.second * difference, covariance,
      first.log_scale +
          compute_log_scale_gain(covariance, shape, second.log_scale - first.log_scale),
      fractions.first * first.log_probabilities + fractions.second * second.log_probabilities};
  normalise_log_probabilities(prior_->factors, merged.log_probabilities);
  Pair pair = {std::move(merged), shape, {first, second}, 0};
  pair.log_jacobian = compute_log_jacobian(pair);
  return pair;
}

std::optional<StudentKernel::Pair> StudentKernel::propose_split(const Parameters& merged,
                                                                WeightFractions fractions,
                                                                Random& random) const {
  const Index size = merged.mean.size();
  VectorXd offset = sample_normals(size, random);
  offset /= std::sqrt(offset.squaredNorm() +
                      sample_chi_squared(2 * get_ball_exponent(get_dimension()), random));
  if (random.sample_uniform() > kUniformDirectionProbability) {
    const MatrixXd elongation = compute_elongation(merged.covariance, shape_).get_matrix();
    offset = offset.norm() *
             multiply_vector(elongation, multiply_vector(elongation, offset)).normalized();
  }
  const VectorXd difference = multiply_vector(merged.covariance.get_root(), offset) /
                              std::sqrt(fractions.first * fractions.second);
  const Shape shape = {fractions, subtract_spread(merged.covariance, fractions, difference)};
  const double log_scale_ratio = kLogScaleRatioSd * random.sample_normal();
  const double multiple = kDegreeMultiples[random.sample_index(kDegreeMultiples.size())];
  const auto degrees =
      compute_beta_degrees(multiple * get_wishart_degrees(), fractions, log_scale_ratio);
  const PositiveMatrix wishart(sample_wishart(size, degrees[0], random));
  const PositiveMatrix total(wishart.get_matrix() + sample_wishart(size, degrees[1], random));
  const MatrixXd first_part = compute_outer_square(multiply_matrices(
      shape.within.get_root(), multiply_matrices(total.get_whitening(), wishart.get_root())));
  const MatrixXd excess =
      (shape.within.get_matrix() - first_part / fractions.first) / fractions.second;
  const VectorXd log_ratios =
      kLogProbabilityRatioSd * sample_normals(merged.log_probabilities.size(), random);
  return build_pair(merged, shape, {difference, excess, log_scale_ratio, log_ratios},
                    prior_->factors);
}

// The covariances' difference has too many coordinates for a random walk, and stays as it is.
std::optional<StudentKernel::Pair> StudentKernel::propose_reshape(const Pair& pair,
                                                                  WeightFractions fractions,
                                                                  double step_size,
                                                                  Random& random) const {
  const auto& [first, second] = pair.parts;
  const VectorXd steps =
      step_size / (get_dimension() + 1) * sample_normals(first.mean.size(), random);
  const VectorXd difference =
      second.mean - first.mean + multiply_vector(pair.merged.covariance.get_root(), steps);
  return build_pair(
      pair.merged, {fractions, subtract_spread(pair.merged.covariance, fractions, difference)},
      {difference, second.covariance.get_matrix() - first.covariance.get_matrix(),
       second.log_scale - first.log_scale, second.log_probabilities - first.log_probabilities},
      prior_->factors);
}

double StudentKernel::compute_log_split_density(const Pair& pair) const {
  const auto& [first, second] = pair.parts;
  const WeightFractions fractions = pair.shape.fractions;
  const double dimension = get_dimension();
  const double log_within = pair.shape.within.get_log_determinant();
  const double log_merged = pair.merged.covariance.get_log_determinant();
  const double exponent = get_ball_exponent(dimension);
  double total = compute_log_gamma(exponent + dimension / 2) - compute_log_gamma(exponent) +
                 (exponent - 1) * (log_within - log_merged) +
                 (dimension * std::log(fractions.first * fractions.second / kPi) - log_merged) / 2;

  total += compute_log_direction_density(
      compute_elongation(pair.merged.covariance, shape_),
      multiply_vector(pair.merged.covariance.get_whitening(), second.mean - first.mean));

  const double log_scale_ratio = second.log_scale - first.log_scale;
  total +=
      compute_log_normal_density(log_scale_ratio / kLogScaleRatioSd) - std::log(kLogScaleRatioSd);
  Eigen::Array<double, kDegreeMultiples.size(), 1> terms;
  for (Index i = 0; i < terms.size(); ++i) {
    terms[i] = compute_log_beta_density(
        pair, compute_beta_degrees(kDegreeMultiples[i] * get_wishart_degrees(), fractions,
                                   log_scale_ratio));
  }
  total += terms.maxCoeff() + std::log((terms - terms.maxCoeff()).exp().mean()) +
           dimension * (dimension + 1) / 2 * std::log(fractions.first * fractions.second);

  const VectorXd scores =
      (second.log_probabilities - first.log_probabilities) / kLogProbabilityRatioSd;
  for (const LevelRange& factor : prior_->factors) {
    const auto levels = factor.select_levels(scores).array();
    const auto count = static_cast<double>(factor.count);
    total -= ((levels - levels.mean()).square().sum() + std::log(count) +
              (count - 1) * std::log(2 * kPi * kLogProbabilityRatioSd * kLogProbabilityRatioSd)) /
             2;
  }
  return total;
}

}  // namespace bayesieve::mixture::joint
