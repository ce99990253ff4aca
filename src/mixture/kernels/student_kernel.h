#ifndef BAYESIEVE_MIXTURE_KERNELS_STUDENT_KERNEL_H
#define BAYESIEVE_MIXTURE_KERNELS_STUDENT_KERNEL_H

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "../hyperprior.h"
#include "../joint/terms.h"
#include "kernel.h"

namespace bayesieve::mixture::joint {

// The Kernel of joint/student.h in d dimensions, with the base measure
//
//   mean ~ t4(0, base scale * base covariance),   log scale ~ N(log bandwidth, spread^2),
//   covariance ~ InverseWishart(d + 1 + pooling, scale * shape),
//   probabilities ~ Dirichlet(level concentration * level shapes).
//
// The common shape is Wishart with the identity as its mean. Much pooling makes all covariances
// proportional. The components share their degrees of freedom.
class StudentKernel {
 public:
  // Each is a logarithm. Only the last one enters the likelihood.
  enum Hyperparameter : std::size_t {
    kBandwidth,
    kSpread,
    kBaseScale,
    kLevelConcentration,
    kPooling,
    kDegrees
  };
  // The sampler updates the shape with the pooling, and does not update the degrees of freedom.
  static constexpr std::size_t kHyperparameterCount = kDegrees;
  using Hyperparameters = std::array<double, kDegrees + 1>;

  struct Prior {
    std::array<Hyperprior, kDegrees + 1> hyperpriors;
    double max_log_pooling;
    // Infinity fixes the shape at the identity.
    double shape_degrees;
    PositiveMatrix base_covariance;
    Factors factors;
    VectorXd level_shapes;
    // Points near which births are proposed, a column each.
    MatrixXd anchors;
  };

  struct Parameters {
    VectorXd mean;
    PositiveMatrix covariance;
    double log_scale;
    VectorXd log_probabilities;
  };

  struct Shape {
    WeightFractions fractions;
    // The mean of the parts' covariances.
    PositiveMatrix within;
  };

  using Distribution = Student;
  using Terms = joint::Terms;
  using Pair = KernelPair<Parameters, Shape>;
  class HyperparameterSampler;
  struct Rescaling;

  // `prior` must outlive the object and its copies.
  StudentKernel(const Prior& prior, const Hyperparameters& hyperparameters, PositiveMatrix shape);

  const Prior& get_prior() const { return *prior_; }
  const Hyperparameters& get_hyperparameters() const { return hyperparameters_; }
  const PositiveMatrix& get_shape() const { return shape_; }
  double get_dimension() const { return static_cast<double>(shape_.get_size()); }
  double get_wishart_degrees() const {
    return get_dimension() + 1 + std::exp(hyperparameters_[kPooling]);
  }
  double get_spread() const { return std::exp(hyperparameters_[kSpread]); }
  VectorXd compute_level_shapes() const;
  // The multiple of the base covariance's inverse that is the prior precision at `mean`.
  double compute_mean_precision(const VectorXd& mean) const;
  StudentKernel replace_hyperparameter(std::size_t index, double value) const;
  StudentKernel replace_shape(PositiveMatrix shape) const;

  Distribution build_distribution(const Parameters& parameters) const;
  static bool is_local(const Terms& /*terms*/) { return false; }
  static RowRanges fill_column(const Student& student, const Terms& terms, Column& column) {
    terms.fill_column(student, column);
    return {};
  }

  double compute_log_base_density(const Parameters& parameters) const;
  double compute_log_hyperprior(double inverse_temperature) const;

  Parameters sample_base(Random& random) const;
  // Changes only the scale, which conjugate proposals are slow to do under heavy tails.
  Parameters propose_step(const Parameters& parameters, double step_size, Random& random) const;
  Parameters sample_near_data(const Terms& terms, Random& random) const;
  double compute_log_near_data_density(const Parameters& parameters, const Student& student,
                                       const Terms& terms, const Column& column) const;

  static double compute_overlap(const Student& first, const Student& second);
  Pair merge_pair(const Parameters& first, const Parameters& second,
                  WeightFractions fractions) const;
  std::optional<Pair> propose_split(const Parameters& merged, WeightFractions fractions,
                                    Random& random) const;
  std::optional<Pair> propose_reshape(const Pair& pair, WeightFractions fractions, double step_size,
                                      Random& random) const;
  double compute_log_split_density(const Pair& pair) const;

  // Both change the degrees of freedom.
  std::optional<Rescaling> propose_rescaling(double effective_size, Random& random) const;
  Rescaling build_rescaling(double log_degrees) const;

 private:
  double compute_log_mean_density(const VectorXd& mean) const;
  double compute_log_scale_density(double log_scale) const;
  double compute_log_covariance_density(const Parameters& parameters) const;
  double compute_log_level_density(const VectorXd& log_probabilities) const;

  const Prior* prior_;
  Hyperparameters hyperparameters_;
  PositiveMatrix shape_;
  PrecisionWeights precision_weights_;
};

class StudentKernel::HyperparameterSampler {
 public:
  HyperparameterSampler(StudentKernel kernel, const std::vector<Parameters>& components)
      : components_(&components), kernel_(std::move(kernel)) {}

  void update_hyperparameter(std::size_t index, Random& random);
  const StudentKernel& get_kernel() const { return kernel_; }

 private:
  double compute_log_conditional(const StudentKernel& kernel, std::size_t index) const;
  // Of the inverse of the shape.
  InverseWishart build_shape_conditional(const StudentKernel& kernel) const;
  void update_pooling(Random& random);

  const std::vector<Parameters>* components_;
  StudentKernel kernel_;
};

// New degrees of freedom, with the factor on every covariance that changes the density least.
struct StudentKernel::Rescaling {
  StudentKernel kernel;
  double log_factor;
  double log_jacobian = 0;

  Parameters transform_parameters(Parameters parameters) const;
};

}  // namespace bayesieve::mixture::joint

#endif
