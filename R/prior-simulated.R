#' Any prior that can be simulated
#'
#' The estimator of the Remark in section 2 of Walker and Hjort (2001). Densities are drawn from the
#' prior, and weighted by their likelihood to the power. The fit's draws are resampled by those
#' weights, so some repeat.
#'
#' Sampling continues until the effective sample size (ESS) of the weights reaches the number of
#' draws to keep, or until `max_draws`. `print()` reports the ESS, and the Pareto k of the largest
#' weights. The weights are degenerate if the ESS is below 100, or if k is above 0.7 and the ESS is
#' below a tenth of the number drawn. That is an error, which is raised early if no further draws
#' could help. The ESS decreases quickly as the data grow, so this suits small samples. It needs the
#' loo package.
#'
#' A draw's distribution function is integrated numerically. The error is about 1e-8 for a smooth
#' density, and about 1e-3 for one with many discontinuities.
#'
#' @param draw A function of no arguments that returns one density: a vectorised function of `x`,
#'   which may have a `log` argument. The fit keeps these functions, with their environments.
#' @param max_draws The maximum number of densities to draw, from 1000 to 1e8.
#' @returns A prior for [bayes_density()], whose default power is 0.5. Its support is the real line,
#'   so give `support` if the densities have a smaller one.
#' @inherit bayes_density references
#' @examplesIf requireNamespace("loo", quietly = TRUE)
#' draw_beta <- function() {
#'   shapes <- rexp(2, 1 / 3)
#'   function(x) dbeta(x, shapes[1] + 1, shapes[2] + 1)
#' }
#' x <- c(0.1, 0.12, 0.35, 0.4, 0.48, 0.7)
#' fit <- bayes_density(x, simulated_prior(draw_beta), support = c(0, 1))
#' fit
#' plot(fit)
#' @export
simulated_prior <- function(draw, max_draws = 1e5) {
  check_function(draw)
  check_count(max_draws, 1000, 1e8)
  rlang::check_installed("loo", "for the Pareto k of the weights.")
  new_prior(
    "simulated_prior", "Simulated prior",
    capabilities = all_capabilities, draw = draw, max_draws = max_draws
  )
}

simulated_name <- "A density from `draw()`"

#' @export
fit_posterior.bayesieve_simulated_prior <- function(prior, observations, power, control, call) {
  sample_draws <- \(count) lapply(seq_len(count), function(i) sample_density(prior$draw, call))
  tabulate_draws <- function(draws) {
    hints <- subsample_rows(observations$points$value, 50)
    build_function_posterior(draws, observations$domain, simulated_name, call, hints = hints)
  }
  pilot_table <- tabulate_draws(sample_draws(16))$table
  log_likelihood <- build_simulated_log_likelihood(pilot_table, observations, call)
  compute_log_weights <- function(draws) {
    if (power == 0) double(length(draws)) else power * vapply(draws, log_likelihood, 0)
  }
  sampling <- new_independent_sampling(control)
  draw_count <- sampling$draw_count
  sample <- run_importance_sampler(sample_draws, compute_log_weights, draw_count, prior$max_draws)
  diagnostics <- diagnose_weights(sample$log_weights, call)
  index <- resample_indices(sample$retained_log_weights, draw_count)
  distinct <- unique(index)
  posterior <- select_draws(tabulate_draws(sample$retained[distinct]), match(index, distinct))
  sampling$ess <- min(diagnostics$ess, draw_count)
  sampling$description <- sprintf(
    "resampled from %s prior draws; ESS of the weights %.0f, Pareto k %.2f",
    format_number(length(sample$log_weights), 9), diagnostics$ess, diagnostics$pareto_k
  )
  posterior$sampling <- c(sampling, list(weights = diagnostics))
  posterior$evidence <- estimate_log_mean(sample$log_weights)
  posterior
}

sample_density <- function(draw, call) {
  density <- draw()
  if (!is.function(density)) {
    raise_error("{.arg draw} must return a density function, not {describe_value(density)}.", call)
  }
  list(d = density)
}

# A function from a draw to its log likelihood. Intervals are integrated on the panels of `table`.
build_simulated_log_likelihood <- function(table, observations, call) {
  terms <- build_unbinned_terms(observations)
  combined <- combine_terms(terms$observed, terms$truncation)
  is_point <- combined$lower == combined$upper
  intervals <- vec_slice(combined, !is_point)
  rule <- build_interval_rule(table$domain, intervals, table$transform, table$draws$edges[[1]])
  x <- c(combined$lower[is_point], rule$x)
  point_index <- seq_len(sum(is_point))
  node_index <- sum(is_point) + seq_along(rule$x)
  point_coefficients <- combined$coefficient[is_point]
  log_scale <- sum(terms$observed$weight * terms$log_widths)
  function(draw) {
    log_densities <- if (length(x) > 0) call_log_density(draw$d, x, simulated_name, call)
    at_points <- log_densities[point_index]
    if (anyNA(at_points) || any(at_points == Inf)) {
      raise_error("{simulated_name} is not a finite number at some of {.arg x}.", call)
    }
    total <- sum(point_coefficients * at_points)
    if (length(node_index) > 0) {
      log_probabilities <- rule$compute_log_probabilities(rbind(log_densities[node_index]))
      total <- total + sum(intervals$coefficient * log_probabilities)
    }
    if (is.nan(total)) -Inf else total - log_scale
  }
}
