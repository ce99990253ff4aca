# Observations are the distinct rows of a model frame, under a given preprocessing. Priors read
# these, and never the raw input. Building them applies no heuristic.
#
# * `points`: the sorted distinct values, with their `count` and `weight`. Each stands for its
#   rounding interval, or for itself if the `rounding` has width zero.
# * `intervals`: the distinct censored intervals, clipped to the `truncation_limits`.
# * `atoms`: the values that have a point mass, and their weights. Priors ignore them.
# * `grids`: the coarser grids on which some of the points were recorded, or NULL.
# * `heaped_intervals`: the disjoint intervals that replace heaped or binned points, or NULL.

# The distinct exact values and intervals of a frame. Preprocessing and observations share this
# result, so the data are sorted once.
aggregate_frame <- function(frame, threads) {
  values <- frame$lower
  weights <- frame$weight
  intervals <- new_intervals()
  if (has_intervals(frame)) {
    is_exact <- frame$lower == frame$upper
    rows <- new_intervals(frame$lower, frame$upper, weights %||% rep(1, length(is_exact)))
    intervals <- aggregate_intervals(vec_slice(rows, !is_exact))
    values <- values[is_exact]
    weights <- weights[is_exact]
  }
  ties <- cpp_aggregate_ties(values, weights %||% double(), threads)
  count <- if (identical(frame$count, frame$weight)) {
    ties$weight
  } else {
    cpp_aggregate_ties(values, frame$count %||% double(), threads)$weight
  }
  list(
    points = new_table(value = ties$value, count = count, weight = ties$weight),
    intervals = intervals
  )
}

build_observations <- function(frame, distinct, preprocessing) {
  points <- merge_noisy_points(distinct$points, preprocessing$noise)
  atom_weights <- points$weight[match_atoms(preprocessing$atoms, points, preprocessing$noise)]
  observations <- list(
    points = remove_atoms(points, preprocessing$atoms, preprocessing$noise),
    intervals = clip_intervals(distinct$intervals, frame$truncation_limits),
    atoms = new_table(
      value = preprocessing$atoms, weight = replace(atom_weights, is.na(atom_weights), 0)
    ),
    rounding = preprocessing$rounding, grids = preprocessing$grids, noise = preprocessing$noise,
    heaped_intervals = preprocessing$heaping$intervals,
    total_weight = sum(points$weight, distinct$intervals$weight),
    domain = frame$domain, truncation_limits = frame$truncation_limits, frame = frame
  )
  copy_count <- prod(preprocessing$copies, preprocessing$heaping$discount)
  if (copy_count > 1) observations <- discount_copies(observations, copy_count)
  if (has_sampling_weights(frame) && !has_row_limits(observations)) {
    tables <- c("points", "intervals")
    observations[tables] <- lapply(observations[tables], resample_light_rows)
  }
  if (!is.null(frame$bins) && !is_integer_domain(frame$domain)) {
    observations$heaped_intervals <- observations$heaped_intervals %||% merge_bins(observations)
  }
  observations
}

# The disjoint intervals that cover the points, and the `bins` of a database that they stand for.
merge_bins <- function(observations) {
  bins <- vctrs::vec_unique(
    vec_slice(observations$frame$bins, !is.na(observations$frame$bins$lower))
  )
  parts <- vec_rbind(build_point_intervals(observations), vctrs::vec_cbind(bins, weight = 0))
  parts <- vec_slice(parts, order(parts$lower))
  max_upper <- cummax(parts$upper)
  is_first <- parts$lower > c(-Inf, max_upper)[seq_along(max_upper)] |
    (parts$lower == c(-Inf, max_upper)[seq_along(max_upper)] & is_rounded(observations))
  merged <- new_intervals(
    parts$lower[is_first], max_upper[c(is_first[-1], TRUE)],
    sum_by_group(parts$weight, cumsum(is_first))
  )
  merged <- vec_slice(merged, merged$weight > 0)
  # Neighbours meet in the gap between their extreme values.
  widths <- merged$upper - merged$lower
  gaps <- merged$lower[-1] - merged$upper[-nrow(merged)]
  index <- which(gaps < pmin(widths[-1], widths[-nrow(merged)]))
  merged$lower[index + 1] <- merged$upper[index] <- merged$upper[index] + gaps[index] / 2
  merged
}

# Points no more than `noise` apart become the one with the largest count.
merge_noisy_points <- function(points, noise) {
  if (noise == 0) {
    return(points)
  }
  group <- cumsum(c(TRUE, diff(points$value) > noise))
  order <- order(group, -points$count)
  new_table(
    value = points$value[order[!duplicated(group)]], count = sum_by_group(points$count, group),
    weight = sum_by_group(points$weight, group)
  )
}

