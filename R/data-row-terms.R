# Likelihood terms of observations whose truncation limits differ by row.
#
# Values and limits cannot be binned separately. If a limit moved past its own value, a density
# could gain likelihood without bound between the two. So all endpoints move onto one set of edges:
#
# * an exact value or a narrow interval becomes the cell that holds it, unless it is on an edge;
# * any other endpoint divides its weight between the two nearest edges, which keeps its mean. Under
#   delayed entry that keeps the time at risk in each cell;
# * a limit moves inwards no further than its own value, and the other limits in its cell make up
#   the difference. A cell in which that difference is not small is bisected.

# The largest fraction of their remaining distance by which limits move to make up for others.
max_limit_compensation <- 0.1

# A table with a row for each row of the frame: its interval `lower` to `upper`, clipped to its
# limits `limit_lower` and `limit_upper`, its `weight`, whether it `is_value` and not censored, and
# the `log_width` of a rounded value.
build_row_terms <- function(observations) {
  point_intervals <- build_point_intervals(observations)
  frame <- observations$frame
  limits <- expand_row_limits(frame)
  lower <- frame$lower
  upper <- frame$upper
  rounded <- integer()
  if (has_intervals(point_intervals)) {
    index <- compute_row_index(observations)
    rounded <- which(index <= nrow(point_intervals))
    lower[rounded] <- point_intervals$lower[index[rounded]]
    upper[rounded] <- point_intervals$upper[index[rounded]]
  }
  lower <- pmax(lower, limits$lower)
  upper <- pmin(upper, limits$upper)
  rounded <- rounded[upper[rounded] > lower[rounded]]
  new_table(
    lower = lower, upper = upper,
    weight = get_row_weights(frame) * (observations$row_factor %||% 1),
    limit_lower = limits$lower, limit_upper = limits$upper,
    is_value = frame$lower == frame$upper,
    log_width = replace(double(length(lower)), rounded, log(upper[rounded] - lower[rounded]))
  )
}

# For each row of the frame, the index of the atom that it equals, or NA.
match_row_atoms <- function(observations) {
  frame <- observations$frame
  index <- match_atoms(frame$lower, observations$atoms, observations$noise)
  replace(index, frame$lower != frame$upper, NA)
}

# The indices of the `first` and `last` of the sorted `atoms` within each of the `limits`.
locate_limit_atoms <- function(limits, atoms) {
  below <- findInterval(limits$lower, atoms, left.open = TRUE)
  list(
    first = below + 1 + (limits$excludes_lower & limits$lower %in% atoms),
    last = findInterval(limits$upper, atoms)
  )
}

# For each row of the frame, whether it `is_atom`, and the indices of the first and last atom that
# its value may be and that its limits contain. A range is empty if its first exceeds its last. A
# censored interval excludes its endpoints, except the upper one of a Surv.
locate_row_atoms <- function(observations) {
  frame <- observations$frame
  atoms <- observations$atoms$value
  limits <- locate_limit_atoms(expand_row_limits(frame), atoms)
  is_atom <- !is.na(match_row_atoms(observations))
  first <- findInterval(frame$lower, atoms) + 1 - is_atom
  last <- findInterval(frame$upper, atoms, left.open = TRUE) +
    (frame$upper %in% atoms & (is_atom | frame$is_survival))
  new_table(
    is_atom = is_atom, first_atom = pmax(first, limits$first), last_atom = pmin(last, limits$last),
    limit_first_atom = limits$first, limit_last_atom = limits$last
  )
}

# The rows of build_row_terms() with the weight that belongs to the continuous part.
build_continuous_rows <- function(observations) {
  rows <- build_row_terms(observations)
  rows$weight <- rows$weight * (observations$continuous_shares %||% 1)
  vec_slice(rows, is.na(match_row_atoms(observations)) & rows$weight > 0)
}

aggregate_row_terms <- function(rows) {
  group <- rank_distinct_rows(list(rows$lower, rows$upper, rows$log_width))
  first <- match(seq_len(max(group, 0)), group)
  weight <- sum_by_group(rows$weight, group)
  limits <- new_intervals(rows$limit_lower, rows$limit_upper, rows$weight)
  list(
    observed = new_intervals(rows$lower[first], rows$upper[first], weight),
    truncation = aggregate_intervals(limits), log_widths = rows$log_width[first]
  )
}

# `bin_values(observations, max_bin_fraction)` bins the points.
bin_truncated_rows <- function(observations, bin_values, max_bin_fraction) {
  values <- build_finest_intervals(observations)
  rows <- build_continuous_rows(observations)
  if (!is.null(observations$heaped_intervals)) rows <- move_to_heaped_intervals(rows, values)
  # An interval that covers its limits has likelihood one.
  rows <- vec_slice(rows, rows$lower > rows$limit_lower | rows$upper < rows$limit_upper)
  if (max_bin_fraction == 0 || has_few_endpoints(rows)) {
    rows$log_width <- double(nrow(rows))
    return(aggregate_row_terms(rows)[c("observed", "truncation")])
  }
  edges <- choose_row_edges(rows, values, observations, bin_values, max_bin_fraction)
  repeat {
    positions <- locate_rows(rows, edges)
    if (length(positions$cuts) == 0) break
    cuts <- align_to_intervals(positions$cuts, values, edges)
    edges <- sort(unique(c(edges, ifelse(cuts %in% edges, positions$cuts, cuts))))
  }
  terms <- lapply(positions[c("observed", "truncation")], divide_between_edges, rows$weight, edges)
  check_term_count(max(vapply(terms, nrow, 0)))
  terms
}

