#include "laplace.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>
#include <utility>

#include "../math/eigen.h"

namespace bayesieve::series {
namespace {

using Eigen::Index;
using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

// A coefficient whose information is below this fraction of its prior precision keeps its prior.
constexpr double kMinRelativeInformation = 1e-3;
constexpr int kMaxNewtonIterations = 100;

Eigen::Map<Vector> map_vector(Values& values, std::size_t size) {
  return {values.data(), static_cast<Index>(size)};
}

Eigen::Map<const Matrix> map_square_matrix(const Values& values, std::size_t size) {
  return {values.data(), static_cast<Index>(size), static_cast<Index>(size)};
}

// constant + linear' psi - psi' information psi / 2, of which the lower triangle is kept.
struct Quadratic {
  double constant;
  Values linear;
  Values information;
};

// Returns false if the precision is not positive definite.
bool fit_normal_approximation(const Quadratic& quadratic, const Values& sds,
                              NormalApproximation& approximation) {
  const std::size_t coefficient_count = sds.size();
  std::size_t size = coefficient_count;
  const auto get_scaled_information = [&](std::size_t row, std::size_t column) {
    return sds[row] * sds[column] * quadratic.information[column * coefficient_count + row];
  };
  while (size > 1 && get_scaled_information(size - 1, size - 1) < kMinRelativeInformation) --size;
  approximation = {sds, Values(coefficient_count), size, Values(size * size),
                   0,   quadratic.constant};
  for (std::size_t column = 0; column < size; ++column) {
    for (std::size_t row = column; row < size; ++row) {
      approximation.cholesky_factor[column * size + row] =
          get_scaled_information(row, column) + (row == column ? 1 : 0);
    }
  }
  Eigen::Map<Matrix> cholesky_factor(approximation.cholesky_factor.data(), static_cast<Index>(size),
                                     static_cast<Index>(size));
  if (Eigen::LLT<Eigen::Ref<Matrix>>(cholesky_factor).info() != Eigen::Success) return false;
  for (std::size_t i = 0; i < size; ++i) {
    approximation.log_determinant += std::log(approximation.cholesky_factor[i * size + i]);
  }
  Values whitened(coefficient_count);
  for (std::size_t i = 0; i < size; ++i) whitened[i] = sds[i] * quadratic.linear[i];
  approximation.whiten_gradient(whitened);
  approximation.log_evidence +=
      compute_dot_product(whitened, whitened) / 2 - approximation.log_determinant;
  Values mean;
  approximation.unwhiten_noise(whitened, mean);
  approximation.mean = mean;
  return std::isfinite(approximation.log_evidence);
}

class ModeSearch {
 public:
  ModeSearch(const Data& data, const std::vector<Values>& sds, const Poll& poll)
      : likelihood_(data), sds_(&sds), poll_(&poll) {}

  // Newton's method with step halving.
  void maximise_posterior(std::size_t setting, Values& coefficients) {
    const Values& sds = (*sds_)[setting];
    for (int step = 0; step < kMaxNewtonIterations; ++step) {
      (*poll_)();
      const double initial_value = compute_log_posterior(sds, coefficients);
      const NormalApproximation target = build_approximations(coefficients, {sds}).front();
      Values proposal(sds.size());
      for (std::size_t i = 0; i < sds.size(); ++i) proposal[i] = sds[i] * target.mean[i];
      double improvement = compute_log_posterior(sds, proposal) - initial_value;
      for (int halving = 0; halving < 30 && !(improvement > -1e-3); ++halving) {
        for (std::size_t i = 0; i < sds.size(); ++i) {
          proposal[i] = (proposal[i] + coefficients[i]) / 2;
        }
        improvement = compute_log_posterior(sds, proposal) - initial_value;
      }
      if (improvement > 0) coefficients = proposal;
      if (!(improvement > 0.01)) return;
    }
  }

