# Evaluates the distributions of a fit, which combine its posterior with its atoms.

# A matrix, draws by points, of any quantity of evaluate_draws(), the "hazard" or the
# "cumulative_hazard". A density integrates to the continuous probability.
evaluate_fit <- function(fit, x, quantity) {
  if (quantity == "cumulative_hazard") {
    return(-log(evaluate_fit(fit, x, "survival")))
  }
  if (quantity == "hazard") {
    survival <- evaluate_fit(fit, x, "survival")
    return(compute_hazard(fit$domain, evaluate_fit(fit, x, "density"), survival))
  }
  values <- handle_corrupt_fit(evaluate_with_atoms(fit$posterior, fit$atoms, x, quantity), fit)
  if (is_circular_domain(fit$domain) && quantity %in% c("cdf", "survival")) {
    values <- clamp_values(values, 0:1)
  }
  check_defined_values(values, x)
}

# Returns `values`, which has a column or an element for each of `x`.
check_defined_values <- function(values, x) {
  if (anyNA(values) && anyNA(rbind(values)[, !is.na(x)])) {
    raise_error("The fit evaluates to NaN: it is corrupt, or a function in it gives NaN.", NULL)
  }
  values
}

as_fit_evaluator <- function(fit) {
  force(fit)
  function(x, quantity) evaluate_fit(fit, x, quantity)
}

evaluate_with_atoms <- function(posterior, atoms, x, quantity) {
  if (length(atoms$value) == 0) {
    return(evaluate_posterior(posterior, x, quantity))
  }
  if (quantity == "quantile") {
    invert_cdf <- function(levels) interpolate_draw_quantiles(posterior, levels)
    return(compute_quantiles_with_atoms(posterior, atoms, x, invert_cdf))
  }
  values <- evaluate_posterior(posterior, x, quantity)
  continuous <- atoms$continuous_probability
  switch(quantity,
    density = values * continuous,
    log_density = values + log(continuous),
    cdf = values * continuous + atoms$probability %*% outer(atoms$value, x, `<=`),
    survival = values * continuous + atoms$probability %*% outer(atoms$value, x, `>`)
  )
}

# A probability falls on an atom, or at some level of the continuous part. `invert_cdf` converts a
# matrix of such levels, NA where there is none, into quantiles.
compute_quantiles_with_atoms <- function(posterior, atoms, p, invert_cdf) {
  continuous <- atoms$continuous_probability
  remaining <- matrix(p, length(continuous), length(p), byrow = TRUE)
  atom_values <- array(NA_real_, dim(remaining))
  mass_below <- evaluate_posterior(posterior, atoms$value, "cdf") * continuous
  for (j in seq_along(atoms$value)) {
    reached <- which(remaining >= mass_below[, j] & is.na(atom_values))
    remaining[reached] <- (remaining - atoms$probability[, j])[reached]
    atom_values[reached[(remaining <= mass_below[, j])[reached]]] <- atoms$value[j]
  }
  levels <- replace(pmin(remaining / continuous, 1), !is.na(atom_values), NA)
  levels[, which(p == 1)] <- 1
  ifelse(is.na(levels), atom_values, invert_cdf(levels))
}

# Each draw has its own row of `levels`, so its quantiles are interpolated from a shared grid.
interpolate_draw_quantiles <- function(posterior, levels) {
  if (nrow(levels) == 1) {
    return(evaluate_posterior(posterior, c(levels), "quantile"))
  }
  scores <- stats::qnorm(levels)
  limits <- range(scores[is.finite(scores)], -0.01, 0.01)
  step_count <- 256
  grid <- stats::pnorm(seq(limits[1], limits[2], length.out = step_count + 1))
  table <- evaluate_posterior(posterior, grid, "quantile")
  position <- (scores - limits[1]) / diff(limits) * step_count
  position <- clamp_values(position, c(0, step_count * (1 - 1e-12)))
  index <- c(row(levels) + floor(position) * nrow(levels))
  quantiles <- table[index] + position %% 1 * (table[index + nrow(levels)] - table[index])
  extreme <- which(is.infinite(scores))
  replace(quantiles, extreme, get_support(posterior$domain)[1 + levels[extreme]])
}

# Splits the indices of `x` into chunks whose matrices of draws stay small.
build_point_chunks <- function(fit, x) {
  build_chunks(length(x), get_draw_count(fit$posterior))
}

# A fit whose one draw is the mean of the draws `index`, or by default the posterior mean.
average_fit <- function(fit, index = NULL) {
  handle_corrupt_fit(fit = fit, {
    exact_mean <- if (is.null(index)) get_exact_mean(fit$posterior)
    index <- index %||% seq_len(get_draw_count(fit$posterior))
    continuous <- fit$atoms$continuous_probability[index]
    fit$posterior <- exact_mean %||% average_draws(fit$posterior, index, prop.table(continuous))
    fit$atoms$probability <- rbind(colMeans(fit$atoms$probability[index, , drop = FALSE]))
    fit$atoms$continuous_probability <- mean(continuous)
    fit
  })
}

