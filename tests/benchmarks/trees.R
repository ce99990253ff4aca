# The time to fit a million values and evaluate the estimate at 512 points, with and without a band
# from 1000 draws, over the time of sort(). Each is the minimum of five runs.
#
#   Rscript tests/benchmarks/trees.R

library(bayesieve)
source("tests/benchmarks/helpers.R")

measure_min_seconds <- function(run) {
  min(replicate(5, {
    gc()
    measure_seconds(run())
  }))
}

priors <- list(
  "a given, depth 10" = polya_tree(function(k) k^3, depth = 10), "default tree" = polya_tree(),
  "default histogram" = random_histogram()
)

results <- do.call(rbind, lapply(c("beta25", "skewed_bimodal"), function(name) {
  set.seed(1)
  truth <- truths[[name]]
  x <- truth$r(1e6)
  at <- seq(min(x), max(x), length.out = 512)
  measure_time_ratio <- function(prior, band) {
    fit_and_predict <- function() {
      predict(bayes_density(x, prior, support = truth$support), at, band = band)
    }
    measure_min_seconds(fit_and_predict) / measure_min_seconds(\() sort(x))
  }
  data.frame(
    truth = name, prior = names(priors), mean = vapply(priors, measure_time_ratio, 0, "none"),
    band = vapply(priors, measure_time_ratio, 0, "pointwise")
  )
}))
save_results(results, "trees")
