# The lower limit of a mixture component's sd, on the real line.

# Doubles could not resolve the mean of a narrower normal.
min_component_sd <- 1e-13

# A normal could collapse onto a point whose tempered weight is above one, tied or not, and make the
# posterior improper. So the sd is at least half the distance from such a point to its neighbour, or
# 0.1 if it has none.
compute_proper_sd <- function(terms) {
  heavy_points <- terms$lower[terms$lower == terms$upper & terms$weight > 1]
  midpoints <- sort(unique(compute_midpoints(terms)))
  gaps <- compute_nearest_gaps(midpoints, match(heavy_points, midpoints))
  max(min_component_sd, if (length(gaps) > 0) min(gaps / 2, if (length(midpoints) == 1) 0.1))
}

# Rounded data cannot show a peak narrower than their grid. The limit is lower if one interval holds
# so much of the data that it needs a narrower normal.
compute_resolution_sd <- function(transform, intervals, observations) {
  if (!is_rounded(observations)) {
    return(0)
  }
  counts <- intervals$weight / mean(get_observation_weights(observations$frame))
  tied <- vec_slice(intervals, counts > 1 & is.finite(intervals$upper - intervals$lower))
  if (nrow(tied) == 0) {
    return(0)
  }
  midpoints <- clamp_values(compute_midpoints(tied), transform$interior)
  jacobians <- exp(apply_transform_with_jacobian(transform, midpoints)$log_jacobian)
  other_fraction <- 1 - max(tied$weight) / sum(intervals$weight)
  factor <- min(0.35, -0.5 / stats::qnorm(other_fraction / 4))
  width <- observations$rounding$width
  min(factor * jacobians * pmin(width, tied$upper - tied$lower))
}
