test_that("no estimate lies outside its interval, and a quantile's is the posterior median", {
  fit <- fit_with_seed(islands)
  draws <- evaluate_fit(fit, 0.95, "quantile")
  expect_equal(predict(fit, 0.95, "quantile")$estimate, median(draws))
  for (type in c("density", "cdf", "survival", "hazard", "quantile")) {
    x <- if (type == "quantile") c(1e-4, 0.5, 0.9999) else 10^(-1:9)
    band <- predict(fit, x, type)
    expect_true(all(band$lower <= band$estimate & band$estimate <= band$upper))
    expect_identical(predict(fit, x, type, level = 0.1)$estimate, band$estimate)
  }
  expect_equal(predict(fit, 30)$estimate, mean(density_draws(fit, 30)))
})

test_that("format_interval() gives each number at least two significant digits", {
  expect_identical(format_interval(c(3.41, 2.96, 9812)), c("3.4", "3.0", "9800"))
  expect_identical(format_interval(c(0.02, -0.0004, 0.5)), c("0.020", "-0.00040", "0.50"))
  expect_identical(format_interval(c(70.912, 70.85, 71)), c("70.91", "70.85", "71.00"))
  expect_identical(format_interval(c(2e-9, 1e-12, 3e15)), c("2.0e-09", "1.0e-12", "3.0e+15"))
  expect_identical(format_interval(c(1, 1, 2)), c("1", "1", "2"))
})

test_that("a slight atom is not the mode", {
  fit <- fit_with_seed(c(qnorm(ppoints(5000), 50, 5), rep(0, 4)))
  expect_identical(fit$atoms$value, 0)
  expect_equal(median(functional_draws(fit, "mode")), 50, tolerance = 0.02)
  expect_equal(median(functional_draws(fit, "modes")), 1)
})
