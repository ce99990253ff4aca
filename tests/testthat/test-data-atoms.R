zero_inflated <- withr::with_seed(1, c(rep(0, 800), rgamma(200, 2)))

list_atoms <- function(x, ...) build_test_observations(x, ...)$atoms$value

test_that("an atom gets its Beta posterior, and the continuous part is fitted separately", {
  skip_if_not_installed("posterior")
  fit <- fit_with_seed(zero_inflated, support = c(0, Inf))
  expect_output(print(fit), "Atom: +at 0, with probability 0.*95% interval")
  expect_gt(ks.test(fit$atoms$probability[, 1], pbeta, 400.5, 100.5)$p.value, 0.01)
  continuous_fit <- fit_with_seed(zero_inflated[-(1:800)], support = c(0, Inf))
  expected <- density_draws(continuous_fit, 1:3) * fit$atoms$continuous_probability
  expect_equal(density_draws(fit, 1:3), expected)
})

test_that("every method accounts for the atoms", {
  x <- withr::with_seed(2, c(rep(c(-1, 0.5), c(60, 40)), rnorm(100)))
  fit <- fit_with_seed(x)
  point_masses <- ppredictive(c(-1, 0.5), fit) - ppredictive(c(-1, 0.5) - 1e-9, fit)
  expect_equal(point_masses, c(30.5, 20.5) / 101.5, tolerance = 0.02)
  expect_equal(ppredictive(-1, fit) + ppredictive(-1, fit, lower.tail = FALSE), 1)
  p <- c(0.02, 0.2, 0.45, 0.75, 0.95)
  quantiles <- qpredictive(p, fit)
  expect_equal(quantiles[c(2, 4)], c(-1, 0.5))
  expect_equal(ppredictive(quantiles, fit)[-c(2, 4)], p[-c(2, 4)], tolerance = 1e-6)
  expect_equal(qpredictive(c(0, 1, NA), fit), c(-Inf, Inf, NA))
  quantile_draws <- evaluate_fit(fit, p, "quantile")
  for (draw in c(1, 500)) {
    expect_equal(quantile_draws[draw, ], qpredictive(p, average_fit(fit, draw)), tolerance = 1e-3)
  }
  values <- withr::with_seed(3, rpredictive(2e4, fit))
  expect_equal(mean(values == -1), point_masses[1], tolerance = 0.05)
  expect_equal(mean(functional_draws(fit, "mean")), mean(x), tolerance = 0.15)
  expect_equal(median(functional_draws(fit, "mode")), -1)
  expect_warning(expect_true(all(is.na(functional_draws(fit, "entropy")))), "has atoms")
  expect_equal(build_plot_spec(fit, "density", 0.95, "none", "auto", 0, NULL)$atoms$x, c(-1, 0.5))
})

test_that("atoms are distinguished from rounding", {
  withr::local_seed(4)
  expect_equal(list_atoms(round(zero_inflated, 1)), 0)
  expect_equal(list_atoms(c(rep(0:1, c(5, 9)), runif(40))), 0:1)
  expect_equal(list_atoms(1e9 + 1000 * zero_inflated), 1e9)
  binned <- interval_data(c(0, 0, 5, 9), c(0, 5, 9, Inf))
  expect_equal(list_atoms(binned, weights = c(70, 9, 8, 7)), 0)
  expect_length(list_atoms(zero_inflated, atoms = numeric()), 0)
  for (x in c(faithful, list(precip, rpois(1e4, 0.7), c(3, 3, 3, 3, 1, 2, 5, 6, 8)))) {
    expect_length(list_atoms(x), 0)
  }
})

test_that("an atom's probability accounts for the truncated mass", {
  x <- withr::with_seed(5, c(rep(1, 500), rnorm(1500)))
  fit <- fit_with_seed(x[x > -1], truncation = c(-1, Inf))
  observable_mass <- 1 - evaluate_fit(fit, -1, "cdf")
  expect_equal(mean(fit$atoms$probability / observable_mass), 500 / sum(x > -1), tolerance = 0.01)
})

test_that("given atoms are checked", {
  expect_equal(list_atoms(precip, atoms = c(100, 7)), c(7, 100))
  expect_error(bayes_density(precip, support = c(0, Inf), atoms = -1), "could be observed")
})

test_that("data that consist of atoms get an error that says so", {
  expect_error(bayes_density(rep(7, 50), atoms = 7), "All 50 values of `x` are atoms")
})

test_that("a large survey weight neither creates nor masks an atom", {
  withr::local_seed(1)
  weights <- rlnorm(5000, -0.5)
  x <- rexp(5000)
  expect_length(list_atoms(x, weights), 0)
  expect_identical(list_atoms(replace(x, 1:100, 0), 2 * weights), 0)
  expect_length(list_atoms(c(0, x), c(800.5, weights)), 0)
  expect_identical(list_atoms(c(0, x), c(800, rep(1, 5000))), 0)
})

test_that("ties beside two other values are an atom", {
  fit <- fit_with_seed(c(rep(0, 8), 3.21, 250.7))
  expect_equal(fit$atoms$value, 0)
  expect_equal(fit$preprocessing$rounding$width, 0)
})

test_that("a detection limit among heaps is an atom, and equally frequent doses are not", {
  skip_if_not_installed("MASS")
  expect_equal(list_atoms(MASS::gilgais$c00), 20)
  expect_length(list_atoms(DNase$conc), 0)
})

test_that("a floor and a ceiling among heaps are both atoms", {
  weeks <- 0:52
  counts <- withr::with_seed(1, rpois(53, 600 + 900 * (weeks %% 2 == 0) + 2500 * (weeks %% 4 == 0)))
  counts[c(1, 53)] <- c(120000, 48000)
  expect_equal(list_atoms(weeks, counts), c(0, 52))
})
