skip_if_not_installed("survival")

test_that("a table of limits has a row for each value, and their envelope", {
  limits <- cbind(c(0, 2, NA, 1, 3), c(9, Inf, 5, 8, 7))
  x <- c(1, 3, 4, NA, 5)
  frame <- build_model_frame(x, c(1, 0, 1, 1, 2), truncation = limits, na_rm = TRUE)
  expect_equal(frame$row_id, c(1, 5))
  expect_equal(frame$row_limits[1:2], data.frame(lower = c(0, 3), upper = c(9, 7)))
  expect_equal(frame$truncation_limits, c(0, 9))
  expect_equal(frame$missing_count, 2)
  expect_error(build_model_frame(x, truncation = limits), "`truncation` has 1 missing value")
})

test_that("limits that all rows share are the same as two limits", {
  expect_identical(
    build_model_frame(2:4, truncation = cbind(rep(1, 3), 6)),
    build_model_frame(2:4, truncation = c(1, 6))
  )
  expect_identical(
    build_model_frame(survival::Surv(c(0, 0), 1:2, 0:1), support = c(0, Inf)),
    build_model_frame(survival::Surv(1:2, 0:1), support = c(0, Inf))
  )
})

test_that("limits are read in the unit of the values", {
  hours <- as.difftime(c(24, 48), units = "hours")
  days <- as.difftime(c(2, 3), units = "days")
  frame <- build_model_frame(days, truncation = data.frame(hours, Inf))
  expect_equal(frame$row_limits$lower, c(1, 2))
  dates <- as.Date("2020-01-01") + 0:1
  frame <- build_model_frame(dates + 5, truncation = data.frame(dates, dates + 9))
  expect_equal(frame$row_limits$upper, as.double(dates + 9))
})

test_that("invalid limits are errors that name the shape or the row", {
  expect_error(bayes_density(1:3, truncation = cbind(0:1, 5)), "is 2 by 2, but must be 3 by 2")
  expect_error(bayes_density(1:3, truncation = cbind(0:2, 5, 6)), "is 3 by 3")
  expect_error(bayes_density(1:3, truncation = cbind(c(0, 7, 0), 5)), "1 empty range.*row 2")
  expect_error(bayes_density(1:3, truncation = cbind(c(0, 0, 4), 5)), "1 value outside.*row 3")
  expect_error(bayes_density(1:2, truncation = data.frame(c("0", "1"), 5)), "must be numeric")
})

test_that("entry times intersect `truncation`, and intervals are clipped to their own limits", {
  x <- survival::Surv(c(0, 2, 3), c(4, 5, 6), c(1, 0, 0))
  terms <- build_likelihood_terms(build_test_observations(x, truncation = cbind(1, 7:9)))
  expect_equal(terms$truncation, new_intervals(c(1, 2, 3), c(7, 8, 9), rep(1, 3)))
  expect_equal(terms$observed, new_intervals(c(4, 5, 6), c(4, 8, 9), rep(1, 3)))
  rounded <- build_test_observations(c(2, 2), truncation = cbind(c(0, 1.8), Inf), rounding = 1)
  expect_equal(build_likelihood_terms(rounded)$observed$lower, c(1.5, 1.8))
})

test_that("an exponential rate under Jeffreys' prior has its gamma posterior and its loo scores", {
  withr::local_seed(1)
  for (row_count in c(5000, 80)) {
    cohort <- sample_cohort(row_count, rexp)
    fit <- bayes_density(as_cohort_surv(cohort), jeffreys_prior("exp"))
    exposure <- cohort$exit - cohort$entry
    expected <- qgamma(c(0.025, 0.975), sum(cohort$event), sum(exposure))
    expect_lt(max(abs(confint(fit) - expected)), 0.02 * diff(expected))
  }
  skip_if_not_installed("loo")
  shape <- sum(cohort$event) - cohort$event
  expected <- shape * log1p(-exposure / sum(exposure)) + cohort$event * log(shape / sum(exposure))
  expect_lt(max(abs(loo::loo(fit)$pointwise[, "elpd_loo"] - expected)), 0.03)
})

test_that("the evidence of parametric, sieve and simulated priors uses each row's limits", {
  withr::local_seed(1)
  cohort <- sample_cohort(40, rexp)
  compute_likelihood <- function(rate) {
    rate^sum(cohort$event) * exp(-rate * sum(cohort$exit - cohort$entry))
  }
  fit_cohort <- function(prior) {
    bayes_density(as_cohort_surv(cohort), prior, power = 1, support = c(0, Inf))
  }
  space <- parameter_space("exp", rate = c(0.5, 2))
  expected <- log(integrate(\(rate) compute_likelihood(rate) / rate / log(4), 0.5, 2)$value)
  expect_lt(abs(log_evidence(fit_cohort(jeffreys_prior(space))) - expected), 0.01)
  expect_lt(abs(log_evidence(fit_cohort(sieve_prior(space, 0.01))) - expected), 0.05)
  draw_density <- function() {
    rate <- 0.5 * 4^runif(1)
    function(x) dexp(x, rate)
  }
  expect_lt(abs(log_evidence(fit_cohort(simulated_prior(draw_density))) - expected), 0.1)
})

test_that("a sieve of the smooth class corrects for each row's limits", {
  withr::local_seed(1)
  lower <- runif(600, 0, 0.9)
  space <- smooth_space(1, 1, 2)
  fit <- bayes_density(
    runif(600, lower, 1), sieve_prior(space, 0.1),
    support = 0:1, truncation = cbind(lower, 1)
  )
  # Of the observed values, about 0.17 are below one half.
  expect_lt(abs(ppredictive(0.5, fit) - 0.5), 0.08)
})

