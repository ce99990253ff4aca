# How often the default fit's 95% simultaneous band contains the whole true cdf, checked at the
# truth's 99 percentiles. Each truth gives 25 samples.
#
#   Rscript tests/benchmarks/simultaneous.R

library(bayesieve)
source("tests/benchmarks/helpers.R")
options(warn = 1)

estimate_coverage <- function(truth, n) {
  p <- 1:99 / 100
  at <- truth$q(p)
  mean(replicate(25, {
    fit <- bayes_density(truth$r(n), support = truth$support)
    band <- predict(fit, at, "cdf", band = "simultaneous")
    all(band$lower <= p & p <= band$upper)
  }))
}

set.seed(1)
sizes <- c(100, 1000)
coverages <- sapply(sizes, \(n) vapply(truths, estimate_coverage, 0, n))
results <- data.frame(n = sizes, coverage = colMeans(coverages), least = apply(coverages, 2, min))
save_results(results, "simultaneous")
