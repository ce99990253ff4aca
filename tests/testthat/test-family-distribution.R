test_that("a density function takes the default domain", {
  expect_equal(
    parse_distribution(dnorm, "`f`", NULL),
    list(d = dnorm, domain = new_domain(), is_type_declared = FALSE)
  )
  counts <- new_domain("integer", 0, Inf)
  expect_equal(parse_distribution(\(x) dpois(x, 2), "`f`", NULL, counts)$domain, counts)
})

test_that("a list keeps its distribution functions, and overrides the default domain", {
  exponential <- list(d = dexp, p = pexp, q = "qexp", mean = mean, support = c(0, Inf))
  parsed <- parse_distribution(exponential, "`f`", NULL, new_domain("continuous", -1, 1))
  expect_equal(
    parsed,
    list(d = dexp, p = pexp, domain = new_domain("continuous", 0, Inf), is_type_declared = FALSE)
  )
  expect_false(has_cdf_and_quantile(parsed))
  declared <- parse_distribution(
    list(d = dexp, discrete = FALSE), "`f`", NULL, new_domain("integer")
  )
  expect_equal(declared$domain, new_domain())
  expect_true(declared$is_type_declared)
})

test_that("family_member() declares its domain and all four functions", {
  parsed <- parse_distribution(family_member("pois", lambda = 2), "`f`", NULL)
  expect_equal(parsed$domain, new_domain("integer", 0, Inf))
  expect_true(parsed$is_type_declared && has_cdf_and_quantile(parsed))
  expect_equal(c(parsed$d(3), parsed$p(3), parsed$q(0.9)), c(dpois(3, 2), ppois(3, 2), 4))
  expect_length(withr::with_seed(1, parsed$r(5)), 5)
})

test_that("a fit is parsed as its predictive distribution", {
  fit <- fit_with_seed(c(0.5, 1.1, 2.4), jeffreys_prior("exp"))
  parsed <- parse_distribution(fit, "`f`", NULL)
  expect_equal(parsed$domain, new_domain("continuous", 0, Inf))
  # The posterior is Gamma(3, 4), so the predictive distribution is Lomax.
  expect_relative_error(parsed$d(c(0.1, 2), log = FALSE), 3 * 4^3 / (4 + c(0.1, 2))^4, 1e-4)
})

test_that("an invalid distribution or support is rejected", {
  for (x in list(3, "norm", NULL, list(p = pnorm), list(d = 1), list(density = dnorm))) {
    expect_error(
      parse_distribution(x, "`f`", NULL), "`f` must be a distribution", class = "bayesieve_error"
    )
  }
  expect_error(
    parse_distribution(list(d = dunif, support = 1:0), "`f`", NULL), "`support` must be two numbers"
  )
})
