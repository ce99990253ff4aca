hours <- withr::with_seed(1, rnorm(300, 23.9, 2) %% 24)
hour_grid <- 24 * ppoints(2000, 0.5)

evaluate_wrapped_normal <- function(x, mean = 23.9, sd = 2) {
  rowSums(dnorm(outer(x, 24 * -2:2, `+`), mean, sd))
}

compute_hour_error <- function(fit, density = evaluate_wrapped_normal(hour_grid)) {
  sqrt(24 * mean((sqrt(dpredictive(hour_grid, fit)) - sqrt(density))^2))
}

test_that("every prior gives a proper density that is continuous where it wraps", {
  for (prior in c(list(dirichlet_mixture()), list_default_priors())) {
    fit <- fit_with_seed(hours, prior, period = 24, control = sampler_control(draws = 400))
    density <- dpredictive(hour_grid, fit)
    expect_equal(24 * mean(density), 1, tolerance = 1e-3)
    expect_equal(density_draws(fit, 1e-9), density_draws(fit, 24 - 1e-9), tolerance = 1e-6)
    expect_equal(dpredictive(c(-21, 27, Inf, NA), fit), c(rep(dpredictive(3, fit), 2), 0, NA))
    expect_equal(ppredictive(c(-1, 0, 24, 25), fit), c(0, 0, 1, 1))
    expect_equal(ppredictive(6, fit), 6 * mean(density[1:500]), tolerance = 2e-3)
    expect_equal(ppredictive(6, fit, lower.tail = FALSE), 1 - ppredictive(6, fit))
    expect_equal(ppredictive(qpredictive(c(0.01, 0.5, 0.9), fit), fit), c(0.01, 0.5, 0.9))
    expect_lt(compute_hour_error(fit), 0.25)
  }
})

test_that("the summary is circular, and counts a mode at midnight once", {
  fit <- fit_with_seed(hours, period = 24, support = c(0, 24))
  features <- summary(fit)$features
  rownames(features) <- features$term
  expect_equal(features["modes", "estimate"], 1)
  centred <- (hours + 12) %% 24 + 12
  expected <- mean(centred) + c(0, -1.96, 1.96) * sd(centred) / sqrt(150)
  expect_lt(max(abs(unlist(features["mean", -1]) - expected)), 0.08)
  expect_gt(features["mean", "upper"], 24)
  expect_equal(features["median", "estimate"], median(centred), tolerance = 0.01)
  resultants <- 24 * drop(density_draws(fit, hour_grid) %*% exp(2i * pi * hour_grid / 24)) / 2000
  expect_equal(functional_draws(fit, "mean"), (Arg(resultants) * 12 / pi) %% 24, tolerance = 1e-3)
  sds <- sqrt(-2 * log(Mod(resultants))) * 12 / pi
  expect_equal(functional_draws(fit, "sd"), sds, tolerance = 1e-3)
  expect_output(print(summary(fit)), "Period: +24.*circular mean")
  withr::local_pdf(NULL)
  expect_equal(range(plot(fit, show_data = "histogram")$x), c(0, 24))
})

test_that("a narrow peak on the wrap point keeps its spread and its evidence", {
  x <- withr::with_seed(1, rnorm(200, 0, 1e-3))
  fit <- fit_with_seed(x, polya_tree(), period = 24)
  expect_equal(median(functional_draws(fit, "sd")) / sd(x), 1, tolerance = 0.05)
  expect_equal(log_evidence(fit), log_evidence(fit_with_seed(x, polya_tree())), tolerance = 1e-4)
})

test_that("a rotation of the data rotates the fit", {
  x <- withr::with_seed(2, c(rnorm(100, 3, 1), runif(150, 0, 24)))
  fit <- fit_with_seed(x, polya_tree(), period = 24)
  rotated <- fit_with_seed(x + 17.3, polya_tree(), period = 24)
  expect_equal(dpredictive(0:23 + 17.3, rotated), dpredictive(0:23, fit), tolerance = 1e-3)
  shifted <- fit_with_seed(x, polya_tree(), period = 24, support = c(-12, 12))
  expect_equal(dpredictive(0:23, shifted), dpredictive(0:23, fit), tolerance = 1e-3)
  expect_equal(ppredictive(-12, shifted), 0)
})

