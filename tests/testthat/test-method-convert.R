test_that("posterior's formats hold the draws chain by chain", {
  skip_if_not_installed("posterior")
  fit <- get_scenario_fits()$plain
  draws <- posterior::as_draws(fit, at = c(55, 80))
  expect_equal(posterior::nchains(draws), 4)
  by_chain <- posterior::extract_variable_matrix(draws, "density[2]")
  expect_equal(c(by_chain), density_draws(fit, 80)[, 1])
  concentration <- get_fit_parameters(fit)[, "concentration"]
  expect_equal(posterior::as_draws_df(fit)$concentration, concentration)
  expect_length(posterior::as_draws_rvars(fit)$density, 9)
  expect_equal(posterior::ndraws(posterior::as_draws_matrix(fit)), get_draw_count(fit$posterior))
  expect_true("bandwidth" %in% posterior::summarise_draws(fit)$variable)
})

test_that("coda gets one series for each chain", {
  skip_if_not_installed("coda")
  fit <- get_scenario_fits()$plain
  chains <- coda::as.mcmc.list(fit, at = 55)
  expect_equal(coda::nchain(chains), 4)
  expect_equal(as.matrix(chains)[, "density[1]"], density_draws(fit, 55)[, 1])
  expect_true(all(coda::effectiveSize(chains) > 50))
})

test_that("tidy() and glance() repeat the summary", {
  skip_if_not_installed("generics")
  fit <- get_scenario_fits()$plain
  tidied <- generics::tidy(fit, conf.level = 0.8)
  expect_equal(tidied$conf.low[1], quantile(functional_draws(fit, "mean"), 0.1, names = FALSE))
  expect_equal(generics::glance(fit)[c("power", "nobs")], data.frame(power = 0.5, nobs = 272))
})

test_that("a distributional vector has the distribution of the fit", {
  skip_if_not_installed("distributional")
  fit <- get_scenario_fits()$plain
  estimate <- as_distribution(fit)
  expect_equal(density(estimate, 60), dpredictive(60, fit))
  expect_equal(distributional::cdf(estimate, 60), ppredictive(60, fit))
  expect_equal(quantile(estimate, 0.3), qpredictive(0.3, fit))
  expect_length(distributional::generate(estimate, 7)[[1]], 7)
  expect_match(format(estimate), "waiting")
  distributions <- as_distribution(fit, draws = 1:3)
  expect_equal(mean(distributions), functional_draws(fit, "mean")[1:3], tolerance = 1e-4)
  sd <- functional_draws(fit, "sd")[1:3]
  expect_equal(distributional::variance(distributions), sd^2, tolerance = 1e-3)
  expect_error(as_distribution(fit, 0), "`draws` must be numbers from 1")
})

test_that("a regression converts to coda's chains of its coefficients", {
  skip_if_not_installed("coda")
  fit <- withr::with_seed(1, bayes_density(am ~ wt, mtcars, jeffreys_prior(binomial())))
  chains <- coda::as.mcmc.list(fit)
  expect_length(chains, 4)
  expect_equal(as.matrix(chains), as.matrix(parameter_draws(fit)), ignore_attr = TRUE)
})
