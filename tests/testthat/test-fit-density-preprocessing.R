test_that("a fit stores its preprocessing", {
  fit <- fit_with_seed(c(rep(0, 100), faithful$waiting), jeffreys_prior("norm"))
  expect_equal(fit$preprocessing, new_preprocessing(new_rounding(1), atoms = 0))
})

test_that("plots, loo() and log_evidence() use the stored rounding", {
  skip_if_not_installed("loo")
  fit <- fit_with_seed(faithful$waiting)
  modified <- fit
  modified$preprocessing$rounding$width <- 7
  bars <- build_plot_spec(modified, "density", 0.95, "none", "histogram", 0, NULL)$histogram
  expect_equal(bars$upper - bars$lower, rep(7, nrow(bars)))

  # A rounded value's score is the mean density over its rounding interval.
  x <- faithful$waiting
  expected <- log((ppredictive(x + 3.5, fit) - ppredictive(x - 3.5, fit)) / 7)
  scores <- loo::loo(modified)$pointwise
  expect_equal(scores[, "elpd_loo"] + scores[, "p_loo"], expected, ignore_attr = TRUE)

  # The annealing has a stored seed, so only the binning correction differs.
  original <- log(ppredictive(x + 0.5, fit) - ppredictive(x - 0.5, fit))
  expect_equal(
    c(log_evidence(modified, se = 1) - log_evidence(fit, se = 1)),
    fit$power * sum(expected - original),
    tolerance = 1e-4
  )
})
