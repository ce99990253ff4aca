# Each kind of response, and the methods that read a fit.

groups <- data.frame(g = c("a", "b"))

sample_groups <- function(n, generate) {
  withr::with_seed(1, {
    is_second <- rep(c(FALSE, TRUE), n / 2)
    data.frame(g = ifelse(is_second, "b", "a"), y = generate(is_second))
  })
}

expect_calibrated <- function(fit) {
  scores <- residuals(fit)
  testthat::expect_lt(abs(mean(scores)), 0.1)
  testthat::expect_lt(abs(sd(scores) - 1), 0.1)
}

# The fast path over rows must agree with the fit of one variable, and simulations with both.
expect_consistent <- function(fit, values) {
  conditional <- get_conditional(fit, groups[2, , drop = FALSE])
  covariates <- parse_new_covariates(data.frame(g = rep("b", length(values))), fit)
  for (quantity in c("log_density", "cdf", "survival")) {
    expected <- evaluate_predictive(conditional, values, quantity)
    testthat::expect_equal(
      evaluate_rows(fit, covariates, values, quantity), expected, tolerance = 1e-5
    )
  }
  replicates <- unlist(simulate(fit, 40, seed = 1)[fit$data$g == "b", ])
  testthat::expect_lt(max(abs(ecdf(replicates)(values) - ppredictive(values, conditional))), 0.025)
}

test_that("a bounded response keeps its bounds", {
  fit <- fit_formula(y ~ g, sample_groups(800, \(b) rbeta(800, 1 + 2 * b, 3 - 2 * b)))
  expect_equal(get_support(fit$domain), c(0, 1))
  expect_within_band(predict(fit, groups, "cdf", at = 0.5), c(7, 1) / 8)
  expect_consistent(fit, c(-1, 0, 1e-9, 0.4, 0.9, 1 - 1e-9, 1))
  expect_calibrated(fit)
})

test_that("coarse rounding does not inflate the sd", {
  fit <- fit_formula(y ~ g, sample_groups(4000, \(b) round(rnorm(4000, 10 + b / 2, 0.6))))
  sds <- functional_draws(get_conditional(fit, groups[1, , drop = FALSE]), "sd")
  limits <- quantile(sds, c(0.005, 0.995))
  expect_true(limits[1] < 0.6 && 0.6 < limits[2])
  expect_lt(median(sds), mean(c(0.6, sqrt(0.6^2 + 1 / 12))))
})

test_that("an atom's probability follows the covariates", {
  fit <- fit_formula(y ~ g, sample_groups(800, \(b) rgamma(800, 3) * (runif(800) > 0.2 + 0.4 * b)))
  expect_within_band(predict(fit, groups, "cdf", at = 0), c(0.2, 0.6))
  expect_consistent(fit, c(0, 0.5, 3))
  expect_calibrated(fit)
})

test_that("counts get probabilities of whole numbers", {
  fit <- fit_formula(y ~ g, sample_groups(1000, \(b) rpois(1000, 1 + 2 * b)))
  band <- predict(fit, groups, at = 0:3)
  expect_lt(max(abs(band$estimate - dpois(band$at, rep(c(1, 3), each = 4)))), 0.04)
  expect_consistent(fit, c(0, 1, 2.5, 5))
  expect_calibrated(fit)
  comparison <- compare_groups(fit, "superiority")
  expect_within_band(comparison, sum(dpois(0:30, 3) * ppois(-1:29, 1)))
})

test_that("a binary response gets each group's proportion", {
  fit <- fit_formula(y ~ g, sample_groups(600, \(b) rbinom(600, 1, 0.2 + 0.5 * b)))
  band <- predict(fit, groups, at = 1)
  expect_within_band(band, c(0.2, 0.7))
  expect_lt(max(band$upper - band$lower), 0.2)
})

test_that("sampling weights undo a biased sample, at any scale", {
  data <- sample_groups(1000, \(b) rnorm(1000, b + 0.4))
  data$w <- exp(-0.4 * (data$y - (data$g == "b")))
  band <- predict(fit_formula(y ~ g, data, weights = w), groups, "quantile", at = 0.5)
  expect_within_band(band, 0:1)
  expect_identical(
    predict(fit_formula(y ~ g, data, weights = w / 7), groups, "quantile", at = 0.5), band
  )
})

test_that("censoring and delayed entry give the true survival curves", {
  skip_if_not_installed("survival")
  data <- sample_groups(3000, \(b) rweibull(3000, 2, 2 + b))
  data[c("entry", "end")] <- withr::with_seed(
    2, list(pmax(runif(3000, -1, 2), 0), runif(3000, 2, 6))
  )
  data <- subset(data, y > entry)
  fit <- fit_formula(survival::Surv(entry, pmin(y, end), y < end) ~ g, data)
  band <- predict(fit, groups, "survival", at = 1:3)
  expect_within_band(band, pweibull(band$at, 2, 2 + (band$g == "b"), lower.tail = FALSE))
  expect_calibrated(fit)
  expect_true(all(simulate(fit, 3, seed = 1) > data$entry))
  rows <- data.frame(g = "a", entry = 0, y = 3, end = 2)
  expect_equal(dpredictive(rows, fit), band$estimate[2])
})

