fit_with_seed <- function(..., seed = 1) {
  withr::with_seed(seed, bayes_density(...))
}

should_run_long_tests <- function() {
  identical(Sys.getenv("BAYESIEVE_LONG_TESTS"), "true")
}

# Monte Carlo standard errors of the column means. The rows of `draws` are ordered by chain.
compute_mc_errors <- function(draws, chains = 4) {
  testthat::skip_if_not_installed("posterior")
  apply(draws, 2, function(values) posterior::mcse_mean(matrix(values, ncol = chains)))
}

# The maximum difference between the column means of `draws` and `expected`, in standard errors.
compute_max_z_score <- function(draws, expected, expected_se = 0) {
  max(abs(colMeans(draws) - expected) / sqrt(compute_mc_errors(draws)^2 + expected_se^2))
}

expect_means <- function(draws, expected, expected_se = 0) {
  testthat::expect_lt(compute_max_z_score(draws, expected, expected_se), 4)
}

expect_same_means <- function(draws, other_draws) {
  expect_means(draws, colMeans(other_draws), compute_mc_errors(other_draws))
}

expect_relative_error <- function(actual, expected, below) {
  testthat::expect_lt(max(abs(actual / expected - 1)), below)
}

count_modes <- function(y) {
  sum(diff(sign(diff(y))) < 0)
}

# The reference values are for these data and a location mixture with fixed hyperparameters.
reference_data <- c(-1.2, -0.9, 0.1, 1.4, 1.6)
build_reference_mixture_prior <- function() {
  dirichlet_mixture("location", concentration = 1, bandwidth = 0.5, base_mean = 0, base_sd = 1)
}

# The points at which the density of a single-draw fit is not smooth, as breaks for integrate().
list_kinks <- function(fit) {
  posterior <- fit$posterior
  is_piecewise <- inherits(posterior, "bayesieve_piecewise")
  edges <- if (is_piecewise) posterior$draws$edges[[1]] else 1:31 / 32
  centre <- posterior$centre
  breaks <- if (!is.null(centre)) map_from_unit(centre, edges[edges > 0 & edges < 1])
  interior_limits <- c(posterior$transform$interior, centre$transform$interior)
  Filter(is.finite, c(interior_limits, centre$range, breaks))
}

unit_data <- c(0.1, 0.12, 0.35, 0.8, 0.81, 0.83)

fit_on_unit_interval <- function(prior, x = unit_data, ..., draws = NULL) {
  fit_with_seed(x, prior, support = 0:1, control = sampler_control(draws = draws), ...)
}
