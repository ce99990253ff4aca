// Reads the mixture's data and prior from R.
#ifndef BAYESIEVE_GLUE_MIXTURE_H
#define BAYESIEVE_GLUE_MIXTURE_H

#include "glue.h"
#include "mixture/univariate/model.h"

namespace bayesieve::glue {

inline double read_optional_setting(const Rcpp::List& settings, const char* name,
                                    double default_value) {
  return settings.containsElementNamed(name) ? Rcpp::as<double>(settings[name]) : default_value;
}

inline mixture::univariate::Terms read_mixture_terms(const Rcpp::List& data, bool portable) {
  const auto truncation_terms = data.containsElementNamed("row_truncation")
                                    ? read_likelihood_terms(data["row_truncation"])
                                    : std::vector<LikelihoodTerm>();
  return {read_likelihood_terms(data["terms"]),
          read_interval(data["truncation_limits"]),
          truncation_terms,
          read_optional_setting(data, "period", mixture::univariate::Wrapping::kNoPeriod),
          read_optional_setting(data, "max_z_score", R_PosInf),
          select_routines(portable)};
}

inline mixture::univariate::Model read_mixture_model(const Rcpp::List& data,
                                                     const Rcpp::List& settings, bool portable) {
  const Rcpp::NumericVector locations = settings["location"];
  const Rcpp::NumericVector scales = settings["scale"];
  const Rcpp::LogicalVector is_heavy_tailed = settings["heavy_tailed"];
  // In the order of a stored draw: the concentration, and then the kernel's hyperparameters.
  const auto read_hyperprior = [&](std::size_t index) {
    return mixture::Hyperprior{locations.at(index), scales.at(index),
                               is_heavy_tailed.at(index) != 0};
  };
  return {read_mixture_terms(data, portable),
          {read_hyperprior(0), settings["log_weight_floor"],
           read_optional_setting(settings, "discount", 0)},
          {{read_hyperprior(1), read_hyperprior(2), read_hyperprior(3), read_hyperprior(4)},
           settings["heavy_tailed_base"],
           settings["shared_sd"],
           read_interval(settings["sd_range"]),
           read_optional_setting(settings, "bandwidth_tilt", 0)},
          settings["min_observable_mass"]};
}

}  // namespace bayesieve::glue

#endif
