# Bracketed root search, vectorised over many functions.

# Narrows the brackets of increasing functions from the starting points `x`. `evaluate(x, index)`
# returns the `value` and `derivative` of the functions `index`. Newton steps are taken while they
# halve the value, and bisection steps otherwise, so a `derivative` of NA gives plain bisection.
# Returns the roots `x`, and the final `lower` and `upper` endpoints.
find_monotone_roots <- function(lower, x, upper, evaluate, tolerance = 1e-9,
                                round_step = identity) {
  active <- which(lower < upper)
  min_residual <- rep(Inf, length(x))
  is_bracketed <- function(x) !is.na(x) & x > lower[active] & x < upper[active]
  for (iteration in 1:300) {
    if (length(active) == 0) break
    result <- evaluate(x[active], active)
    is_above <- result$value > 0
    upper[active[is_above]] <- x[active[is_above]]
    lower[active[!is_above]] <- x[active[!is_above]]
    proposal <- round_step(lower[active] / 2 + upper[active] / 2)
    # A bracket may span hundreds of orders of magnitude, so alternate steps bisect the exponent.
    if (iteration %% 2 == 0) {
      geometric <- round_step(compute_geometric_midpoint(lower[active], upper[active]))
      proposal <- ifelse(is_bracketed(geometric), geometric, proposal)
    }
    residual <- abs(result$value)
    newton <- x[active] - result$value / result$derivative
    proposal <- ifelse(is_bracketed(newton) & residual < min_residual[active] / 2, newton, proposal)
    min_residual[active] <- pmin(residual, min_residual[active])
    continues <- residual > tolerance & is_bracketed(proposal)
    active <- active[continues]
    x[active] <- proposal[continues]
  }
  # Some of R's distribution functions are wrong at subnormal numbers.
  list(x = replace(x, abs(x) < .Machine$double.xmin, 0), lower = lower, upper = upper)
}

compute_geometric_midpoint <- function(lower, upper) {
  sign(sign(lower) + sign(upper)) * sqrt(pmax(abs(lower), .Machine$double.xmin)) *
    sqrt(pmax(abs(upper), .Machine$double.xmin))
}

# Bisects for the points at which the predicates `is_true(x, index)` change from FALSE to TRUE.
find_change_points <- function(lower, x, upper, is_true, round_step = identity) {
  evaluate <- function(x, index) list(value = is_true(x, index) - 0.5, derivative = NA)
  find_monotone_roots(lower, x, upper, evaluate, round_step = round_step)
}

# The `p` quantiles of the one distribution that `evaluate(x, quantity)` gives. `brackets` has rows
# of lower endpoints, starting points and upper endpoints.
solve_quantiles <- function(domain, evaluate, p, brackets) {
  UseMethod("solve_quantiles")
}

# Newton steps are on the log of the smaller tail.
#' @export
solve_quantiles.bayesieve_continuous_domain <- function(domain, evaluate, p, brackets) {
  direction <- ifelse(p > 0.5, -1, 1)
  find_monotone_roots(brackets[1, ], brackets[2, ], brackets[3, ], function(x, index) {
    is_lower <- direction[index] > 0
    tails <- x
    if (any(is_lower)) tails[is_lower] <- evaluate(x[is_lower], "cdf")
    if (!all(is_lower)) tails[!is_lower] <- evaluate(x[!is_lower], "survival")
    list(
      value = direction[index] * log(tails / pmin(p, 1 - p)[index]),
      derivative = c(evaluate(x, "density")) / tails
    )
  })$x
}

#' @export
solve_quantiles.bayesieve_integer_domain <- function(domain, evaluate, p, brackets) {
  reaches_level <- function(x, index) {
    distinct <- unique(x)
    evaluate(distinct, "cdf")[match(x, distinct)] >= p[index] * (1 - 1e-12)
  }
  brackets <- pmin(floor(brackets), 2^52)
  start <- pmax(pmin(brackets[2, ], brackets[3, ] - 1), brackets[1, ])
  find_change_points(brackets[1, ] - 1, start, brackets[3, ], reaches_level, floor)$upper
}

# A matrix, rows of `cdf` by `p`, of quantiles. Each row is a cdf at the sorted `knots`, and is
# taken as linear between them.
interpolate_quantiles <- function(knots, cdf, p) {
  quantiles <- vapply(seq_len(nrow(cdf)), function(row) {
    levels <- cummax(cdf[row, ])
    index <- findInterval(p, levels, left.open = TRUE, all.inside = TRUE)
    increments <- pmax(levels[index + 1] - levels[index], .Machine$double.xmin)
    fraction <- clamp_values((p - levels[index]) / increments, 0:1)
    knots[index] + fraction * (knots[index + 1] - knots[index])
  }, p)
  matrix(quantiles, nrow(cdf), byrow = TRUE)
}
