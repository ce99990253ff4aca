#' Plot a parametric regression
#'
#' `type = "coefficients"` shows each coefficient's posterior median, with its central 50% interval
#' and a wider one. It leaves out the intercepts and the parameters that have no covariates, unless
#' nothing else remains. Every other type is that of [plot.bayesieve_conditional_fit()].
#'
#' @inheritParams summary.bayesieve_regression_fit
#' @param type What to show. The coefficients are the default for a multinomial response, and
#'   for a binomial one with no numeric covariate.
#' @param level The probability of the wider interval, or of a band.
#' @param ... For the coefficients, passed to [plot()], and unused by `autoplot()`. Otherwise passed
#'   to [plot.bayesieve_conditional_fit()].
#' @returns `plot()` gives what it drew as a data frame, invisibly. `autoplot()` gives a ggplot.
#' @examples
#' fit <- bayes_density(am ~ wt + qsec, mtcars, jeffreys_prior(binomial()))
#' plot(fit)
#' plot(fit, "coefficients")
#' @export
plot.bayesieve_regression_fit <- function(x, type = NULL, ..., level = 0.95) {
  if (!is_coefficient_plot(x, type)) {
    return(plot.bayesieve_conditional_fit(x, type, ..., level = level))
  }
  rows <- build_coefficient_spec(validate_conditional_fit(x), level)
  y <- as.integer(rows$term)
  label_width <- max(graphics::strwidth(rows$term, "inches")) + 0.4
  withr::local_par(mai = replace(graphics::par("mai"), 2, label_width))
  defaults <- list(type = "n", xlab = "Coefficient", ylab = "", yaxt = "n", bty = "l")
  corners <- list(x = range(rows$lower, rows$upper, 0), y = range(y) + c(-0.5, 0.5))
  plot_with_defaults(graphics::plot, list(corners), defaults, ...)
  graphics::axis(2, y, rows$term, las = 1)
  graphics::abline(v = 0, col = "grey60")
  graphics::segments(rows$lower, y, rows$upper, col = fit_colour)
  graphics::segments(rows$inner_lower, y, rows$inner_upper, col = fit_colour, lwd = 4)
  graphics::points(rows$estimate, y, pch = 21, col = fit_colour, bg = "white")
  invisible(rows)
}

is_coefficient_plot <- function(fit, type) {
  is_default <- is_multinomial_family(fit$posterior$family) ||
    (!is.null(fit$trials) && length(list_numeric_variables(fit)) == 0)
  if (is.null(type)) is_default else identical(type, "coefficients")
}

build_coefficient_spec <- function(fit, level, call = caller_env()) {
  check_level(level, call = call)
  draws <- fit$posterior$parameters
  names <- colnames(draws)
  is_slope <- !endsWith(names, "(Intercept)") & !names %in% fit$posterior$constant_names
  if (any(is_slope)) names <- names[is_slope]
  p <- c(
    estimate = 0.5, lower = (1 - level) / 2, upper = (1 + level) / 2, inner_lower = 0.25,
    inner_upper = 0.75
  )
  quantiles <- compute_column_quantiles(draws[, names, drop = FALSE], p)
  data.frame(term = factor(names, rev(names)), `dimnames<-`(quantiles, list(NULL, names(p))))
}

#' @rdname plot.bayesieve_regression_fit
#' @exportS3Method ggplot2::autoplot
autoplot.bayesieve_regression_fit <- function(object, type = NULL, ..., level = 0.95) {
  if (!is_coefficient_plot(object, type)) {
    return(autoplot.bayesieve_conditional_fit(object, type, ..., level = level))
  }
  rows <- build_coefficient_spec(validate_conditional_fit(object), level)
  inner <- ggplot2::aes(xmin = .data$inner_lower, xmax = .data$inner_upper)
  ggplot2::ggplot(rows, ggplot2::aes(.data$estimate, .data$term)) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey60") +
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$lower, xmax = .data$upper), colour = fit_colour
    ) +
    ggplot2::geom_linerange(inner, colour = fit_colour, linewidth = 1.5) +
    ggplot2::geom_point(shape = 21, colour = fit_colour, fill = "white", size = 2) +
    ggplot2::labs(x = "Coefficient", y = NULL)
}
