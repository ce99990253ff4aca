test_that("the seed fixes the result, whatever the threads or the order of the data", {
  x <- withr::with_seed(1, rexp(3000))
  sample_densities <- function(x, threads, seed = 1) {
    density_draws(fit_with_seed(x, control = sampler_control(threads = threads), seed = seed), 1:3)
  }
  expect_identical(sample_densities(x, 1), sample_densities(x, 2))
  expect_identical(sample_densities(rev(x), 2), sample_densities(x, 2))
  expect_false(identical(sample_densities(x, 2, seed = 2), sample_densities(x, 2)))
})

test_that("the diagnostics match the posterior package's", {
  skip_if_not_installed("posterior")
  x <- c(-1.1, -0.9, -0.2, 0.5, 0.55, 0.7, 0.9, 2.4)
  at <- estimate_quantiles(build_test_terms(x)$observed, 1:9 / 10)
  for (draws in c(404, 1000)) {
    control <- sampler_control(draws = draws, thin = 1)
    posterior <- withr::with_seed(1, sample_unscaled_mixture(build_test_terms(x), 1, control))
    values <- evaluate_draws(posterior, at, "density")
    diagnose_points <- function(diagnose) apply(values, 2, \(x) diagnose(matrix(x, ncol = 4)))
    expect_equal(posterior$sampling$ess, min(diagnose_points(posterior::ess_bulk)))
    expect_equal(posterior$sampling$rhat, max(diagnose_points(posterior::rhat)), tolerance = 1e-6)
  }
})

test_that("by default sampling continues until it has converged", {
  x <- withr::with_seed(1, c(rnorm(7500), rnorm(2500, 1.5, 0.33), rexp(5000)))
  fit <- expect_silent(fit_with_seed(x, control = sampler_control(thin = 1)))
  sampling <- fit$posterior$sampling
  expect_gte(sampling$ess, 400)
  expect_lte(sampling$rhat, 1.01)
  expect_gt(sampling$thin * sampling$draw_count, 1000)
  expect_equal(nrow(density_draws(fit, 0)), sampling$draw_count)
  expect_lte(sampling$draw_count, 2000)
})

test_that("a run that is too short warns, with advice", {
  control <- sampler_control(chains = 3, draws = 59, thin = 1)
  expect_warning(fit <- fit_with_seed(precip, control = control), "not converged.*thin = 8")
  expect_equal(nrow(density_draws(fit, 30)), 60)
})

test_that("a long run reports its progress, and can be stopped", {
  model <- build_unscaled_mixture_model(build_test_terms(reference_data), 1)
  chains <- create_mixture_chains(model, c(1, 2))
  stop_at_first_report <- function(fraction) stop("in progress: ", fraction >= 0 && fraction < 1)
  expect_error(cpp_run_chains(chains, 1e12, 0, 1, 2, stop_at_first_report), "in progress: TRUE")
})

test_that("the progress bar does not change the draws", {
  sample_densities <- function(progress) {
    control <- sampler_control(draws = 8000, progress = progress)
    density_draws(suppressMessages(fit_with_seed(precip, control = control)), 30)
  }
  expect_identical(sample_densities(TRUE), sample_densities(FALSE))
})

# Runs a mock sampler whose draws are their own iteration numbers. Round i reports `rhats[i]`, and
# the last value repeats. The result also has the arguments of each call to advance_chains().
run_mock_sampler <- function(rhats, control = sampler_control(thin = 1), ess = 1000) {
  rounds <- NULL
  draws <- double()
  iteration <- 0
  sampler <- list(
    advance_chains = function(warmup, chain_length, thin, report) {
      rounds <<- rbind(rounds, data.frame(warmup, chain_length, thin))
      draws <<- c(draws, iteration + warmup + thin * seq_len(chain_length))
      iteration <<- max(draws)
    },
    diagnose_chains = function() list(ess = ess, rhat = rhats[min(nrow(rounds), length(rhats))]),
    retain_draws = function(positions) draws <<- draws[positions],
    collect_draws = function() draws,
    default_warmup = 100, can_extend = TRUE
  )
  result <- run_until_converged(sampler, control)
  c(result, list(rounds = rounds))
}

test_that("a run stops after one round if it has converged, or if `draws` is given", {
  expect_equal(run_mock_sampler(1)$draws, 100 + 1:250)
  result <- run_mock_sampler(2, sampler_control(draws = 40, warmup = 7, thin = 2))
  expect_equal(result$draws, 7 + 2 * 1:10)
})

test_that("an unconverged run is first extended to twice its length", {
  result <- run_mock_sampler(c(1.05, 1.05, 1))
  expect_equal(result$rounds$chain_length, c(250, 125, 125))
  expect_equal(result$draws, 100 + 1:500)
  expect_equal(result$sampling, list(
    type = "mcmc", chain_count = 4, draw_count = 2000, warmup = 100, thin = 1, ess = 1000, rhat = 1
  ))
})

test_that("a run of maximum length doubles its thinning, and keeps evenly spaced draws", {
  result <- run_mock_sampler(c(1.05, 1.05, 1.05, 1))
  expect_equal(result$draws, 100 + 2 * 1:375)
  expect_equal(result$sampling[c("draw_count", "thin")], list(draw_count = 1500, thin = 2))
})

test_that("a run with a large or undefined R-hat discards its draws, and warms up again", {
  for (rhat in c(1.5, NaN)) {
    result <- run_mock_sampler(c(rhat, rhat, rhat, 1))
    expect_equal(result$draws, 100 + 500 + 250 + 2 * 1:250)
    expect_equal(result$sampling[c("draw_count", "warmup")], list(draw_count = 1000, warmup = 350))
  }
})

test_that("a run that never converges stops at 32 times the initial thinning", {
  result <- run_mock_sampler(1, sampler_control(thin = 3), ess = c(1000, 50))
  expect_equal(unique(result$rounds$thin), 3 * 2^(0:5))
  expect_equal(result$draws, 100 + 96 * 1:500)
  expect_warning(warn_if_unconverged(result$sampling, NULL), "bulk ESS is 50.*thin = 768")
})
