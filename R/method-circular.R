# Features of the drawn distributions on a circle. None depends on where the circle is cut.

# The mean is the direction of the mean unit vector. If R is that vector's length, the sd is
# sqrt(-2 log R) radians, which for a wrapped normal is the sd before wrapping.
compute_circular_moment_draws <- function(fit, rule) {
  frequency <- 2 * pi / get_period(fit$domain)
  compute_direction <- function(offset) exp(1i * frequency * offset)
  changes <- compute_expectations(
    fit, rule, \(offset) cbind(compute_direction(offset) - 1),
    \(offset) cbind(1i * frequency * compute_direction(offset))
  )[, 1]
  log_squared_length <- log1p(pmax(2 * Re(changes) + Mod(changes)^2, -1))
  cbind(
    mean = wrap_values(fit$domain, rule$median + Arg(1 + changes) / frequency),
    sd = sqrt(pmax(-log_squared_length, 0)) / frequency
  )
}

# The `p` quantiles around the circle, from the point opposite the estimate's mean.
compute_circular_quantile_draws <- function(fit, p, rule) {
  domain <- fit$domain
  period <- get_period(domain)
  mean <- compute_circular_moment_draws(average_fit(fit), rule)[, "mean"]
  origin <- wrap_values(domain, mean + period / 2)
  atom_knots <- wrap_values(domain, outer(fit$atoms$value, c(-1e-12, 0) * period, `+`))
  knots <- sort(unique(c(wrap_values(domain, rule$mode_grid), atom_knots, origin)))
  knots <- c(knots[knots >= origin], knots[knots <= origin])
  turns <- cumsum(c(0, diff(knots) < 0))
  cdf <- evaluate_fit(fit, knots, "cdf")
  cdf <- cdf - cdf[, 1] + rep(turns, each = nrow(cdf))
  quantiles <- wrap_values(domain, interpolate_quantiles(knots + turns * period, cdf, p))
  for (atom in fit$atoms$value) {
    quantiles[(atom - quantiles) %% period < 2e-12 * period] <- atom
  }
  quantiles
}

# As cpp_find_peaks(). Each row of `densities` is cut at its own minimum, so that no peak is split.
find_circular_peaks <- function(domain, densities, x, min_mass) {
  count <- sum(x < domain$upper)
  minima <- max.col(-densities[, seq_len(count), drop = FALSE], "first")
  peaks <- t(vapply(seq_along(minima), function(row) {
    index <- c(minima[row]:count, seq_len(minima[row]))
    unwrapped <- x[index] + get_period(domain) * (seq_along(index) > count - minima[row] + 1)
    c(cpp_find_peaks(densities[row, index, drop = FALSE], unwrapped, min_mass))
  }, double(2)))
  cbind(wrap_values(domain, peaks[, 1]), peaks[, 2])
}

# Moves the `draws` of a location by whole periods to within half a period of their median, which
# stays in the domain. Their quantiles are then the ends of an arc.
unwrap_location_draws <- function(domain, draws) {
  period <- get_period(domain)
  centre <- period * compute_mean_direction(draws / period, 1)
  draws <- draws - period * round((draws - centre) / period)
  median <- stats::median(draws)
  draws + wrap_values(domain, median) - median
}

describe_period <- function(fit) {
  if (is_circular_domain(fit$domain)) {
    sprintf(
      "%s, so the two ends of the support are one point",
      format_value(get_period(fit$domain), fit$unit)
    )
  }
}
