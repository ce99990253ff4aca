test_that("moments match the mixture's closed forms", {
  clusters <- fit_with_seed(withr::with_seed(1, c(rnorm(200), rnorm(100, 1000))))
  for (fit in list(get_scenario_fits()$plain, clusters)) {
    components <- get_mixture_components(fit$posterior$draws)
    affine <- fit$posterior$transform$steps[[1]]$arguments
    parameters <- components$parameters
    sum_by_draw <- function(values) as.vector(rowsum(parameters[1, ] * values, components$draw))
    mean <- sum_by_draw(parameters[2, ])
    sd <- sqrt(sum_by_draw(parameters[2, ]^2 + parameters[3, ]^2) - mean^2)
    expected_mean <- affine$location + affine$scale * mean
    expect_relative_error(functional_draws(fit, "mean"), expected_mean, 1e-3)
    expect_relative_error(functional_draws(fit, "sd"), affine$scale * sd, 1e-3)
  }
})

test_that("each functional of a draw matches integrate() or optimize()", {
  scenarios <- c("plain", "logarithm", "upper_bound", "interval", "truncated")
  for (fit in get_scenario_fits()[scenarios]) {
    draw <- average_fit(fit, 11)
    knots <- qpredictive(pnorm(seq(-7, 7, by = 0.5)), draw)
    integrate_piecewise <- function(f) {
      sum(mapply(function(from, to) integrate(f, from, to)$value, head(knots, -1), knots[-1]))
    }
    get_functional <- function(name) functional_draws(fit, name)[11]
    mean <- integrate_piecewise(\(x) x * dpredictive(x, draw))
    expect_equal(get_functional("mean"), mean, tolerance = 1e-3)
    entropy <- -integrate_piecewise(\(x) dpredictive(x, draw) * dpredictive(x, draw, log = TRUE))
    expect_lt(abs(get_functional("entropy") - entropy), 1e-3)
    expect_equal(ppredictive(get_functional("median"), draw), 0.5)
    max_density <- max(dpredictive(qpredictive(ppoints(1500), draw), draw))
    expect_gt(dpredictive(get_functional("mode"), draw), 0.999 * max_density)
  }
})

test_that("peaks are counted by their mass", {
  x <- seq(-6, 14, by = 0.02)
  evaluate_trimodal <- function(minor_mass) {
    (1 - minor_mass) * (dnorm(x) + dnorm(x, 4)) / 2 + minor_mass * dnorm(x, 10, 0.2)
  }
  heights <- rbind(dnorm(x, 0.313), dexp(x + 6), evaluate_trimodal(0.004), evaluate_trimodal(0.006))
  peaks <- cpp_find_peaks(heights, x, 0.005)
  expect_equal(peaks[, 2], c(1, 1, 2, 3))
  expect_equal(peaks[1:2, 1], c(0.313, -6))
  expect_equal(median(functional_draws(get_scenario_fits()$plain, "modes")), 2)
})

test_that("a moment that does not exist is NA", {
  fit <- fit_with_seed(withr::with_seed(2, rt(3000, 0.7)))
  expect_warning(expect_true(all(is.na(functional_draws(fit, "mean")))), "The result is `NA`")
  expect_output(print(summary(fit)), "mean may not exist")
  # The tail index, which decides this, is the log-log slope of the survival function.
  slopes <- log10(evaluate_fit(fit, 1e60, "survival") / evaluate_fit(fit, 1e61, "survival"))
  expect_equal(median(slopes / compute_tail_indices(fit$posterior)), 1, tolerance = 0.05)
  fit <- fit_with_seed(withr::with_seed(2, rt(3000, 8)))
  sds <- suppressWarnings(functional_draws(fit, "sd"), classes = "bayesieve_undefined")
  expect_equal(median(sds, na.rm = TRUE), sqrt(8 / 6), tolerance = 0.05)
})

test_that("a user's function gets each drawn distribution", {
  fit <- get_scenario_fits()$interval
  expect_equal(functional_draws(fit, function(dist) dist$d(0.3)), density_draws(fit, 0.3)[, 1])
  expect_equal(functional_draws(fit, function(dist) dist$p(dist$q(0.2)))[1:5], rep(0.2, 5))
  expect_error(functional_draws(fit, function(dist) "text"), "must return numbers")
  expect_error(functional_draws(fit, function(dist) stop("my own error")), "my own error")
  expect_error(functional_draws(fit, "variance"), "`what` must be one of")
})

test_that("a simultaneous band covers new curves at its level", {
  withr::local_seed(3)
  sample_walks <- function(count) t(apply(matrix(rnorm(60 * count), 60), 2, cumsum))
  # Independent points are too rough for 400 draws' order statistics.
  sample_noise <- function(count) matrix(rexp(300 * count), count)
  cases <- list(
    list(sample_curves = sample_walks, draw_count = 4000),
    list(sample_curves = sample_noise, draw_count = 400)
  )
  for (case in cases) {
    draws <- case$sample_curves(case$draw_count)
    rank <- quantile(cpp_compute_envelope_ranks(draws), 0.9, type = 1)
    band <- cpp_compute_band(draws, rank, TRUE)
    new_curves <- t(case$sample_curves(4000))
    is_covered <- colSums(new_curves < band[, 1] | new_curves > band[, 2]) == 0
    expect_equal(mean(is_covered), 0.9, tolerance = 0.04)
  }
})