  // The observed information is the complete information minus that lost to censoring. If a
  // precision is not positive definite, a smaller fraction of the loss is subtracted.
  std::vector<NormalApproximation> build_approximations(const Values& coefficients,
                                                        const std::vector<Values>& settings) {
    const double value = likelihood_.evaluate_log_likelihood(coefficients);
    Values gradient;
    likelihood_.compute_gradient(gradient);
    const Values complete_information = likelihood_.compute_information(-1);
    const Values missing_information = likelihood_.compute_information(1);
    std::vector<NormalApproximation> approximations(settings.size());
    for (const double missing_fraction : {1.0, 0.9, 0.5, 0.0}) {
      Quadratic quadratic = build_quadratic(coefficients, value, gradient, complete_information,
                                            missing_information, missing_fraction);
      bool is_fitted = true;
      for (std::size_t i = 0; i < settings.size() && is_fitted; ++i) {
        is_fitted = fit_normal_approximation(quadratic, settings[i], approximations[i]);
      }
      information_ = std::move(quadratic.information);
      if (is_fitted) return approximations;
    }
    throw std::range_error("The likelihood has no normal approximation.");
  }

  const Values& get_information() const { return information_; }

 private:
  static Quadratic build_quadratic(const Values& coefficients, double value, const Values& gradient,
                                   const Values& complete_information,
                                   const Values& missing_information, double missing_fraction) {
    Quadratic quadratic = {value - compute_dot_product(gradient, coefficients), gradient,
                           complete_information};
    for (std::size_t i = 0; i < complete_information.size(); ++i) {
      quadratic.information[i] -= missing_fraction * missing_information[i];
    }
    const std::size_t coefficient_count = coefficients.size();
    for (std::size_t row = 0; row < coefficient_count; ++row) {
      for (std::size_t column = 0; column < coefficient_count; ++column) {
        const double product =
            coefficients[column] *
            quadratic
                .information[std::min(row, column) * coefficient_count + std::max(row, column)];
        quadratic.linear[row] += product;
        quadratic.constant -= coefficients[row] * product / 2;
      }
    }
    return quadratic;
  }

  double compute_log_posterior(const Values& sds, const Values& coefficients) {
    double total = likelihood_.evaluate_log_likelihood(coefficients);
    for (std::size_t i = 0; i < sds.size(); ++i) {
      if (coefficients[i] != 0) total -= std::pow(coefficients[i] / sds[i], 2) / 2;
    }
    return total;
  }

  Likelihood likelihood_;
  const std::vector<Values>* sds_;
  const Poll* poll_;
  Values information_;
};

}  // namespace

void NormalApproximation::unwhiten_noise(const Values& noise, Values& eta) const {
  eta = noise;
  map_square_matrix(cholesky_factor, informed_count)
      .transpose()
      .triangularView<Eigen::Upper>()
      .solveInPlace(map_vector(eta, informed_count));
  for (std::size_t i = 0; i < informed_count; ++i) eta[i] += mean[i];
}

void NormalApproximation::whiten_gradient(Values& gradient) const {
  map_square_matrix(cholesky_factor, informed_count)
      .triangularView<Eigen::Lower>()
      .solveInPlace(map_vector(gradient, informed_count));
}

// Alternates between finding the mode under one setting and choosing the setting with the most
// evidence under the quadratic at that mode.
LaplaceFit fit_laplace(const Data& data, const std::vector<Values>& sds,
                       std::size_t initial_setting, const Values& initial_coefficients,
                       const Poll& poll) {
  ModeSearch search(data, sds, poll);
  LaplaceFit best;
  double best_evidence = -HUGE_VAL;
  Values mode = initial_coefficients;
  std::set<std::size_t> visited_settings;
  for (std::size_t setting = initial_setting; visited_settings.insert(setting).second;) {
    search.maximise_posterior(setting, mode);
    std::vector<NormalApproximation> settings = search.build_approximations(mode, sds);
    const double evidence = settings[setting].log_evidence;
    const auto has_less_evidence = [](const NormalApproximation& left,
                                      const NormalApproximation& right) {
      return left.log_evidence < right.log_evidence;
    };
    setting = static_cast<std::size_t>(
        std::max_element(settings.begin(), settings.end(), has_less_evidence) - settings.begin());
    const bool is_converged = settings[setting].log_evidence < evidence + 0.5;
    if (evidence > best_evidence) {
      best_evidence = evidence;
      best = {std::move(settings), mode, Values(mode.size())};
      for (std::size_t i = 0; i < mode.size(); ++i) {
        best.information[i] = search.get_information()[i * mode.size() + i];
      }
    }
    if (is_converged) break;
  }
  return best;
}

}  // namespace bayesieve::series
