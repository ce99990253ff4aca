# Squared Hellinger error of each prior at its defaults, and coverage of its 95% band at the truth's
# deciles, compared with four peers at their defaults. The error is the geometric mean over truths,
# except the uniform, of the mean over samples.
#
#   Rscript tests/benchmarks/accuracy.R

library(bayesieve)
library(mclust)
source("tests/benchmarks/helpers.R")
options(warn = 1)

# Each returns the estimate at `at`, with a band if it has one.
peers <- list(
  logspline = \(...) list(estimate = peer_densities$logspline(...)),
  kde1d = \(...) list(estimate = peer_densities$kde1d(...)),
  mclust = \(...) list(estimate = peer_densities$mclust(...)),
  BNPmix = function(x, support, at) {
    draws <- sample_bnpmix_densities(x, at, "SLI", 2000, 500)
    limits <- apply(draws[, 1:9], 2, quantile, c(0.025, 0.975))
    list(estimate = colMeans(draws), lower = limits[1, ], upper = limits[2, ])
  }
)

package_estimators <- lapply(automatic_priors, function(prior) {
  function(x, support, at) predict(bayes_density(x, prior, support = support), at)
})
estimators <- c(package_estimators, peers)

score_truth <- function(name) {
  truth <- truths[[name]]
  deciles <- truth$q(1:9 / 10)
  grid <- truth$q(sort(c(ppoints(400), pnorm(seq(-4.2, 4.2, length.out = 200)))))
  integrate_on_grid <- function(y) sum(diff(grid) * (y[-1] + y[-length(y)])) / 2
  score_sample <- function(method, n, sample) {
    set.seed(1000 * sample + n + match(name, names(truths)))
    prediction <- estimators[[method]](truth$r(n), truth$support, c(deciles, grid))
    estimate <- prediction$estimate[-(1:9)]
    # Mass outside the grid counts as error.
    outside_mass <- max(1 - integrate_on_grid(estimate), 0)
    error <- integrate_on_grid((sqrt(estimate) - sqrt(truth$d(grid)))^2) + outside_mass
    densities <- truth$d(deciles)
    is_covered <- prediction$lower[1:9] <= densities & densities <= prediction$upper[1:9]
    c(error = error, coverage = mean(is_covered))
  }
  cases <- expand.grid(
    method = names(estimators), n = c(100, 1000), sample = 1:6, stringsAsFactors = FALSE
  )
  scores <- mapply(score_sample, cases$method, cases$n, cases$sample, USE.NAMES = FALSE)
  cbind(truth = name, cases, t(scores))
}

scores <- do.call(rbind, lapply(names(truths), score_truth))
results <- do.call(rbind, lapply(split(scores, scores[c("method", "n")]), function(group) {
  errors <- tapply(group$error, group$truth, mean)
  data.frame(
    method = group$method[1], n = group$n[1],
    error_x1000 = 1000 * compute_geometric_mean(errors[names(errors) != "uniform"]),
    coverage = mean(group$coverage)
  )
}))
peer_errors <- ifelse(results$method %in% names(package_estimators), Inf, results$error_x1000)
results$over_best_peer <- results$error_x1000 / ave(peer_errors, results$n, FUN = min)
save_results(results, "accuracy")
