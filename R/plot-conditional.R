#' Plot a fit with covariates
#'
#' `plot()` uses base graphics, and `autoplot()` ggplot2.
#'
#' | `type` | Shows |
#' |---|---|
#' | `"density"`, or another curve of `predict()` | Each group's curve and band |
#' | `"response"` | In place of centiles, a mean that a parametric regression's formula drives |
#' | `"centiles"` | Quantiles against a numeric variable, over the data. Crosses are censored. |
#' | `"qq"` | The [residuals][residuals.bayesieve_conditional_fit] against normal quantiles |
#'
#' @inheritParams plot.bayesieve_fit
#' @param x,object A fit from [bayes_density.formula()] with covariates.
#' @param type What to show. With a numeric covariate and no `newdata`, the default is `"response"`
#'   where that applies, or else `"centiles"`. Otherwise it is `"survival"` for a `Surv`, or else
#'   `"density"`.
#' @param newdata A data frame of covariates, with a row for each of at most 24 groups. The default
#'   has the observed groups, with other variables at their medians. For centiles it needs no
#'   column `along`.
#' @param along The name of the variable on the horizontal axis of centile curves. The default is
#'   the first numeric one.
#' @param centiles The probabilities of the centile curves. A response of zeros and ones has the
#'   curve of its probability in their place.
#' @param col A colour for each group.
#' @param lwd,xlim,ylim,xlab,ylab As in [plot.default()].
#' @param legend The legend's position, as in [graphics::legend()], or `FALSE` for none.
#' @param ... Passed to [plot.default()] by `plot()`. Must be empty for `autoplot()`.
#' @returns `plot()` returns the curves invisibly, and `autoplot()` returns a ggplot.
#' @examples
#' plot(bayes_density(Sepal.Length ~ Species, iris))
#'
#' fit <- bayes_density(eruptions ~ waiting, faithful)
#' plot(fit)
#' plot(fit, "qq")
#' plot(fit, newdata = data.frame(waiting = c(55, 67, 80)))
#' @export
plot.bayesieve_conditional_fit <- function(x, type = NULL, newdata = NULL, along = NULL,
                                           centiles = c(0.05, 0.5, 0.95), level = 0.95,
                                           band = c("pointwise", "simultaneous", "none"),
                                           col = NULL, lwd = 2, xlim = NULL, ylim = NULL,
                                           xlab = NULL, ylab = NULL, legend = NULL, ...) {
  fit <- validate_conditional_fit(x)
  band <- rlang::arg_match(band)
  spec <- build_conditional_spec(fit, type, newdata, along, centiles, level, band, xlim)
  groups <- levels(spec$curves$group)
  col <- rep_len(col %||% choose_group_colours(length(groups)), length(groups))
  render_axes(spec, ylim %||% spec$ylim, xlab %||% spec$xlab, ylab %||% spec$ylab, ...)
  points <- spec$points
  if (!is.null(points)) {
    colours <- ifelse(is.na(points$group), "grey30", col[as.integer(points$group)])
    graphics::points(
      points$x, points$y,
      col = set_opacity(colours, choose_point_opacity(points)), cex = 0.6,
      pch = ifelse(points$is_censored, 3, 16)
    )
  }
  lines <- split(spec$curves, spec$curves$line)
  for (curve in lines) render_band(curve, col[curve$group[1]])
  for (curve in lines) {
    graphics::lines(curve$x, curve$estimate, col = col[curve$group[1]], lwd = lwd)
  }
  labels <- spec$labels
  if (!is.null(labels)) {
    graphics::text(
      labels$x, labels$y, labels$text,
      col = col[labels$group], pos = 4, cex = 0.8, xpd = NA
    )
  }
  if (length(groups) > 1 && !isFALSE(legend)) {
    position <- legend %||% spec$legend
    graphics::legend(position, legend = groups, col = col, lwd = lwd, bty = "n", cex = 0.85)
  }
  invisible(spec$curves[names(spec$curves) != "line"])
}

choose_point_opacity <- function(points) {
  clamp_values(12 / sqrt(nrow(points)), c(0.15, 0.8))
}

#' @rdname plot.bayesieve_conditional_fit
#' @exportS3Method ggplot2::autoplot
autoplot.bayesieve_conditional_fit <- function(object, type = NULL, newdata = NULL, along = NULL,
                                               centiles = c(0.05, 0.5, 0.95), level = 0.95,
                                               band = c("pointwise", "simultaneous", "none"),
                                               col = NULL, xlim = NULL, ...) {
  rlang::check_dots_empty()
  fit <- validate_conditional_fit(object)
  band <- rlang::arg_match(band)
  spec <- build_conditional_spec(fit, type, newdata, along, centiles, level, band, xlim)
  groups <- levels(spec$curves$group)
  col <- rep_len(col %||% choose_group_colours(length(groups)), length(groups))
  convert_x <- function(x) apply_unit(as.double(x), spec$x_unit)
  convert_y <- function(y) apply_unit(as.double(y), spec$y_unit)
  ribbon <- ggplot2::aes(
    ymin = convert_y(.data$lower), ymax = convert_y(.data$upper), fill = .data$group,
    group = .data$line
  )
  line <- ggplot2::aes(y = convert_y(.data$estimate), colour = .data$group, group = .data$line)
  marks <- ggplot2::aes(y = convert_y(.data$y), colour = factor(.data$group, groups))
  ggplot2::ggplot(spec$curves, ggplot2::aes(convert_x(.data$x))) +
    list(
      if (!is.null(spec$points)) {
        ggplot2::geom_point(
          marks, spec$points,
          shape = ifelse(spec$points$is_censored, 3, 16), size = 1,
          alpha = choose_point_opacity(spec$points), show.legend = FALSE
        )
      },
      if (!anyNA(spec$curves$lower)) ggplot2::geom_ribbon(ribbon, alpha = 0.22),
      ggplot2::geom_line(line, linewidth = 0.8),
      if (!is.null(spec$labels)) {
        ggplot2::geom_text(
          marks, spec$labels,
          label = spec$labels$text, hjust = -0.2, size = 3, show.legend = FALSE
        )
      }
    ) +
    ggplot2::scale_colour_manual(
      NULL,
      values = stats::setNames(col, NULL), limits = groups, na.value = "grey30",
      aesthetics = c("colour", "fill"), guide = if (length(groups) > 1) "legend" else "none"
    ) +
    new_default_coord(convert_x(spec$xlim), convert_y(spec$ylim), NULL) +
    ggplot2::labs(x = spec$xlab, y = spec$ylab)
}
