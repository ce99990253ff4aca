# Compares parametric fits with fitdistrplus::fitdist() at n = 1000, and fisher_information() with
# integrate() over numDeriv. A fit's time includes building its prior. Times are medians of CPU
# time in one process, in ms.
#
#   Rscript tests/benchmarks/families.R

library(bayesieve)
source("tests/benchmarks/helpers.R")

# The CPU clock counts whole milliseconds, so each measurement repeats `run` for at least 20 ms.
measure_median_ms <- function(run, run_count = 15) {
  repeat_count <- ceiling(0.02 / min(replicate(2, measure_seconds(run()))))
  measure_batch <- \() sum(system.time(for (i in seq_len(repeat_count)) run(), FALSE)[1:2])
  1000 * median(replicate(run_count, measure_batch())) / repeat_count
}

# Alternates the two, so that a change in the machine's load affects both.
measure_time_ratio <- function(run, run_baseline) {
  median(replicate(11, measure_median_ms(run, 1) / measure_median_ms(run_baseline, 1)))
}

real_line <- c(-Inf, Inf)
positive <- c(0, Inf)
cases <- list(
  norm = list(theta = c(mean = 3, sd = 2), ranges = list(real_line, positive), support = real_line),
  lnorm = list(
    theta = c(meanlog = 1, sdlog = 0.5), ranges = list(real_line, positive), support = positive
  ),
  gamma = list(
    theta = c(shape = 2, rate = 3), ranges = list(positive, positive), support = positive
  ),
  beta = list(theta = c(shape1 = 2, shape2 = 5), ranges = list(positive, positive), support = 0:1),
  weibull = list(
    theta = c(shape = 2, scale = 3), ranges = list(positive, positive), support = positive
  ),
  cauchy = list(
    theta = c(location = 1, scale = 2), ranges = list(real_line, positive), support = real_line
  ),
  logis = list(
    theta = c(location = 1, scale = 2), ranges = list(real_line, positive), support = real_line
  )
)

integrate_with_numderiv <- function(density, theta, support) {
  build_log_density <- function(x) function(theta) density(x, theta[1], theta[2], log = TRUE)
  integrate_entry <- function(i, j) {
    integrate(function(x) {
      scores <- numDeriv::jacobian(build_log_density(x), theta)
      scores[, i] * scores[, j] * exp(build_log_density(x)(theta))
    }, support[1], support[2])$value
  }
  c(integrate_entry(1, 1), integrate_entry(1, 2), integrate_entry(2, 2))
}

results <- do.call(rbind, lapply(names(cases), function(name) {
  case <- cases[[name]]
  density <- get(paste0("d", name))
  custom_family <- density_family(density, setNames(case$ranges, names(case$theta)), case$support)
  set.seed(1)
  sample_data <- function(n) get(paste0("r", name))(n, case$theta[1], case$theta[2])
  x <- sample_data(1000)
  large_sample <- sample_data(1e6)
  time_fit <- function(x, family, run_count) {
    measure_median_ms(\() bayes_density(x, jeffreys_prior(family)), run_count)
  }
  integrate_numerically <- \() integrate_with_numderiv(density, case$theta, case$support)
  run_fitdist <- \() suppressWarnings(fitdistrplus::fitdist(x, name))
  fitdist_ms <- measure_median_ms(run_fitdist)
  information_ms <- measure_median_ms(\() fisher_information(custom_family, case$theta), 7)
  data.frame(
    family = name, fitdist_ms,
    builtin_ratio = measure_time_ratio(\() bayes_density(x, jeffreys_prior(name)), run_fitdist),
    written_in_r_ratio = time_fit(x, custom_family, 5) / fitdist_ms,
    million_over_sort = time_fit(large_sample, name, 5) /
      measure_median_ms(\() sort(large_sample), 5),
    information_ms,
    information_gain = measure_median_ms(integrate_numerically, 7) / information_ms
  )
}))
save_results(results, "families")
