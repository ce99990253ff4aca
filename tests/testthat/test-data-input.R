test_that("each kind of Surv equals its intervals", {
  skip_if_not_installed("survival")
  time <- c(1, 2.5, 3, 4.2, 6)
  event <- c(1, 0, 1, 1, 0)
  expect_same_fit <- function(surv, lower, upper) {
    expect_identical(
      evaluate_fit(fit_with_seed(surv, na.rm = TRUE), 3, "cdf"),
      evaluate_fit(fit_with_seed(interval_data(lower, upper)), 3, "cdf")
    )
  }
  expect_same_fit(survival::Surv(c(time, 9), c(event, NA)), time, c(1, Inf, 3, 4.2, Inf))
  expect_same_fit(survival::Surv(time, event, type = "left"), c(1, -Inf, 3, 4.2, NA), time)
  lower <- c(NA, 2, 3, 4)
  upper <- c(1, 2, 5, NA)
  expect_same_fit(survival::Surv(lower, upper, type = "interval2"), lower, upper)
  expect_same_fit(time, time, time)
})

test_that("invalid intervals and truncation limits are errors", {
  skip_if_not_installed("survival")
  expect_error(interval_data(c(1, 5), c(2, 3)), "1 interval is empty.*number 2, from 5 to 3")
  expect_error(interval_data(1:3, 1:2), "`lower` has length 3, but `upper` has length 2")
  expect_error(interval_data("1", 2), "`lower` must be numeric")
  expect_error(bayes_density(interval_data(c(1, NA, 2), c(2, NA, 4))), "1 missing value")
  expect_error(
    bayes_density(interval_data(c(-2, 1), c(0, 3)), support = c(0, Inf)),
    "1 value outside `support`, such as -2 to 0"
  )
  expect_error(bayes_density(precip, truncation = c(10, Inf)), "4 values outside `truncation`")
  expect_error(bayes_density(precip, support = c(0, 99), truncation = c(100, 200)), "not overlap")
  expect_error(bayes_density(survival::Surv(1:3, factor(c("a", "b", "c")))), "mright")
  expect_error(bayes_density(interval_data(c(-Inf, 1), c(1, Inf))), "only one distinct value")
})

test_that("an error for an invalid type names the type", {
  expect_error(bayes_density(factor(c(10, 20))), "factor.*as.character")
  expect_error(bayes_density(c("1,5", "2,5")), "character vector.*decimal commas")
  expect_error(bayes_density(c(TRUE, FALSE)), "logical vector")
  expect_error(dpredictive(faithful, bayes_density(1:9)), "one column, not 2")
  expect_error(bayes_density(data.frame(a = factor(1:3))), "factor")
  expect_error(bayes_density(table(c(1, 1, 2))), "table of counts.*weights")
  expect_error(bayes_density(), "`x` is absent")
})
