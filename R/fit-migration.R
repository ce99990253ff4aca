#' Convert a saved fit to the current format
#'
#' Every function accepts a fit that an earlier release saved, and reads the same posterior from it.
#' It converts the fit on each call. `migrate_fit()` does so once, which saves that time.
#'
#' @param fit A fit from [bayes_density()], of this or any earlier release.
#' @returns The fit in the current format. A fit from a later release is an error.
#' @examples
#' path <- tempfile(fileext = ".rds")
#' saveRDS(bayes_density(precip), path)
#' migrate_fit(readRDS(path))
#' @export
migrate_fit <- function(fit) {
  if (is_joint_fit(fit)) {
    return(validate_joint_fit(fit))
  }
  if (is_conditional_fit(fit)) validate_conditional_fit(fit) else validate_fit(fit)
}

# Every function that takes a fit from the user calls this first, and uses its result.
validate_fit <- function(fit, arg = caller_arg(fit), call = caller_env()) {
  if (is_conditional_fit(fit)) {
    raise_error(c(
      "{.arg {arg}} has covariates, and this needs a fit of one variable.",
      i = "Choose their values with {.fn get_conditional}."
    ), call)
  }
  if (is_joint_fit(fit)) {
    raise_error(c(
      "{.arg {arg}} is the fit of a table, and this needs a fit of one numeric variable.",
      i = "Choose one with {.fn get_marginal} or {.fn get_conditional}."
    ), call)
  }
  check_class(fit, "bayesieve_fit", "bayes_density()", arg, call)
  if (identical(fit$format, fit_format)) {
    return(fit)
  }
  check_fit_format(fit, arg, call)
  steps <- list(migrate_format_1, migrate_format_2, migrate_format_3, migrate_format_4)
  handle_corrupt_fit(Reduce(\(fit, step) step(fit), steps[fit$format:length(steps)], fit), fit)
}

# Format 5 only adds fields: the `aggregation` of a database's rows, a mixture's `max_z_score`, and
# the family of a multinomial regression.
migrate_format_4 <- function(fit) {
  replace(fit, "format", 5L)
}

is_conditional_fit <- function(fit) {
  inherits(fit, "bayesieve_conditional_fit")
}

# As validate_fit(), for a fit with covariates. Those start at format 4.
validate_conditional_fit <- function(fit, arg = caller_arg(fit), call = caller_env()) {
  check_class(fit, "bayesieve_conditional_fit", "bayes_density() with covariates", arg, call)
  check_fit_format(fit, arg, call)
  migrate_format_4(fit)
}

# As validate_fit(), but a parametric regression is valid too.
validate_parameter_fit <- function(fit, arg = caller_arg(fit), call = caller_env()) {
  is_regression <- inherits(fit, "bayesieve_regression_fit")
  if (is_regression) validate_conditional_fit(fit, arg, call) else validate_fit(fit, arg, call)
}

is_joint_fit <- function(fit) {
  inherits(fit, "bayesieve_joint_fit")
}

# As validate_fit(), for the fit of a table. Those start at format 4.
validate_joint_fit <- function(fit, arg = caller_arg(fit), call = caller_env()) {
  check_class(fit, "bayesieve_joint_fit", "bayes_density() on several columns", arg, call)
  check_fit_format(fit, arg, call)
  migrate_format_4(fit)
}

check_fit_format <- function(fit, arg, call) {
  if (!is.integer(fit$format) || !isTRUE(fit$format %in% seq_len(fit_format))) {
    raise_error(c(
      "{.arg {arg}} is in a format that this version of bayesieve cannot read.",
      i = "It is corrupt, or comes from a later version. Update bayesieve, or fit again."
    ), call)
  }
}

# A prior may have been taken from a saved fit. Those of format 1 have no domain.
validate_prior <- function(prior, arg = caller_arg(prior), call = caller_env(),
                           class = "bayesieve_prior", example = "dirichlet_mixture()") {
  check_class(prior, class, paste("a function such as", example), arg, call)
  if (is.null(prior[["domain"]])) migrate_prior(migrate_closures(prior)) else prior
}
