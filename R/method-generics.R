#' Quantiles, mean and weights of a fit
#'
#' `quantile()`, `median()` and `mean()` describe the estimate, which is the distribution of a new
#' observation. For intervals, use [summary()][summary.bayesieve_fit]. With a `period` the mean and
#' the median are circular, and the mean is `NA` if it may not exist: see [functional_draws()].
#'
#' @param x,object A fit from [bayes_density()].
#' @param probs Probabilities.
#' @param na.rm Ignored, as the estimate has no missing values.
#' @param names Whether to name the quantiles by their percentages.
#' @param ... Must be empty.
#' @returns Values in the unit of the data. `weights()` gives the weight that was passed for each
#'   row that is not missing, or one for each if none were passed.
#' @examples
#' fit <- bayes_density(precip)
#' quantile(fit, c(0.1, 0.9))
#' c(mean(fit), median(fit))
#' @export
quantile.bayesieve_fit <- function(x, probs = seq(0, 1, 0.25), na.rm = FALSE, names = TRUE, ...) {
  rlang::check_dots_empty()
  fit <- validate_fit(x)
  check_flag(names)
  probs <- as_probabilities(probs)
  quantiles <- qpredictive(probs, fit)
  if (names) names(quantiles) <- names(stats::quantile(0, probs))
  quantiles
}

#' @rdname quantile.bayesieve_fit
#' @importFrom stats median
#' @export
median.bayesieve_fit <- function(x, na.rm = FALSE, ...) {
  rlang::check_dots_empty()
  unname(functional_draws(average_fit(validate_fit(x)), "median"))
}

#' @rdname quantile.bayesieve_fit
#' @export
mean.bayesieve_fit <- function(x, na.rm = FALSE, ...) {
  rlang::check_dots_empty()
  unname(functional_draws(average_fit(validate_fit(x)), "mean"))
}

#' @rdname quantile.bayesieve_fit
#' @importFrom stats weights
#' @export
weights.bayesieve_fit <- function(object, ...) {
  rlang::check_dots_empty()
  fit <- validate_fit(object)
  check_has_rows(fit, "`weights()`")
  rows <- parse_input_rows(fit)
  weights <- parse_weights(fit$arguments[["weights"]], rows$lower, NULL)
  (weights %||% rep(1, length(rows$lower)))[!is.na(rows$lower)]
}
