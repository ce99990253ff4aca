#include "data/bins.h"
#include "data/frequency_table.h"
#include "data/term_quantiles.h"
#include "glue.h"

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_aggregate_ties(const Rcpp::NumericVector& x, const Rcpp::NumericVector& weights,
                              int thread_count) {
  const bayesieve::SortedValues sorted(x.begin(), weights.size() > 0 ? weights.begin() : nullptr,
                                       x.size(), thread_count, Rcpp::checkUserInterrupt);
  const auto size = static_cast<R_xlen_t>(sorted.count_distinct_values());
  Rcpp::NumericVector values(Rcpp::no_init(size));
  Rcpp::NumericVector total_weights(Rcpp::no_init(size));
  sorted.aggregate_ties(values.begin(), total_weights.begin());
  return Rcpp::List::create(Rcpp::Named("value") = values, Rcpp::Named("weight") = total_weights);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_bin_values(const Rcpp::NumericVector& values, const Rcpp::NumericVector& weights,
                          double rounding_width, double max_bin_fraction) {
  const bayesieve::FrequencyTable table = {values.begin(), weights.begin(),
                                           static_cast<std::size_t>(values.size())};
  std::vector<double> first, last, lower, upper, weight;
  for (const bayesieve::Bin& bin :
       bayesieve::bin_frequency_table(table, rounding_width, max_bin_fraction)) {
    first.push_back(static_cast<double>(bin.first + 1));
    last.push_back(static_cast<double>(bin.end));
    lower.push_back(bin.lower);
    upper.push_back(bin.upper);
    weight.push_back(bin.weight);
  }
  return Rcpp::List::create(Rcpp::Named("first") = first, Rcpp::Named("last") = last,
                            Rcpp::Named("lower") = lower, Rcpp::Named("upper") = upper,
                            Rcpp::Named("weight") = weight);
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_estimate_quantiles(const Rcpp::List& intervals,
                                           const std::vector<double>& probabilities) {
  return bayesieve::estimate_term_quantiles(bayesieve::glue::read_likelihood_terms(intervals),
                                            probabilities);
}
