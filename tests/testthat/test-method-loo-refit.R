skip_if_not_installed("loo")

test_that("a value that sets the end of the support is scored by a refit", {
  family <- density_family(
    function(x, top, log = FALSE) dunif(x, 0, top, log), list(top = c(0, Inf)), c(0, Inf)
  )
  x <- withr::with_seed(1, c(runif(19), 3))
  for (power in c(1, 0.5)) {
    fit <- fit_with_seed(x, parameter_prior(family, function(top) -log(top)), power)
    # Without the last row, the posterior of `top` is Pareto.
    shape <- 19 * power
    expected <- log(shape / (shape + 1) / 3) + shape * log(max(x[-20]) / 3)
    expect_lt(abs(loo::loo(fit)$pointwise[[20, "elpd_loo"]] - expected), 0.02)
  }
})

compute_enumerated_scores <- function(log_likelihoods, power) {
  vapply(seq_len(ncol(log_likelihoods)), function(i) {
    log_weights <- power * rowSums(log_likelihoods[, -i])
    weights <- exp(log_weights - max(log_weights))
    log(weighted.mean(exp(log_likelihoods[, i]), weights))
  }, 0)
}

test_that("scores over a sieve are exact sums, for an outlier too", {
  space <- parameter_space(density_family("norm", fixed = list(sd = 1)), mean = c(-4, 4))
  means <- epsilon_net(space, 0.2)$mean
  x <- withr::with_seed(1, c(rnorm(12), 30))
  for (power in c(1, 0.5)) {
    expect_silent(scores <- loo::loo(fit_with_seed(x, sieve_prior(space, 0.2), power)))
    expected <- compute_enumerated_scores(outer(means, x, dnorm, log = TRUE), power)
    expect_equal(unname(scores$pointwise[, "elpd_loo"]), expected, tolerance = 1e-6)
  }
})

test_that("a member that one interior value excludes counts in that value's score", {
  densities <- list(flat = dunif, split = \(x) dunif(x, 0, 0.25) / 2 + dunif(x, 0.75, 1) / 2)
  x <- c(0.031, 0.117, 0.2113, 0.5, 0.79, 0.873, 0.9501)
  fit <- fit_with_seed(x, sieve_prior(finite_space(densities, support = 0:1), 0.01))
  expected <- compute_enumerated_scores(log(rbind(densities$flat(x), densities$split(x))), 1)
  expect_equal(unname(loo::loo(fit)$pointwise[, "elpd_loo"]), expected, tolerance = 1e-6)
})
