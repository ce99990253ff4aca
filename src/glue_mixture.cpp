#include "glue_mixture.h"

#include <memory>

#include "mixture/univariate/chain.h"
#include "mixture/univariate/initial_state.h"
#include "mixture/univariate/pilot.h"

namespace glue = bayesieve::glue;
namespace univariate = bayesieve::mixture::univariate;

// [[Rcpp::export(rng = false)]]
SEXP cpp_create_mixture_chains(const Rcpp::List& data, const Rcpp::List& settings,
                               const Rcpp::NumericVector& seeds, bool portable) {
  const auto model =
      std::make_shared<const univariate::Model>(glue::read_mixture_model(data, settings, portable));
  const univariate::ChainSettings chain_settings = {
      glue::read_interval(data["support"]),
      Rcpp::as<std::vector<double>>(data["monitored_points"]),
      settings["block_rate"],
      glue::read_optional_setting(settings, "initial_weight", 200),
      glue::read_optional_setting(settings, "max_component_count", R_PosInf),
      univariate::find_initial_peaks(*model)};
  return glue::create_chain_set(seeds, [&](std::uint64_t seed) {
    return univariate::create_chain(model, chain_settings, seed);
  });
}

// Returns, for each data set, its approximate log evidence as `score`, and as `components` the
// weight, mean and sd of each component in turn.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_mixture_pilots(const Rcpp::List& data_sets, double min_improvement,
                                  int thread_count, bool portable) {
  std::vector<univariate::Terms> terms;
  for (SEXP data : data_sets) terms.push_back(glue::read_mixture_terms(data, portable));
  std::vector<univariate::PilotFit> fits(terms.size());
  const auto fit_batch = [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      fits[i] = univariate::fit_pilot(terms[i], min_improvement);
    }
  };
  // A small sample's pilots take less time than a thread does to start.
  const bool is_small = terms.at(0).get_likelihood().get_row_count() < 200;
  bayesieve::run_batches(fits.size(), is_small ? fits.size() : 1, thread_count, fit_batch,
                         Rcpp::checkUserInterrupt);
  Rcpp::List pilots;
  for (const univariate::PilotFit& fit : fits) {
    std::vector<double> normals;
    for (const auto& component : fit.components) univariate::append_component(component, normals);
    pilots.push_back(Rcpp::List::create(Rcpp::Named("score") = fit.log_evidence,
                                        Rcpp::Named("components") = normals));
  }
  return pilots;
}
