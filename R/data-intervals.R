# Operations on interval tables, and their summaries. An interval table is a data frame with columns
# `lower`, `upper` and `weight`, in which a point has equal endpoints.

new_intervals <- function(lower = double(), upper = lower, weight = double()) {
  new_table(lower = lower, upper = upper, weight = weight)
}

# The distinct intervals in sorted order, with their total weights.
aggregate_intervals <- function(intervals) {
  group <- rank_distinct_rows(list(intervals$lower, intervals$upper))
  first <- match(seq_len(max(group, 0)), group)
  new_intervals(
    intervals$lower[first], intervals$upper[first], sum_by_group(intervals$weight, group)
  )
}

clip_intervals <- function(intervals, range) {
  if (range[1] > -Inf) intervals$lower <- pmax.int(intervals$lower, range[1])
  if (range[2] < Inf) intervals$upper <- pmin.int(intervals$upper, range[2])
  intervals
}

# Neighbours whose endpoints differ by floating-point error get the same endpoint, which halves the
# number of cdf evaluations.
align_endpoints <- function(intervals) {
  previous <- c(-Inf, intervals$upper)[seq_along(intervals$upper)]
  adjacent <- which(abs(intervals$lower - previous) < 1e-6 * (intervals$upper - intervals$lower))
  intervals$lower[adjacent] <- previous[adjacent]
  intervals
}

has_intervals <- function(intervals) {
  !identical(intervals$lower, intervals$upper)
}

# For sorted intervals.
has_overlaps <- function(intervals) {
  any(intervals$lower[-1] < intervals$upper[-length(intervals$upper)])
}

# The midpoint of each interval, or its one finite endpoint.
compute_midpoints <- function(intervals) {
  lower <- intervals$lower
  upper <- intervals$upper
  lower[!is.finite(lower)] <- upper[!is.finite(lower)]
  upper[!is.finite(upper)] <- lower[!is.finite(upper)]
  lower + (upper - lower) / 2
}

# An interval that extends into a boundary interval of `transform` includes that whole tail.
transform_intervals <- function(transform, intervals) {
  interior <- transform$interior
  is_wide <- intervals$lower != intervals$upper
  endpoints <- clamp_values(c(intervals$lower, intervals$upper[is_wide]), interior)
  images <- apply_transform(transform, endpoints)
  lower <- upper <- images[seq_along(is_wide)]
  upper[is_wide] <- images[-seq_along(is_wide)]
  lower[intervals$lower < interior[1]] <- -Inf
  upper[intervals$upper > interior[2]] <- Inf
  new_intervals(lower, upper, intervals$weight)
}

# The log likelihood on the support minus that of the `transformed` intervals on the real line.
sum_log_jacobians <- function(transform, transformed) {
  is_point <- transformed$lower == transformed$upper
  points <- invert_transform_with_jacobian(transform, transformed$lower[is_point])
  -sum(transformed$weight[is_point] * points$log_jacobian)
}

# Approximate summaries of an interval table, from which a prior takes its location and scale.

# Each interval's weight is spread over it.
estimate_quantiles <- function(intervals, p) cpp_estimate_quantiles(intervals, p)

# A robust `location` and `scale`, which for a normal sample estimate its mean and sd.
estimate_location_scale <- function(intervals) {
  tails <- c(0.25, 0.1, 0.01, 0)
  quantiles <- estimate_quantiles(intervals, c(0.5, tails, 1 - tails))
  scales <- (quantiles[6:9] - quantiles[2:5]) / (-2 * stats::qnorm(pmax(tails, 0.001)))
  list(location = quantiles[1], scale = c(scales[scales > 0], 0)[1])
}

estimate_image_location_scale <- function(transform, intervals) {
  estimate_location_scale(impute_unbounded_intervals(transform_intervals(transform, intervals)))
}

has_scale <- function(intervals) {
  nrow(intervals) >= 2 && !is_scale_censored(intervals) &&
    estimate_location_scale(intervals)$scale > 0
}

# Whether censoring leaves fewer than two distinct events, or one value that satisfies every row.
# Any scale would then be that of the censoring. Two bins that only touch do have a scale.
is_scale_censored <- function(intervals) {
  overlap <- min(intervals$upper) - max(intervals$lower)
  widths <- intervals$upper - intervals$lower
  event_count <- min(sum(intervals$upper < Inf), sum(intervals$lower > -Inf))
  has_common_value <- overlap > 0 || (overlap == 0 && any(widths %in% c(0, Inf)))
  is_one_cell <- all(intervals$lower == intervals$lower[1] & widths == overlap & widths < Inf)
  any(widths > 0) && !is_one_cell && (event_count < 2 || has_common_value)
}

# Heavy censoring would bias the scale downwards. So each unbounded interval is replaced by three of
# its conditional quantiles, under a logistic distribution fitted to all the intervals.
impute_unbounded_intervals <- function(intervals) {
  is_unbounded <- is.infinite(intervals$upper - intervals$lower)
  if (sum(intervals$weight[is_unbounded]) < 0.05 * sum(intervals$weight)) {
    return(intervals)
  }
  logistic <- fit_logistic(intervals)
  unbounded <- vec_slice(intervals, is_unbounded)
  direction <- ifelse(is.finite(unbounded$upper), 1, -1)
  endpoint <- ifelse(direction == 1, unbounded$upper, unbounded$lower)
  score <- direction * (endpoint - logistic$location) / logistic$scale
  log_levels <- c(outer(stats::plogis(score, log.p = TRUE), log(c(1, 3, 5) / 6), `+`))
  points <- logistic$location + logistic$scale * direction * stats::qlogis(log_levels, log.p = TRUE)
  imputed <- new_intervals(points, points, rep(unbounded$weight / 3, 3))
  vec_rbind(vec_slice(intervals, !is_unbounded), imputed)
}

fit_logistic <- function(intervals) {
  start <- estimate_location_scale(intervals)
  unit <- if (start$scale > 0) start$scale else 1
  lower <- (intervals$lower - start$location) / unit
  upper <- (intervals$upper - start$location) / unit
  weight <- intervals$weight
  compute_loss <- function(theta) {
    scale <- exp(theta[2])
    # A logistic interval's probability factorises like this, and for a point gives the density.
    width_factor <- ifelse(lower == upper, 1 / scale, -expm1((lower - upper) / scale))
    log_likelihoods <- log(width_factor) + stats::plogis(upper, theta[1], scale, log.p = TRUE) +
      stats::plogis(lower, theta[1], scale, lower.tail = FALSE, log.p = TRUE)
    # The penalty determines the parameters that the data do not identify.
    sum(log1p(theta^2)) - sum(weight * log_likelihoods)
  }
  theta <- stats::nlminb(c(0, 0), compute_loss)$par
  list(location = start$location + unit * theta[1], scale = unit * exp(theta[2]))
}
