test_that("input beyond each documented limit is an error", {
  x <- qnorm(ppoints(200))
  fit <- fit_with_seed(x)
  long_run <- sampler_control(draws = 1e6)
  ranges <- rep(list(0:1), 11)
  gamma_space <- parameter_space("gamma", shape = c(1, 5), rate = c(1, 5))
  user_family <- density_family(dnorm, list(mean = c(-Inf, Inf), sd = c(0, Inf)))

  expect_error(
    bayes_density(x, weights = rep(1e9, 200), weight_type = "frequency"), "the limit is 1e\\+11"
  )
  expect_error(bayes_density(x, atoms = 1:11), "at most 10 finite values")
  expect_error(
    bayes_density(interval_data(1:50001, 2:50002), jeffreys_prior("pois")), "limit is\\s+50000"
  )
  expect_error(sampler_control(draws = 1e6 + 1), "from 4 to 1000000")
  expect_error(sampler_control(chains = 65), "from 1 to 64")
  expect_error(dirichlet_mixture(concentration = 101), "in \\(0, 100\\]")
  expect_error(polya_tree(depth = 53), "from 1 to 52")
  expect_error(exponential_series(rep(1, 257)), "at most 256 sds")
  expect_error(random_histogram(1e4 + 1), "from 1 to 1e4")
  expect_error(random_histogram(1:2000), "a sum of at most 1e6")
  expect_error(bayes_density(ppoints(1e5 + 1), comb_prior()), "up to 1e5 exact values")
  expect_error(simulated_prior(\() dnorm, max_draws = 1e9), "from 1000 to 100000000")

  expect_error(bayes_density(x, random_histogram(1e4), control = long_run), "the limit is 2 GiB")
  long_series <- exponential_series(1 / 1:256)
  expect_error(bayes_density(x, long_series, control = long_run), "limit is 2 GiB")
  expect_error(bayes_density(sin(1:1e5), polya_tree(), control = long_run), "the limit is 2 GiB")
  expect_error(density_draws(fit, 1:1e6), "the limit is 2 GiB")
  expect_error(rpredictive(2^28 + 1, fit), "from 0 to 268435456")
  expect_error(simulate(fit, 1e6, n = 1e6), "from 0 to 268")
  expect_error(simulate(jeffreys_prior(gamma_space), 1e7), "from 1 to 1000000")

  expect_error(density_family(\(...) 1, setNames(ranges, letters[1:11])), "one to ten ranges")
  expect_error(density_family("multinom", categories = 12), "from 2 to 11")
  expect_error(finite_space(dist(1:2001)), "the limit is 2000")
  expect_error(finite_space(rep(list(dnorm), 501)), "the limit is 500")
  expect_error(epsilon_net(parameter_space("pois", lambda = 1:2), 1e-8), "is 2,000,000")
  expect_error(packing_number(gamma_space, c(0.5, 1e-5)), "is 2,000,000")
  expect_error(bayes_density(exp(x), sieve_prior(gamma_space, 1e-5)), "is 2,000,000")
  user_space <- parameter_space(user_family, mean = 0:1, sd = 1:2)
  expect_error(epsilon_net(user_space, 1e-4), "is 200,000")
  build_simplex <- function(categories) {
    parameter_space(density_family("multinom", categories = categories))
  }
  expect_error(epsilon_net(build_simplex(4), 1e-3), "is 100,000")
  expect_error(epsilon_net(build_simplex(5), 1e-2), "is 10,000")
  expect_error(epsilon_net(build_simplex(6), 0.5), "at most 4 parameters")
  expect_error(epsilon_net(smooth_space(1, 0, 1), 1e-6), "limit of 256 terms")
})

test_that("survey weights that are read as frequencies get an error, and by default a fit", {
  withr::local_seed(1)
  x <- rnorm(1000)
  weights <- 500 * rgamma(1000, 3)
  expect_error(
    bayes_density(x, weights = weights, weight_type = "frequency"),
    "more than 150 components.*weight_type"
  )
  fit <- bayes_density(x, weights = weights)
  expect_lt(hellinger_distance(fit, dnorm), 0.08)
})
