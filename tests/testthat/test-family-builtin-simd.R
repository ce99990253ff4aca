# The families whose log densities call SIMD routines, each with one free parameter. `information`
# is the Fisher information of that parameter, up to a constant factor.
simd_family_cases <- list(
  weibull = list(
    space = parameter_space("weibull", shape = 1.5, scale = c(1, 4)),
    density = function(x, theta) dweibull(x, 1.5, theta),
    information = function(theta) theta^-2
  ),
  logis = list(
    space = parameter_space("logis", location = c(1, 4), scale = 0.5),
    density = function(x, theta) dlogis(x, theta, 0.5),
    information = function(theta) theta^0
  ),
  cauchy = list(
    space = parameter_space("cauchy", location = 2, scale = c(1, 4)),
    density = function(x, theta) dcauchy(x, 2, theta),
    information = function(theta) theta^-2
  ),
  t = list(
    space = parameter_space("t", location = c(1, 4), scale = 1, df = 5),
    density = function(x, theta) dt(x - theta, 5),
    information = function(theta) theta^0
  )
)

# The length is not a multiple of the SIMD width, so the padding is exercised.
simd_family_sample <- withr::with_seed(1, rweibull(23, 1.5, 2.5))

run_on_both_paths <- function(compute_result) {
  lapply(c(widest = FALSE, portable = TRUE), function(portable) {
    withr::with_options(list(bayesieve.portable = portable), compute_result())
  })
}

fit_jeffreys_posterior <- function(space) {
  withr::with_seed(1, bayes_density(simd_family_sample, jeffreys_prior(space), power = 1))
}

compute_net_parameters <- function(space, eps) {
  as.data.frame(epsilon_net(space, eps))[[1]]
}

integrate_log_evidence <- function(case) {
  compute_prior <- function(theta) sqrt(case$information(theta))
  compute_likelihood <- Vectorize(function(theta) prod(case$density(simd_family_sample, theta)))
  compute_joint <- function(theta) compute_prior(theta) * compute_likelihood(theta)
  evidence <- integrate(compute_joint, 1, 4, rel.tol = 1e-10, abs.tol = 0)$value
  log(evidence / integrate(compute_prior, 1, 4)$value)
}

integrate_hellinger_distance <- function(density, first, second) {
  compute_integrand <- function(x) (sqrt(density(x, first)) - sqrt(density(x, second)))^2
  halves <- c(
    integrate(compute_integrand, -Inf, 0, rel.tol = 1e-10)$value,
    integrate(compute_integrand, 0, Inf, rel.tol = 1e-10)$value
  )
  sqrt(sum(halves))
}

for (family_name in names(simd_family_cases)) {
  case <- simd_family_cases[[family_name]]

  test_that(paste("both paths give the evidence of integrate() for", family_name), {
    evidences <- run_on_both_paths(function() {
      log_evidence(fit_jeffreys_posterior(case$space))[[1]]
    })
    expect_equal(evidences$portable, evidences$widest, tolerance = 1e-11)
    expect_equal(evidences$portable, integrate_log_evidence(case), tolerance = 1e-5)
  })

  test_that(paste("both paths give nets whose spacing matches integrate() for", family_name), {
    nets <- run_on_both_paths(function() compute_net_parameters(case$space, 0.1))
    expect_equal(nets$portable, nets$widest, tolerance = 1e-9)
    theta <- nets$portable
    expect_gt(length(theta), 4)
    distances <- mapply(integrate_hellinger_distance, c(case$density), theta[-1], head(theta, -1))
    expect_equal(distances, rep(0.1, length(distances)), tolerance = 1e-7)
  })
}

test_that("the option selects the path of the likelihood and of the metric", {
  # The paths round differently, unless the processor has only the portable one.
  mixture <- withr::with_seed(1, bayes_density(simd_family_sample))
  densities <- run_on_both_paths(function() density_draws(mixture, 1:3))
  skip_if(identical(densities$portable, densities$widest), "the processor has one SIMD path")

  draws <- run_on_both_paths(function() {
    lapply(simd_family_cases, function(case) parameter_draws(fit_jeffreys_posterior(case$space)))
  })
  expect_false(identical(draws$portable, draws$widest))

  # With a density written in R, only the metric calls SIMD routines.
  family <- density_family(dlogis, list(location = c(-Inf, Inf)), c(-Inf, Inf))
  space <- parameter_space(family, location = c(0, 5))
  nets <- run_on_both_paths(function() compute_net_parameters(space, 0.02))
  expect_false(identical(nets$portable, nets$widest))
})
