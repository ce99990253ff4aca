#' A density layer for ggplot2
#'
#' Draws each group's estimate and its credible band. Both functions replace
#' [ggplot2::geom_density()], and take the same aesthetics, scales, facets and orientations.
#'
#' Each group is fitted alone, after the scales have transformed its values. Natural bounds are
#' inferred unless a scale has done so. An atom appears as a narrow peak whose area is its
#' probability. Weights that could be either frequencies or population weights are read as the
#' second. A group that cannot be fitted is dropped with a warning. Stacked curves have no band.
#'
#' The fits use their own `seed`, so a plot is the same each time it is drawn, and drawing it does
#' not change R's random numbers.
#'
#' @section Computed variables:
#' `density`, `count`, `wdensity`, `scaled`, `ndensity` and `n` are as in [ggplot2::stat_density()].
#' `lower` and `upper` are the band of `density`. The drawn band follows any multiple of the
#' density, such as `after_stat(count)`. Any other function of it has no band.
#'
#' @inheritParams predict.bayesieve_fit
#' @param mapping,data,position,na.rm,orientation,show.legend,inherit.aes,outline.type As in
#'   [ggplot2::geom_density()].
#' @param geom A geom, or `NULL` for the curve with its band.
#' @param ... Fixed aesthetics, or `n`, `trim` and `bounds` as in [ggplot2::stat_density()].
#' @param settings A list of other arguments of [bayes_density()], such as `prior` and `power`.
#' @param seed The seed of each group's fit.
#' @returns A ggplot2 layer.
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' library(ggplot2)
#' ggplot(iris, aes(Sepal.Length, colour = Species)) + geom_bayes_density()
#' ggplot(faithful, aes(y = waiting, x = after_stat(count))) +
#'   geom_bayes_density(fill = "grey85", settings = list(prior = polya_tree()))
#' @export
geom_bayes_density <- function(mapping = NULL, data = NULL, position = "identity", ...,
                               level = 0.95, band = c("pointwise", "simultaneous", "none"),
                               settings = list(), seed = 1, na.rm = FALSE, orientation = NA,
                               show.legend = NA, inherit.aes = TRUE, outline.type = "upper") {
  stat_bayes_density(
    mapping, data, NULL, position, ...,
    level = level, band = band, settings = settings, seed = seed, na.rm = na.rm,
    orientation = orientation, show.legend = show.legend, inherit.aes = inherit.aes,
    outline.type = rlang::arg_match(outline.type, c("upper", "lower", "both", "full"))
  )
}

#' @rdname geom_bayes_density
#' @export
stat_bayes_density <- function(mapping = NULL, data = NULL, geom = NULL, position = "identity", ...,
                               level = 0.95, band = c("pointwise", "simultaneous", "none"),
                               settings = list(), seed = 1, na.rm = FALSE, orientation = NA,
                               show.legend = NA, inherit.aes = TRUE) {
  rlang::check_installed("ggplot2")
  check_level(level)
  check_count(seed, 0, .Machine$integer.max)
  known <- setdiff(names(formals(bayes_density.default)), c("x", "weights", "..."))
  is_list <- is.list(settings) && !is.object(settings)
  unknown <- setdiff(rlang::names2(settings), known)
  requirement <- "a list of named arguments of bayes_density()"
  check_requirement(
    is_list && length(unknown) == 0, if (is_list) unknown[1] else settings, requirement, "settings",
    environment()
  )
  if (!is.null(settings[["prior"]])) settings$prior <- validate_prior(settings$prior)
  layer <- ggplot2::layer(
    geom = geom %||% new_density_geom(), stat = new_density_stat(), data = data, mapping = mapping,
    position = position, show.legend = show.legend, inherit.aes = inherit.aes,
    params = rlang::list2(
      level = level, band = rlang::arg_match(band), settings = settings, seed = seed, na.rm = na.rm,
      orientation = orientation, ...
    )
  )
  # Only the layer sees both the computed density and the height that the user maps it to.
  ggplot2::ggproto(NULL, layer, map_statistic = function(self, data, plot) {
    data <- ggplot2::ggproto_parent(layer, self)$map_statistic(data, plot)
    has_band <- is.null(geom) && !inherits(self$position, "PositionStack")
    add_band_positions(data, plot$scales, has_band)
  })
}

new_density_stat <- function() {
  compute_group <- function(data, scales, level, band, settings, seed, n = 512, trim = FALSE,
                            bounds = NULL, na.rm = FALSE, flipped_aes = FALSE) {
    data <- ggplot2::flip_data(data, flipped_aes)
    is_inside <- data$x >= (bounds[1] %||% -Inf) & data$x <= (bounds[2] %||% Inf)
    if (!all(is_inside)) {
      cli::cli_warn("Some data points are outside of {.arg bounds}. Removing them.")
    }
    data <- data[is_inside, , drop = FALSE]
    if (nrow(data) < 2) {
      cli::cli_warn("Groups with fewer than two data points have been dropped.")
      return(data.frame())
    }
    scale <- scales[[ggplot2::flipped_names(flipped_aes)$x]]
    # Zero and one are not natural bounds of transformed values.
    is_identity <- identical(scale$trans$name, "identity")
    settings$support <- settings$support %||% bounds %||% if (!is_identity) real_line
    curve <- rlang::try_fetch(
      withr::with_seed(seed, {
        fit <- fit_layer_group(data, settings)
        limits <- if (trim) range(data$x) else scale$dimension()
        compute_layer_curve(fit, seq(limits[1], limits[2], length.out = n), level, band)
      }),
      error = function(error) {
        cli::cli_warn("Computation failed in {.fn stat_bayes_density}.", parent = error)
        NULL
      }
    )
    if (is.null(curve)) data.frame() else add_layer_variables(curve, data, flipped_aes)
  }
  ggplot2::ggproto("StatBayesDensity", ggplot2::StatDensity, compute_group = compute_group)
}

