#' Summarise a fit with covariates
#'
#' `print()` states how the data were read and fitted. `summary()` and `tidy()` give the mean, sd
#' and quartiles of the response at some values of the covariates.
#'
#' @param x,object A fit from [bayes_density.formula()] with covariates.
#' @param newdata A data frame of covariates. The default has a row for each group. The first
#'   numeric variable is then at its 0.1, 0.5 and 0.9 quantiles, and any others at their medians.
#' @param level,conf.level The intervals' posterior probability.
#' @param ... Must be empty, except in `print()` and `tidy()`.
#' @returns `summary()` returns a list whose `features` has the covariates, `term`, the posterior
#'   median `estimate`, `lower` and `upper`. `tidy()` returns that table, with `conf.low` and
#'   `conf.high`. A moment that may not exist is `NA`.
#' @examples
#' summary(bayes_density(len ~ supp, ToothGrowth))
#' @export
summary.bayesieve_conditional_fit <- function(object, newdata = NULL, level = 0.95, ...) {
  rlang::check_dots_empty()
  fit <- validate_conditional_fit(object)
  check_level(level)
  variables <- fit$data[utils::head(list_numeric_variables(fit), 1)]
  newdata <- newdata %||% list_reference_rows(fit, lapply(variables, function(values) {
    unique(select_quantiles(values, c(0.1, 0.5, 0.9)))
  }))
  covariates <- parse_complete_covariates(newdata, fit, environment())
  if (nrow(covariates) == 0) raise_error("{.arg newdata} has no rows.")
  p <- list_summary_probabilities(level)
  features <- vec_rbind(!!!map_conditionals(fit, covariates, function(conditional) {
    as_summary_rows(compute_column_quantiles(compute_feature_draws(conditional)[, 1:5], p))
  }))
  data <- vctrs::vec_rep_each(select_variables(newdata, fit), 5)
  structure(class = "bayesieve_conditional_summary", list(
    name = describe_formula(fit), fields = describe_fit(fit), level = level, unit = fit$unit,
    features = bind_covariates(data, features), labels = format_covariate_rows(data)
  ))
}

describe_formula <- function(fit) {
  labels <- attr(fit$terms, "term.labels")
  if (length(labels) == 0) fit$name else paste(fit$name, "given", toString(labels, 60))
}

#' @rdname summary.bayesieve_conditional_fit
#' @export
print.bayesieve_conditional_fit <- function(x, ...) {
  fit <- validate_conditional_fit(x)
  write_fit_header(describe_formula(fit), describe_fit(fit))
  invisible(x)
}

#' @export
print.bayesieve_conditional_summary <- function(x, ...) {
  write_summary_header(x)
  features <- x$features
  is_shown <- features$term %in% c("mean", "sd", "median")
  values <- as.matrix(features[is_shown, c("estimate", "lower", "upper")])
  text <- t(apply(values, 1, format_interval))
  if (is_date_unit(x$unit)) {
    is_location <- features$term[is_shown] != "sd"
    text[is_location, ] <- format_value(values[is_location, ], x$unit)
  }
  cells <- sprintf("%s (%s, %s)", text[, 1], text[, 2], text[, 3])
  table <- matrix(replace(cells, is.na(values[, 1]), "may not exist"), ncol = 3, byrow = TRUE)
  labels <- x$labels[features$term == "mean"]
  dimnames(table) <- list(paste0("  ", labels), c("mean", "sd", "median"))
  print(table[, c(3, 1, 2), drop = FALSE], quote = FALSE, right = TRUE)
  invisible(x)
}

#' @rdname summary.bayesieve_conditional_fit
#' @exportS3Method generics::tidy
tidy.bayesieve_conditional_fit <- function(x, newdata = NULL, conf.level = 0.95, ...) {
  features <- summary(x, newdata, conf.level)$features
  is_result <- seq_along(features) > ncol(features) - 4
  results <- stats::setNames(features[is_result], c("term", "estimate", "conf.low", "conf.high"))
  bind_covariates(stats::setNames(features[!is_result], names(x$data)), results)
}

#' @export
nobs.bayesieve_conditional_fit <- function(object, ...) {
  validate_conditional_fit(object)$observation_count
}

#' @export
mean.bayesieve_conditional_fit <- function(x, ...) validate_fit(x)

#' @export
median.bayesieve_conditional_fit <- function(x, na.rm = FALSE, ...) validate_fit(x)

#' @export
quantile.bayesieve_conditional_fit <- function(x, ...) validate_fit(x)

#' @exportS3Method posterior::as_draws
as_draws.bayesieve_conditional_fit <- function(x, ...) validate_fit(x)

#' @export
coef.bayesieve_conditional_fit <- function(object, ...) {
  raise_error("Only a parametric regression has coefficients. Use {.fn compare_groups}.")
}
