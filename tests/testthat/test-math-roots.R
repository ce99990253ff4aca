test_that("Newton steps and plain bisection find the same roots", {
  cubes <- c(-27, 0.001, 2, 1e6)
  count_and_solve <- function(compute_derivative) {
    call_count <- 0
    evaluate <- function(x, index) {
      call_count <<- call_count + 1
      list(value = x^3 - cubes[index], derivative = compute_derivative(x))
    }
    result <- find_monotone_roots(rep(-200, 4), rep(1, 4), rep(200, 4), evaluate)
    c(result, call_count = call_count)
  }
  newton <- count_and_solve(\(x) 3 * x^2)
  bisection <- count_and_solve(\(x) NA)
  for (result in list(newton, bisection)) {
    expect_relative_error(result$x, c(-3, 0.1, 2^(1 / 3), 100), 1e-6)
    expect_true(all(result$lower <= result$x & result$x <= result$upper))
  }
  expect_lt(newton$call_count, bisection$call_count / 2)
})

test_that("a root is found where Newton's method alone would diverge", {
  evaluate <- function(x, index) list(value = atan(x - 1), derivative = 1 / (1 + (x - 1)^2))
  expect_equal(find_monotone_roots(-100, 50, 100, evaluate)$x, 1)
})

test_that("a bracket may span hundreds of orders of magnitude", {
  roots <- c(1e-250, 1e250)
  evaluate <- function(x, index) list(value = log(x) - log(roots[index]), derivative = NA)
  expect_relative_error(
    find_monotone_roots(c(0, 0), c(1, 1), c(1, 1) * 1e300, evaluate)$x, roots, 1e-8
  )
})

test_that("a bracket of zero width is not evaluated", {
  expect_equal(find_monotone_roots(2, 2, 2, \(x, index) stop("evaluated"))$x, 2)
})

test_that("a change point is bracketed by adjacent doubles or adjacent integers", {
  thresholds <- c(-7.5, 0.3, 41)
  is_true <- function(x, index) x >= thresholds[index]
  reals <- find_change_points(rep(-100, 3), rep(0, 3), rep(100, 3), is_true)
  expect_identical(reals$upper, thresholds)
  expect_true(all(reals$lower < thresholds))
  expect_relative_error(reals$lower, thresholds, 1e-15)
  integers <- find_change_points(rep(-100, 3), rep(0, 3), rep(100, 3), is_true, floor)
  expect_identical(integers$upper, c(-7, 1, 41))
  expect_identical(integers$lower, c(-8, 0, 40))
})

test_that("continuous quantiles are accurate in both tails", {
  evaluate <- function(x, quantity) {
    if (quantity == "density") dgamma(x, 3) else pgamma(x, 3, lower.tail = quantity == "cdf")
  }
  p <- c(1e-100, 1e-8, 0.3, 0.5, 0.9, 1 - 2^-50)
  brackets <- matrix(c(0, 3, 500), 3, length(p))
  expected <- ifelse(p > 0.5, qgamma(1 - p, 3, lower.tail = FALSE), qgamma(p, 3))
  quantiles <- solve_quantiles(new_domain("continuous", 0), evaluate, p, brackets)
  expect_relative_error(quantiles, expected, 1e-8)
})

test_that("an integer quantile is the smallest integer whose cdf reaches the probability", {
  solve_poisson <- function(p, bracket) {
    brackets <- matrix(bracket, 3, length(p))
    solve_quantiles(new_domain("integer", 0), \(x, quantity) ppois(x, 6), p, brackets)
  }
  p <- c(1e-9, 0.1, 0.5, 0.99, 1 - 1e-9)
  for (bracket in list(c(0, 6, 100), c(0, 0, 100), c(0, 100, 100), c(0, 6, Inf))) {
    expect_equal(solve_poisson(p, bracket), qpois(p, 6))
  }
  expect_equal(solve_poisson(ppois(0:15, 6), c(0, 6, 100)), 0:15)
  expect_equal(solve_poisson(ppois(0:15, 6) + 1e-9, c(0, 6, 100)), 1:16)
  expect_equal(solve_poisson(0.5, c(6, 6, 6)), 6)
})

test_that("predictive quantiles of counts match a cumulative sum, for few or many probabilities", {
  without_cdf <- density_family(
    \(x, lambda, log) dpois(x, lambda, log), list(lambda = half_line), half_line, TRUE
  )
  for (family in list("pois", "geom", without_cdf)) {
    fit <- fit_with_seed(c(3, 9, 4, 0, 6, 5, 2, 7), jeffreys_prior(family))
    cdf <- cumsum(dpredictive(0:500, fit))
    for (p in list(0.5, c(0.999, 0.001, 0.4), ppoints(5000))) {
      expect_equal(qpredictive(p, fit), findInterval(p, cdf, left.open = TRUE))
    }
  }
})
