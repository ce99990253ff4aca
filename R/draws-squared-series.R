# Draws on the unit interval that are squares of Legendre series. Each row of `draws` holds the
# coefficients of a square root. An average of squares has no polynomial square root, so if
# `is_averaged`, its one row holds the coefficients of the density.

#' @export
average_draws.bayesieve_squared_series <- function(posterior, index, weights) {
  posterior <- select_draws(posterior, index)
  if (length(index) > 1) {
    posterior$draws <- weights %*% square_series(posterior$draws)
    posterior$is_averaged <- TRUE
    posterior$sampling$draw_count <- 1
  }
  posterior
}

#' @export
evaluate_unit_draws.bayesieve_squared_series <- function(posterior, u, complement, quantity) {
  coefficients <- posterior$draws
  if (quantity %in% c("density", "log_density")) {
    values <- tcrossprod(coefficients, evaluate_legendre_polynomials(u, ncol(coefficients) - 1))
    density <- pmax(if (posterior$is_averaged) values else values^2, .Machine$double.xmin)
    return(if (quantity == "density") density else log(density))
  }
  if (!posterior$is_averaged) coefficients <- square_series(coefficients)
  switch(quantity,
    cdf = compute_series_cdf(coefficients, u),
    survival = compute_series_cdf(coefficients * (-1)^(col(coefficients) - 1), complement),
    quantile = compute_series_quantiles(coefficients, u)
  )
}

evaluate_legendre_polynomials <- function(u, degree) {
  cbind(1, evaluate_legendre_basis(u, degree))
}

# The Legendre coefficients of the squares, by a quadrature rule that is exact for them.
square_series <- function(coefficients) {
  degree <- ncol(coefficients) - 1
  rule <- build_gauss_rule(2 * degree + 1)
  tcrossprod(coefficients, evaluate_legendre_polynomials(rule$nodes, degree))^2 %*%
    (rule$weights * evaluate_legendre_polynomials(rule$nodes, 2 * degree))
}

# The integrals of the orthonormal polynomials from zero to `u`.
integrate_legendre_polynomials <- function(u, degree) {
  k <- seq_len(degree)
  unnormalised <- evaluate_legendre_polynomials(u, degree + 1) /
    rep(sqrt(2 * (0:(degree + 1)) + 1), each = length(u))
  differences <- unnormalised[, k + 2, drop = FALSE] - unnormalised[, k, drop = FALSE]
  cbind(u, differences / rep(2 * sqrt(2 * k + 1), each = length(u)))
}

compute_series_cdf <- function(coefficients, u) {
  integrals <- integrate_legendre_polynomials(u, ncol(coefficients) - 1)
  clamp_values(tcrossprod(coefficients, integrals), 0:1)
}

# A piecewise approximation gives close starting points, except near a zero of the density.
compute_series_quantiles <- function(coefficients, p) {
  degree <- ncol(coefficients) - 1
  edges <- build_basis_edges(4 * degree, TRUE)
  polynomials <- evaluate_legendre_polynomials(build_composite_rule(edges)$x, degree)
  log_densities <- log(pmax(tcrossprod(polynomials, coefficients), 1e-300))
  columns <- lapply(asplit(log_densities, 2), as.double)
  piecewise <- list(edges = list(edges), log_densities = columns)
  start <- c(evaluate_piecewise_distribution(piecewise, p, "quantile"))
  draw <- rep(seq_len(nrow(coefficients)), length(p))
  level <- rep(p, each = nrow(coefficients))
  quantiles <- lapply(build_chunks(length(draw), 64 * ncol(coefficients)), function(chunk) {
    evaluate <- function(u, index) {
      rows <- coefficients[draw[chunk[index]], , drop = FALSE]
      target <- level[chunk[index]]
      tail <- pmin(target, 1 - target) + 1e-7
      list(
        value = (rowSums(rows * integrate_legendre_polynomials(u, degree)) - target) / tail,
        derivative = rowSums(rows * evaluate_legendre_polynomials(u, degree)) / tail
      )
    }
    find_monotone_roots(0 * chunk, start[chunk], 1 + 0 * chunk, evaluate, tolerance = 1e-8)$x
  })
  matrix(unlist(quantiles), nrow(coefficients))
}
