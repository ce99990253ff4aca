# Wraps the input of a variable that has a period.

# An interval keeps its width, so one that crosses the wrap point ends above the upper bound.
#' @export
conform_rows.bayesieve_circular_domain <- function(domain, rows, is_survival, call) {
  period <- get_period(domain)
  widths <- rows$upper - rows$lower
  if (any(widths > period)) {
    raise_error(c(
      "{.arg x} has {sum(widths > period)} interval{?s} longer than {.arg period}.",
      i = "On a circle, give each arc two finite endpoints, such as 23 and 25 for 23:00 to 01:00."
    ), call)
  }
  wrapped <- wrap_values(domain, rows$lower)
  # A value that misses the wrap point only by floating-point error is on it.
  tolerance <- 16 * .Machine$double.eps * pmax(abs(rows$lower), period)
  is_near <- rows$lower != wrapped & wrapped - domain$lower < tolerance
  wrapped[is_near | domain$upper - wrapped < tolerance] <- domain$lower
  is_moved <- wrapped != rows$lower
  rows$upper <- replace(rows$upper, is_moved, (wrapped + widths)[is_moved])
  rows$lower <- wrapped
  rows
}

#' @export
detect_preprocessing.bayesieve_circular_domain <- function(frame, distinct, rounding = NULL,
                                                           atoms = NULL, call = caller_env()) {
  if (!is.null(atoms)) {
    atoms <- wrap_values(frame$domain, as_numbers(atoms, frame$unit, "atoms", call))
  }
  frame$domain <- as_linear_domain(frame$domain)
  detect_preprocessing(frame, distinct, rounding, atoms, call)
}

# The bounds of a circle exclude nothing, so no interval is clipped to them.
#' @export
conform_limits.bayesieve_circular_domain <- function(domain, lower, upper, excludes_lower = FALSE) {
  list(
    lower = replace(lower, lower <= domain$lower, -Inf),
    upper = replace(upper, upper >= domain$upper, Inf)
  )
}
