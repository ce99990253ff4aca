# The results of every exported method of a fit. `fixtures/generate-saved-fits.R` saves them with a
# release and `test-fit-migration.R` recomputes them, so an existing result must not be redefined.

saved_fit_packages <- c("coda", "distributional", "generics", "ggplot2", "loo", "posterior")

# Reduces a vector, matrix or list of numbers to at most six. Every value has a nonzero weight.
compress_numbers <- function(x) {
  values <- as.double(unlist(x, use.names = FALSE))
  if (length(values) <= 6) {
    return(values)
  }
  finite_values <- replace(values, !is.finite(values), 0)
  index <- seq_along(values)
  c(
    length(values), sum(index[!is.finite(values)]), mean(finite_values * (2 + sin(index))),
    values[c(1, ceiling(length(values) / 2), length(values))]
  )
}

# Columns are reduced separately, so that one on a large scale cannot mask another.
compress_columns <- function(table) {
  columns <- Filter(\(column) !is.character(column), as.data.frame(table))
  unlist(lapply(columns, compress_numbers), use.names = FALSE)
}

new_estimate <- function(value, se) {
  list(value = as.double(value), se = as.double(se))
}

compute_prediction_results <- function(fit, x, p) {
  cases <- expand.grid(
    type = c("density", "cdf", "quantile", "survival", "hazard"),
    band = c("pointwise", "simultaneous", "none"), stringsAsFactors = FALSE
  )
  results <- Map(function(type, band) {
    at <- if (type == "quantile") p else x
    # In a partition's last cell all hazards tie, so rounding decides the ranks of this band.
    if (type == "hazard" && band == "simultaneous") at <- at[1]
    compress_numbers(predict(fit, at, type, 0.8, band)[-1])
  }, cases$type, cases$band)
  stats::setNames(results, paste("predict", cases$type, cases$band, sep = "_"))
}

compute_plot_data <- function(fit, type, ...) {
  plot <- ggplot2::autoplot(fit, type, ...)
  tables <- Filter(is.data.frame, c(list(plot$data), lapply(plot$layers, \(layer) layer$data)))
  unlist(lapply(tables, \(table) compress_numbers(compress_columns(table))), use.names = FALSE)
}

# R-hat is NA for independent draws, and NaN for chains that are too short.
has_independent_draws <- function(fit) {
  identical(generics::glance(fit)$rhat, NA_real_)
}

# Markov chains diverge after a last-bit difference, so their estimate has a standard error.
summarise_refit <- function(refit, x) {
  overview <- generics::glance(refit)
  cdf <- predict(refit, x, "cdf")
  se <- if (has_independent_draws(refit)) 0 * cdf$estimate else (cdf$upper - cdf$lower) / 4
  new_estimate(c(overview$power, overview$nobs, cdf$estimate), c(0, 0, se / sqrt(overview$ess)))
}

