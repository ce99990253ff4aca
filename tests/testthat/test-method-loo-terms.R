skip_if_not_installed("loo")

get_scores <- function(fit, column = "elpd_loo") {
  unname(suppressWarnings(loo::loo(fit))$pointwise[, column])
}

test_that("a difference between fits does not depend on the unit", {
  values <- withr::with_seed(1, rnorm(100, 1))
  cases <- list(
    atom = list(x = c(rep(0, 30), values), changes = list(atoms = double())),
    rounded_atom = list(x = c(rep(0, 60), round(values, 1)), changes = list(atoms = double())),
    declared_atom = list(x = values, changes = list(atoms = values[1])),
    exact = list(x = round(values, 1), changes = list(rounding = 0, atoms = double())),
    coarse = list(x = round(values, 1), changes = list(rounding = 0.5))
  )
  for (case in cases) {
    differences <- vapply(c(1, 100), function(scale) {
      arguments <- list(scale * case$x, jeffreys_prior("norm"))
      changed <- do.call(fit_with_seed, c(arguments, lapply(case$changes, `*`, scale)))
      sum(get_scores(changed) - get_scores(do.call(fit_with_seed, arguments)))
    }, 0)
    expect_lt(abs(diff(differences)), 0.05)
  }
})

test_that("values on a grid are scored by whole cells, whatever the rounding or the support", {
  x <- withr::with_seed(1, round(rexp(200, 0.5)) / 2)
  for (rounding in list(NULL, 0)) {
    fit <- fit_with_seed(x, jeffreys_prior("exp"), rounding = rounding, atoms = double())
    rate <- parameter_draws(fit)$rate
    expected <- vapply(x, \(x) log(mean(pexp(x + 0.25, rate) - pexp(x - 0.25, rate)) / 0.5), 0)
    expect_equal(get_scores(fit) + get_scores(fit, "p_loo"), expected)
  }
})

test_that("counts and their rounded latent variable have the same measure", {
  x <- withr::with_seed(1, rpois(150, 30))
  scores <- lapply(c(TRUE, FALSE), function(discrete) {
    get_scores(fit_with_seed(x, jeffreys_prior("norm"), discrete = discrete))
  })
  expect_equal(scores[[1]], scores[[2]], tolerance = 0.005)
})

test_that("loo_compare() warns of other data or another order, and of nothing else", {
  x <- withr::with_seed(1, rnorm(60, 10))
  score <- function(x, family = "norm", ...) {
    suppressWarnings(loo::loo(fit_with_seed(x, jeffreys_prior(family), ...), cores = 1))
  }
  scores <- score(x)
  expect_warning(loo::loo_compare(scores, score(rev(x))), "same y variable")
  expect_warning(loo::loo_compare(scores, score(x + 1)), "same y variable")
  expect_silent(loo::loo_compare(scores, score(c(NA, x), "lnorm", na.rm = TRUE, power = 0.5)))
})

test_that("the removed likelihoods sum to the fitted one, for heaps and several grids", {
  samples <- withr::with_seed(1, list(
    grids = c(round(rnorm(300, 40, 10)), 5 * round(rnorm(300, 40, 10) / 5)),
    heaps = rbinom(600, sizes <- sample(5:40, 600, TRUE), 0.4) / sizes
  ))
  for (name in names(samples)) {
    fit <- fit_with_seed(samples[[name]], random_histogram(), control = sampler_control(draws = 20))
    observations <- restore_observations(fit)
    expect_identical(list_fitted_recording(fit$prior, observations), name)
    terms <- build_loo_terms(fit, observations)
    values <- compute_loo_log_likelihoods(fit, terms, seq_along(terms$first), observations)
    intervals <- build_finest_intervals(observations)
    log_likelihoods <- compute_term_log_likelihoods(as_evaluator(fit$posterior), intervals)
    differences <- values$removed %*% tabulate(terms$group) -
      fit$power * log_likelihoods %*% intervals$weight
    expect_lt(diff(range(differences)), 1e-6)
  }
})

test_that("copies of a row are left out together", {
  x <- withr::with_seed(1, rnorm(60))
  copied <- fit_with_seed(rep(x, 10), jeffreys_prior("norm"))
  expected <- get_scores(fit_with_seed(x, jeffreys_prior("norm")))
  expect_equal(get_scores(copied), rep(expected, 10), tolerance = 1e-3)
})
