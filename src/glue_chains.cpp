#include "glue.h"

using bayesieve::glue::ChainsPointer;

namespace {

Rcpp::List wrap_diagnoses(const std::vector<bayesieve::Diagnosis>& diagnoses) {
  std::vector<double> ess;
  std::vector<double> rhat;
  for (const bayesieve::Diagnosis& diagnosis : diagnoses) {
    ess.push_back(diagnosis.ess);
    rhat.push_back(diagnosis.rhat);
  }
  return Rcpp::List::create(Rcpp::Named("ess") = ess, Rcpp::Named("rhat") = rhat);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
int cpp_set_thread_limit(int limit) { return static_cast<int>(bayesieve::set_thread_limit(limit)); }

// [[Rcpp::export(rng = false)]]
void cpp_run_chains(SEXP chains, double warmup_count, double draw_count, double thin,
                    int thread_count, const Rcpp::Function& report_progress) {
  ChainsPointer(chains)->run_chains(
      static_cast<std::size_t>(warmup_count), static_cast<std::size_t>(draw_count),
      static_cast<std::size_t>(thin), thread_count, [&](double fraction_done) {
        Rcpp::checkUserInterrupt();
        report_progress(fraction_done);
      });
}

// [[Rcpp::export(rng = false)]]
void cpp_retain_draws(SEXP chains, const Rcpp::IntegerVector& indices) {
  std::vector<std::size_t> zero_based_indices;
  for (const int index : indices) zero_based_indices.push_back(index - 1);
  ChainsPointer(chains)->retain_draws(zero_based_indices);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_diagnose_chains(SEXP chains, int thread_count) {
  return wrap_diagnoses(ChainsPointer(chains)->diagnose_chains(thread_count));
}

// `draws` has a column for each quantity, and the rows of each chain are contiguous.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_diagnose_draws(const Rcpp::NumericMatrix& draws, int chain_count) {
  const bayesieve::Diagnostics diagnostics(chain_count, draws.nrow() / chain_count);
  std::vector<bayesieve::Diagnosis> diagnoses(draws.ncol());
  for (int column = 0; column < draws.ncol(); ++column) {
    diagnoses[column] = diagnostics({&draws(0, column), &draws(0, column) + draws.nrow()});
  }
  return wrap_diagnoses(diagnoses);
}

// The `values` of all draws, concatenated in order of chain, and their `lengths`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_collect_draws(SEXP chains) {
  std::vector<double> values;
  std::vector<int> sizes;
  for (const auto& chain : ChainsPointer(chains)->get_stored_draws()) {
    for (const auto& stored_draw : chain) {
      values.insert(values.end(), stored_draw.draw.begin(), stored_draw.draw.end());
      sizes.push_back(static_cast<int>(stored_draw.draw.size()));
    }
  }
  return Rcpp::List::create(Rcpp::Named("values") = values, Rcpp::Named("lengths") = sizes);
}

// The monitored values of all draws, in the same order.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_collect_monitored_values(SEXP chains) {
  std::vector<double> values;
  for (const auto& chain : ChainsPointer(chains)->get_stored_draws()) {
    for (const auto& draw : chain) {
      values.insert(values.end(), draw.monitored_values.begin(), draw.monitored_values.end());
    }
  }
  return values;
}

// A set for the draws of chains that run in other processes. It cannot run itself.
// [[Rcpp::export(rng = false)]]
SEXP cpp_create_draw_store(int chain_count) {
  return ChainsPointer(new bayesieve::ChainSet(static_cast<std::size_t>(chain_count)));
}

// `draws` has the `values`, `lengths` and `monitored` values of the chain at the one-based `index`.
// [[Rcpp::export(rng = false)]]
void cpp_append_draws(SEXP chains, int index, const Rcpp::List& draws) {
  const Rcpp::NumericVector values = draws["values"];
  const Rcpp::NumericVector monitored = draws["monitored"];
  const Rcpp::IntegerVector sizes = draws["lengths"];
  const R_xlen_t monitor_count = monitored.size() / sizes.size();
  const double* value = values.begin();
  const double* monitor = monitored.begin();
  for (const int size : sizes) {
    ChainsPointer(chains)->append_draw(index - 1,
                                       {{value, value + size}, {monitor, monitor + monitor_count}});
    value += size;
    monitor += monitor_count;
  }
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_anneal_chains(SEXP chains, const std::vector<double>& inverse_temperatures,
                                      int thread_count) {
  return ChainsPointer(chains)->anneal_chains(inverse_temperatures, thread_count,
                                              Rcpp::checkUserInterrupt);
}
