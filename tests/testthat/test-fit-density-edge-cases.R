test_that("the fit is equivariant under a shift and a scaling of the data", {
  skip_if_not_installed("posterior")
  withr::local_seed(1)
  points <- c(0.3, 1, 2.5)
  for (x in list(rgamma(80, 2), rgamma(3000, 2), round(rgamma(300, 2), 1))) {
    for (support in list(c(-Inf, Inf), c(0, Inf), c(0, 20))) {
      expected <- density_draws(fit_with_seed(x, support = support), points)
      for (affine in list(c(1e9, 1000), c(0, 1e-10), c(5, -1))) {
        apply_affine <- function(x) affine[1] + affine[2] * x
        fit <- fit_with_seed(apply_affine(x), support = sort(apply_affine(support)))
        draws <- abs(affine[2]) * density_draws(fit, apply_affine(points))
        if (affine[2] > 0) {
          expect_same_means(draws, expected)
        } else {
          # A reflection changes the edges of the bins.
          differences <- colMeans(draws) - colMeans(expected)
          expect_lt(max(abs(differences) / apply(expected, 2, sd)), 0.3)
        }
      }
    }
  }
})

test_that("a weight of two equals a repeated row, and of zero a missing one", {
  x <- withr::with_seed(2, rnorm(300))
  weights <- rep(c(2, 1, 0), 100)
  expect_identical(
    density_draws(fit_with_seed(x, weights = weights), -1:1),
    density_draws(fit_with_seed(rep(x, weights)), -1:1)
  )
})

test_that("every container of the same numbers gives the same fit", {
  x <- as.integer(faithful$waiting)
  sample_densities <- function(x, ...) density_draws(fit_with_seed(x, ...), 70)
  expected <- sample_densities(as.double(x))
  for (input in list(x, stats::setNames(x, x), ts(x), cbind(x), data.frame(x), I(x), array(x))) {
    expect_identical(sample_densities(input), expected)
  }
  weights <- c(NA, rep(1, 272), 9)
  expect_identical(sample_densities(c(NA, x, NaN), weights = weights, na.rm = TRUE), expected)
})

test_that("tied data give a smooth curve, and the rounding is stated", {
  skip_if_not_installed("MASS")
  expect_output(print(fit_with_seed(faithful$waiting)), "grid of 1, found from the ties")
  samples <- list(faithful$waiting, MASS::Cars93$Width, faithful$eruptions, log(faithful$waiting))
  modes <- vapply(samples, function(x) count_modes(predict(fit_with_seed(x))$estimate), 0)
  expect_equal(modes, c(2, 1, 2, 2))
})

test_that("heaped values make no peak narrower than their grid", {
  x <- rep(c(0:6 * 2, 13), 60)
  posterior <- fit_with_seed(x, dirichlet_mixture(base_mean = 6), rounding = 1)$posterior
  min_sd <- min(get_mixture_components(posterior$draws)$parameters[3, ])
  expect_equal(diff(invert_transform(posterior$transform, c(0, min_sd))), 0.35)
  expect_relative_error(dpredictive(2:8, fit_with_seed(x)), 1 / 16, 0.25)
  # The lower limit on the sd must not remove mass from a dominant rounding interval.
  fit <- fit_with_seed(c(-1, 0, 1), weights = c(20, 9960, 20))
  expect_equal(diff(ppredictive(c(-0.5, 0.5), fit)), 0.996, tolerance = 0.002)
})

test_that("ties taken as exact give a finite density", {
  fit <- fit_with_seed(faithful$waiting, rounding = 0, power = 1)
  expect_lt(max(predict(fit, 43:96)$upper), 0.2)
})

test_that("a sample with no interquartile range has the right mass at its tie", {
  x <- withr::with_seed(3, c(rep(5, 60), sample(1:9, 40, TRUE)))
  fit <- fit_with_seed(x)
  expect_equal(diff(ppredictive(c(4.5, 5.5), fit)), mean(x == 5), tolerance = 0.1)
  expect_true(all(is.finite(as.matrix(predict(fit)))))
})

test_that("outliers have positive density, and the bulk stays resolved", {
  withr::local_seed(4)
  for (outliers in list(10^(1:5), c(-1e12, 1e9), 1e200)) {
    fit <- fit_with_seed(c(rnorm(95), outliers))
    expect_equal(diff(ppredictive(c(-1, 1), fit)), 0.66, tolerance = 0.15)
    expect_true(all(dpredictive(outliers, fit) > 0))
  }
})

test_that("a value on a bound has a finite, positive density", {
  fit <- fit_with_seed(c(0.5, 1, 1.5, 2), support = c(0.1, 2))
  expect_gt(dpredictive(2, fit), 0.2)
  expect_lt(dpredictive(2, fit), 2)
  expect_equal(ppredictive(c(0.1, 2), fit), c(0, 1))
  expect_equal(ppredictive(0.5, fit_with_seed(0:1, support = 0:1)), 0.5, tolerance = 0.1)
})

