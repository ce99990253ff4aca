two_means <- density_family(
  information = function() diag(2), parameters = list(a = half_line, b = half_line)
)
build_theta_phi_family <- function(family, transform, theta = half_line) {
  reparameterise(family, transform, list(theta = theta, phi = half_line))
}
product_family <- build_theta_phi_family(
  two_means, \(theta, phi) list(a = sqrt(theta) / phi, b = sqrt(theta) * phi)
)

test_that("on boxes, nuisance and reference priors have the values found by quadrature", {
  expect_prior_ratios <- function(family, interest, nuisance, expected, range = c(0.1, 10),
                                  a = c(2, 3), b = c(0.5, 1.25)) {
    space <- rlang::inject(parameter_space(family, !!!setNames(list(range), nuisance)))
    points <- setNames(list(c(a[1], b[1]), c(a[2], b[2])), c(interest, nuisance))
    ratios <- vapply(list(nuisance_prior, reference_prior), function(build_prior) {
      log_densities <- evaluate_unnormalised_log_prior(
        build_prior(space, interest), as_theta(points, space$family), NULL
      )
      exp(log_densities[1] - log_densities[2])
    }, 0)
    expect_relative_error(ratios, expected, if (is_builtin_family(space$family)) 1e-8 else 1e-6)
  }
  expect_prior_ratios("norm", "mean", "sd", 0.41666666667)
  expect_prior_ratios("norm", "sd", "mean", 0.25)
  expect_prior_ratios("gamma", "shape", "rate", 0.092594369671)
  expect_prior_ratios("weibull", "shape", "scale", 0.10416666667)
  expect_prior_ratios("weibull", "scale", "shape", 0.10416666667)
  expect_prior_ratios(
    build_theta_phi_family("gamma", \(theta, phi) list(shape = phi, rate = phi / theta)),
    "theta", "phi", 0.098436855932
  )
  expect_prior_ratios(
    build_theta_phi_family("norm", \(theta, phi) list(mean = theta * phi, sd = phi), real_line),
    "theta", "phi", 0.25515518154
  )
  expect_prior_ratios(product_family, "theta", "phi", 0.4237273291)
  quotient_family <- build_theta_phi_family(two_means, \(theta, phi) list(a = theta / phi, b = phi))
  expect_prior_ratios(
    quotient_family, "theta", "phi", c(0.05835178438, 0.034202698187), a = c(10, 3), b = c(1, 3)
  )
  for (beta in list("beta", build_user_family("beta", NULL))) {
    expect_prior_ratios(
      beta, "shape1", "shape2", c(0.011645724465, 0.011215609329), a = c(10, 3), b = c(0.1, 3)
    )
  }
  quadratic <- density_family(
    information = \(theta, phi) tcrossprod(c(theta + phi, theta)) + diag(0:1),
    parameters = list(theta = half_line, phi = real_line)
  )
  expect_prior_ratios(
    quadratic, "theta", "phi", c(1.8392186095, 2.5972164584), c(0.01, 1), c(1, 0.5), c(0.01, 0.5)
  )
})

test_that("nuisance and reference priors differ for the product of means on growing squares", {
  compute_square_set <- function(theta, l) c(sqrt(theta) / l, l / sqrt(theta))
  compute_ratios <- function(sets) {
    theta <- cbind(theta = c(6, 0.625), phi = sqrt(c(1.5, 2.5)))
    # The Jacobian to (a, b) is phi.
    vapply(list(nuisance_prior, reference_prior), function(build_prior) {
      prior <- build_prior(product_family, "theta", sets)
      exp(-diff(evaluate_unnormalised_log_prior(prior, theta, NULL))) * sqrt(1.5 / 2.5)
    }, 0)
  }
  expect_relative_error(
    compute_ratios(\(theta) compute_square_set(theta, 10)), c(1.7452894845, 2.4130820206), 1e-7
  )
  expect_relative_error(
    compute_ratios(\(theta) compute_square_set(theta, 1e6)), c(1.5214769849, 2.6780917651), 1e-7
  )
  expect_relative_error(compute_ratios(compute_square_set), c(1.5214751387, 2.6781362536), 1e-5)
})

test_that("limits on the whole family are the known priors, with two nuisance parameters too", {
  expect_equal(compute_prior_ratio(nuisance_prior("norm", "mean"), mean = 0:1, sd = c(1, 3)), 3)
  expect_equal(
    compute_prior_ratio(reference_prior(build_user_normal(), "sd"), mean = 0:1, sd = c(1, 3)), 3,
    tolerance = 1e-6
  )
  common_sd <- density_family(
    information = \(sd) diag(c(4, 1, 1)) / sd^2,
    parameters = list(sd = half_line, m1 = real_line, m2 = real_line)
  )
  expect_equal(
    compute_prior_ratio(nuisance_prior(common_sd, "sd"), sd = c(1, 3), m1 = 0:1, m2 = 2), 3
  )
  expect_equal(
    compute_prior_ratio(reference_prior(common_sd, "m1"), sd = c(1, 3), m1 = 0:1, m2 = 2), 9
  )
})

test_that("a limit that does not converge is reported", {
  compute_oscillating_set <- function(mean, l) c(1, if (log10(l) %% 4 == 2) 2 + mean^2 else 3)
  expect_warning(
    prior <- nuisance_prior("norm", "mean", compute_oscillating_set), "has not converged"
  )
  expect_output(print(prior), "has not converged")
})

test_that("the arguments of a nuisance prior are checked", {
  expect_error(nuisance_prior("norm", "mu"), "no parameter \"mu\"")
  expect_error(nuisance_prior("exp", "rate"), "no nuisance parameter")
  expect_error(
    nuisance_prior("norm", "mean", function(mean) 1), "`sets` must return a finite range"
  )
})
