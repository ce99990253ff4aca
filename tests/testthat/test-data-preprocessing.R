# Rounds each value to one of the grid `widths`, chosen with the given `probabilities`.
round_to_random_grid <- function(x, widths, probabilities) {
  width <- sample(widths, length(x), replace = TRUE, prob = probabilities)
  ifelse(width == 0, x, width * round(x / width))
}

sample_heaped_ages <- function(n) {
  withr::with_seed(n, round_to_random_grid(rgamma(n, 6, 1 / 6), c(1, 5, 10), c(5, 3, 2)))
}

sample_ratios <- function(n) {
  trials <- sample(5:40, n, replace = TRUE)
  rbinom(n, trials, 0.4) / trials
}

convert_to_float <- function(x) readBin(writeBin(x, raw(), size = 4), "double", length(x), size = 4)

evaluate_age_density <- function(x) dgamma(x, 6, 1 / 6)

get_preprocessing <- function(x, ...) {
  frame <- build_model_frame(x, ...)
  detect_preprocessing(frame, aggregate_frame(frame, 1))
}

get_band_width <- function(fit, at) with(predict(fit, at, "cdf"), upper - lower)

test_that("coarse grids and their probabilities are recovered, in any units and from a table", {
  x <- sample_heaped_ages(2e4)
  grids <- get_preprocessing(x)$grids
  expect_equal(grids$width, c(5, 10))
  expect_equal(grids$origin %% grids$width, c(0, 0))
  expect_lt(max(abs(grids$probability - c(0.3, 0.2))), 0.02)
  for (unit in list(c(1e9, 1000), c(0, 1e-10), c(-3, 1 / 12))) {
    rescaled <- get_preprocessing(unit[1] + unit[2] * x)$grids
    expect_equal(rescaled$width / unit[2], grids$width)
    expect_equal(rescaled$probability, grids$probability)
  }
  expect_equal(get_preprocessing(sort(unique(x)), weights = c(table(x)))$grids, grids)
})

test_that("dividing values among grids conserves each one's weight, however far out it is", {
  x <- c(sample_heaped_ages(2000), -1e200, 99999, 1e200)
  intervals <- build_finest_intervals(build_test_observations(x))
  expect_equal(sum_by_group(intervals$weight, compute_midpoints(intervals)), c(unname(table(x))))
})

test_that("heaped values give the density from before they were recorded", {
  for (n in c(500, 1e5)) {
    fit <- fit_with_seed(sample_heaped_ages(n), support = c(0, Inf))
    expect_output(print(fit), "to grids of 1.* 5")
    expect_lt(hellinger_distance(fit, evaluate_age_density, c(0, Inf)), 0.01 + 1.5 / sqrt(n))
    expect_equal(count_modes(dpredictive(2:240 / 2, fit)), 1)
  }
})

test_that("the other priors are about as accurate as the true density in bins of width ten", {
  at <- ppoints(3000, 0.5) * 150
  binned <- (pgamma(round(at, -1) + 5, 6, 1 / 6) - pgamma(round(at, -1) - 5, 6, 1 / 6)) / 10
  compute_distance <- function(density) {
    sqrt(sum((sqrt(density) - sqrt(evaluate_age_density(at)))^2) / 20)
  }
  for (prior in list_default_priors()) {
    fit <- fit_with_seed(sample_heaped_ages(1e4), prior, support = c(0, Inf))
    expect_lt(compute_distance(dpredictive(at, fit)), 1.2 * compute_distance(binned))
  }
})

test_that("two precisions of one density give that density, under every prior", {
  withr::local_seed(1)
  for (fine_width in c(0.001, 0)) {
    x <- round_to_random_grid(rnorm(1000, 5), c(1, fine_width), c(1, 1))
    for (prior in c(list(dirichlet_mixture(), jeffreys_prior("norm")), list_default_priors())) {
      fit <- bayes_density(x, prior)
      expect_length(fit$atoms$value, 0)
      # A histogram's bins are about 0.05 wide here, so the density is averaged over a few.
      expect_lt(abs(mean(dpredictive(5 + -2:2 / 20, fit)) - dnorm(0)), 0.05)
    }
  }
})

