test_that("loo matches exact refits, at both powers", {
  skip_if_not_installed("loo")
  control <- sampler_control(draws = 20000)
  x <- interval_data(c(1.4, -0.9, 0.1, 0.5, -0.2, 1.1), c(1.4, -0.9, 0.1, Inf, 0.6, 1.1))
  for (power in c(0.5, 1)) {
    fit <- fit_with_seed(x, build_reference_mixture_prior(), power, control = control)
    exact <- vapply(1:6, function(i) {
      refit <- withr::with_seed(i, update(fit, x[-i, ]))
      endpoints <- unlist(x[i, ])
      is_exact <- endpoints[1] == endpoints[2]
      log(if (is_exact) dpredictive(endpoints[1], refit) else diff(ppredictive(endpoints, refit)))
    }, 0)
    scores <- suppressWarnings(loo::loo(fit))$pointwise[, "elpd_loo"]
    # At power one the ratios have heavy tails, and Pareto smoothing adds bias.
    expect_lt(max(abs(scores - exact)), if (power == 1) 0.1 else 0.03)
  }
})

test_that("loo counts weights as rows, scores atoms, and ranks fits", {
  skip_if_not_installed("loo")
  x <- withr::with_seed(1, c(0, rnorm(150, c(-2, 2), 0.4)))
  weights <- c(30, rep(1, 150))
  good <- loo::loo(fit_with_seed(x, weights = weights))
  expect_equal(good$pointwise, loo::loo(fit_with_seed(rep(x, weights)))$pointwise)
  expect_equal(good$pointwise[[1, "elpd_loo"]], log(15 / 90.5), tolerance = 0.01)
  wide_prior <- dirichlet_mixture("location", bandwidth = 2)
  oversmoothed <- fit_with_seed(x, wide_prior, 1, weights = weights)
  ranking <- loo::loo_compare(list(poor = loo::loo(oversmoothed), good = good))
  expect_equal(ranking[1, "elpd_loo"], good$estimates["elpd_loo", "Estimate"])
  expect_lt(ranking[2, "elpd_diff"], -4 * ranking[2, "se_diff"])
  expect_output(print(good), "elpd_loo")
  expect_error(loo::loo(fit_with_seed(x, weights = weights + 0.5)), "whole-number frequencies")
})

test_that("loo warns of an observation with a high Pareto k", {
  skip_if_not_installed("loo")
  fit <- fit_with_seed(c(qnorm(ppoints(20)), 30), jeffreys_prior("norm"))
  expect_warning(scores <- loo::loo(fit), "1 observation has a Pareto k above 0.(7|67)")
  expect_equal(loo::pareto_k_ids(scores, 0.7), 21)
})

test_that("loo rejects a sample beyond its limits", {
  skip_if_not_installed("loo")
  prior <- jeffreys_prior("norm")
  expect_error(loo::loo(bayes_density(qnorm(ppoints(1e5 + 1)), prior)), "1 to 1e5 distinct")
  weighted <- bayes_density(
    c(1, 2, 4), prior,
    weights = rep(1e7, 3), rounding = 0, atoms = double()
  )
  expect_error(loo::loo(weighted), "at most 1e7 observations")
})
