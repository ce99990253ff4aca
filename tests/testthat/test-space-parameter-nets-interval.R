build_interval_space <- function(name, lower, upper, is_user_defined = FALSE) {
  family <- switch(name,
    bernoulli = "binom",
    poisson = "pois",
    exponential_rate = "exp",
    normal_mean = "norm"
  )
  fixed <- if (family == "norm") list(sd = 1) else list()
  family <- if (is_user_defined) {
    build_user_family(family, NULL, fixed)
  } else {
    density_family(family, fixed = fixed)
  }
  rlang::inject(
    parameter_space(family, !!!setNames(list(c(lower, upper)), names(family$parameters)))
  )
}

test_that("packing numbers of one parameter have their closed forms, built in or written in R", {
  reference <- read.csv(test_path("fixtures", "packing.csv"))
  for (case in split(reference, reference$family)) {
    for (is_user_defined in c(FALSE, TRUE)) {
      space <- build_interval_space(case$family[1], case$lower[1], case$upper[1], is_user_defined)
      subspace <- build_interval_space(
        case$family[1], case$sub_lower[1], case$sub_upper[1], is_user_defined
      )
      expect_equal(
        packing_number(space, case$eps),
        data.frame(eps = case$eps, lower = case$packing, upper = case$packing)
      )
      probabilities <- epsilon_probability(space, subspace, case$eps[1:4])
      expect_equal(probabilities$estimate, (case$sub_packing / case$packing)[1:4])
      expect_equal(probabilities$lower, probabilities$upper)
    }
  }
})

test_that("a distance of exactly eps counts as separated", {
  bernoulli_space <- parameter_space("binom", prob = 0:1)
  expect_equal(packing_number(bernoulli_space, c(sqrt(2), 1.5, 2 * sin(pi / 16)))$lower, c(2, 1, 5))
  expect_true(attr(epsilon_net(bernoulli_space, 0.1), "lattice"))
})

test_that("a subset of an interval, and a family that is not regular, are packed exactly", {
  step <- sqrt(-8 * log1p(-0.1^2 / 2))
  space <- parameter_space("norm", mean = c(0, 5), sd = 1, subset = \(mean) mean < 1.1 | mean > 3)
  expect_equal(epsilon_net(space, 0.1)$mean, c(0:5 * step, 3 + 0:9 * step))
  uniform <- density_family(
    \(x, upper) dunif(x, 0, upper), list(upper = half_line), \(upper) c(0, upper)
  )
  expect_equal(
    packing_number(parameter_space(uniform, upper = c(1, 3)), 0.5)$upper,
    floor(log(3) / -2 / log(0.875)) + 1
  )
})

test_that("a family with a non-monotone distance uses the general packing algorithm", {
  non_monotone <- density_family(\(x, a, log) dnorm(x, a^2, log = log), list(a = real_line))
  space <- parameter_space(non_monotone, a = c(-2, 2))
  exact <- packing_number(build_interval_space("normal_mean", 0, 4), 0.2)$lower
  bounds <- packing_number(space, 0.2)
  expect_true(bounds$lower <= exact && exact <= bounds$upper)
  means <- sort(epsilon_net(space, 0.2)$a^2)
  step <- sqrt(-8 * log1p(-0.2^2 / 2))
  expect_gte(min(diff(means)), step * (1 - 1e-7))
  expect_lt(max(diff(means) / 2, means[1], 4 - max(means)), step * 1.001)
})

test_that("spaces that cannot be packed are rejected", {
  expect_error(packing_number(parameter_space("exp"), 0.1), "unbounded in \"rate\"")
  expect_error(
    packing_number(parameter_space("exp", rate = 0:1), 0.1), "unbounded in the Hellinger"
  )
  expect_error(packing_number(parameter_space("exp", rate = 1:2), 0), "`eps` must be positive")
  expect_error(
    epsilon_net(parameter_space("exp", rate = 1:2), 1e-9), "would have about 350,000,000 points"
  )
  expect_error(
    epsilon_net(parameter_space("exp", rate = 1:2, subset = \(rate) rate > 3), 0.1), "is empty"
  )
  expect_error(packing_number("norm", 0.1), "`space` must be made by")
  doubled <- density_family(\(x, a) 2 * dnorm(x, a), list(a = real_line))
  space <- parameter_space(doubled, a = 0:1)
  expect_error(packing_number(space, 0.1), "at a = [0-9.]+ integrates to 2")
})