test_that("a wholly censored group gets a wide band, and the other is fitted", {
  data <- sample_groups(200, \(b) rexp(200))
  data$upper <- ifelse(data$g == "b", Inf, data$y)
  fit <- suppressWarnings(fit_formula(interval_data(y, upper) ~ g, data, support = c(0, Inf)))
  band <- predict(fit, groups, "quantile", at = 0.5)
  expect_within_band(band[1, ], log(2))
  expect_gt(band$upper[2] / band$lower[2], 2)
})

test_that("heaps are spread only where the conditional distribution is wider than they are", {
  skip_if_not_installed("MASS")
  fit <- fit_formula(accel ~ times, MASS::mcycle)
  expect_null(fit$preprocessing$heaping)
  expect_lt(diff(predict(fit, data.frame(times = 4), "quantile", at = c(0.1, 0.9))$estimate), 10)
  ratios <- sample_groups(4000, function(b) {
    trials <- sample(5:40, 4000, replace = TRUE)
    rbinom(4000, trials, 0.4 + 0.05 * b) / trials
  })
  densities <- predict(fit_formula(y ~ g, ratios), groups[1, , drop = FALSE], at = 15:75 / 100)
  expect_equal(count_modes(densities$estimate), 1)
})

normals <- sample_groups(600, \(b) rnorm(600, b, 1 + b))
normal_fits <- list(
  pooled = fit_formula(y ~ g, normals),
  separate = fit_formula(y ~ g, normals, dirichlet_mixture(concentration = 0.05))
)

test_that("a prior that cannot pool gives each group's own posterior", {
  fit_tree <- function(...) fit_formula(..., prior = polya_tree(c(1, 4, 9), 3), support = 0:1)
  conditional <- get_conditional(fit_tree(plogis(y) ~ g, normals), groups[2, , drop = FALSE])
  alone <- fit_tree(plogis(normals$y[normals$g == "b"]))
  expect_equal(dpredictive(1:9 / 10, conditional), dpredictive(1:9 / 10, alone))
  fits <- fit_formula(y ~ g, normals, exponential_series())$posterior$fits
  expect_length(unique(vapply(fits, \(fit) get_draw_count(fit$posterior), 0)), 1)
  reduced <- reduce_draw_count(fits[[1]], 100)
  expect_equal(dim(parameter_draws(reduced))[1], 100)
  expect_equal(log_evidence(reduced), log_evidence(fits[[1]]))
})

for (name in names(normal_fits)) {
  fit <- normal_fits[[name]]

  test_that(paste("comparisons match their closed forms:", name), {
    difference <- compare_groups(fit, "mean")
    expect_named(difference, c("g", "estimate", "lower", "upper", "probability"))
    expect_equal(as.character(difference$g), "b")
    expect_within_band(difference, 1)
    expect_equal(difference$probability, 1)
    expect_within_band(compare_groups(fit, "sd", scale = "ratio"), 2)
    expect_within_band(compare_groups(fit, "superiority"), pnorm(1 / sqrt(5)))
    reversed <- compare_groups(fit, \(f, p) f$q(p), p = 0.9, newdata = groups[2:1, , drop = FALSE])
    expect_within_band(reversed, -1 - qnorm(0.9))
    expect_error(compare_groups(fit, "superiority", scale = "ratio"), "takes no `scale`")
  })

  test_that(paste("residuals, scores and tables describe the rows:", name), {
    for (package in c("loo", "generics")) skip_if_not_installed(package)
    is_second <- normals$g == "b"
    expect_lt(max(abs(residuals(fit) - (normals$y - is_second) / (1 + is_second))), 0.5)
    expect_equal(residuals(fit, normals[1:5, ]), residuals(fit)[1:5])
    score <- loo::loo(fit)
    expected <- dnorm(normals$y, is_second, 1 + is_second, log = TRUE)
    expect_gt(cor(score$pointwise[, "elpd_loo"], expected), 0.98)
    expect_lt(abs(score$estimates["elpd_loo", 1] - sum(expected)), 8)
    expect_identical(attr(score, "yhash"), attr(loo::loo(fit_formula(y ~ 1, normals)), "yhash"))
    augmented <- generics::augment(fit)
    expect_named(augmented, c("y", "g", ".fitted", ".resid"))
    expect_lt(max(abs(augmented$.fitted - is_second)), 0.25)
    expect_named(generics::tidy(fit), c("g", "term", "estimate", "conf.low", "conf.high"))
    expect_output(print(summary(fit)), "g = b")
  })

  test_that(paste("the fit given a group works as a fit of one variable:", name), {
    conditional <- get_conditional(fit, groups[1, , drop = FALSE])
    expect_equal(nobs(conditional), 300)
    expect_output(print(summary(conditional)), "y given g = a")
    expect_lt(hellinger_distance(conditional, dnorm), 0.1)
    expect_length(simulate(conditional)[[1]], 300)
  })
}

