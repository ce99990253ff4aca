evaluate_flat_prior <- function(...) 0

# The midpoint rule for a posterior on one parameter, with a flat prior on `range`.
integrate_on_line <- function(compute_log_likelihood, range, node_count = 5000) {
  edges <- seq(range[1], range[2], length.out = node_count + 1)
  nodes <- edges[-1] - diff(edges) / 2
  values <- vapply(nodes, compute_log_likelihood, 0)
  masses <- exp(values - max(values))
  list(
    mean = weighted.mean(nodes, masses), log_evidence = max(values) + log(mean(masses)),
    cdf = approxfun(edges, c(0, cumsum(prop.table(masses))))
  )
}

test_that("a mixture's posterior is in its highest mode", {
  family <- density_family(
    function(x, p, a, b) p * dnorm(x, a) + (1 - p) * dnorm(x, b, 2),
    list(p = 0:1, a = c(-20, 20), b = c(-20, 20))
  )
  x <- withr::with_seed(2, c(rnorm(100, 10), rnorm(100, 0, 2)))
  fit <- fit_with_seed(x, parameter_prior(family, evaluate_flat_prior))
  expect_lt(max(abs(coef(fit) - c(0.5, mean(x[1:100]), mean(x[-(1:100)])))), 0.02)
})

test_that("a periodic likelihood has the posterior of brute-force quadrature", {
  density <- function(x, k) (1 + 0.9 * cos(k * x)) / (1 + 0.9 * sin(k) / k)
  prior <- parameter_prior(density_family(density, list(k = c(1, 60)), 0:1), evaluate_flat_prior)
  candidates <- withr::with_seed(1, matrix(runif(2000), 2))
  values <- candidates[1, 2 * candidates[2, ] < 1 + 0.9 * cos(45 * candidates[1, ])]
  for (x in list(values[1:8], values[1:400])) {
    fit <- fit_with_seed(x, prior)
    exact <- integrate_on_line(\(k) sum(log(density(x, k))), c(1, 60))
    expect_equal(coef(fit)[["k"]], exact$mean, tolerance = 1e-3)
    expect_equal(exact$cdf(confint(fit)), c(0.025, 0.975), tolerance = 1e-3)
    expect_lt(abs(log_evidence(fit) - exact$log_evidence), 1e-3)
    expect_gt(ks.test(parameter_draws(fit)$k, exact$cdf)$p.value, 0.001)
  }
  expect_lt(max(abs(confint(fit) - 45)), 0.5)
})

test_that("symmetric data give a Cauchy's location a symmetric posterior", {
  z <- withr::with_seed(1, rnorm(20))
  priors <- list(
    jeffreys_prior(density_family("cauchy", fixed = list(scale = 1))),
    jeffreys_prior(density_family(dcauchy, list(location = real_line))),
    reference_prior(parameter_space("cauchy", scale = c(0.5, 1)), "location")
  )
  for (prior in priors) {
    fit <- fit_with_seed(c(z - 20, 20 - z), prior)
    expect_lt(abs(coef(fit)[["location"]]), 0.02)
    expect_lt(abs(sum(confint(fit, "location"))), 0.01)
    expect_means(cbind(parameter_draws(fit)$location > 0), 0.5)
  }
  # With a free scale, the mass lies along a thin arc from one cluster to the other.
  fit <- fit_with_seed(c(z / 20 - 20, 20 - z / 20), jeffreys_prior("cauchy"))
  expect_lt(abs(mean(parameter_draws(fit)$location > 0) - 0.5), 0.08)
})

test_that("a prior with a narrow, distant mode has its closed-form posterior and evidence", {
  means <- c(0, 37.3)
  sds <- c(1, 0.02)
  prior <- parameter_prior(
    density_family("norm", fixed = list(sd = 15)), function(mean) log(sum(dnorm(mean, means, sds)))
  )
  expect_equal(prior_density(prior, 0), dnorm(0) / 2, tolerance = 1e-5)
  fit <- fit_with_seed(20.5, prior)
  evidences <- dnorm(20.5, means, sqrt(sds^2 + 15^2)) / 2
  posterior_means <- (means / sds^2 + 20.5 / 15^2) / (1 / sds^2 + 1 / 15^2)
  expect_equal(coef(fit)[[1]], weighted.mean(posterior_means, evidences), tolerance = 1e-5)
  expect_equal(log_evidence(fit)[[1]], log(sum(evidences)), tolerance = 1e-5)
})

