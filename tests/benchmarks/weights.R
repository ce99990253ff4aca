# How often the 95% interval for the mean of a standard normal covers zero under sampling weights,
# in 400 samples of 500 rows. The designs are:
#
# * independent: lognormal weights that do not depend on the values;
# * stratified: values above one are sampled four times as often as the others;
# * tilted: the sample is shifted by one half, so the largest weights fall on the lowest values.
#
#   Rscript tests/benchmarks/weights.R

library(bayesieve)
source("tests/benchmarks/helpers.R")
options(warn = 1)

designs <- list(
  independent = function(n) list(x = rnorm(n), weights = rlnorm(n)),
  stratified = function(n) {
    x <- rnorm(10 * n)
    x <- head(x[x > 1 | runif(10 * n) < 0.25], n)
    list(x = x, weights = ifelse(x > 1, 0.25, 1))
  },
  tilted = function(n) {
    x <- rnorm(n, 0.5)
    list(x = x, weights = dnorm(x) / dnorm(x, 0.5))
  }
)
priors <- c(automatic_priors, list(jeffreys = jeffreys_prior("norm")))

is_mean_covered <- function(seed, design, prior) {
  set.seed(seed)
  data <- design(500)
  control <- sampler_control(threads = 1)
  fit <- bayes_density(data$x, prior, weights = data$weights, control = control)
  limits <- if (inherits(prior, "bayesieve_parameter_prior")) {
    confint(fit, "mean")
  } else {
    quantile(functional_draws(fit, "mean"), c(0.025, 0.975), na.rm = TRUE)
  }
  isTRUE(limits[1] <= 0 && 0 <= limits[2])
}

# An interval that does not exist, because the fitted tails are too heavy, counts as a miss.
estimate_coverage <- function(design, prior) {
  mean(vapply(parallel::mclapply(1:400, is_mean_covered, design, prior), isTRUE, TRUE))
}

coverages <- sapply(priors, \(prior) vapply(designs, estimate_coverage, 0, prior))
save_results(data.frame(design = names(designs), coverages), "weights")
