# Trees and histograms against the mixture on censored, grouped and truncated data, at the default
# power. The truth is an equal mixture of Weibull(1.5, 1) and lognormal(0.7, 0.25). The designs are:
#
# * right: censored at independent exponential times of mean 3;
# * grouped: counts in six classes, the last one open;
# * status: each value is known only to be below or above one uniform inspection time;
# * truncated: only values above 0.4 are observed, and the target is conditional on that.
#
# `error` is the root mean squared error of the survival function at five of its quantiles, and
# `coverage` is that of its 95% intervals there. `relative_error` and `relative_time`, in CPU time
# on one thread, are ratios to the mixture's. `converged` is the fraction of fits with no warning.
#
#   Rscript tests/benchmarks/censored-partitions.R [replicates at n = 300] [replicates at n = 1e5]

library(bayesieve)
source("tests/benchmarks/helpers.R")

replicate_counts <- replace(c(40, 5), seq_along(commandArgs(TRUE)), as.integer(commandArgs(TRUE)))
sample_truth <- function(n) ifelse(runif(n) < 0.5, rweibull(n, 1.5), rlnorm(n, 0.7, 0.25))
compute_survival <- function(x) 1 - (pweibull(x, 1.5) + plnorm(x, 0.7, 0.25)) / 2
points <- vapply(c(0.8, 0.65, 0.5, 0.3, 0.1), function(p) {
  uniroot(\(x) compute_survival(x) - p, c(0, 10))$root
}, 0)

designs <- list(
  right = function(x) {
    limit <- rexp(length(x), 1 / 3)
    list(x = interval_data(pmin(x, limit), ifelse(x < limit, x, Inf)))
  },
  grouped = function(x) {
    breaks <- c(0, 0.5, 1, 1.5, 2, 3, Inf)
    counts <- tabulate(findInterval(x, breaks), 6)
    list(x = interval_data(breaks[-7], breaks[-1]), weights = counts, weight_type = "frequency")
  },
  status = function(x) {
    limit <- runif(length(x), 0, 3.5)
    list(x = interval_data(ifelse(x < limit, 0, limit), ifelse(x < limit, limit, Inf)))
  },
  truncated = function(x) list(x = x[x > 0.4], truncation = c(0.4, Inf))
)
priors <- c(
  automatic_priors[c("mixture", "tree", "histogram")],
  list(fixed_tree = polya_tree(function(k) k^2))
)

measure_fit <- function(seed, design, prior, n) {
  set.seed(seed)
  arguments <- c(
    design(sample_truth(n)),
    list(prior = prior, support = c(0, Inf), control = sampler_control(threads = 1))
  )
  time <- system.time(fit <- suppressWarnings(do.call(bayes_density, arguments)))
  at <- c(arguments$truncation[1], 0)[1]
  survival <- bayesieve:::evaluate_fit(fit, c(at, points), "survival")
  draws <- survival[, -1] / survival[, 1]
  truth <- compute_survival(points) / compute_survival(at)
  limits <- apply(draws, 2, quantile, c(0.025, 0.975))
  sampling <- fit$posterior$sampling
  c(
    error = mean((colMeans(draws) - truth)^2),
    coverage = mean(limits[1, ] <= truth & truth <= limits[2, ]),
    converged = sampling$ess >= 100 && sampling$rhat <= 1.05, seconds = time[["user.self"]]
  )
}

measure_design <- function(name, n, replicate_count) {
  means <- t(sapply(priors, function(prior) {
    rowMeans(sapply(seq_len(replicate_count), measure_fit, designs[[name]], prior, n))
  }))
  results <- data.frame(
    design = name, n, replicates = replicate_count, prior = names(priors), means
  )
  results$error <- sqrt(results$error)
  results$relative_error <- results$error / results$error[1]
  results$relative_time <- results$seconds / results$seconds[1]
  results
}

results <- Map(
  measure_design, names(designs), rep(c(300, 1e5), each = 4), rep(replicate_counts, each = 4)
)
save_results(do.call(rbind, results), "censored-partitions")
