test_that("a built-in family refuses the arguments of a user's density", {
  expect_error(density_family("norm", support = c(0, Inf)), "`support` cannot be set")
  expect_error(density_family("norm", discrete = TRUE), "`discrete` cannot be set")
  expect_error(density_family("norm", cdf = pnorm), "`cdf` cannot be set")
})

test_that("a user's cdf gets log.p, so a far censored value keeps its probability", {
  x <- interval_data(c(rep(c(0.5, 1, 1.5), 1000), 2000), c(rep(c(0.5, 1, 1.5), 1000), Inf))
  family <- density_family(dexp, list(rate = half_line), half_line, cdf = pexp)
  fit <- fit_with_seed(x, parameter_prior(family, function(rate) -log(rate)), rounding = 0)
  expect_relative_error(confint(fit), qgamma(c(0.025, 0.975), 3000, 5000), 1e-4)
})

test_that("a cdf with log.p but no lower.tail gives both log tails", {
  cdf <- function(q, log.p = FALSE) pnorm(q, log.p = log.p)
  for (lower_tail in c(TRUE, FALSE)) {
    expect_equal(
      call_cdf(cdf, c(-50, 0, 20), lower_tail, "`cdf`", NULL, log_p = TRUE),
      pnorm(c(-50, 0, 20), lower.tail = lower_tail, log.p = TRUE)
    )
  }
})
