skip_if_not_installed("posterior")

reference_points <- c(-3, -2, -1, 0, 0.5, 1.5, 2.5)

sample_reference_densities <- function(power) {
  control <- sampler_control(draws = 40000, thin = 2)
  fit <- fit_with_seed(reference_data, build_reference_mixture_prior(), power, control = control)
  density_draws(fit, reference_points)
}

test_that("power one matches the sum over all 52 partitions", {
  expect_means(sample_reference_densities(1), c(
    0.0022460644, 0.0493393997, 0.2798163466, 0.2660275517, 0.2516304504, 0.2334154901, 0.033291385
  ))
})

test_that("power one half tempers the mixture, and not each kernel", {
  draws <- sample_reference_densities(0.5)
  expect_means(
    draws, c(0.003636933, 0.0543957, 0.256502, 0.3057803, 0.2924384, 0.1998775, 0.03143396),
    c(1.1e-05, 6.4e-05, 0.00015, 0.00014, 0.00015, 0.00014, 5.1e-05)
  )
  kernel_power <- c(0.0025849, 0.0436762, 0.2343214, 0.3491690, 0.3364961, 0.1824853, 0.0248260)
  widened_kernel <- c(0.0069100, 0.0638352, 0.2234903, 0.3278968, 0.3158269, 0.1821837, 0.0421933)
  expect_gt(compute_max_z_score(draws, kernel_power), 20)
  expect_gt(compute_max_z_score(draws, widened_kernel), 20)
})

for (type in c("location_scale", "location")) {
  test_that(paste("with hyperpriors, the", type, "type matches importance sampling"), {
    withr::local_seed(2)
    size_factor <- if (should_run_long_tests()) 10 else 1
    mixtures <- sample_prior_mixtures(4e4 * size_factor, type, component_count = 20)
    statistics <- compute_prior_statistics(mixtures)
    control <- sampler_control(draws = 12000 * size_factor)
    points <- build_test_terms(c(-1.1, -0.9, -0.2, 0.5, 0.55, 0.7, 0.9, 2.4))
    # Small weights keep importance sampling accurate for a binned sample.
    binned <- build_test_terms(rnorm(400, 0.2, 0.6), rep(0.025, 400), max_bin_fraction = 1 / 6)
    bins <- binned$observed
    expect_gt(sum(bins$weight[bins$lower < bins$upper]), 8)
    # A small sample seldom gets the block move, so one case has it at every step.
    cases <- list(
      list(power = 0.25, settings = list()), list(power = 0.5, settings = list(block_rate = 1))
    )
    for (terms in list(points, binned)) {
      log_likelihoods <- compute_mixture_log_likelihoods(mixtures, terms$observed)
      for (case in cases) {
        exact <- compute_importance_means(statistics, case$power * log_likelihoods)
        posterior <- sample_unscaled_mixture(terms, case$power, control, type, case$settings)
        expect_means(compute_posterior_statistics(posterior), exact$mean, exact$se)
      }
    }
  })
}

for (n in c(12, 3000)) {
  test_that(paste("ranks of the truth are uniform at n =", n), {
    withr::local_seed(n)
    trial_count <- if (should_run_long_tests()) 2000 else 120
    mixtures <- sample_prior_mixtures(trial_count)
    truths <- compute_prior_statistics(mixtures)
    control <- sampler_control(chains = 2, draws = 100, thin = 12, warmup = 400)
    ranks <- vapply(seq_len(trial_count), function(i) {
      labels <- sample.int(ncol(mixtures$weight), n, TRUE, mixtures$weight[i, ])
      x <- rnorm(n, mixtures$mean[i, labels], mixtures$sd[i, labels])
      posterior <- sample_unscaled_mixture(build_test_terms(x), 1, control)
      draws <- compute_posterior_statistics(posterior)
      (colSums(sweep(draws, 2, truths[i, ], "<")) + runif(ncol(draws))) / (nrow(draws) + 1)
    }, numeric(ncol(truths)))
    # The first two moments of the ranks show a shift, and a wrong spread.
    expect_lt(max(abs(rowMeans(ranks) - 1 / 2)) / sqrt(1 / 12 / trial_count), 3.7)
    expect_lt(max(abs(rowMeans((ranks - 1 / 2)^2) - 1 / 12)) / sqrt(1 / 180 / trial_count), 3.7)
  })
}