test_that("a family's sd is not inflated by the coarse grid", {
  x <- withr::with_seed(1, round_to_random_grid(rnorm(2e5), c(1, 0.001), c(1, 1)))
  expect_gt(sd(x), 1.015)
  expect_lt(abs(coef(fit_with_seed(x, jeffreys_prior("norm")))[["sd"]] - 1), 0.005)
})

test_that("a rounding that is given keeps the heaps as peaks", {
  fit <- fit_with_seed(sample_heaped_ages(500), rounding = 1)
  expect_gt(dpredictive(30, fit), 3 * dpredictive(32, fit))
})

test_that("heaps are not atoms, but zeros among them are", {
  withr::local_seed(1)
  widths <- c(1, 100, 1000, 5000, 1e4)
  incomes <- round_to_random_grid(rlnorm(5000, 10.5, 0.7), widths, c(2, 2, 3, 2, 1))
  fit <- bayes_density(c(incomes, rep(0, 500)), support = c(0, Inf))
  expect_equal(fit$atoms$value, 0)
  at <- 1:8 * 1e4
  expect_relative_error(dpredictive(at, fit), dlnorm(at, 10.5, 0.7) * 10 / 11, 0.1)
})

test_that("evenly spaced narrow peaks stay peaks", {
  x <- withr::with_seed(1, round(rnorm(5000, sample(1:8 * 10, 5000, TRUE), 0.5)))
  fit <- fit_with_seed(x)
  expect_relative_error(dpredictive(1:8 * 10, fit), rep(dnorm(0, 0, 0.5) / 8, 8), 0.15)
  expect_lt(sum(ppredictive(1:7 * 10 + 7, fit) - ppredictive(1:7 * 10 + 3, fit)), 0.005)
})

test_that("clean rounded data have one grid and nothing else", {
  withr::local_seed(1)
  samplers <- list(rnorm, rexp, rcauchy, runif, \(n) rnorm(n, sample(20, n, replace = TRUE), 0.15))
  for (sampler in samplers) {
    for (n in c(1000, 1e5)) {
      for (digits in 1:2) {
        expected <- new_preprocessing(new_rounding(10^-digits))
        expect_equal(get_preprocessing(round(sampler(n), digits)), expected)
      }
    }
  }
})

test_that("ratios of small integers give one smooth peak with their mean", {
  x <- withr::with_seed(1, sample_ratios(2000))
  fit <- fit_with_seed(x)
  expect_output(print(fit), "with heaps spread by")
  expect_equal(count_modes(dpredictive(10:80 / 100, fit)), 1)
  expect_lt(abs(mean(functional_draws(fit, "mean")) - mean(x)), 0.003)
  expect_equal(fit$total_weight, 2000)
})

test_that("the band allows for the bias of spreading, unless the counts are declared", {
  x <- withr::with_seed(1, sample_ratios(2e5))
  fit <- fit_with_seed(x)
  expect_output(print(fit), "spreading limits the precision")
  band <- predict(fit, c(0.31, 0.36, 0.41, 0.46, 0.54))
  # Each ratio is spread evenly over the cell of its own denominator.
  expected <- rowMeans(outer(band$x, 5:40, \(x, size) size * dbinom(round(x * size), size, 0.4)))
  expect_true(all(band$lower < expected & expected < band$upper))
  expect_gt(fit$total_weight, 5000)
  table <- fit_with_seed(sort(unique(x)), weights = rle(sort(x))$lengths, weight_type = "frequency")
  expect_equal(table$total_weight, 2e5)
})

test_that("heaps of unequal attraction give no ripple", {
  # Years of schooling in the US National Medical Expenditure Survey, as in AER::NMES1988.
  counts <- c(103, 13, 38, 71, 100, 103, 173, 221, 684, 234, 289, 227, 1252, 172, 238, 86, 250, 46)
  fit <- fit_with_seed(rep(0:18, c(counts, 106)), discrete = FALSE)
  expect_equal(count_modes(dpredictive(20:160 / 10, fit)), 1)
})

