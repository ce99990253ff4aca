test_that("an error for invalid values has their count and a hint", {
  expect_error(bayes_density(c(1, 2, NA, NaN)), "2 missing values.*na.rm = TRUE")
  expect_error(bayes_density(c(1, 2, Inf)), "1 infinite value.*interval_data")
  expect_error(bayes_density(c(1, -2, -3), support = c(0, Inf)), "2 values outside.*such as -2")
})

test_that("an error for invalid weights gives the reason", {
  fit_with_weights <- function(weights) bayes_density(c(1, 2, 4), weights = weights)
  expect_error(fit_with_weights(c(1, -1, 1)), "1 negative value")
  expect_error(fit_with_weights(c(1, NA, NA)), "2 missing values")
  expect_error(fit_with_weights(c(1, Inf, 1)), "1 infinite value")
  expect_error(fit_with_weights(c(0, 0, 0)), "all zero")
  expect_error(fit_with_weights(1:2), "has length 2, but `x` has length 3")
  expect_error(fit_with_weights(c(1, 1, 1e12)), "the limit is")
})

test_that("`row_id` indexes the input after missing and zero-weight rows are dropped", {
  frame <- build_model_frame(c(5, NA, 7, 8, NaN, 6), c(1, 1, 0, 2, NA, 3), na_rm = TRUE)
  expect_identical(frame$row_id, c(1L, 4L, 6L))
  expect_identical(frame$lower, c(5, 8, 6))
  expect_identical(frame$upper, c(5, 8, 6))
  expect_identical(frame$weight, c(1, 2, 3))
  expect_equal(frame$missing_count, 2)

  frame <- build_model_frame(interval_data(c(NA, 1, 2), c(NA, 4, NA)), na_rm = TRUE)
  expect_identical(frame$row_id, 2:3)
  expect_identical(frame$upper, c(4, Inf))
})

test_that("a value that misses a bound by floating-point error is on it", {
  frame <- build_model_frame(c(0.3 - 0.1 - 0.2, 0.12, 0.21, 0.1 + 0.2), support = c(0, 0.3))
  expect_identical(frame$lower, c(0, 0.12, 0.21, 0.3))
  expect_false(has_intervals(frame))
  expect_error(build_model_frame(c(0.1, 0.3 + 1e-12), support = c(0, 0.3)), "1 value outside")
  expect_error(build_model_frame(c(-1e-20, 1e-18, 2e-18), support = c(0, Inf)), "1 value outside")
})

test_that("weights are counts only if all of them are whole numbers", {
  get_columns <- function(weights) {
    frame <- build_model_frame(c(5, 6, 7), weights)
    list(count = frame[["count"]], weight = frame[["weight"]])
  }
  expect_identical(get_columns(NULL), list(count = NULL, weight = NULL))
  expect_identical(get_columns(c(2, 0, 3)), list(count = c(2, 3), weight = c(2, 3)))
  expect_equal(get_columns(c(1.5, 1.5, 3)), list(count = NULL, weight = c(2, 2, 4) / 3))
})