test_that("a uniform sample has a constant density up to both bounds", {
  fit <- fit_with_seed(withr::with_seed(5, runif(1e4)), support = c(0, 1))
  expect_relative_error(dpredictive(c(0, 10^(-9:-1), 0.5, 1 - 10^(-1:-9), 1), fit), 1, 0.15)
  expect_equal(dpredictive(c(-1e-9, 1 + 1e-9), fit), c(0, 0))
})

test_that("a pole at a bound is estimated accurately", {
  fit <- fit_with_seed(withr::with_seed(6, rgamma(5000, 0.3)), support = c(0, Inf))
  expect_relative_error(dpredictive(10^(-6:0), fit), dgamma(10^(-6:0), 0.3), 0.2)
})

test_that("two distant clusters are both resolved", {
  fit <- fit_with_seed(withr::with_seed(7, c(rnorm(200), rnorm(200, 1000))))
  expect_relative_error(dpredictive(c(-1, 0, 1, 999, 1000, 1001), fit), dnorm(-1:1) / 2, 0.25)
  expect_true(all(predict(fit, c(100, 500, 900))$upper > 0))
  expect_gt(max(predict(fit)$estimate), 0.17)
})

test_that("two or three distinct values give a wide posterior", {
  for (x in list(c(1, 2), c(1, 2, 4), c(1, 1, 2, 2, 2))) {
    band <- predict(fit_with_seed(x), 1.5, type = "cdf")
    expect_gt(band$upper - band$lower, 0.5)
  }
})

test_that("a few skewed values give no spike at the value on their short side", {
  for (side in c(1, -1)) {
    fit <- fit_with_seed(side * c(3, 4, 26, 85), support = c(-Inf, Inf))
    expect_lt(abs(diff(ppredictive(side * c(2.9, 3.1), fit))), 0.01)
  }
})

test_that("skewed counts converge when their minimum is rare", {
  values <- c(0:8, 12, 16, 24, 26, 32, 52)
  x <- rep(values, c(5, 94, 6, 28, 8, 7, 16, 1, 18, 11, 10, 1, 1, 1, 2))
  fit <- fit_with_seed(x, rounding = 1, atoms = double())
  expect_gt(fit$posterior$sampling$ess, 400)
  expect_equal(diff(ppredictive(c(0.5, 1.5), fit)), mean(x == 1), tolerance = 0.05)
})

test_that("equal values under a given scale give a finite peak", {
  fit <- fit_with_seed(rep(3, 10), dirichlet_mixture(bandwidth = 1, base_mean = 0, base_sd = 3))
  expect_lte(max(density_draws(fit, 3)), dnorm(0, 0, 0.1))
  expect_equal(median(functional_draws(fit, "mode")), 3, tolerance = 0.05)
})

test_that("a fully specified prior needs no data, and is then returned", {
  skip_if_not_installed("posterior")
  control <- sampler_control(draws = 8000)
  fit <- fit_with_seed(numeric(), build_reference_mixture_prior(), control = control)
  expect_means(density_draws(fit, -1:2), dnorm(-1:2, 0, sqrt(1.25)))
  # One observation: the exact mean is an equal mixture of the prior's and the conjugate one.
  fit <- fit_with_seed(1, build_reference_mixture_prior(), power = 1, control = control)
  exact <- (dnorm(-1:2, 0, sqrt(1.25)) + dnorm(-1:2, 0.8, sqrt(0.45))) / 2
  expect_means(density_draws(fit, -1:2), exact)
})

test_that("intervals narrower than double precision give the fit of their points", {
  x <- withr::with_seed(1, rnorm(60))
  x[1:3] <- c(1e-40, 3e-40, -1e-200)
  fit_unrounded <- function(data) withr::with_seed(1, bayes_density(data, rounding = 0))
  degenerate_intervals <- interval_data(x, replace(x, 1:3, x[1:3] + 1e-45))
  expect_equal(
    dpredictive(-2:2, fit_unrounded(degenerate_intervals)), dpredictive(-2:2, fit_unrounded(x)),
    tolerance = 0.05
  )
})

test_that("a pole among the data is fitted, and is clipped in the plot", {
  withr::local_seed(1)
  x <- c(rnorm(900), sample(c(-1, 1), 100, TRUE) * exp(-runif(100, 60, 600)))
  fit <- suppressWarnings(bayes_density(x, control = sampler_control(draws = 200)))
  expect_equal(diff(ppredictive(c(-1e-6, 1e-6), fit)), 0.1, tolerance = 0.2)
  expect_equal(dpredictive(c(-1, 1), fit), 0.9 * dnorm(c(-1, 1)), tolerance = 0.2)
  expect_lt(build_plot_spec(fit, "density", 0.95, "pointwise", "auto", 0, NULL)$ylim[2], 20)
})
