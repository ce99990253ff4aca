sample_scenario_prior <- function(name) {
  prior_fit <- withr::with_seed(1, draw_prior(get_scenario_fits()[[name]]))
  testthat::expect_equal(prior_fit$power, 0)
  prior_fit
}

expect_moments <- function(values, mean, variance) {
  expect_means(cbind(values, (values - mean)^2), c(mean, variance))
}

expect_moments_of_grid <- function(values, grid, weights = rep(1, length(grid))) {
  mean <- weighted.mean(grid, weights)
  expect_moments(values, mean, weighted.mean((grid - mean)^2, weights))
}

expect_moments_of_sample <- function(values, reference) {
  expect_same_means(cbind(values, values^2), cbind(reference, reference^2))
}

compute_cdf_draws <- function(fit, x) functional_draws(fit, \(distribution) distribution$p(x))

test_that("a mixture's prior draws have the moments of stick-breaking", {
  reference <- evaluate_mixtures(withr::with_seed(1, sample_prior_mixtures(2e4)), pnorm, 0)
  for (name in c("plain", "heavy", "skewed", "logarithm", "upper_bound", "interval", "flat")) {
    prior_fit <- sample_scenario_prior(name)
    expect_moments(log(parameter_draws(prior_fit)$concentration), -0.9, 0.25)
    # The cdf at the predictive median has the same distribution under every transformation.
    expect_moments_of_sample(compute_cdf_draws(prior_fit, qpredictive(0.5, prior_fit)), reference)
  }
  expect_moments(log(parameter_draws(sample_scenario_prior("truncated"))$concentration), -0.9, 0.25)
})

test_that("a tree's prior draws have the centre's mean, and a Beta split's variance", {
  expect_moments(compute_cdf_draws(sample_scenario_prior("dyadic"), 0), 1 / 2, 1 / 12)
  prior_fit <- sample_scenario_prior("tree")
  x <- c(55, 67, 80)
  expected <- evaluate_draws(prior_fit$posterior$centre, x, "density")[1, ]
  expect_means(density_draws(prior_fit, x), expected)
})

test_that("prior draws of learned hyperparameters have the moments of their documented grids", {
  histogram <- parameter_draws(sample_scenario_prior("histogram"))
  bins <- unique(c(1:50, round(exp(seq(log(50), log(4096), length.out = 150)))))
  models <- expand.grid(bins = bins[bins >= 1.5 * sqrt(81)], concentration = 2^c(-10, -8, -6:4))
  models <- subset(models, bins * concentration <= 0.3 * 81)
  for (name in names(models)) {
    expect_moments_of_grid(log(histogram[[name]]), log(models[[name]]), 1 / models$bins)
  }
  series <- parameter_draws(sample_scenario_prior("series"))
  expect_moments_of_grid(log(series$size), seq(log(0.2), log(4), length.out = 8))
  expect_moments_of_grid(log2(series$decay), seq(0, 0.55 * log2(length(rivers)), by = 0.5))
})

test_that("a process's prior coefficients have the eigenvalues of Brownian motion as variances", {
  coefficients <- parameter_draws(sample_scenario_prior("process"))
  for (j in 1:3) expect_moments(coefficients[[j]], 0, ((j - 0.5) * pi)^-2)
})

test_that("a simulated prior's draws have the moments of its generator", {
  reference <- withr::with_seed(2, replicate(2e4, sample_beta_density()(0.3)))
  expect_moments_of_sample(density_draws(sample_scenario_prior("simulated"), 0.3), reference)
})

test_that("prior draws on a sieve have the moments of the uniform distribution on its net", {
  expect_means(density_draws(sample_scenario_prior("finite"), 0), (dnorm(0) + dlogis(0)) / 2)

  net <- epsilon_net(smooth_space(1, 1, c(2, 8)), 0.05)
  coefficients <- as.matrix(simulate(net, 2e4, seed = 1))
  # The orthonormal Legendre polynomial of degree k is sqrt(2 k + 1) at 1.
  reference <- (coefficients %*% sqrt(2 * seq_len(ncol(coefficients)) - 1))^2
  expect_moments_of_sample(density_draws(sample_scenario_prior("smooth"), 1), reference)

  space <- parameter_space("exp", rate = c(0.2, 5))
  nets <- lapply(0.5^(1:8), \(eps) log(epsilon_net(space, eps)$rate))
  level_weights <- c((1:7)^-2, trigamma(8))
  expect_moments_of_grid(
    log(parameter_draws(sample_scenario_prior("net"))$rate), unlist(nets),
    rep(level_weights / lengths(nets), lengths(nets))
  )
})

test_that("an improper prior has no draws", {
  for (fit in get_scenario_fits()[c("family", "user_family")]) {
    expect_error(draw_prior(fit), "The prior is improper", class = "bayesieve_error")
  }
})

test_that("draws from the prior have the prior's mean, on the fit's scale", {
  skip_if_not_installed("posterior")
  withr::local_seed(1)
  fit <- bayes_density(faithful$waiting, control = sampler_control(draws = 8000))
  prior <- draw_prior(fit)
  x <- c(50, 70, 90)
  image <- apply_transform(fit$posterior$transform, x)
  exact <- evaluate_mixtures(sample_prior_mixtures(4e4), pnorm, image)
  expect_means(evaluate_fit(prior, x, "cdf"), colMeans(exact), apply(exact, 2, sd) / 200)
  expect_output(print(prior), "the prior alone")
  reference <- draw_prior(build_reference_mixture_prior())
  expect_means(density_draws(reference, 0), dnorm(0, 0, sqrt(1.25)))
  expect_error(draw_prior(dirichlet_mixture()), "takes its scale from the data")
})

test_that("an improper prior that needs quadrature is refused without a search for its mode", {
  call_count <- 0
  density <- function(x, shape1, shape2) {
    call_count <<- call_count + 1
    if (call_count > 2e5) stop("The search is taking minutes.")
    dbeta(x, shape1, shape2)
  }
  family <- density_family(density, list(shape1 = c(0, Inf), shape2 = c(0, Inf)), c(0, 1))
  prior <- suppressWarnings(reference_prior(family, "shape1"))
  call_count <- 0
  expect_error(draw_prior(prior), "improper, so it has no draws")
  expect_lt(call_count, 5e4)
})
