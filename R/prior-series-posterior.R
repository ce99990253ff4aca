# Fits a log density that is a series with normal coefficients. A `series` is a list:
#
# * `expand(nodes, term_count)` returns the `basis` and any `offset` at the nodes, and the
#   coefficients' `sds`, with a column for each row of any `settings`;
# * `chebyshev_spacing` says that the basis oscillates fastest near 0 and 1;
# * `term_count` is set if it is fixed, and `xi` is any power of the normalising constant;
# * `is_automatic` says that the user specified no part of it. See prior-series-tails.R, which adds
#   the `edges` that the panels must have, and a `min_term_count`.

max_series_panel_count <- 256

fit_series_posterior <- function(series, centre, observations, power, control, call) {
  data <- build_series_data(centre, observations, power)
  if (series$is_automatic) {
    series <- add_centre_terms(series, centre, data, sum_continuous_weight(observations) / 2)
  }
  handle_range_error <- function(error) {
    raise_error(c(
      "{.arg prior} is too far from the data for its posterior to be found.",
      i = "Check its centre and its scale, or leave them to be learned."
    ), call)
  }
  result <- withCallingHandlers(
    sample_until_accurate(series, data, choose_term_count(series, data, call), control),
    `std::range_error` = handle_range_error
  )
  model <- result$model
  draws <- result$draws
  if (series$is_automatic) {
    draws <- sample_hidden_tails(draws, centre, data$tails, control$threads)
  }
  new_centred_posterior(
    c("series", "piecewise"), draws, result$sampling, centre, control$threads,
    model = model, evidence_seed = sample.int(2^31 - 1, 1),
    parameters = get_series_parameters(series, result), notes = c(Terms = nrow(model$sds))
  )
}

# Doubles the terms until the last quarter is not needed, and then drops those that are not.
# Returns the model.
choose_term_count <- function(series, data, call) {
  build_model <- function(term_count, previous) {
    edges <- merge_edges(build_basis_edges(term_count, series$chebyshev_spacing), series$edges)
    refine_model(series, data, edges, term_count, previous)
  }
  term_count <- series$term_count %||% if (data$total_weight > 2000) 64 else 32
  model <- build_model(term_count, NULL)
  while (is.null(series$term_count)) {
    needed_count <- max(count_needed_terms(model), series$min_term_count)
    if (needed_count <= 0.75 * term_count) {
      return(build_model(needed_count, model))
    }
    if (term_count == max_term_count) {
      if (count_needed_terms(model, 0.25) > 0.75 * term_count) warn_term_limit(call)
      break
    }
    term_count <- 2 * term_count
    model <- build_model(term_count, model)
  }
  model
}

warn_term_limit <- function(call) {
  cli::cli_warn(c(
    "The series needs more than its limit of {max_term_count} terms, so fine detail is smoothed.",
    i = "{.fn dirichlet_mixture} and {.fn polya_tree} adapt to sharp features."
  ), call = call, class = "bayesieve_unconverged")
}

# A term affects the log likelihood through its mean and its variance. The added information retains
# the terms that shape a draw when the data are few.
count_needed_terms <- function(model, tolerance = 0.02) {
  information <- pmax(model$information, 0) + 20
  signal <- model$sds^2 * information
  variance_terms <- drop((signal / (1 + signal)) %*% model$setting_probabilities)
  omitted <- rev(cumsum(rev(information * model$start^2 + variance_terms)))
  max(sum(omitted > tolerance * sum(variance_terms)), 1)
}

bisect_edges <- function(edges, panels) {
  sort(c(edges, (edges[panels] + edges[panels + 1]) / 2))
}

# The model at its mode, with its panels bisected until they are accurate there.
refine_model <- function(series, data, edges, term_count, previous) {
  index <- seq_len(term_count)
  for (iteration in 1:12) {
    model <- build_series_model(series, data, edges, term_count)
    model$setting <- previous[["setting"]] %||% ceiling(ncol(model$sds) / 3)
    model$start <- if (ncol(model$sds) > 1) c(previous$start, double(term_count))[index] else 0
    laplace <- cpp_fit_series_laplace(model, use_portable_routines())
    model$setting <- which.max(laplace$log_evidences)
    relative_evidences <- exp(laplace$log_evidences - max(laplace$log_evidences))
    model$setting_probabilities <- prop.table(relative_evidences)
    model$start <- laplace$mode[index]
    model$information <- laplace$information[index]
    inaccurate <- find_inaccurate_panels(model, cbind(model$start))
    if (length(inaccurate) == 0) break
    edges <- bisect_edges(edges, inaccurate)
    previous <- model
  }
  model
}

