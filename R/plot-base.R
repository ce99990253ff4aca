#' Plot a fit
#'
#' `plot()` draws the estimate and its credible band, with the data. `lines()` adds a fit to an
#' existing plot.
#'
#' The default range leaves out the far end of a long tail, and a note in the margin then counts
#' the observations beyond it. On a density plot an atom is a dashed spike, labelled with its
#' probability. Right-censored data are shown by their Kaplan-Meier masses, and truncated data are
#' scaled to the estimate's mass between dotted limits. Other intervals are shown if they do not
#' overlap.
#'
#' @param x A fit from [bayes_density()].
#' @param type The curve, as in [predict()][predict.bayesieve_fit], or `"trace"` for each chain's
#'   density at four quantiles, draw by draw, or `"parameters"` for their marginal posteriors.
#' @inheritParams predict.bayesieve_fit
#' @param show_data How to show the data. `"auto"` is a rug under a density, or a histogram if the
#'   data are many, are rounded coarsely or have sampling weights. Behind a cdf or survival function
#'   it is the empirical curve.
#' @param curves How many drawn curves to show.
#' @param col,lwd The colour of the fit, and the width of its line.
#' @param xlim,ylim,xlab,ylab,log As in [plot.default()].
#' @param ... Passed to [plot.default()] by `plot()`, and to [lines()] by `lines()`.
#' @returns The curve and its band, as [predict()][predict.bayesieve_fit] gives them, invisibly.
#' @examples
#' fit <- bayes_density(faithful$eruptions)
#' plot(fit, show_data = "histogram")
#' lines(bayes_density(faithful$eruptions, power = 1), col = "firebrick")
#'
#' plot(fit, curves = 20, band = "none")
#' plot(fit, type = "cdf", band = "simultaneous")
#' plot(fit, type = "trace")
#' @export
plot.bayesieve_fit <- function(x, type = "density", level = 0.95,
                               band = c("pointwise", "simultaneous", "none"),
                               show_data = c("auto", "rug", "histogram", "none"), curves = 0,
                               col = fit_colour, lwd = 2, xlim = NULL, ylim = NULL,
                               xlab = NULL, ylab = NULL, log = "", ...) {
  fit <- validate_fit(x)
  log <- rlang::arg_match0(log, c("", "x", "y", "xy", "yx"))
  type <- rlang::arg_match(type, c(curve_types, "trace", "parameters"))
  if (type == "parameters") {
    return(plot_marginals(fit, level, col, lwd, log, ...))
  }
  if (type == "trace") {
    return(plot_traces(fit, log = log, ...))
  }
  band <- rlang::arg_match(band)
  show_data <- rlang::arg_match(show_data)
  spec <- build_plot_spec(fit, type, level, band, show_data, curves, xlim, log)
  curve <- spec$curve
  if (is_log_axis(log, "y")) spec$ylim <- spec$log_ylim
  render_axes(spec, ylim %||% spec$ylim, xlab %||% spec$xlab, ylab %||% spec$ylab, log = log, ...)
  if (!is.null(spec$histogram)) render_histogram(spec$histogram)
  if (spec$uses_points) render_intervals(curve, col, 5, lend = 1) else render_band(curve, col)
  render_data(spec)
  if (curves > 0) {
    graphics::matlines(curve$x, t(spec$sample_curves), col = set_opacity(col, 0.35), lty = 1)
  }
  style <- if (spec$uses_points) "p" else "l"
  graphics::lines(curve$x, curve$estimate, style, col = col, lwd = lwd, pch = 19)
  if (!is.null(spec$atoms)) render_atoms(spec$atoms, mean(spec$xlim), col)
  invisible(apply_curve_unit(curve, type, fit$unit))
}

#' @rdname plot.bayesieve_fit
#' @export
lines.bayesieve_fit <- function(x, type = "density", level = 0.95,
                                band = c("none", "pointwise", "simultaneous"),
                                col = fit_colour, lwd = 2, ...) {
  fit <- validate_fit(x)
  type <- rlang::arg_match(type, curve_types)
  band <- rlang::arg_match(band)
  check_level(level)
  xlim <- graphics::grconvertX(0:1, "npc")
  points <- choose_plot_points(fit, type, xlim)
  if (graphics::par("xlog")) points <- add_log_spaced_points(fit, type, points, xlim, "x")
  curve <- predict_curve(fit, points, type, level, band)
  render_band(curve, col)
  graphics::lines(curve$x, curve$estimate, col = col, lwd = lwd, ...)
  invisible(apply_curve_unit(curve, type, fit$unit))
}

set_opacity <- function(col, opacity) {
  grDevices::adjustcolor(col, alpha.f = opacity)
}

render_axes <- function(spec, ylim, xlab, ylab, bty = "l", ...) {
  graphics::plot(
    apply_unit(spec$xlim, spec$x_unit), apply_unit(spec$ylim, spec$y_unit),
    type = "n", xlim = spec$xlim, ylim = ylim, xlab = xlab, ylab = ylab, bty = bty, ...
  )
}