# A curve of the posterior mean distribution. At many points, a smooth one is interpolated.
evaluate_predictive <- function(fit, x, quantity) {
  evaluate <- as_fit_evaluator(average_fit(fit))
  if (isFALSE(fit$posterior$is_smooth)) {
    return(evaluate(x, quantity)[1, ])
  }
  check_defined_values(approximate_curve(evaluate, x, quantity, get_thread_count(fit)), x)
}

# Quantiles of the continuous part of a few averaged draws, accurate enough to lay out a grid.
approximate_quantiles <- function(fit, p) {
  index <- subsample_rows(seq_len(get_draw_count(fit$posterior)), 32)
  evaluate_posterior(average_fit(fit, index)$posterior, p, "quantile")[1, ]
}

# The mass below and above the truncation limits, in a fit of one draw. All atoms are within them.
compute_truncated_mass <- function(fit) {
  limits <- fit$truncation_limits
  fit$atoms$continuous_probability * c(
    evaluate_posterior(fit$posterior, limits[1], "cdf"),
    evaluate_posterior(fit$posterior, limits[2], "survival")
  )
}

choose_fit_range <- function(fit) {
  tail <- min(max(0.5 / (fit$total_weight + 1), 0.001), 0.02)
  quantiles <- approximate_quantiles(fit, c(tail, 0.1, 0.9, 1 - tail))
  limits <- get_range_limits(fit)
  # Where nearly all of the mass is beyond one limit, the quantiles do not span the data.
  quantiles <- if (quantiles[1] >= limits[2] || quantiles[4] <= limits[1]) {
    rep(range(list_finite_endpoints(restore_observations(fit)), limits, finite = TRUE), each = 2)
  } else {
    clamp_values(quantiles, limits)
  }
  if (any(quantiles[2:3] %in% limits)) quantiles[2:3] <- quantiles[c(1, 4)]
  clamp_values(choose_curve_range(fit$domain, quantiles, fit$atoms$value), limits)
}

# A default range ends where the data end, except that censored rows span the gap to a finite bound.
get_range_limits <- function(fit) {
  support <- get_support(fit$domain)
  limits <- fit$data_limits + c(-0.5, 0.5) * is_integer_domain(fit$domain)
  limits <- ifelse(is.finite(support) & fit$truncation_limits == support, c(-Inf, Inf), limits)
  if (limits[1] < limits[2]) limits else c(-Inf, Inf)
}

build_fit_grid <- function(fit, range = choose_fit_range(fit)) {
  build_curve_grid(fit$domain, range, 512, function(p) approximate_quantiles(fit, p))
}

# One quadrature rule for the continuous parts of all draws. An integrand may jump at `breaks`. A
# rule that `is_coarse` suits tail probabilities, but not densities.
build_fit_quadrature <- function(fit, breaks = NULL, is_coarse = FALSE) {
  fit <- drop_atoms(fit)
  delayedAssign("mean", compute_posterior_mean(fit$posterior))
  index <- subsample_rows(seq_len(get_draw_count(fit$posterior)), 64)
  # Circular moments are integrals of sinusoids, which need panels all around the circle.
  arc_edges <- if (is_circular_domain(fit$domain)) {
    fit$domain$lower + get_period(fit$domain) * 1:15 / 16
  }
  build_quadrature_rule(fit$domain, list(
    approximate_quantiles = function(p) approximate_quantiles(fit, p),
    evaluate = function(x, quantity) evaluate_posterior(mean, x, quantity),
    evaluate_coarsely = if (is_coarse) as_evaluator(average_fit(fit, index)$posterior),
    discontinuities = c(fit$posterior$discontinuities, arc_edges, breaks),
    is_smooth = fit$posterior$is_smooth
  ))
}

# For each draw, the expectation of `f(X - rule$median)`, where f(0) = 0. It is an integral of tail
# probabilities, which are smoother than the density. `f` and its `derivative` return matrices.
compute_expectations <- function(fit, rule, f, derivative) {
  offset <- rule$x - rule$median
  tails <- cbind(
    -evaluate_posterior(fit$posterior, rule$x[offset < 0], "cdf"),
    evaluate_posterior(fit$posterior, rule$x[offset >= 0], "survival")
  )
  fit$atoms$continuous_probability * tails %*% (rule$weight * derivative(offset)) +
    fit$atoms$probability %*% f(fit$atoms$value - rule$median)
}