test_that("the superiority of each draw matches its closed form", {
  fit <- fit_formula(y ~ g, normals, jeffreys_prior("norm", list(sd = ~g)))
  fits <- map_conditionals(fit, parse_new_covariates(groups, fit), identity)
  draws <- lapply(fits, parameter_draws)
  expected <- pnorm((draws[[2]]$mean - draws[[1]]$mean) / sqrt(draws[[1]]$sd^2 + draws[[2]]$sd^2))
  expect_equal(compute_superiority(fits[[2]], fits[[1]])$values, expected, tolerance = 1e-3)
})

test_that("the medians of many rows match those of each row's own fit", {
  data <- sample_regression(300)
  data$y <- exp(data$y) * withr::with_seed(1, runif(300) < 1.3 * data$x)
  fit <- fit_formula(y ~ x, data)
  rows <- order(data$x)[c(10, 200, 290)]
  expected <- vapply(rows, \(row) qpredictive(0.5, get_conditional(fit, data[row, ])), 0)
  expect_equal(compute_row_medians(fit, fit$covariates)[rows], expected, tolerance = 0.02)
  expect_equal(expected[1], 0)
})

test_that("saved fits with covariates give their saved results", {
  paths <- Sys.glob(test_path("fixtures", "conditional-fits-format-*.rds"))
  expect_length(paths, fit_format - 3)
  for (saved in do.call(c, lapply(paths, readRDS))) {
    expect_equal(read_conditional_results(saved$fit), saved$results, tolerance = 1e-6)
  }
})

test_that("ties are copies only if the covariates are tied too", {
  expect_gt(fit_formula(hwy ~ class, ggplot2::mpg)$total_weight, 100)
  data <- transform(sample_regression(200), y = round(y, 2))
  copied <- data[rep(1:200, withr::with_seed(1, 2 + rpois(200, 4))), ]
  expect_lt(fit_formula(y ~ g, copied)$total_weight, 300)
  expect_lt(fit_formula(y ~ x, copied)$total_weight, 300)
})

test_that("large sampling weights do not add to the precision of a small group", {
  data <- data.frame(g = rep(c("a", "b"), c(25, 1000)), w = rep(c(10.5, 1.5), c(25, 1000)))
  data$y <- withr::with_seed(1, rnorm(1025, 3 * (data$g == "a")))
  compute_width <- function(fit) with(compare_groups(fit, "mean"), upper - lower)
  expected <- compute_width(fit_formula(y ~ g, data))
  expect_equal(compute_width(fit_formula(y ~ g, data, weights = w)), expected, tolerance = 0.15)
  design <- survey::svydesign(~1, strata = ~g, weights = ~w, data = data)
  expect_equal(compute_width(fit_formula(y ~ g, design = design)), expected, tolerance = 0.25)
})

test_that("weights that vary only by chance between small groups are kept", {
  weights <- withr::with_seed(1, rlnorm(2000, 0, 0.5))
  scales <- estimate_weight_scales(weights, rep(1:500, 4))
  expect_lt(sd(log(scales)), 0.1)
})

test_that("residuals allow for left censoring and for the entry times of new rows", {
  data <- sample_regression(300)
  censored <- fit_formula(interval_data(ifelse(y < 1, -Inf, y), pmax(y, 1)) ~ x + g, data)
  expect_equal(sd(residuals(censored)), 1, tolerance = 0.15)
  data <- transform(data, entry = exp(x) / 2, time = exp(y), status = 1)
  data <- data[data$time > data$entry, ]
  fit <- fit_formula(survival::Surv(entry, time, status) ~ g, data)
  expect_equal(residuals(fit, data), residuals(fit))
  survival <- predict(fit, data[1, ], "survival", at = data$entry[1])$estimate
  expect_equal(
    dpredictive(data[1, ], fit), dpredictive(transform(data[1, ], entry = 0), fit) / survival
  )
})

test_that("a difference of angles is the shorter arc", {
  data <- data.frame(g = rep(c("a", "b"), each = 60))
  data$y <- withr::with_seed(1, rnorm(120, ifelse(data$g == "a", -0.5, 0.5))) %% 24
  fit <- fit_formula(y ~ g, data, period = 24)
  expect_within_band(compare_groups(fit, "mean"), 1)
  expect_error(compare_groups(fit, "mean", scale = "ratio"), "angles have no ratio")
})
