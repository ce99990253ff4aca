#' Plot a fit with ggplot2
#'
#' The same plot as [plot()][plot.bayesieve_fit] draws, as a ggplot that accepts further layers
#' and scales. The limits of a scale, as from [ggplot2::xlim()], replace the default range. To
#' evaluate the curve over a wider range, give `xlim`.
#'
#' @param object A fit from [bayes_density()].
#' @inheritParams predict.bayesieve_fit
#' @inheritParams plot.bayesieve_fit
#' @param col The colour of the fit.
#' @param xlim The range of the horizontal axis.
#' @returns A ggplot.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' ggplot2::autoplot(bayes_density(faithful$eruptions)) + ggplot2::theme_classic()
#' @importFrom rlang .data
#' @exportS3Method ggplot2::autoplot
autoplot.bayesieve_fit <- function(object, type = "density", level = 0.95,
                                   band = c("pointwise", "simultaneous", "none"),
                                   show_data = c("auto", "rug", "histogram", "none"), curves = 0,
                                   col = fit_colour, xlim = NULL, ...) {
  rlang::check_dots_empty()
  fit <- validate_fit(object)
  type <- rlang::arg_match(type, curve_types)
  band <- rlang::arg_match(band)
  show_data <- rlang::arg_match(show_data)
  spec <- build_plot_spec(fit, type, level, band, show_data, curves, xlim)
  # The layers hold numbers, which these convert to dates or times.
  convert_x <- function(x) apply_unit(as.double(x), spec$x_unit)
  convert_y <- function(y) apply_unit(as.double(y), spec$y_unit)
  limits <- ggplot2::aes(ymin = convert_y(.data$lower), ymax = convert_y(.data$upper))
  ggplot2::ggplot(spec$curve, ggplot2::aes(convert_x(.data$x), convert_y(.data$estimate))) +
    build_data_layers(spec, convert_x) +
    list(if (band != "none") build_band_layer(spec, limits, col)) +
    build_sample_layer(spec, col) +
    build_estimate_layer(spec, col) +
    build_atom_layers(spec, limits, col) +
    new_default_coord(convert_x(spec$xlim), convert_y(spec$ylim), convert_y(spec$log_ylim)) +
    ggplot2::labs(x = spec$xlab, y = spec$ylab, caption = spec$note)
}

# Cartesian coordinates whose limits are only defaults. The scales are known once the plot is built,
# so the limits are chosen then.
new_default_coord <- function(xlim, ylim, log_ylim) {
  setup_panel_params <- function(self, scale_x, scale_y, params = list()) {
    coord <- ggplot2::coord_cartesian(
      choose_coord_limits(scale_x, list(xlim)), choose_coord_limits(scale_y, list(ylim, log_ylim))
    )
    coord$setup_panel_params(scale_x, scale_y, params)
  }
  parent <- ggplot2::coord_cartesian(default = TRUE)
  ggplot2::ggproto(NULL, parent, setup_panel_params = setup_panel_params)
}

# The first of the `candidates` that `scale` can show, or NULL if it has limits of its own.
choose_coord_limits <- function(scale, candidates) {
  if (is.null(scale$limits)) Find(function(limits) can_transform(scale, limits), candidates)
}

can_transform <- function(scale, values) {
  all(is.finite(suppressWarnings(scale$transform(values))))
}

# Sets `ymin` to zero, or to the edge of the panel on a scale that has no zero.
new_baseline_stat <- function() {
  compute_panel <- function(data, scales) {
    data$ymin <- if (can_transform(scales$y, 0)) scales$y$transform(0) else -Inf
    data
  }
  ggplot2::ggproto("StatBaseline", ggplot2::Stat, compute_panel = compute_panel)
}

build_estimate_layer <- function(spec, col) {
  if (spec$uses_points) {
    ggplot2::geom_point(colour = col)
  } else {
    ggplot2::geom_line(colour = col, linewidth = 0.8)
  }
}

build_band_layer <- function(spec, limits, col) {
  if (spec$uses_points) {
    ggplot2::geom_linerange(limits, colour = col, alpha = 0.4, linewidth = 2)
  } else {
    ggplot2::geom_ribbon(limits, fill = col, alpha = 0.22)
  }
}

build_data_layers <- function(spec, convert_x) {
  list(
    if (length(spec$truncation_limits) > 0) {
      ggplot2::geom_vline(xintercept = convert_x(spec$truncation_limits), linetype = 3)
    },
    if (!is.null(spec$histogram)) {
      bars <- ggplot2::aes(
        xmin = convert_x(.data$lower), xmax = convert_x(.data$upper),
        ymax = replace(.data$height, .data$height == 0, NA)
      )
      ggplot2::geom_rect(
        bars, spec$histogram,
        stat = new_baseline_stat(), fill = "grey80", colour = "white", na.rm = TRUE,
        inherit.aes = FALSE
      )
    },
    if (length(spec$rug) > 0) {
      ticks <- ggplot2::aes(convert_x(.data$x))
      ggplot2::geom_rug(ticks, data.frame(x = spec$rug), alpha = 0.5, inherit.aes = FALSE)
    },
    if (!is.null(spec$steps)) {
      ggplot2::geom_step(ggplot2::aes(y = .data$y), spec$steps, colour = "grey25")
    }
  )
}

build_sample_layer <- function(spec, col) {
  curves <- spec$sample_curves
  if (is.null(curves)) {
    return(NULL)
  }
  lines <- data.frame(x = spec$curve$x[col(curves)], estimate = c(curves), draw = c(row(curves)))
  ggplot2::geom_line(ggplot2::aes(group = .data$draw), lines, colour = col, alpha = 0.35)
}

build_atom_layers <- function(spec, limits, col) {
  atoms <- spec$atoms
  if (is.null(atoms)) {
    return(NULL)
  }
  stems <- ggplot2::aes(ymax = .data$estimate)
  justification <- ifelse(atoms$x < mean(spec$xlim), -0.2, 1.2)
  list(
    ggplot2::geom_linerange(stems, atoms, stat = new_baseline_stat(), colour = col, linetype = 2),
    ggplot2::geom_pointrange(limits, atoms, colour = col),
    ggplot2::geom_text(ggplot2::aes(label = .data$label), atoms, hjust = justification, size = 3)
  )
}
