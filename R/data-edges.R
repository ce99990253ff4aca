# Moves the endpoints of intervals onto a common set of sorted edges.

# The index of the edge below each of `x`, plus the fraction of the way to the next edge.
compute_edge_positions <- function(x, edges) {
  index <- findInterval(x, edges)
  fraction <- (x - edges[index]) / c(diff(edges), 1)[index]
  index + replace(fraction, is.na(fraction), 0)
}

# The `lower` and `upper` positions of `intervals`. One that contains no whole cell becomes the cell
# of its midpoint, unless it is a point on an edge.
locate_intervals <- function(intervals, edges) {
  lower <- compute_edge_positions(intervals$lower, edges)
  upper <- compute_edge_positions(intervals$upper, edges)
  is_point <- lower == upper & lower == floor(lower)
  narrow <- which(ceiling(lower) >= floor(upper) & !is_point)
  midpoints <- intervals$lower[narrow] / 2 + intervals$upper[narrow] / 2
  lower[narrow] <- pmin(findInterval(midpoints, edges), ceiling(upper[narrow]) - 1)
  upper[narrow] <- lower[narrow] + 1
  list(lower = lower, upper = upper)
}

# The interval table in which each endpoint's weight is divided between the edges on either side.
divide_between_edges <- function(positions, weights, edges) {
  lower <- floor(positions$lower)
  upper <- floor(positions$upper)
  lower_fraction <- positions$lower - lower
  upper_fraction <- positions$upper - upper
  key <- c(vctrs::vec_group_id(lower * (length(edges) + 1) + upper))
  first <- which(!duplicated(key))
  parts <- cbind(1 - lower_fraction, lower_fraction) * weights
  sums <- rowsum(cbind(parts * (1 - upper_fraction), parts * upper_fraction), key, reorder = FALSE)
  intervals <- new_intervals(
    edges[outer(lower[first], c(0, 1, 0, 1), `+`)], edges[outer(upper[first], c(0, 0, 1, 1), `+`)],
    c(sums)
  )
  aggregate_intervals(vec_slice(intervals, intervals$weight > 0))
}