# On a logarithmic `axis`, "x" or "y", a value that is not positive is drawn at the plot's edge.
clamp_to_log_axis <- function(values, axis) {
  if (!graphics::par(paste0(axis, "log"))) {
    return(values)
  }
  pmax(values, 10^min(graphics::par("usr")[if (axis == "x") 1:2 else 3:4]))
}

render_band <- function(curve, col) {
  curve <- curve[!is.na(curve$lower), ]
  # An infinite limit is drawn at the edge of the plot.
  outline <- clamp_values(c(curve$lower, rev(curve$upper)), range(graphics::grconvertY(0:1, "npc")))
  graphics::polygon(c(curve$x, rev(curve$x)), outline, col = set_opacity(col, 0.22), border = NA)
}

render_intervals <- function(curve, col, lwd, ...) {
  graphics::segments(
    curve$x, clamp_to_log_axis(curve$lower, "y"),
    y1 = curve$upper, col = set_opacity(col, 0.4), lwd = lwd, ...
  )
}

render_histogram <- function(bars) {
  graphics::rect(
    clamp_to_log_axis(bars$lower, "x"), clamp_to_log_axis(0, "y"), bars$upper, bars$height,
    col = "grey90", border = "white"
  )
}

render_data <- function(spec) {
  graphics::abline(v = spec$truncation_limits, lty = 3, col = "grey35")
  if (length(spec$rug) > 0) graphics::rug(spec$rug, 0.02, col = set_opacity("black", 0.5))
  if (!is.null(spec$steps)) graphics::lines(spec$steps, type = "s", col = "grey25")
  if (!is.null(spec$note)) graphics::mtext(spec$note, adj = 1, cex = 0.75, col = "grey35")
}

render_atoms <- function(atoms, midpoint, col) {
  graphics::segments(atoms$x, clamp_to_log_axis(0, "y"), y1 = atoms$estimate, col = col, lty = 2)
  render_intervals(atoms, col, 6)
  graphics::points(atoms$x, atoms$estimate, col = col, pch = 19)
  position <- ifelse(atoms$x < midpoint, 4, 2)
  graphics::text(atoms$x, atoms$estimate, atoms$label, pos = position, cex = 0.85)
}

plot_traces <- function(fit, ...) {
  x <- approximate_quantiles(fit, c(0.1, 0.35, 0.65, 0.9))
  draws <- evaluate_fit(fit, x, "density")
  chain_count <- fit$posterior$sampling$chain_count
  colours <- grDevices::hcl.colors(max(chain_count, 2), "Dark 3", alpha = 0.7)
  withr::local_par(mfrow = c(2, 2), mar = c(4, 4, 1, 1))
  for (i in seq_along(x)) {
    graphics::matplot(
      matrix(draws[, i], ncol = chain_count),
      type = "l", lty = 1, col = colours, xlab = "Draw",
      ylab = paste("Density at", format_value(x[i], fit$unit, 3)), bty = "l", ...
    )
  }
  invisible(NULL)
}

# One panel for each parameter, with its central interval shaded.
plot_marginals <- function(fit, level, col, lwd, log, ..., call = caller_env()) {
  check_level(level, call = call)
  draws <- get_fit_parameters(fit)
  if (ncol(draws) == 0) raise_error("This prior has no parameters to plot.", call)
  exact_marginals <- compute_exact_marginals(fit$posterior)
  withr::local_par(mfrow = rev(grDevices::n2mfrow(ncol(draws))), mar = c(4, 4, 1, 1))
  curves <- lapply(colnames(draws), function(name) {
    marginal <- exact_marginals[[name]] %||% estimate_marginal(draws[, name])
    compute_curve <- function(p) {
      x <- seq(marginal$quantile(p[1]), marginal$quantile(p[2]), length.out = 200)
      data.frame(x, density = marginal$density(x))
    }
    curve <- compute_curve(c(0.002, 0.998))
    graphics::plot(
      curve,
      type = "n", xlab = name, ylab = "Posterior density", bty = "l",
      log = log, ylim = range(curve$density, if (!is_log_axis(log, "y")) 0), ...
    )
    shaded <- compute_curve((1 + c(-level, level)) / 2)
    render_band(data.frame(x = shaded$x, lower = 0, upper = shaded$density), col)
    graphics::lines(curve, col = col, lwd = lwd)
    cbind(term = name, curve)
  })
  invisible(do.call(rbind, curves))
}

estimate_marginal <- function(values) {
  kernel_estimate <- stats::density(values, n = 2048)
  list(
    quantile = function(p) stats::quantile(values, p, names = FALSE),
    density = stats::approxfun(kernel_estimate$x, kernel_estimate$y, rule = 2)
  )
}

# Calls `plot_function` on the list `data`. The user's arguments, in `...`, replace the `defaults`.
plot_with_defaults <- function(plot_function, data, defaults, ...) {
  do.call(plot_function, c(data, utils::modifyList(defaults, list(...))))
}
