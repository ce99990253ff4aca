# The parts of the default mixture's prior that govern its tails, which the data hardly inform.

widen_hyperpriors <- function(hyperpriors, transform, observations) {
  hidden_mass <- estimate_hidden_mass(transform, find_data_limits(observations))
  hidden_factor <- min(hidden_mass / 0.15, 1)
  # A small sample from a heavy tail often looks normal. A wider base and a less certain spread
  # give a minority of the draws a far or wide component. Among many components they add spikes,
  # and under a transform that already gives power tails they would swamp the mean.
  is_light <- is.infinite(transform$support) & compute_transform_tail_index(transform) > 4
  spread_factor <- (1 - hidden_factor) * mean(is_light) *
    clamp_values(log(300 / sum_continuous_weight(observations)) / log(6), 0:1)
  increases <- c(base_sd = 0.35 * hidden_factor, spread = 0.4 * spread_factor)
  hyperpriors <- widen_scales(hyperpriors, increases)
  # With few components, the normal that fits the last observed values also fixes the whole tail
  # that censoring or truncation hides. So the prior favours more components, further apart.
  shifts <- hidden_factor * c(concentration = 1.6, base_sd = 0.8)
  shifts[["base_sd"]] <- shifts[["base_sd"]] + 0.9 * spread_factor
  hyperpriors$location[names(shifts)] <- hyperpriors$location[names(shifts)] + shifts
  hyperpriors
}

widen_scales <- function(hyperpriors, increases) {
  index <- match(names(increases), mixture_hyperparameters)
  hyperpriors$scale[index] <- hyperpriors$scale[index] + increases
  hyperpriors
}

# The mass beyond `data_limits` of a standard normal on the real line.
estimate_hidden_mass <- function(transform, data_limits) {
  scores <- apply_transform(transform, clamp_values(data_limits, transform$interior))
  sum(stats::pnorm(c(1, -1) * scores)[is.finite(data_limits)])
}

# One very wide component of any weight would dominate a draw's moments. So none is wider than the
# data need, or so wide that it loses the mean under a power tail that clearly has one.
compute_max_component_sd <- function(transform, intervals) {
  image <- transform_intervals(transform, intervals)
  endpoints <- c(image$lower, image$upper)
  tail_index <- compute_transform_tail_index(transform)
  min(
    max(abs(endpoints[is.finite(endpoints)]), 2.5),
    if (tail_index > 1.5) sqrt(tail_index / 1.4), 1e100
  )
}
