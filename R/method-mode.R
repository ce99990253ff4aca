#' The posterior mode of a model's parameters
#'
#' The point at which the posterior density of the parameters, as [coef()][coef.bayesieve_fit] names
#' them, is highest. For a generalised linear model with its canonical link, the mode of the
#' coefficients under Jeffreys' prior is Firth's (1993) estimate. Under a sieve prior it is the most
#' probable member.
#'
#' @param fit A fit from [bayes_density()] under a prior on a family's parameters.
#' @returns A named vector. A density that has no maximum inside the space is an error.
#' @references Firth, D. (1993). Bias reduction of maximum likelihood estimates. *Biometrika*, 80,
#'   27--38.
#' @examples
#' find_posterior_mode(bayes_density(am ~ wt, mtcars, jeffreys_prior(binomial())))
#' find_posterior_mode(bayes_density(precip, jeffreys_prior("gamma")))
#' @export
find_posterior_mode <- function(fit) {
  fit <- validate_parameter_fit(fit)
  posterior <- fit$posterior
  weighted <- get_weighted_parameters(posterior)
  mode <- if (is_regression_posterior(posterior)) {
    posterior$mode
  } else if (!is.null(posterior[["space"]]) && inherits(fit$prior, "bayesieve_parameter_prior")) {
    search_family_mode(fit)
  } else if (!is.null(weighted)) {
    weighted$theta[which.max(weighted$weights), ]
  } else {
    raise_error("{.arg fit} must be a whole fit under a prior on parameters.")
  }
  if (is.null(mode)) {
    raise_error(c(
      "The posterior density has no maximum inside the parameters' ranges.",
      i = "Use {.code coef(fit, \"median\")}."
    ))
  }
  mode
}

# From the best of some draws. NULL if the search fails.
search_family_mode <- function(fit) {
  space <- fit$posterior$space
  family <- space$family
  terms <- build_family_terms(family, restore_observations(fit))
  log_likelihood <- build_family_log_likelihood(family, terms, get_thread_count(fit))
  transform <- build_unconstrained_transform(space)
  density <- build_exact_target(fit$prior, \(theta) fit$power * log_likelihood(theta))
  target <- function(z) density(z) - transform$constrain(z)$log_jacobian
  z <- transform$unconstrain(subsample_rows(get_posterior_parameters(fit$posterior), 100))
  scales <- pmax(apply(z, 2, stats::mad), 1e-8, na.rm = TRUE) / 4
  mode <- find_mode(target, z[which.max(target(z)), ], scales)
  if (!mode$converged) {
    return(NULL)
  }
  # The search stops within a small fraction of an sd.
  locate <- function(scores) unwhiten_points(mode, rbind(scores))
  scores <- stats::optim(
    0 * scales, \(x) -target(locate(x)), method = "BFGS", control = list(reltol = 1e-14)
  )$par
  transform$constrain(locate(scores))$theta[1, ]
}
