dgev <- function(x, location, scale, shape) {
  u <- pmax(1 + shape * (x - location) / scale, 0)
  ifelse(u > 0, exp(-(1 + 1 / shape) * log(u) - u^(-1 / shape)) / scale, 0)
}

# The closed form of the diagonal, at unit scale.
compute_gev_information <- function(shape) {
  p <- (1 + shape)^2 * gamma(1 + 2 * shape)
  q <- gamma(2 + shape) * (digamma(1 + shape) + (1 + shape) / shape)
  shape_term <- pi^2 / 6 + (1 + digamma(1) + 1 / shape)^2 - 2 * q / shape + p / shape^2
  c(p, (1 - 2 * gamma(2 + shape) + p) / shape^2, shape_term / shape^2)
}

test_that("the GEV's information is finite for a shape above -0.5, and only there", {
  ranges <- list(location = real_line, scale = half_line, shape = c(-2, 0))
  for (support in list(real_line, \(location, scale, shape) c(-Inf, location - scale / shape))) {
    family <- density_family(dgev, ranges, support)
    compute_diagonal <- function(shape) {
      diag(fisher_information(family, c(location = 100, scale = 1, shape = shape)))
    }
    expect_equal(compute_diagonal(-0.35)[[1]], 1.264, tolerance = 1e-3)
    for (shape in c(-0.35, -0.4, -0.45, -0.49)) {
      expect_relative_error(compute_diagonal(shape), compute_gev_information(shape), 1e-3)
    }
    for (shape in c(-0.5, -0.55, -1.2)) expect_error(compute_diagonal(shape), "not regular")
  }
})

test_that("a shifted gamma is regular for a shape above 2, and only there", {
  family <- density_family(
    \(x, shift, shape, log = FALSE) dgamma(x - shift, shape, log = log),
    list(shift = real_line, shape = half_line), \(shift) c(shift, Inf)
  )
  for (shape in c(2.05, 2.5)) {
    expected <- matrix(c(1 / (shape - 2), 1 / (shape - 1), 1 / (shape - 1), trigamma(shape)), 2)
    expect_relative_error(fisher_information(family, c(shift = 2, shape = shape)), expected, 1e-4)
  }
  expect_error(fisher_information(family, c(shift = 2, shape = 2)), "not regular")
})
