unit_beta_space <- parameter_space("beta", shape1 = c(1, 3), shape2 = c(1, 3))
every_capability <- c("censoring", "truncation", "rounding", "evidence", "loo")

# A case is named after the prior's constructor, with a suffix for a variant.
capability_cases <- list(
  comb_prior = list(comb_prior(), c("evidence", "loo")),
  dirichlet_mixture = list(dirichlet_mixture(), every_capability),
  `dirichlet_mixture, widening` = list(
    dirichlet_mixture("location", widening = TRUE), c("censoring", "truncation", "rounding")
  ),
  exponential_series = list(exponential_series(), every_capability),
  hierarchical_prior = list(hierarchical_prior(unit_beta_space), every_capability),
  jeffreys_prior = list(jeffreys_prior(unit_beta_space), every_capability),
  logistic_gaussian = list(logistic_gaussian(), every_capability),
  nuisance_prior = list(nuisance_prior(unit_beta_space, "shape1"), every_capability),
  parameter_prior = list(parameter_prior("exp", \(rate) -rate), every_capability),
  polya_tree = list(polya_tree(), every_capability),
  `polya_tree, fixed shapes` = list(polya_tree(1, 4), every_capability),
  random_histogram = list(random_histogram(), every_capability),
  reference_prior = list(reference_prior(unit_beta_space, "shape1"), every_capability),
  sieve_prior = list(sieve_prior(unit_beta_space), every_capability)
)
if (rlang::is_installed("loo")) {
  capability_cases$simulated_prior <- list(simulated_prior(sample_beta_density), every_capability)
}

use_capability <- function(prior, capability) {
  switch(capability,
    censoring = fit_on_unit_interval(prior, interval_data(unit_data, c(unit_data[-6], 1))),
    truncation = fit_on_unit_interval(prior, truncation = c(0.05, 1)),
    rounding = fit_on_unit_interval(prior, rounding = 0.01),
    evidence = log_evidence(fit_with_seed(qnorm(ppoints(30)), prior)),
    loo = loo::loo(fit_with_seed(qnorm(ppoints(30)), prior))
  )
}

expected_capability_errors <- c(
  censoring = "cannot fit censored or grouped data", truncation = "cannot fit truncated data",
  rounding = "cannot fit rounded data", evidence = "has no evidence",
  loo = "has no leave-one-out score"
)

test_that("the cases cover every capability and every exported prior", {
  skip_if_not_installed("loo")
  expect_setequal(all_capabilities, every_capability)
  # A constructor is an export that calls a new_*prior() function, or build_averaged_prior().
  is_constructor <- function(name) {
    any(grepl("^(new_.*|build_averaged_)prior$", all.names(body(get(name)))))
  }
  exports <- getNamespaceExports("bayesieve")
  expect_setequal(sub(",.*", "", names(capability_cases)), Filter(is_constructor, exports))
})

for (name in names(capability_cases)) {
  prior <- capability_cases[[name]][[1]]
  expected <- capability_cases[[name]][[2]]

  test_that(paste("a prior declares its capabilities:", name), {
    expect_setequal(prior$capabilities, expected)
  })

  for (capability in setdiff(every_capability, expected)) {
    test_that(sprintf("a missing capability raises its error: %s, %s", name, capability), {
      if (capability == "loo") skip_if_not_installed("loo")
      expect_error(
        use_capability(prior, capability), expected_capability_errors[[capability]],
        class = "bayesieve_error"
      )
    })
  }
}
