normal_centre <- fit_with_seed(qnorm(ppoints(30)), polya_tree())$posterior$centre

# Two values in each of a few places, so that every cell which they inform counts them.
tail_points <- c(0.0101, 0.0102, 0.4501, 0.4502, 0.9991, 0.9992)
tail_data <- list(lower = tail_points, upper = tail_points, cumulative_weight = 0:6 / 6)
empty_data <- list(lower = double(), upper = double(), cumulative_weight = 0)

evaluate_steps <- function(draws, u, quantity) {
  cpp_evaluate_piecewise_distribution(draws, u, 1 - u, quantity, 1)
}

# `sample_draws(data)` returns the `draws`, their exact `mean` and the `log_evidence`.
expect_importance_match <- function(sample_draws) {
  at <- c(0.002, 0.05, 0.5, 0.95, 0.9999)
  prior <- sample_draws(empty_data)$draws
  weights <- exp(rowSums(evaluate_steps(prior, tail_points, "log_density")) / 6)
  posterior <- sample_draws(tail_data)
  expect_means(cbind(weights), exp(posterior$log_evidence))
  exact_mean <- c(evaluate_steps(posterior$mean, at, "cdf"))
  expect_means(weights / exp(posterior$log_evidence) * evaluate_steps(prior, at, "cdf"), exact_mean)
  expect_means(evaluate_steps(posterior$draws, at, "cdf"), exact_mean)
}

test_that("a tree with tail states matches importance sampling from its prior", {
  settings <- build_adaptive_tree_settings(11, normal_centre, 30)
  expect_importance_match(function(data) {
    trees <- cpp_sample_adaptive_trees(data, settings, 0.3, 0, as.double(1:20000), 1)
    c(trees, log_evidence = trees$log_evidences)
  })
})

test_that("a histogram with tail states matches importance sampling from its prior", {
  tails <- build_outer_bin_settings(normal_centre, 30)
  expect_importance_match(function(data) {
    c(
      cpp_sample_histograms(data, 7, 1, 1, integer(20000), tails, as.double(1:20000), 1),
      log_evidence = cpp_compute_histogram_log_evidence(data, 7, 1, tails, 1)
    )
  })
})

test_that("a small sample that looks normal leaves room for a heavy tail", {
  x <- qnorm(ppoints(30), 0, 1.3)
  for (prior in list(polya_tree(), random_histogram())) {
    fit <- fit_with_seed(x, prior)
    limits <- predict(fit, 0.99, "quantile")
    expect_lt(limits$lower, qnorm(0.99, 0, 1.3))
    expect_gt(limits$upper, qt(0.99, 3))
    expect_false(anyNA(functional_draws(fit, "mean")))
  }
})

test_that("the band holds the truth where censoring hides it", {
  skip_if_not_installed("survival")
  cohort <- survival::rotterdam
  times <- with(cohort, survival::Surv(pmin(dtime, 1095), death & dtime <= 1095))
  at <- c(1500, 2500, 4033)
  expected <- summary(survival::survfit(survival::Surv(dtime, death) ~ 1, cohort), times = at)$surv
  for (prior in list(polya_tree(), random_histogram())) {
    band <- predict(fit_with_seed(times, prior), at, "survival")
    expect_true(all(band$lower < expected & expected < band$upper))
  }
})