test_that("the mixture under limits that differ by row agrees with importance sampling", {
  withr::local_seed(1)
  x <- interval_data(c(-0.5, 0.3, 0.8, 0.6, 1), c(-0.5, 0.3, 0.8, Inf, 1.4))
  limits <- cbind(c(-Inf, -0.2, 0.5, 0, 0.7), c(0.4, Inf, Inf, Inf, 2))
  terms <- build_likelihood_terms(build_test_observations(x, truncation = limits))
  mixtures <- sample_prior_mixtures(20000, component_count = 12)
  # Differences of cdfs are inaccurate where a limit is far in the upper tail.
  denominators <- evaluate_mixtures(mixtures, pnorm, limits[, 2]) -
    evaluate_mixtures(mixtures, pnorm, limits[, 1])
  log_weights <- compute_mixture_log_likelihoods(mixtures, cbind(x, weight = 1)) -
    rowSums(log(pmax(denominators, 1e-14)))
  expected <- compute_importance_means(compute_prior_statistics(mixtures), log_weights)
  posterior <- sample_unscaled_mixture(terms, 1, sampler_control(draws = 4000))
  statistics <- compute_posterior_statistics(posterior)
  errors <- sqrt(expected$se^2 + apply(statistics, 2, var) / 1000)
  expect_lt(max(abs(colMeans(statistics) - expected$mean) / errors), 4)
})

# The fitted survival probabilities given survival to `start`, in standard errors from survfit().
compute_survfit_z_scores <- function(x, prior, start, times, ...) {
  expected <- summary(survival::survfit(x ~ 1, start.time = start), times = times)
  fit <- bayes_density(x, prior, ...)
  survival <- ppredictive(c(start, times), fit, lower.tail = FALSE)
  (survival[-1] / survival[1] - expected$surv) / expected$std.err
}

test_that("the Channing House residents agree with survfit(), once the risk set is not tiny", {
  skip_if_not_installed("boot")
  withr::local_seed(1)
  x <- suppressWarnings(with(boot::channing, survival::Surv(entry, exit, cens)))
  expect_error(bayes_density(x), "5 missing values.*exit is not after its entry")
  for (prior in list(dirichlet_mixture(), exponential_series(), logistic_gaussian())) {
    z_scores <- compute_survfit_z_scores(x, prior, 816, 60 * 15:19, na.rm = TRUE)
    expect_lt(max(abs(z_scores)), 1.5)
  }
})

test_that("flchain agrees with survfit(), with age as the time scale", {
  withr::local_seed(1)
  cohort <- subset(survival::flchain, futime > 0)
  x <- with(cohort, survival::Surv(age, age + futime / 365.25, death))
  for (prior in list(dirichlet_mixture(), exponential_series())) {
    z_scores <- compute_survfit_z_scores(x, prior, 50, 6:9 * 10, support = c(50, Inf))
    expect_lt(max(abs(z_scores)), 2)
  }
})

test_that("a Surv of counts excludes its entry and its censoring time", {
  x <- survival::Surv(c(0, 1, 2, 0, 3), c(2, 4, 3, 1, 5), c(1, 0, 1, 1, 0))
  fit <- bayes_density(x, jeffreys_prior("pois"))
  compute_density <- Vectorize(function(mean) {
    prod(dpois(c(2, 3, 1), mean), ppois(4:5, mean, FALSE)) /
      prod(ppois(c(0, 1, 2, 0, 3), mean, FALSE)) / sqrt(mean)
  })
  limit <- confint(fit, level = 0.5)[1]
  masses <- vapply(c(limit, 30), \(upper) integrate(compute_density, 0, upper)$value, 0)
  expect_equal(masses[1] / masses[2], 0.25, tolerance = 0.01)
  expect_true(all(simulate(fit, 20, seed = 1) > c(0, 1, 2, 0, 3)))
})

test_that("replicates are uniform within the limits of their own rows", {
  withr::local_seed(1)
  lower <- runif(300, 0, 3)
  x <- lower + qexp(runif(300, 0, pexp(1)))
  fit <- bayes_density(
    x, jeffreys_prior(parameter_space("exp", rate = c(0.999, 1.001))),
    truncation = cbind(lower, lower + 1), weights = rep(1:2, 150)
  )
  offsets <- simulate(fit)[[1]] - rep(lower, rep(1:2, 150))
  expect_true(all(offsets > 0 & offsets < 1))
  expect_gt(ks.test(pexp(offsets) / pexp(1), "punif")$p.value, 0.01)
  expect_equal(nrow(simulate(fit, n = 7)), 7)
  expect_output(print(fit), "Truncation: +differs by row")
  expect_false(update(fit, x)$has_row_limits)
})

test_that("the plotted steps are the product-limit estimate", {
  withr::local_seed(1)
  cohort <- sample_cohort(150)
  cohort <- transform(cohort, entry = floor(10 * entry), exit = ceiling(10 * exit))
  x <- as_cohort_surv(cohort)
  weights <- runif(150, 1, 2)
  fit <- bayes_density(x, jeffreys_prior("weibull"), weights = weights)
  steps <- build_data_spec(fit, "survival", "steps", c(0, 30))$steps[-1, ]
  expected <- summary(survival::survfit(x ~ 1, weights = weights))
  expect_equal(steps$x, expected$time)
  expect_equal(steps$y, expected$surv, tolerance = 1e-6)
})