fit_layer_group <- function(data, settings) {
  has_own_domain <- !is.null(settings$prior) && is_integer_domain(settings$prior$domain)
  if (!has_own_domain) settings$discrete <- settings$discrete %||% FALSE
  x <- as.double(data$x)
  fit <- function(...) rlang::inject(bayes_density(x, weights = data$weight, !!!settings, ...))
  tryCatch(fit(), bayesieve_ambiguous_weights = \(error) fit(weight_type = "sampling"))
}

# A data frame of `x`, `density`, `lower` and `upper`.
compute_layer_curve <- function(fit, x, level, band) {
  # A density may have a pole on a bound.
  step <- diff(range(x)) / length(x)
  support <- get_support(fit$domain)
  points <- x + step / 2 * ((x == support[1]) - (x == support[2]))
  if (is_integer_domain(fit$domain)) points <- round(x)
  sd <- max(diff(range(x)) / 150, step)
  peaks <- outer(fit$atoms$value, x, \(atom, x) stats::dnorm(x, atom, sd))
  peaks <- peaks / pmax(rowSums(peaks) * step, 0.5)
  evaluate <- function(index) {
    evaluate_fit(fit, points[index], "density") +
      fit$atoms$probability %*% peaks[, index, drop = FALSE]
  }
  curve <- summarise_curves(fit, seq_along(x), "density", level, band, evaluate)
  density <- curve[, 1]
  data.frame(x, density, lower = pmin(curve[, 2], density), upper = pmax(curve[, 3], density))
}

add_layer_variables <- function(curve, data, flipped_aes) {
  curve$scaled <- curve$ndensity <- curve$density / max(curve$density)
  curve$count <- curve$density * nrow(data)
  curve$wdensity <- curve$density * sum(data$weight %||% nrow(data))
  curve$n <- nrow(data)
  curve$flipped_aes <- flipped_aes
  names(curve)[1] <- ggplot2::flipped_names(flipped_aes)$x
  curve
}

# ggplot2 reads `lower` and `upper` as positions, so they become the band around the mapped height,
# or are removed.
add_band_positions <- function(data, scales, has_band) {
  if (nrow(data) == 0) {
    return(data)
  }
  limits <- data[c("lower", "upper")]
  data[names(limits)] <- NULL
  if (!has_band || all(is.na(limits))) {
    return(data)
  }
  axis <- ggplot2::flipped_names(data$flipped_aes[1])$y
  transformation <- scales$get_scales(axis)$trans
  transform <- transformation$transform %||% identity
  ratios <- as.matrix(limits) / data$density
  heights <- (transformation$inverse %||% identity)(data[[axis]])
  is_visible <- data$density > 1e-8 * max(data$density) & is.finite(heights)
  factors <- split(
    (heights / data$density)[is_visible], data[is_visible, c("PANEL", "group")], TRUE
  )
  if (any(vapply(factors, \(x) diff(range(x)) > 1e-6 * max(abs(x)), NA))) {
    return(data)
  }
  positions <- transform(heights * replace(ratios, is.nan(ratios), 1))
  # On a logarithmic axis, a lower limit near zero would compress the curve.
  if (transform(0) == -Inf) positions <- pmax(positions, min(data[[axis]]))
  data[paste0(if (axis == "x") "x", names(limits))] <- list(positions[, 1], positions[, 2])
  data
}

new_density_geom <- function() {
  draw_group <- function(data, panel_params, coord, lineend = "butt", linejoin = "round",
                         linemitre = 10, na.rm = FALSE, flipped_aes = FALSE,
                         outline.type = "upper") {
    draw <- function(data) {
      ggplot2::GeomDensity$draw_group(
        data, panel_params, coord, lineend, linejoin, linemitre, na.rm, flipped_aes, outline.type
      )
    }
    band <- ggplot2::flip_data(data, flipped_aes)
    if (is.null(band$lower)) {
      return(draw(data))
    }
    band[c("ymin", "ymax")] <- band[c("lower", "upper")]
    # The band must show over a filled area.
    band$fill <- if (is.na(data$fill[1])) data$colour[1] else scale_brightness(data$fill[1])
    band[c("colour", "alpha")] <- list(NA, 0.25)
    area <- replace(data, "colour", NA)
    line <- replace(data, "fill", NA)
    grid::grobTree(draw(area), draw(ggplot2::flip_data(band, flipped_aes)), draw(line))
  }
  ggplot2::ggproto("GeomBayesDensity", ggplot2::GeomDensity, draw_group = draw_group)
}

scale_brightness <- function(colour) {
  grDevices::adjustcolor(colour, red.f = 0.6, green.f = 0.6, blue.f = 0.6)
}
