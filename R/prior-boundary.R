# The widths of a transform's boundary intervals, which math-transform.R defines.

# Halfway from each bound to the nearest endpoint or truncation limit that is not on it.
compute_interior <- function(intervals, support, truncation_limits) {
  endpoints <- c(intervals$lower, intervals$upper, truncation_limits)
  endpoints <- endpoints[endpoints > support[1] & endpoints < support[2]]
  if (length(endpoints) == 0) endpoints <- mean(support)
  ifelse(is.finite(support), (support + range(endpoints)) / 2, support)
}

# The power law count(distance) = `count` * (distance / `distance`)^`exponent` of the observations
# nearest to a finite `bound`, by Hill's estimator. The density is finite and positive at the bound
# if the exponent is one. NULL if those observations are censored or tied.
fit_boundary_power_law <- function(intervals, bound) {
  near <- pmin(abs(intervals$lower - bound), abs(intervals$upper - bound))
  far <- pmax(abs(intervals$lower - bound), abs(intervals$upper - bound))
  total_weight <- sum(intervals$weight)
  order <- order(far)
  count <- min(total_weight / 4, 3 * sqrt(total_weight))
  index <- order[seq_len(min(sum(cumsum(intervals$weight[order]) < count) + 1, length(order)))]
  distance <- max(far[index])
  index <- index[far[index] > 0]
  if (length(index) < 3 || !is.finite(distance)) {
    return(NULL)
  }
  # The mean log distance over each interval, as if it were uniform there.
  ratio <- pmin(pmax(near[index] / far[index], 1e-300), 1 - 1e-9)
  log_distances <- log(far[index] / distance) - 1 - ratio * log(ratio) / (1 - ratio)
  count <- sum(intervals$weight[index])
  exponent <- max(count - 1, count / 2) / -sum(intervals$weight[index] * log_distances)
  if (exponent > 0) list(distance = distance, count = count, exponent = exponent)
}

invert_power_law <- function(law, count) {
  if (is.null(law)) 0 else law$distance * (count / law$count)^(1 / law$exponent)
}

# A boundary interval that holds no point shrinks until its expected count is one quarter under a
# normal. A normal may overstate that count by orders of magnitude, and the prior's mass in so
# narrow an interval would be a pole. So the nearest observations limit the shrinkage.
narrow_boundary_intervals <- function(transform, intervals) {
  support <- transform$support
  estimate <- estimate_image_location_scale(transform, intervals)
  score <- stats::qnorm(0.25 / (sum(intervals$weight) + 1))
  target <- invert_transform(transform, estimate$location + c(1, -1) * estimate$scale * score)
  for (side in which(is.finite(support))) {
    min_width <- invert_power_law(fit_boundary_power_law(intervals, support[side]), 0.1)
    if (isTRUE(abs(target[side] - support[side]) < min_width)) {
      target[side] <- support[side] + c(1, -1)[side] * min_width
    }
  }
  is_occupied <- c(any(intervals$upper == support[1]), any(intervals$lower == support[2]))
  is_narrower <- c(target[1] < transform$interior[1], target[2] > transform$interior[2])
  sides <- which(is_narrower & !is_occupied & target != support)
  transform$interior[sides] <- target[sides]
  transform
}

# Any error in a normal's sd makes a uniform density dip or spike at the bound. So where the data
# look uniform, the boundary interval grows to hold several observations.
widen_boundary_intervals <- function(transform, intervals, truncation_limits) {
  for (side in which(is.finite(transform$support) & truncation_limits == transform$support)) {
    bound <- transform$support[side]
    direction <- c(1, -1)[side]
    width <- min(propose_uniform_width(transform, intervals, side), diff(truncation_limits) / 4)
    near <- pmin(abs(intervals$lower - bound), abs(intervals$upper - bound))
    far <- pmax(abs(intervals$lower - bound), abs(intervals$upper - bound))
    # No interval may begin inside the boundary interval and end outside it.
    while (any(straddles <- near > 0 & near < width & far > width)) width <- min(near[straddles])
    is_inside <- far <= width
    is_uniform <- width > 0 &&
      is_plausibly_uniform((near + far)[is_inside] / (2 * width), intervals$weight[is_inside])
    if (is_uniform && width > abs(transform$interior[side] - bound)) {
      endpoints <- c(intervals$lower, intervals$upper)
      exact <- endpoints[abs(endpoints - bound) == width]
      transform$interior[side] <- c(exact, bound + direction * width)[1]
    }
  }
  transform
}

# The width that holds about sqrt(n) / 2 observations, if the standardised transform or the nearest
# observations indicate a finite, positive density at the bound. Otherwise a smaller one.
propose_uniform_width <- function(transform, intervals, side) {
  bound <- transform$support[side]
  total_weight <- sum(intervals$weight)
  probability <- 0.5 / sqrt(total_weight + 25)
  scores <- c(1, -1)[side] * stats::qnorm(probability * c(0.5, 1))
  widths <- abs(invert_transform(transform, scores) - bound)
  law <- fit_boundary_power_law(intervals, bound)
  width <- choose_power_law_width(law, probability * total_weight, widths[2])
  is_uniform <- isTRUE(abs(widths[1] / widths[2] - 0.5) < 0.1 && widths[2] >= width / 2)
  if (is_uniform) widths[2] else width
}

# Zero if the exponent differs from one. Otherwise the width holds `count` observations if the
# estimate is close and is precise, or the transform's own `normal_width` implies a pole. Where a
# pole is merely not significant, the width holds one observation under a finite density.
choose_power_law_width <- function(law, count, normal_width) {
  if (is.null(law) || law$count < 10) {
    return(0)
  }
  se <- 1 / sqrt(law$count)
  if (abs(log(law$exponent)) > min(0.1 + 2 * se, 0.35)) {
    return(if (law$exponent < 1 && log(law$exponent) > -2.5 * se) law$distance / law$count else 0)
  }
  width <- invert_power_law(law, count)
  is_trusted <- law$count >= 40 || isTRUE(normal_width < width / 2)
  if (is_trusted) width else invert_power_law(law, 1)
}

# The log of a uniform position has mean -1 and sd 1, and is sensitive to a pole or a zero at zero.
is_plausibly_uniform <- function(position, weight) {
  weight <- weight[position > 0]
  abs(sum(weight * (log(position[position > 0]) + 1))) <= 2.7 * sqrt(sum(weight))
}

# The likelihood cannot distinguish the intervals within one boundary interval, so they are merged.
merge_boundary_intervals <- function(transform, intervals) {
  interior <- transform$interior
  is_below <- intervals$lower < interior[1] & intervals$upper <= interior[1]
  is_above <- intervals$upper > interior[2] & intervals$lower >= interior[2]
  is_other <- !is_below & !is_above
  merged <- new_intervals(
    c(transform$support[1], intervals$lower[is_other], interior[2]),
    c(interior[1], intervals$upper[is_other], transform$support[2]),
    c(sum(intervals$weight[is_below]), intervals$weight[is_other], sum(intervals$weight[is_above]))
  )
  vec_slice(merged, merged$weight > 0)
}
