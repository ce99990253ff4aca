expect_evidence <- function(fit, expected) {
  evidence <- log_evidence(fit, se = 0.004)
  testthat::expect_lt(abs(evidence - expected), 4 * attr(evidence, "se") + 1e-6)
}

test_that("two Legendre terms have the moments and evidence found by quadrature", {
  reference <- read.csv(test_path("fixtures", "series-moments.csv"))
  evidence <- c(-0.92614211287, -1.3403226062)
  psi <- list(c(0.0047469070785, 0.06092984155), c(0.005058863072, 0.11338137037))
  for (i in 1:2) {
    case <- reference[reference$power == i / 2, ]
    fit <- fit_on_unit_interval(exponential_series(c(1, 0.5)), power = i / 2, draws = 2e4)
    draws <- density_draws(fit, case$x)
    expect_means(draws, case$mean)
    expect_means(draws^2, case$mean^2 + case$sd^2)
    expect_means(get_fit_parameters(fit), psi[[i]])
    expect_evidence(fit, evidence[i])
  }
})

test_that("censored, rounded and truncated data have the posterior found by quadrature", {
  x <- interval_data(c(0.3, 0.5, 0.25, 0.62, 0.7), c(0.3, 0.5, 0.45, 1, 0.7))
  weights <- c(4, 1, 3, 5, 1)
  prior <- exponential_series(1.5, "cosine")
  fit <- fit_on_unit_interval(
    prior, x, weights = weights, rounding = 0.1, truncation = c(0.2, 1), draws = 2e4
  )
  psi <- seq(-9, 9, by = 0.05)
  integrate_masses <- function(lower, upper) {
    vapply(psi, \(value) integrate(\(u) exp(value * sqrt(2) * cospi(u)), lower, upper)$value, 0)
  }
  masses <- mapply(integrate_masses, c(0.25, 0.45, 0.25, 0.62, 0.65), c(0.35, 0.55, 0.45, 1, 0.75))
  log_likelihoods <- log(masses / integrate_masses(0.2, 1)) %*% weights - 6 * log(0.1)
  joint <- dnorm(psi, 0, 1.5) * exp(0.5 * c(log_likelihoods)) * 0.05
  densities <- exp(outer(psi, sqrt(2) * cospi(c(0.1, 0.5, 0.9)))) / integrate_masses(0, 1)
  expect_means(density_draws(fit, c(0.1, 0.5, 0.9)), c(prop.table(joint) %*% densities))
  expect_evidence(fit, log(sum(joint)))
})

test_that("the estimated amplitude and decay have the posterior found by importance sampling", {
  fit <- fit_on_unit_interval(exponential_series(centre = "unif"), power = 1, draws = 2e4)
  model <- fit$posterior$model
  withr::local_seed(1)
  setting_indices <- sample.int(ncol(model$sds), 4e4, replace = TRUE)
  psi <- model$sds[, setting_indices] * rnorm(nrow(model$sds) * 4e4)
  evaluate_series <- function(u) evaluate_legendre_basis(u, nrow(psi)) %*% psi
  log_normaliser <- log(
    colSums(exp(evaluate_series(sinpi(ppoints(150) / 2)^2)) * sinpi(ppoints(150))) * pi / 300
  )
  weights <- exp(colSums(evaluate_series(unit_data)) - 6 * log_normaliser)
  values <- cbind(
    exp(t(evaluate_series(c(0.5, 0.8))) - log_normaliser), log(model$settings[setting_indices, ])
  )
  means <- colSums(prop.table(weights) * values)
  errors <- sqrt(colSums(prop.table(weights)^2 * sweep(values, 2, means)^2))
  expect_means(cbind(density_draws(fit, c(0.5, 0.8)), log(get_fit_parameters(fit))), means, errors)
  evidence <- log_evidence(fit, se = 0.01)
  error <- sqrt(attr(evidence, "se")^2 + var(weights) / mean(weights)^2 / 4e4)
  expect_lt(abs(evidence - log(mean(weights))), 4 * error)
})

compute_block_covariance <- function(x, y) as.double((x < 0.5) == (y < 0.5))
six_values <- c(0.1, 0.15, 0.2, 0.3, 0.4, 0.7)

test_that("the tempered process moves its mean and keeps its covariance", {
  sample_left_mass <- function(prior, x, ...) {
    evaluate_fit(fit_on_unit_interval(prior, x, draws = 4e4, ...), 0.5, "cdf")
  }
  moments <- c(0.6812119552, 0.6812119552^2 + 0.1808153595^2)
  compute_shifted_mean <- function(x) ifelse(x < 0.5, 2.5, 0.5)
  tempered <- sample_left_mass(logistic_gaussian(0, compute_block_covariance), six_values)
  updated <- sample_left_mass(
    logistic_gaussian(compute_shifted_mean, compute_block_covariance, xi = -3), double()
  )
  for (mass in list(tempered, updated)) expect_means(cbind(mass, mass^2), moments)
  scaled_covariance <- sample_left_mass(
    logistic_gaussian(0, \(x, y) compute_block_covariance(x, y) / 2, 3), six_values, power = 1
  )
  expect_means(scaled_covariance, 0.7499581977)
  expect_gt(compute_max_z_score(tempered, 0.7499581977), 20)
})