# The panels on which the series with these columns of `coefficients` is not a polynomial, or on
# which the sampler's rule and the stored nodes give different masses. Both errors are measured
# against the sampling error.
find_inaccurate_panels <- function(model, coefficients) {
  log_densities <- model$nodes$offset + model$nodes$basis %*% coefficients
  maxima <- apply(log_densities, 2, max)
  exponentiate <- function(values) exp(values - rep(maxima, each = nrow(values)))
  panel_count <- length(model$edges) - 1
  node_masses <- exponentiate(log_densities) * build_composite_rule(model$edges)$weight
  masses <- matrix(colSums(matrix(node_masses, 8)), panel_count)
  rule_values <- model$rule$offset + model$rule$basis %*% coefficients
  rule_masses <- rowsum(exponentiate(rule_values), model$rule$panel)
  totals <- rep(colSums(masses), each = panel_count)
  weight <- model$total_weight + 1000
  error <- 30 * sqrt(weight) * abs(rule_masses - masses) / totals +
    estimate_panel_errors(log_densities) * sqrt(weight * masses / totals + model$panel_weights)
  error <- replace(rowMeans(error), is.na(rowMeans(error)), Inf)
  order(-error)[seq_len(min(sum(error > 0.25), max(max_series_panel_count - panel_count, 0)))]
}

# The panels must be accurate at the draws as well as at the mode.
sample_until_accurate <- function(series, data, model, control) {
  for (attempt in 1:6) {
    result <- sample_series(model, control)
    index <- subsample_rows(seq_len(ncol(result$coefficients)), 32)
    inaccurate <- find_inaccurate_panels(model, result$coefficients[, index, drop = FALSE])
    if (length(inaccurate) == 0 || attempt == 6) break
    refined_edges <- bisect_edges(model$edges, inaccurate)
    model <- refine_model(series, data, refined_edges, nrow(model$sds), model)
  }
  c(result, list(model = model))
}

sample_series <- function(model, control) {
  check_draw_memory(length(model$nodes$offset), control)
  chains <- specify_chains(
    cpp_create_series_chains, model, use_portable_routines(),
    control = control
  )
  result <- run_until_converged(build_native_sampler(chains, control, 100), control)
  draws <- matrix(result$draws$values, ncol = result$sampling$draw_count)
  node_rows <- nrow(draws) - rev(seq_along(model$nodes$offset)) + 1
  list(
    sampling = result$sampling, setting = draws[1, ],
    coefficients = draws[1 + seq_len(nrow(model$sds)), , drop = FALSE],
    draws = new_series_draws(model$edges, draws[node_rows, , drop = FALSE])
  )
}

get_series_parameters <- function(series, result) {
  settings <- result$model$settings
  if (!is.null(settings)) {
    return(settings[result$setting, , drop = FALSE])
  }
  index <- seq_len(min(nrow(result$coefficients), series$term_count %||% 4))
  parameters <- t(result$coefficients[index, , drop = FALSE])
  structure(parameters, dimnames = list(NULL, sprintf("psi[%d]", index)))
}

#' @export
compute_log_bayes_factor.bayesieve_series <- function(posterior, power, se, threads) {
  withr::local_seed(posterior$evidence_seed)
  integrate_model <- function(model, se) {
    create_chains <- function(seeds) cpp_create_series_chains(model, seeds, use_portable_routines())
    # The chains start from the Laplace approximation, so a small weight spaces the steps evenly.
    integral <- anneal_log_evidence(create_chains, 0.02, se, threads)
    laplace <- cpp_fit_series_laplace(model, use_portable_routines())
    integral$value <- integral$value + laplace$log_evidence
    integral
  }
  model <- posterior$model
  is_tilted <- model$xi != 0
  numerator <- integrate_model(model, se / sqrt(1 + is_tilted))
  denominator <- list(value = 0, se = 0)
  if (is_tilted) denominator <- integrate_model(remove_series_data(model), se / sqrt(2))
  list(
    value = numerator$value + model$log_constant - denominator$value,
    se = sqrt(numerator$se^2 + denominator$se^2)
  )
}