test_that("the floor on the weights does not matter, even at an isolated observation", {
  withr::local_seed(3)
  terms <- build_test_terms(c(-0.4, -0.1, 0, 0.2, 0.3, 6))
  control <- sampler_control(draws = 20000)
  sample_statistics <- function(settings) {
    posterior <- sample_unscaled_mixture(terms, 0.5, control, settings = settings)
    cbind(compute_posterior_statistics(posterior), evaluate_draws(posterior, 6, "density"))
  }
  expect_same_means(sample_statistics(list()), sample_statistics(list(log_weight_floor = -40)))
})

test_that("the number of components grows with the concentration", {
  prior <- dirichlet_mixture("location", 40, bandwidth = 1, base_mean = 0, base_sd = 1)
  fit <- fit_with_seed(numeric(), prior)
  components <- get_mixture_components(fit$posterior$draws)
  # Two draws from a Dirichlet process tie with probability 1 / (1 + concentration).
  expect_means(rowsum(components$parameters[1, ]^2, components$draw), 1 / 41)
})

test_that("a mixture truncated at a bound has the posterior that quadrature gives", {
  x <- c(0.1, 0.3, 0.35, 1.2)
  prior <- dirichlet_mixture("location", 1e-6, bandwidth = 0.8, base_mean = 0.5, base_sd = 1)
  fit <- fit_with_seed(x, prior, 0.5, support = c(0, Inf), control = sampler_control(draws = 8000))
  # With so small a concentration there is one component.
  mean <- seq(-8, 8, by = 0.01)
  evaluate_kernel <- function(at) dnorm(at, mean, 0.8) / pnorm(mean / 0.8)
  weights <- dnorm(mean, 0.5) * sqrt(Reduce(`*`, lapply(x, evaluate_kernel)))
  exact <- vapply(c(0, 1, 2), function(at) weighted.mean(evaluate_kernel(at), weights), 0)
  expect_means(density_draws(fit, c(0, 1, 2)), exact)
})

test_that("binning moves the posterior by a small part of its sd", {
  withr::local_seed(4)
  x <- c(rnorm(1300), rnorm(180, 1, 0.03), rt(20, 1))
  at <- c(-4, -2, 0, 0.9, 0.97, 1, 1.05, 2.5)
  sample_densities <- function(terms) {
    posterior <- sample_unscaled_mixture(terms, 1, sampler_control(draws = 4000))
    evaluate_draws(posterior, at, "density")
  }
  bins <- build_test_terms(x)
  expect_lt(nrow(bins$observed), 200)
  binned <- sample_densities(bins)
  exact <- sample_densities(build_test_terms(x, max_bin_fraction = 0))
  posterior_sd <- apply(exact, 2, sd)
  expect_lt(max(abs(colMeans(binned) - colMeans(exact)) / posterior_sd), 0.3)
  # At -4 the ESS is about 130, so the IQRs of two runs on the same terms differ by more than this.
  expect_relative_error(apply(binned[, -1], 2, IQR), apply(exact[, -1], 2, IQR), 0.15)
})

test_that("many separate peaks have the posterior that each would have alone", {
  peak <- withr::with_seed(1, sample(25, 2e4, TRUE))
  x <- withr::with_seed(2, rnorm(2e4, peak - 13, 0.02))
  fit <- fit_with_seed(x, power = 1)
  expect_gt(nrow(fit$posterior$model$data$terms), 400)
  edges <- c(-0.5, 0.5, 1.5)
  masses <- t(diff(t(evaluate_fit(fit, edges, "cdf"))))
  proportions <- tabulate(peak)[13:14] / 2e4
  expect_relative_error(colMeans(masses), proportions, 0.01)
  expect_relative_error(apply(masses, 2, sd), sqrt(proportions * (1 - proportions) / 2e4), 0.12)
  # The same terms give the same posterior without the limit on z-scores.
  model <- fit$posterior$model
  model$data$max_z_score <- NULL
  model$transform <- fit$posterior$transform
  whole <- withr::with_seed(1, sample_mixture(model, sampler_control(draws = 400), NULL))
  points <- c(0, 0.03, 1, 5.05)
  expect_same_means(density_draws(fit, points), evaluate_draws(whole, points, "density"))
})
