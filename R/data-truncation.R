# Truncation limits: the range in which a value could have been observed.
#
# If they differ by row, a frame has `row_limits`, a table with a row for each of its own:
#
# * `lower`, `upper`: the limits, within the support;
# * `excludes_lower`: whether the lower limit is an entry time, which the value must exceed.

has_row_limits <- function(observations) {
  !is.null(observations$frame$row_limits)
}

is_limit_table <- function(truncation) {
  length(dim(truncation)) > 1 && ncol(truncation) != 1
}

# Adds the columns `limit_lower` and `limit_upper`. A row with a missing limit becomes missing.
add_row_limits <- function(rows, truncation, unit, na_rm, call) {
  row_count <- length(rows$lower)
  if (!identical(dim(truncation), c(row_count, 2L))) {
    raise_error(c(
      "{.arg truncation} is {paste(dim(truncation), collapse = ' by ')}, but must be
       {row_count} by 2.",
      i = "Give a lower and an upper limit for each row of {.arg x}, or two limits for all rows."
    ), call)
  }
  rows[c("limit_lower", "limit_upper")] <- lapply(1:2, function(column) {
    as_numbers(truncation[, column, drop = TRUE], unit, "truncation", call)
  })
  missing <- which((is.na(rows$limit_lower) | is.na(rows$limit_upper)) & !is.na(rows$lower))
  check_missing_allowed(length(missing), na_rm, "truncation", call)
  if (length(missing) > 0) rows$lower[missing] <- rows$upper[missing] <- NA
  rows
}

# The argument `truncation` as two numbers, or as a list of two vectors that align with `rows`.
resolve_truncation <- function(truncation, rows, domain, unit, call) {
  support <- get_support(domain)
  if (!is_limit_table(truncation)) {
    limits <- parse_limits(truncation %||% c(-Inf, Inf), unit, "truncation", call)
    if (limits[1] >= support[2] || limits[2] <= support[1]) {
      raise_error("{.arg truncation} and {.arg support} do not overlap.", call)
    }
    return(limits)
  }
  limits <- list(rows$limit_lower, rows$limit_upper)
  # A range of integers includes both its endpoints, so they may be equal.
  conformed <- conform_limits(
    domain, pmax(limits[[1]], support[1]), pmin(limits[[2]], support[2])
  )
  empty <- which(conformed$lower >= conformed$upper)
  if (length(empty) > 0) {
    raise_error(c(
      "{.arg truncation} has {length(empty)} empty range{?s}, such as
       {format_range(c(limits[[1]][empty[1]], limits[[2]][empty[1]]), unit)} in row
       {rows$row_id[empty[1]]}.",
      i = "Each lower limit must be below its upper limit, and the two must overlap {.arg support}."
    ), call)
  }
  limits
}

# The `envelope` of the limits of `rows`, and the `row_limits` if they differ. A row that has both
# an entry time and `truncation` is observable in their intersection.
conform_truncation <- function(truncation, rows, domain) {
  support <- get_support(domain)
  if (is.list(truncation)) truncation <- rows[c("limit_lower", "limit_upper")]
  limits <- conform_limits(
    domain, clamp_values(truncation[[1]], support), clamp_values(truncation[[2]], support)
  )
  limits$excludes_lower <- FALSE
  if (length(rows$entry) > 0) {
    entry <- conform_limits(domain, rows$entry, Inf, excludes_lower = TRUE)$lower
    limits$excludes_lower <- entry >= limits$lower
    limits$lower <- pmax(entry, limits$lower)
  }
  if (length(limits$lower) == 0) {
    return(conform_truncation(support, list(), domain))
  }
  envelope <- c(min(limits$lower), max(limits$upper))
  is_shared <- all(limits$lower == envelope[1]) && all(limits$upper == envelope[2])
  list(
    envelope = envelope,
    row_limits = if (!is_shared) new_data_frame(lapply(limits, rep_len, length(rows$lower)))
  )
}

# A value and its limits must keep the same weight, or the likelihood could be unbounded. So light
# sampling weights are resampled by row, and not separately for values and limits.
resample_whole_rows <- function(rows) {
  if (is.null(rows$weight)) {
    return(rows)
  }
  table <- new_data_frame(rows)
  keys <- intersect(c("lower", "upper", "entry", "limit_lower", "limit_upper"), names(rows))
  table <- resample_light_rows(vec_slice(table, order(rank_distinct_rows(rows[c(keys, "weight")]))))
  as.list(vec_slice(table, order(table$row_id)))
}

# One row like those of `row_limits`.
new_limits <- function(range) {
  new_table(lower = range[1], upper = range[2], excludes_lower = FALSE)
}

# The `row_limits`, whether or not they differ by row.
expand_row_limits <- function(frame) {
  frame$row_limits %||% vctrs::vec_rep(new_limits(frame$truncation_limits), length(frame$lower))
}

describe_truncation <- function(fit) {
  is_restricted <- restricts_domain(fit$truncation_limits, fit$domain)
  limits <- fit$truncation_limits + c(0.5, -0.5) * is_integer_domain(fit$domain)
  range <- if (is_restricted) paste("observable only from", format_range(limits, fit$unit))
  if (!isTRUE(fit$has_row_limits)) {
    return(range)
  }
  hint <- if (is_restricted) "to condition on that range, give it as `support`"
  paste(c("differs by row", range, hint), collapse = "; ")
}
