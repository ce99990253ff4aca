# For each kind of tie: 1000 times the squared Hellinger error of the default fit's continuous part,
# and the coverage of its pointwise 95% band at the deciles, as means over the samples. `unrecorded`
# is the error of a fit to the same values before they were rounded or copied. For ratios, those are
# the ratios spread evenly over their own grids' cells, whose density is a finite sum.
#
# The second table is the time that detecting ties takes in untied data, over that of the fit.

library(bayesieve)
source("tests/benchmarks/helpers.R")

control <- sampler_control(threads = 1, progress = FALSE)
sample_counts <- c(`100` = 10, `1000` = 6, `10000` = 2, `1e+06` = 1)

round_to_random_grid <- function(x, widths, probabilities) {
  width <- sample(widths, length(x), replace = TRUE, prob = probabilities)
  width * round(x / width)
}

convert_to_float <- function(x) readBin(writeBin(x, raw(), size = 4), "double", length(x), size = 4)

# `record` gives the data, and the sample has `1 / copy_count` as many independent values as rows.
new_kind <- function(truth, record, copy_count = 1) {
  c(truth, list(sample = function(n) {
    x <- truth$r(n / copy_count)
    list(unrecorded = x, recorded = record(x))
  }))
}

ratio_kind <- list(
  d = function(x) {
    rowMeans(outer(x, 5:40, \(x, trials) trials * dbinom(round(x * trials), trials, 0.4)))
  },
  q = function(p) qnorm(p, 0.4, 0.12),
  sample = function(n) {
    trials <- sample(5:40, n, replace = TRUE)
    ratios <- rbinom(n, trials, 0.4) / trials
    list(unrecorded = ratios + runif(n, -0.5, 0.5) / trials, recorded = ratios)
  }
)

ages <- new_family_truth("gamma", 6, 1 / 6)
kinds <- list(
  `one grid` = new_kind(truths$bimodal, \(x) round(x, 1)),
  `rounded peaks` = new_kind(new_mixture_truth(rep(0.25, 4), 1:4 * 10, rep(0.5, 4)), round),
  `two precisions` = new_kind(truths$bimodal, \(x) round_to_random_grid(x, c(1, 0.001), c(1, 1))),
  heaping = new_kind(ages, \(x) round_to_random_grid(x, c(1, 5, 10), c(5, 3, 2))),
  `significant digits` = new_kind(truths$lognormal, \(x) signif(x, 2)),
  atoms = new_kind(truths$lognormal, \(x) c(round(x, 2), rep(0, length(x) / 4))),
  copies = new_kind(truths$bimodal, \(x) rep(x, 1 + rpois(length(x), 4)), 5),
  ratios = ratio_kind,
  floats = new_kind(truths$bimodal, function(x) {
    ifelse(seq_along(x) %% 2 == 0, convert_to_float(round(x, 1)), round(x, 1))
  })
)

score_sample <- function(kind, n) {
  data <- kind$sample(n)
  grid <- seq(kind$q(1e-5), kind$q(1 - 1e-5), length.out = 20001)
  deciles <- kind$q(1:9 / 10 + 0.003)
  fits <- lapply(data, bayes_density, control = control)
  errors <- vapply(fits, function(fit) {
    density <- dpredictive(grid, fit) / mean(fit$atoms$continuous_probability)
    1000 * sum((sqrt(density) - sqrt(kind$d(grid)))^2) * diff(grid[1:2])
  }, 0)
  draws <- density_draws(fits$recorded, deciles) / fits$recorded$atoms$continuous_probability
  band <- apply(draws, 2, quantile, c(0.025, 0.975))
  is_covered <- band[1, ] <= kind$d(deciles) & kind$d(deciles) <= band[2, ]
  c(error = errors[["recorded"]], unrecorded = errors[["unrecorded"]], coverage = mean(is_covered))
}

cases <- expand.grid(n = as.double(names(sample_counts)), kind = names(kinds))[2:1]
scores <- Map(function(kind, n) {
  set.seed(n)
  rowMeans(replicate(sample_counts[[as.character(n)]], score_sample(kinds[[kind]], n)))
}, as.character(cases$kind), cases$n)
save_results(cbind(cases, do.call(rbind, unname(scores))), "ties")

time_fractions <- vapply(10^(2:6), function(n) {
  set.seed(1)
  x <- truths$bimodal$r(n)
  frame <- bayesieve:::build_model_frame(x)
  distinct <- bayesieve:::aggregate_frame(frame, 1)
  median(replicate(5, {
    measure_seconds(bayesieve:::detect_preprocessing(frame, distinct)) /
      measure_seconds(bayes_density(x, control = control))
  }))
}, 0)
save_results(data.frame(n = 10^(2:6), time_fraction = time_fractions), "ties-time")
