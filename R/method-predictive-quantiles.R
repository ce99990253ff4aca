# Quantiles of the posterior mean distribution.

compute_predictive_quantiles <- function(fit, p) {
  mean <- average_fit(fit)
  invert_cdf <- function(levels) compute_continuous_quantiles(fit, mean$posterior, c(levels))
  if (!has_atoms(fit)) {
    return(invert_cdf(p))
  }
  c(compute_quantiles_with_atoms(mean$posterior, mean$atoms, p, invert_cdf))
}

# Solving for each node of an interpolant would cost several evaluations of the cdf. So the log odds
# of the cdf are interpolated first, and the nodes are solved on that interpolant.
compute_continuous_quantiles <- function(fit, mean, p) {
  solve_directly <- function(p) evaluate_posterior(mean, p, "quantile")[1, ]
  sample <- stats::qlogis(as.double(subsample_sorted_points(p)))
  sample <- sample[is.finite(sample)]
  can_interpolate <- length(sample) > 1 && fit$posterior$is_smooth
  points <- if (can_interpolate) approximate_sample_points(fit, sample)
  if (length(points) < 2) {
    return(solve_directly(p))
  }
  median <- approximate_quantiles(fit, 0.5)
  compute_log_odds <- function(x) {
    is_upper <- x > median
    x[is_upper] <- -stats::qlogis(evaluate_posterior(mean, x[is_upper], "survival"))
    x[!is_upper] <- stats::qlogis(evaluate_posterior(mean, x[!is_upper], "cdf"))
    x
  }
  forward <- build_interpolant(compute_log_odds, points, get_absolute_tolerance)
  invert_forward <- function(log_odds) {
    cpp_invert_piecewise_polynomial(forward$breaks, forward$coefficients, log_odds)
  }
  solve_uncovered <- function(p) {
    x <- invert_forward(stats::qlogis(p))
    replace(x, is.na(x), solve_directly(p[is.na(x)]))
  }
  inverse <- build_interpolant(invert_forward, sample, compute_quantile_tolerance)
  evaluate_interpolant(inverse, p, "log_odds", solve_uncovered, get_thread_count(fit))
}

# The approximate quantiles at the sorted `log_odds`.
approximate_sample_points <- function(fit, log_odds) {
  knots <- seq(log_odds[1], log_odds[length(log_odds)], length.out = 33)
  unique(sort(stats::approx(knots, approximate_quantiles(fit, stats::plogis(knots)), log_odds)$y))
}
