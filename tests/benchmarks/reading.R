# The time of each method on a default fit at n = 1000, over the time of the fit.
#
#   Rscript tests/benchmarks/reading.R

library(bayesieve)
source("tests/benchmarks/helpers.R")

build_fit_methods <- function(x, p) {
  force(x)
  force(p)
  features <- c("mean", "sd", "median", "mode", "modes", "entropy")
  c(
    list(
      "density band" = \(fit) predict(fit),
      "simultaneous cdf band" = \(fit) predict(fit, type = "cdf", band = "simultaneous"),
      "hazard band" = \(fit) predict(fit, type = "hazard"),
      "quantile band" = \(fit) predict(fit, ppoints(512), type = "quantile"),
      "dpredictive, 1e6" = \(fit) dpredictive(x, fit),
      "ppredictive, 1e6" = \(fit) ppredictive(x, fit),
      "qpredictive, 1e6" = \(fit) qpredictive(p, fit),
      "rpredictive, 1e6" = \(fit) rpredictive(1e6, fit)
    ),
    sapply(features, \(feature) \(fit) functional_draws(fit, feature))
  )
}

measure_time_ratios <- function(truth, seed) {
  set.seed(seed)
  x <- truth$r(1000)
  fit_methods <- build_fit_methods(truth$r(1e6), runif(1e6))
  gc()
  fit_seconds <- measure_seconds(fit <- bayes_density(x, support = truth$support))
  vapply(fit_methods, function(method) {
    gc()
    measure_seconds(method(fit)) / fit_seconds
  }, 0)
}

invisible(measure_time_ratios(truths$lognormal, 0))
ratios <- do.call(cbind, lapply(1:3, \(seed) sapply(timed_truths, measure_time_ratios, seed)))
over_fit <- apply(ratios, 1, compute_geometric_mean)
save_results(data.frame(reading = names(over_fit), over_fit), "reading")