test_that("each marginal of two unequal modes is exact", {
  family <- density_family(
    function(x, a, b) 0.45 * dnorm(x, a) + 0.55 * dnorm(x, b), list(a = c(-30, 30), b = c(-30, 30))
  )
  x <- c(qnorm(ppoints(9), -10), qnorm(ppoints(16), 10))
  fit <- fit_with_seed(x, parameter_prior(family, evaluate_flat_prior))
  # The clusters do not overlap, so each labelling gives independent normal posteriors.
  weights <- prop.table(c(0.45^9 * 0.55^16, 0.55^9 * 0.45^16))
  compute_cdf <- \(q, weights) sum(weights * pnorm(q, c(-10, 10), 1 / 3:4))
  limits <- confint(fit)
  expect_relative_error(vapply(limits["a", ], compute_cdf, 0, weights), c(0.025, 0.975), 1e-3)
  expect_relative_error(vapply(limits["b", ], compute_cdf, 0, rev(weights)), c(0.025, 0.975), 1e-3)
  withr::local_pdf(NULL)
  marginal <- subset(plot(fit, "parameters"), term == "a")
  expected <- vapply(marginal$x, \(q) sum(weights * dnorm(q, c(-10, 10), 1 / 3:4)), 0)
  expect_equal(marginal$density, expected, tolerance = 1e-3)
})

test_that("the sampler gives the modes of four parameters their masses and evidence", {
  # Two clusters that do not overlap, each with a normal-gamma posterior.
  family <- density_family(
    function(x, a, b, s, t) 0.45 * dnorm(x, a, s^-0.5) + 0.55 * dnorm(x, b, t^-0.5),
    list(a = real_line, b = real_line, s = half_line, t = half_line)
  )
  prior <- parameter_prior(family, function(a, b, s, t) {
    sum(dgamma(c(s, t), 5, 5, log = TRUE), dnorm(c(a, b), 0, 20 / sqrt(c(s, t)), log = TRUE))
  })
  clusters <- list(qnorm(ppoints(9), -20), qnorm(ppoints(14), 20))
  log_evidences <- vapply(clusters, function(x) {
    n <- length(x)
    rate <- 5 + (sum(x^2) - sum(x)^2 / (n + 1 / 400)) / 2
    lgamma(5 + n / 2) - lgamma(5) + 5 * log(5) - (5 + n / 2) * log(rate) -
      log(400 * n + 1) / 2 - n / 2 * log(2 * pi)
  }, 0)
  weights <- c(0.45^9 * 0.55^14, 0.55^9 * 0.45^14)
  fit <- fit_with_seed(unlist(clusters), prior)
  expect_lt(abs(mean(parameter_draws(fit)$a < 0) - prop.table(weights)[1]), 0.06)
  evidence <- log_evidence(fit, se = 0.02)
  expect_lt(abs(evidence - sum(log_evidences) - log(sum(weights))), 4 * attr(evidence, "se"))
})

test_that("a negative binomial's posterior is proper in every parameterisation", {
  x <- withr::with_seed(5, rpois(200, 5))
  for (family in list("nbinom", density_family("nbinom", "mu"))) {
    fit <- fit_with_seed(x, jeffreys_prior(family))
    expect_relative_error(coef(fit, "median")[["size"]], 99.745, 1e-3)
    expect_relative_error(confint(fit, "size"), c(23.594, 2473.8), 1e-3)
  }
  # The numerical information fails far out in the tail, which is cut off.
  fit <- fit_with_seed(x, jeffreys_prior(build_user_family("nbinom", NULL)))
  expect_relative_error(confint(fit, "size"), c(23.594, 2473.8), 0.02)
  # This prior is flat in the log of `size` towards the Poisson limit.
  prior <- parameter_prior("nbinom", function(size, prob) -log(size) - log1p(-prob))
  expect_error(fit_with_seed(x, prior), "posterior is improper")
})

test_that("a pole at a bound is proper only if it is integrable", {
  build_prior <- \(shape) parameter_prior("binom", function(prob) (shape - 1) * log1p(-prob))
  fit <- fit_with_seed(rep(1, 10), build_prior(0.2))
  expect_equal(coef(fit)[[1]], 11 / 11.2, tolerance = 1e-4)
  expect_error(fit_with_seed(rep(1, 10), build_prior(0)), "posterior is improper")
})
