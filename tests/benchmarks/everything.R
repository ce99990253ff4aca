# Times every exported function, for each prior and kind of data, at one size and at ten times that
# size. No default was tuned on this distribution. Memory is the growth of peak RSS, in MB.
#
#   Rscript tests/benchmarks/everything.R

library(bayesieve)
source("tests/benchmarks/helpers.R")
pdf(NULL)

measure_cost <- function(run) {
  megabytes <- measure_peak_megabytes(
    time <- measure_seconds(outcome <- try(suppressWarnings(run()), TRUE))
  )
  c(seconds = if (inherits(outcome, "try-error")) NA else time, megabytes = megabytes)
}

# `build_call(size)` returns the function to time. The time is NA if it raises an error.
measure_growth <- function(call, case, size, build_call) {
  small <- measure_cost(build_call(size))
  large <- measure_cost(build_call(10 * size))
  message(sprintf("%-20s %-20s %6.2f s, then %6.2f s", call, case, small[1], large[1]))
  data.frame(
    call, case, size,
    seconds = small[1], seconds_at_10x = large[1], growth = large[1] / small[1],
    megabytes_at_10x = large[2]
  )
}

sample_data <- function(n) withr::with_seed(n, rbeta(n, c(2, 9, 9), c(6, 5, 5)))
beta_space <- parameter_space("beta", shape1 = c(1, 6), shape2 = c(1, 6))
custom_family <- density_family(dbeta, list(shape1 = c(0, Inf), shape2 = c(0, Inf)), c(0, 1))
smooth_class <- smooth_space(2, 1, c(5, 40, 400))
convert_to_shapes <- \(mean, size) list(shape1 = mean * size, shape2 = (1 - mean) * size)
mean_and_size <- list(mean = 0:1, size = c(0, Inf))
priors <- c(automatic_priors, list(
  dyadic = polya_tree(polynomial_sequence(1, 3)), jeffreys = jeffreys_prior("beta"),
  written = jeffreys_prior(custom_family), nuisance = nuisance_prior(beta_space, "shape1"),
  sieve = sieve_prior(beta_space), hierarchy = hierarchical_prior(beta_space),
  smooth = hierarchical_prior(smooth_class), combs = comb_prior(),
  reference = reference_prior(custom_family, "shape1"), location = dirichlet_mixture("location"),
  given = parameter_prior(
    reparameterise("beta", convert_to_shapes, mean_and_size), \(mean, size) -size / 9
  )
))
data_builders <- list(
  plain = \(x) list(x), rounded = \(x) list(round(x, 2)),
  heaped = \(x) list(ifelse(seq_along(x) %% 2 == 0, round(x, 3), round(20 * x) / 20)),
  weighted = \(x) list(x, weights = 1 + seq_along(x) %% 3, rounding = 0),
  censored = \(x) list(interval_data(pmin(x, rev(x) + 0.3), ifelse(x > rev(x) + 0.3, 1, x))),
  intervals = \(x) list(interval_data(x * (1 - rev(x) / 3), x + (1 - x) * sqrt(rev(x)) / 9)),
  truncated = \(x) list(x[x > 0.1], truncation = c(0.1, 1))
)
fit_data <- function(data, prior) {
  do.call(bayes_density, c(data, list(prior = prior, support = 0:1)))
}

cases <- expand.grid(kind = names(data_builders), prior = names(priors), stringsAsFactors = FALSE)
fit_results <- Map(function(kind, prior) {
  measure_growth("bayes_density", paste(prior, kind), 3000, function(size) {
    data <- data_builders[[kind]](sample_data(size))
    \() fit_data(data, priors[[prior]])
  })
}, cases$kind, cases$prior)

