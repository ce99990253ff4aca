# Evaluates an expensive, piecewise smooth function at many points, through a piecewise Chebyshev
# interpolant. Intervals are bisected until they are accurate. An interval with too few points to
# repay its nodes is evaluated directly, which also handles discontinuities and poles.

chebyshev <- local({
  term_count <- 16
  angles <- pi * (seq_len(term_count) - 0.5) / term_count
  basis <- cos(outer(angles, seq_len(term_count) - 1))
  powers <- diag(term_count)
  for (k in 3:term_count) powers[, k] <- 2 * c(0, powers[-term_count, k - 1]) - powers[, k - 2]
  list(nodes = cos(angles), values_to_series = solve(basis), series_to_powers = powers)
})

# A small discontinuity appears in the last coefficients at a twentieth of its size.
interpolation_tolerance <- 2e-8

max_direct_point_count <- 2000

# `compute_tolerance` takes the node values, a column for each interval. If `scale` is "log", `f` is
# the log of the function to approximate.
approximate_function <- function(f, x, threads, scale = "plain",
                                 compute_tolerance = get_absolute_tolerance) {
  evaluate_directly <- if (scale == "log") function(x) exp(f(x)) else f
  sample <- subsample_sorted_points(x)
  if (length(sample) < 2) {
    return(evaluate_directly(x))
  }
  interpolant <- build_interpolant(f, sample, compute_tolerance)
  evaluate_interpolant(interpolant, x, scale, evaluate_directly, threads)
}

# A curve of the one distribution that `evaluate(x, quantity)` gives. Logs are interpolated, so the
# error is relative.
approximate_curve <- function(evaluate, x, quantity, threads) {
  if (quantity %in% c("density", "log_density")) {
    scale <- if (quantity == "density") "log" else "plain"
    return(approximate_function(function(x) evaluate(x, "log_density")[1, ], x, threads, scale))
  }
  pmin(approximate_function(function(x) log(evaluate(x, quantity)[1, ]), x, threads, "log"), 1)
}

evaluate_interpolant <- function(interpolant, x, scale, evaluate_directly, threads) {
  result <- cpp_evaluate_piecewise_polynomial(
    interpolant$breaks, interpolant$coefficients, x, scale, threads
  )
  uncovered <- x[result$uncovered]
  distinct <- unique(uncovered)
  result$values[result$uncovered] <- evaluate_directly(distinct)[match(uncovered, distinct)]
  result$values
}

# A sorted sample of `x`, which shows where interpolation repays its cost. NULL if `x` is short.
subsample_sorted_points <- function(x) {
  if (length(x) <= max_direct_point_count) {
    return(NULL)
  }
  sample <- sort(x[subsample_rows(seq_along(x), min(length(x) %/% 16, 2^14))])
  unique(sample[is.finite(sample)])
}

get_absolute_tolerance <- function(values) {
  interpolation_tolerance
}

# For a monotone function: relative to its size, or to its increment if that is much smaller.
compute_quantile_tolerance <- function(values) {
  first <- values[1, ]
  last <- values[nrow(values), ]
  interpolation_tolerance * pmin(abs(first), abs(last), 100 * abs(first - last))
}

build_interpolant <- function(f, sample, compute_tolerance) {
  breaks <- subsample_rows(sample, 9)
  lower <- breaks[-length(breaks)]
  upper <- breaks[-1]
  finished <- list()
  while (length(lower) > 0) {
    has_points <- findInterval(upper, sample) - findInterval(lower, sample) > 1
    coefficients <- matrix(NaN, length(chebyshev$nodes), length(lower))
    coefficients[, has_points] <- fit_polynomials(
      f, lower[has_points], upper[has_points], compute_tolerance
    )
    midpoints <- lower + (upper - lower) / 2
    is_split <- has_points & is.na(coefficients[1, ]) & midpoints > lower & midpoints < upper
    finished <- c(finished, list(rbind(lower, coefficients)[, !is_split, drop = FALSE]))
    lower <- c(lower[is_split], midpoints[is_split])
    upper <- c(midpoints[is_split], upper[is_split])
  }
  finished <- do.call(cbind, finished)
  finished <- finished[, order(finished[1, ]), drop = FALSE]
  list(breaks = c(finished[1, ], max(sample)), coefficients = finished[-1, , drop = FALSE])
}

# A column of coefficients for each interval, or of NaN where the series has not converged.
fit_polynomials <- function(f, lower, upper, compute_tolerance) {
  term_count <- length(chebyshev$nodes)
  nodes <- outer((chebyshev$nodes + 1) / 2, upper - lower) + rep(lower, each = term_count)
  values <- matrix(f(c(nodes)), term_count)
  series <- chebyshev$values_to_series %*% values
  is_accurate <- colSums(abs(series[term_count - 0:1, , drop = FALSE])) <= compute_tolerance(values)
  series[, !is_accurate | !is.finite(colSums(series))] <- NaN
  chebyshev$series_to_powers %*% series
}
