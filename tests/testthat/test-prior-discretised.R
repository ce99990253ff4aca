fit_counts_with_seed <- function(x, ..., support = c(0, Inf)) {
  withr::with_seed(1, bayes_density(x, ..., support = support, discrete = TRUE))
}

sample_inflated_counts <- function(n) {
  withr::with_seed(1, rpois(n, 8) * rbinom(n, 1, 0.6))
}

test_that("every method agrees with the probabilities of the whole numbers", {
  for (x in list(c(discoveries), sample_inflated_counts(200))) {
    for (prior in list(dirichlet_mixture(), polya_tree(), exponential_series())) {
      fit <- fit_counts_with_seed(x, prior, control = sampler_control(draws = 400))
      k <- 0:400
      probabilities <- dpredictive(k, fit)
      expect_equal(sum(probabilities), 1, tolerance = 1e-4)
      expect_equal(ppredictive(k + 0.7, fit), cumsum(probabilities))
      expect_equal(ppredictive(k, fit, lower.tail = FALSE), 1 - cumsum(probabilities))
      expect_equal(dpredictive(c(-1, 0.5, Inf, NA), fit), c(0, 0, 0, NA))
      expect_true(is.finite(dpredictive(1e6, fit, log = TRUE)))
      expect_equal(qpredictive(ppredictive(0:12, fit), fit), 0:12)
      expect_equal(qpredictive(ppredictive(0:12, fit) + 1e-9, fit), 1:13)
      expect_equal(
        predict(fit, 1:5, "hazard")$estimate, probabilities[2:6] / (1 - cumsum(probabilities)[1:5])
      )
      draws <- density_draws(fit, k)
      expect_equal(median(functional_draws(fit, "mean") - draws %*% k, na.rm = TRUE), 0)
      expect_equal(functional_draws(fit, "median"), colSums(apply(draws, 1, cumsum) < 0.5))
      expect_equal(functional_draws(fit, "mode"), max.col(draws, "first") - 1)
      expect_true(all(c(rpredictive(3000, fit), unlist(simulate(fit, 2))) %% 1 == 0))
    }
  }
})

test_that("real counts get about their observed probabilities", {
  fit <- fit_counts_with_seed(discoveries)
  band <- predict(fit, c(0, 2), "cdf")
  expect_true(all(band$lower < c(0.09, 0.47) & c(0.09, 0.47) < band$upper))
  expect_lt(max(abs(band$estimate - c(0.09, 0.47))), 0.04)
  expect_equal(hellinger_distance(fit, fit), 0, tolerance = 1e-6)
  expect_lt(hellinger_distance(fit, family_member("pois", lambda = 3.1)), 0.2)
  prior <- withr::with_seed(1, draw_prior(fit))
  expect_equal(sum(dpredictive(0:100, prior)), ppredictive(100, prior))
})

test_that("binary data get the beta posterior and its evidence", {
  control <- sampler_control(draws = 4000)
  fit <- fit_counts_with_seed(rep(0:1, c(140, 60)), support = 0:1, power = 1, control = control)
  expect_gt(ks.test(density_draws(fit, 1), "pbeta", 60.5, 140.5)$p.value, 0.01)
  expect_equal(median(functional_draws(fit, "sd")), sqrt(0.21), tolerance = 0.01)
  table <- fit_counts_with_seed(0:1, support = 0:1, weights = c(7000, 3000), power = 1)
  expect_equal(c(log_evidence(table)), lbeta(7000.5, 3000.5) - lbeta(0.5, 0.5))
})

test_that("every prior follows excess zeros, one distinct value and a large table", {
  x <- sample_inflated_counts(500)
  proportions <- c(0.3, 0.05, 0.4, 0.01, 0.24)
  for (prior in c(list(dirichlet_mixture()), list_default_priors())) {
    expect_equal(dpredictive(0, fit_counts_with_seed(x, prior)), mean(x == 0), tolerance = 0.02)
    expect_gt(dpredictive(3, fit_counts_with_seed(rep(3, 50), prior, support = c(0, 10))), 0.95)
    table <- fit_counts_with_seed(1:5, prior, support = c(1, 5), weights = 1e6 * proportions)
    expect_relative_error(dpredictive(1:5, table), proportions, 0.005)
  }
})

