# The histogram of the data behind a density. `masses` come from compute_empirical_masses().

compute_histogram_bars <- function(masses, observations, xlim) {
  intervals <- vec_slice(masses$intervals, !masses$intervals$is_atom)
  is_point <- intervals$lower == intervals$upper
  is_bar <- !is_point & is.finite(intervals$upper - intervals$lower)
  bars <- vec_slice(intervals[c("lower", "upper", "mass")], is_bar)
  if (any(is_point)) {
    values <- intervals$lower[is_point]
    breaks <- choose_histogram_breaks(observations, xlim)
    counts <- findInterval(breaks, values, left.open = TRUE)
    counts[length(counts)] <- findInterval(max(breaks), values)
    mass <- diff(c(0, cumsum(intervals$mass[is_point]))[counts + 1])
    point_bars <- new_table(lower = breaks[-length(breaks)], upper = breaks[-1], mass = mass)
    bars <- vec_rbind(bars, point_bars)
  }
  data.frame(lower = bars$lower, upper = bars$upper, height = bars$mass / (bars$upper - bars$lower))
}

# Each bar holds a whole number of rounding steps, or the heights would alternate.
choose_histogram_breaks <- function(observations, xlim) {
  if (is_integer_domain(observations$domain)) {
    return(list_integers(xlim + 0:1, 81) - 0.5)
  }
  values <- observations$points$value
  rounding <- observations$rounding
  breaks <- pretty(xlim, min(3 * sum(observations$points$weight)^(1 / 3) + 4, 80))
  step <- diff(breaks[1:2])
  grids <- observations$grids
  is_visible <- grids$width < 3 * step | grids$probability > 0.2
  if (any(is_visible)) {
    coarsest <- which.max(grids$width * is_visible)
    rounding$width <- grids$width[coarsest]
    # The offset keeps the breaks off the finer grids.
    values <- grids$origin[coarsest] - 1e-3 * rounding$width
  }
  if (!is.null(observations$heaped_intervals) || !rounding$is_regular) {
    intervals <- observations$heaped_intervals %||%
      compute_rounding_endpoints(values, seq_along(values), rounding)
    breaks <- unique(c(intervals$lower[1], intervals$upper)[findInterval(breaks, values) + 1])
    # A very narrow bar would be tall by chance, so it is merged with its neighbour.
    dropped <- pmin(which(diff(breaks) < step / 4) + 1, length(breaks) - 1)
    breaks <- breaks[!seq_along(breaks) %in% setdiff(dropped, 1)]
  } else if (rounding$width > 0) {
    width <- rounding$width * max(round(step / rounding$width), 1)
    origin <- values[1] - rounding$width / 2
    limits <- (xlim - origin) / width
    breaks <- origin + width * (floor(limits[1]):ceiling(limits[2]))
  }
  unique(clamp_values(breaks, observations$truncation_limits))
}