# Each point is worth one observation, or one for every `copy_count` if that is finite. The other
# rows are scaled as the points' total is, by `row_factor`.
discount_copies <- function(observations, copy_count) {
  points <- observations$points
  weight <- points$weight / if (is.finite(copy_count)) copy_count else points$count
  factor <- sum(weight) / sum(points$weight)
  observations$points$weight <- weight
  for (name in c("intervals", "atoms")) {
    observations[[name]]$weight <- factor * observations[[name]]$weight
  }
  observations$row_factor <- factor
  observations$total_weight <- factor * observations$total_weight
  observations
}

# The weight of the continuous part. An interval that is open at one end counts `open_factor` times.
sum_continuous_weight <- function(observations, open_factor = 1) {
  intervals <- observations$intervals
  limits <- observations$truncation_limits
  is_open <- intervals$lower <= limits[1] | intervals$upper >= limits[2]
  sum(observations$points$weight, intervals$weight * ifelse(is_open, open_factor, 1))
}

is_truncated <- function(observations) {
  has_row_limits(observations) ||
    restricts_domain(observations$truncation_limits, observations$domain)
}

is_rounded <- function(observations) {
  observations$rounding$width > 0 || !is.null(observations$grids)
}

# The capabilities that a prior needs in order to fit these observations.
list_required_capabilities <- function(observations) {
  c(
    if (nrow(observations$intervals) > 0) "censoring",
    if (is_truncated(observations)) "truncation",
    if (is_rounded(observations)) "rounding"
  )
}

# `intervals` hold the continuous part of the `observations`.
check_has_scale <- function(intervals, observations, hint, call) {
  if (has_scale(intervals)) {
    return(invisible())
  }
  error_reason <- if (nrow(intervals) > 1 && estimate_location_scale(intervals)$scale > 0) {
    "{.arg x} is censored with fewer than two distinct events, or one value satisfies all its rows"
  } else if (nrow(intervals) > 0 && has_sampling_weights(observations$frame)) {
    "{.arg x} has only one distinct value whose weight is not negligible"
  } else if (nrow(intervals) > 0) {
    "{.arg x} has only one distinct value"
  } else if (sum(observations$atoms$weight) > 0) {
    "All {format_number(observations$frame$observation_count, 7)} values of {.arg x} are atoms"
  } else {
    "{.arg x} has no values"
  }
  message <- paste0(error_reason, ", and this prior takes its scale from the data.")
  raise_error(c(message, i = hint), call)
}

# The interval that each of the points stands for.
build_point_intervals <- function(observations) {
  points <- observations$points
  if (observations$rounding$width == 0) {
    return(new_intervals(points$value, points$value, points$weight))
  }
  index <- seq_len(nrow(points))
  endpoints <- compute_rounding_endpoints(points$value, index, observations$rounding)
  build_rounding_intervals(endpoints$lower, endpoints$upper, points$weight, observations)
}

# Shifts the endpoints of intervals that are centred on recorded values, and clips them.
build_rounding_intervals <- function(lower, upper, weight, observations) {
  rounding <- observations$rounding
  limits <- observations$truncation_limits
  shifted <- new_intervals(shift_values(lower, rounding), shift_values(upper, rounding), weight)
  # An event at time zero would otherwise have an empty interval.
  is_empty <- shifted$upper <= limits[1] + 1e-6 * (upper - lower) & lower < upper
  shifted$upper[is_empty] <- limits[1] + (upper - lower)[is_empty] / 2
  align_endpoints(clip_intervals(shifted, limits))
}

# The narrowest intervals around the points that are informative about the density's shape.
build_finest_intervals <- function(observations) {
  observations$heaped_intervals %||% map_grids(observations, build_point_intervals)
}

# For each row of the frame, its index among the points, then the intervals, then the atoms. This
# is computed on demand, as it costs more than a fit to a large sample.
compute_row_index <- function(observations) {
  frame <- observations$frame
  point_count <- nrow(observations$points)
  values <- c(observations$points$value, observations$atoms$value)
  value_index <- seq_along(values)
  value_index <- value_index + nrow(observations$intervals) * (value_index > point_count)
  is_exact <- frame$lower == frame$upper
  index <- integer(length(is_exact))
  ranks <- find_nearest_values(frame$lower[is_exact], sort(values), observations$noise)
  index[is_exact] <- value_index[order(values)][ranks]
  index[!is_exact] <- point_count +
    rank_distinct_rows(list(frame$lower[!is_exact], frame$upper[!is_exact]))
  index
}
