#' Read a parametric regression
#'
#' `summary()` and `tidy()` give the coefficients. `predict()` gives the main parameter at each row,
#' or any curve that it gives for [other fits with covariates][predict.bayesieve_conditional_fit].
#' For a binomial response those curves are for one trial. [coef()][coef.bayesieve_fit] and related
#' functions, [find_posterior_mode()], `as_draws()`, [get_conditional()], [compare_groups()], and
#' [residuals()][residuals.bayesieve_conditional_fit] with its related functions take the fit too.
#'
#' @param object,x A fit from [bayes_density.formula()] under a prior on parameters.
#' @param newdata A data frame of covariates. For `"response"` and `"link"` the default is the
#'   fitted rows.
#' @param type `"response"` is the parameter that the main formula drives, such as a mean or a
#'   probability, and `"link"` is its linear predictor.
#' @param level,conf.level The probability of each interval.
#' @param ... For `predict()`, the `band` and `at` of a curve.
#' @returns `summary()` has a data frame of `coefficients`, with each one's posterior median, sd,
#'   interval and `probability` of being positive. `tidy()` gives those under broom's names.
#'   `predict()` gives the covariates, and the posterior mean and interval.
#' @examples
#' fit <- bayes_density(am ~ wt, mtcars, jeffreys_prior(binomial()))
#' summary(fit)
#' predict(fit, data.frame(wt = 2:4), "response")
#' @export
summary.bayesieve_regression_fit <- function(object, level = 0.95, ...) {
  rlang::check_dots_empty()
  fit <- validate_conditional_fit(object)
  check_level(level)
  draws <- fit$posterior$parameters
  rows <- as_summary_rows(compute_column_quantiles(draws, list_summary_probabilities(level)))
  rows$sd <- unname(apply(draws, 2, stats::sd))
  rows$probability <- unname(colMeans(draws > 0))
  structure(class = "bayesieve_regression_summary", list(
    name = describe_formula(fit), fields = describe_fit(fit), level = level, coefficients = rows
  ))
}

#' @export
print.bayesieve_regression_summary <- function(x, ...) {
  write_summary_header(x)
  rows <- x$coefficients
  text <- cbind(
    t(apply(as.matrix(rows[2:4]), 1, format_interval)), sprintf("%.3f", rows$probability)
  )
  dimnames(text) <- list(paste0("  ", rows$term), c("estimate", "lower", "upper", "P(> 0)"))
  print(text, quote = FALSE, right = TRUE)
  invisible(x)
}

#' @rdname summary.bayesieve_regression_fit
#' @exportS3Method generics::tidy
tidy.bayesieve_regression_fit <- function(x, conf.level = 0.95, ...) {
  rows <- summary(x, conf.level)$coefficients[c("term", "estimate", "sd", "lower", "upper")]
  stats::setNames(rows, c("term", "estimate", "std.error", "conf.low", "conf.high"))
}

#' @rdname summary.bayesieve_regression_fit
#' @export
predict.bayesieve_regression_fit <- function(object, newdata = NULL, type = "density",
                                             level = 0.95, ...) {
  if (!rlang::is_string(type, c("response", "link"))) {
    return(predict.bayesieve_conditional_fit(object, newdata, type, level, ...))
  }
  rlang::check_dots_empty()
  fit <- validate_conditional_fit(object)
  check_level(level)
  if (is_multinomial_family(fit$posterior$family)) {
    raise_error(c(
      "A multinomial has no single {type}.",
      i = "{.code type = \"density\"} gives the probability of each category."
    ))
  }
  if (is.null(newdata)) check_has_rows(fit, "`predict()` without `newdata`")
  covariates <- if (is.null(newdata)) fit$covariates else parse_new_covariates(newdata, fit)
  data <- if (is.null(newdata)) fit$data else select_variables(newdata, fit)
  bind_covariates(data, summarise_main_parameter(fit, covariates, level, type == "link"))
}

#' @export
coef.bayesieve_regression_fit <- function(object, ...) coef.bayesieve_fit(object, ...)

#' @export
vcov.bayesieve_regression_fit <- function(object, ...) vcov.bayesieve_fit(object, ...)

#' @export
confint.bayesieve_regression_fit <- function(object, parm, level = 0.95, ...) {
  confint.bayesieve_fit(object, parm, level)
}

#' @exportS3Method posterior::as_draws
as_draws.bayesieve_regression_fit <- function(x, ...) {
  posterior <- validate_conditional_fit(x)$posterior
  posterior::as_draws_array(split_chains(posterior$parameters, posterior$sampling))
}

#' @exportS3Method coda::as.mcmc.list
as.mcmc.list.bayesieve_regression_fit <- function(x, ...) {
  posterior <- validate_conditional_fit(x)$posterior
  convert_to_mcmc_list(split_chains(posterior$parameters, posterior$sampling), posterior$sampling)
}
