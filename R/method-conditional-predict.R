#' Estimates given covariates
#'
#' Gives the curves of [predict()][predict.bayesieve_fit] for each row of `newdata`. A simultaneous
#' band holds for each row's own curve. [dpredictive()] gives the density of each row's response.
#'
#' @inheritParams predict.bayesieve_fit
#' @param object A fit from [bayes_density.formula()] with covariates.
#' @param newdata A data frame of covariates. The default has a row for each group, with any other
#'   variables at their medians.
#' @param at Responses, or probabilities if `type` is `"quantile"`. The default is 128 responses
#'   over the range of the estimates, or the probabilities 0.05, 0.25, 0.5, 0.75 and 0.95.
#' @returns A data frame with a row for each row of `newdata` and each value of `at`, which varies
#'   fastest. Its columns are the covariates, `at`, `estimate`, `lower` and `upper`. A covariate
#'   with one of those names gets the suffix `.1`. A missing covariate gives `NA`.
#' @examples
#' fit <- bayes_density(dist ~ speed, cars)
#' predict(fit, data.frame(speed = c(10, 20)), "quantile", at = c(0.5, 0.95))
#' predict(fit, data.frame(speed = 15), "survival", at = 60)
#' @export
predict.bayesieve_conditional_fit <- function(object, newdata = NULL,
                                              type = c(
                                                "density", "cdf", "quantile", "survival", "hazard",
                                                "cumulative_hazard"
                                              ),
                                              level = 0.95,
                                              band = c("pointwise", "simultaneous", "none"),
                                              at = NULL, ...) {
  rlang::check_dots_empty()
  fit <- validate_conditional_fit(object)
  type <- rlang::arg_match(type)
  band <- rlang::arg_match(band)
  check_level(level)
  newdata <- newdata %||% list_reference_rows(fit)
  covariates <- parse_new_covariates(newdata, fit)
  complete <- which(!find_incomplete_rows(covariates))
  covariates <- vec_slice(covariates, complete)
  if ((is.character(at) || is.factor(at)) && is_multinomial_family(fit$posterior$family)) {
    at <- parse_categories(at, fit$arguments$response_levels, environment())
  }
  x <- if (type == "quantile") {
    as_probabilities(at %||% c(0.05, 0.25, 0.5, 0.75, 0.95), "at")
  } else {
    as_numbers(at %||% build_conditional_grid(fit, covariates), fit$unit, "at")
  }
  curves <- rep(list(matrix(NA_real_, length(x), 3)), nrow(newdata))
  curves[complete] <- map_conditionals(fit, covariates, function(conditional) {
    as.matrix(predict_curve(conditional, x, type, level, band)[2:4])
  })
  values <- do.call(rbind, c(list(matrix(0, 0, 3)), curves))
  results <- new_table(
    at = rep(x, nrow(newdata)), estimate = unname(values[, 1]), lower = unname(values[, 2]),
    upper = unname(values[, 3])
  )
  data <- vctrs::vec_rep_each(select_variables(newdata, fit), length(x))
  bind_covariates(data, apply_curve_unit(results, type, fit$unit))
}

# The range of the plots of a few rows of `covariates`.
choose_conditional_range <- function(fit, covariates, choose_range = choose_fit_range) {
  rows <- subsample_rows(vctrs::vec_unique(covariates), 24)
  range(unlist(map_conditionals(fit, rows, choose_range, NULL)))
}

build_conditional_grid <- function(fit, covariates) {
  if (nrow(covariates) == 0) {
    return(double())
  }
  limits <- choose_conditional_range(fit, covariates)
  if (is_integer_domain(fit$domain)) {
    list_integers(limits, 128)
  } else {
    seq(limits[1], limits[2], length.out = 128)
  }
}
