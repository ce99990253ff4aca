# Squared Hellinger error of the default fit on the 28 densities of benchden, compared with three
# peers at their defaults. Those that accept a support are given it. A density's error is the mean
# over its samples, and is NA for a peer that fails on any of them.
#
#   Rscript tests/benchmarks/benchden.R

library(bayesieve)
library(mclust)
source("tests/benchmarks/helpers.R")

estimators <- c(
  list(
    bayesieve = \(x, support, at) {
      dpredictive(at, bayes_density(x, support = support, control = sampler_control(threads = 1)))
    }
  ),
  peer_densities
)

# The affinity is the truth's mean of sqrt(estimate / truth), taken at its quantiles.
score_sample <- function(density, n, sample) {
  set.seed(1000 * sample + density)
  x <- benchden::rberdev(n, density)
  support <- range(benchden::berdev(density)$support)
  normal_scores <- seq(-4.5, 4.5, length.out = 3000)
  at <- benchden::qberdev(pnorm(normal_scores), density)
  truth <- benchden::dberdev(at, density)
  is_usable <- is.finite(at) & is.finite(truth) & truth > 0
  vapply(estimators, function(estimator) {
    warned <- FALSE
    time <- measure_seconds(estimate <- tryCatch(
      withCallingHandlers(estimator(x, support, at[is_usable]), warning = function(warning) {
        warned <<- TRUE
        invokeRestart("muffleWarning")
      }),
      error = \(error) NA
    ))
    affinity <- weighted.mean(sqrt(estimate / truth[is_usable]), dnorm(normal_scores[is_usable]))
    c(error = if (is.finite(affinity)) 2 - 2 * affinity else NA, warned = warned, seconds = time)
  }, double(3))
}

cases <- expand.grid(density = 1:28, n = c(100, 1000, 1e4))
scores <- parallel::mcmapply(function(density, n) {
  samples <- seq_len(if (n < 1e4) 4 else 2)
  values <- vapply(samples, score_sample, matrix(0, 3, 4), density = density, n = n)
  c(rowMeans(values[1, , ]), warned = sum(values[2, 1, ]), seconds = mean(values[3, 1, ]))
}, cases$density, cases$n)
rownames(scores)[1:4] <- names(estimators)
errors <- data.frame(cases, name = vapply(cases$density, benchden::nberdev, ""), t(scores))
errors$over_best <- errors$bayesieve / do.call(pmin, c(errors[names(estimators)[-1]], na.rm = TRUE))
save_results(errors, "benchden-densities")

save_results(do.call(rbind, lapply(split(errors, errors$n), function(group) {
  means <- 1000 * vapply(group[names(estimators)], \(x) compute_geometric_mean(na.omit(x)), 0)
  data.frame(
    n = group$n[1], t(means), worst_over_best = max(group$over_best),
    over_twice = sum(group$over_best > 2)
  )
})), "benchden")
