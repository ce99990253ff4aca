get_rounding <- function(x, weights = NULL) {
  build_test_observations(x, weights)$rounding
}

test_that("the rounding is detected, on any scale", {
  withr::local_seed(2)
  expect_equal(get_rounding(faithful$waiting)$width, 1)
  expect_equal(get_rounding(precip)$width, 0.1)
  expect_equal(get_rounding(1e9 + 1000 * precip)$width, 100)
  expect_equal(get_rounding(1e-10 * precip)$width / 1e-11, 1)
  expect_equal(get_rounding(diff(round(1000 + cumsum(rnorm(500)), 1)))$width, 0.1)
  expect_equal(get_rounding(c(0, 5, 15), c(10, 20, 10))$width, 5)
  # Seconds, written as minutes to three decimals.
  expect_equal(get_rounding(faithful$eruptions)$width, 1 / 60, tolerance = 0.01)
  expect_false(get_rounding(log(faithful$waiting))$is_regular)
})

test_that("a few chance ties are not rounding", {
  x <- withr::with_seed(3, runif(5e5))
  expect_gt(anyDuplicated(x), 0)
  expect_equal(get_rounding(x)$width, 0)
})

test_that("a value on a bound stands for a whole cell or half of one, as the counts show", {
  withr::local_seed(1)
  grid <- seq(0, 1, length = 500)
  samples <- list(sample(grid, 1e4, TRUE, grid^4), round(499 * rbeta(1e4, 5, 1)) / 499)
  for (x in samples) {
    band <- predict(fit_with_seed(x, support = 0:1), 1)
    expect_true(band$lower < 5 && band$upper > 5)
  }
  rate <- coef(fit_with_seed(floor(10 * rexp(1e4)) / 10, jeffreys_prior("exp")))
  expect_lt(abs(rate - 1), 0.03)
  near_pole <- round(rgamma(1e4, 0.5), 1)
  expect_null(build_test_observations(near_pole, support = c(0, Inf))$rounding$shift)
})

test_that("an event that a Surv records on a day has happened by that day", {
  skip_if_not_installed("survival")
  withr::local_seed(1)
  time <- ceiling(rexp(500, 0.3))
  limit <- ceiling(rexp(500, 0.3))
  for (first_day in 0:1) {
    x <- survival::Surv(replace(pmin(time, limit), 1:3, first_day), time <= limit)
    expected <- summary(survival::survfit(x ~ 1), times = 1:4)$surv
    for (prior in list(dirichlet_mixture(), polya_tree(), jeffreys_prior("exp"))) {
      estimate <- ppredictive(1:4, bayes_density(x, prior), lower.tail = FALSE)
      expect_lt(max(abs(estimate - expected)), 0.04)
    }
  }
})

test_that("a frequent value off the grid makes no spike where its cell would overlap another", {
  fit <- fit_with_seed(rep(c(0, seq(2, 41, 3)), 38), support = c(0, Inf))
  expect_lt(max(dpredictive(1:400 / 10, fit)), 4 * dpredictive(20, fit))
})