test_that("an exponential family becomes the geometric, with its likelihood and evidence", {
  values <- withr::with_seed(1, rgeom(60, 0.3))
  x <- interval_data(pmin(values, 6) + 1, ifelse(values >= 6, Inf, values + 1))
  prior <- jeffreys_prior(parameter_space("exp", rate = c(0.05, 2)))
  fit <- fit_with_seed(x, prior, discrete = TRUE, truncation = c(1, Inf))
  compute_joint <- Vectorize(function(rate) {
    p <- -expm1(-rate)
    log_likelihood <- sum(dgeom(values[values < 6], p, log = TRUE)) - 6 * rate * sum(values >= 6)
    exp(log_likelihood + 100) / rate / log(40)
  })
  evidence <- integrate(compute_joint, 0.05, 2, abs.tol = 0)$value
  mean <- integrate(\(rate) rate * compute_joint(rate), 0.05, 2, abs.tol = 0)$value / evidence
  expect_equal(coef(fit), c(rate = mean), tolerance = 1e-3)
  expect_equal(c(log_evidence(fit)), log(evidence) - 100, tolerance = 1e-4)
  expect_equal(density_draws(fit, 0)[, 1], -expm1(-parameter_draws(fit)$rate))
  expect_gte(min(simulate(fit, 5)), 1)
})

test_that("a bounded family is divided into equal cells", {
  prior <- sieve_prior(finite_space(list(dunif, \(x) dbeta(x, 2, 1)), support = 0:1), 0.01)
  fit <- fit_with_seed(c(0, 1, 1), prior, discrete = TRUE)
  likelihoods <- c(0.5^3, 0.25 * 0.75^2)
  expect_equal(c(log_evidence(fit)), log(mean(likelihoods)), tolerance = 1e-6)
  expect_equal(dpredictive(1, fit), weighted.mean(c(0.5, 0.75), likelihoods), tolerance = 1e-6)
})

test_that("free cells work with truncation, censoring and leave-one-out scores", {
  values <- withr::with_seed(1, rpois(5000, 3))
  values <- values[values > 0]
  x <- interval_data(pmin(values, 7), ifelse(values >= 7, Inf, values))
  fit <- fit_counts_with_seed(x, truncation = c(1, Inf))
  observed <- tabulate(pmin(values, 7)) / length(values)
  fitted <- prop.table(diff(c(ppredictive(0:6, fit), 1)))
  expect_lt(max(abs(fitted - observed)), 0.004)
  expect_output(print(fit), "frequent values 1, 2, 3, 4, 5")
  skip_if_not_installed("loo")
  expected <- sum(log(observed[pmin(values, 7)]))
  expect_equal(loo::loo(fit)$estimates["elpd_loo", 1], expected, tolerance = 0.002)
})

test_that("moments of counts with a long tail match a direct sum", {
  x <- withr::with_seed(1, floor(rlnorm(300, 2, 1.5)))
  fit <- fit_with_seed(x, jeffreys_prior("lnorm"), discrete = TRUE)
  theta <- parameter_draws(fit)[1, ]
  expected <- sum(plnorm(1:1e6, theta$meanlog, theta$sdlog, lower.tail = FALSE))
  expect_equal(functional_draws(fit, "mean")[[1]], expected, tolerance = 1e-3)
})

test_that("counts are plotted as probabilities", {
  withr::local_pdf(NULL)
  fit <- fit_counts_with_seed(sample_inflated_counts(200))
  curve <- plot(fit)
  expect_equal(curve$estimate, dpredictive(curve$x, fit))
  expect_equal(curve$x, seq(0, max(curve$x)))
})

test_that("invalid counts and arguments are errors", {
  expect_error(bayes_density(c(1, 2.5), discrete = TRUE), "has 1 value like 2.5")
  expect_error(bayes_density(1:5, discrete = NA), "`discrete`")
  expect_error(bayes_density(1:5, jeffreys_prior("pois"), discrete = FALSE), "discrete distrib")
  expect_error(bayes_density(1, support = c(0.5, 1.5), discrete = TRUE), "two whole numbers")
  expect_error(bayes_density(0:5, discrete = TRUE, atoms = 0), "do not apply")
  expect_error(bayes_density(0:1, comb_prior(), discrete = TRUE), "cannot fit counts")
})
