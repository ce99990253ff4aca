skip_if_not_installed("posterior")
skip_if_not_installed("survival")

test_that("censoring and truncation match importance sampling from the prior", {
  withr::local_seed(1)
  mixtures <- sample_prior_mixtures(6e4, component_count = 20)
  x <- interval_data(c(-0.3, 0.2, -0.5, 0.4, -Inf, 0.9), c(-0.3, 0.2, 1.5, Inf, 0, 1))
  for (limits in list(c(-Inf, Inf), c(-0.6, 2))) {
    intervals <- data.frame(lower = pmax(x$lower, limits[1]), upper = pmin(x$upper, limits[2]))
    intervals$weight <- 1
    observable_mass <- drop(evaluate_mixtures(mixtures, pnorm, limits) %*% c(-1, 1))
    log_likelihoods <- compute_mixture_log_likelihoods(mixtures, intervals) -
      6 * log(observable_mass)
    log_weights <- ifelse(observable_mass < 1e-3, -Inf, 0.5 * log_likelihoods)
    exact <- compute_importance_means(compute_prior_statistics(mixtures), log_weights)
    terms <- build_likelihood_terms(build_test_observations(x, truncation = limits))
    model <- build_unscaled_mixture_model(terms, 0.5, truncation_limits = limits)
    posterior <- sample_mixture(model, sampler_control(draws = 12000), NULL)
    expect_means(compute_posterior_statistics(posterior), exact$mean, exact$se)
  }
})

test_that("a table of six counts is reproduced", {
  edges <- c(0, 10, 20, 35, 50, 100, Inf)
  counts <- c(120, 310, 280, 150, 110, 30)
  for (support in list(NULL, c(0, Inf))) {
    fit <- fit_with_seed(interval_data(edges[-7], edges[-1]), weights = counts, support = support)
    expect_lt(max(abs(diff(ppredictive(edges, fit)) - counts / 1000)), 0.02)
    expect_equal(nobs(fit), 1000)
  }
})

test_that("1e4 right-censored times recover the truth, and agree with survfit()", {
  withr::local_seed(2)
  time <- ifelse(runif(1e4) < 0.3, rweibull(1e4, 1.2, 0.3), rlnorm(1e4, 0.3, 0.4))
  censor <- rexp(1e4, 0.5)
  x <- survival::Surv(pmin(time, censor), time <= censor)
  at <- seq(0.05, 3, by = 0.05)
  band <- predict(bayes_density(x, support = c(0, Inf)), at, "survival", band = "simultaneous")
  truth <- 1 - 0.3 * pweibull(at, 1.2, 0.3) - 0.7 * plnorm(at, 0.3, 0.4)
  reference <- summary(survival::survfit(x ~ 1), times = at)
  expect_true(all(band$lower < truth & truth < band$upper))
  expect_true(all(band$lower < reference$surv & reference$surv < band$upper))
  expect_true(all(reference$lower < band$estimate & band$estimate < reference$upper))
})

test_that("1e4 binned values recover the truth, and agree with survfit()", {
  withr::local_seed(3)
  edges <- c(0:12 / 2, Inf)
  counts <- tabulate(findInterval(rgamma(1e4, 2), edges), 13)
  fit <- bayes_density(interval_data(edges[-14], edges[-1]), weights = counts, support = c(0, Inf))
  at <- seq(0.25, 6, by = 0.25)
  band <- predict(fit, at, "cdf", band = "simultaneous")
  expect_true(all(band$lower < pgamma(at, 2) & pgamma(at, 2) < band$upper))
  x <- survival::Surv(edges[-14], edges[-1], type = "interval2")
  reference <- 1 - summary(survival::survfit(x ~ 1, weights = counts), times = 1:12 / 2)$surv
  band <- band[at %in% (1:12 / 2), ]
  expect_true(all(band$lower < reference & reference < band$upper))
})

test_that("a truncated sample recovers the untruncated distribution", {
  x <- withr::with_seed(5, rnorm(3000))
  fit <- fit_with_seed(x[x > -1], truncation = c(-1, Inf))
  band <- predict(fit, c(-1, 0, 1), "cdf")
  expect_true(all(band$lower < pnorm(-1:1) & pnorm(-1:1) < band$upper))
  expect_gt(band$lower[1], 0.05)
  expect_output(print(fit), "observable only from -1 to Inf")
  expect_gte(min(simulate(fit, 3)), -1)
})

test_that("narrow truncation limits give the correct conditional distribution", {
  x <- withr::with_seed(6, runif(200))
  fit <- fit_with_seed(x, truncation = c(0, 1))
  cdf <- evaluate_fit(fit, c(0, 0.5, 1), "cdf")
  lower_half <- (cdf[, 2] - cdf[, 1]) / (cdf[, 3] - cdf[, 1])
  expect_equal(mean(lower_half), mean(x < 0.5), tolerance = 0.1)
})
