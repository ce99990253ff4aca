# A plot spec says what a plot shows of a fit and its data, independently of the graphics system.

curve_types <- c("density", "cdf", "quantile", "survival", "hazard", "cumulative_hazard")
fit_colour <- "#1B5E9E"

build_plot_spec <- function(fit, type, level, band, show_data, curve_count, xlim,
                            log = "", call = caller_env()) {
  draw_count <- get_draw_count(fit$posterior)
  check_level(level, call = call)
  check_count(curve_count, 0, draw_count, arg = "curves", call = call)
  xlim <- as_numbers(xlim %||% choose_xlim(fit, type), fit$unit, "xlim", call)
  xlim <- restrict_log_xlim(fit, type, xlim, log, call)
  x <- add_log_spaced_points(fit, type, choose_plot_points(fit, type, xlim), xlim, log)
  spec <- list(curve = predict_curve(fit, x, type, level, band), xlim = xlim)
  if (curve_count > 0) {
    index <- round(seq(1, draw_count, length.out = curve_count))
    spec$sample_curves <- evaluate_fit(fit, x, type)[index, , drop = FALSE]
  }
  if (show_data != "none" && type != "quantile" && fit$total_weight > 0) {
    spec <- c(spec, build_data_spec(fit, type, show_data, range(xlim)))
  }
  spec$histogram <- clip_circular_bars(spec$histogram, fit)
  spec$truncation_limits <- if (type != "quantile") get_active_truncation_limits(fit)
  spec$uses_points <- is_integer_domain(fit$domain) && type %in% c("density", "hazard") &&
    length(x) <= 80
  spec$ylim <- choose_ylim(spec, type, compute_max_plot_height(fit, type))
  if (type == "density" && has_atoms(fit)) {
    spec$atoms <- build_atom_spec(fit$atoms, level, spec$ylim[2], abs(diff(range(xlim))))
  }
  spec$log_ylim <- choose_log_ylim(spec)
  c(spec, build_axis_spec(fit, type))
}

# Circular values fill one period, which starts at the edge of a rounding interval. A bar
# that extends beyond it is narrowed, and keeps its area. That of an arc continues from the start.
clip_circular_bars <- function(bars, fit) {
  if (is.null(bars) || !is_circular_domain(fit$domain)) {
    return(bars)
  }
  range <- get_support(fit$domain)
  width <- max(fit$preprocessing$rounding$width, fit$preprocessing$grids$width)
  # Bars end on the edges of cells, apart from floating-point error.
  if (width > 0) range <- range - ((range[1] - bars$lower[1]) / width + 1e-9) %% 1 * width
  clipped <- clip_intervals(bars, range)
  if (fit$censored_count == 0) {
    clipped$height <- bars$height * (bars$upper - bars$lower) / (clipped$upper - clipped$lower)
  } else {
    bars[c("lower", "upper")] <- bars[c("lower", "upper")] - diff(range)
    clipped <- rbind(clipped, clip_intervals(bars, range))
  }
  clipped[clipped$upper > clipped$lower, ]
}

get_active_truncation_limits <- function(fit) {
  limits <- fit$truncation_limits
  limits[find_truncated_sides(limits, fit$domain)]
}

choose_xlim <- function(fit, type) {
  switch(type,
    quantile = 0:1,
    # Beyond this quantile, few observations are at risk.
    hazard = ,
    cumulative_hazard = c(
      choose_fit_range(fit)[1], min(approximate_quantiles(fit, 0.95), get_range_limits(fit)[2])
    ),
    choose_fit_range(fit)
  )
}

choose_plot_points <- function(fit, type, xlim) {
  if (type == "quantile") {
    return(2:198 / 200)
  }
  grid <- build_fit_grid(fit, clamp_values(range(xlim), get_support(fit$domain)))
  if (!type %in% cumulative_types) {
    return(grid)
  }
  # Points on both sides of a point mass make its jump vertical.
  point_masses <- if (is_integer_domain(fit$domain)) grid else fit$atoms$value
  sort(unique(c(grid, outer(point_masses, c(-1e-6, 0) * abs(diff(xlim)), `+`))))
}

# `log` is the argument of plot.default(), and `axis` is "x" or "y".
is_log_axis <- function(log, axis) {
  grepl(axis, log, fixed = TRUE)
}

