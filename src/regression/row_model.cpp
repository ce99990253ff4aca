#include "row_model.h"

#include <functional>
#include <map>
#include <stdexcept>

#include "distributions.h"

namespace bayesieve::regression {
namespace {

using Information = std::array<double, 3>;

// A row's formulas, from its one or two predictors. The information is as in StandardDistribution.
struct Formulas {
  std::function<double(const Response&, double, double)> compute_log_likelihood;
  std::function<Information(double, double)> compute_information;
};

class ScalarModel : public RowModel {
 public:
  ScalarModel(Formulas formulas, std::vector<Response> responses, VectorXd steps)
      : RowModel(std::move(steps)),
        formulas_(std::move(formulas)),
        responses_(std::move(responses)) {}

 protected:
  const Response& get_response(Index row) const { return responses_[row]; }

  MatrixXd compute_values(Quantity quantity, Index first, Index row_count,
                          const MatrixXd& predictors) const override {
    const Index size = predictors.cols();
    MatrixXd values(predictors.rows(), quantity == Quantity::kInformation ? size * size : 1);
    for (Index i = 0; i < predictors.rows(); ++i) {
      const double second = size > 1 ? predictors(i, 1) : 0;
      if (quantity == Quantity::kLogLikelihood) {
        values(i, 0) = formulas_.compute_log_likelihood(responses_[first + i % row_count],
                                                        predictors(i, 0), second);
        continue;
      }
      const Information information = formulas_.compute_information(predictors(i, 0), second);
      for (Index entry = 0; entry < values.cols(); ++entry)
        values(i, entry) = information[(entry + 1) / 2];
    }
    return values;
  }

 private:
  Formulas formulas_;
  std::vector<Response> responses_;
};

// The most common model, with exact slopes and vector instructions.
class LogisticModel final : public ScalarModel {
 public:
  LogisticModel(std::vector<Response> responses, const simd::Routines& routines)
      : ScalarModel({}, std::move(responses), {}), routines_(&routines) {}

  RowValues evaluate_rows(Quantity quantity, Index first, const MatrixXd& predictors,
                          bool /*needs_slopes*/) const override {
    const Index count = predictors.rows();
    const auto eta = predictors.col(0).array();
    Eigen::ArrayXd odds = Eigen::ArrayXd::Zero(static_cast<Index>(simd::pad_size(count)));
    odds.head(count) = -eta.abs();
    routines_->apply_exp(odds.data(), odds.size());
    Eigen::ArrayXd larger = 1 / (1 + odds);
    RowValues result = {MatrixXd(count, 1), {}};
    MatrixXd& slopes = result.slopes.emplace_back(count, 1);
    for (Index i = 0; i < count; ++i) slopes(i, 0) = std::copysign(larger[i] - 0.5, eta[i]);
    if (quantity == Quantity::kInformation) {
      result.values = (odds * larger.square()).head(count);
      slopes.array() *= -2 * result.values.array();
      return result;
    }
    routines_->apply_log(larger.data(), larger.size());
    for (Index i = 0; i < count; ++i) {
      const Response& response = get_response(first + i);
      result.values(i, 0) = response.lower * eta[i] +
                            response.trial_count * (larger[i] - (eta[i] + std::abs(eta[i])) / 2);
      slopes(i, 0) = response.lower - response.trial_count * (0.5 + slopes(i, 0));
    }
    return result;
  }

 private:
  const simd::Routines* routines_;
};

// Each predictor is the log odds of a category against the first. A response is a one-based index.
class MultinomialModel final : public RowModel {
 public:
  MultinomialModel(std::vector<Response> responses, VectorXd steps)
      : RowModel(std::move(steps)), responses_(std::move(responses)) {}

  RowValues evaluate_rows(Quantity quantity, Index first, const MatrixXd& predictors,
                          bool needs_slopes) const override {
    if (quantity == Quantity::kInformation)
      return RowModel::evaluate_rows(quantity, first, predictors, needs_slopes);
    const VectorXd log_totals = compute_log_totals(predictors);
    RowValues result = {-log_totals, {}};
    for (Index q = 0; q < predictors.cols(); ++q)
      result.slopes.emplace_back(-(predictors.col(q) - log_totals).array().exp());
    for (Index i = 0; i < predictors.rows(); ++i) {
      const auto q = static_cast<Index>(responses_[first + i].lower) - 2;
      if (q < 0) continue;
      result.values(i, 0) += predictors(i, q);
      result.slopes[q](i, 0) += 1;
    }
    return result;
  }

