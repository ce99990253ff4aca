# The model frame holds the user's data, checked, with one element in each column for each row that
# is present and has positive weight. Its columns are:
#
# * `row_id`: the row's index in the input;
# * `lower`, `upper`: the endpoints, which are equal for an exact value;
# * `count`: how many times the row was observed. Preprocessing reads this;
# * `weight`: the exponent on the row's likelihood. Priors read this;
# * `pattern`: an index that is equal for rows with equal covariates, or NULL.
#
# `count` and `weight` are NULL if all are one. `truncation_limits` is the range in which a value
# could be observed. If that differs by row, it is the envelope of the `row_limits`: see
# data-truncation.R. The frame also has the `domain`, the `unit`, the `weight_type`, and the numbers
# of observations that are present, censored and missing.

build_model_frame <- function(x, weights = NULL, weight_type = NULL, support = NULL,
                              truncation = NULL, na_rm = FALSE, default_domain = new_domain(),
                              discrete = NULL, period = NULL, call = caller_env()) {
  if (is.table(x)) {
    raise_error(c(
      "{.arg x} is a table of counts, not a vector of values.",
      i = "Pass {.code as.numeric(names(x))} as the values, and the counts as {.arg weights}."
    ), call)
  }
  x <- extract_single_column(x)
  unit <- get_unit(x)
  rows <- parse_endpoints(x, unit, call)
  rows$row_id <- seq_along(rows$lower)
  if (is_limit_table(truncation)) rows <- add_row_limits(rows, truncation, unit, na_rm, call)
  rows$weight <- parse_weights(weights, rows$lower, call)
  missing <- if (anyNA(rows$lower)) which(is.na(rows$lower)) else integer()
  if (length(missing) > 0) {
    check_missing_allowed(length(missing), na_rm, "x", call, has_entry = !is.null(rows$entry))
    rows <- lapply(rows, `[`, -missing)
  }
  if (any(rows$weight == 0)) rows <- lapply(rows, `[`, rows$weight > 0)
  domain <- resolve_domain(default_domain, support, discrete, period, unit, call)
  truncation <- resolve_truncation(truncation, rows, domain, unit, call)
  check_finite_values(rows, call)
  rows <- enforce_limits(rows, get_input_limits(domain), "support", unit, call)
  rows <- enforce_limits(rows, truncation, "truncation", unit, call)
  is_survival <- inherits(x, "Surv")
  rows <- conform_rows(domain, rows, is_survival, call)
  declares_counts <- identical(weight_type, "frequency") && !is.null(weights)
  weight_type <- resolve_weight_type(weight_type, rows, call)
  counts <- count_observations(rows, weight_type)
  rows <- apply_weight_type(rows, weight_type, call)
  has_limit_columns <- !is.null(rows$entry) || !is.null(rows$limit_lower)
  if (has_limit_columns && identical(weight_type, "sampling")) rows <- resample_whole_rows(rows)
  limits <- conform_truncation(truncation, rows, domain)
  list(
    row_id = rows$row_id, lower = rows$lower, upper = rows$upper, count = rows$count,
    weight = rows$weight, truncation_limits = limits$envelope, row_limits = limits$row_limits,
    domain = domain, unit = unit, is_survival = is_survival, weight_type = weight_type,
    declares_counts = declares_counts,
    observation_count = counts[1], censored_count = counts[2], missing_count = length(missing)
  )
}

# The number of all observations, and of the censored ones.
count_observations <- function(rows, weight_type) {
  is_censored <- if (has_intervals(rows)) rows$lower != rows$upper else logical()
  if (identical(weight_type, "frequency")) {
    c(sum(rows$weight), sum(rows$weight[is_censored]))
  } else {
    as.double(c(length(rows$lower), sum(is_censored)))
  }
}

# `x` is a frame or a fit.
has_sampling_weights <- function(x) {
  identical(x$weight_type, "sampling")
}

get_row_weights <- function(frame) {
  frame$weight %||% rep(1, length(frame$lower))
}

# The weight of a single observation in each row: one, except under sampling weights.
get_observation_weights <- function(frame) {
  if (is.null(frame$count)) frame$weight %||% 1 else 1
}

check_finite_values <- function(frame, call) {
  values <- frame$lower
  if (!has_intervals(frame) && !is.finite(sum(values)) && any(is.infinite(values))) {
    raise_error(c(
      "{.arg x} has {sum(is.infinite(values))} infinite value{?s}.",
      i = "A value known only to lie beyond a limit is censored: see {.fn interval_data}."
    ), call)
  }
}

# Returns `rows`, with any value that misses `limits` only by floating-point error moved onto them.
# An interval may extend beyond the limits, but must intersect them. `limits` is two numbers, or a
# list of two vectors with an element for each row.
enforce_limits <- function(rows, limits, arg, unit, call) {
  lower <- rows$lower
  upper <- rows$upper
  if (is_strictly_within(rows, c(max(limits[[1]], -Inf), min(limits[[2]], Inf)))) {
    return(rows)
  }
  outside <- which(
    (upper <= limits[[1]] & lower < limits[[1]]) | (lower >= limits[[2]] & upper > limits[[2]])
  )
  if (length(outside) == 0) {
    return(rows)
  }
  is_by_row <- is.list(limits)
  limits <- lapply(limits, function(limit) rep_len(limit, length(lower))[outside])
  nearest <- pmin(pmax(lower[outside], limits[[1]]), limits[[2]])
  magnitude <- pmax(abs(nearest), stats::median(abs(lower[is.finite(lower)])))
  is_near <- lower[outside] == upper[outside] &
    abs(lower[outside] - nearest) <= 16 * .Machine$double.eps * magnitude
  if (!all(is_near)) {
    first <- outside[!is_near][1] # nolint: object_usage_linter.
    range <- vapply(limits, function(limit) limit[!is_near][1], 0) # nolint: object_usage_linter.
    raise_error(c(
      "{.arg x} has {sum(!is_near)} value{?s} outside {.arg {arg}}, such as
       {format_range(unique(c(lower[first], upper[first])), unit)}.",
      i = paste0(
        "Widen {.arg {arg}}, now {format_range(range, unit)}",
        if (is_by_row) " in row {rows$row_id[first]}", ", or correct the data."
      )
    ), call)
  }
  rows$lower[outside] <- rows$upper[outside] <- nearest
  rows
}

is_strictly_within <- function(rows, range) {
  all(is.infinite(range)) || (min(rows$upper, Inf) > range[1] && max(rows$lower, -Inf) < range[2])
}
