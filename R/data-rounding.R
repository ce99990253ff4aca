# Rounding is a grid `width`. On an irregular grid, such as the logarithms of integers, each value
# has its own width, and `width` is the median one. A value is the centre of its interval, unless
# there is a `shift`: the intercept and slope of the distance from the value to that centre.

new_rounding <- function(width, is_regular = TRUE, is_detected = TRUE) {
  list(width = width, is_regular = is_regular, is_detected = is_detected)
}

shift_values <- function(x, rounding) {
  shift <- rounding[["shift"]]
  if (is.null(shift)) x else x + shift[1] + shift[2] * x
}

parse_rounding <- function(rounding, unit, call) {
  convert <- function(x) as_numbers(x, get_difference_unit(unit), "rounding", call)
  # A width is a difference, so the offset between two scales of temperature does not apply.
  rounding <- convert(rounding) - if (inherits(rounding, "units")) convert(0 * rounding) else 0
  is_valid <- is_number(rounding) && is.finite(rounding) && rounding >= 0
  check_requirement(is_valid, rounding, "zero or a positive number", "rounding", call)
  new_rounding(rounding, is_detected = FALSE)
}

# Whether enough values lie off the grid that the overlap of their cells would become a spike.
has_shared_cells <- function(points, width) {
  index <- if (width > 0) which(diff(points$value) < 0.8 * width)
  counts <- pmin(points$count[index], points$count[index + 1])
  sum(counts[counts > 1]) > 0.03 * sum(points$count)
}

estimate_uneven_rounding <- function(points) {
  gaps <- compute_nearest_gaps(points$value, subsample_rows(which(points$count > 1)))
  new_rounding(stats::quantile(gaps, 0.5, names = FALSE, type = 1), is_regular = FALSE)
}

# The shift that makes the grid's cells whole at each bound where the counts show that they are, as
# they do if values were rounded down. NULL if there is none.
detect_bound_shift <- function(points, width, support) {
  is_whole <- c(
    has_whole_first_cell((points$value - support[1]) / width, points$count),
    has_whole_first_cell((support[2] - points$value) / width, points$count)
  )
  if (all(is_whole)) {
    c(mean(support), -1) * width / (diff(support) + width)
  } else if (any(is_whole) && !all(support %in% points$value)) {
    c(if (is_whole[1]) width / 2 else -width / 2, 0)
  } else if (any(is_whole)) {
    c(support[!is_whole], -1) * width / (2 * diff(support) + width)
  }
}

# `position` is the distance from a bound, in cells. A whole cell must fit better than a half one,
# whether the density near the bound is log-linear or a power of the distance.
has_whole_first_cell <- function(position, count) {
  cell_count <- min(floor(max(position)), 10)
  is_near <- position < cell_count - 0.5
  if (!isTRUE(min(position) < 0.01 && cell_count >= 4) ||
        stats::median(abs(position - round(position))[is_near]) > 0.1) {
    return(FALSE)
  }
  cells <- seq_len(cell_count) - 1
  counts <- sum_by_group(c(count[is_near], 0 * cells), c(round(position[is_near]), cells))
  compute_deviance <- function(covariate, first_width) {
    offset <- log(c(first_width, rep(1, cell_count - 1)))
    design <- cbind(1, covariate)
    family <- stats::poisson()
    suppressWarnings(stats::glm.fit(design, counts, offset = offset, family = family))$deviance
  }
  half_deviances <- c(
    compute_deviance(c(0.25, cells[-1]), 0.5), compute_deviance(log(c(0.15, cells[-1])), 0.5)
  )
  compute_deviance(cells, 1) < min(half_deviances) - 2
}

# The distances from values[index] to their neighbours, or Inf where there is none.
compute_neighbour_gaps <- function(values, index) {
  below <- values[index] - values[pmax(index - 1, 1)]
  above <- values[pmin(index + 1, length(values))] - values[index]
  list(below = replace(below, below == 0, Inf), above = replace(above, above == 0, Inf))
}

compute_nearest_gaps <- function(values, index) {
  do.call(pmin, compute_neighbour_gaps(values, index))
}

# The `lower` and `upper` endpoint of the interval around each of values[index], before any shift.
compute_rounding_endpoints <- function(values, index, rounding) {
  value <- values[index]
  if (rounding$is_regular) {
    return(list(lower = value - rounding$width / 2, upper = value + rounding$width / 2))
  }
  # Halfway to each neighbour, but not far into an empty region.
  gaps <- compute_neighbour_gaps(values, index)
  max_gap <- pmin(2 * pmin(gaps$below, gaps$above), 20 * rounding$width)
  nearest_gap <- pmin(gaps$below, gaps$above, max_gap)
  compute_radius <- function(gap) ifelse(is.finite(gap), pmin(gap, max_gap), nearest_gap) / 2
  list(lower = value - compute_radius(gaps$below), upper = value + compute_radius(gaps$above))
}
