test_that("aggregated ties match table()", {
  withr::local_seed(1)
  for (x in list(round(rcauchy(2e4), 1), c(rep(3, 5000), 1, 9), 7)) {
    weights <- rpois(length(x), 3) + 1
    expect_identical(cpp_aggregate_ties(x, double(), 2)$value, sort(unique(x)))
    expect_equal(cpp_aggregate_ties(x, double(), 2)$weight, as.vector(table(x)))
    expect_equal(cpp_aggregate_ties(x, weights, 2)$weight, as.vector(tapply(weights, x, sum)))
  }
  expect_equal(cpp_aggregate_ties(c(0.1 + 0.2, 0.3, 1), double(), 1)$weight, c(2, 1))
})

test_that("tied rows with fractional weights have separate counts and weights", {
  points <- aggregate_frame(build_model_frame(c(7, 5, 7, 7), c(1, 2, 1, 1) / 5), 1)$points
  expect_equal(as.list(points), list(value = c(5, 7), count = c(1, 3), weight = c(10, 15) / 7))
})

test_that("the row index refers to the points, then the intervals, then the atoms", {
  x <- interval_data(c(3, 0, 5, 1, NA, 4, 5, 3, 2, 9), c(3, 0, Inf, 1, NA, 6, Inf, 3, 2, 9))
  observations <- build_test_observations(
    x, c(rep(1, 9), 0),
    na_rm = TRUE, rounding = 0, atoms = c(2, 0, -1)
  )
  expect_equal(observations$points$value, c(1, 3))
  expect_equal(observations$intervals$lower, c(4, 5))
  expect_equal(observations$atoms$value, c(-1, 0, 2))
  expect_equal(compute_row_index(observations), c(2, 6, 4, 1, 3, 4, 2, 7))
})

test_that("fractional weights on distinct values imply no rounding, atoms or heaping", {
  x <- as.double(0:100)
  counts <- ceiling(1000 * dgamma(x, 6, 1 / 6) * ifelse(x %% 5 == 0, 3.5, 1))
  counts[1] <- 300
  detect_from_weights <- function(weights) {
    frame <- build_model_frame(x, weights)
    detect_preprocessing(frame, aggregate_frame(frame, 1))
  }
  from_counts <- detect_from_weights(counts)
  expect_equal(from_counts$rounding$width, 1)
  expect_equal(from_counts$atoms, 0)
  expect_equal(from_counts$grids$width, 5)

  from_weights <- detect_from_weights(counts + 0.5)
  expect_equal(from_weights$rounding$width, 0)
  expect_length(from_weights$atoms, 0)
  expect_null(from_weights$grids)
})

test_that("ties among rows with fractional weights are detected as without weights", {
  withr::local_seed(1)
  ages <- rgamma(2000, 6, 1 / 6)
  x <- c(rep(0, 300), round(ages[1:1000]), 5 * round(ages[1001:2000] / 5))
  weighted <- build_test_observations(x, runif(length(x), 0.1, 0.5))
  expect_equal(weighted$rounding$width, 1)
  expect_equal(weighted$atoms$value, 0)
  expect_equal(weighted$grids$width, 5)
  expect_identical(weighted$grids, build_test_observations(x)$grids)
})

test_that("fractional weights on distinct values give a Polya tree no spikes", {
  withr::local_seed(1)
  x <- rnorm(300)
  fit <- bayes_density(x, polya_tree(), weights = runif(300, 0.5, 3.5))
  expect_equal(fit$preprocessing$rounding$width, 0)
  expect_lt(max(dpredictive(x, fit)), 2 * dnorm(0))
})
