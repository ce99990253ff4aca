skip_if_not_installed("loo")

sample_tree_density <- function() {
  densities <- 1
  for (k in 1:3) {
    left <- rbeta(length(densities), k^3, k^3)
    densities <- 2 * c(rbind(densities * left, densities * (1 - left)))
  }
  function(x) densities[pmin(floor(8 * x), 7) + 1]
}

test_that("weighted prior draws give the tree's closed form", {
  x <- c(0.05, 0.3, 0.6, 0.8)
  for (power in c(0.5, 1)) {
    tree <- fit_on_unit_interval(polya_tree(function(k) k^3, 3), power = power)
    fit <- fit_on_unit_interval(simulated_prior(sample_tree_density), power = power, draws = 2000)
    moments <- density_moments(tree, x)
    # Weighting and resampling each add the variance of one sample.
    expect_lt(max(abs(dpredictive(x, fit) - moments$mean) / moments$sd), 4 * sqrt(2 / 2000))
    expect_equal(ppredictive(x, fit), ppredictive(x, tree), tolerance = 0.03)
    evidence <- log_evidence(fit)
    expect_lt(abs(evidence - log_evidence(tree)), 4 * attr(evidence, "se"))
    expect_gte(fit$posterior$sampling$weights$ess, 2000)
  }
  expect_output(print(fit), "ESS of the weights [0-9]+, Pareto k")
})

test_that("censored and truncated data weight each draw by its interval probabilities", {
  rates <- c(0.5, 2)
  draw <- function() {
    rate <- sample(rates, 1)
    function(x) dexp(x, rate)
  }
  x <- interval_data(c(0.4, 1, 0.3), c(0.4, Inf, 0.6))
  fit <- fit_with_seed(x, simulated_prior(draw), support = c(0, Inf), truncation = c(0.2, Inf))
  likelihood <- sqrt(
    dexp(0.4, rates) * exp(-rates) * (pexp(0.6, rates) - pexp(0.3, rates)) / exp(-0.2 * rates)^3
  )
  evidence <- log_evidence(fit)
  expect_lt(abs(evidence - log(mean(likelihood))), 4 * attr(evidence, "se"))
  drawn_rates <- density_draws(fit, 0)
  expect_equal(c(evaluate_fit(fit, 30, "survival")), c(exp(-30 * drawn_rates)), tolerance = 1e-6)
})

test_that("the weights are on the log scale", {
  draw <- function() {
    mean <- rnorm(1, 0, 0.01)
    function(x) dnorm(x, mean)
  }
  x <- withr::with_seed(1, rnorm(3000))
  fit <- fit_with_seed(x, simulated_prior(draw), power = 1)
  expect_lt(abs(mean(functional_draws(fit, "mean")) - sum(x) / 13000), 4 * sqrt(2 / 13000 / 1000))
})

test_that("degenerate importance weights raise an error", {
  x <- withr::with_seed(1, rbeta(2000, 2, 8))
  expect_error(
    fit_on_unit_interval(simulated_prior(sample_tree_density), x), "weights have collapsed"
  )
  sample_half_uniform <- function() function(x) 2 * (x < 0.5)
  expect_error(
    fit_on_unit_interval(simulated_prior(sample_half_uniform, 1000)), "could have produced"
  )
})

test_that("the return value of `draw` is checked", {
  fit_with_density <- function(density) fit_on_unit_interval(simulated_prior(function() density))
  expect_error(simulated_prior(3), "`draw` must be a function")
  expect_error(fit_with_density(3), "`draw` must return a density function")
  expect_error(fit_with_density(function(x) 1), "not vectorised")
  expect_error(fit_with_density(function(x) if (x < 2) 1), "not vectorised")
  expect_error(fit_with_density(function(x) 4 * x - 1), "is negative at")
  expect_error(fit_with_density(function(x) x), "integrates to 0.5")
  expect_error(fit_with_density(function(x) stop("user error")), "user error")
})
