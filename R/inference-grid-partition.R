# Integrates a multimodal density with a quadrature grid for each mode. A smooth partition of unity
# divides the density among the grids, so their integrals sum to the whole even if modes overlap.

# Indexed by the dimension.
max_grid_counts <- c(64, 24, 8)
# Light tails keep each mode out of the other modes' grids.
partition_df <- 30

can_fit_local_grids <- function(modes) {
  dimension <- length(modes[[1]]$location)
  dimension <= 3 && length(modes) <= max_grid_counts[dimension]
}

# Returns the `local_grids` if they converge, a `divergence_point`, or NULL.
fit_local_grids <- function(target, modes, tolerance) {
  partition <- new_proposal(modes, vapply(modes, estimate_log_mass, 0))
  grids <- list()
  for (k in order(-partition$log_weights)) {
    local_target <- function(z) {
      target(z) + evaluate_proposal(partition, z, partition_df)$log_responsibilities[, k]
    }
    # A mode of little mass needs little relative accuracy.
    local_tolerance <- min(tolerance / exp(partition$log_weights[k] / 2), 0.05)
    grid <- fit_sheared_or_aligned_grid(local_target, modes[[k]], local_tolerance)
    grids <- c(grids, list(grid))
    mass_fraction <- compute_mass_fractions(grids)[length(grids)]
    if (!is.null(grid$divergence_point) && mass_fraction > 1e-4) {
      return(grid["divergence_point"])
    }
    if (!is_accurate_grid(grid, mass_fraction)) {
      return(NULL)
    }
  }
  list(local_grids = grids)
}

is_accurate_grid <- function(grid, mass_fraction) {
  grid$converged || mass_fraction * grid$error < 3e-4
}

sum_grid_integrals <- function(grids) {
  compute_log_sum_exp(vapply(grids, `[[`, 0, "log_integral"))
}

compute_mass_fractions <- function(grids) {
  log_integrals <- vapply(grids, `[[`, 0, "log_integral")
  prop.table(exp(log_integrals - max(log_integrals)))
}

sample_grids <- function(grids, count) {
  if (length(grids) == 1) {
    return(sample_grid(grids[[1]], count))
  }
  index <- sample.int(length(grids), count, TRUE, compute_mass_fractions(grids))
  z <- matrix(0, count, length(grids[[1]]$location))
  for (k in unique(index)) z[index == k, ] <- sample_grid(grids[[k]], sum(index == k))
  z
}

# The nodes `z` that have any mass, and their `weights`.
list_grid_nodes <- function(grids) {
  nodes <- Map(function(grid, mass_fraction) {
    weights <- mass_fraction * c(compute_grid_probabilities(grid))
    index <- which(weights > 1e-12)
    z <- compute_grid_points(grid, list_grid_indices(grid)[index, , drop = FALSE])
    list(z = z, weights = weights[index])
  }, grids, compute_mass_fractions(grids))
  list(
    z = do.call(rbind, lapply(nodes, `[[`, "z")),
    weights = prop.table(unlist(lapply(nodes, `[[`, "weights")))
  )
}

# The `quantile` and `density` functions of a mixture of results of compute_first_marginal().
combine_marginals <- function(marginals, weights) {
  if (length(marginals) == 1) {
    return(marginals[[1]])
  }
  average_function <- function(name, z) {
    Reduce(`+`, Map(\(marginal, weight) weight * marginal[[name]](z), marginals, weights))
  }
  find_quantile <- function(p) {
    bracket <- range(vapply(marginals, \(marginal) marginal$quantile(p), 0))
    for (iteration in 1:8) {
      z <- seq(bracket[1], bracket[2], length.out = 65)
      bracket <- z[clamp_values(sum(average_function("cdf", z) < p), c(1, 64)) + 0:1]
    }
    mean(bracket)
  }
  list(quantile = \(p) vapply(p, find_quantile, 0), density = \(z) average_function("density", z))
}