 private:
  static VectorXd compute_log_totals(const MatrixXd& predictors) {
    const VectorXd maxima = predictors.rowwise().maxCoeff().cwiseMax(0);
    const MatrixXd odds = (predictors.colwise() - maxima).array().exp();
    return maxima.array() + (odds.rowwise().sum().array() + (-maxima).array().exp()).log();
  }

  // The information, whose diagonal sums the other categories so that it does not cancel.
  MatrixXd compute_values(Quantity /*quantity*/, Index /*first*/, Index /*row_count*/,
                          const MatrixXd& predictors) const override {
    const Index size = predictors.cols();
    const VectorXd log_totals = compute_log_totals(predictors);
    const MatrixXd probabilities = (predictors.colwise() - log_totals).array().exp();
    const VectorXd first_probabilities = (-log_totals).array().exp();
    MatrixXd values(predictors.rows(), size * size);
    for (Index q = 0; q < size; ++q) {
      values.col(q * size + q) = probabilities.col(q).cwiseProduct(first_probabilities);
      for (Index r = 0; r < size; ++r) {
        if (r == q) continue;
        values.col(q * size + r) = -probabilities.col(q).cwiseProduct(probabilities.col(r));
        values.col(q * size + q) -= values.col(q * size + r);
      }
    }
    return values;
  }

