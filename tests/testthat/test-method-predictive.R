test_that("replicates have both posterior and sampling variance", {
  fit <- get_scenario_fits()$plain
  replicates <- simulate(fit, 400, seed = 1)
  expect_equal(dim(replicates), c(nobs(fit), 400))
  expect_identical(simulate(fit, 2, seed = 1), simulate(fit, 2, seed = 1))
  # A rare outlier would dominate a variance, so spreads are compared by their MAD.
  expected <- mad(functional_draws(fit, "mean"))^2 + median(functional_draws(fit, "sd"))^2 / 272
  expect_equal(mad(colMeans(replicates))^2, expected, tolerance = 0.25)
})
