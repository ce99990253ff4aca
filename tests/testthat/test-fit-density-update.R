test_that("update() equals the call with the changes made", {
  fit <- fit_with_seed(precip, weights = rep(1:2, 35), support = c(0, Inf))
  expect_same_fit <- function(updated, ...) {
    expected <- fit_with_seed(..., support = c(0, Inf))
    expect_identical(density_draws(withr::with_seed(1, updated), 30), density_draws(expected, 30))
  }
  expect_same_fit(update(fit, power = 1), precip, power = 1, weights = rep(1:2, 35))
  expect_same_fit(update(fit, rivers), rivers)
  control <- sampler_control(draws = 4000)
  expect_same_fit(update(fit, weights = NULL, draws = 4000), precip, control = control)
  expect_output(print(update(fit, rivers)), "for rivers")
  expect_error(update(fit, powr = 1), "unlike \"powr\"")
  expect_error(update(fit, power = 2), "`power` must be")
})
