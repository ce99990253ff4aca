normal_values <- withr::with_seed(1, rnorm(30, 5))
normal_fit <- fit_with_seed(normal_values, jeffreys_prior("norm"))

test_that("quantile(), median() and mean() describe the estimate", {
  # Under Jeffreys' prior, a new value is a Student t with n degrees of freedom.
  scale <- sd(normal_values) * sqrt(29 / 30 * 31 / 30)
  expected <- mean(normal_values) + scale * qt(0:4 / 4, 30)
  expect_equal(quantile(normal_fit), setNames(expected, names(quantile(1))), tolerance = 1e-4)
  expect_null(names(quantile(normal_fit, 0.1, names = FALSE)))
  expect_equal(median(normal_fit), mean(normal_values), tolerance = 1e-4)
  expect_equal(mean(normal_fit), mean(normal_values), tolerance = 1e-4)
  dates <- fit_with_seed(.Date(normal_values), jeffreys_prior("norm"))
  for (f in list(mean, median, quantile)) expect_s3_class(f(dates), "Date")
})

test_that("weights() gives those of the rows that are not missing", {
  expect_equal(weights(normal_fit), rep(1, 30))
  given <- c(0, 2:31 / 7)
  fit <- update(normal_fit, c(normal_values, NA), weights = given, na.rm = TRUE)
  expect_equal(weights(fit), given[1:30])
})

test_that("confint() labels its columns as stats does", {
  expect_identical(colnames(confint(normal_fit, level = 0.999)), c("0.05 %", "99.95 %"))
})

test_that("features and parameters of the same name are set apart", {
  expect_output(print(summary(normal_fit)), "modes.*Parameters of the model.*mean.*sd")
  skip_if_not_installed("generics")
  tidied <- generics::tidy(normal_fit)
  expect_identical(tidied$component[tidied$term == "sd"], c("feature", "parameter"))
})

test_that("simulate() records its seed as stats does", {
  model <- lm(normal_values ~ 1)
  prior <- jeffreys_prior(parameter_space("exp", rate = 1:2))
  for (object in list(normal_fit, prior)) {
    for (seed in list(NULL, 3)) {
      get_seed <- function(x) attr(withr::with_seed(1, simulate(x, seed = seed)), "seed")
      expect_identical(get_seed(object), get_seed(model))
    }
  }
})

test_that("every format of draws uses `at`, and coda gets the thinning", {
  for (package in c("posterior", "coda")) skip_if_not_installed(package)
  for (format in c("array", "df", "list", "matrix", "rvars")) {
    draws <- getExportedValue("posterior", paste0("as_draws_", format))(normal_fit, at = 4)
    values <- posterior::as_draws_matrix(draws)[, -(1:2)]
    expect_equal(as.double(values), density_draws(normal_fit, 4)[, 1])
  }
  chains <- fit_with_seed(normal_values, control = sampler_control(draws = 800, thin = 5))
  expect_equal(coda::thin(coda::as.mcmc.list(chains)), 5)
  expect_equal(coda::thin(coda::as.mcmc.list(normal_fit)), 1)
})

test_that("a distribution has a family, finite log densities, and integer counts", {
  skip_if_not_installed("distributional")
  estimate <- as_distribution(normal_fit, draws = 1)
  expect_identical(family(estimate), "bayesieve")
  theta <- parameter_draws(normal_fit)[1, ]
  expect_equal(density(estimate, 500, log = TRUE), dnorm(500, theta$mean, theta$sd, log = TRUE))
  counts <- as_distribution(fit_with_seed(discoveries, jeffreys_prior("pois")))
  expect_type(vctrs::field(distributional::support(counts), "x")[[1]], "integer")
})

test_that("generics for one variable refuse a table and a fit with covariates", {
  withr::local_seed(1)
  control <- sampler_control(draws = 400)
  conditional <- suppressWarnings(bayes_density(dist ~ speed, cars, control = control))
  joint <- suppressWarnings(bayes_density(cars, control = control))
  for (generic in list(mean, median, quantile)) {
    expect_error(generic(conditional), "get_conditional")
    expect_error(generic(joint), "get_marginal")
  }
  expect_error(coef(conditional), "Only a parametric regression has coefficients")
  expect_error(coef(joint), "get_marginal")
  expect_error(log_evidence(joint), "of a table or with covariates has no evidence")
  skip_if_not_installed("generics")
  expect_match(generics::glance(joint)$prior, "Student kernels")
  expect_match(generics::glance(conditional)$prior, "Conditional mixture")
})
