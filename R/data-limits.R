# The limits beyond which censoring or truncation hides how the values are distributed.

# For each side: the last finite endpoint if a row is censored there, else the truncation limit. It
# is infinite on a side that is observed up to the bound of the support.
find_data_limits <- function(observations) {
  if (is_circular_domain(observations$domain)) {
    return(c(-Inf, Inf))
  }
  limits <- observations$truncation_limits
  is_truncated <- find_truncated_sides(limits, observations$domain)
  intervals <- observations$intervals
  values <- c(subsample_rows(observations$points$value, 2), observations$atoms$value)
  endpoints <- c(intervals$lower, intervals$upper)
  endpoints <- c(values, endpoints[endpoints > limits[1] & endpoints < limits[2]])
  open_counts <- c(sum(intervals$lower <= limits[1]), sum(intervals$upper >= limits[2]))
  # The outermost bin of a table ends on a finite bound without being censored.
  is_censored <- open_counts > (is.finite(limits) & length(values) == 0) & length(endpoints) > 0
  limits <- ifelse(is_truncated, limits, c(-Inf, Inf))
  if (any(is_censored)) limits[is_censored] <- range(endpoints)[is_censored]
  limits
}

has_data_limits <- function(fit) {
  any(is.finite(fit$data_limits))
}

is_beyond_data <- function(fit, x) {
  limits <- fit$data_limits
  support <- get_support(fit$domain)
  (x < limits[1] | x > limits[2]) & x >= support[1] & x <= support[2]
}

describe_data_limits <- function(fit) {
  limits <- fit$data_limits
  if (has_data_limits(fit)) {
    sides <- paste(c("below", "above"), format_value(limits, fit$unit))[is.finite(limits)]
    paste(paste(sides, collapse = " and "), "results are beyond the data, and follow the prior")
  }
}
