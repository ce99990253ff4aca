# Draws that are R functions. Each has a density `d`, and may have a cdf `p` and a quantile function
# `q`. A density `table` supplies those that are absent. `name` refers to a draw in messages.

# With `normalise`, each `d` need be correct only up to a constant factor.
build_function_posterior <- function(draws, domain, name, call, normalise = FALSE, hints = NULL) {
  table <- NULL
  if (!has_cdf_and_quantile(draws[[1]])) {
    support <- get_support(domain)
    table <- tabulate_distributions(draws, domain, name, call, hints, max_search_count = 16) %||%
      raise_error("{name} is zero wherever it was evaluated, from {format_range(support)}.", call)
    if (!normalise) {
      tolerance <- if (table$is_accurate) 1e-3 else 0.1
      check_normalisation(exp(table$log_integral), tolerance, name, support, call)
    }
  }
  has_jumps <- isFALSE(table$is_accurate)
  new_posterior(
    "functions", draws, list(draw_count = length(draws)), domain,
    name = name, table = table, log_integral = if (normalise) table$log_integral else 0,
    discontinuities = if (has_jumps) invert_transform(table$transform, table$draws$edges[[1]])
  )
}

#' @export
evaluate_draws.bayesieve_functions <- function(posterior, x, quantity) {
  name <- posterior$name
  if (quantity %in% c("density", "log_density")) {
    log_densities <- compute_log_densities(posterior$draws, x, name) - posterior$log_integral
    log_densities[is.nan(log_densities)] <- -Inf
    return(if (quantity == "density") exp(log_densities) else log_densities)
  }
  if (is.null(posterior$draws[[1]][[if (quantity == "quantile") "q" else "p"]])) {
    return(evaluate_density_table(posterior$table, x, quantity))
  }
  map_distributions(posterior$draws, x, function(draw) {
    if (quantity == "quantile") {
      call_vectorised(draw$q, x, name, NULL)
    } else {
      call_cdf(draw$p, x, quantity == "cdf", name, NULL)
    }
  })
}

#' @export
slice_draws.bayesieve_functions <- function(posterior, index) {
  posterior$draws <- posterior$draws[index]
  if (!is.null(posterior$table)) {
    posterior$table$draws$log_densities <- posterior$table$draws$log_densities[index]
  }
  posterior
}
