rate_space <- parameter_space("exp", rate = c(0.2, 5))
times <- withr::with_seed(1, rexp(12, 1.3))
compute_likelihoods <- function(rate, power = 1) exp(power * (12 * log(rate) - rate * sum(times)))

test_that("the posterior on a net is the sum over it", {
  rate <- epsilon_net(rate_space, 0.1)$rate
  for (power in c(1, 0.5)) {
    fit <- fit_with_seed(times, sieve_prior(rate_space, 0.1), power = power)
    weights <- prop.table(compute_likelihoods(rate, power))
    expect_equal(coef(fit), c(rate = sum(weights * rate)))
    expect_equal(dpredictive(2, fit), sum(weights * dexp(2, rate)))
    expect_equal(c(log_evidence(fit)), log(mean(compute_likelihoods(rate, power))))
    expect_means(as.matrix(parameter_draws(fit)), sum(weights * rate))
  }
})

test_that("a smooth sieve's posterior is the sum over its elements, on any bounded support", {
  space <- smooth_space(1, 1, c(1, 4))
  sqrt_coefficients <- as.matrix(epsilon_net(space, 0.2)$members)
  evaluate_densities <- function(u) {
    basis <- evaluate_legendre_polynomials(u, ncol(sqrt_coefficients) - 1)
    tcrossprod(sqrt_coefficients, basis)^2 / 2
  }
  likelihood <- apply(evaluate_densities(unit_data), 1, prod)
  fit <- fit_with_seed(2 * unit_data, sieve_prior(space, 0.2), support = c(0, 2))
  expect_equal(
    dpredictive(c(0.2, 1), fit), drop(prop.table(likelihood) %*% evaluate_densities(c(0.1, 0.5)))
  )
  expect_equal(c(log_evidence(fit)), log(mean(likelihood)))
})

test_that("eps follows the entropy equation", {
  for (n in c(30, 3000)) {
    eps <- fit_with_seed(qexp(ppoints(n)), sieve_prior(rate_space))$posterior$eps
    expect_equal(log(packing_number(rate_space, eps)$lower), n * eps^2, tolerance = 0.05)
  }
  expect_error(draw_prior(sieve_prior(rate_space)), "no sample size")
})

test_that("finer nets approach the posterior under Jeffreys' prior", {
  space <- parameter_space("norm", mean = c(0, 4), sd = c(0.5, 2))
  x <- c(1.1, 2.9, 1.7, 0.8)
  limit <- fit_with_seed(x, jeffreys_prior(space))
  distances <- vapply(
    c(0.4, 0.1, 0.0125),
    \(eps) hellinger_distance(fit_with_seed(x, sieve_prior(space, eps)), limit), 0
  )
  expect_false(is.unsorted(rev(distances)))
  expect_lt(distances[3], 0.003)
})

test_that("a finite hierarchy is the mixture of its levels", {
  eps <- c(0.5, 0.2, 0.05)
  lambda <- c(3, 2, 1)
  nets <- lapply(eps, \(level_eps) epsilon_net(rate_space, level_eps)$rate)
  joint <- prop.table(lambda) * vapply(nets, \(rate) mean(compute_likelihoods(rate)), 0)
  means <- vapply(nets, \(rate) weighted.mean(rate, compute_likelihoods(rate)), 0)
  fit <- fit_with_seed(times, hierarchical_prior(rate_space, eps, lambda))
  expect_equal(summary(fit)$levels$probability, prop.table(joint))
  expect_equal(coef(fit)[["rate"]], weighted.mean(means, joint))
  expect_equal(c(log_evidence(fit)), log(sum(joint)))
  expect_output(print(summary(fit)), "most probable levels")
})

test_that("the levels that an infinite hierarchy omits are negligible", {
  lambda <- 6 / pi^2 / (1:14)^2
  lambda[14] <- 1 - sum(lambda[-14])
  deep_fit <- fit_with_seed(times, hierarchical_prior(rate_space, 2^-(1:14), lambda))
  fit <- fit_with_seed(times, hierarchical_prior(rate_space))
  expect_lt(nrow(summary(fit)$levels), 8)
  expect_equal(sum(summary(fit)$levels$prior), 1)
  expect_lt(hellinger_distance(fit, deep_fit), 1e-3)
  expect_lt(abs(log_evidence(fit) - log_evidence(deep_fit)), 0.02)
})

