# The default fit on random truths that nothing was tuned to. The error is the geometric mean, over
# 60 truths with one sample each, of the squared Hellinger distance. Coverage is that of the 95%
# band at the deciles. The claw's is over 20 samples. Every method but mclust is told the support.
#
#   Rscript tests/benchmarks/unseen.R

library(bayesieve)
library(mclust)
source("tests/benchmarks/helpers.R")
source("tests/benchmarks/helpers-random-truths.R")

control <- sampler_control(threads = 1)
fit_mixture <- \(x, support) bayes_density(x, support = support, control = control)

# The estimate that minimises the posterior's expected squared Hellinger distance.
estimate_from_roots <- function(x, support, at) {
  estimate <- colMeans(sqrt(density_draws(fit_mixture(x, support), at)))^2
  sorted <- estimate[order(at)]
  list(estimate = estimate / sum(diff(sort(at)) * (sorted[-1] + sorted[-length(at)]) / 2))
}

estimators <- c(
  mixture = \(x, support, at) predict(fit_mixture(x, support), at),
  "mixture, mean root" = estimate_from_roots,
  lapply(peer_densities, \(estimate) \(...) list(estimate = estimate(...)))
)
unseen_truths <- lapply(2001:2060, generate_truth)

# A peer that fails on a sample is scored on the others.
score_method <- function(method, n, truths) {
  scores <- parallel::mclapply(seq_along(truths), function(seed) {
    tryCatch(score_estimate(estimators[[method]], truths[[seed]], n, seed), error = \(error) NULL)
  })
  do.call(rbind, scores)
}

invisible(lapply(c("kde1d", "logspline"), loadNamespace))
results <- do.call(rbind, lapply(c(100, 1000), function(n) {
  scores <- lapply(names(estimators), score_method, n, unseen_truths)
  errors <- 1000 * vapply(scores, \(score) compute_geometric_mean(score[, "error"]), 0)
  claw <- score_method("mixture", n, rep(truths["claw"], 20))
  is_package <- names(estimators) == "mixture"
  data.frame(
    method = names(estimators), n, samples = vapply(scores, nrow, 0), error_x1000 = errors,
    over_best_peer = errors / min(errors[names(estimators) %in% names(peer_densities)]),
    coverage = ifelse(is_package, mean(scores[[1]][, "coverage"]), NA),
    claw_coverage = ifelse(is_package, mean(claw[, "coverage"]), NA)
  )
}))
save_results(results, "unseen")
