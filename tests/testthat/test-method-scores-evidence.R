expect_evidence <- function(evidence, expected, expected_se = 0) {
  testthat::expect_lt(abs(evidence - expected), 4 * sqrt(attr(evidence, "se")^2 + expected_se^2))
}

test_that("the evidence matches the reference values", {
  for (case in list(c(1, -8.9955290963), c(0.5, -4.881978))) {
    fit <- fit_with_seed(reference_data, build_reference_mixture_prior(), case[1])
    evidence <- log_evidence(fit, se = 0.01)
    expect_lte(attr(evidence, "se"), 0.01)
    expect_equal(attr(evidence, "power"), case[1])
    expect_evidence(evidence, case[2])
  }
})

test_that("the same call gives the same evidence, and preserves the random seed", {
  fit <- fit_with_seed(reference_data)
  withr::local_seed(1)
  initial_seed <- .Random.seed
  expect_identical(log_evidence(fit), log_evidence(fit))
  expect_identical(.Random.seed, initial_seed)
})

test_that("with a transform and a value on a bound, the evidence matches importance sampling", {
  x <- c(0, 0.4, 0.9, 1.3, 4)
  fit <- fit_with_seed(x, support = c(0, Inf))
  transform <- fit$posterior$transform
  mixtures <- withr::with_seed(
    1, sample_prior_mixtures(1e5, component_count = 20, tail_factor = 0.5)
  )
  evaluate_image <- function(kernel, x) {
    evaluate_mixtures(mixtures, kernel, apply_transform(transform, x))
  }
  jacobians <- (apply_transform(transform, x[-1] + 1e-6) -
                  apply_transform(transform, x[-1] - 1e-6)) / 2e-6
  boundary_width <- transform$interior[1]
  likelihood <- evaluate_image(pnorm, boundary_width)[, 1] / boundary_width *
    apply(evaluate_image(dnorm, x[-1]), 1, prod) * prod(jacobians)
  exact <- estimate_log_mean(log(likelihood) / 2)
  expect_evidence(log_evidence(fit, se = 0.02), exact$value, exact$se)
})

test_that("binned and rounded samples have the evidence of their values", {
  withr::local_seed(2)
  # With one component of sd 1 and a standard normal mean, the evidence is a normal integral.
  prior <- dirichlet_mixture("location", 1e-8, bandwidth = 1, base_mean = 0, base_sd = 1)
  for (x in list(rnorm(2e4, 0.5), round(rnorm(300, 0.5), 2))) {
    n <- length(x)
    exact <- sum(dnorm(x, mean(x), log = TRUE)) / 2 - log1p(n / 2) / 2 - mean(x)^2 / (2 + 4 / n)
    expect_evidence(log_evidence(bayes_density(x, prior)), exact)
  }
})

test_that("an atom adds its Beta integral", {
  fit <- fit_with_seed(c(reference_data, 3, 3), build_reference_mixture_prior(), 1, atoms = 3)
  expect_evidence(log_evidence(fit, 0.03), -8.9955290963 + lbeta(2.5, 5.5) - log(pi))
})

test_that("annealing warns when it reaches its step limit before `se`", {
  # The limit is two million steps.
  skip_on_cran()
  fit <- fit_on_unit_interval(exponential_series(1, "cosine"))
  expect_warning(
    evidence <- log_evidence(fit, se = 1e-9), "standard error of .*, above the 1e-09"
  )
  integrand <- Vectorize(function(coefficient) {
    amplitude <- sqrt(2) * coefficient
    log_density <- amplitude * cospi(unit_data) - log(besselI(abs(amplitude), 0))
    dnorm(coefficient) * exp(sum(log_density) / 2)
  })
  expect_evidence(evidence, log(integrate(integrand, -10, 10, rel.tol = 1e-8)$value))
})