# On a logarithmic axis, a limit that is not positive becomes a low quantile of the positive values.
restrict_log_xlim <- function(fit, type, xlim, log, call) {
  if (!is_log_axis(log, "x")) {
    return(xlim)
  }
  if (max(xlim) <= 0) {
    raise_error("A logarithmic axis needs positive values, but it ends at {max(xlim)}.", call)
  }
  lower <- if (type == "quantile") {
    0.01
  } else if (is_integer_domain(fit$domain)) {
    1
  } else {
    mass <- evaluate_predictive(drop_atoms(fit), 0, "cdf")
    approximate_quantiles(fit, mass + 0.005 * (1 - mass))
  }
  replace(xlim, xlim <= 0, clamp_values(lower, max(xlim) * c(1e-12, 0.5)))
}

add_log_spaced_points <- function(fit, type, x, xlim, log) {
  if (!is_log_axis(log, "x")) {
    return(x)
  }
  x <- x[x > 0]
  if (type == "quantile" || is_integer_domain(fit$domain) || length(x) == 0) {
    return(x)
  }
  limits <- base::log(clamp_values(range(xlim), range(x)))
  sort(unique(c(x, exp(seq(limits[1], limits[2], length.out = 200))[2:199])))
}

# The limits of a logarithmic vertical axis. It reaches down to the lowest estimate, unless that is
# below a millionth of a typical one.
choose_log_ylim <- function(spec) {
  heights <- c(spec$curve$estimate, spec$atoms$estimate)
  heights <- heights[is.finite(heights) & heights > 0]
  if (length(heights) == 0) {
    return(c(0.1, 1))
  }
  top <- max(spec$ylim[2], heights)
  floor <- 1e-6 * min(spec$ylim[2], max(heights))
  c(if (spec$ylim[1] > 0) spec$ylim[1] else min(max(min(heights), floor), top / 2), top)
}

build_axis_spec <- function(fit, type) {
  is_measurement <- is_measurement_unit(fit$unit)
  name <- if (is_measurement) sprintf("%s (%s)", fit$name, format_unit(fit$unit)) else fit$name
  unit <- if (!is_measurement) fit$unit
  if (type == "quantile") {
    return(list(xlab = "Probability", ylab = name, y_unit = unit))
  }
  labels <- c(
    density = if (is_integer_domain(fit$domain)) "Probability" else "Density",
    cdf = "Cumulative probability", survival = "Survival probability", hazard = "Hazard",
    cumulative_hazard = "Cumulative hazard"
  )
  list(xlab = name, ylab = labels[[type]], x_unit = unit)
}

# A peak this far above the density of a typical value is shown as a pole.
compute_max_plot_height <- function(fit, type) {
  if (type == "density" && !is_integer_domain(fit$domain)) {
    typical_values <- approximate_quantiles(fit, stats::ppoints(9))
    30 * stats::median(evaluate_predictive(fit, typical_values, "density"))
  }
}

# A pole is clipped, so that the rest of the curve is visible.
choose_ylim <- function(spec, type, max_height) {
  heights <- as.matrix(spec$curve[-1])
  if (type == "quantile") {
    return(range(heights, finite = TRUE))
  }
  if (type %in% c("cdf", "survival")) {
    return(0:1)
  }
  heights <- cbind(heights, if (!is.null(spec$sample_curves)) t(spec$sample_curves))
  is_interior <- abs(spec$curve$x - mean(spec$xlim)) < 0.49 * abs(diff(spec$xlim))
  find_maximum <- function(heights) max(heights[is.finite(heights)], 0)
  top <- min(find_maximum(heights), 2 * find_maximum(heights[is_interior, ]), max_height)
  c(0, max(top, spec$histogram$height))
}

# Each atom is a spike, whose height is its probability times that of the plot.
build_atom_spec <- function(atoms, level, plot_height, plot_width) {
  estimate <- colMeans(atoms$probability)
  limits <- plot_height * cpp_compute_band(atoms$probability, level, FALSE)
  # Of labels that would overlap, only the most probable atom's is shown.
  differences <- outer(estimate, estimate, `-`)
  is_near <- abs(outer(atoms$value, atoms$value, `-`)) < plot_width / 10 & abs(differences) < 0.03
  is_hidden <- rowSums(is_near & differences < 0) > 0
  data.frame(
    x = atoms$value, estimate = plot_height * estimate, lower = limits[, 1], upper = limits[, 2],
    label = replace(sprintf("P = %s", format_number(estimate, 2)), is_hidden, "")
  )
}
