test_that("a proper prior is normalised, and an improper one is not", {
  expect_equal(
    prior_density(jeffreys_prior("binom"), c(0.01, 0.5)), dbeta(c(0.01, 0.5), 0.5, 0.5),
    tolerance = 1e-7
  )
  expect_equal(prior_density(jeffreys_prior("norm"), c(mean = 3, sd = 2)), sqrt(2) / 4)
  points <- data.frame(mean = c(1, 1, 5, NA), sd = c(0.5, 1, 1, 1))
  for (family in list("norm", build_user_normal())) {
    prior <- jeffreys_prior(parameter_space(family, mean = c(0, 4), sd = c(0.5, 2)))
    expect_equal(prior_density(prior, points), c(4, 1, 0, NA) / 6, tolerance = 1e-6)
  }
  dirichlet <- jeffreys_prior(density_family("multinom", categories = 3))
  expect_equal(prior_density(dirichlet, c(0.2, 0.3)), 1 / sqrt(0.03) / (2 * pi), tolerance = 1e-6)
  user_prior <- parameter_prior("gamma", function(shape, scale) -shape - 2 * scale)
  expect_equal(
    prior_density(user_prior, c(shape = 1, scale = 1), log = TRUE), log(2) - 3, tolerance = 1e-7
  )
})

test_that("a prior on a subset is renormalised", {
  subspace <- parameter_space(
    "norm", mean = c(0, 4), sd = c(0.5, 2), subset = function(mean) mean < 1
  )
  expect_equal(
    prior_density(jeffreys_prior(subspace), rbind(c(0.5, 1), c(2, 1))), c(4 / 6, 0),
    tolerance = 0.01
  )
})

test_that("a proper prior is sampled and plotted", {
  prior <- jeffreys_prior(parameter_space("norm", mean = c(0, 4), sd = c(0.5, 2)))
  draws <- simulate(prior, 5000, seed = 1)
  expect_gt(ks.test(1 / draws$sd, punif, 0.5, 2)$p.value, 0.001)
  expect_gt(ks.test(draws$mean, punif, 0, 4)$p.value, 0.001)
  expect_error(simulate(jeffreys_prior("exp")), "prior is improper")
  withr::local_pdf(NULL)
  plotted <- plot(prior)
  expect_equal(plotted$density, 1 / (6 * plotted$sd^2), tolerance = 1e-6)
  expect_equal(plot(jeffreys_prior("exp")) |> with(density * rate), rep(1, 200))
  expect_error(plot(jeffreys_prior("t")), "one or two parameters")
})

test_that("Jeffreys' prior is invariant under a change of parameters", {
  withr::local_seed(1)
  for (name in c("gamma", "beta", "weibull")) {
    mixing <- matrix(rnorm(4), 2)
    compute_original_theta <- function(u, v) as.list(exp(mixing %*% c(u, v)))
    density <- function(x, u, v, log) {
      do.call(paste0("d", name), c(list(x), compute_original_theta(u, v), log = log))
    }
    support <- get_support(density_family(name)$domain)
    reparameterised <- density_family(density, list(u = real_line, v = real_line), support)
    point <- rnorm(2, 0, 0.5)
    theta <- unlist(compute_original_theta(point[1], point[2]))
    expect_relative_error(
      sqrt(det(fisher_information(reparameterised, point))),
      sqrt(det(fisher_information(name, theta))) * abs(det(mixing)) * prod(theta), 1e-6
    )
  }
})

test_that("the arguments of a parameter prior are checked", {
  expect_error(parameter_prior("exp", function(rate) 1:2), "`log_density` must return one number")
  expect_error(prior_density(polya_tree(), 1), "`prior` must be made by")
})
