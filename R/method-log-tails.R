# Tail probabilities of the estimate on the log scale, and their inverse. `direction` is -1 for the
# lower tail and 1 for the upper.

# Below this, a tail probability is integrated from the log density.
min_direct_tail <- 1e-280
# Below this, 1 - p keeps too few digits of an upper tail probability p.
min_complemented_tail <- 1e-6

get_tail_quantity <- function(direction) {
  if (direction < 0) "cdf" else "survival"
}

compute_log_tails <- function(fit, x, direction) {
  tails <- evaluate_predictive(fit, x, get_tail_quantity(direction))
  log_tails <- log(tails)
  large <- which(tails > 0.5)
  log_tails[large] <- log1p(-evaluate_predictive(fit, x[large], get_tail_quantity(-direction)))
  support <- get_support(fit$domain)
  far <- which(tails < min_direct_tail & is.finite(x) & x >= support[1] & x <= support[2])
  if (length(far) > 0) log_tails[far] <- integrate_log_tails(fit, x[far], direction)
  log_tails
}

integrate_log_tails <- function(fit, x, direction) {
  estimate <- average_fit(fit)
  bound <- get_support(fit$domain)[1.5 + direction / 2]
  median <- approximate_quantiles(fit, 0.5)
  vapply(x, function(start) {
    rule <- build_tail_rule(fit$domain, start, direction, bound, abs(start - median))
    is_used <- is.finite(rule$x) & rule$log_weight > -Inf
    log_densities <- evaluate_fit(estimate, rule$x[is_used], "log_density")[1, ]
    compute_log_sum_exp(c(-Inf, log_densities + rule$log_weight[is_used]))
  }, 0)
}

# The trapezoidal rule in the log of the distance from `start` converges geometrically, whatever the
# rate at which the density decays.
build_tail_rule <- function(domain, start, direction, bound, scale) {
  if (is_integer_domain(domain)) {
    x <- floor(start) + (direction > 0) + direction * 0:4095
    return(list(x = x, log_weight = double(length(x))))
  }
  step <- 0.4
  log_distance <- seq(-40, 16, by = step)
  distance <- exp(log_distance)
  if (is.infinite(bound)) {
    x <- start + direction * scale * distance
    return(list(x = x, log_weight = log(step * scale) + log_distance))
  }
  x <- bound + (start - bound) * exp(-distance)
  list(x = x, log_weight = log(step * abs(x - bound)) + log_distance)
}

# The quantiles whose tail in `direction` has the probability `p`, or its log if `is_log`.
compute_tail_quantiles <- function(fit, p, direction, is_log) {
  tails <- if (is_log) list(exp(p), -expm1(p)) else list(p, 1 - p)
  if (direction > 0) tails <- rev(tails)
  quantiles <- compute_predictive_quantiles(fit, tails[[1]])
  for (side in c(-1, 1)) {
    tail <- tails[[1.5 + side / 2]]
    log_tail <- if (is_log && side == direction) p else log(tail)
    threshold <- if (side < 0) .Machine$double.xmin else min_complemented_tail
    far <- which(tail < threshold & log_tail > -Inf)
    if (length(far) > 0) quantiles[far] <- solve_log_tails(fit, log_tail[far], side)
  }
  quantiles
}

solve_log_tails <- function(fit, log_tails, direction) {
  estimate <- average_fit(fit)
  is_integer <- is_integer_domain(fit$domain)
  compute_residuals <- function(x, index) {
    values <- compute_log_tails(estimate, x, direction)
    hazard <- if (is_integer) NA else exp(evaluate_predictive(estimate, x, "log_density") - values)
    list(value = direction * (log_tails[index] - values), derivative = hazard)
  }
  brackets <- bracket_log_tails(estimate, log_tails, direction)
  if (is_integer) {
    reaches_level <- function(x, index) compute_residuals(x, index)$value >= -1e-10
    lower <- floor(brackets$lower) - 1
    return(find_change_points(lower, lower, ceiling(brackets$upper), reaches_level, floor)$upper)
  }
  start <- brackets$lower / 2 + brackets$upper / 2
  find_monotone_roots(brackets$lower, start, brackets$upper, compute_residuals)$x
}

# Steps away from the median, by a factor that grows, until every tail probability is passed.
bracket_log_tails <- function(estimate, log_tails, direction) {
  quantiles <- compute_predictive_quantiles(estimate, c(0.5, 0.5 + direction * 0.4999))
  limits <- clamp_values(get_support(estimate$domain), c(-1, 1) * 1e307)
  distance <- max(abs(diff(quantiles)), is_integer_domain(estimate$domain), 1e-300)
  points <- quantiles[1]
  values <- 0
  while (length(points) == 1 || (min(values) > min(log_tails) && !points[1] %in% limits)) {
    distance <- distance * 2^length(points)
    points <- c(clamp_values(quantiles[1] + direction * distance, limits), points)
    values <- c(compute_log_tails(estimate, points[1], direction), values)
  }
  index <- findInterval(log_tails, cummax(values), all.inside = TRUE)
  list(
    lower = pmin(points[index], points[index + 1]), upper = pmax(points[index], points[index + 1])
  )
}
