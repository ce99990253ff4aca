test_that("the plateau step gives the normal scores of a uniform plus a logistic", {
  transform <- new_transform(c(-Inf, Inf), list(new_transform_step("plateau", scale = 0.05)))
  x <- c(-3, -1.1, -0.4, 0, 0.99, 1.3)
  compute_cdf <- function(at) integrate(\(u) plogis(at, u, 0.05) / 2, -1, 1, abs.tol = 0)$value
  image <- apply_transform_with_jacobian(transform, x)
  expect_equal(image$z, qnorm(vapply(x, compute_cdf, 0)), tolerance = 1e-6)
  slopes <- (apply_transform(transform, x + 1e-6) - apply_transform(transform, x - 1e-6)) / 2e-6
  expect_equal(exp(image$log_jacobian), slopes, tolerance = 1e-6)
  expect_equal(invert_transform(transform, image$z), x)
  expect_equal(apply_transform(transform, c(-Inf, Inf)), c(-Inf, Inf))
})

test_that("whole numbers that end abruptly give a level density, with positive tails", {
  fit <- fit_with_seed(25:34, weights = rep(800, 10))
  expect_relative_error(dpredictive(seq(25, 34, 0.25), fit), 0.1, 0.05)
  expect_true(all(is.finite(dpredictive(c(0, 100), fit, log = TRUE))))
})
