# Merges the censored intervals of a large sample.

max_censored_term_count <- 5e4

bin_censored_intervals <- function(observations, max_bin_fraction) {
  intervals <- observations$intervals
  limits <- observations$truncation_limits
  # An interval that covers the truncation limits has likelihood one.
  intervals <- vec_slice(intervals, intervals$lower > limits[1] | intervals$upper < limits[2])
  if (nrow(intervals) > max_unbinned_count && max_bin_fraction > 0) {
    intervals <- merge_intervals(intervals, limits, max_bin_fraction)
  }
  check_term_count(nrow(intervals))
  intervals
}

check_term_count <- function(term_count) {
  if (term_count > max_censored_term_count) {
    raise_error(c(
      "{.arg x} has {term_count} intervals that are too dissimilar to merge, and the limit is
       {max_censored_term_count}.",
      i = "Round their endpoints outwards to a coarser grid."
    ), NULL)
  }
}

# Close endpoints are replaced by their mean, which changes the log likelihood only to second order.
# Lower and upper endpoints must share these means. Otherwise the overlap of the intervals would
# vary periodically, and the estimate from a large sample would oscillate.
merge_intervals <- function(intervals, limits, max_bin_fraction) {
  lower <- intervals$lower
  upper <- intervals$upper
  bins <- bin_endpoints(c(lower, upper), rep(intervals$weight, 2), limits, max_bin_fraction)
  bin <- pmax(findInterval(lower + (upper - lower) / 2, bins$lower), 1)
  is_two_sided <- lower > limits[1] & upper < limits[2]
  # An interval that is narrow relative to the bin of its midpoint is binned as a point would be.
  is_narrow <- is_two_sided & upper - lower < (bins$upper - bins$lower)[bin] / 2
  is_wide <- is_two_sided & !is_narrow
  if (sum(is_wide) > max_unbinned_count) {
    return(move_to_common_edges(intervals, limits, max_bin_fraction))
  }
  bin <- bin[is_narrow]
  aggregate_intervals(vec_rbind(
    new_intervals(bins$lower[bin], bins$upper[bin], intervals$weight[is_narrow]),
    merge_endpoints(vec_slice(intervals, !is_two_sided), limits, bins$lower),
    vec_slice(intervals, is_wide)
  ))
}

bin_endpoints <- function(endpoints, weights, limits, max_bin_fraction) {
  is_interior <- endpoints != limits[1] & endpoints != limits[2]
  ties <- cpp_aggregate_ties(endpoints[is_interior], weights[is_interior], 1)
  cpp_bin_values(ties$value, ties$weight, 0, max_bin_fraction)
}

# The number of terms is quadratic in that of the edges, so these are few. Every interval must use
# them: if some ended inside a cell, a density could gain likelihood from spikes beside those ends.
move_to_common_edges <- function(intervals, limits, max_bin_fraction) {
  endpoints <- c(intervals$lower, intervals$upper)
  bins <- bin_endpoints(endpoints, rep(intervals$weight, 2), limits, 3 * max_bin_fraction)
  edges <- sort(unique(c(limits, bins$lower, bins$upper)))
  divide_between_edges(locate_intervals(intervals, edges), intervals$weight, edges)
}

# Endpoints are merged if they share a bin of `breaks`, and a cell of a dyadic grid that is fine
# relative to their intervals' widths.
merge_endpoints <- function(intervals, limits, breaks) {
  endpoints <- c(intervals$lower, intervals$upper)
  interior <- which(!endpoints %in% limits)
  if (length(interior) == 0) {
    return(intervals)
  }
  x <- endpoints[interior]
  weight <- rep(intervals$weight, 2)[interior]
  offset <- x - breaks[1]
  span <- max(abs(offset), .Machine$double.xmin)
  step <- rep(span * 2^floor(log2((intervals$upper - intervals$lower) / span) - 1), 2)[interior]
  group <- rank_distinct_rows(list(findInterval(x, breaks), step, floor(offset / step)))
  # Averaging offsets from one element keeps an endpoint that the whole group shares exact.
  first <- x[match(seq_len(max(group)), group)][group]
  shifts <- sum_by_group(weight * (x - first), group) / sum_by_group(weight, group)
  endpoints[interior] <- first + shifts[group]
  rows <- seq_len(nrow(intervals))
  new_intervals(endpoints[rows], endpoints[-rows], intervals$weight)
}