test_that("a large tie among mostly untied values is an atom, whatever the smaller ties", {
  withr::local_seed(1)
  ties <- rnorm(150)
  x <- c(rnorm(2000), rep(ties, c(200, 60, 2 + round(40 / 3:150))))
  expect_true(ties[1] %in% get_preprocessing(x)$atoms)
  generated <- c(rep(c(0, 0.5, 1), 2e4), runif(2e5))
  expect_equal(get_preprocessing(generated)$atoms, c(0, 0.5, 1))
})

test_that("spreading heaps keeps the total weight, the limits and an empty region", {
  x <- withr::with_seed(1, c(sample_ratios(5000), 100 + sample_ratios(5000)))
  heaping <- get_preprocessing(x, support = c(0, Inf))$heaping
  intervals <- transform(heaping$intervals, weight = weight * heaping$discount)
  expect_false(has_overlaps(intervals))
  expect_gte(intervals$lower[1], 0)
  expect_equal(sum(intervals$weight[intervals$upper < 2]), 5000, tolerance = 1e-3)
  expect_equal(sum(intervals$weight[intervals$lower > 99]), 5000, tolerance = 1e-3)
})

test_that("wages with irregular heaps give a smooth density near their empirical cdf", {
  # The US Census Bureau's Current Population Survey of March 1988, as in AER::CPS1988.
  wage <- with(readRDS(test_path("fixtures", "cps1988-wages.rds")), rep(wage, count))
  fit <- fit_with_seed(wage, support = c(0, Inf))
  expect_length(fit$atoms$value, 0)
  expect_lte(count_modes(dpredictive(20:400 * 5, fit)), 2)
  # The empirical cdf jumps by up to 0.029.
  expect_lt(max(abs(ppredictive(1:40 * 50, fit) - ecdf(wage)(1:40 * 50))), 0.02)
})

test_that("diamonds' prices get few terms and no spikes, and keep their dip", {
  skip_if_not_installed("ggplot2")
  price <- ggplot2::diamonds$price
  fit <- fit_with_seed(price)
  expect_lt(nrow(fit$posterior$model$terms$observed), 400)
  at <- seq(400, 18000, 50)
  band <- predict(fit, at[at > 500], "cdf", band = "simultaneous")
  expect_true(all(band$lower < ecdf(price)(band$x) & ecdf(price)(band$x) < band$upper))
  expect_equal(count_modes(dpredictive(400:1100, fit)), 1)
  expect_lt(dpredictive(1500, fit), dpredictive(1750, fit))
})

test_that("copied rows give the fit of the distinct values, under every prior", {
  withr::local_seed(1)
  x <- rnorm(100)
  priors <- c(list(dirichlet_mixture(), jeffreys_prior("norm")), list_default_priors())
  for (prior in priors) {
    expect_equal(predict(fit_with_seed(rep(x, 10), prior)), predict(fit_with_seed(x, prior)))
  }
  copies <- rep(x[1:20], rpois(20, 50))
  fit <- fit_with_seed(copies)
  expect_output(print(fit), "values repeat as copied rows do, and count as 20")
  expect_equal(predict(fit), predict(fit_with_seed(x[1:20])))
})

test_that("copies of rounded values have about the weight of the originals", {
  withr::local_seed(1)
  for (digits in 1:2) {
    total_weights <- replicate(20, {
      build_test_observations(rep(round(rnorm(500), digits), 1 + rpois(500, 9)))$total_weight
    })
    expect_relative_error(median(total_weights), 500, 0.25)
  }
})

test_that("groups of very unequal size keep their share of the rows", {
  skip_if_not_installed("MASS")
  x <- MASS::Boston$ptratio
  fit <- fit_with_seed(x)
  expect_equal(fit$total_weight, length(unique(x)))
  expect_equal(count_modes(predict(fit)$estimate), 1)
  expect_lt(abs(qpredictive(0.5, fit) - median(x)), 0.4)
})

