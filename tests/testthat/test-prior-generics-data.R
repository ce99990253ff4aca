# Edge cases in the data, under each prior that estimates its own scale.

for (name in names(list_default_priors())) {
  prior <- list_default_priors()[[name]]
  normal_sample <- withr::with_seed(1, rnorm(200))

  test_that(paste("the fit does not depend on units, row order or thread count:", name), {
    points <- c(-1, 0.2, 1.5)
    draws <- density_draws(fit_with_seed(normal_sample, prior), points)
    rescaled <- fit_with_seed(1e9 + 1000 * normal_sample, prior)
    expect_same_means(1000 * density_draws(rescaled, 1e9 + 1000 * points), draws)
    expect_same_means(
      1e-10 * density_draws(fit_with_seed(1e-10 * normal_sample, prior), 1e-10 * points), draws
    )
    reversed <- fit_with_seed(rev(normal_sample), prior, control = sampler_control(threads = 1))
    expect_identical(density_draws(reversed, points), draws)
  })

  test_that(paste("integer weights are equivalent to repeated rows:", name), {
    weighted <- fit_with_seed(normal_sample[1:30], prior, weights = rep(1:2, 15))
    repeated <- fit_with_seed(rep(normal_sample[1:30], rep(1:2, 15)), prior)
    expect_identical(predict(weighted), predict(repeated))
  })

  test_that(paste("rounded values produce no spikes:", name), {
    fit <- fit_with_seed(faithful$waiting, prior)
    expect_equal(mean(dpredictive(50:90, fit)), mean(dpredictive(49.5:90.5, fit)), tolerance = 0.05)
    expect_output(print(fit), "grid of 1")
  })

  test_that(paste("an atom is fitted separately:", name), {
    fit <- fit_with_seed(c(rep(0, 800), qgamma(ppoints(200), 2)), prior, support = c(0, Inf))
    expect_equal(ppredictive(c(0, 2), fit), 0.8 + 0.2 * pgamma(c(0, 2), 2), tolerance = 0.02)
  })

  test_that(paste("outliers and distant clusters leave the bulk resolved:", name), {
    fit <- fit_with_seed(c(normal_sample[1:95], 10^(1:5)), prior)
    expect_gt(diff(ppredictive(c(-2, 2), fit)), 0.8)
    expect_true(all(is.finite(dpredictive(c(1e5, -1e12), fit, log = TRUE))))
    fit <- fit_with_seed(normal_sample + c(0, 1000), prior)
    expect_gt(min(diff(ppredictive(c(-4, 4, 996, 1004), fit))[-2]), 0.4)
    expect_gt(predict(fit, 500)$upper, 0)
  })

  test_that(paste("bounds are respected:", name), {
    fit <- fit_with_seed(withr::with_seed(1, runif(1e4)), prior, support = 0:1)
    expect_relative_error(dpredictive(c(0, 1e-3, 0.5, 1), fit), 1, 0.12)
    fit <- fit_with_seed(c(0.5, 1, 1.5, 2), prior, support = c(0.1, 2))
    expect_true(is.finite(dpredictive(2, fit, log = TRUE)))
  })

  test_that(paste("few values give a wide band, and too few an error:", name), {
    band <- predict(fit_with_seed(c(1, 2), prior), 1.5)
    expect_gt(band$upper / band$lower, 1.5)
    expect_error(bayes_density(c(3, 3), prior), "only one distinct value")
    expect_equal(nobs(fit_with_seed(0.3, prior, support = 0:1)), 1)
  })

  test_that(paste("censored and truncated data are fitted:", name), {
    grouped <- interval_data(c(0, 10, 20, 30, 50, 100), c(10, 20, 30, 50, 100, Inf))
    counts <- c(50, 200, 300, 250, 150, 50)
    fit_grouped <- function() fit_with_seed(grouped, prior, weights = counts, support = c(0, Inf))
    fit_truncated <- function() {
      fit_with_seed(qnorm(ppoints(600))[101:600], prior, truncation = c(-0.97, Inf))
    }
    expect_equal(ppredictive(c(20, 50), fit_grouped()), c(0.25, 0.8), tolerance = 0.03)
    expect_equal(dpredictive(0:1, fit_truncated()), dnorm(0:1), tolerance = 0.1)
  })

  test_that(paste("the evidence is the mean likelihood of draws from the prior:", name), {
    # The sample is small enough for the prior to be an efficient importance proposal.
    # A histogram's prior has very rough draws, so it also needs a low power.
    x <- normal_sample[1:4]
    power <- if (name == "histogram") 0.25 else 1
    fit <- fit_with_seed(x, prior, power = power, control = sampler_control(draws = 8000))
    evidence <- log_evidence(fit, se = 0.02)
    prior_draws <- density_draws(withr::with_seed(1, draw_prior(fit)), x)
    ratios <- cbind(exp(power * rowSums(log(prior_draws)) - evidence))
    expect_lt(compute_mc_errors(ratios), 0.05)
    expect_means(ratios, 1, attr(evidence, "se"))
  })

  test_that(paste("loo is near the log likelihood of the true density:", name), {
    skip_if_not_installed("loo")
    fit <- fit_with_seed(normal_sample, prior, power = 1)
    true_log_likelihood <- sum(dnorm(normal_sample, log = TRUE))
    expect_lt(abs(suppressWarnings(loo::loo(fit))$estimates[1, 1] - true_log_likelihood), 12)
  })
}
