short_run <- sampler_control(draws = 1000, threads = 1)

# The conformity scores of carData::Moore.
scores <- rep(
  c(4, 6:17, 19:21, 23:24), c(3, 2, 5, 4, 3, 2, 1, 5, 4, 3, 2, 2, 3, 1, 1, 1, 2, 1)
)

test_that("zero is a bound where a fit on the whole line has visible mass beyond it", {
  for (sign in c(1, -1)) {
    unbounded <- fit_with_seed(sign * scores, support = c(-Inf, Inf), control = short_run)
    expect_gt(ppredictive(0, unbounded, lower.tail = sign > 0), 0.01)
    fit <- fit_with_seed(sign * scores, control = short_run)
    expect_equal(ppredictive(0, fit, lower.tail = sign > 0), 0)
    expect_output(print(fit), "inferred from the data")
    expect_lt(abs(qpredictive(0.5, fit) - sign * median(scores)), 2)
  }
})

test_that("the bound at zero allows for the sample size of copied rows", {
  days <- c(152, 174, 201, 227, 258, 469, 496, 528, 556, 579, 613, 639, 674)
  fit <- fit_with_seed(rep(days - 60, 79), control = short_run)
  expect_equal(fit$total_weight, 13)
  expect_equal(ppredictive(0, fit), 0)
})

test_that("a fit keeps the whole line if zero is distant, hidden or not an origin", {
  fits <- list(
    fit_with_seed(scores + 1000, control = short_run),
    fit_with_seed(scores, polya_tree(), truncation = c(0, Inf), control = short_run),
    fit_with_seed(.Date(scores), control = short_run),
    fit_with_seed(c(scores, -1), weights = c(rep(1, 45), 1e-9), control = short_run)
  )
  for (fit in fits) expect_equal(get_support(fit$domain), c(-Inf, Inf))
})

test_that("counts get their observed probabilities with no `discrete`", {
  fit <- fit_with_seed(discoveries, support = c(0, Inf), control = short_run)
  expect_lt(max(abs(ppredictive(c(0, 2), fit) - c(0.09, 0.47))), 0.04)
  expect_true(all(withr::with_seed(1, rpredictive(100, fit)) %% 1 == 0))
  x <- withr::with_seed(1, rbinom(200, 1, 0.3))
  features <- summary(fit_with_seed(x, control = short_run))$features
  expect_equal(features$estimate[features$term == "sd"], sd(x), tolerance = 0.02)
})
