test_that("the sampler is exact with delayed acceptance, which saves evaluations of the prior", {
  call_count <- 0
  categorical <- density_family(
    function(x, a, b, c, d) prop.table(exp(c(a, b, c, d, 0)))[x],
    list(a = real_line, b = real_line, c = real_line, d = real_line), c(1, 5), TRUE,
    information = function(theta) {
      call_count <<- call_count + 1
      p <- prop.table(exp(c(theta, 0)))[1:4]
      diag(p) - tcrossprod(p)
    }
  )
  counts <- c(3, 10, 6, 2, 8)
  fit <- fit_with_seed(1:5, jeffreys_prior(categorical), weights = counts)
  expect_means(density_draws(fit, 1:5), prop.table(counts + 0.5))
  sampling <- fit$posterior$sampling
  expect_lt(call_count, sampling$draw_count * sampling$thin)
})

test_that("a discontinuous posterior is sampled", {
  uniform <- density_family(
    \(x, upper) dunif(x, 0, upper), list(upper = half_line), \(upper) c(0, upper)
  )
  fit <- fit_with_seed(c(1, 3, 0.5, 2.2, 4), parameter_prior(uniform, function(upper) -log(upper)))
  expect_means(log(as.matrix(parameter_draws(fit))), log(4) + 1 / 5)
  # A uniform's mean is half its upper bound. The density's jump limits the quadrature's accuracy.
  expect_equal(functional_draws(fit, "mean"), parameter_draws(fit)$upper / 2, tolerance = 0.01)
})

# The logs of independent Gamma(2) and Gamma(5) variables.
gamma_shapes <- c(2, 5)
evaluate_log_gamma_target <- function(z) drop(z %*% gamma_shapes) - rowSums(exp(z))

# Without warm-up, the first round from a poor starting proposal cannot converge.
run_metropolis_from <- function(location, scale, ..., warmup = 0, log_correction = NULL) {
  target <- function(z) {
    evaluate_log_gamma_target(z) - if (is.null(log_correction)) 0 else log_correction(z)
  }
  mode <- list(
    location = location, covariance_factor = diag(scale, 2), value = target(rbind(location))
  )
  control <- sampler_control(warmup = warmup, thin = 1, ...)
  withr::with_seed(1, run_metropolis(target, mode, control, log_correction))
}

expect_extended_run <- function(result, chain_count = 4) {
  sampling <- result$sampling
  testthat::expect_gt(sampling$draw_count * sampling$thin, 1.4 * default_draw_count)
  testthat::expect_true(is_converged(sampling))
  testthat::expect_equal(sampling$chain_count, chain_count)
  testthat::expect_equal(dim(result$z), c(sampling$draw_count, 2))
  testthat::expect_equal(sampling$draw_count %% chain_count, 0)
  diagnostics <- cpp_diagnose_draws(result$z, chain_count)
  testthat::expect_equal(sampling$ess, min(diagnostics$ess))
  testthat::expect_equal(sampling$rhat, max(diagnostics$rhat))
  expect_means(result$z, digamma(gamma_shapes))
  expect_means(result$z^2, trigamma(gamma_shapes) + digamma(gamma_shapes)^2)
}

test_that("a run that is extended has the target's moments", {
  first_round <- run_metropolis_from(log(gamma_shapes), 0.5, draws = default_draw_count)
  expect_false(is_converged(first_round$sampling))
  expect_extended_run(run_metropolis_from(log(gamma_shapes), 0.5))
  expect_extended_run(run_metropolis_from(log(gamma_shapes), 0.5, chains = 8), 8)
})

test_that("an extended run keeps no draws from before the replicas were stationary", {
  # All replicas share the transient, so R-hat between chains of replicas cannot detect it.
  expect_extended_run(run_metropolis_from(c(-3, -3), 0.01))
  expect_extended_run(run_metropolis_from(c(-30, -30), 0.01, warmup = NULL))
})

test_that("a run with delayed acceptance is extended too", {
  result <- run_metropolis_from(log(gamma_shapes), 0.5, log_correction = \(z) z[, 1] / 2)
  expect_extended_run(result)
})

test_that("draws are ordered by chain, replica and step, and each round replaces the last", {
  withr::local_seed(1)
  mode <- list(location = c(0, 0), covariance_factor = diag(2), value = -2)
  # The mock returns a replica's index and the step's index as its draw.
  step_index <- 0
  advance_mock <- function(state, ...) {
    step_index <<- step_index + 1
    state$z <- cbind(seq_len(nrow(state$z)), step_index)
    state
  }
  build_sampler <- build_metropolis_sampler
  environment(build_sampler) <- rlang::env(advance_replicas = advance_mock)
  sampler <- build_sampler(evaluate_log_gamma_target, mode, 3, NULL)
  expect_layout <- function(chain_length) {
    z <- sampler$collect_draws()$z
    expect_equal(ceiling(z[, 1] / replicas_per_chain), rep(1:3, each = chain_length))
    expect_equal(order(z[, 1], z[, 2]), seq_len(nrow(z)))
    expect_equal(anyDuplicated(z), 0)
    z
  }
  sampler$advance_chains(0, 25, 1, identity)
  expect_layout(25)
  sampler$advance_chains(0, 13, 1, identity)
  expect_equal(range(expect_layout(13)[, 2]), 4:5)
})
