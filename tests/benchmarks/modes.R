# Compares multimodal posteriors on parameters with brute-force quadrature: the midpoint rule on a
# uniform grid over a box that holds all the mass, with a likelihood that is written out separately.
# Each model is fitted once, with default settings and one thread. The errors are the largest over
# the parameters, and are absolute:
#
# * `evidence_error`, of the log evidence, if the prior is proper;
# * `mean_error`, of coef(), in posterior sds;
# * `interval_error`, of the probability below each limit of the 50% and 95% intervals;
# * `draws_error`, the Kolmogorov distance of the draws, about 0.03 for 1000 independent ones.
#
#   Rscript tests/benchmarks/modes.R [regular expression that selects models, and saves no file]

library(bayesieve)
source("tests/benchmarks/helpers.R")

real_line <- c(-Inf, Inf)
flat <- function(...) 0

# `density(x, ...)` is vectorised over `x` or over the parameters. `box` and `node_counts` define
# the brute-force grid, and `log_prior` is normalised on `ranges` if `is_proper`.
new_model <- function(x, density, ranges, node_counts, log_prior = NULL, box = ranges,
                      support = real_line, prior = NULL, is_proper = TRUE) {
  prior <- prior %||% parameter_prior(density_family(density, ranges, support), log_prior %||% flat)
  log_prior <- log_prior %||% function(...) -sum(log(vapply(box, diff, 0)))
  node_counts <- rep_len(node_counts, length(box))
  mget(c("x", "density", "box", "node_counts", "log_prior", "prior", "is_proper"))
}
`%||%` <- rlang::`%||%`

sample_cosine <- function(n, k, phase = 0) {
  x <- runif(4 * n)
  x[runif(4 * n, 0, 2) < 1 + 0.9 * cos(k * x + phase)][seq_len(n)]
}
dcosine <- function(x, k, phase = 0) {
  (1 + 0.9 * cos(k * x + phase)) / (1 + 0.9 * (sin(k + phase) - sin(phase)) / k)
}
dtwo_normals <- function(x, p, a, b) p * dnorm(x, a) + (1 - p) * dnorm(x, b, 2)
sample_clusters <- function(counts, means) round(rnorm(sum(counts), rep(means, counts)), 6)
repeat_range <- function(names, range) setNames(rep(list(range), length(names)), names)

models <- list(
  dominant_mode = function() {
    ranges <- list(p = c(0, 1), a = c(-20, 20), b = c(-20, 20))
    new_model(
      c(rnorm(100, 10), rnorm(100, 0, 2)), dtwo_normals, ranges, 60, \(...) -log(1600),
      list(p = c(0.3, 0.7), a = c(9.2, 10.8), b = c(-1.5, 1.5))
    )
  },
  label_switching = function() {
    density <- function(x, p, a, b) p * dnorm(x, a) + (1 - p) * dnorm(x, b)
    ranges <- list(p = c(0, 1), a = c(-5, 10), b = c(-5, 10))
    new_model(sample_clusters(c(10, 20), c(0, 5)), density, ranges, c(40, 200, 200))
  },
  unequal_modes = function() {
    density <- function(x, a, b) 0.45 * dnorm(x, a) + 0.55 * dnorm(x, b)
    log_prior <- function(a, b) dnorm(a, 0, 100, TRUE) + dnorm(b, 0, 100, TRUE)
    new_model(
      sample_clusters(c(22, 30), c(40, 55)), density, repeat_range(c("a", "b"), real_line), 700,
      log_prior, repeat_range(c("a", "b"), c(38, 57))
    )
  },
  overfitted_mixture = function() {
    density <- function(x, p, a, b) p * dnorm(x, a) + (1 - p) * dnorm(x, b)
    new_model(rnorm(30), density, list(p = c(0, 1), a = c(-8, 8), b = c(-8, 8)), c(200, 100, 100))
  },
  periodic = function() {
    new_model(sample_cosine(400, 45), dcosine, list(k = c(1, 60)), 2e4, support = 0:1)
  },
  periodic_wide_range = function() {
    new_model(sample_cosine(100, 1700), dcosine, list(k = c(1, 2000)), 2e5, support = 0:1)
  },
  periodic_few_values = function() {
    new_model(sample_cosine(12, 45), dcosine, list(k = c(1, 200)), 4e4, support = 0:1)
  },
  periodic_with_phase = function() {
    ranges <- list(k = c(1, 100), phase = c(-pi, pi))
    new_model(sample_cosine(60, 70, 3), dcosine, ranges, c(2000, 400), support = 0:1)
  },
  cauchy_location = function() {
    z <- rnorm(20)
    new_model(
      c(z - 20, 20 - z), \(x, location) dcauchy(x, location), list(location = c(-40, 40)), 4e4,
      prior = jeffreys_prior(density_family("cauchy", fixed = list(scale = 1))), is_proper = FALSE
    )
  },
  cauchy_bounded_scale = function() {
    ranges <- list(location = c(-30, 30), scale = c(0.5, 2))
    new_model(
      sample_clusters(c(5, 5), c(-10, 10)), dcauchy, ranges, c(3000, 200),
      \(location, scale) -log(60 * log(4) * scale),
      prior = reference_prior(do.call(parameter_space, c("cauchy", ranges)), "location")
    )
  },
  jeffreys_of_user_density = function() {
    family <- density_family(\(x, m) dcauchy(x, m, 0.1), list(m = real_line))
    new_model(
      c(-300.1, -300, -299.8, 500, 500.1, 500.15), \(x, m) dcauchy(x, m, 0.1),
      list(m = c(-320, 520)), 4e5,
      prior = jeffreys_prior(family), is_proper = FALSE
    )
  },
  narrow_far_mode = function() {
    log_prior <- function(mean) log(0.5 * dnorm(mean, 0, 1) + 0.5 * dnorm(mean, 37.3, 0.02))
    family <- density_family("norm", fixed = list(sd = 30))
    new_model(
      rnorm(5, 20, 3), \(x, mean) dnorm(x, mean, 30), list(mean = c(-8, 38)), 1e5, log_prior,
      prior = parameter_prior(family, log_prior)
    )
  },
  spike_and_slab = function() {
    log_prior <- function(mean, sd) {
      log(0.5 * dnorm(mean, 0, 0.005) + 0.5 * dnorm(mean, 0, 2)) + dexp(sd, log = TRUE)
    }
    new_model(
      0.55 + qnorm(ppoints(20)), dnorm, list(mean = c(-1.5, 2.5), sd = c(0.3, 3)), c(8000, 150),
      log_prior,
      prior = parameter_prior("norm", log_prior)
    )
  },
  three_means = function() {
    density <- function(x, a, b, c) (dnorm(x, a) + dnorm(x, b) + dnorm(x, c)) / 3
    ranges <- repeat_range(letters[1:3], c(-9, 9))
    new_model(sample_clusters(rep(7, 3), c(-6, 0, 6)), density, ranges, 120)
  },
  four_means = function() {
    density <- function(x, a, b, c, d) {
      0.22 * dnorm(x, a) + 0.24 * dnorm(x, b) + 0.26 * dnorm(x, c) + 0.28 * dnorm(x, d)
    }
    ranges <- repeat_range(letters[1:4], c(-10, 10))
    new_model(sample_clusters(c(2, 3, 4, 6), c(-7.5, -2.5, 2.5, 7.5)), density, ranges, 40)
  },
  two_means_two_sds = function() {
    density <- function(x, a, b, s, t) 0.45 * dnorm(x, a, s) + 0.55 * dnorm(x, b, t)
    ranges <- c(repeat_range(c("a", "b"), c(-7, 7)), repeat_range(c("s", "t"), c(0.6, 3)))
    new_model(sample_clusters(c(6, 11), c(-4, 4)), density, ranges, c(70, 70, 20, 20))
  }
)

