# Bins the points of a large sample.

# Up to this many distinct values or intervals are never binned.
max_unbinned_count <- 200

bin_points <- function(observations, max_bin_fraction) {
  total_weight <- sum(observations$points$weight)
  map_grids(observations, function(observations) {
    bin_grid_points(observations, max_bin_fraction * total_weight / sum(observations$points$weight))
  })
}

bin_grid_points <- function(observations, max_bin_fraction) {
  points <- observations$points
  rounding <- observations$rounding
  if (nrow(points) <= max_unbinned_count) {
    return(build_point_intervals(observations))
  }
  grid_width <- rounding$width * rounding$is_regular
  bins <- cpp_bin_values(points$value, points$weight, grid_width, max_bin_fraction)
  is_single <- bins$first == bins$last
  endpoints <- compute_rounding_endpoints(points$value, bins$first[is_single], rounding)
  build_rounding_intervals(
    replace(bins$lower, is_single, endpoints$lower),
    replace(bins$upper, is_single, endpoints$upper), bins$weight, observations
  )
}

bin_heaped_intervals <- function(observations, max_bin_fraction) {
  intervals <- observations$heaped_intervals
  if (nrow(intervals) <= max_unbinned_count) {
    return(intervals)
  }
  bins <- cpp_bin_values(compute_midpoints(intervals), intervals$weight, 0, max_bin_fraction)
  new_intervals(intervals$lower[bins$first], intervals$upper[bins$last], bins$weight)
}
