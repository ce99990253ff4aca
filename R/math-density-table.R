# Tabulates log densities on shared panels, which gives their cdfs and quantiles.

max_table_panel_count <- 192

# `compute_log_densities(x)` returns a matrix of densities by points, and `peak` comes from
# locate_mass(). The table has `draws` in the piecewise layout that C++ reads. On a continuous
# domain it also has the `transform`, each density's `log_integral`, `is_accurate` and `diverges`.
tabulate_densities <- function(domain, compute_log_densities, peak) {
  UseMethod("tabulate_densities")
}

#' @export
tabulate_densities.bayesieve_continuous_domain <- function(domain, compute_log_densities, peak) {
  transform <- build_integration_transform(domain, peak)
  evaluate <- function(lower, upper) evaluate_panels(compute_log_densities, transform, lower, upper)
  edges <- unique(clamp_values(initial_panel_edges, transform$range))
  panels <- evaluate(edges[-length(edges)], edges[-1])
  repeat {
    diagnosis <- diagnose_panels(panels)
    spare_panel_count <- max_table_panel_count - sum(diagnosis$is_needed)
    split_count <- min(sum(diagnosis$error > 1e-7), spare_panel_count)
    if (split_count <= 0 || length(panels$lower) > 4 * max_table_panel_count) break
    panels <- bisect_panels(panels, order(-diagnosis$error)[seq_len(split_count)], evaluate)
  }
  needed <- which(diagnosis$is_needed)
  density_count <- length(diagnosis$log_integral)
  log_densities <- array(panels$log_densities[, needed], c(8, density_count, length(needed)))
  list(
    domain = domain, transform = transform, log_integral = diagnosis$log_integral,
    is_accurate = max(diagnosis$error) <= 1e-7, diverges = diagnosis$diverges,
    draws = list(
      edges = list(c(panels$lower[needed], panels$upper[max(needed)])),
      log_densities = lapply(seq_len(density_count), function(i) c(log_densities[, i, ]))
    )
  )
}

# Each integer is a constant piece of width one.
#' @export
tabulate_densities.bayesieve_integer_domain <- function(domain, compute_log_densities, peak) {
  for (radius in peak$scale * 2^(3:20)) {
    x <- list_integers(clamp_values(peak$location + c(-radius, radius), get_support(domain)), 2^30)
    log_densities <- compute_log_densities(x)
    remainder <- 1 - rowSums(exp(log_densities))
    if (stats::quantile(remainder, 0.9) < 1e-10 || length(log_densities) > 5e6) break
  }
  if (stats::median(abs(remainder)) > 1e-6) {
    raise_error(
      "The probabilities of {length(x)} counts do not sum to one. Give the family its {.arg cdf}
       and {.arg quantile}.",
      NULL
    )
  }
  list(domain = domain, draws = list(
    edges = list(c(x, max(x) + 1) - 0.5),
    log_densities = lapply(seq_len(nrow(log_densities)), function(i) log_densities[i, ])
  ))
}

# `log_densities` has a column for each panel, with eight rows for each density.
evaluate_panels <- function(compute_log_densities, transform, lower, upper) {
  points <- invert_transform_with_jacobian(transform, build_panel_nodes(lower, upper)$x)
  values <- t(compute_log_densities(points$x)) + points$log_jacobian
  values[!is.finite(values)] <- -Inf
  values <- aperm(array(values, c(8, length(lower), ncol(values))), c(1, 3, 2))
  list(lower = lower, upper = upper, log_densities = matrix(values, ncol = length(lower)))
}

bisect_panels <- function(panels, index, evaluate) {
  midpoints <- (panels$lower + panels$upper)[index] / 2
  halves <- evaluate(c(panels$lower[index], midpoints), c(midpoints, panels$upper[index]))
  lower <- c(panels$lower[-index], halves$lower)
  order <- order(lower)
  log_densities <- cbind(panels$log_densities[, -index, drop = FALSE], halves$log_densities)
  list(
    lower = lower[order], upper = c(panels$upper[-index], halves$upper)[order],
    log_densities = log_densities[, order, drop = FALSE]
  )
}

# Errors are weighted by the square root of a panel's mass, to keep relative accuracy in the tails.
diagnose_panels <- function(panels) {
  width <- panels$upper - panels$lower
  log_maximum <- max(panels$log_densities, -1e300)
  values <- matrix(pmax(panels$log_densities - log_maximum, -1e4), 8)
  mass <- matrix(get_panel_rule()$weights %*% exp(values), ncol = length(width))
  mass <- mass * rep(width, each = nrow(mass))
  total <- rowSums(mass)
  mass <- mass / pmax(total, .Machine$double.xmin)
  log_error <- pmin(estimate_panel_errors(values), 1)
  # A narrow peak between nodes shows only as an interior maximum of the log density.
  has_unresolved_peak <- log_error == 1 & (max.col(t(values), "first") - 1) %% 7 > 0
  error <- colMeans(log_error * sqrt(mass) + 1e-3 * has_unresolved_peak) * (width > 1e-9)
  needed <- range(which(colSums(mass) > 1e-30 | error > 1e-7), which.max(colSums(mass)))
  list(
    error = error, log_integral = log_maximum + log(total),
    # Mass at the limits of double precision indicates an infinite integral.
    diverges = max(exp(values[c(1, length(values))]) / total[c(1, length(total))]) > 1e-3,
    is_needed = seq_along(width) >= needed[1] & seq_along(width) <= needed[2]
  )
}

# A matrix, densities by points, of the "cdf", "survival" or "quantile".
evaluate_density_table <- function(table, x, quantity) {
  UseMethod("evaluate_density_table", table$domain)
}

#' @export
evaluate_density_table.bayesieve_continuous_domain <- function(table, x, quantity) {
  if (quantity != "quantile") {
    t <- apply_transform(table$transform, x)
    return(evaluate_piecewise_distribution(table$draws, t, quantity))
  }
  t <- evaluate_piecewise_distribution(table$draws, x, quantity)
  array(invert_transform(table$transform, c(t)), dim(t))
}

#' @export
evaluate_density_table.bayesieve_integer_domain <- function(table, x, quantity) {
  if (quantity != "quantile") {
    return(evaluate_piecewise_distribution(table$draws, x + 0.5, quantity))
  }
  ceiling(evaluate_piecewise_distribution(table$draws, x, quantity) - 0.5 - 1e-9)
}

# For `draws` with one set of edges, outside which `x` is clamped.
evaluate_piecewise_distribution <- function(draws, x, quantity) {
  limits <- range(draws$edges[[1]])
  if (quantity != "quantile") x <- clamp_values(x, limits)
  cpp_evaluate_piecewise_distribution(draws, x, limits[2] - x, quantity, 1)
}
