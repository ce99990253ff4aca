# Likelihood terms are what a likelihood reads. They are two interval tables:
#
# * `observed`: each row contributes weight * log P(interval), or weight * log f(x) for a point;
# * `truncation`: each row of distinct limits contributes -weight * log P(interval). It has no rows
#   if the data are not truncated.
#
# Binning gives a large sample about as many terms as a small one.

# The default for the largest fraction of the total weight in one bin.
default_bin_fraction <- 1 / 96

build_likelihood_terms <- function(observations, max_bin_fraction = default_bin_fraction) {
  bin_values <- if (is.null(observations$heaped_intervals)) bin_points else bin_heaped_intervals
  if (has_row_limits(observations)) {
    return(bin_truncated_rows(observations, bin_values, max_bin_fraction))
  }
  observed <- vec_rbind(
    bin_values(observations, max_bin_fraction),
    bin_censored_intervals(observations, max_bin_fraction)
  )
  list(observed = observed, truncation = build_truncation_terms(observations, sum(observed$weight)))
}

# A term for each distinct observation. A rounded value's probability is divided by the width of its
# interval, so that it stays on the scale of a density: `log_widths` holds those divisors.
build_unbinned_terms <- function(observations) {
  if (has_row_limits(observations)) {
    return(aggregate_row_terms(build_continuous_rows(observations)))
  }
  points <- build_point_intervals(observations)
  observed <- vec_rbind(points, observations$intervals)
  widths <- points$upper - points$lower
  list(
    observed = observed, truncation = build_truncation_terms(observations, sum(observed$weight)),
    log_widths = c(log(replace(widths, widths == 0, 1)), double(nrow(observations$intervals)))
  )
}

# For observations that share their limits.
build_truncation_terms <- function(observations, total_weight) {
  if (!is_truncated(observations)) {
    return(new_intervals())
  }
  limits <- observations$truncation_limits
  new_intervals(limits[1], limits[2], total_weight)
}

# The truncation terms that are narrower than the envelope `truncation_limits`.
get_row_truncation <- function(terms, truncation_limits) {
  limits <- terms$truncation
  vec_slice(limits, limits$lower > truncation_limits[1] | limits$upper < truncation_limits[2])
}

# One table, in which the log likelihood is the sum of `coefficient` * log P(interval). Every
# likelihood in R gets its truncation denominator from here.
combine_terms <- function(observed, truncation) {
  new_table(
    lower = c(observed$lower, truncation$lower), upper = c(observed$upper, truncation$upper),
    coefficient = c(observed$weight, -truncation$weight)
  )
}
