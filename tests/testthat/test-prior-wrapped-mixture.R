test_that("the band near the uniform covers a harmonic that the data do not establish", {
  # These data are exactly uniform. A sample of 200 from `truth` could well look like them.
  fit <- fit_with_seed(24 * ppoints(200, 0.5), period = 24)
  band <- predict(fit, 0:23)
  truth <- (1 + 0.15 * cospi(0:23 / 12)) / 24
  expect_true(all(band$lower < truth & truth < band$upper))
})

test_that("the evidence and the estimate on a circle match importance sampling from the prior", {
  lower <- c(0.2, 23.5, 11, 22, 5)
  upper <- c(0.2, 23.5, 11, 25, 8)
  prior <- dirichlet_mixture("location", 1, bandwidth = 4, base_mean = -20, base_sd = 9)
  fit <- fit_with_seed(interval_data(lower, upper), prior, period = 24, power = 0.5)
  withr::local_seed(1)
  fractions <- matrix(runif(15 * 10000), 15)
  weights <- fractions * rbind(1, apply(1 - fractions[-15, ], 2, cumprod))
  means <- rnorm(length(weights), -20, 9) %% 24
  evaluate_prior_draws <- function(f, x) {
    colSums(weights * rowSums(f(outer(x - means, 24 * -2:2, `+`), 0, 4)))
  }
  likelihoods <- sqrt(Reduce(`*`, Map(function(lower, upper) {
    if (lower == upper) {
      return(evaluate_prior_draws(dnorm, lower))
    }
    evaluate_prior_draws(pnorm, upper) - evaluate_prior_draws(pnorm, lower)
  }, lower, upper)))
  expect_lt(abs(log_evidence(fit, se = 0.01) - log(mean(likelihoods))), 0.04)
  x <- c(0, 6, 15)
  expected <- vapply(x, \(at) weighted.mean(evaluate_prior_draws(dnorm, at), likelihoods), 0)
  expect_equal(dpredictive(x, fit), expected, tolerance = 0.04)
})

test_that("a narrow peak on the wrap point is resolved in a binned sample", {
  fit <- fit_with_seed(qnorm(ppoints(1000), 0, 1e-4), period = 24)
  x <- c(-1e-4, 0, 1e-4)
  expect_equal(dpredictive(x, fit), dnorm(x, 0, 1e-4), tolerance = 0.03)
})
