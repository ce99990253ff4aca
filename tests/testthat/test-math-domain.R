test_that("a domain keeps its type when its support is replaced", {
  domain <- replace_support(new_domain(as_domain_type(TRUE)), c(0L, 9L))
  expect_identical(domain, new_domain("integer", 0, 9))
  expect_identical(get_support(domain), c(0, 9))
  expect_true(is_integer_domain(domain))
  expect_false(is_integer_domain(new_domain(as_domain_type(FALSE))))
})

test_that("a range restricts a domain only if it excludes part of it", {
  ranges <- list(c(0, 1), c(-Inf, Inf), c(0.1, 1), c(-1, 0.9))
  restricts <- vapply(ranges, restricts_domain, TRUE, new_domain("continuous", 0, 1))
  expect_equal(restricts, c(FALSE, FALSE, TRUE, TRUE))
})

test_that("exponential and geometric distributions have constant hazards", {
  x <- 0:5
  expect_equal(compute_hazard(new_domain(), dexp(x, 3), pexp(x, 3, FALSE)), rep(3, 6))
  expect_equal(
    compute_hazard(new_domain("integer"), dgeom(x, 0.2), pgeom(x, 0.2, FALSE)), rep(0.2, 6)
  )
})

test_that("the hazard is maximal at and beyond the upper bound", {
  expect_equal(compute_hazard(new_domain(), c(1, 0, NA), c(0, 0, NA)), c(Inf, Inf, NA))
  expect_equal(compute_hazard(new_domain("integer"), c(0.1, 0, NA), c(0, 0, NA)), c(1, 1, NA))
})

test_that("a continuous curve range clips long tails, covers atoms and extends to near bounds", {
  expect_equal(choose_curve_range(new_domain(), c(-2, -1, 1, 2), NULL), c(-2.24, 2.24))
  expect_equal(choose_curve_range(new_domain(), c(-100, -1, 1, 100), NULL), c(-4.48, 4.48))
  expect_equal(choose_curve_range(new_domain(), c(-2, -1, 1, 2), 8), c(-2.6, 8.6))
  expect_equal(choose_curve_range(new_domain("continuous", 0), c(0.5, 1, 4, 5.5), NULL), c(0, 5.8))
})

test_that("an integer curve range is padded by one count within the support", {
  expect_equal(choose_curve_range(new_domain("integer", 0), c(0, 1, 5, 8), NULL), c(-0.5, 9.5))
})

test_that("a continuous grid is uniform unless the distribution has a narrow peak", {
  expect_equal(build_curve_grid(new_domain(), c(-4, 4), 200, qnorm), seq(-4, 4, length.out = 200))
  grid <- build_curve_grid(new_domain(), c(-4, 4), 200, \(p) qnorm(p, 1, 0.001))
  expect_length(grid, 200)
  expect_equal(range(grid), c(-4, 4))
  expect_false(is.unsorted(grid))
  expect_equal(sum(abs(grid - 1) < 0.004), 100)
})

test_that("an integer grid has every integer in the range, up to the point count", {
  build_grid <- function(range) build_curve_grid(new_domain("integer"), range, 100, NULL)
  expect_equal(build_grid(c(-0.5, 9.5)), 0:9)
  expect_equal(build_grid(c(0, 999)), 0:99 * 10)
  expect_length(build_grid(c(0.2, 0.8)), 0)
})

test_that("the interval rule of each domain matches the cdf", {
  intervals <- new_intervals(c(-0.5, 1.5, 4.5), c(1.5, 4.5, Inf), rep(1, 3))
  compute_probabilities <- function(domain, compute_log_density) {
    transform <- build_integration_transform(domain, list(location = 0, scale = 1))
    rule <- build_interval_rule(domain, intervals, transform)
    exp(c(rule$compute_log_probabilities(rbind(compute_log_density(rule$x)))))
  }
  edges <- c(intervals$lower, Inf)
  expect_equal(
    compute_probabilities(new_domain(), \(x) dlogis(x, log = TRUE)), diff(plogis(edges)),
    tolerance = 1e-7
  )
  expect_equal(
    compute_probabilities(new_domain("integer", 0), \(x) dpois(x, 3, TRUE)), diff(ppois(edges, 3))
  )
})