# The `log_evidence`, and each parameter's `mean`, `sd` and `cdf`.
integrate_by_brute_force <- function(model) {
  edges <- Map(\(box, n) seq(box[1], box[2], length.out = n + 1), model$box, model$node_counts)
  nodes <- lapply(edges, \(edges) edges[-1] - diff(edges) / 2)
  theta <- as.list(expand.grid(nodes))
  log_densities <- do.call(model$log_prior, theta)
  for (x in model$x) log_densities <- log_densities + log(do.call(model$density, c(x, theta)))
  masses <- array(exp(log_densities - max(log_densities)), model$node_counts)
  marginals <- lapply(seq_along(nodes), function(j) {
    p <- prop.table(apply(masses, j, sum))
    mean <- sum(p * nodes[[j]])
    cdf <- approxfun(edges[[j]], c(0, cumsum(p)), rule = 2)
    list(mean = mean, sd = sqrt(sum(p * (nodes[[j]] - mean)^2)), cdf = cdf)
  })
  log_volume <- sum(log(vapply(model$box, diff, 0) / model$node_counts))
  list(log_evidence = max(log_densities) + log(sum(masses)) + log_volume, marginals = marginals)
}

compare_model <- function(name) {
  set.seed(2)
  model <- models[[name]]()
  control <- sampler_control(threads = 1)
  time <- system.time(fit <- bayes_density(model$x, model$prior, control = control, rounding = 0))
  exact <- integrate_by_brute_force(model)
  limits <- cbind(confint(fit), confint(fit, level = 0.5))
  means <- coef(fit)
  draws <- parameter_draws(fit)
  errors <- vapply(seq_along(means), function(j) {
    marginal <- exact$marginals[[j]]
    c(
      mean_error = abs(means[[j]] - marginal$mean) / marginal$sd,
      interval_error = max(abs(marginal$cdf(limits[j, ]) - c(0.025, 0.975, 0.25, 0.75))),
      draws_error = max(abs(marginal$cdf(sort(draws[[j]])) - ppoints(nrow(draws))))
    )
  }, double(3))
  data.frame(
    model = name, parameters = length(means), modes = length(fit$posterior$solution$modes),
    method = if (fit$posterior$sampling$type == "mcmc") "sampler" else "grids",
    cpu_seconds = time[["user.self"]],
    evidence_error = if (model$is_proper) abs(log_evidence(fit)[[1]] - exact$log_evidence) else NA,
    t(apply(errors, 1, max))
  )
}

pattern <- commandArgs(TRUE)
selected <- grep(c(pattern, "")[1], names(models), value = TRUE)
results <- do.call(rbind, lapply(selected, compare_model))
if (length(pattern) == 0) save_results(results, "modes") else print(results, digits = 3)
