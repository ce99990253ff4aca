test_that("an error for data without a scale names the arguments to supply", {
  expect_error(bayes_density(numeric()), "no values.*bandwidth")
  expect_error(bayes_density(3), "only one distinct value.*bandwidth")
  expect_error(bayes_density(rep(3, 10)), "only one distinct value")
  expect_error(bayes_density(c(NA, NA), na.rm = TRUE), "no values")
})

test_that("errors for invalid settings name the argument and its range", {
  expect_error(bayes_density(precip, power = 0), "`power` must be a number in \\(0, 1\\], not 0")
  expect_error(bayes_density(precip, power = 1.5), "\\(0, 1\\]")
  expect_error(bayes_density(precip, suport = c(0, Inf)), "suport")
  expect_error(bayes_density(precip, support = c(1, 0)), "`support` must be two numbers")
  expect_error(bayes_density(precip, rounding = -1), "`rounding` must be zero or")
  expect_error(bayes_density(precip, dirichlet_mixture), "`prior` must be made by")
  expect_error(bayes_density(precip, control = list(draws = 10)), "made by sampler_control")
  expect_error(dirichlet_mixture("scale"), "`type` must be one of")
  expect_error(dirichlet_mixture(concentration = 1000), "\\(0, 100\\]")
  expect_error(dirichlet_mixture(bandwidth = 0), "`bandwidth` must be a positive number")
  expect_error(sampler_control(chains = 1.5), "`chains` must be a whole number")
  expect_error(sampler_control(draws = 1e9), "to 1000000")
})

test_that("a prior in the wrong units is an error", {
  expect_error(bayes_density(c(1e4, 2e4), build_reference_mixture_prior()), "negligible mass")
})

test_that("the methods of a fit check their arguments", {
  fit <- fit_with_seed(precip)
  expect_error(predict(fit, 1, levle = 0.9), "levle")
  expect_error(predict(fit, 1, level = 95), "`level` must be a number between 0 and 1")
  expect_error(predict(fit, 2, type = "quantile"), "`newdata` must hold probabilities, but has 2")
  expect_error(dpredictive(fit, 1), "`fit` must be made by bayes_density")
  expect_error(density_draws(fit, 1:1e6), "the limit is 2 GiB")
  fit$format <- 99L
  expect_error(predict(fit), "format that this version")
})

test_that("corrupt draws give an error", {
  fit <- fit_with_seed(precip)
  fit$posterior$draws$values <- fit$posterior$draws$values[1:50]
  expect_error(density_draws(fit, 30), "corrupt")
})

test_that("users' text is never evaluated", {
  expect_error(bayes_density(precip, power = "{stop('run')}"), "{stop('run')}", fixed = TRUE)
  data <- list(`{stop('run')}` = precip)
  expect_output(print(fit_with_seed(data$`{stop('run')}`)), "Bayesian density estimate")
})

test_that("a finite bound is an error if it is so distant that the data lose precision", {
  x <- qnorm(ppoints(50), 10)
  for (support in list(c(-1e20, 1e20), c(-1e20, Inf), c(-Inf, 1e20), c(-1e308, 1e308))) {
    expect_error(bayes_density(x, support = support), "too far away.*Use `-Inf` or `Inf`")
    expect_error(bayes_density(x, polya_tree(), support = support), "too far away")
  }
  expect_equal(qpredictive(0.5, fit_with_seed(x, support = c(0, 1e300))), 10, tolerance = 0.01)
})
