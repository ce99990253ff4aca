# Reads the domain from the arguments, and applies its conventions to the rows of a model frame.

parse_limits <- function(limits, unit, arg, call) {
  limits <- as_numbers(limits, unit, arg, call)
  check_range(limits, arg, call)
  limits
}

resolve_domain <- function(default_domain, support, discrete, period, unit, call) {
  if (!is.null(discrete)) check_flag(discrete, call = call)
  if (!is.null(period)) {
    return(resolve_circular_domain(default_domain, support, discrete, period, unit, call))
  }
  support <- parse_limits(support %||% get_support(default_domain), unit, "support", call)
  if (isFALSE(discrete) && is_integer_domain(default_domain)) {
    raise_error(c(
      "{.arg discrete} is {.code FALSE}, but {.arg prior} is on discrete distributions.",
      i = "Omit {.arg discrete}, or choose a prior on continuous densities."
    ), call)
  }
  if (isTRUE(discrete) || is_integer_domain(default_domain)) {
    return(resolve_integer_domain(support, call))
  }
  replace_support(default_domain, support)
}

resolve_integer_domain <- function(support, call) {
  domain <- new_domain("integer", ceiling(support[1]), floor(support[2]))
  if (domain$lower >= domain$upper) {
    raise_error(
      "{.arg support} must contain at least two whole numbers, but is {format_range(support)}.",
      call
    )
  }
  domain
}

# The circle starts at zero, unless `support` or the prior gives another range of one period.
resolve_circular_domain <- function(default_domain, support, discrete, period, unit, call) {
  if (isTRUE(discrete) || is_integer_domain(default_domain)) {
    raise_error(c(
      "{.arg period} does not apply to a discrete distribution.",
      i = "For whole hours or degrees, give {.code rounding = 1} and a continuous prior."
    ), call)
  }
  period <- parse_period(period, unit, call)
  is_one_period <- function(range) abs(diff(range) - period) <= 1e-7 * period
  if (is.null(support)) {
    support <- get_support(default_domain)
    if (!is_one_period(support)) support <- c(0, period)
  }
  support <- parse_limits(support, unit, "support", call)
  if (!is_one_period(support)) {
    raise_error(c(
      "{.arg support} is {format_range(support, unit)}, which is not one {.arg period} of
       {format_value(period, unit)}.",
      i = "Omit {.arg support}, or omit {.arg period} if the values lie on an arc."
    ), call)
  }
  new_domain("circular", support[1], support[2])
}

parse_period <- function(period, unit, call) {
  if (is_date_unit(unit)) {
    raise_error(c(
      "{.arg period} does not apply to dates and times, as days and years vary in length.",
      i = "Give the time of day or the day of the year, as a number or a {.cls difftime}."
    ), call)
  }
  is_in_seconds <- identical(attr(unit, "units"), "secs")
  if (is_in_seconds && !is.object(period) && isTRUE(period %in% c(12, 24))) {
    raise_error(c(
      "{.arg x} is in seconds, so {.code period = {period}} may mean seconds or hours.",
      i = "Give its unit, as in {.code period = as.difftime({period}, units = \"hours\")}."
    ), call)
  }
  period <- as_numbers(period, unit, "period", call)
  is_valid <- is_number(period) && is.finite(period) && period > 0
  check_requirement(is_valid, period, "a positive number", "period", call)
  period
}

# The range in which the values of `x` must lie.
get_input_limits <- function(domain) {
  if (is_circular_domain(domain)) c(-Inf, Inf) else get_support(domain)
}

# The intervals of a Surv exclude their lower endpoint, and `is_survival` says that `x` is one.
conform_rows <- function(domain, rows, is_survival, call) {
  UseMethod("conform_rows")
}

#' @export
conform_rows.bayesieve_continuous_domain <- function(domain, rows, is_survival, call) {
  rows
}

#' @export
conform_rows.bayesieve_integer_domain <- function(domain, rows, is_survival, call) {
  is_censored <- has_intervals(rows)
  endpoints <- c(rows$lower, if (is_censored) rows$upper)
  fractional <- which(abs(endpoints - round(endpoints)) > 1e-7)
  if (length(fractional) > 0) {
    raise_error(c(
      "The distribution is discrete, but {.arg x} has {length(fractional)} value{?s} like
       {endpoints[fractional[1]]}.",
      i = "Give whole numbers, or use {.code discrete = FALSE} and a prior on continuous densities."
    ), call)
  }
  index <- if (is_censored) which(rows$lower != rows$upper)
  rows$lower <- round(rows$lower)
  rows$upper <- if (is_censored) round(rows$upper) else rows$lower
  if (is_censored) {
    limits <- conform_limits(domain, rows$lower[index], rows$upper[index], is_survival)
    rows$lower[index] <- limits$lower
    rows$upper[index] <- limits$upper
  }
  rows
}

# The `lower` and `upper` endpoints at which a cdf gives the probabilities of these ranges.
conform_limits <- function(domain, lower, upper, excludes_lower = FALSE) {
  UseMethod("conform_limits")
}

#' @export
conform_limits.default <- function(domain, lower, upper, excludes_lower = FALSE) {
  list(lower = lower, upper = upper)
}

#' @export
conform_limits.bayesieve_integer_domain <- function(domain, lower, upper, excludes_lower = FALSE) {
  first <- if (excludes_lower) floor(lower) + 1 else ceiling(lower)
  list(lower = first - 0.5, upper = floor(upper) + 0.5)
}
