# The default fit's time against n and the thread count, and its peak memory.
#
#   Rscript tests/benchmarks/scaling.R

library(bayesieve)
source("tests/benchmarks/helpers.R")
options(warn = 1)

# The two runs of a pair are consecutive and have the same seed, so they do the same work.
time_thread_counts <- function(seed, truth, n) {
  x <- withr::with_seed(seed, truth$r(n))
  vapply(1:2, function(threads) {
    control <- sampler_control(threads = threads)
    gc()
    withr::with_seed(
      seed, measure_seconds(bayes_density(x, support = truth$support, control = control))
    )
  }, 0)
}

measure_mean_seconds <- function(n) {
  pairs <- lapply(timed_truths, \(truth) vapply(1:4, time_thread_counts, double(2), truth, n))
  apply(do.call(cbind, pairs), 1, compute_geometric_mean)
}

invisible(time_thread_counts(0, truths$lognormal, 1000))
x <- rnorm(1e7)
memory <- measure_peak_megabytes(bayes_density(x)) * 2^20 / (8 * length(x))
rm(x)
sizes <- c(100, 1000, 1e4, 1e5, 1e6)
times <- vapply(sizes, measure_mean_seconds, double(2))
two_thread_seconds <- times[2, ]
save_results(
  data.frame(
    n = sizes, seconds = two_thread_seconds, over_1e4 = two_thread_seconds / two_thread_seconds[3],
    two_threads_over_one = times[1, ] / two_thread_seconds
  ),
  "scaling"
)
save_results(data.frame(n = 1e7, peak_over_data = memory), "memory")
