#' Draws for the posterior and coda packages
#'
#' The draws of the prior's own parameters, of the atoms' probabilities, and of the density at some
#' points. [posterior::summarise_draws()] works through `as_draws()`. For coda, the iterations of a
#' Markov chain are numbered by their steps, which gives [coda::thin()] the sampler's thinning.
#'
#' @param x A fit from [bayes_density()].
#' @param at The points, which give the variables `density[1]`, `density[2]` and so on. The default
#'   is the estimate's nine deciles.
#' @param ... Not used.
#' @returns Draws in the format that the function names. That of `as_draws()` is a `draws_array`.
#' @examplesIf requireNamespace("posterior", quietly = TRUE)
#' fit <- bayes_density(precip)
#' posterior::summarise_draws(posterior::as_draws(fit, at = c(15, 40)))
#' @exportS3Method posterior::as_draws
as_draws.bayesieve_fit <- function(x, at = NULL, ...) {
  fit <- validate_fit(x)
  posterior::as_draws_array(build_draws_array(fit, at))
}

#' @rdname as_draws.bayesieve_fit
#' @exportS3Method posterior::as_draws_array
as_draws_array.bayesieve_fit <- function(x, at = NULL, ...) {
  posterior::as_draws_array(as_draws.bayesieve_fit(x, at))
}

#' @rdname as_draws.bayesieve_fit
#' @exportS3Method posterior::as_draws_df
as_draws_df.bayesieve_fit <- function(x, at = NULL, ...) {
  posterior::as_draws_df(as_draws.bayesieve_fit(x, at))
}

#' @rdname as_draws.bayesieve_fit
#' @exportS3Method posterior::as_draws_list
as_draws_list.bayesieve_fit <- function(x, at = NULL, ...) {
  posterior::as_draws_list(as_draws.bayesieve_fit(x, at))
}

#' @rdname as_draws.bayesieve_fit
#' @exportS3Method posterior::as_draws_matrix
as_draws_matrix.bayesieve_fit <- function(x, at = NULL, ...) {
  posterior::as_draws_matrix(as_draws.bayesieve_fit(x, at))
}

#' @rdname as_draws.bayesieve_fit
#' @exportS3Method posterior::as_draws_rvars
as_draws_rvars.bayesieve_fit <- function(x, at = NULL, ...) {
  posterior::as_draws_rvars(as_draws.bayesieve_fit(x, at))
}

#' @rdname as_draws.bayesieve_fit
#' @exportS3Method coda::as.mcmc.list
as.mcmc.list.bayesieve_fit <- function(x, at = NULL, ...) {
  fit <- validate_fit(x)
  convert_to_mcmc_list(build_draws_array(fit, at), fit$posterior$sampling)
}

convert_to_mcmc_list <- function(draws, sampling) {
  thin <- sampling[["thin"]] %||% 1
  start <- (sampling[["warmup"]] %||% 0) + thin
  coda::mcmc.list(lapply(asplit(draws, 2), coda::mcmc, start = start, thin = thin))
}

# An array of iterations by chains by variables.
build_draws_array <- function(fit, at) {
  densities <- density_draws(fit, at %||% qpredictive(1:9 / 10, drop_atoms(fit)))
  colnames(densities) <- sprintf("density[%d]", seq_len(ncol(densities)))
  split_chains(cbind(get_fit_parameters(fit), densities), fit$posterior$sampling)
}

split_chains <- function(draws, sampling) {
  chain_count <- sampling$chain_count
  dim <- c(nrow(draws) / chain_count, chain_count, ncol(draws))
  array(draws, dim, list(NULL, NULL, colnames(draws)))
}

#' @export
parse_distribution.bayesieve_fit <- function(x, name, call, domain = new_domain()) {
  fit <- validate_fit(x, gsub("`", "", name), call)
  mean <- average_fit(fit)
  list(
    d = function(x, log) evaluate_fit(mean, x, if (log) "log_density" else "density")[1, ],
    domain = as_linear_domain(fit$domain), is_type_declared = TRUE, atoms = mean$atoms,
    breaks = c(approximate_quantiles(fit, stats::pnorm(-8:8 / 2)), fit$posterior$discontinuities)
  )
}

#' A fit as a distributional vector
#'
#' Converts a fit for the distributional package, and so for ggdist and for columns of data frames.
#' Dates and times become plain numbers.
#'
#' @inheritParams density_draws
#' @param draws `NULL` for the estimate, or the indices of the drawn distributions to take.
#' @returns A `distribution` vector, of length one or with an element for each of `draws`.
#' @examplesIf requireNamespace("distributional", quietly = TRUE)
#' estimate <- as_distribution(bayes_density(precip))
#' distributional::hilo(estimate, 90)
#' mean(estimate)
#' @export
as_distribution <- function(fit, draws = NULL) {
  rlang::check_installed("distributional")
  fit <- validate_fit(fit)
  draw_count <- get_draw_count(fit$posterior)
  is_valid <- is.null(draws) || (is.numeric(draws) && all(draws %in% seq_len(draw_count)))
  requirement <- sprintf("numbers from 1 to %d", draw_count)
  check_requirement(is_valid, draws, requirement, "draws", environment())
  fit["unit"] <- list(NULL)
  fit$arguments[c("x", "weights", "aggregation")] <- NULL
  fits <- if (is.null(draws)) list(average_fit(fit)) else lapply(draws, average_fit, fit = fit)
  distributional::new_dist(fit = fits, class = "dist_bayesieve")
}

#' @export
format.dist_bayesieve <- function(x, ...) {
  sprintf("bayesieve(%s)", x[["fit"]]$name)
}

#' @importFrom stats density
#' @export
density.dist_bayesieve <- function(x, at, ...) {
  dpredictive(at, x[["fit"]])
}

#' @exportS3Method distributional::log_density
log_density.dist_bayesieve <- function(x, at, ...) {
  dpredictive(at, x[["fit"]], log = TRUE)
}

#' @exportS3Method distributional::log_cdf
log_cdf.dist_bayesieve <- function(x, q, ...) {
  ppredictive(q, x[["fit"]], log.p = TRUE)
}

#' @exportS3Method distributional::log_quantile
log_quantile.dist_bayesieve <- function(x, p, ...) {
  qpredictive(p, x[["fit"]], log.p = TRUE)
}

#' @exportS3Method distributional::cdf
cdf.dist_bayesieve <- function(x, q, ...) {
  ppredictive(q, x[["fit"]])
}

#' @importFrom stats quantile
#' @export
quantile.dist_bayesieve <- function(x, p, ...) {
  qpredictive(p, x[["fit"]])
}

#' @exportS3Method distributional::generate
generate.dist_bayesieve <- function(x, times, ...) {
  values <- rpredictive(times, x[["fit"]])
  # distributional::support() and ggdist recognise a discrete distribution by this type.
  is_integer <- is_integer_domain(x[["fit"]]$domain) && all(abs(values) <= .Machine$integer.max)
  if (is_integer) as.integer(values) else values
}

#' @export
mean.dist_bayesieve <- function(x, ...) {
  mean(x[["fit"]])
}

#' @exportS3Method distributional::covariance
covariance.dist_bayesieve <- function(x, ...) {
  unname(functional_draws(x[["fit"]], "sd"))^2
}
