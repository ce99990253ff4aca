compute_kish_size <- function(weights) sum(weights)^2 / sum(weights^2)

get_weight_type <- function(x, weights, ...) build_model_frame(x, weights, ...)$weight_type

test_that("sampling weights sum to the effective sample size, and frequencies are counts", {
  frame <- build_model_frame(c(5, 6, 7), c(2, 0.5, 3))
  expect_equal(frame$weight, c(2, 0.5, 3) * 5.5 / 13.25)
  expect_null(frame$count)
  frame <- build_model_frame(c(5, 6, 7), c(2, 0.5, 3), "frequency")
  expect_identical(frame[c("count", "weight")], list(count = c(2, 0.5, 3), weight = c(2, 0.5, 3)))
  expect_identical(build_model_frame(1:3, c(0.1, 0.2, 0.7) * 30 + 1e-15)$count, c(3, 6, 21))
  expect_error(build_model_frame(1:3, 1:3, "survey"), "`weight_type` must be one of")
})

test_that("sampling weights give the same fit at any scale and in any order", {
  withr::local_seed(3)
  x <- rnorm(300)
  weights <- rlnorm(300)
  sample_densities <- function(x, weights) {
    density_draws(fit_with_seed(x, weights = weights, weight_type = "sampling"), -1:1)
  }
  expected <- sample_densities(x, weights)
  for (scale in c(1 / sum(weights), 2000, 1e-200, 1e200)) {
    expect_identical(sample_densities(x, scale * weights), expected)
  }
  expect_identical(sample_densities(rev(x), rev(weights)), expected)
  expect_identical(sample_densities(x, rep(0.3, 300)), density_draws(fit_with_seed(x), -1:1))
})

test_that("sampling weights create no rounding, atoms or spikes under any default prior", {
  withr::local_seed(3)
  x <- rnorm(300)
  weights <- rlnorm(300)
  for (prior in c(list(dirichlet_mixture()), list_default_priors())) {
    fit <- bayes_density(x, prior, weights = weights / mean(weights))
    expect_equal(fit$preprocessing$rounding$width, 0)
    expect_length(fit$atoms$value, 0)
    expect_lt(max(dpredictive(x, fit)), 1.6 * dnorm(0))
  }
})

test_that("the posterior of a normal mean has the width of the effective sample", {
  withr::local_seed(1)
  x <- rnorm(500)
  weights <- rlnorm(500)
  fit <- bayes_density(x, jeffreys_prior("norm"), weights = weights)
  size <- compute_kish_size(weights)
  location <- weighted.mean(x, weights)
  # Under Jeffreys' prior the mean is Student's t, with as many degrees of freedom as observations.
  scale <- sqrt(weighted.mean((x - location)^2, weights) / size)
  expected <- location + scale * qt(c(0.025, 0.975), size)
  expect_lt(max(abs(confint(fit, "mean") - expected)), 0.02 * scale)
  expect_equal(nobs(fit), 500)
  expect_output(print(fit), sprintf("500 observations.*sampling weights.*size of %.0f", size))
})

test_that("survey weights on rounded values give one mode and the effective sample's interval", {
  withr::local_seed(1)
  x <- round(rnorm(1000, 45, 12))
  weights <- 2000 * rlnorm(1000, 0, 0.4)
  fit <- bayes_density(x, polya_tree(), weights = weights)
  expect_equal(median(functional_draws(fit, "mean")), weighted.mean(x, weights), tolerance = 0.003)
  expected_sd <- sd(x) / sqrt(0.5 * compute_kish_size(weights))
  expect_equal(sd(functional_draws(fit, "mean")), expected_sd, tolerance = 0.25)
  expect_equal(count_modes(dpredictive(seq(10, 80, by = 5), fit)), 1)
})

test_that("a row of negligible weight has no effect, and one of small weight is fitted", {
  withr::local_seed(1)
  x <- rnorm(100)
  for (prior in list(dirichlet_mixture(), random_histogram(), jeffreys_prior("norm"))) {
    fit <- fit_with_seed(c(x, 1e6), prior, weights = c(rep(1, 100), 1e-6))
    expect_identical(predict(fit), predict(fit_with_seed(x, prior)))
  }
  for (weight in c(0.051, 0.1, 0.3)) {
    fit <- fit_with_seed(c(x, 30), weights = c(rep(1, 100), weight))
    expect_lt(hellinger_distance(fit, dnorm), 0.2)
  }
})

