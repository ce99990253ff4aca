# Divides rows among the intervals that heaps or several grids give their values.

# The intervals among which the weight of each `point` is divided, or NULL if it is not divided.
build_point_parts <- function(observations, recording) {
  points <- observations$points
  if ("heaps" %in% recording) {
    return(match_heaped_intervals(points, observations$heaped_intervals))
  }
  if ("grids" %in% recording) {
    map_grids(observations, function(grid) {
      vctrs::vec_cbind(build_point_intervals(grid), point = match(grid$points$value, points$value))
    })
  }
}

# Pairs the points with the heaped `intervals` by rank, so that the parts of all points sum to them.
match_heaped_intervals <- function(points, intervals) {
  compute_levels <- function(weight) cumsum(c(0, weight)) / sum(weight)
  point_levels <- compute_levels(points$weight)
  interval_levels <- compute_levels(intervals$weight)
  levels <- sort(unique(c(point_levels, interval_levels)))
  midpoints <- levels[-1] - diff(levels) / 2
  parts <- vec_slice(intervals, findInterval(midpoints, interval_levels, all.inside = TRUE))
  parts$weight <- diff(levels)
  parts$point <- findInterval(midpoints, point_levels, all.inside = TRUE)
  parts
}

# Replaces each of the `rows` whose `index` is a point by the `parts` of that point.
divide_rows <- function(rows, index, parts) {
  rows$row <- seq_len(nrow(rows))
  if (is.null(parts)) {
    return(rows)
  }
  parts$fraction <- parts$weight / stats::ave(parts$weight, parts$point, FUN = sum)
  matches <- vctrs::vec_locate_matches(index, parts$point, no_match = "drop")
  divided <- vec_slice(rows, matches$needles)
  parts <- vec_slice(parts, matches$haystack)
  divided[c("lower", "upper")] <- parts[c("lower", "upper")]
  divided$log_width <- ifelse(parts$upper > parts$lower, log(parts$upper - parts$lower), 0)
  divided$weight <- divided$weight * parts$fraction
  vec_rbind(vec_slice(rows, !index %in% parts$point), divided)
}
