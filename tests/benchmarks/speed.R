# Effective draws per second on one thread, against the best of BNPmix's samplers on each sample.
# The measure is the minimum bulk ESS of the density at the truth's deciles, over the time of the
# fit and of that evaluation, warm-up included. Each sample is from another random truth that
# nothing was tuned to. Two samples are measured at a time.
#
#   Rscript tests/benchmarks/speed.R

library(bayesieve)
source("tests/benchmarks/helpers.R")
source("tests/benchmarks/helpers-random-truths.R")

measure_package_rate <- function(x, at, support, power, draws = NULL) {
  control <- sampler_control(threads = 1, draws = draws)
  gc()
  time <- measure_seconds({
    fit <- bayes_density(x, power = power, support = support, control = control)
    values <- density_draws(fit, at)
  })
  compute_min_ess(values, control$chains) / time
}

# BNPmix's slice sampler can crash R, so each run has a process of its own. A crash gives NULL.
measure_peer_rate <- function(x, at, method, iterations) {
  parallel::mccollect(parallel::mcparallel(
    {
      gc()
      time <- measure_seconds(
        draws <- sample_bnpmix_densities(x, at, method, iterations, iterations / 10)
      )
      compute_min_ess(draws, 1) / time
    },
    mc.set.seed = FALSE
  ))[[1]]
}

# Runs are long enough that a tenth can be warm-up. The marginal sampler is many times slower than
# the others beyond n = 1000.
designs <- list(
  list(n = 100, seeds = 2001:2030, iterations = 10000, methods = c("MAR", "SLI", "ICS")),
  list(n = 1000, seeds = 2001:2018, iterations = 3000, methods = c("MAR", "SLI", "ICS")),
  list(n = 1e4, seeds = 2001:2012, iterations = 1000, methods = c("SLI", "ICS")),
  list(n = 1e5, seeds = 2001:2012, iterations = 300, methods = c("SLI", "ICS"))
)

measure_rates <- function(seed, design) {
  truth <- generate_truth(seed)
  set.seed(seed)
  x <- truth$r(design$n)
  at <- truth$q(1:9 / 10)
  peer_rates <- lapply(design$methods, measure_peer_rate, x = x, at = at, design$iterations)
  c(
    bnpmix = max(unlist(peer_rates)),
    power_1 = measure_package_rate(x, at, truth$support, 1),
    power_1_long = measure_package_rate(x, at, truth$support, 1, draws = 8000),
    power_half = measure_package_rate(x, at, truth$support, 0.5)
  )
}

# The first calls load code.
invisible(loadNamespace("BNPmix"))
invisible(measure_rates(0, list(n = 300, iterations = 100, methods = "SLI")))

results <- do.call(rbind, lapply(designs, function(design) {
  rates <- parallel::mcmapply(measure_rates, design$seeds, MoreArgs = list(design))
  print(data.frame(n = design$n, t(apply(rates, 1, compute_geometric_mean))))
}))
results$ratio <- results$power_1 / results$bnpmix
results$ratio_long <- results$power_1_long / results$bnpmix
results$half_over_1 <- results$power_half / results$power_1
save_results(results, "speed")
