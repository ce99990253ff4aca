# Draws on a circle, which sum the latent density over the periods that start at `starts`. The
# latent mass beyond those is spread uniformly. `knots` span the domain, and resolve the cdf.

wrap_posterior <- function(latent, domain, ...) {
  period <- get_period(domain)
  index <- subsample_rows(seq_len(get_draw_count(latent)), 32)
  average <- average_draws(latent, index, rep(1 / length(index), length(index)))
  p <- c(1e-7, stats::pnorm(seq(-4, 4, length.out = 255)), 1 - 1e-7)
  quantiles <- evaluate_posterior(average, p, "quantile")[1, ]
  starts <- list_period_starts(latent$domain, period, quantiles[c(1, 129, 257)])
  covered <- function(x) wrap_values(domain, x[x >= starts[1] & x <= max(starts) + period])
  knots <- c(covered(quantiles), domain$lower + period * 0:127 / 128, domain$upper)
  # A quadrature cannot refine its panels on a step function, so it is given some that suit.
  breaks <- c(latent$discontinuities, if (!latent$is_smooth) quantiles[c(1, seq(2, 256, 17), 257)])
  new_latent_posterior(
    "wrapped", latent, domain, ...,
    starts = starts, knots = sort(unique(knots)), is_smooth = latent$is_smooth,
    discontinuities = sort(unique(covered(breaks)))
  )
}

# `quantiles` are those of a far lower tail, the median and a far upper tail. The sum jumps by the
# latent density at the ends of the periods, which is negligible unless the tails are very heavy.
list_period_starts <- function(latent_domain, period, quantiles) {
  if (is.finite(latent_domain$lower)) {
    return(latent_domain$lower)
  }
  counts <- clamp_values(ceiling(diff(quantiles) / period - 0.5), c(0, 4))
  quantiles[2] + period * (seq(-counts[1], counts[2]) - 0.5)
}

#' @export
evaluate_draws.bayesieve_wrapped <- function(posterior, x, quantity) {
  switch(quantity,
    quantile = compute_wrapped_quantiles(posterior, x),
    density = sum_wrapped_densities(posterior, x),
    log_density = compute_wrapped_log_densities(posterior, x),
    cdf = compute_arc_probabilities(posterior, posterior$domain$lower, x, 1),
    survival = compute_arc_probabilities(posterior, posterior$domain$upper, x, -1)
  )
}

# The distance of each of `x` from the start of a latent period.
compute_phases <- function(posterior, x) {
  (x - posterior$starts[1]) %% get_period(posterior$domain)
}

compute_uniform_mass <- function(posterior) {
  end <- max(posterior$starts) + get_period(posterior$domain)
  evaluate_posterior(posterior$draws, posterior$starts[1], "cdf")[, 1] +
    evaluate_posterior(posterior$draws, end, "survival")[, 1]
}

sum_over_periods <- function(posterior, phases, quantity) {
  total <- 0
  for (start in posterior$starts) {
    total <- total + evaluate_posterior(posterior$draws, start + phases, quantity)
  }
  total
}

sum_wrapped_densities <- function(posterior, x) {
  sum_over_periods(posterior, compute_phases(posterior, x), "density") +
    compute_uniform_mass(posterior) / get_period(posterior$domain)
}

# Where the sum underflows, its largest term replaces it.
compute_wrapped_log_densities <- function(posterior, x) {
  values <- log(sum_wrapped_densities(posterior, x))
  columns <- which(colSums(values == -Inf) > 0)
  for (start in posterior$starts) {
    latent_x <- start + compute_phases(posterior, x[columns])
    terms <- evaluate_posterior(posterior$draws, latent_x, "log_density")
    values[, columns] <- pmax(values[, columns], terms)
  }
  values
}

# The probability between `origin` and each of `x`, which lie up to a period above it if `direction`
# is 1, and below it if that is -1.
compute_arc_probabilities <- function(posterior, origin, x, direction) {
  period <- get_period(posterior$domain)
  origin_phase <- compute_phases(posterior, origin)
  distances <- abs(x - origin)
  phases <- origin_phase + direction * distances
  turns <- floor(phases / period)
  sums <- sum_over_periods(posterior, c(origin_phase, phases - turns * period), "cdf")
  uniform_mass <- compute_uniform_mass(posterior)
  latent_mass <- sums[, -1, drop = FALSE] - sums[, 1] + outer(1 - uniform_mass, turns)
  clamp_values(direction * latent_mass + outer(uniform_mass, distances / period), 0:1)
}

# The quantiles of several draws are interpolated. Those of one are then solved exactly.
compute_wrapped_quantiles <- function(posterior, p) {
  knots <- posterior$knots
  quantiles <- interpolate_quantiles(knots, evaluate_draws(posterior, knots, "cdf"), p)
  if (nrow(quantiles) > 1) {
    return(quantiles)
  }
  index <- findInterval(quantiles, knots, left.open = TRUE, all.inside = TRUE)
  brackets <- rbind(knots[index], quantiles, knots[index + 1], deparse.level = 0)
  matrix(solve_quantiles(posterior$domain, as_evaluator(posterior), p, brackets), 1)
}
