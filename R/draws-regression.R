# Draws of a parametric regression. It has a `family`, and for each of its parameters one of the
# `links` and of the `blocks` of data-regression.R. `coefficients` has a row for each draw. In the
# `parameters` that users see, one that has no covariates is on its own scale.

is_regression_posterior <- function(posterior) {
  inherits(posterior, "bayesieve_regression")
}

# A column for each parameter. The rows are those of `covariates` for each of `draws` in turn.
compute_regression_predictors <- function(posterior, covariates,
                                          draws = seq_len(get_draw_count(posterior))) {
  end_indices <- cumsum(lengths(lapply(posterior$blocks, `[[`, "names")))
  do.call(cbind, Map(posterior$blocks, end_indices, f = function(block, end) {
    index <- end - rev(seq_along(block$names)) + 1
    coefficients <- posterior$coefficients[draws, index, drop = FALSE]
    c(
      tcrossprod(build_block_columns(block, covariates), coefficients) +
        compute_block_offsets(block, covariates)
    )
  }))
}

compute_regression_theta <- function(posterior, covariates, ...) {
  theta <- invert_parameter_links(
    posterior$links, compute_regression_predictors(posterior, covariates, ...)
  )
  ranges <- posterior$family$parameters
  if (!all(is_within_ranges(theta[, names(ranges), drop = FALSE], ranges))) {
    raise_error(c(
      "At some covariates, the link gives a parameter outside its range.",
      i = "Use a link that cannot, such as the log."
    ), NULL)
  }
  theta
}

# The posterior of one variable, at the one row of `covariates`.
condition_regression <- function(posterior, covariates) {
  family <- posterior$family
  theta <- compute_regression_theta(posterior, covariates)[, names(family$parameters), drop = FALSE]
  new_parametric_posterior(family, theta, family$domain, sampling = posterior$sampling)
}

# The predictive "log_density", "cdf" or "survival" of each row at its element of `x`. A column
# `(trials)` of `covariates` is a binomial's size.
evaluate_regression_rows <- function(posterior, covariates, x, quantity) {
  draw_count <- get_draw_count(posterior)
  values <- evaluate_family_rows(
    posterior$family, compute_regression_theta(posterior, covariates), rep(x, draw_count),
    if (quantity == "log_density") "d" else "p", quantity != "survival",
    rep(covariates[["(trials)"]], draw_count)
  )
  log_means <- compute_log_column_sums(t(matrix(values, length(x)))) - log(draw_count)
  if (quantity == "log_density") log_means else pmin(exp(log_means), 1)
}

# One value for each row from one `draw`, within the `limits` of that row.
sample_regression_values <- function(posterior, covariates, draw, limits) {
  family <- posterior$family
  theta <- compute_regression_theta(posterior, covariates, draw)
  trials <- covariates[["(trials)"]]
  if (!has_family_function(family, "q") || !has_family_function(family, "p")) {
    return(vapply(seq_len(nrow(theta)), function(row) {
      member <- new_parametric_posterior(
        family, theta[row, names(family$parameters), drop = FALSE], family$domain
      )
      endpoint_cdfs <- evaluate_posterior(member, c(limits$lower[row], limits$upper[row]), "cdf")
      evaluate_posterior(member, stats::runif(1, endpoint_cdfs[1], endpoint_cdfs[2]), "quantile")[1]
    }, 0))
  }
  endpoint_cdfs <- lapply(
    limits[c("lower", "upper")], \(x) exp(evaluate_family_rows(family, theta, x, "p", TRUE, trials))
  )
  p <- pmin(stats::runif(nrow(theta), endpoint_cdfs$lower, endpoint_cdfs$upper), max_below_one)
  evaluate_family_rows(family, theta, p, "q", trials = trials)
}

# `coefficients` with each parameter that has no covariates on its own scale. With `is_slope`, the
# derivatives of those parameters alone.
convert_coefficients <- function(specification, coefficients, is_slope = FALSE) {
  index <- which(colnames(coefficients) %in% specification$constant_names)
  links <- specification$links[colnames(coefficients)[index]]
  values <- invert_parameter_links(links, coefficients[, index, drop = FALSE], is_slope)
  if (is_slope) {
    return(values)
  }
  coefficients[, index] <- values
  coefficients
}
