test_that("each feature of a gamma draw has its closed form", {
  fit <- fit_with_seed(precip, jeffreys_prior("gamma"))
  shape <- parameter_draws(fit)$shape
  rate <- parameter_draws(fit)$rate
  compute_partial_mean <- function(x) shape / rate * pgamma(x, shape + 1, rate)
  quantile <- qgamma(0.9, shape, rate)
  expect_equal(functional_draws(fit, "quantile", p = 0.9), quantile)
  expect_relative_error(functional_draws(fit, "skewness"), 2 / sqrt(shape), 1e-4)
  expect_relative_error(functional_draws(fit, "gini"), 1 / (shape * beta(shape, 0.5)), 1e-6)
  expect_relative_error(
    functional_draws(fit, "restricted_mean", upper = c(3, 40)),
    sapply(c(3, 40), \(x) compute_partial_mean(x) + x * pgamma(x, shape, rate, lower.tail = FALSE)),
    1e-6
  )
  expect_relative_error(
    functional_draws(fit, "expected_shortfall", 0.9),
    (shape / rate - compute_partial_mean(quantile)) / 0.1, 2e-4
  )
  expect_relative_error(
    functional_draws(fit, "expected_shortfall", p = 0.9, lower.tail = TRUE),
    compute_partial_mean(quantile) / 0.9, 2e-4
  )
})

test_that("the features of counts are sums over their probabilities", {
  fit <- fit_with_seed(discoveries, jeffreys_prior("pois"))
  lambda <- parameter_draws(fit)$lambda
  x <- 0:60
  masses <- outer(lambda, x, \(lambda, x) dpois(x, lambda))
  tail_masses <- t(apply(masses, 1, \(mass) diff(c(0.8, pmax(cumsum(mass), 0.8)))))
  expect_equal(functional_draws(fit, "skewness"), 1 / sqrt(lambda))
  expect_equal(functional_draws(fit, "restricted_mean", 2.5), c(masses %*% pmin(x, 2.5)))
  expect_equal(functional_draws(fit, "expected_shortfall", 0.8), c(tail_masses %*% x) / 0.2)
  expect_equal(
    functional_draws(fit, "gini"), rowSums(masses %*% abs(outer(x, x, `-`)) * masses) / (2 * lambda)
  )
})

test_that("the features allow for an atom", {
  x <- withr::with_seed(1, c(double(40), rexp(60, 0.5)))
  fit <- fit_with_seed(x, jeffreys_prior("exp"))
  share <- fit$atoms$continuous_probability
  rate <- parameter_draws(fit)$rate
  expect_relative_error(functional_draws(fit, "gini"), 1 - share / 2, 1e-6)
  expect_relative_error(
    functional_draws(fit, "restricted_mean", 3), share * pexp(3, rate) / rate, 1e-6
  )
  expect_relative_error(functional_draws(fit, "expected_shortfall", 0.1), share / rate / 0.9, 1e-6)
  expect_relative_error(
    functional_draws(fit, "expected_shortfall", 0.9), (1 + log(share / 0.1)) / rate, 2e-4
  )
  expect_equal(
    predict(fit, 2, "cumulative_hazard")$estimate, 60 * log1p(2 / sum(x)) - log(mean(share)),
    tolerance = 1e-4
  )
  expect_equal(
    predict(fit, 2, "cumulative_hazard")$upper, quantile(2 * rate - log(share), 0.975)[[1]],
    tolerance = 1e-3
  )
})

test_that("a feature that does not exist says so, and needs only its own tail", {
  fit <- fit_with_seed(withr::with_seed(1, rcauchy(100)), jeffreys_prior("cauchy"))
  for (what in list("mean", "skewness", "gini", list("restricted_mean", 1))) {
    expect_warning(values <- do.call(functional_draws, c(list(fit), what)), "may not exist")
    expect_true(all(is.na(values)))
  }
  heavy <- fit_with_seed(withr::with_seed(1, runif(2000)^-2 - 1))
  expect_warning(functional_draws(heavy, "expected_shortfall", 0.5), "tail is too heavy")
  expect_equal(mean(functional_draws(heavy, "restricted_mean", 3)), 2, tolerance = 0.05)
  lower <- functional_draws(heavy, "expected_shortfall", 0.5, lower.tail = TRUE)
  expect_equal(mean(lower), 1, tolerance = 0.15)
})

test_that("a vector feature gives a matrix, and a row of compare_groups() for each element", {
  fit <- fit_with_seed(len ~ supp, ToothGrowth)
  group <- get_conditional(fit, data.frame(supp = "VC"))
  quartiles <- functional_draws(group, "quantile", p = c(0.25, 0.75))
  expect_equal(
    functional_draws(group, \(dist) setNames(dist$q(c(0.25, 0.75)), c("25%", "75%"))), quartiles
  )
  rows <- compare_groups(fit, "quantile", p = c(0.25, 0.5))
  expect_identical(rows$term, c("25%", "50%"))
  expect_equal(rows[2, -2], compare_groups(fit, "median"), ignore_attr = TRUE)
  dates <- fit_with_seed(as.Date("2020-01-01") + len ~ supp, ToothGrowth)
  expect_s3_class(compare_groups(dates, "quantile", p = 1:2 / 4)$estimate, "difftime")
  expect_error(compare_groups(dates, "quantile", p = 1:2 / 4, scale = "ratio"), "have no ratio")
  expect_error(functional_draws(group, "quantile"), "needs `p`")
  expect_error(functional_draws(group, "gini", p = 1), "takes no other argument")
  expect_error(functional_draws(group, "expected_shortfall", 1), "leaves an empty tail")
  expect_error(functional_draws(group, \(dist) seq_len(dist$q(0.5))), "vectors of one length")
})

test_that("every scenario's features agree with its own quantiles", {
  for (fit in get_scenario_fits()) {
    if (is_circular_domain(fit$domain)) {
      expect_error(functional_draws(fit, "gini"), "not defined for a variable with a `period`")
      next
    }
    fit <- reduce_draw_count(fit, 3)
    quantiles <- evaluate_fit(fit, 0.7 * ppoints(400), "quantile")
    actual <- suppressWarnings(functional_draws(fit, "expected_shortfall", 0.7, lower.tail = TRUE))
    errors <- abs(as.double(actual) - rowMeans(quantiles)) / diff(range(quantiles) + 0:1 * 1e-9)
    expect_lt(max(errors, 0, na.rm = TRUE), 0.01)
  }
})
