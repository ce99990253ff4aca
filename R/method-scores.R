#' The evidence of a fit
#'
#' The log of \eqn{\int \prod_i f(x_i)^{\mathrm{power}} \, d\Pi(f)}{the integral of
#' prod f(x_i)^power over the prior}. At power one that is the marginal likelihood. It compares
#' priors on the same data at the same power. To compare powers, use [loo()][loo.bayesieve_fit].
#'
#' Trees, histograms, enumerated sieves and most parametric fits have it with no Monte Carlo error.
#' For the mixture and the series it is found by annealed importance sampling, which takes many
#' times as long as the fit. The runs lengthen until their weights agree, and are then repeated
#' until `se` is reached. A warning says if a limit on the runs was reached first. The same call
#' gives the same result.
#'
#' A censored observation contributes its probability, and a rounded one its probability over the
#' width of its interval. The likelihood is corrected for binning, with the correction evaluated at
#' the estimate. A scale or transformation that the prior took from the data is treated as fixed.
#'
#' With a `period`, or with separate probabilities for some counts, part of the likelihood is
#' evaluated at the estimate, and `se` omits the error of that approximation.
#'
#' @inheritParams density_draws
#' @param se The standard error to aim for.
#' @returns A number, with attributes `se` and `power`.
#' @examples
#' log_evidence(bayes_density(women$weight, power = 1))
#' @export
log_evidence <- function(fit, se = 0.1) {
  if (is_conditional_fit(fit) || is_joint_fit(fit)) {
    raise_error("A fit of a table or with covariates has no evidence. Use {.fn loo}.")
  }
  fit <- validate_fit(fit)
  check_positive(se)
  check_capabilities(fit$prior, "evidence", environment())
  if (fit$power == 0) {
    return(structure(0, se = 0, power = 0))
  }
  evidence <- compute_fit_evidence(fit, se)
  structure(evidence$value, se = evidence$se, power = fit$power)
}

compute_fit_evidence <- function(fit, se) {
  observations <- apply_row_probabilities(restore_observations(fit), fit$atoms$continuous_shares)
  evidence <- compute_log_evidence(
    fit$posterior, fit$prior, observations, fit$power, se, get_thread_count(fit)
  )
  atoms <- compute_atom_log_evidence(observations, fit$power, fit$posterior)
  list(value = evidence$value + atoms$value, se = sqrt(evidence$se^2 + atoms$se^2))
}
