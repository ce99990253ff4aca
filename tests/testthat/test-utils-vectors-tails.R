compute_logistic_mass <- function(lower, upper, log = FALSE) {
  subtract_smaller_tail(
    plogis(lower, log.p = log), plogis(upper, log.p = log),
    plogis(-lower, log.p = log), plogis(-upper, log.p = log), if (log) subtract_logs else `-`
  )
}

test_that("interval probabilities keep their relative accuracy far out in both tails", {
  lower <- c(-601, -41, -0.5, 40, 600)
  expected <- sinh(0.5) / (2 * cosh(lower / 2) * cosh((lower + 1) / 2))
  # Intervals that are all in one tail take a separate branch.
  for (index in list(1:5, 1:2, 4:5)) {
    masses <- compute_logistic_mass(lower[index], lower[index] + 1)
    expect_relative_error(masses, expected[index], 1e-13)
  }
})

test_that("log probabilities are accurate where the probabilities underflow", {
  expect_equal(
    compute_logistic_mass(c(-5001, 5000), c(-5000, 5001), log = TRUE) + 5000,
    rep(log(1 - exp(-1)), 2)
  )
})

test_that("unbounded and empty intervals have their exact probabilities", {
  lower <- c(-Inf, -Inf, 0, 2, Inf, -Inf)
  upper <- c(Inf, 0, Inf, 2, Inf, -Inf)
  expected <- c(1, 0.5, 0.5, 0, 0, 0)
  expect_equal(compute_logistic_mass(lower, upper), expected)
  expect_equal(compute_logistic_mass(lower, upper, log = TRUE), log(expected))
})

test_that("a matrix of intervals keeps its dimensions", {
  lower <- rbind(c(-3, 1, 2), c(2, -1, -4))
  expect_equal(compute_logistic_mass(lower, lower + 1), plogis(lower + 1) - plogis(lower))
})
