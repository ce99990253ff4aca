# Converts format 2 to format 3.

migrate_format_2 <- function(fit) {
  fit$format <- 3L
  # Format 2 inferred no domain, so a refit must be given the one that it had.
  fit$arguments[c("support", "discrete", "period")] <- list(
    get_support(fit$domain), is_integer_domain(fit$domain), NULL
  )
  heaping <- fit$preprocessing$heaping
  fit$preprocessing <- new_preprocessing(fit$preprocessing$rounding, fit$preprocessing$atoms)
  if (!is.null(heaping) && !is.null(fit$arguments[["x"]])) {
    intervals <- merge_heaps(heaping, restore_observations(fit))
    fit$preprocessing$heaping <- list(radius = heaping$spacing / 2, intervals = intervals)
  }
  fit
}

# Format 2 stored the intervals around the heaps without their weights, which are those of the
# points in them. A point on an edge gives half to each side, and one outside keeps its interval.
merge_heaps <- function(heaping, observations) {
  values <- observations$points$value
  rounded <- build_point_intervals(observations)
  heaped <- heaping$intervals %||% build_heap_intervals(heaping$spacing, observations)
  find_heap <- function(x) {
    index <- findInterval(x, heaped$lower)
    replace(index, index <= findInterval(x, heaped$upper), 0)
  }
  left <- find_heap(values - heaping$spacing / 1000)
  right <- find_heap(values + heaping$spacing / 1000)
  targets <- c(ifelse(left > 0, left, right), ifelse(right > 0, right, left))
  groups <- 0:nrow(heaped)
  heaped$weight <- sum_by_group(c(rep(rounded$weight / 2, 2), 0 * groups), c(targets, groups))[-1]

  midpoints <- values[-1] - diff(values) / 2
  next_index <- findInterval(values, heaped$lower) + 1
  others <- new_intervals(
    pmax(rounded$lower, c(-Inf, midpoints), c(-Inf, heaped$upper)[next_index]),
    pmin(rounded$upper, c(midpoints, Inf), c(heaped$lower, Inf)[next_index]), rounded$weight
  )
  intervals <- vec_rbind(vec_slice(heaped, heaped$weight > 0), vec_slice(others, left + right == 0))
  align_endpoints(vec_slice(intervals, order(intervals$lower)))
}

# For a fit that came from format 1, which has no intervals.
build_heap_intervals <- function(spacing, observations) {
  points <- observations$points
  edges <- points$value[which.max(points$count)] + spacing * (-500:501 - 0.5)
  intervals <- new_table(lower = edges[-length(edges)], upper = edges[-1])
  intervals <- clip_intervals(intervals, observations$truncation_limits)
  vec_slice(intervals, intervals$upper - intervals$lower > spacing / 500)
}