# Each exact or rounded row moves to the one of the `intervals` that has its rank, if that is within
# its limits. Tied rows are interleaved, so that their order does not depend on their limits.
move_to_heaped_intervals <- function(rows, intervals) {
  index <- which(rows$is_value)
  index <- index[order(rows$upper[index], rows$limit_lower[index], rows$limit_upper[index])]
  index <- index[order(rows$upper[index], generate_quasirandom_points(length(index), 1))]
  weight <- rows$weight[index]
  levels <- (cumsum(weight) - weight / 2) / sum(weight) * sum(intervals$weight)
  targets <- vec_slice(intervals, findInterval(levels, cumsum(intervals$weight)) + 1)
  is_valid <- targets$lower >= rows$limit_lower[index] & targets$upper <= rows$limit_upper[index]
  rows$lower[index[is_valid]] <- targets$lower[is_valid]
  rows$upper[index[is_valid]] <- targets$upper[is_valid]
  rows
}

has_few_endpoints <- function(rows) {
  are_few <- function(rows) {
    endpoints <- c(rows$lower, rows$upper, rows$limit_lower, rows$limit_upper)
    vctrs::vec_unique_count(endpoints) <= max_unbinned_count
  }
  nrow(rows) <= max_unbinned_count || (are_few(subsample_rows(rows, 1000)) && are_few(rows))
}

# The edges of the values' bins, and of coarser bins of all other endpoints. The number of terms is
# quadratic in that of the edges if both endpoints of an interval vary, so all bins are then coarse.
choose_row_edges <- function(rows, values, observations, bin_values, max_bin_fraction) {
  envelope <- observations$truncation_limits
  is_censored <- !rows$is_value
  lower <- c(rows$limit_lower, rows$lower[is_censored])
  upper <- c(rows$limit_upper, rows$upper[is_censored])
  weight <- c(rows$weight, rows$weight[is_censored])
  is_lower <- lower > envelope[1]
  is_upper <- upper < envelope[2]
  is_two_sided <- sum(is_lower & is_upper) > max_unbinned_count
  value_fraction <- max_bin_fraction * if (is_two_sided) 3 else 1
  value_bins <- bin_values(observations, value_fraction)
  edges <- c(value_bins$lower, value_bins$upper)
  if (any(is_lower, is_upper)) {
    fraction <- if (nrow(values) > max_unbinned_count) 5 * max_bin_fraction else value_fraction
    bins <- bin_endpoints(
      c(lower[is_lower], upper[is_upper]), c(weight[is_lower], weight[is_upper]), envelope, fraction
    )
    others <- c(bins$lower, bins$upper)
    edges <- c(edges, range(others), align_to_intervals(others, values, edges))
  }
  extremes <- c(values$lower[1], values$upper[nrow(values)])
  # A limit that all rows share is an edge.
  shared <- c(min(rows$limit_lower), max(rows$limit_upper))
  sort(unique(c(envelope, shared, edges, extremes)))
}

# An edge inside the interval of a rounded value would give all of its weight to one side, unless
# both endpoints of that interval are `edges`.
align_to_intervals <- function(x, intervals, edges) {
  index <- findInterval(x, intervals$lower)
  inside <- which(x < c(-Inf, intervals$upper)[index + 1])
  containing <- vec_slice(intervals, index[inside])
  is_split <- !(containing$lower %in% edges & containing$upper %in% edges)
  replace(x, inside[is_split], containing$lower[is_split])
}

# The `lower` and `upper` positions of the `observed` intervals and of the `truncation` limits, and
# the `cuts` at which cells must be bisected before these positions can be used.
locate_rows <- function(rows, edges) {
  observed <- locate_intervals(rows, edges)
  lower <- observed$lower
  upper <- observed$upper
  is_point <- lower == upper
  lower_limits <- constrain_limits(rows$limit_lower, 1, lower - is_point, rows$weight, edges)
  upper_limits <- constrain_limits(rows$limit_upper, -1, -upper - is_point, rows$weight, edges)
  list(
    observed = observed,
    truncation = list(lower = lower_limits$positions, upper = upper_limits$positions),
    cuts = c(lower_limits$cuts, upper_limits$cuts)
  )
}

# The `positions` of lower `limits`, moved to at most `max_positions` in a way that keeps each
# cell's mean. For upper limits, `direction` is -1 and `max_positions` is negated.
constrain_limits <- function(limits, direction, max_positions, weights, edges) {
  if (min(limits) == max(limits)) {
    return(list(positions = rep(match(limits[1], edges), length(limits))))
  }
  positions <- direction * compute_edge_positions(limits, edges)
  index <- which(positions != floor(positions))
  if (length(index) == 0) {
    return(list(positions = direction * positions))
  }
  cell <- floor(positions[index])
  fraction <- positions[index] - cell
  max_fraction <- clamp_values(max_positions[index] - cell, 0:1)
  feasible <- pmin(fraction, max_fraction)
  group <- as.integer(cell - min(cell) + 1)
  group <- cumsum(tabulate(group) > 0)[group]
  sums <- rowsum(weights[index] * cbind(fraction - feasible, max_fraction - feasible), group)
  compensation <- sums[, 1] / pmax(sums[, 2], .Machine$double.xmin)
  # The displacement of one observation is negligible wherever it can be made up.
  is_coarse <- compensation > ifelse(sums[, 1] <= 1, 1, max_limit_compensation)
  compensated <- feasible + pmin(compensation, 1)[group] * (max_fraction - feasible)
  positions[index] <- cell + pmin(compensated, max_fraction)
  coarse_limits <- split(limits[index][is_coarse[group]], group[is_coarse[group]])
  cuts <- vapply(coarse_limits, stats::quantile, 0, probs = 0.5, type = 1, USE.NAMES = FALSE)
  list(positions = direction * positions, cuts = cuts)
}
