# A sieve of one member gives an estimate that is a known distribution.
fit_member <- function(x, ...) {
  withr::with_seed(1, bayes_density(x, sieve_prior(finite_space(list(family_member(...))), 0.1)))
}

test_that("lower.tail and log.p agree with R's own distributions, far into both tails", {
  cases <- list(
    list(name = "norm", parameters = list(mean = 1, sd = 2), x = c(-300, -20, 0, 3, 25, 900)),
    list(name = "gamma", parameters = list(shape = 50, rate = 1), x = c(1e-9, 5, 50, 200, 3000)),
    list(name = "pois", parameters = list(lambda = 900), x = c(2, 700, 900, 1200, 4000))
  )
  for (case in cases) {
    fit <- do.call(fit_member, c(list(case$x[3], case$name), case$parameters))
    for (lower in c(TRUE, FALSE)) {
      arguments <- c(list(case$x), case$parameters, lower.tail = lower, log.p = TRUE)
      expected <- do.call(paste0("p", case$name), arguments)
      index <- which(expected < -1e-250)
      expect_relative_error(ppredictive(case$x, fit, lower, TRUE)[index], expected[index], 1e-6)
      expect_equal(qpredictive(expected[index], fit, lower, TRUE), case$x[index], tolerance = 1e-6)
    }
  }
})

test_that("an upper quantile keeps the digits of a small probability", {
  fit <- get_scenario_fits()$plain
  p <- c(0.9, 1e-3, 1e-12, 1e-40)
  expect_relative_error(ppredictive(qpredictive(p, fit, FALSE), fit, FALSE), p, 1e-6)
  expect_equal(qpredictive(c(0, 1, NA), fit, FALSE), qpredictive(c(1, 0, NA), fit))
})

test_that("names, dimensions, invalid probabilities and a vector `n` are treated as in ?Normal", {
  fit <- fit_member(0, "norm", mean = 0, sd = 1)
  for (x in list(c(a = 0.2, b = 0.7), matrix(1:4 / 5, 2, dimnames = list(NULL, 1:2)), double())) {
    expect_equal(dpredictive(x, fit), dnorm(x))
    expect_equal(ppredictive(x, fit), pnorm(x))
    expect_equal(qpredictive(x, fit), qnorm(x))
  }
  expect_warning(quantiles <- qpredictive(c(2, 0.5), fit), "NaNs produced")
  expect_identical(is.nan(quantiles), c(TRUE, FALSE))
  expect_length(rpredictive(c(7, 7, 7), fit), 3)
})
