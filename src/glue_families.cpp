#include <numeric>

#include "families/family.h"
#include "glue.h"
#include "math/log_determinant.h"

namespace families = bayesieve::families;
namespace glue = bayesieve::glue;

// Returns one value for each row of `theta`.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_compute_family_log_likelihood(const std::string& family_name,
                                                      const Rcpp::NumericMatrix& theta,
                                                      const std::vector<double>& x,
                                                      const std::vector<double>& weights,
                                                      int thread_count, bool portable) {
  const families::Family& family = families::get_family(family_name);
  const bayesieve::simd::Routines& routines = glue::select_routines(portable);
  const auto read_row = glue::make_row_reader(theta);
  std::vector<double> log_likelihoods(theta.nrow());
  const auto evaluate_batch = [&](std::size_t first, std::size_t end) {
    families::Values values;
    for (std::size_t i = first; i < end; ++i) {
      values = x;
      family.apply_log_density(read_row(i), values, routines);
      log_likelihoods[i] =
          std::transform_reduce(values.begin(), values.end(), weights.begin(), 0.0);
    }
  };
  const std::size_t batch_size = 1 + 50000 / (x.size() + 10);
  bayesieve::run_batches(log_likelihoods.size(), batch_size, thread_count, evaluate_batch,
                         Rcpp::checkUserInterrupt);
  return log_likelihoods;
}

// For each row of `theta`, returns a row with the column-major information matrix.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_compute_family_information(const std::string& family_name,
                                                   const Rcpp::NumericMatrix& theta) {
  const families::Family& family = families::get_family(family_name);
  const auto read_row = glue::make_row_reader(theta);
  Rcpp::NumericMatrix information(theta.nrow(), theta.ncol() * theta.ncol());
  for (int i = 0; i < theta.nrow(); ++i) {
    if (i % 4096 == 4095) Rcpp::checkUserInterrupt();
    const families::Values matrix = family.compute_information(read_row(i));
    std::copy(matrix.begin(), matrix.end(), information.row(i).begin());
  }
  return information;
}

// Each row of `matrices` holds one symmetric matrix.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_compute_log_determinants(const Rcpp::NumericMatrix& matrices,
                                                 double tolerance) {
  return bayesieve::compute_log_determinants(matrices.begin(), matrices.nrow(), matrices.ncol(),
                                             tolerance);
}
