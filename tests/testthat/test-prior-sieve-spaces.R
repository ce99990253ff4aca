build_unit_model <- function(sieve, x, truncation, power) {
  frame <- build_model_frame(x, support = 0:1, truncation = truncation)
  distinct <- aggregate_frame(frame, 1)
  observations <- build_observations(frame, distinct, detect_preprocessing(frame, distinct))
  compress <- function(x, weight) match_bin_moments(cpp_aggregate_ties(x, weight, 1))
  data <- build_series_data(new_uniform_centre(frame$domain), observations, power, compress)
  build_sieve_model(sieve, data)
}

test_that("the sampler and its evidence match the exact sum on an enumerable sieve", {
  sieve <- build_smooth_sieve(smooth_space(1, 1, c(1, 4)), 0.1)
  expect_true(is_enumerable(sieve))
  x <- withr::with_seed(1, rbeta(40, 2, 3))
  cases <- list(
    list(x = x), list(x = interval_data(x, ifelse(x > 0.5, 1, x)), truncation = c(0.02, 1))
  )
  for (case in cases) {
    model <- build_unit_model(sieve, case$x, case$truncation, power = 0.5)
    basis <- evaluate_legendre_polynomials(c(0.1, 0.5, 0.9), sieve$terms)
    evaluate_densities <- function(points) {
      tcrossprod(compute_sqrt_coefficients(sieve, points), basis)^2
    }
    log_likelihoods <- cpp_compute_sieve_log_likelihood(model, enumerate_sieve(sieve), 2, FALSE)
    sampled <- withr::with_seed(1, sample_sieve_level(model, sampler_control(draws = 8000)))
    expect_means(
      evaluate_densities(sampled$elements),
      drop(prop.table(exp(log_likelihoods)) %*% evaluate_densities(enumerate_sieve(sieve)))
    )
    expect_lt(
      abs(compute_log_sum_exp(sampled$log_weights) - log(mean(exp(log_likelihoods)))),
      4 * sampled$se
    )
  }
})

test_that("the sampler mixes along the likelihood ridge of truncated data", {
  sieve <- list(
    terms = 5, step = 0.03, block_sizes = c(1L, 1L, 2L, 1L), block_radii = c(12, 12, 14, 5)
  )
  x <- withr::with_seed(1, rbeta(4000, 1.5, 1.5))
  model <- build_unit_model(sieve, x[x > 0.3], c(0.3, 1), power = 1)
  elements <- enumerate_sieve(sieve)
  log_likelihoods <- cpp_compute_sieve_log_likelihood(model, elements, 2, FALSE)
  sampled <- withr::with_seed(1, sample_sieve_level(model, sampler_control(draws = 4000)))
  expect_means(
    sampled$elements, drop(exp(log_likelihoods - compute_log_sum_exp(log_likelihoods)) %*% elements)
  )
  expect_lt(sampled$se, 0.05)
  log_evidence <- compute_log_sum_exp(log_likelihoods) - log(length(log_likelihoods))
  expect_lt(abs(compute_log_sum_exp(sampled$log_weights) - log_evidence), 0.2)
})

test_that("a hierarchy's levels get the same probabilities from any seed", {
  x <- withr::with_seed(1, rbeta(2000, c(2, 9, 9), c(6, 5, 5)))
  prior <- hierarchical_prior(smooth_space(2, 1, c(5, 40, 400)), eps = 2^-(2:4))
  probabilities <- vapply(1:3, function(seed) {
    fit <- withr::with_seed(seed, bayes_density(x[x > 0.1], prior, truncation = c(0.1, 1)))
    fit$posterior$level_probabilities
  }, double(3))
  expect_lt(max(apply(log(probabilities), 1, sd)), 0.15)
})

test_that("the error decreases with n, for a true density that is on no sieve", {
  truth <- function(x) exp(sinpi(2 * x)) / besselI(1, 0)
  sample_truth <- function(n) {
    x <- runif(3 * n + 100)
    x[runif(length(x)) < exp(sinpi(2 * x) - 1)][seq_len(n)]
  }
  space <- smooth_space(2, 1, c(4, 30, 200))
  for (prior in list(sieve_prior(space), hierarchical_prior(space))) {
    errors <- withr::with_seed(
      1,
      vapply(
        c(100, 1e4), \(n) hellinger_distance(bayes_density(sample_truth(n), prior), truth, 0:1), 0
      )
    )
    expect_lt(errors[2], min(errors[1] / 3, 0.05))
  }
})

test_that("a hierarchy warns when the evidence of its levels is imprecise", {
  prior <- hierarchical_prior(smooth_space(1, 1, c(3, 30)), eps = c(0.05, 0.04))
  control <- sampler_control(draws = 8, thin = 1, warmup = 0)
  expect_warning(
    expect_warning(
      fit_with_seed(qbeta(ppoints(300), 2, 5), prior, control = control),
      "a log evidence has an error of", class = "bayesieve_unconverged"
    ),
    "chains have not converged"
  )
})

test_that("a hierarchy warns when its next level needs too many terms", {
  prior <- hierarchical_prior(smooth_space(1, 0.5, c(1, 2)), eps = polynomial_sequence(0.5, -20))
  expect_warning(fit <- fit_on_unit_interval(prior), "would need more than 256 terms")
  expect_equal(summary(fit)$levels$prior, 1)
})
