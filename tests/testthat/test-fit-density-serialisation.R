test_that("a saved fit gives identical results in a new process", {
  skip_if_not_installed("callr")
  fit <- fit_with_seed(withr::with_seed(1, c(rep(0, 20), rlnorm(60))), support = c(0, Inf))
  path <- withr::local_tempfile()
  saveRDS(fit, path)
  compute_results <- function(path) {
    loadNamespace("bayesieve")
    fit <- readRDS(path)
    list(predict(fit), summary(fit), bayesieve::qpredictive(0.3, fit), bayesieve::log_evidence(fit))
  }
  expect_identical(callr::r(compute_results, list(path)), compute_results(path))
})

test_that("a fit is little larger than its data", {
  x <- withr::with_seed(1, rnorm(1e6))
  expect_lt(length(serialize(fit_with_seed(x), NULL)) - 8e6, 5e6)
})

test_that("a fit saved in format 1 still gives the results saved with it", {
  saved <- readRDS(test_path("fixtures", "mixture-format-1.rds"))
  expect_equal(predict(saved$fit, c(0, 1, 4), "cdf"), saved$cdf)
  expect_equal(summary(saved$fit)$features, saved$features, tolerance = 1e-4)
  expect_true(is.finite(log_evidence(saved$fit)))
  expect_equal(nobs(withr::with_seed(1, update(saved$fit, draws = 1000))), 100)
})
