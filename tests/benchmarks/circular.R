# Hellinger error and pointwise coverage of the 95% band on a circle, against the von Mises kernel
# estimate of the circular package under each of its bandwidth selectors. Each figure is a mean over
# the samples, each of which is rotated at random. `best_kernel` is the least of the selectors' mean
# errors for that truth and size.
#
#   Rscript tests/benchmarks/circular.R [samples at n = 100] [samples at n = 1000] [prior]

library(bayesieve)
source("tests/benchmarks/helpers.R")
options(warn = 1)

arguments <- commandArgs(TRUE)
sample_counts <- as.integer(replace(c(20, 8), seq_along(head(arguments, 2)), head(arguments, 2)))
prior <- automatic_priors[[c(arguments[-(1:2)], "mixture")[1]]]

mix_von_mises <- function(weight, mean, kappa) {
  function(x) {
    densities <- exp(cos(outer(mean, x, `-`)) * kappa) / (2 * pi * besselI(kappa, 0))
    drop(weight %*% densities)
  }
}

circular_truths <- list(
  uniform = mix_von_mises(1, 0, 0),
  near_uniform = mix_von_mises(1, 0, 0.15),
  diffuse = mix_von_mises(1, 0, 0.5),
  unimodal = mix_von_mises(1, 0, 2),
  concentrated = mix_von_mises(1, 0, 20),
  cauchy = function(x) (1 - 0.7^2) / (2 * pi * (1 + 0.7^2 - 1.4 * cos(x))),
  skewed = function(x) mix_von_mises(1, 0, 1.5)(x) * (1 + 0.9 * sin(x)),
  antipodal = mix_von_mises(c(0.5, 0.5), c(0, pi), c(4, 4)),
  bimodal = mix_von_mises(c(0.65, 0.35), c(0, 2), c(3, 12)),
  trimodal = mix_von_mises(rep(1 / 3, 3), 0:2 * 2 * pi / 3, rep(8, 3)),
  multimodal = mix_von_mises(c(0.3, 0.2, 0.25, 0.25), c(0, 1.2, 3, 4.6), c(10, 30, 5, 20)),
  triangular = function(x) pmax(1 - abs(x %% (2 * pi) - pi) / 2.5, 0) / 2.5,
  spike = mix_von_mises(c(0.85, 0.15), c(0, 1), c(0, 40)),
  daily = function(x) (1 + 0.5 * cos(x) + 0.35 * cos(2 * x + 1)) / (2 * pi)
)
grid <- 2 * pi * (1:256 - 0.5) / 256

sample_by_rejection <- function(density, n) {
  x <- runif(30 * n, 0, 2 * pi)
  head(x[runif(30 * n) * 1.05 * max(density(grid)) < density(x)], n)
}

compute_error <- function(estimate, truth) {
  sqrt(2 * pi * mean((sqrt(estimate) - sqrt(truth))^2))
}

# Cross-validation takes time in the square of n. The ranges of bandwidths cover every truth.
select_bandwidths <- function(x) {
  x <- circular::circular(x)
  suppressWarnings(c(
    rule_of_thumb = circular::bw.nrd.circular(x),
    likelihood_cv = circular::bw.cv.ml.circular(x, lower = 0.01, upper = 400, tol = 0.05),
    squared_error_cv = circular::bw.cv.mse.circular(x, lower = 0.01, upper = 400, tol = 0.05)
  ))
}

estimate_with_kernel <- function(bandwidth, x) {
  kernels <- exp(bandwidth * (cos(outer(grid, x, `-`)) - 1))
  rowMeans(kernels) / (2 * pi * besselI(bandwidth, 0, expon.scaled = TRUE))
}

measure_sample <- function(seed, density, n) {
  set.seed(seed)
  rotation <- runif(1, 0, 2 * pi)
  x <- (sample_by_rejection(density, n) + rotation) %% (2 * pi)
  truth <- density(grid - rotation)
  fit <- bayes_density(x, prior, period = 2 * pi, control = sampler_control(threads = 1))
  band <- predict(fit, grid)
  kernel_estimates <- lapply(select_bandwidths(x), estimate_with_kernel, x)
  c(
    error = compute_error(band$estimate, truth),
    coverage = weighted.mean(band$lower <= truth & truth <= band$upper, truth),
    vapply(kernel_estimates, compute_error, 0, truth)
  )
}

cases <- expand.grid(truth = names(circular_truths), n = c(100, 1000), stringsAsFactors = FALSE)
cases$samples <- sample_counts[match(cases$n, c(100, 1000))]
measures <- t(mapply(function(truth, n, sample_count) {
  samples <- parallel::mclapply(seq_len(sample_count), measure_sample, circular_truths[[truth]], n)
  rowMeans(simplify2array(samples))
}, cases$truth, cases$n, cases$samples))
results <- data.frame(cases, measures, best_kernel = apply(measures[, -(1:2)], 1, min))
results$ratio <- results$error / results$best_kernel
save_results(results, "circular")
