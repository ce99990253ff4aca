#' Estimates with credible bands
#'
#' The posterior mean of a curve, with a band. It uses the fit's stored draws, and samples no new
#' ones. Where the mean has a closed form or a quadrature, the estimate is that and not the draws'
#' mean.
#'
#' A pointwise band is the central interval at each point. A simultaneous band contains the curve at
#' all of `newdata` at once with probability `level`. It is the envelope of the drawn curves, less
#' the most extreme by rank.
#'
#' The mean of the drawn hazards can be infinite, so the hazard's estimate is the mean density over
#' the mean survival function. The cumulative hazard is minus the log of the survival function, for
#' atoms and counts too. The quantile's estimate is the median of the drawn quantiles, which in the
#' far tails differs from [qpredictive()].
#'
#' No estimate lies outside its band. In a gap or a far tail a few draws can carry the mean beyond
#' the central interval. The band then extends to it, so the estimate is the same at any `level`.
#'
#' For a discrete fit the density is a probability, and the default points are whole numbers. With a
#' `period` the density repeats beyond the support, and the cdf starts at its lower bound.
#'
#' @param object A fit from [bayes_density()].
#' @param newdata Points, or probabilities if `type` is `"quantile"`. The default is 512 points over
#'   the range that [plot()][plot.bayesieve_fit] shows, or the percentiles. The 512 are evenly
#'   spaced unless that would miss a narrow peak.
#' @param type The curve.
#' @param level The band's posterior probability.
#' @param band The kind of band.
#' @param ... Must be empty.
#' @returns A data frame with columns `x`, `estimate`, `lower` and `upper`. The last two are `NA`
#'   if `band` is `"none"`. A fit to censored or truncated data has a fifth, `beyond_data`. It is
#'   `TRUE` where the point, or the estimated quantile, lies beyond the last follow-up, a detection
#'   limit or a truncation limit. The result there depends on the prior, however large the sample.
#' @examples
#' fit <- bayes_density(faithful$eruptions)
#' predict(fit, c(2, 3, 4))
#' predict(fit, c(2, 3, 4), type = "cdf", band = "simultaneous")
#' predict(fit, c(0.1, 0.9), type = "quantile", level = 0.8)
#' @export
predict.bayesieve_fit <- function(object, newdata = NULL,
                                  type = c(
                                    "density", "cdf", "quantile", "survival", "hazard",
                                    "cumulative_hazard"
                                  ),
                                  level = 0.95, band = c("pointwise", "simultaneous", "none"),
                                  ...) {
  rlang::check_dots_empty()
  fit <- validate_fit(object)
  type <- rlang::arg_match(type)
  band <- rlang::arg_match(band)
  check_level(level)
  x <- if (type == "quantile") {
    as_probabilities(newdata %||% (1:99 / 100), "newdata")
  } else {
    as_numbers(newdata %||% build_fit_grid(fit), fit$unit, "newdata")
  }
  curve <- handle_corrupt_fit(predict_curve(fit, x, type, level, band), fit)
  if (has_data_limits(fit)) {
    curve$beyond_data <- is_beyond_data(fit, if (type == "quantile") curve$estimate else x)
  }
  apply_curve_unit(curve, type, fit$unit)
}

apply_curve_unit <- function(curve, type, unit) {
  columns <- if (type == "quantile") 2:4 else 1
  curve[columns] <- lapply(curve[columns], apply_unit, unit)
  curve
}

predict_curve <- function(fit, x, type, level, band) {
  if (band == "none" && type != "quantile") {
    curve <- cbind(compute_mean_curve(fit, x, type), matrix(NA_real_, length(x), 2))
  } else {
    curve <- summarise_curves(fit, x, type, level, band)
    has_exact_mean <- type != "quantile" && !is.null(get_exact_mean(fit$posterior))
    if (has_exact_mean || endsWith(type, "hazard")) {
      curve[, 1] <- compute_mean_curve(fit, x, type)
    }
  }
  limits <- switch(type,
    quantile = get_support(fit$domain),
    cdf = ,
    survival = 0:1,
    c(0, Inf)
  )
  curve <- clamp_values(curve, limits)
  estimate <- curve[, 1]
  data.frame(x, estimate, lower = pmin(curve[, 2], estimate), upper = pmax(curve[, 3], estimate))
}

compute_mean_curve <- function(fit, x, type) {
  if (type == "cumulative_hazard") {
    return(-log(evaluate_predictive(fit, x, "survival")))
  }
  if (type != "hazard") {
    return(evaluate_predictive(fit, x, type))
  }
  survival <- evaluate_predictive(fit, x, "survival")
  compute_hazard(fit$domain, evaluate_predictive(fit, x, "density"), survival)
}

#' Drawn densities
#'
#' Evaluates each density that was drawn from the posterior.
#'
#' @param fit A fit from [bayes_density()].
#' @param x The points at which to evaluate, or for a joint fit a table of rows. The result may hold
#'   at most \eqn{2^{28}} numbers.
#' @returns A matrix with a row for each draw, chain after chain, and a column for each point.
#' @examples
#' fit <- bayes_density(faithful$eruptions)
#' draws <- density_draws(fit, c(2, 4.4))
#'
#' # The posterior probability that the density is higher at 4.4 than at 2
#' mean(draws[, 2] > draws[, 1])
#' @export
density_draws <- function(fit, x) {
  fit <- if (is_joint_fit(fit)) validate_joint_fit(fit) else validate_fit(fit)
  x <- if (is_joint_fit(fit)) parse_joint_rows(x, fit) else as_numbers(x, fit$unit)
  hint <- "Ask for fewer points of {.arg x} at a time, or use {.fn predict} for a band."
  check_memory(as.double(get_draw_count(fit$posterior)) * NROW(x), hint, environment())
  if (is_joint_fit(fit)) {
    return(build_joint_evaluator(fit, x, "x")(seq_len(nrow(x))))
  }
  evaluate_fit(fit, x, "density")
}

#' Posterior mean and sd of the density
#'
#' Both are in closed form for a [polya_tree()] with `a` given, and the mean is for any tree or
#' histogram. Otherwise they are those of the draws.
#'
#' @inheritParams density_draws
#' @param x The points at which to evaluate.
#' @returns A data frame with columns `x`, `mean` and `sd`.
#' @examples
#' fit <- bayes_density(c(0.1, 0.12, 0.35, 0.8), polya_tree(function(k) k^3), support = c(0, 1))
#' density_moments(fit, c(0.1, 0.5))
#' @export
density_moments <- function(fit, x) {
  fit <- validate_fit(fit)
  x <- as_numbers(x, fit$unit)
  mean <- evaluate_predictive(fit, x, "density")
  inside <- which(is.finite(x) & mean > 0)
  mean_square <- compute_exact_mean_square(fit$posterior, x[inside])
  variance <- if (is.null(mean_square)) {
    unlist(lapply(build_point_chunks(fit, inside), function(chunk) {
      apply(evaluate_fit(fit, x[inside[chunk]], "density"), 2, stats::var)
    }))
  } else {
    pmax(mean_square * mean(fit$atoms$continuous_probability^2) - mean[inside]^2, 0)
  }
  data.frame(x = apply_unit(x, fit$unit), mean, sd = replace(mean, inside, sqrt(variance)))
}