test_that("copied censored rows keep their weight relative to the events", {
  withr::local_seed(1)
  time <- rexp(200)
  rows <- rep(1:200, 5)
  x <- interval_data(pmin(time, 1), ifelse(time < 1, time, Inf))
  for (truncation in list(NULL, cbind(pmin(time, 1) * runif(200) / 2, Inf))) {
    expected <- fit_with_seed(x, jeffreys_prior("exp"), truncation = truncation)
    fit <- fit_with_seed(x[rows, ], jeffreys_prior("exp"), truncation = truncation[rows, ])
    expect_equal(confint(fit), confint(expected), tolerance = 0.02)
  }
})

test_that("a table on unevenly spaced values has the band of its total count", {
  values <- withr::with_seed(1, sort(rnorm(30)))
  counts <- round(5000 * diff(pnorm(c(-Inf, values[-1] - diff(values) / 2, Inf))))
  tables <- list(
    list(values, counts), list(c(1, 2, 5, 10, 20, 50, 100), c(120, 300, 900, 1500, 1100, 400, 80))
  )
  for (table in tables) {
    fit <- fit_with_seed(table[[1]], weights = table[[2]])
    expect_equal(fit$total_weight, sum(table[[2]]))
    expect_length(fit$atoms$value, 0)
    edge <- mean(table[[1]][length(table[[1]]) %/% 2 + 1:2])
    expect_lt(get_band_width(fit, edge), 0.08)
  }
})

test_that("weights that are declared to be frequencies are never copies", {
  x <- withr::with_seed(1, rnorm(30))
  fit <- fit_with_seed(x, jeffreys_prior("norm"), weights = rep(4, 30), weight_type = "frequency")
  expect_equal(fit$total_weight, 120)
  expect_equal(fit_with_seed(x, jeffreys_prior("norm"), weights = rep(4, 30))$total_weight, 30)
})

test_that("values that differ by floating-point error are one value", {
  withr::local_seed(1)
  x <- round(rnorm(1000, 5), 1)
  expected <- predict(fit_with_seed(x, polya_tree()), 3:7)
  floats <- convert_to_float(x[1:500])
  large <- 1e5 * (1 + rpois(1000, 3))
  doubles <- x[-(1:500)]
  for (noisy in list(c(floats, doubles), c(signif(floats, 15), doubles), x + large - large)) {
    expect_equal(predict(fit_with_seed(noisy, polya_tree()), 3:7), expected, tolerance = 1e-3)
  }
  a <- runif(200, 1, 100)
  expect_error(bayes_density((a + 0.3) - a), "only one distinct value")
})

test_that("close values that are real are not merged", {
  withr::local_seed(1)
  bursts <- 1.7e9 + c(runif(10, 0, 100), 1e6 + runif(10, 0, 100))
  for (x in list(bursts, round(bursts), 1e9 + round(4 * rnorm(50)) / 4, 1e-12 * rnorm(1e4))) {
    expect_equal(get_preprocessing(x)$noise, 0)
  }
})

test_that("restored observations have the stored atoms", {
  fit <- fit_with_seed(sample_heaped_ages(500), atoms = 30)
  fit$arguments["atoms"] <- list(NULL)
  expect_equal(restore_observations(fit)$atoms$value, 30)
})

test_that("events on day zero have happened by zero", {
  skip_if_not_installed("survival")
  days <- withr::with_seed(1, floor(rexp(300, 0.3)))
  times <- survival::Surv(pmin(days, 8), days <= 8)
  for (prior in list(dirichlet_mixture(), polya_tree(), jeffreys_prior("exp"))) {
    survival <- ppredictive(0:3, fit_with_seed(times, prior), lower.tail = FALSE)
    expect_lt(max(abs(survival - (1 - ecdf(days)(0:3)))), 0.03)
  }
})

test_that("two tied values give a family a wide posterior", {
  for (x in list(c(-5.5, -5.5, 2.25), c(1, 1, 2), rep(1:2, 20))) {
    limits <- confint(fit_with_seed(x, jeffreys_prior("norm")))["sd", ]
    expect_true(limits[1] < sd(x) && sd(x) < limits[2])
  }
})

test_that("heaps in the narrow bulk of a skewed sample stay within it", {
  withr::local_seed(1)
  x <- c(sample_ratios(3000), 0.5 + round(rexp(1000, 0.1), 1))
  expect_lt(get_preprocessing(x)$heaping$radius, 0.15)
})