fit_methods <- list(
  predict = \(fit) predict(fit), quantiles = \(fit) predict(fit, type = "quantile"),
  plot = \(fit) plot(fit), summary = \(fit) summary(fit), confint = \(fit) confint(fit),
  dpredictive = \(fit) dpredictive(ppoints(1e5), fit), rpredictive = \(fit) rpredictive(1e5, fit),
  density_moments = \(fit) density_moments(fit, ppoints(100)), simulate = \(fit) simulate(fit),
  log_evidence = \(fit) log_evidence(fit, 0.3), loo = \(fit) loo::loo(fit),
  hellinger_distance = \(fit) hellinger_distance(fit, dunif, 0:1),
  kl_divergence = \(fit) kl_divergence(fit, dunif, 0:1),
  alpha_divergence = \(fit) alpha_divergence(fit, dunif, 0.3, 0:1),
  ppredictive = \(fit) ppredictive(ppoints(1e5), fit),
  qpredictive = \(fit) qpredictive(ppoints(1e5), fit),
  density_draws = \(fit) density_draws(fit, ppoints(512)),
  functional_draws = \(fit) functional_draws(fit, \(f) f$p(0.5)),
  find_hdr = \(fit) find_hdr(fit), gini = \(fit) functional_draws(fit, "gini"),
  expected_shortfall = \(fit) functional_draws(fit, "expected_shortfall", 0.95),
  cumulative_hazard = \(fit) predict(fit, type = "cumulative_hazard"),
  parameter_draws = \(fit) parameter_draws(fit), draw_prior = \(fit) draw_prior(fit),
  as_distribution = \(fit) quantile(as_distribution(fit), 0.5),
  as_draws = \(fit) posterior::as_draws(fit), autoplot = \(fit) ggplot2::autoplot(fit)
)
method_results <- unlist(recursive = FALSE, lapply(names(priors), function(prior) {
  sizes <- c("100" = 100, "1000" = 1000)
  fits <- lapply(sizes, \(n) fit_data(list(sample_data(n)), priors[[prior]]))
  lapply(names(fit_methods), function(method) {
    build_call <- \(size) \() fit_methods[[method]](fits[[as.character(size)]])
    measure_growth(method, prior, 100, build_call)
  })
}))

weibull_space <- parameter_space("weibull", shape = c(1, 3), scale = c(1, 3))
custom_space <- parameter_space(custom_family, shape1 = c(1, 6), shape2 = c(1, 6))
beta <- family_member("beta", shape1 = 2, shape2 = 3)
sample_table <- function(n) {
  y <- sample_data(n)
  x <- y + withr::with_seed(1, rnorm(n, sd = 0.5))
  data.frame(y, x, group = gl(3, 1, n), is_high = y + cos(seq_len(n)) > 0.5)
}
other_calls <- list(
  "by group" = \(size) compare_groups(bayes_density(y ~ group, sample_table(size)), "median"),
  "given a covariate" = \(size) residuals(bayes_density(y ~ x, sample_table(size))),
  "a table" = \(size) find_clusters(bayes_density(sample_table(size)[c("x", "y")])),
  "a regression" = \(size) bayes_density(is_high ~ x, sample_table(size), jeffreys_prior(binomial)),
  "a database" = \(size) bayes_density(~y, dbplyr::memdb_frame(y = sample_data(10 * size))),
  geom_bayes_density = \(size) {
    ggplot2::layer_data(ggplot2::ggplot(sample_table(size), ggplot2::aes(y)) + geom_bayes_density())
  },
  epsilon_net = \(size) epsilon_net(weibull_space, 1 / sqrt(size)),
  "epsilon_net, written in R" = \(size) epsilon_net(custom_space, 3 / sqrt(size)),
  packing_number = \(size) packing_number(beta_space, 1 / sqrt(size)),
  epsilon_probability = \(size) epsilon_probability(beta_space, beta_space, 1 / sqrt(size)),
  uniform_measure = \(size) uniform_measure(list(beta_space), beta_space, 1 / sqrt(size)),
  kl_view = \(size) kl_view(epsilon_net(beta_space, 2 / sqrt(size))),
  finite_space = \(size) finite_space(dist(sample_data(size / 10))),
  fisher_information = \(size) {
    fisher_information(custom_family, cbind(1 + sample_data(size / 10), 2))
  },
  prior_density = \(size) prior_density(priors$nuisance, cbind(1 + sample_data(size), 2)),
  "simulate, a prior" = \(size) simulate(jeffreys_prior(beta_space), 10 * size),
  simulated_prior = \(size) {
    sample_density <- \() approxfun(0:1, 1 + c(-1, 1) * runif(1, -1))
    fit_data(list(sample_data(size / 500)), simulated_prior(sample_density))
  },
  comb_probability = \(size) comb_probability(bayes_density(sample_data(size), priors$combs)),
  check_consistency = \(size) check_consistency(polya_tree(geometric_sequence(size, 8))),
  consistency_study = \(size) consistency_study(beta, priors$tree, 100, replicates = size / 500)
)
other_results <- lapply(names(other_calls), function(name) {
  measure_growth(name, "", 1000, \(size) \() other_calls[[name]](size))
})

results <- do.call(rbind, unname(c(fit_results, method_results, other_results)))
save_results(results[order(-results$seconds_at_10x), ], "everything")
