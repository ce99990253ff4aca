test_that("the normal family has the area, perimeter and curvature of a hyperbolic box", {
  bounds <- cbind(mean = c(0, 4), sd = c(0.5, 2))
  compute_metric <- function(theta) outer(theta[, 2]^-2, c(1, 0, 0, 2)) / 4
  expect_equal(estimate_max_curvature(compute_metric, bounds), 2, tolerance = 1e-3)
  area <- sqrt(2) / 4 * 4 * (1 / 0.5 - 1 / 2)
  perimeter <- 4 / 2 * (1 / 0.5 + 1 / 2) + sqrt(2) * log(4)
  expected <- (area + 0.025 * perimeter) / (pi * 0.025^2) + 1
  bounds <- packing_number(parameter_space("norm", mean = c(0, 4), sd = c(0.5, 2)), 0.05)
  expect_gt(bounds$upper, expected)
  expect_lt(bounds$upper, 1.02 * expected)
  expect_lt(bounds$upper, 1.4 * bounds$lower)
})

test_that("a box that touches a bound of its family has no area bound", {
  space <- parameter_space(density_family("multinom", categories = 3))
  expect_identical(compute_area_bound(space, 0.1), Inf)
})
