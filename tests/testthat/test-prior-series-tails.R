automatic_series_priors <- list(exponential_series(), logistic_gaussian())

expect_interval_contains <- function(fit, at, type, expected) {
  band <- predict(fit, at, type)
  testthat::expect_true(all(band$lower < expected & expected < band$upper))
}

test_that("the location and scale terms give another normal", {
  u <- pnorm(seq(-3, 3, by = 0.5))
  terms <- evaluate_centre_terms(u, c(1e-8, 1 - 1e-8), c(4, 4))
  log_ratios <- dnorm(qnorm(u), 1, 2, log = TRUE) - dnorm(qnorm(u), log = TRUE)
  expect_equal(diff(c(terms[, 1:2] %*% c(1 / 4, 3 / 4))), diff(log_ratios))
})

test_that("intervals for extreme quantiles contain those of the tempered normal posterior", {
  x <- qnorm(ppoints(30))
  # Under a flat prior on the mean and the log sd, a quantile's posterior is a noncentral t.
  expected <- qt(c(0.1, 0.975), 14, qnorm(0.99) * sqrt(15)) * sqrt(mean(x^2) / 14)
  for (prior in automatic_series_priors) {
    fit <- fit_with_seed(x, prior, control = sampler_control(draws = 4000))
    expect_interval_contains(fit, 0.99, "quantile", expected)
    expect_interval_contains(fit, 0.01, "quantile", -expected)
    expect_true(all(is.finite(functional_draws(fit, "mean"))))
  }
})

test_that("a series with centre terms has the posterior and evidence of importance sampling", {
  x <- qnorm(ppoints(8))
  fit <- fit_with_seed(x, exponential_series(), control = sampler_control(draws = 8000))
  model <- fit$posterior$model
  withr::local_seed(1)
  sds <- model$sds[, sample.int(ncol(model$sds), 2e4, replace = TRUE)]
  psi <- sds * rnorm(length(sds))
  nodes <- build_composite_rule(model$edges)
  masses <- exp(model$nodes$basis %*% psi) * nodes$weight
  centre <- fit$posterior$centre
  basis <- interpolate_panels(model$edges, model$nodes$basis, map_to_unit(centre, x))
  weights <- exp(0.5 * (colSums(basis %*% psi) - 8 * log(colSums(masses))))
  edge <- model$edges[which.min(abs(model$edges - 0.99))]
  tails <- colSums(masses[nodes$x > edge, ]) / colSums(masses)
  expected <- sum(prop.table(weights) * tails)
  error <- sqrt(sum(prop.table(weights)^2 * (tails - expected)^2))
  expect_means(evaluate_fit(fit, map_from_unit(centre, edge), "survival"), expected, error)
  evidence <- log_evidence(fit, se = 0.02)
  expected <- log(mean(weights)) + 0.5 * sum(evaluate_draws(centre, x, "log_density"))
  error <- sqrt(attr(evidence, "se")^2 + var(weights) / mean(weights)^2 / 2e4)
  expect_lt(abs(evidence - expected), 4 * error)
})

test_that("a hidden tail's shape changes no probability that the likelihood uses", {
  edges <- build_basis_edges(32, TRUE)
  draws <- new_series_draws(edges, outer(build_composite_rule(edges)$x, rep(1, 200)))
  tails <- list(mass = c(0.2, 0.3), is_hidden = c(TRUE, TRUE), is_truncated = c(FALSE, FALSE))
  centre <- new_uniform_centre(replace_support(new_domain(), 0:1))
  draws <- withr::with_seed(1, sample_hidden_tails(draws, centre, tails, 1))
  u <- c(0.2, 0.5, 0.7, 0.1, 0.85)
  cdf <- cpp_evaluate_piecewise_distribution(draws, u, 1 - u, "cdf", 1)
  expect_lt(max(abs(t(cdf[, 1:3]) - expm1(u[1:3]) / expm1(1))), 1e-5)
  expect_gt(min(apply(cdf[, 4:5], 2, sd)), 0.005)
})

test_that("bands contain the complete data's values after artificial censoring", {
  skip_if_not_installed("survival")
  rotterdam <- survival::rotterdam
  is_event <- rotterdam$death == 1 & rotterdam$dtime <= 1095
  times <- survival::Surv(pmin(rotterdam$dtime, 1095), is_event)
  kappa <- with(survival::flchain, kappa[sex == "F" & age < 60])
  censored_kappa <- interval_data(ifelse(kappa < 0.8, 0, kappa), pmax(kappa, 0.8))
  for (prior in automatic_series_priors) {
    expect_interval_contains(fit_with_seed(times, prior), 0.5, "quantile", 4033)
    expect_interval_contains(fit_with_seed(censored_kappa, prior), 0.5, "cdf", mean(kappa <= 0.5))
  }
})

test_that("the band for a truncated tail allows a cluster in it", {
  x <- c(qnorm(ppoints(500)), qnorm(ppoints(100), -3, 0.5))
  fit <- fit_with_seed(x[x > -1], exponential_series(), truncation = c(-1, Inf))
  expect_interval_contains(fit, -1, "cdf", mean(x <= -1))
})

test_that("a density that is finite at a bound has no pole there", {
  x <- qexp(ppoints(200))
  for (data in list(x, interval_data(ifelse(x < 0.7, 0, x), pmax(x, 0.7)))) {
    fit <- fit_with_seed(data, exponential_series(), support = c(0, Inf))
    expect_lt(max(abs(log(dpredictive(c(0, 1e-9, 1e-3), fit)))), log(2))
  }
})

test_that("compressing a large sample keeps the sums of the centre terms", {
  u <- pnorm(1.2 * qnorm(ppoints(3e4)))
  points <- compress_points(u, rep(1, 3e4))
  sum_terms <- function(x, weight) {
    colSums(weight * evaluate_centre_terms(x, c(1e-8, 1 - 1e-8), c(4, 4)))
  }
  expect_lt(max(abs(sum_terms(points$value, points$weight) - sum_terms(u, 1))), 1e-3)
})
