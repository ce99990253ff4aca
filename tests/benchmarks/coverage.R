# The coverage of 95% intervals under each automatic prior, with no `support` given. All priors see
# the same samples. An interval that is NA counts as a miss.
#
# A row has the coverage of six quantities, 1000 times the mean squared Hellinger error, and
# `width`: the largest of the six ratios of the median width to the mixture's.
#
#   Rscript tests/benchmarks/coverage.R

library(bayesieve)
source("tests/benchmarks/helpers.R")

sample_counts <- c(`30` = 400, `100` = 300, `1000` = 150)
coverage_truths <- truths[c("gaussian", "lognormal", "student3", "separated", "beta25")]
quantity_names <- c("mean", "median", "q01", "q99", "cdf15", "cdf85")

# The true quantities, and a grid for the Hellinger distance.
tabulate_truth <- function(truth) {
  grid <- truth$q(pnorm(seq(-4.5, 4.5, length.out = 200)))
  mean <- integrate(\(x) x * truth$d(x), truth$support[1], truth$support[2])$value
  list(
    r = truth$r, values = c(mean, truth$q(c(0.5, 0.01, 0.99)), 0.15, 0.85),
    cdf_points = truth$q(c(0.15, 0.85)), grid = grid, densities = truth$d(grid)
  )
}

score_sample <- function(prior, truth, n, seed) {
  set.seed(seed + n)
  fit <- bayes_density(truth$r(n), prior, control = sampler_control(threads = 1))
  means <- functional_draws(fit, "mean")
  limits <- rbind(
    if (anyNA(means)) c(NA, NA) else quantile(means, c(0.025, 0.975), names = FALSE),
    as.matrix(predict(fit, c(0.5, 0.01, 0.99), "quantile")[c("lower", "upper")]),
    as.matrix(predict(fit, truth$cdf_points, "cdf")[c("lower", "upper")])
  )
  roots <- sqrt(dpredictive(truth$grid, fit))
  integrate_on_grid <- function(y) sum(diff(truth$grid) * (y[-1] + y[-length(y)])) / 2
  outside_mass <- 1 - diff(ppredictive(range(truth$grid), fit))
  list(
    is_covered = (limits[, 1] <= truth$values & truth$values <= limits[, 2]) %in% TRUE,
    width = limits[, 2] - limits[, 1],
    error = integrate_on_grid((roots - sqrt(truth$densities))^2) + outside_mass
  )
}

# The coverage, the median widths and the error in one case.
score_case <- function(prior, truth, n, seeds = 1e4 * seq_len(sample_counts[[format(n)]])) {
  scores <- lapply(seeds, score_sample, prior = prior, truth = tabulate_truth(truth), n = n)
  collect_scores <- function(name) do.call(rbind, lapply(scores, `[[`, name))
  list(
    coverage = colMeans(collect_scores("is_covered")),
    widths = apply(collect_scores("width"), 2, median, na.rm = TRUE),
    error = 1000 * mean(collect_scores("error"))
  )
}

if (sys.nframe() == 0) {
  cases <- expand.grid(
    n = c(30, 100, 1000), truth = names(coverage_truths), prior = names(automatic_priors),
    stringsAsFactors = FALSE
  )[3:1]
  scores <- parallel::mcmapply(
    score_case, automatic_priors[cases$prior], coverage_truths[cases$truth], cases$n,
    SIMPLIFY = FALSE, USE.NAMES = FALSE, mc.preschedule = FALSE
  )
  widths <- vapply(scores, `[[`, double(6), "widths")
  cases[quantity_names] <- t(vapply(scores, `[[`, double(6), "coverage"))
  cases$width <- apply(widths / c(widths[, cases$prior == "mixture"]), 2, max)
  cases$error <- vapply(scores, `[[`, 0, "error")
  save_results(cases, "coverage")
}