test_that("Jeffreys' prior replaces nets that are too large", {
  space <- parameter_space("norm", mean = c(-3, 3), sd = c(0.5, 2))
  x <- withr::with_seed(1, rnorm(1e6))
  fit <- fit_with_seed(x, hierarchical_prior(space))
  expect_equal(tail(summary(fit)$levels$eps, 1), 0)
  expect_lt(abs(coef(fit)[["mean"]] - mean(x)), 2e-3)
})

test_that("a finite space supports both sieve priors, for counts too", {
  means <- c(1, 2, 2.1, 4)
  space <- finite_space(lapply(means, \(lambda) family_member("pois", lambda = lambda)))
  x <- c(1, 3, 2, 2)
  weights <- prop.table(vapply(means, \(lambda) prod(dpois(x, lambda)), 0))
  fit <- fit_with_seed(x, sieve_prior(space, 0.001))
  expect_equal(
    dpredictive(0:3, fit), drop(weights %*% outer(means, 0:3, \(lambda, k) dpois(k, lambda)))
  )
  expect_equal(qpredictive(0.5, fit), 2)
  levels <- summary(fit_with_seed(x, hierarchical_prior(space)))$levels
  expect_equal(tail(levels$log_size, 1), log(4))
})

test_that("impossible data and improper levels are rejected", {
  space <- finite_space(list(dunif, \(x) dunif(x, 0, 2)))
  expect_error(bayes_density(3, sieve_prior(space, 0.1)), "No member of the sieve")
  expect_error(sieve_prior(rate_space, -1), "`eps` must be a positive number")
  expect_error(sieve_prior(parameter_space("exp")), "unbounded")
  expect_error(hierarchical_prior(rate_space, c(0.1, 0.2)), "must decrease")
  expect_error(hierarchical_prior(rate_space, lambda = function(j) 1 / j), "finite sum")
})

test_that("screening out distant points of a fine net loses no mass, even with two modes", {
  space <- parameter_space("cauchy", location = c(-12, 12), scale = 1)
  theta <- cbind(location = seq(-12, 12, length.out = 6000))
  for (seed in 1:12) {
    x <- withr::with_seed(seed, c(rnorm(400, -6, 0.5), rnorm(400, 6, 0.5), runif(12, -12, 12)))
    observations <- restore_observations(fit_with_seed(x, sieve_prior(space, 1)))
    terms <- build_family_terms(space$family, observations)
    terms$points$weight <- 50 * terms$points$weight
    exact <- vapply(theta, \(location) 50 * sum(dcauchy(x, location, log = TRUE)), 0)
    log_likelihoods <- screen_log_likelihoods(space$family, theta, terms, 1, 1)
    expect_equal(
      compute_log_sum_exp(log_likelihoods), compute_log_sum_exp(exact), tolerance = 1e-10
    )
  }
  expect_gt(mean(log_likelihoods == -Inf), 0)
})

test_that("a fine net gives censored data the posterior of the unscreened sum", {
  space <- parameter_space("gamma", shape = c(1, 5), rate = c(0.5, 3))
  x <- withr::with_seed(1, rgamma(150, 3, 1.5))
  limit <- withr::with_seed(2, runif(150, 0.5, 4))
  data <- interval_data(pmin(x, limit), ifelse(x > limit, Inf, x))
  fit <- bayes_density(
    data, sieve_prior(space, 0.025),
    weights = rep(20, 150), rounding = 0, weight_type = "frequency"
  )
  net <- as.matrix(epsilon_net(space, 0.025))
  log_likelihoods <- 20 * apply(net, 1, function(theta) {
    tails <- pgamma(limit, theta[1], theta[2], lower.tail = FALSE, log.p = TRUE)
    sum(ifelse(x > limit, tails, dgamma(x, theta[1], theta[2], log = TRUE)))
  })
  expect_gt(nrow(net), 1000)
  expect_equal(
    coef(fit), drop(exp(log_likelihoods - compute_log_sum_exp(log_likelihoods)) %*% net),
    tolerance = 1e-8
  )
})
