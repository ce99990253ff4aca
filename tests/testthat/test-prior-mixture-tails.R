expect_in_band <- function(band, expected) {
  testthat::expect_true(all(band$lower <= expected & expected <= band$upper))
}

test_that("the band holds the median of a full follow-up that was censored early", {
  skip_if_not_installed("survival")
  data <- survival::rotterdam
  fit <- fit_with_seed(survival::Surv(pmin(data$dtime, 1095), data$death & data$dtime <= 1095))
  curve <- survival::survfit(survival::Surv(dtime, death) ~ 1, data)
  band <- predict(fit, c(0.1, 0.5), "quantile")
  expect_in_band(band, quantile(curve, c(0.1, 0.5), conf.int = FALSE))
  expect_identical(band$beyond_data, c(FALSE, TRUE))
})

test_that("the band holds the cdf below an artificial detection limit", {
  skip_if_not_installed("survival")
  kappa <- with(survival::flchain, kappa[sex == "F" & age < 60])
  fit <- fit_with_seed(survival::Surv(pmax(kappa, 0.8), kappa > 0.8, type = "left"))
  band <- predict(fit, c(0.3, 0.5, 1), "cdf")
  expect_in_band(band, ecdf(kappa)(band$x))
  expect_identical(band$beyond_data, c(TRUE, TRUE, FALSE))
})

test_that("a density that is finite at a bound has no pole there", {
  x <- withr::with_seed(1, c(rbeta(150, 1, 8), rbeta(150, 8, 1)))
  fit <- fit_with_seed(x, support = 0:1)
  expect_relative_error(dpredictive(c(0, 1e-9, 1), fit), 4, below = 0.3)
  expect_in_band(predict(fit, 0:1), 4)
})

test_that("fit_boundary_power_law() recovers the exponent of the cdf at a bound", {
  for (exponent in c(0.5, 1, 2)) {
    x <- ppoints(2000)^(1 / exponent)
    law <- fit_boundary_power_law(new_intervals(x, x, rep(1, 2000)), 0)
    expect_equal(law$exponent, exponent, tolerance = 0.02)
  }
})

test_that("every draw has a mean under Student's t3, and a Cauchy sample has none", {
  expect_false(anyNA(functional_draws(fit_with_seed(qt(ppoints(200), 3)), "mean")))
  expect_warning(functional_draws(fit_with_seed(qcauchy(ppoints(200))), "mean"), "The result is")
})
