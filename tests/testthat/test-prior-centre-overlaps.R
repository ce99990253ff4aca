normal_centre <- bayes_density(double(), polya_tree(1, 1, "norm"))$posterior$centre

test_that("overlapping intervals and points are distributed in proportion to the centre", {
  intervals <- new_intervals(
    c(0.3, -2, 0.5, 0.3, -30, 0.25, 4), c(0.3, 1, 0.5 + 1e-14, 0.3, -29, 0.75, 4), 1:7 + 0
  )
  data <- distribute_bin_weights(normal_centre, intervals, 0.5)
  expect_false(is.unsorted(rbind(data$lower, data$upper)))
  compute_expected_weight <- function(x) {
    lower <- pnorm(intervals$lower)
    upper <- pnorm(intervals$upper)
    fractions <- ifelse(lower == upper, pnorm(x) >= upper, (pnorm(x) - lower) / (upper - lower))
    0.5 * sum(intervals$weight * pmin(pmax(fractions, 0), 1))
  }
  x <- c(-29, 0.25, 0.3, 0.5, 0.75, 1, 4)
  weights <- data$cumulative_weight[1 + findInterval(pnorm(x), data$upper)]
  expect_equal(weights, vapply(x, compute_expected_weight, 0), tolerance = 1e-12)
})

test_that("disjoint intervals give the same bins in any order", {
  intervals <- new_intervals(c(-1, 0, 0.5, 1), c(0, 0.2, 0.5, 2), c(1, 2, 3, 4))
  expected <- list(
    lower = pnorm(intervals$lower), upper = pnorm(intervals$upper),
    cumulative_weight = c(0, 1, 3, 6, 10)
  )
  expect_identical(distribute_bin_weights(normal_centre, intervals, 1), expected)
  expect_equal(distribute_bin_weights(normal_centre, intervals[c(3, 1, 4, 2), ], 1), expected)
})

test_that("a point inside an interval does not make the adaptive tree deep", {
  data <- distribute_bin_weights(normal_centre, new_intervals(c(-1, 0.3), c(1, 0.3), c(20, 1)), 1)
  trees <- cpp_sample_adaptive_trees(data, build_adaptive_tree_settings(Inf), 0.3, 1.001, 1, 1)
  expect_gt(min(diff(trees$mean$edges[[1]])), 2^-10)
})
