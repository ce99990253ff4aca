# Speed, error and coverage under delayed entry. Subjects enter at a time that is uniform on
# (0, 1.5) if they survive to it, and are followed for a standard exponential time.
#
# * `time_ratio`: the CPU time of a fit to 1e5 rows, over that of the same rows without their entry
#   times. It is the ratio of the totals of three samples;
# * `error`, `survfit_error`: the root mean squared error of the survival probability at the true
#   quartiles, in 50 samples of 500 rows;
# * `coverage`: how often its 95% interval holds the truth.
#
#   Rscript tests/benchmarks/delayed-entry.R

library(bayesieve)
library(survival)
source("tests/benchmarks/helpers.R")
options(warn = 1)

lifetimes <- list(weibull = new_family_truth("weibull", 2), lognormal = truths$lognormal)
priors <- automatic_priors[c("mixture", "series")]
control <- sampler_control(threads = 1)

sample_cohort <- function(row_count, lifetime, seed) {
  set.seed(seed)
  times <- lifetime$r(5 * row_count)
  entry <- runif(5 * row_count, 0, 1.5)
  index <- which(times > entry)[seq_len(row_count)]
  end <- entry[index] + rexp(row_count)
  Surv(entry[index], pmin(times[index], end), times[index] <= end)
}

fit_cohort <- function(x, prior) bayes_density(x, prior, support = c(0, Inf), control = control)

measure_time_ratio <- function(lifetime, prior) {
  seconds <- rowSums(vapply(1:3, function(seed) {
    x <- sample_cohort(1e5, lifetime, seed)
    vapply(list(x, Surv(x[, 2], x[, 3])), \(x) system.time(fit_cohort(x, prior))[[1]], 0)
  }, double(2)))
  seconds[1] / seconds[2]
}

measure_accuracy <- function(lifetime, prior) {
  expected <- 3:1 / 4
  times <- lifetime$q(1 - expected)
  means <- rowMeans(vapply(1:50, function(seed) {
    x <- sample_cohort(500, lifetime, seed)
    curve <- predict(fit_cohort(x, prior), times, "survival")
    c(
      mean((curve$estimate - expected)^2),
      mean((summary(survfit(x ~ 1), times = times)$surv - expected)^2),
      mean(curve$lower <= expected & expected <= curve$upper)
    )
  }, double(3)))
  data.frame(error = sqrt(means[1]), survfit_error = sqrt(means[2]), coverage = means[3])
}

cases <- expand.grid(truth = names(lifetimes), prior = names(priors), stringsAsFactors = FALSE)
results <- Map(function(lifetime, prior) {
  cbind(time_ratio = measure_time_ratio(lifetime, prior), measure_accuracy(lifetime, prior))
}, lifetimes[cases$truth], priors[cases$prior])
save_results(cbind(cases, do.call(rbind, results)), "delayed-entry")
