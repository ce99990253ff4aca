test_that("distances between normals have their closed forms, however small or far", {
  for (shift in c(2e-6, 0.1, 5, 100)) {
    f <- family_member("norm", mean = 1e3, sd = 1)
    g <- family_member("norm", mean = 1e3 + shift, sd = 1)
    shift <- (1e3 + shift) - 1e3
    expect_relative_error(hellinger_distance(f, g), sqrt(-2 * expm1(-shift^2 / 8)), 1e-7)
    expect_relative_error(kl_divergence(f, g), shift^2 / 2, 1e-7)
    expect_relative_error(alpha_divergence(f, g, 0.1), -expm1(-0.045 * shift^2), 1e-7)
  }
  dnarrow <- function(x, log = FALSE) dnorm(x, 1, 1e-5, log)
  affinity <- sqrt(2e-5 / (1 + 1e-10)) * exp(-0.25 / (1 + 1e-10))
  expect_equal(hellinger_distance(dnorm, dnarrow)^2, 2 - 2 * affinity)
})

test_that("the alpha divergence has its closed form, and is not symmetric", {
  build_bernoulli <- function(prob) family_member("binom", prob = prob)
  expect_equal(
    alpha_divergence(build_bernoulli(0.5), build_bernoulli(0.01), 0.1),
    1 - 0.5^0.1 * (0.01^0.9 + 0.99^0.9)
  )
  expect_equal(
    alpha_divergence(build_bernoulli(0.01), build_bernoulli(0.5), 0.1),
    1 - 0.5^0.9 * (0.01^0.1 + 0.99^0.1)
  )
  expect_equal(
    kl_divergence(\(x) dpois(x, 2), \(x) dpois(x, 3), c(0, Inf), TRUE), 1 + 2 * log(2 / 3)
  )
})

test_that("unequal supports, poles and heavy tails are handled", {
  expect_equal(kl_divergence(dcauchy, dnorm), Inf)
  expect_equal(kl_divergence(dnorm, family_member("exp", rate = 1)), Inf)
  expect_equal(kl_divergence(dexp, dnorm), log(2 * pi) / 2)
  expect_equal(hellinger_distance(dunif, \(x) dunif(x, 2, 3)), sqrt(2))
  beta_with_poles <- family_member("beta", shape1 = 0.1, shape2 = 0.1)
  expect_equal(
    hellinger_distance(beta_with_poles, dunif, 0:1)^2,
    2 - 2 * beta(0.55, 0.55) / sqrt(beta(0.1, 0.1))
  )
  expect_equal(hellinger_distance(dnorm, dnorm), 0)
})

test_that("a discontinuity is found at any location", {
  for (upper in withr::with_seed(1, runif(100, 1, 3))) {
    expect_equal(
      hellinger_distance(dunif, \(x) dunif(x, 0, upper))^2, 2 - 2 / sqrt(upper), tolerance = 1e-6
    )
  }
})

test_that("a fit is compared through its predictive distribution, including its atoms", {
  fit <- get_scenario_fits()$logarithm
  integral <- integrate(
    \(x) (sqrt(dpredictive(x, fit)) - sqrt(dlnorm(x)))^2, 0, Inf, rel.tol = 1e-8
  )
  expect_equal(hellinger_distance(fit, dlnorm)^2, integral$value, tolerance = 1e-5)
  zero_inflated <- fit_with_seed(c(rep(0, 50), qexp(ppoints(50))), jeffreys_prior("exp"))
  expect_equal(hellinger_distance(zero_inflated, dexp)^2, 2 - 2 * sqrt(0.5), tolerance = 0.02)
  expect_equal(kl_divergence(zero_inflated, dexp), Inf)
})

test_that("invalid densities and arguments are rejected", {
  expect_error(hellinger_distance(dnorm, 3), "`g` must be a distribution")
  expect_error(hellinger_distance(\(x) 2 * dnorm(x), dnorm), "`f` integrates to 2")
  expect_error(
    hellinger_distance(family_member("pois", lambda = 1), family_member("exp", rate = 1)),
    "discrete"
  )
  expect_error(alpha_divergence(dnorm, dnorm, 1), "`alpha` must be a number between")
})
