#' @section Where to start:
#' `vignette("bayesieve")` is a tour. [bayes_density()] makes a fit, from plain values or from
#' [interval_data()]. These functions take a fit:
#'
#' * [plot()][plot.bayesieve_fit] and [summary()][summary.bayesieve_fit];
#' * [predict()][predict.bayesieve_fit], [density_draws()] and [density_moments()] for curves;
#' * [dpredictive()] and related functions for the estimate as a distribution;
#' * [functional_draws()] for a mean, a mode or any other feature, and [find_hdr()];
#' * [coef()][coef.bayesieve_fit] and related functions for a family's parameters, and
#'   [find_posterior_mode()];
#' * [log_evidence()] and [loo()][loo.bayesieve_fit] to compare fits;
#' * [migrate_fit()] to convert a fit that an earlier release saved.
#'
#' With a formula, [bayes_density.formula()] fits a response by group or given covariates. See
#' `vignette("covariates")`, [get_conditional()] and [compare_groups()]. With several columns,
#' [bayes_density.data.frame()] fits their joint density. See `vignette("tables")`,
#' [get_marginal()], [find_clusters()] and [impute_missing()]. The data may be in a
#' [database][databases], and [geom_bayes_density()] fits within a ggplot.
#'
#' @section Walker and Hjort (2001):
#' | Section | Subject | Function |
#' |---|---|---|
#' | 1 | Distances | [hellinger_distance()], [kl_divergence()] |
#' | 2 | The tempered posterior, and its counterexample | [bayes_density()], [comb_prior()] |
#' | 2 | Theorems 1 and 2 | [consistency_study()], [dpredictive()] |
#' | 2 | The estimate from prior draws | [simulated_prior()] |
#' | 3.1 | Pólya trees | [polya_tree()], [check_consistency()] |
#' | 3.2 | Series and Lenk's process | [exponential_series()], [logistic_gaussian()] |
#' | 3.3 | Parametric families, and Theorem 3 | [parameter_prior()], [consistency_study()] |
#' | 3.4 | Mixtures | [dirichlet_mixture()] |
#' | 4 | Other powers | [bayes_density()], [alpha_divergence()] |
#'
#' @section Ghosal, Ghosh and Ramamoorthi (1997):
#' | Section | Subject | Function |
#' |---|---|---|
#' | 8.1 | The first and third methods | [sieve_prior()], [hierarchical_prior()] |
#' | 8.1 | The fourth method | [random_histogram()], [dirichlet_mixture()] |
#' | 8.2 | Nets and packing numbers | [epsilon_net()], [packing_number()] |
#' | 8.2 | Formulas 8.1 and 8.2 | [epsilon_probability()], [uniform_measure()] |
#' | 8.3 | The second method | [jeffreys_prior()], [fisher_information()] |
#' | 8.3 | Remark 8.3.1 | [kl_view()] |
#' | 8.3 | Nuisance parameters | [nuisance_prior()], [reference_prior()] |
#' | 8.4 | Theorem 8.4.1, and the smooth class | [check_consistency()], [smooth_space()] |
#' @examples
#' plot(bayes_density(precip))
#' @keywords internal
#' @useDynLib bayesieve, .registration = TRUE
#' @importFrom graphics lines
#' @importFrom stats predict simulate update
#' @importFrom Rcpp sourceCpp
#' @importFrom rlang %||% caller_arg caller_env
#' @importFrom vctrs new_data_frame vec_rbind vec_slice
"_PACKAGE"

# Arguments that many calls into C++ share.

# Tests set this option to run the code path of processors without AVX2.
use_portable_routines <- function() {
  isTRUE(getOption("bayesieve.portable"))
}

# Seeds come from R's generator, so results do not depend on the thread count.
sample_seeds <- function(count = 1) {
  as.double(sample.int(2^48, count))
}
