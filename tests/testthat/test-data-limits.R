test_that("one event or none is an error for a prior that takes its scale from the data", {
  skip_if_not_installed("survival")
  priors <- list(
    dirichlet_mixture(), polya_tree(), exponential_series(), logistic_gaussian(), random_histogram()
  )
  for (prior in priors) {
    for (events in list(c(0, 0, 1), c(0, 1, 0), c(0, 0, 0))) {
      times <- survival::Surv(c(3, 5, 8), events)
      expect_error(bayes_density(times, prior, support = c(0, Inf)), "fewer than two distinct")
    }
  }
})

test_that("results beyond the last follow-up are marked, and plots end there", {
  skip_if_not_installed("survival")
  data <- survival::colon[survival::colon$etype == 1, ]
  fit <- fit_with_seed(survival::Surv(data$time, data$status), polya_tree())
  last_time <- max(data$time)
  expect_identical(predict(fit, last_time + c(-1, 1), "survival")$beyond_data, c(FALSE, TRUE))
  expect_output(print(fit), "above 3,329 results are beyond the data")
  summary <- summary(fit)
  expect_true(all(c("mean", "upper quartile") %in% summary$beyond_data))
  expect_false("lower quartile" %in% summary$beyond_data)
  expect_output(print(summary), "upper quartile *", fixed = TRUE)
  for (type in c("density", "survival", "hazard")) {
    expect_equal(choose_xlim(fit, type), c(0, last_time))
  }
})

test_that("truncation limits are data limits, and complete data have none", {
  fit <- fit_with_seed(precip[precip > 20], polya_tree(), truncation = c(20, Inf))
  expect_identical(predict(fit, c(19, 21))$beyond_data, c(TRUE, FALSE))
  bins <- interval_data(0:3, 1:4)
  binned <- fit_with_seed(bins, polya_tree(), support = c(0, 4), weights = c(5, 9, 7, 3))
  expect_named(predict(binned, 0.5), c("x", "estimate", "lower", "upper"))
})
