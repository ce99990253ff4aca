# Effective draws per second of the series and the process on one thread, at power one half, against
# densEstBayes's slice sampler at its defaults. The measure is that of speed.R.
#
#   Rscript tests/benchmarks/series.R

library(bayesieve)
source("tests/benchmarks/helpers.R")

measure_package_rate <- function(prior, x, at, support) {
  time <- measure_seconds({
    fit <- bayes_density(x, prior, support = support, control = sampler_control(threads = 1))
    draws <- density_draws(fit, at)
  })
  compute_min_ess(draws, 4) / time
}

measure_peer_rate <- function(x, at) {
  time <- measure_seconds({
    fit <- densEstBayes::densEstBayes(x, method = "slice", verbose = FALSE)
    draws <- evaluate_peer_draws(fit, at)
  })
  compute_min_ess(draws, 1) / time
}

# The package returns only bands, so its draws are evaluated here, from its splines.
evaluate_peer_draws <- function(fit, at) {
  grid <- seq(-0.05, 1.05, length.out = 401)
  u <- c((at - fit$range.x[1]) / diff(fit$range.x), grid)
  splines <- densEstBayes:::ZOSull(u, intKnots = fit$intKnots, range.x = range(grid))
  densities <- exp(cbind(1, u, splines) %*% fit$stochaFitObj$betauMCMC)
  t(densities[seq_along(at), ]) / colMeans(densities[-seq_along(at), ])
}

measure_rates <- function(truth, n) {
  set.seed(n)
  x <- truth$r(n)
  at <- truth$q(1:9 / 10)
  priors <- automatic_priors[c("series", "process")]
  package_rates <- vapply(priors, measure_package_rate, 0, x, at, truth$support)
  c(densEstBayes = measure_peer_rate(x, at), package_rates)
}

# The first calls load code.
invisible(measure_rates(truths$gaussian, 300))

results <- do.call(rbind, lapply(c(1000, 1e5), function(n) {
  rates <- vapply(timed_truths, measure_rates, double(3), n)
  data.frame(n, t(apply(rates, 1, compute_geometric_mean)))
}))
results$series_ratio <- results$series / results$densEstBayes
results$process_ratio <- results$process / results$densEstBayes
save_results(results, "series")
