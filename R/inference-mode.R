# The mode of a log density on unconstrained coordinates. `target(z)` takes a row for each point. It
# is -Inf where the density is zero, and NaN where it cannot be computed.

# Newton's method, with finite differences along the columns of a `covariance_factor` that tracks
# the curvature, so that no scale need be known. Returns that factor, the `location`, the `value`
# there, and whether the search `converged` or `diverged`. Returns NULL once `is_known(mode)`.
find_mode <- function(target, location, scales, is_known = function(mode) FALSE) {
  dimension <- length(location)
  mode <- list(
    location = location, covariance_factor = diag(scales, dimension),
    value = target(rbind(location))
  )
  stencil <- build_difference_stencil(dimension)
  last_unstable_iteration <- -Inf
  for (iteration in 1:60) {
    step <- take_newton_step(target, mode, stencil)
    if (step$has_nan || step$improvement > 0.02) last_unstable_iteration <- iteration
    mode$location <- step$location
    mode$value <- step$value
    if (is_known(mode)) {
      return(NULL)
    }
    mode$covariance_factor <- mode$covariance_factor %*%
      compute_rescaling(step$quadratic, iteration, dimension)
    if (step$improvement <= 0.02 && has_unit_curvature(step$quadratic)) {
      return(c(mode, converged = TRUE, diverged = FALSE))
    }
  }
  diverged <- last_unstable_iteration > 50
  if (!diverged) {
    mode$covariance_factor <- diag(measure_half_widths(target, mode, scales), dimension)
  }
  c(mode, converged = FALSE, diverged = diverged)
}

# `distribution` is a mode or a proposal's component, with a `location` and a `covariance_factor`.
whiten_points <- function(distribution, z) {
  t(solve(distribution$covariance_factor, t(z) - distribution$location, tol = 0))
}

unwhiten_points <- function(distribution, points) {
  tcrossprod(points, distribution$covariance_factor) +
    rep(distribution$location, each = nrow(points))
}

# Laplace's approximation, up to a constant.
estimate_log_mass <- function(mode) {
  mode$value + c(determinant(mode$covariance_factor)$modulus)
}

get_marginal_sds <- function(distribution) {
  sqrt(rowSums(distribution$covariance_factor^2))
}

# The lower triangular factor of the same covariance. QR avoids forming the covariance, which may be
# too ill-conditioned for Cholesky's method.
compute_cholesky_factor <- function(covariance_factor) {
  factor <- t(qr.R(qr(t(covariance_factor), tol = 0)))
  factor * rep(sign(diag(factor)), each = nrow(factor))
}

# Evaluates the stencil and, if that gives a quadratic model, several multiples of its Newton step.
take_newton_step <- function(target, mode, stencil) {
  points <- unwhiten_points(mode, 0.5 * stencil)
  values <- target(points)
  has_nan <- anyNA(values)
  quadratic <- if (all(is.finite(values))) fit_quadratic(values - mode$value, ncol(points))
  if (!is.null(quadratic)) {
    direction <- drop(mode$covariance_factor %*% quadratic$step)
    trials <- outer(c(8, 2, 1, 0.4, 0.1, 0.01), direction) + rep(mode$location, each = 6)
    points <- rbind(points, trials)
    values <- c(values, target(trials))
  }
  improvements <- c(0, replace(values - mode$value, values == Inf, NA))
  best <- which.max(improvements)
  list(
    location = rbind(mode$location, points)[best, ], value = c(mode$value, values)[best],
    improvement = improvements[best], quadratic = quadratic, has_nan = has_nan
  )
}

has_unit_curvature <- function(quadratic) {
  !is.null(quadratic) && all(abs(log(pmax(quadratic$values, 1e-9))) < 0.7)
}

# A mode on a boundary has no curvature. This is how far along each axis the log density stays
# within one of its maximum.
measure_half_widths <- function(target, mode, scales) {
  location <- mode$location
  distances <- c(-1, 1) %o% 2^(-30:10)
  vapply(seq_along(location), function(j) {
    points <- matrix(location, length(distances), length(location), byrow = TRUE)
    points[, j] <- location[j] + scales[j] * distances
    scales[j] * max(abs(distances)[which(target(points) > mode$value - 1)], 2^-30)
  }, 0)
}

# Unit steps along each axis and each pair of axes, and then their negatives.
build_difference_stencil <- function(dimension) {
  axes <- diag(dimension)
  pairs <- which(upper.tri(axes), arr.ind = TRUE)
  forward <- rbind(axes, axes[pairs[, 1], , drop = FALSE] + axes[pairs[, 2], , drop = FALSE])
  rbind(forward, -forward)
}

# The eigendecomposition of the curvature, and the Newton `step`, from half-unit differences.
fit_quadratic <- function(differences, dimension) {
  differences <- matrix(differences, ncol = 2)
  axes <- seq_len(dimension)
  directional <- -4 * rowSums(differences)
  curvature <- diag(directional[axes], dimension)
  upper <- upper.tri(curvature)
  curvature[upper] <-
    (directional[-axes] - directional[row(upper)[upper]] - directional[col(upper)[upper]]) / 2
  if (!all(is.finite(curvature))) {
    return(NULL)
  }
  quadratic <- eigen(t(curvature), symmetric = TRUE)
  gradient <- differences[axes, 1] - differences[axes, 2]
  quadratic$step <- quadratic$vectors %*%
    (crossprod(quadratic$vectors, gradient) / pmax(abs(quadratic$values), 1e-4))
  quadratic
}

# Later iterations are damped, because the factor would oscillate next to a steep decline.
compute_rescaling <- function(quadratic, iteration, dimension) {
  if (is.null(quadratic)) {
    return(diag(1 / 3, dimension))
  }
  factors <- clamp_values(abs(quadratic$values), c(1e-4, 1e4))^if (iteration > 12) -0.25 else -0.5
  quadratic$vectors * rep(factors, each = dimension)
}