test_that("importance weights that span hundreds of orders of magnitude give their target", {
  withr::local_seed(1)
  x <- rnorm(2000, 0, 6)
  weights <- dnorm(x, 2, 0.3) / dnorm(x, 0, 6)
  fit <- bayes_density(x, weights = weights / sum(weights))
  expect_equal(fit$total_weight, compute_kish_size(weights))
  expect_lt(hellinger_distance(fit, \(x) dnorm(x, 2, 0.3)), 0.15)
})

test_that("resampling light rows changes the weight below any point by less than 0.075", {
  withr::local_seed(1)
  for (sdlog in c(0.8, 1.5, 3)) {
    x <- rnorm(400)
    weights <- rlnorm(400, 0, sdlog)
    points <- build_test_observations(x, weights)$points
    resampled <- replace(double(400), match(points$value, x), points$weight)
    errors <- cumsum((resampled - weights * sum(weights) / sum(weights^2))[order(x)])
    expect_lt(max(abs(errors)), 0.075)
    expect_gte(min(points$weight), 0.05)
  }
})

test_that("light rows count as ties, and are checked as other rows are", {
  withr::local_seed(1)
  x <- c(rep(0, 30), rgamma(100, 2))
  observations <- build_test_observations(x, rep(c(0.01, 1), c(30, 100)))
  expect_equal(observations$atoms$value, 0)
  expect_false(is_rounded(observations))
  expect_error(
    bayes_density(c(1, 2, 3.5, 4), jeffreys_prior("pois"), weights = c(1, 1, 1e-5, 1)), "like 3.5"
  )
  expect_error(bayes_density(1:60, weights = c(1.5, rep(1e-4, 59))), "weight is not negligible")
})

test_that("a plot under sampling weights has a histogram, and reports the hidden weight", {
  fit <- fit_with_seed(qnorm(ppoints(40)), weights = rep(c(1.5, 0.5), each = 20))
  spec <- build_plot_spec(fit, "density", 0.95, "none", "auto", 0, c(-4, 0))
  expect_equal(spec$note, "25% of the weight beyond the axis")
  expect_equal(with(spec$histogram, sum(height * (upper - lower))), 0.75)
})

test_that("tables of large counts are frequencies", {
  withr::local_seed(1)
  ages <- 0:99
  counts <- rpois(100, 1e6 * dnorm(ages, 40, 25))
  expect_equal(get_weight_type(ages, counts), "frequency")
  expect_equal(get_weight_type(log1p(ages), counts), "frequency")
  expect_equal(get_weight_type(rep(ages, 4), rpois(400, rep(counts, 4))), "frequency")
  expect_equal(get_weight_type(interval_data(ages, c(ages[-1], Inf)), counts), "frequency")
  edges <- sort(runif(101))
  uneven_counts <- rpois(100, 1e6 * diff(edges)) + 10
  expect_equal(get_weight_type(interval_data(edges[-101], edges[-1]), uneven_counts), "frequency")
  nearest_counts <- tabulate(findInterval(runif(1e6), edges[-1] - diff(edges) / 2) + 1, 101)
  expect_equal(get_weight_type(edges, nearest_counts), "frequency")
  fit <- bayes_density(ages, polya_tree(), weights = counts)
  expect_equal(nobs(fit), sum(counts))
  expect_output(print(fit), "Weights: +frequencies")
})

test_that("whole-number population weights are an error that names both types", {
  withr::local_seed(1)
  weights <- round(2000 * rlnorm(500, 0, 0.4))
  for (x in list(rnorm(500), round(rnorm(500, 45, 12)))) {
    expect_error(get_weight_type(x, weights), "\"sampling\".*\"frequency\"")
    expect_error(get_weight_type(x, rep(31, 500)), "\"sampling\".*\"frequency\"")
    expect_equal(get_weight_type(x, weights, "frequency"), "frequency")
    total_weight <- sum(build_model_frame(x, weights, "sampling")$weight)
    expect_equal(total_weight, compute_kish_size(weights))
  }
})

test_that("weights that are whole only because of their magnitude are sampling weights", {
  x <- qnorm(ppoints(100))
  frame <- build_model_frame(x, exp(700 + x))
  expect_identical(frame$weight_type, "sampling")
  expect_equal(sum(frame$weight), compute_kish_size(exp(x)))
})

test_that("a small survey with whole weights is an error, and a small uneven table is not", {
  withr::local_seed(1)
  x <- sort(rnorm(30, 50, 10))
  weights <- round(ifelse(x > 50, 3000, 1000) * runif(30, 0.9, 1.1))
  expect_error(build_model_frame(x, weights), "look like a sample")
  counts <- round(1e5 * diff(pnorm(c(-Inf, x[-1] - diff(x) / 2, Inf), 50, 4))) + 100
  expect_equal(build_model_frame(x, counts)$observation_count, sum(counts))
})