  std::vector<Response> responses_;
};

Formulas build_binomial_formulas(StandardDistribution link) {
  return {
      [=](const Response& y, double eta, double /*second*/) {
        return (y.lower > 0 ? y.lower * link.compute_log_cdf(eta) : 0) +
               (y.lower < y.trial_count ? (y.trial_count - y.lower) * link.compute_log_survival(eta)
                                        : 0);
      },
      [=](double eta, double /*second*/) {
        return Information{std::exp(2 * link.compute_log_density(eta) - link.compute_log_cdf(eta) -
                                    link.compute_log_survival(eta))};
      }};
}

// `is_logged` says that the distribution is that of the response's log. The signs multiply the
// predictors, to give its location and its log scale.
Formulas build_location_scale_formulas(StandardDistribution standard, bool is_logged,
                                       double location_sign, double scale_sign) {
  return {[=](const Response& y, double first, double second) {
            const double inverse_scale = std::exp(-scale_sign * second);
            const auto standardise = [&](double x) {
              return ((is_logged ? std::log(std::max(x, 0.0)) : x) - location_sign * first) *
                     inverse_scale;
            };
            const double value =
                y.lower == y.upper
                    ? standard.compute_log_density(standardise(y.lower)) - scale_sign * second
                    : standard.compute_log_probability(standardise(y.lower), standardise(y.upper));
            if (y.lower_limit == (is_logged ? 0 : -HUGE_VAL) && std::isinf(y.upper_limit))
              return value;
            return value - standard.compute_log_probability(standardise(y.lower_limit),
                                                            standardise(y.upper_limit));
          },
          [=](double /*first*/, double second) {
            const double inverse_scale = std::exp(-scale_sign * second);
            return Information{standard.information[0] * inverse_scale * inverse_scale,
                               standard.information[1] * inverse_scale * location_sign * scale_sign,
                               standard.information[2]};
          }};
}

InverseLink get_inverse_link(const std::string& name) {
  static const std::map<std::string, InverseLink> links = {
      {"identity",
       [](double eta) {
         return Mean{eta, 1};
       }},
      {"log",
       [](double eta) {
         return Mean{std::exp(eta), std::exp(eta)};
       }},
      {"inverse",
       [](double eta) {
         return Mean{1 / eta, -1 / (eta * eta)};
       }},
      {"sqrt",
       [](double eta) {
         return Mean{eta * std::abs(eta), 2 * eta};
       }},
      {"1/mu^2", [](double eta) {
         return Mean{1 / std::sqrt(eta), -0.5 / (eta * std::sqrt(eta))};
       }}};
  return links.at(name);
}

// A mean outside its range gives NaN.
Formulas build_mean_formulas(const std::string& distribution, InverseLink link) {
  const auto build = [=](auto compute_log_likelihood, auto compute_information) {
    return Formulas{
        [=](const Response& y, double eta, double second) {
          return compute_log_likelihood(y, link(eta).value, second);
        },
        [=](double eta, double second) { return compute_information(link(eta), second); }};
  };
  if (distribution == "binomial") {
    return build(
        [](const Response& y, double mean, double /*second*/) {
          return y.lower * std::log(mean) + (y.trial_count - y.lower) * std::log1p(-mean);
        },
        [](Mean mean, double /*second*/) {
          return Information{mean.slope * mean.slope / (mean.value * (1 - mean.value))};
        });
  }
  if (distribution == "poisson") {
    return build(
        [](const Response& y, double mean, double /*second*/) {
          return y.lower * std::log(mean / (y.lower + 1)) - (mean - y.lower);
        },
        [](Mean mean, double /*second*/) {
          return Information{mean.slope * (mean.slope / mean.value)};
        });
  }
  if (distribution == "gaussian") {
    return build(
        [](const Response& y, double mean, double log_sd) {
          return compute_log_normal_density((y.lower - mean) * std::exp(-log_sd)) - log_sd;
        },
        [](Mean mean, double log_sd) {
          return Information{mean.slope * mean.slope * std::exp(-2 * log_sd), 0, 2};
        });
  }
  if (distribution == "Gamma") {
    return build(
        [](const Response& y, double mean, double log_shape) {
          const double shape = std::exp(log_shape);
          return shape * (log_shape + std::log(y.lower / mean) - y.lower / mean) -
                 compute_log_gamma(shape);
        },
        [](Mean mean, double log_shape) {
          const double shape = std::exp(log_shape);
          const double ratio = mean.slope / mean.value;
          return Information{shape * ratio * ratio, 0,
                             shape * shape * compute_trigamma_excess(shape)};
        });
  }
  if (distribution != "inverse.gaussian")
    throw std::invalid_argument("No distribution is named \"" + distribution + "\".");
  return build(
      [](const Response& y, double mean, double log_dispersion) {
        const double error = y.lower / mean - 1;
        return mean > 0
                   ? -(log_dispersion + error * error / (y.lower * std::exp(log_dispersion))) / 2
                   : std::nan("");
      },
      [](Mean mean, double log_dispersion) {
        return Information{
            mean.slope * mean.slope / (std::pow(mean.value, 3) * std::exp(log_dispersion)), 0, 0.5};
      });
}

Formulas build_formulas(const std::string& distribution, const std::string& link) {
  if (distribution == "norm") return build_location_scale_formulas(kNormal, false, 1, 1);
  if (distribution == "lnorm") return build_location_scale_formulas(kNormal, true, 1, 1);
  if (distribution == "logis") return build_location_scale_formulas(kLogistic, false, 1, 1);
  if (distribution == "cauchy") return build_location_scale_formulas(kCauchy, false, 1, 1);
  if (distribution == "weibull") return build_location_scale_formulas(kLogExponential, true, 1, -1);
  if (distribution == "exp") return build_location_scale_formulas(kLogExponential, true, -1, 1);
  if (link == "probit") return build_binomial_formulas(kNormal);
  if (link == "cloglog") return build_binomial_formulas(kLogExponential);
  if (link == "cauchit") return build_binomial_formulas(kCauchy);
  return build_mean_formulas(distribution, get_inverse_link(link));
}

}  // namespace

RowValues RowModel::evaluate_rows(Quantity quantity, Index first, const MatrixXd& predictors,
                                  bool needs_slopes) const {
  const Index count = predictors.rows();
  if (!needs_slopes) return {compute_values(quantity, first, count, predictors), {}};
  MatrixXd stack = predictors.replicate(2 * predictors.cols() + 1, 1);
  for (Index q = 0; q < predictors.cols(); ++q) {
    stack.col(q).segment((2 * q + 1) * count, count).array() += steps_[q];
    stack.col(q).segment((2 * q + 2) * count, count).array() -= steps_[q];
  }
  const MatrixXd values = compute_values(quantity, first, count, stack);
  RowValues result = {values.topRows(count), {}};
  for (Index q = 0; q < predictors.cols(); ++q) {
    result.slopes.emplace_back((values.middleRows((2 * q + 1) * count, count) -
                                values.middleRows((2 * q + 2) * count, count)) /
                               (2 * steps_[q]));
  }
  return result;
}

std::unique_ptr<RowModel> create_row_model(const std::string& distribution, const std::string& link,
                                           std::vector<Response> responses, VectorXd steps,
                                           const simd::Routines& routines) {
  if (distribution == "multinomial")
    return std::make_unique<MultinomialModel>(std::move(responses), std::move(steps));
  if (link == "logit") return std::make_unique<LogisticModel>(std::move(responses), routines);
  return std::make_unique<ScalarModel>(build_formulas(distribution, link), std::move(responses),
                                       std::move(steps));
}

}  // namespace bayesieve::regression