test_that("the evidence allows for the prior's mean and its xi", {
  z <- expand.grid(left = seq(-8, 8, 0.1), right = seq(-8, 8, 0.1))
  total <- (exp(z$left) + exp(z$right)) / 2
  prior <- prop.table(dnorm(z$left, 1) * dnorm(z$right) * total^-2)
  fit <- fit_on_unit_interval(
    logistic_gaussian(\(x) as.double(x < 0.5), compute_block_covariance, -2), six_values
  )
  expect_evidence(fit, log(sum(prior * (exp(5 * z$left + z$right) / total^6)^0.5)))
})

test_that("a series and the process with its covariance give the same posterior", {
  tau <- c(0.8, 0.5, 0.3)
  covariance <- function(x, y) c(2 * (cospi(outer(x, 1:3)) * cospi(outer(y, 1:3))) %*% tau^2)
  sample_densities <- function(prior) {
    density_draws(fit_on_unit_interval(prior, draws = 8000), c(0, 0.3, 0.8))
  }
  expect_same_means(
    sample_densities(logistic_gaussian(0, covariance)),
    sample_densities(exponential_series(tau, "cosine"))
  )
})

test_that("a mean that decreases in both tails defines the density on the real line", {
  compute_tiny_covariance <- function(x, y) 1e-12 * exp(-(x - y)^2)
  fit <- fit_with_seed(
    c(-1, 2), logistic_gaussian(function(x) 7 - abs(x - 1), compute_tiny_covariance)
  )
  expect_equal(dpredictive(c(-20, 0, 3), fit), exp(-abs(c(-20, 0, 3) - 1)) / 2, tolerance = 1e-5)
})

test_that("terms beyond the chosen count do not change the posterior", {
  x <- withr::with_seed(1, rbeta(400, 8, 3))
  sample_densities <- function(tau) {
    density_draws(fit_on_unit_interval(exponential_series(tau), x, draws = 4000), 4:9 / 10)
  }
  expect_same_means(sample_densities(function(j) 2 * 0.7^j), sample_densities(2 * 0.7^(1:60)))
})

test_that("the quadrature panels are refined around a narrow peak", {
  x <- withr::with_seed(1, rnorm(1e4, 0.37, 0.004))
  fit <- fit_on_unit_interval(exponential_series(c(1000, 1000)), x, power = 1)
  expect_gt(length(fit$posterior$model$edges), 17)
  single_draw <- average_fit(fit, 1)
  psi <- get_fit_parameters(fit)[1, ]
  evaluate_log_series <- function(u) c(evaluate_legendre_basis(u, 2) %*% psi)
  evaluate_unnormalised <- function(u) exp(evaluate_log_series(u) - evaluate_log_series(0.37))
  total <- integrate(evaluate_unnormalised, 0.3, 0.44, rel.tol = 1e-10)$value
  expect_equal(
    dpredictive(c(0.365, 0.38), single_draw), evaluate_unnormalised(c(0.365, 0.38)) / total,
    tolerance = 1e-5
  )
})

test_that("compressing a large sample keeps the sums of the basis", {
  u <- withr::with_seed(1, sort(rbeta(3e4, 0.5, 2)))
  points <- compress_points(u, rep(0.5, 3e4))
  expect_lt(length(points$value), 1e4)
  sum_basis <- function(x, weight) colSums(weight * evaluate_legendre_basis(x, 100))
  expect_equal(sum_basis(points$value, points$weight), sum_basis(u, 0.5), tolerance = 1e-7)
})

test_that("the settings of a series and of a process are checked", {
  expect_error(exponential_series(c(1, 0)), "`tau` must be positive, but its term 2 is 0")
  expect_error(exponential_series(function(j) -j), "`tau` must be positive")
  expect_error(exponential_series(rep(1, 300)), "at most 256")
  expect_error(exponential_series(basis = "haar"), "`basis` must be one of")
  expect_error(logistic_gaussian(xi = NA), "`xi` must be a finite number")
  fit_process <- function(covariance) {
    fit_on_unit_interval(logistic_gaussian(covariance = covariance))
  }
  expect_error(fit_process(function(x, y) abs(x - y)), "`covariance` is not positive semi-definite")
  expect_error(fit_process(function(x, y) x), "symmetric")
  expect_error(fit_process(function(x, y) min(x, y)), "`covariance` is not vectorised")
  expect_error(fit_process(function(x, y) stop("user error")), "user error")
  expect_error(bayes_density(1:3, logistic_gaussian(0)), "no finite integral")
})

test_that("a series warns when it needs more terms than its limit", {
  x <- qbeta(ppoints(400), 2, 2)
  prior <- exponential_series(function(j) 0.1, "cosine")
  expect_warning(
    fit_on_unit_interval(prior, x, draws = 400), "more than its limit of 256 terms",
    class = "bayesieve_unconverged"
  )
})
