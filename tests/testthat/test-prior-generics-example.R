# Runs the example prior of CONTRIBUTING.md, which the built tarball does not contain.
guide_path <- test_path("..", "..", "CONTRIBUTING.md")
skip_if_not(file.exists(guide_path), "CONTRIBUTING.md is not available")

load_example_prior <- function(path) {
  lines <- readLines(path)
  start <- which(lines == "```r")
  end <- min(which(lines == "```" & seq_along(lines) > start))
  namespace <- asNamespace("bayesieve")
  env <- new.env(parent = namespace)
  eval(parse(text = lines[(start + 1):(end - 1)]), env)
  for (name in grep(".", names(env), fixed = TRUE, value = TRUE)) {
    parts <- strsplit(name, ".", fixed = TRUE)[[1]]
    registerS3method(parts[1], parts[2], env[[name]], namespace)
  }
  env$normal_mean()
}

example_prior <- load_example_prior(guide_path)
example_data <- c(0.31, 1.72, -0.45, 2.16, 0.93)

test_that("the example prior has its conjugate posterior and predictive distribution", {
  fit <- fit_with_seed(example_data, example_prior, control = sampler_control(draws = 20000))
  precision <- 1 + 0.5 * length(example_data)
  location <- 0.5 * sum(example_data) / precision
  expect_equal(coef(fit), c(mu = location), tolerance = 0.02)
  expect_equal(c(vcov(fit)), 1 / precision, tolerance = 0.04)
  predictive_sd <- sqrt(1 + 1 / precision)
  expect_equal(dpredictive(-1:2, fit), dnorm(-1:2, location, predictive_sd), tolerance = 0.01)
  expect_equal(qpredictive(0.9, fit), qnorm(0.9, location, predictive_sd), tolerance = 0.01)
})

test_that("the example prior has summaries and plots", {
  withr::local_pdf(NULL)
  fit <- fit_with_seed(example_data, example_prior)
  expect_equal(functional_draws(fit, "mean"), parameter_draws(fit)$mu, tolerance = 1e-6)
  expect_output(print(summary(fit)), "Normal with unknown mean")
  curve <- plot(fit)
  expect_equal(curve$estimate, dpredictive(curve$x, fit))
})

test_that("the example prior refuses what it does not declare", {
  censored <- interval_data(example_data, c(example_data[-5], Inf))
  expect_error(bayes_density(censored, example_prior), "cannot fit censored")
  expect_error(
    bayes_density(example_data, example_prior, truncation = c(-1, Inf)), "cannot fit truncated"
  )
  expect_error(bayes_density(example_data, example_prior, rounding = 0.1), "cannot fit rounded")
  expect_error(bayes_density(example_data, example_prior, support = c(-1, 3)), "whole real line")
  expect_error(log_evidence(bayes_density(example_data, example_prior)), "has no evidence")
})
