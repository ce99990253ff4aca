sample_beta_density <- function() {
  shapes <- 1 + rexp(2, 1 / 3)
  function(x, log = FALSE) dbeta(x, shapes[1], shapes[2], log = log)
}

# The nonparametric priors, other than the mixture, that have no required argument.
list_default_priors <- function() {
  list(
    tree = polya_tree(), histogram = random_histogram(), series = exponential_series(),
    process = logistic_gaussian()
  )
}

# One fit for each prior, for each kind of transform or centre, and for a truncated mixture.
get_scenario_fits <- local({
  fits <- NULL
  function() {
    # simulated_prior() needs loo.
    testthat::skip_if_not_installed("loo")
    fits <<- fits %||% withr::with_seed(1, list(
      plain = bayes_density(faithful$waiting),
      heavy = bayes_density(rt(400, 1.5)),
      skewed = bayes_density(-rlnorm(400), support = c(-Inf, Inf)),
      logarithm = bayes_density(rlnorm(200), support = c(0, Inf)),
      upper_bound = bayes_density(3 - rgamma(2000, 3), support = c(-Inf, 3)),
      interval = bayes_density(rbeta(5000, 2, 6), support = c(0, 1)),
      flat = bayes_density(runif(300, 2, 5), support = c(2, 5)),
      truncated = bayes_density(rexp(60), dirichlet_mixture(bandwidth = 0.5), support = c(0, 12)),
      tree = bayes_density(faithful$waiting, polya_tree()),
      dyadic = bayes_density(rnorm(50), polya_tree(function(k) k^2, 5, "logis")),
      histogram = bayes_density(c(rexp(80), 40), random_histogram(), support = c(0, Inf)),
      series = bayes_density(rivers, exponential_series(), support = c(0, Inf)),
      process = bayes_density(runif(40), logistic_gaussian(sin, pmin), support = c(0, 1)),
      simulated = bayes_density(
        rbeta(8, 2, 3), simulated_prior(sample_beta_density),
        support = c(0, 1)
      ),
      family = bayes_density(precip, jeffreys_prior("weibull"), power = 0.5),
      user_family = bayes_density(precip, jeffreys_prior(build_user_normal()), power = 0.5),
      net = bayes_density(
        rexp(20), hierarchical_prior(parameter_space("exp", rate = c(0.2, 5))), 0.5
      ),
      finite = bayes_density(rnorm(3), sieve_prior(finite_space(list(dnorm, dlogis)), 0.1), 0.5),
      smooth = bayes_density(rbeta(30, 2, 2), sieve_prior(smooth_space(1, 1, c(2, 8)), 0.05), 0.5)
    ))
    fits
  }
})
