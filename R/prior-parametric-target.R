# The log posterior density on unconstrained coordinates.

surrogate_tolerance <- 2e-3

# `log_prior(z, theta, partial)` is called only at points of the space with positive likelihood.
# `partial` is the log density there without the prior.
build_target <- function(space, log_likelihood, log_prior) {
  constrain <- build_unconstrained_transform(space)$constrain
  has_subset <- !is.null(space$subset)
  function(z) {
    point <- constrain(z)
    values <- point$log_jacobian
    if (has_subset) values[!is.na(values) & !is_in_space(space, point$theta)] <- -Inf
    rows <- which(values > -Inf)
    if (!is.null(log_likelihood) && length(rows) > 0) {
      values[rows] <- values[rows] + log_likelihood(point$theta[rows, , drop = FALSE])
      rows <- which(values > -Inf)
    }
    if (length(rows) > 0) {
      values[rows] <- values[rows] +
        log_prior(z[rows, , drop = FALSE], point$theta[rows, , drop = FALSE], values[rows])
    }
    values
  }
}

build_exact_target <- function(prior, log_likelihood) {
  compute_log_prior <- \(z, theta, partial) evaluate_unnormalised_log_prior(prior, theta, NULL)
  build_target(prior$space, log_likelihood, compute_log_prior)
}

# The `exact` target, a cheap `surrogate`, the `log_correction` between them if they differ, and a
# `location` from which to search for the mode.
build_posterior_targets <- function(prior, log_likelihood, location, scales) {
  space <- prior$space
  evaluate_log_prior <- function(theta) evaluate_unnormalised_log_prior(prior, theta, NULL)
  exact <- build_exact_target(prior, log_likelihood)
  targets <- list(exact = exact, surrogate = exact, location = location)
  if (!prior$requires_quadrature || is.null(log_likelihood)) {
    return(targets)
  }
  mode <- find_mode(build_target(space, log_likelihood, function(...) 0), location, scales)
  constrain <- build_unconstrained_transform(space)$constrain
  polynomial <- if (mode$converged) {
    fit_polynomial(\(z) evaluate_log_prior(constrain(z)$theta), mode)
  }
  if (is.null(polynomial)) {
    return(targets)
  }
  # The prior is evaluated only where the likelihood leaves some mass. A distant point represents a
  # large volume.
  build_hybrid_target <- function(trusts_polynomial) {
    build_target(space, log_likelihood, function(z, theta, partial) {
      has_mass <- partial + rowSums(log1p(abs(whiten_points(mode, z)))) > mode$value - 18
      is_exact <- has_mass & !(trusts_polynomial & polynomial$covers(z))
      replace(polynomial$evaluate(z), is_exact, evaluate_log_prior(theta[is_exact, , drop = FALSE]))
    })
  }
  surrogate <- build_hybrid_target(TRUE)
  exact <- build_hybrid_target(polynomial$is_accurate)
  list(
    exact = exact, surrogate = surrogate, location = mode$location,
    log_correction = if (!polynomial$is_accurate) function(z) exact(z) - surrogate(z)
  )
}

# A polynomial approximation to `log_prior` around `mode`: `evaluate(z)`, whether it `covers(z)`,
# and whether it `is_accurate`. NULL if the prior cannot be computed throughout that region.
fit_polynomial <- function(log_prior, mode) {
  dimension <- length(mode$location)
  radius <- 4 * min(sqrt(3 / dimension), 1)
  for (degree in list(c(2, 4, 8), c(2, 4, 6), c(2, 3), 2)[[min(dimension, 4)]]) {
    compute_monomials <- build_monomial_basis(degree, dimension)
    point_count <- ceiling(1.5 * choose(degree + dimension, degree)) + 4
    design <- cospi(generate_quasirandom_points(point_count, dimension))
    values <- log_prior(unwhiten_points(mode, radius * design))
    if (!all(is.finite(values))) {
      return(NULL)
    }
    fit <- stats::.lm.fit(compute_monomials(design), values)
    is_accurate <- max(abs(fit$residuals)) < surrogate_tolerance / 3
    if (is_accurate) break
  }
  half_width <- if (degree == 2) 2 else 1.3
  list(
    evaluate = function(z) {
      points <- clamp_values(whiten_points(mode, z) / radius, c(-half_width, half_width))
      drop(compute_monomials(points) %*% fit$coefficients)
    },
    covers = function(z) rowSums(abs(whiten_points(mode, z)) > half_width * radius) == 0,
    is_accurate = is_accurate
  )
}

# A function from points to all products of up to `degree` of their coordinates.
build_monomial_basis <- function(degree, dimension) {
  factors <- arrayInd(seq_len((dimension + 1)^degree), rep(dimension + 1, degree))
  is_sorted <- rowSums(factors[, -1, drop = FALSE] < factors[, -degree, drop = FALSE]) == 0
  factors <- factors[is_sorted, , drop = FALSE]
  function(points) {
    points <- cbind(1, points)
    Reduce(`*`, lapply(seq_len(degree), function(k) points[, factors[, k], drop = FALSE]))
  }
}
