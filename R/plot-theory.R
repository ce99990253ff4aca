# Base graphics for priors, nets, packing ratios and studies.

#' @rdname prior_density
#' @export
plot.bayesieve_parameter_prior <- function(x, xlim = NULL, ylim = NULL, ...) {
  prior <- validate_parameter_prior(x)
  ranges <- choose_parameter_ranges(prior$space, list(xlim, ylim), environment())
  point_count <- if (length(ranges) == 1) 200 else if (prior$requires_quadrature) 25 else 60
  axes <- lapply(ranges, function(range) range[1] + diff(range) * stats::ppoints(point_count, 0.5))
  points <- expand.grid(axes)
  points$density <- exp(evaluate_log_prior(prior, as.matrix(points), NULL))
  if (length(axes) == 1) {
    max_height <- 1.5 * stats::quantile(points$density, 0.97, na.rm = TRUE)
    defaults <- list(
      type = "l", lwd = 2, col = fit_colour, bty = "l", ylab = "Prior density",
      ylim = ylim %||% c(0, min(max(points$density, na.rm = TRUE), max_height))
    )
    plot_with_defaults(graphics::plot, list(points), defaults, ...)
  } else {
    plot_contours(axes, points$density, ...)
  }
  invisible(points)
}

choose_parameter_ranges <- function(space, limits, call) {
  ranges <- space$ranges
  if (length(ranges) > 2) {
    raise_error(c(
      "A plot shows one or two parameters, not {length(ranges)}.",
      i = "Hold the others at one value in {.fn parameter_space}."
    ), call)
  }
  Map(function(range, limit) {
    limit %||% if (all(is.finite(range))) range else invert_link(c(-2, 1.6), range[1], range[2])$x
  }, ranges, limits[seq_along(ranges)])
}

# The contours enclose equal areas, because a prior may span many orders of magnitude.
plot_contours <- function(axes, density, ...) {
  levels <- unique(signif(stats::quantile(density[density > 0], 1:7 / 8, na.rm = TRUE), 2))
  defaults <- list(levels = levels, col = fit_colour, xlab = names(axes)[1], ylab = names(axes)[2])
  heights <- matrix(replace(density, density == 0, NA), length(axes[[1]]))
  plot_with_defaults(graphics::contour, list(axes[[1]], axes[[2]], heights), defaults, ...)
}

#' @rdname packing_number
#' @param x A net.
#' @param ... Passed to [plot.default()] or [contour()].
#' @export
plot.bayesieve_net <- function(x, ...) {
  space <- attr(x, "space")
  if (!inherits(space, "bayesieve_parameter_space")) {
    raise_error("Only a net of a parameter space can be plotted.")
  }
  plot(jeffreys_prior(space), ...)
  if (ncol(x) == 1) {
    graphics::rug(x[[1]], 0.05, lwd = 1)
  } else {
    graphics::points(x[[1]], x[[2]], pch = 16, cex = clamp_values(15 / sqrt(nrow(x)), c(0.1, 1)))
  }
  invisible(x)
}

#' @rdname epsilon_probability
#' @param x A result of `epsilon_probability()`.
#' @param ... Passed to [plot.default()].
#' @export
plot.bayesieve_packing_ratios <- function(x, ...) {
  spaces <- attr(x, "spaces")
  limit <- if (inherits(spaces[[1]], "bayesieve_parameter_space")) {
    exp(diff(vapply(spaces, function(space) get_log_normaliser(jeffreys_prior(space))$value, 0)))
  }
  x <- x[order(x$eps), ]
  defaults <- list(
    type = "b", log = "x", pch = 16, col = fit_colour, bty = "l", xlab = "eps",
    ylab = "eps-probability", xlim = rev(range(x$eps)), ylim = range(x$lower, x$upper, limit)
  )
  plot_with_defaults(graphics::plot, list(x$eps, x$estimate), defaults, ...)
  render_band(data.frame(x = x$eps, x[c("lower", "upper")]), fit_colour)
  graphics::abline(h = limit, lty = 2)
  invisible(x)
}

#' @rdname consistency_study
#' @param what The measure to plot against the sample size.
#' @export
plot.bayesieve_study <- function(x, what = c("hellinger", "mass", "coverage", "h_alpha"), ...) {
  what <- rlang::arg_match(what)
  means <- summary(x)$means
  curves <- tapply(means[[what]], means[c("n", "power")], mean)
  if (all(is.na(curves))) raise_error("No fit of this study has a value of {.val {what}}.")
  colours <- rep_len(c(fit_colour, "firebrick", "darkgreen", "darkorange", "purple"), ncol(curves))
  labels <- c(
    hellinger = "Hellinger error of the estimate",
    mass = sprintf("Posterior mass beyond %g", attr(x, "eps")),
    coverage = "Coverage of the 95% band", h_alpha = "H_alpha of the estimate"
  )
  is_probability <- what %in% c("mass", "coverage")
  defaults <- list(
    type = "o", pch = 16, lty = 1, lwd = 2, col = colours, log = if (is_probability) "x" else "xy",
    bty = "l", xlab = "Sample size", ylab = labels[[what]],
    ylim = if (is_probability) 0:1 else range(x[[what]][x[[what]] > 0], na.rm = TRUE)
  )
  plot_with_defaults(graphics::matplot, list(as.double(rownames(curves)), curves), defaults, ...)
  power_index <- match(x$power, sort(unique(x$power)))
  graphics::points(x$n, x[[what]], col = set_opacity(colours, 0.35)[power_index])
  if (what == "coverage") graphics::abline(h = 0.95, lty = 2)
  position <- if (what == "mass") "right" else "bottomleft"
  graphics::legend(position, paste("Power", colnames(curves)), col = colours, lwd = 2, bty = "n")
  invisible(means)
}
