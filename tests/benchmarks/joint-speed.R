# The joint sampler's effective draws per second at power one, on one thread, against the best of
# BNPmix's samplers. The measure is the minimum bulk ESS of the density at nine of 2000 rows, over
# the time of the fit and of that evaluation. BNPmix runs for 1500 iterations, and its marginal
# sampler for 500. A fifth of those are warm-up.
#
# The second table is for 1e5 rows of four clusters in ten columns, on one thread.
#
#   Rscript tests/benchmarks/joint-speed.R

library(bayesieve)
library(mclust)
source("tests/benchmarks/helpers.R")
source("tests/benchmarks/helpers-joint.R")

control <- sampler_control(threads = 1)

# A crash of the forked process gives NULL.
run_forked <- function(code) parallel::mccollect(parallel::mcparallel(code))[[1]]

measure_peer_rate <- function(method, iterations, x, rows) {
  run_forked({
    time <- measure_seconds(fit <- BNPmix::PYdensity(
      x,
      mcmc = list(
        niter = iterations, nburn = iterations / 5, method = method, print_message = FALSE
      ),
      output = list(grid = rows, out_type = "FULL")
    ))
    compute_min_ess(fit$density, 1) / time
  })
}

measure_rates <- function(name) {
  set.seed(1)
  x <- unname(scale(joint_truths[[name]]$r(2000)))
  rows <- x[sample(2000, 9), ]
  time <- measure_seconds(
    draws <- density_draws(bayes_density(x, power = 1, control = control), rows)
  )
  rates <- Map(measure_peer_rate, c("SLI", "ICS", "MAR"), c(1500, 1500, 500), list(x), list(rows))
  data.frame(
    truth = name, mixture = compute_min_ess(draws, control$chains) / time,
    bnpmix = max(unlist(Filter(is.numeric, rates)), na.rm = TRUE)
  )
}

names <- c("normal3", "clusters2", "clusters4", "student3", "wave2", "funnel2")
rates <- do.call(rbind, parallel::mclapply(names, measure_rates, mc.preschedule = FALSE))
rates <- rbind(rates, data.frame(truth = "all", lapply(rates[-1], compute_geometric_mean)))
save_results(cbind(rates, ratio = rates$mixture / rates$bnpmix), "joint-speed")

x <- new_cluster_truth(1, 10, 4, 5)$r(1e5)
fitters <- list(
  mixture = \() bayes_density(x, control = control)$posterior$sampling$ess,
  mclust = \() NA * densityMclust(x, plot = FALSE, verbose = FALSE)$G
)
costs <- parallel::mclapply(names(fitters), function(method) {
  megabytes <- measure_peak_megabytes(time <- system.time(ess <- fitters[[method]]()))
  data.frame(method, seconds = time[[1]], megabytes, ess)
})
save_results(do.call(rbind, costs), "joint-large")
