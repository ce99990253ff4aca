normal_scores <- qnorm(ppoints(20))

test_that("a family that does not integrate to one is refused, with its parameters", {
  density <- function(x, s) exp(-x^2 / (2 * s^2))
  family <- density_family(density, list(s = half_line), information = \(s) 2 / s^2)
  message <- "The density at s = [0-9.]+ integrates to"
  expect_error(parameter_prior(family, function(s) -log(s)), message)
  expect_error(jeffreys_prior(family), message)
  expect_error(epsilon_net(parameter_space(family, s = c(1, 2)), 0.1), message)
  expect_error(
    bayes_density(normal_scores, sieve_prior(parameter_space(family, s = c(1, 2)), 0.1)), message
  )
  expect_error(family_member(family, s = 1), "at s = 1 integrates to 2.5066")
  counts <- density_family(\(x, p) p^x, list(p = 0:1), half_line, discrete = TRUE)
  expect_error(parameter_prior(counts, function(p) 0), "The density at p = [0-9.]+ integrates to")
})

test_that("the integral is checked where the posterior has its mass", {
  family <- density_family(\(x, m) dnorm(x, m) * (1 + (m > 10)), list(m = real_line))
  prior <- parameter_prior(family, function(m) 0)
  expect_error(bayes_density(normal_scores + 50, prior), "at m = [0-9.]+ integrates to 2 ")
})

test_that("narrow components that are far apart are not refused", {
  family <- density_family(
    \(x, a, b) (dnorm(x, a, 0.01) + dnorm(x, b, 0.01)) / 2, list(a = real_line, b = real_line)
  )
  expect_equal(family_member(family, a = -300, b = 4000)$d(4000), dnorm(0, 0, 0.01) / 2)
})

test_that("a centre, a finite space and a simulated prior must integrate to one", {
  density <- function(x) 3 * dnorm(x)
  fit_centre <- \(centre, ...) bayes_density(abs(normal_scores), polya_tree(centre = centre), ...)
  expect_error(fit_centre(list(d = density, p = pnorm, q = qnorm)), "`centre` integrates to 3")
  expect_error(fit_centre(density, support = half_line), "`centre` integrates to 3")
  expect_error(finite_space(list(dnorm, density)), "Density 2 of `x` integrates to 3")
  skip_if_not_installed("loo")
  expect_error(bayes_density(normal_scores, simulated_prior(\() density)), "integrates to 3")
})
