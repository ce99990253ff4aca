skip_if_not_installed("survival")

rate_range <- c(0.2, 5)
rate_prior <- jeffreys_prior(parameter_space("exp", rate = rate_range))

# Midpoint quadrature over an exponential rate and the probability of one atom.
integrate_atom_posterior <- function(compute_log_likelihood, power = 1) {
  grid <- expand.grid(
    rate = rate_range[1] * (rate_range[2] / rate_range[1])^ppoints(150, 0.5),
    probability = qbeta(ppoints(150, 0.5), 0.5, 0.5)
  )
  weights <- exp(power * compute_log_likelihood(grid$rate, grid$probability))
  moments <- cov.wt(grid, weights / sum(weights), method = "ML")
  list(mean = moments$center, sd = sqrt(diag(moments$cov)), log_evidence = log(mean(weights)))
}

expect_atom_posterior <- function(fit, expected) {
  draws <- cbind(get_posterior_parameters(fit$posterior)[, "rate"], fit$atoms$probability)
  testthat::expect_lt(max(abs(colMeans(draws) - expected$mean) / expected$sd), 0.15)
  testthat::expect_lt(max(abs(apply(draws, 2, sd) / expected$sd - 1)), 0.12)
  testthat::expect_lt(abs(log_evidence(fit) - expected$log_evidence), 0.05)
}

test_that("an atom at the end of a Surv interval lies inside it, unlike in interval_data()", {
  withr::local_seed(1)
  values <- c(rexp(30), rep(2, 10))
  lower <- c(values, rep(NA, 40))
  upper <- c(values, rep(2, 40))
  x <- survival::Surv(lower, upper, type = "interval2")
  for (power in c(1, 0.5)) {
    expect_atom_posterior(bayes_density(x, rate_prior, power), integrate_atom_posterior(
      function(rate, p) {
        30 * log(rate * (1 - p)) - rate * sum(values[1:30]) + 10 * log(p) +
          40 * log(p + (1 - p) * pexp(2, rate))
      }, power
    ))
  }
  fit <- bayes_density(x, jeffreys_prior("exp"))
  expect_equal(mean(fit$atoms$probability), 0.278, tolerance = 0.03)
  fit <- bayes_density(interval_data(lower, upper), jeffreys_prior("exp"))
  expect_equal(mean(fit$atoms$probability), 10.5 / 81, tolerance = 0.03)
})

test_that("an atom under delayed entry and censoring has the posterior that quadrature gives", {
  withr::local_seed(1)
  cohort <- sample_cohort(300, \(n) ifelse(runif(n) < 0.3, 1, rexp(n)))
  cohort$entry[1] <- 0
  compute_log_likelihoods <- function(rate, p) {
    compute_survival <- function(x) p * rep(x < 1, each = length(p)) + (1 - p) * exp(-rate %o% x)
    values <- compute_survival(cohort$exit)
    values[, cohort$event] <- (1 - p) * rate * exp(-rate %o% cohort$exit[cohort$event])
    values[, cohort$exit == 1] <- p
    log(values / compute_survival(cohort$entry))
  }
  fit <- bayes_density(as_cohort_surv(cohort), rate_prior)
  expect_equal(fit$atoms$value, 1)
  expected <- integrate_atom_posterior(\(rate, p) rowSums(compute_log_likelihoods(rate, p)))
  expect_atom_posterior(fit, expected)
  expect_true(all(simulate(fit, 5) > cohort$entry))
  skip_if_not_installed("loo")
  log_likelihoods <- compute_log_likelihoods(
    get_posterior_parameters(fit$posterior)[, "rate"], c(fit$atoms$probability)
  )
  expected <- loo::loo(log_likelihoods, r_eff = rep(1, 300))$pointwise[, "elpd_loo"]
  expect_equal(loo::loo(fit)$pointwise[, "elpd_loo"], expected, tolerance = 1e-3)
})

test_that("an interval that holds every value leaves several atoms their Dirichlet posterior", {
  withr::local_seed(1)
  values <- c(rexp(20), rep(1:3, c(12, 4, 0)))
  x <- interval_data(c(values, -1), c(values, Inf))
  probabilities <- bayes_density(x, rate_prior, atoms = 1:3)$atoms$probability
  shapes <- c(12, 4, 0) + 0.5
  for (atom in 1:3) {
    test <- ks.test(probabilities[, atom], "pbeta", shapes[atom], 38 - shapes[atom])
    expect_gt(test$p.value, 0.001)
  }
})
