# Logistic regression under Jeffreys' prior, on one thread. The rate is the least bulk ESS over the
# coefficients, per second, with warm-up included and Stan's compilation excluded. Stan runs one
# chain at its default settings, with 500 warm-up steps and 1000 draws.
#
# `mode_ratio` is the time of a fit that keeps one draw, with find_posterior_mode(), over the time
# of brglm2. The second table is the growth in time and peak memory from 1e4 to 1e5 rows.
#
#   Rscript tests/benchmarks/regression-speed.R

library(bayesieve)
source("tests/benchmarks/helpers.R")

# Formatting the warning about one draw would take longer than finding the mode.
assignInNamespace("warn_if_unconverged", \(...) NULL, "bayesieve")

control <- sampler_control(threads = 1)
prior <- jeffreys_prior(binomial())
stan_model <- rstan::stan_model(model_code = "
  data { int n; int p; matrix[n, p] x; int y[n]; }
  parameters { vector[p] beta; }
  model {
    vector[n] share = inv_logit(x * beta);
    target += bernoulli_logit_glm_lpmf(y | x, 0, beta);
    target += log_determinant(crossprod(diag_pre_multiply(sqrt(share .* (1 - share)), x))) / 2;
  }
")

sample_rows <- function(n, p) {
  set.seed(n + p)
  x <- matrix(rnorm(n * (p - 1)), n)
  list(x = x, y = rbinom(n, 1, plogis(x %*% rnorm(p - 1, 0, 1.5 / sqrt(p)))))
}

measure_median_seconds <- function(f) median(replicate(5, measure_seconds(f())))

measure_case <- function(n, p) {
  data <- sample_rows(n, p)
  time <- measure_seconds(fit <- bayes_density(y ~ x, data, prior, control = control))
  stan_time <- measure_seconds(stan_fit <- rstan::sampling(
    stan_model, list(n = n, p = p, x = cbind(1, data$x), y = data$y),
    chains = 1, iter = 1500, warmup = 500, refresh = 0
  ))
  one_draw <- sampler_control(1, 1, warmup = 0, threads = 1)
  mode_time <- measure_median_seconds(function() {
    find_posterior_mode(bayes_density(y ~ x, data, prior, control = one_draw))
  })
  peer_time <- measure_median_seconds(function() {
    glm(y ~ x, binomial, data, method = brglm2::brglmFit, type = "MPL_Jeffreys")
  })
  rates <- c(
    compute_min_ess(as.matrix(parameter_draws(fit)), control$chains) / time,
    compute_min_ess(as.matrix(stan_fit, pars = "beta"), 1) / stan_time
  )
  data.frame(
    n, p, rate = rates[1], stan = rates[2], ratio = rates[1] / rates[2],
    mode_ratio = mode_time / peer_time
  )
}

# The first calls load code.
invisible(replicate(2, measure_case(50, 2)))
cases <- expand.grid(p = c(3, 20), n = c(100, 1000, 1e4))
save_results(do.call(rbind, Map(measure_case, cases$n, cases$p)), "regression-speed")

measure_cost <- function(n, p) {
  data <- sample_rows(n, p)
  parallel::mccollect(parallel::mcparallel({
    megabytes <- measure_peak_megabytes(
      time <- measure_seconds(bayes_density(y ~ x, data, prior, control = control))
    )
    c(time, megabytes)
  }))[[1]]
}
scaling <- lapply(c(3, 20), function(p) {
  costs <- vapply(c(1e4, 1e5), measure_cost, double(2), p)
  data.frame(
    p, seconds = costs[1, 2], time_ratio = costs[1, 2] / costs[1, 1], megabytes = costs[2, 2],
    memory_ratio = costs[2, 2] / costs[2, 1]
  )
})
save_results(do.call(rbind, scaling), "regression-scaling")