test_that("uniform data give an estimate with less error than two fitted harmonics", {
  fit <- fit_with_seed(withr::with_seed(1, runif(500, 0, 24)), period = 24)
  # The expected squared Hellinger error of k fitted parameters is k / 4n.
  expect_lt(compute_hour_error(fit, 1 / 24), sqrt(4 / (4 * 500)))
})

test_that("rounded values, arcs and atoms may lie on the wrap point", {
  rounded <- fit_with_seed(round(hours), period = 24)
  expect_lt(compute_hour_error(rounded), 0.1)
  with_atom <- fit_with_seed(c(hours, rep(c(0, 24), 50)), period = 24, atoms = 24)
  expect_equal(mean(parameter_draws(with_atom)[["atom at 0"]]), 0.25, tolerance = 0.02)
  expect_equal(median(functional_draws(with_atom, "median")), 0)
  lower <- 3 * round(hours / 3) - 1.5
  arcs <- fit_with_seed(interval_data(lower, lower + 3), period = 24)
  expect_lt(compute_hour_error(arcs), 0.1)
  skip_if_not_installed("loo")
  pointwise <- suppressWarnings(loo::loo(arcs))$pointwise[, "elpd_loo"]
  expected <- log(1 - diff(ppredictive(c(1.5, 22.5), arcs)))
  expect_equal(unname(pointwise[which(lower == 22.5)[1]]), expected, tolerance = 0.02)
})

test_that("a von Mises mean on the wrap point gets its whole posterior", {
  x <- withr::with_seed(1, rnorm(50, 0, 0.5))
  x <- x - Arg(mean(exp(1i * x)))
  density <- function(x, mu) exp(4 * cos(x - mu)) / (2 * pi * besselI(4, 0))
  family <- density_family(density, list(mu = c(0, 2 * pi)), c(0, 2 * pi))
  fit <- fit_with_seed(x, jeffreys_prior(family), period = 2 * pi)
  concentration <- 4 * sum(cos(x))
  expect_equal(diff(c(confint(fit))), 2 * 1.96 / sqrt(concentration), tolerance = 0.01)
  evidence <- log(besselI(concentration, 0)) - 50 * log(2 * pi * besselI(4, 0))
  expect_equal(c(log_evidence(fit)), evidence, tolerance = 1e-4)
})

test_that("a period may have units", {
  x <- as.difftime(hours * 3600, units = "secs")
  fit <- fit_with_seed(x, polya_tree(), period = as.difftime(1, units = "days"))
  expected <- dpredictive(3, fit_with_seed(hours, polya_tree(), period = 24))
  expect_equal(3600 * dpredictive(as.difftime(27, units = "hours"), fit), expected,
    tolerance = 1e-3
  )
  expect_error(bayes_density(x, period = 24), "seconds or hours")
})

test_that("arguments that contradict a period are errors", {
  expect_error(bayes_density(hours, period = -1), "`period` must be a positive number")
  expect_error(bayes_density(hours, period = 24, support = c(0, 12)), "not one `period`")
  expect_error(bayes_density(1:3, period = 24, discrete = TRUE), "discrete distribution")
  expect_error(bayes_density(3:5, period = 24, truncation = c(2, 6)), "`truncation` does not")
  expect_error(bayes_density(interval_data(1:3, Inf), period = 24), "3 intervals longer")
  expect_error(bayes_density(.Date(1:3), period = 7), "dates and times")
  expect_error(bayes_density(hours, jeffreys_prior("norm"), period = 24), "has the support")
})

test_that("the histogram of rounded angles has whole cells, wherever the grid starts", {
  for (offset in c(0, 0.5)) {
    fit <- fit_with_seed(0:11 + offset, weights = rep(20, 12), period = 12)
    bars <- build_plot_spec(fit, "density", 0.95, "none", "histogram", 0, NULL)$histogram
    expect_equal(bars$height[bars$height > 0], rep(1 / 12, sum(bars$height > 0)), tolerance = 1e-6)
  }
})