# Returns a function for each result, so that one method's error leaves the others comparable.
list_fit_methods <- function(fit, x, p) {
  functionals <- c("mean", "sd", "median", "mode", "modes", "entropy")
  compute_functional <- function(name) \() compress_numbers(functional_draws(fit, name))
  c(
    stats::setNames(lapply(functionals, compute_functional), paste0("functional_", functionals)),
    functional_user = \() compress_numbers(functional_draws(fit, \(f) f$p(x[2]) + f$d(x[1]))),
    predict_default = \() compress_numbers(compress_columns(predict(fit))),
    density_draws = \() compress_numbers(density_draws(fit, x)),
    density_draws_fixed_point = \() compress_numbers(density_draws(fit, 0.3)),
    density_moments = \() compress_numbers(density_moments(fit, x)[-1]),
    dpredictive = \() c(dpredictive(x, fit), dpredictive(x, fit, log = TRUE)),
    ppredictive = \() c(ppredictive(x, fit), ppredictive(x, fit, lower.tail = FALSE)),
    qpredictive = \() as.double(x),
    quantile_class = \() class(x),
    rpredictive = \() as.double(rpredictive(3, fit)),
    simulate = \() compress_numbers(simulate(fit, 2, seed = 1, n = 3)),
    summary = function() {
      tables <- Filter(is.data.frame, unclass(summary(fit, level = 0.8)))
      unlist(lapply(tables, \(table) compress_numbers(compress_columns(table))), use.names = FALSE)
    },
    coef = \() unname(coef(fit)),
    coef_median = \() unname(coef(fit, "median")),
    vcov = \() compress_numbers(vcov(fit)),
    confint = \() compress_numbers(confint(fit, level = 0.8)),
    parameter_names = \() as.character(names(parameter_draws(fit))),
    parameter_draws = \() compress_numbers(parameter_draws(fit)),
    nobs = \() nobs(fit),
    tidy = \() compress_numbers(generics::tidy(fit)[c("estimate", "conf.low", "conf.high")]),
    glance = \() compress_numbers(generics::glance(fit)[c("power", "draws", "ess", "rhat")]),
    as_draws = \() compress_numbers(unclass(posterior::as_draws(fit))),
    as_mcmc_list = \() compress_numbers(coda::as.mcmc.list(fit, at = x)),
    as_distribution = function() {
      estimate <- as_distribution(fit)
      at <- as.double(x[2])
      compress_numbers(list(
        density(estimate, at), distributional::cdf(estimate, at), quantile(estimate, p[1]),
        mean(estimate), distributional::variance(estimate), distributional::generate(estimate, 1)
      ))
    },
    as_distribution_draws = \() compress_numbers(quantile(as_distribution(fit, 1:2), p[1])),
    autoplot_density = \() compute_plot_data(fit, "density", show_data = "histogram", curves = 2),
    autoplot_cdf = \() compute_plot_data(fit, "cdf"),
    plot = \() compress_numbers(compress_columns(plot(fit, "hazard", xlim = x[-2]))),
    lines = \() compress_numbers(compress_columns(lines(fit, "survival"))),
    print = \() length(utils::capture.output(print(fit))) > 0,
    plot_parameters = function() {
      curves <- plot(fit, "parameters")
      # stats::density() changed its grid in R 4.4, which moves the heights but not the points.
      compress_numbers(curves$x)
    },
    log_evidence = function() {
      evidence <- log_evidence(fit, se = 0.3)
      new_estimate(evidence, attr(evidence, "se"))
    },
    loo = \() compress_numbers(loo::loo(fit)$pointwise[, c("elpd_loo", "mcse_elpd_loo", "p_loo")]),
    comb_probability = \() if (inherits(fit$prior, "bayesieve_comb_prior")) comb_probability(fit),
    check_consistency = \() unname(check_consistency(fit$prior)$consistent),
    update = \() summarise_refit(update(fit, draws = 200), x),
    draw_prior = function() {
      prior_fit <- draw_prior(fit)
      # The fit's own few draws cannot give a Markov chain's standard error.
      if (has_independent_draws(prior_fit)) {
        summarise_refit(prior_fit, x)
      } else {
        c(prior_fit$power, nobs(prior_fit), !is.unsorted(c(0, ppredictive(x, prior_fit), 1)))
      }
    },
    hellinger_distance = function() {
      # Adaptive quadrature takes seconds on the discontinuities of the other priors.
      if (!inherits(fit$prior, c("bayesieve_dirichlet_mixture", "bayesieve_parameter_prior"))) {
        return(NULL)
      }
      # A power of two keeps last-bit differences in `x` out of the other density.
      scale <- 2^ceiling(log2(diff(as.double(x[-2])) + 0.1))
      location <- round(as.double(x[2]) / scale) * scale
      hellinger_distance(fit, family_member("logis", location = location, scale = scale))
    }
  )
}

# A method that does not apply to `fit` gives "bayesieve_error". Any other error propagates.
compute_fit_results <- function(fit) {
  withr::local_pdf(NULL)
  p <- c(0.13, 0.47, 0.91)
  x <- qpredictive(p, fit)
  run_method <- function(method) {
    withr::local_seed(1)
    # Fits of so few draws warn of convergence and of Pareto k.
    tryCatch(suppressWarnings(method()), bayesieve_error = \(error) "bayesieve_error")
  }
  c(compute_prediction_results(fit, x, p), lapply(list_fit_methods(fit, x, p), run_method))
}
