#' Evaluate, draw from or plot a prior on parameters
#'
#' A proper prior is normalised. Its constant is found by quadrature for up to three parameters, and
#' otherwise, or on a subset, by Monte Carlo to about 0.2%, or 1% if the information is numerical.
#' An improper prior has an arbitrary constant: Jeffreys' is then \eqn{\sqrt{\det I}}{sqrt(det I)}
#' itself.
#'
#' @param prior,object,x A prior on parameters, such as a [jeffreys_prior()].
#' @inheritParams fisher_information
#' @param log If `TRUE`, the log density.
#' @param nsim The number of draws.
#' @inheritParams simulate.bayesieve_fit
#' @param xlim,ylim The ranges of the first and second parameter. The default is the space, or a
#'   moderate part of it where it is unbounded.
#' @param ... For `plot()`, passed to [plot.default()] or [contour()].
#' @returns `prior_density()`: a value for each point. `simulate()`: a data frame with a column for
#'   each parameter. `plot()`: the points and their `density`, invisibly.
#' @examples
#' prior <- jeffreys_prior(parameter_space("gamma", shape = c(1, 5), rate = c(0.5, 2)))
#' prior_density(prior, c(shape = 2, rate = 1))
#' plot(prior)
#' points(simulate(prior, 200))
#'
#' plot(jeffreys_prior("binom"))
#' @export
prior_density <- function(prior, theta, log = FALSE) {
  prior <- validate_parameter_prior(prior)
  check_flag(log)
  theta <- as_theta(theta, prior$space$family)
  log_densities <- evaluate_log_prior(prior, theta, environment())
  if (log) log_densities else exp(log_densities)
}

validate_parameter_prior <- function(prior, arg = caller_arg(prior), call = caller_env()) {
  validate_prior(prior, arg, call, "bayesieve_parameter_prior", "jeffreys_prior()")
}

evaluate_log_prior <- function(prior, theta, call) {
  space <- prior$space
  evaluate_rows <- function(rows, call) {
    evaluate_unnormalised_log_prior(prior, theta[rows, , drop = FALSE], call)
  }
  values <- ifelse(stats::complete.cases(theta), -Inf, NA)
  is_inside <- is_in_space(space, theta)
  is_interior <- is_inside & is_within_ranges(theta, space$family$parameters, closed = FALSE)
  values[is_interior] <- evaluate_rows(is_interior, call)
  # On a bound of the family the density is at best a limit.
  is_on_bound <- is_inside & !is_interior
  values[is_on_bound] <- if (prior$requires_quadrature) NaN else evaluate_rows(is_on_bound, NULL)
  log_normaliser <- get_log_normaliser(prior)$value
  values - if (is.finite(log_normaliser)) log_normaliser else 0
}

#' @rdname prior_density
#' @export
simulate.bayesieve_parameter_prior <- function(object, nsim = 1, seed = NULL, ...) {
  rlang::check_dots_empty()
  prior <- validate_parameter_prior(object)
  check_count(nsim, 1, 1e6)
  if (!is.null(seed)) withr::local_seed(seed)
  seed <- describe_seed(seed)
  call <- environment()
  control <- sampler_control(draws = max(nsim, 1000), threads = 1, thin = 10)
  solution <- solve_prior(prior, choose_start(prior, double(), NULL, call), control, 1e-3)
  check_proper_solution(solution, prior, FALSE, call)
  draws <- sample_solution(solution, prior$space, prior$domain, control)
  warn_if_unconverged(draws$sampling, call)
  theta <- get_posterior_parameters(draws)
  structure(as.data.frame(theta[sample.int(nrow(theta), nsim), , drop = FALSE]), seed = seed)
}
