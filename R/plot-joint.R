#' Plot a joint fit
#'
#' For two columns, contours of the density over the data. For more, a panel for each pair, with
#' each marginal density and its band on the diagonal. Those densities are scaled to fit their
#' panels. Under `type = "clusters"` the points are coloured by [find_clusters()], and a cross is a
#' row whose cluster has a probability below 0.9. Contours leave out any atoms. The axes are linear,
#' so fit the logs of columns that span orders of magnitude.
#'
#' @param x,object A fit from [bayes_density.data.frame()].
#' @param type Whether to colour the points by cluster.
#' @param variables The names or positions of numeric columns. The default is the first six.
#' @param mass The probability within each contour.
#' @param level The probability of the marginal bands.
#' @param col A colour for each cluster.
#' @param ... Passed to [plot()] for each panel. For `autoplot()` it must be empty.
#' @returns `plot()` gives the fit, invisibly. `autoplot()` gives a ggplot.
#' @examples
#' plot(bayes_density(faithful), "clusters")
#' plot(bayes_density(iris[1:3]))
#' @export
plot.bayesieve_joint_fit <- function(x, type = c("density", "clusters"), variables = NULL,
                                     mass = c(0.25, 0.5, 0.75, 0.95), level = 0.95, col = NULL,
                                     ...) {
  fit <- validate_joint_fit(x)
  type <- rlang::arg_match(type)
  spec <- build_joint_spec(fit, type, variables, mass, level)
  col <- choose_point_colours(spec, type, col)
  names <- names(spec$ranges)
  is_grid <- length(names) > 2
  if (is_grid) {
    withr::local_par(
      mfrow = rep(length(names), 2), mar = rep(0.4, 4), oma = c(4, 4, 1, 1), xpd = NA
    )
  }
  for (name in names[if (is_grid) TRUE else length(names)]) {
    for (column in names[if (is_grid) TRUE else 1]) {
      panel <- which(spec$panels$row == name & spec$panels$column == column)
      if (length(panel) == 0) graphics::plot.new() else render_joint_panel(spec, panel, col, ...)
    }
  }
  invisible(x)
}

choose_point_colours <- function(spec, type, col) {
  count <- length(spec$groups)
  rep_len(col %||% if (type == "density") "grey30" else choose_group_colours(count), count)
}

render_joint_panel <- function(spec, panel, col, ...) {
  x <- spec$panels$column[panel]
  y <- spec$panels$row[panel]
  names <- names(spec$ranges)
  has_axis <- c(y == names[length(names)], x == names[1] && x != y)
  axes <- list(
    xlim = spec$ranges[[x]], ylim = spec$ranges[[y]], x_unit = spec$units[[x]],
    y_unit = spec$units[[y]]
  )
  settings <- list(
    xlab = if (has_axis[1]) x else "", ylab = if (has_axis[2]) y else "",
    xaxt = if (has_axis[1]) "s" else "n", yaxt = if (has_axis[2]) "s" else "n"
  )
  do.call(render_axes, c(list(axes, axes$ylim), utils::modifyList(settings, list(...))))
  withr::local_par(xpd = FALSE)
  select_rows <- function(table) vec_slice(table, table$panel == panel)
  if (x == y) {
    curve <- select_rows(spec$curves)
    render_band(curve, fit_colour)
    return(graphics::lines(curve$x, curve$estimate, col = fit_colour, lwd = 2))
  }
  points <- select_rows(spec$points)
  colours <- col[points$group]
  graphics::points(
    points$x, points$y,
    col = ifelse(points$is_uncertain, colours, set_opacity(colours, choose_point_opacity(points))),
    pch = ifelse(points$is_uncertain, 4, 16), cex = 0.8
  )
  contours <- select_rows(spec$contours)
  for (line in split(contours, contours$line)) {
    graphics::lines(line$x, line$y, col = choose_contour_colour(spec))
  }
}

choose_contour_colour <- function(spec) {
  if (identical(spec$groups, "") || length(spec$groups) == 0) fit_colour else "grey40"
}

#' @rdname plot.bayesieve_joint_fit
#' @exportS3Method ggplot2::autoplot
autoplot.bayesieve_joint_fit <- function(object, type = c("density", "clusters"), variables = NULL,
                                         mass = c(0.25, 0.5, 0.75, 0.95), level = 0.95, col = NULL,
                                         ...) {
  rlang::check_dots_empty()
  fit <- validate_joint_fit(object)
  type <- rlang::arg_match(type)
  spec <- build_joint_spec(fit, type, variables, mass, level)
  names <- names(spec$ranges)
  is_grid <- length(names) != 2
  # Facets share one kind of scale, so only a single panel can show dates.
  convert <- function(values, axis) apply_unit(values, if (!is_grid) spec$units[[axis]])
  add_facets <- function(table) {
    vctrs::vec_cbind(
      table[names(table) != "row"],
      row = factor(spec$panels$row[table$panel], names),
      column = factor(spec$panels$column[table$panel], names)
    )
  }
  position <- ggplot2::aes(convert(.data$x, 1), convert(.data$y, 2))
  pair_layers <- if (length(names) > 1) {
    points <- add_facets(spec$points)
    opacity <- choose_point_opacity(points[points$panel == points$panel[1], ])
    list(
      ggplot2::geom_point(
        ggplot2::aes(colour = .data$group), points,
        shape = ifelse(points$is_uncertain, 4, 16), size = 1.2,
        alpha = ifelse(points$is_uncertain, 1, opacity)
      ),
      ggplot2::geom_path(
        ggplot2::aes(group = .data$line), add_facets(spec$contours),
        colour = choose_contour_colour(spec), linewidth = 0.4
      ),
      ggplot2::scale_colour_manual(
        "Cluster",
        values = choose_point_colours(spec, type, col),
        guide = if (type == "density") "none" else "legend"
      )
    )
  }
  grid_layers <- if (is_grid) {
    curves <- add_facets(vctrs::vec_cbind(spec$curves, y = spec$curves$estimate))
    list(
      ggplot2::geom_ribbon(
        ggplot2::aes(ymin = .data$lower, ymax = .data$upper), curves, fill = fit_colour,
        alpha = 0.22
      ),
      ggplot2::geom_line(data = curves, colour = fit_colour),
      ggplot2::facet_grid(row ~ column, scales = "free", switch = "both"),
      ggplot2::theme(strip.placement = "outside")
    )
  }
  ggplot2::ggplot(mapping = position) + pair_layers + grid_layers +
    ggplot2::labs(x = if (!is_grid) names[1], y = if (!is_grid) names[2])
}
