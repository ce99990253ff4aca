#' The parameters of a fit
#'
#' The posterior mean or median, covariance and central intervals of a prior's own parameters, and
#' their draws, or those of a regression's coefficients.
#' For a family with up to three parameters the summaries come from the quadrature,
#' with no Monte Carlo error. There a moment that does not exist is `NA`, with a warning.
#'
#' A mean that a few draws carry outside the 95% interval is replaced by the nearest limit.
#'
#' @inheritParams predict.bayesieve_fit
#' @inheritParams density_draws
#' @param type The summary of each parameter.
#' @param parm The names or indices of the parameters. The default is all.
#' @param level The intervals' posterior probability.
#' @param ... Not used.
#' @returns A named vector; a matrix; a matrix with a row for each parameter; and from
#'   `parameter_draws()` a data frame with a row for each draw, chain after chain.
#' @examples
#' fit <- bayes_density(rivers, jeffreys_prior("lnorm"))
#' coef(fit)
#' vcov(fit)
#' confint(fit, "sdlog", level = 0.9)
#' plot(parameter_draws(fit))
#' @importFrom stats coef confint vcov
#' @export
coef.bayesieve_fit <- function(object, type = c("mean", "median"), ...) {
  fit <- validate_parameter_fit(object)
  type <- rlang::arg_match(type)
  switch(type,
    mean = clamp_to_intervals(
      compute_parameter_moments(fit, 1, environment())$mean,
      compute_parameter_quantiles(fit, c(0.025, 0.975))
    ),
    median = compute_parameter_quantiles(fit, 0.5)[, 1]
  )
}

#' @rdname coef.bayesieve_fit
#' @export
vcov.bayesieve_fit <- function(object, ...) {
  fit <- validate_parameter_fit(object)
  compute_parameter_moments(fit, 2)$covariance
}

#' @rdname coef.bayesieve_fit
#' @export
confint.bayesieve_fit <- function(object, parm, level = 0.95, ...) {
  fit <- validate_parameter_fit(object)
  check_level(level)
  p <- (1 + c(-level, level)) / 2
  limits <- compute_parameter_quantiles(fit, p)
  colnames(limits) <- paste(format(100 * p, trim = TRUE, scientific = FALSE, digits = 3), "%")
  if (missing(parm)) {
    return(limits)
  }
  if (is.character(parm)) check_parameter_names(parm, rownames(limits), environment())
  limits[parm, , drop = FALSE]
}

#' @rdname coef.bayesieve_fit
#' @export
parameter_draws <- function(fit) {
  fit <- validate_parameter_fit(fit)
  as.data.frame(get_fit_parameters(fit), optional = TRUE)
}

#' @rdname comb_prior
#' @export
comb_probability <- function(fit, log = FALSE) {
  fit <- validate_fit(fit)
  check_flag(log)
  check_class(fit$prior, "bayesieve_comb_prior", "comb_prior()", "fit$prior")
  log_probability <- get_log_comb_probability(fit$posterior)
  if (log) log_probability else exp(log_probability)
}

# A row for each parameter, and a column for each of `p`.
compute_parameter_quantiles <- function(fit, p) {
  quantiles <- compute_column_quantiles(get_fit_parameters(fit), p)
  marginals <- compute_exact_marginals(fit$posterior)
  for (name in names(marginals)) quantiles[name, ] <- marginals[[name]]$quantile(p)
  quantiles
}

compute_column_quantiles <- function(draws, p) {
  quantiles <- vapply(seq_len(ncol(draws)), \(j) stats::quantile(draws[, j], p, na.rm = TRUE), p)
  matrix(quantiles, ncol(draws), length(p), byrow = TRUE, dimnames = list(colnames(draws), NULL))
}

# `order` is the highest moment that the caller needs.
compute_parameter_moments <- function(fit, order, call = caller_env()) {
  draws <- get_fit_parameters(fit)
  moments <- list(mean = colMeans(draws), covariance = stats::cov(draws))
  weighted <- get_weighted_parameters(fit$posterior)
  if (is.null(weighted)) {
    return(moments)
  }
  exact <- stats::cov.wt(weighted$theta, weighted$weights, method = "ML")
  names <- colnames(weighted$theta)
  moments$mean[names] <- exact$center
  moments$covariance[names, names] <- exact$cov
  undefined <- if (weighted$is_quadrature) names[is_moment_undefined(weighted, order)]
  if (length(undefined) > 0) {
    cli::cli_warn(c(
      "The posterior of {.val {undefined}} has no {c('mean', 'variance')[order]}, as its tail is
       too heavy.",
      i = "{.fn confint} and {.code coef(fit, \"median\")} do not need one."
    ), call = call, class = "bayesieve_undefined")
    moments$mean[undefined] <- NA
    moments$covariance[undefined, ] <- moments$covariance[, undefined] <- NA
  }
  moments
}

# A moment counts as infinite if the outermost millionth of the mass contributes 5% of it.
is_moment_undefined <- function(weighted, order) {
  weights <- weighted$weights
  apply(weighted$theta, 2, function(values) {
    distance <- abs(values - values[which.max(weights)])
    index <- order(-distance)
    terms <- (weights * distance^order)[index]
    sum(terms[cumsum(weights[index]) < 1e-6]) > 0.05 * sum(terms)
  })
}

# The nearest value to each estimate in its row of `limits`. A limit that is NA has no effect.
clamp_to_intervals <- function(estimates, limits) {
  index <- which(estimates < limits[, 1] | estimates > limits[, 2])
  replace(estimates, index, pmin(pmax(estimates, limits[, 1]), limits[, 2])[index])
}
