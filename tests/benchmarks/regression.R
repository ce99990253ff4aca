# The coverage of 95% intervals for the three slopes of a regression on 30 rows, in 1000 samples.
# Each sample has two standard normal covariates and a binary one, with slopes 0.5, -0.5 and 0.5.
# A quarter of the Weibull times are censored. Wald's intervals are those of glm() and survreg().
# One that cannot be computed counts as a miss.
#
#   Rscript tests/benchmarks/regression.R

library(bayesieve)
library(survival)
source("tests/benchmarks/helpers.R")

slopes <- c(0.5, -0.5, 0.5)

models <- list(
  logistic = list(
    sample = \(eta) rbinom(30, 1, plogis(eta)), prior = jeffreys_prior(binomial()),
    fit_peer = \(y, x) glm(y ~ x, binomial)
  ),
  poisson = list(
    sample = \(eta) rpois(30, exp(eta)), prior = jeffreys_prior(poisson()),
    fit_peer = \(y, x) glm(y ~ x, poisson)
  ),
  weibull = list(
    sample = function(eta) {
      times <- cbind(rweibull(30, 1.5, exp(eta)), rexp(30, 0.22))
      Surv(pmin(times[, 1], times[, 2]), times[, 1] < times[, 2])
    },
    prior = jeffreys_prior("weibull"), fit_peer = \(y, x) survreg(y ~ x)
  )
)
models$`weibull, nuisance prior` <- replace(
  models$weibull, "prior", list(nuisance_prior("weibull", "scale"))
)

measure_coverage <- function(model) {
  rowMeans(simplify2array(parallel::mclapply(1:1000, function(seed) {
    set.seed(seed)
    x <- cbind(rnorm(30), rnorm(30), 0:1)
    y <- model$sample(c(x %*% slopes))
    fit <- bayes_density(y ~ x, prior = model$prior, control = sampler_control(threads = 1))
    peer <- suppressWarnings(model$fit_peer(y, x))
    compute_share <- function(limits) {
      mean((limits[2:4, 1] <= slopes & slopes <= limits[2:4, 2]) %in% TRUE)
    }
    wald <- coef(peer) + outer(sqrt(diag(vcov(peer)))[1:4], qnorm(c(0.025, 0.975)))
    c(posterior = compute_share(confint(fit)), wald = compute_share(wald))
  })))
}

save_results(data.frame(model = names(models), t(sapply(models, measure_coverage))), "regression")
