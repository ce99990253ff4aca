# Integrates a log density in up to three dimensions by the trapezoid rule. The quadrature grid is
# uniform in t, and z = location + covariance_factor %*% (4 sinh(t / 4)), which covers heavy tails
# in few steps. The factor is lower triangular, so the first coordinate depends only on the first t.

max_grid_point_count <- 4e4
# A grid grows until each face holds less than this fraction of the mass.
max_face_fraction <- 1e-9

# Returns a grid with its `log_densities`, their `log_integral`, and whether it has `converged`. If
# the integral appears infinite, `divergence_point` shows the direction.
fit_quadrature_grid <- function(target, mode, tolerance) {
  dimension <- length(mode$location)
  grid <- list(
    location = mode$location, covariance_factor = compute_grid_factor(mode$covariance_factor),
    step = 0.7, first_index = rep(-8, dimension)
  )
  grid <- fill_grid(grid, target, rep(17, dimension))
  repeat {
    grid <- grow_grid(grid, target)
    error <- estimate_grid_error(grid)
    refined_dim <- 2 * dim(grid$log_densities) - 1
    if (error < tolerance || !can_refine_grid(grid, refined_dim)) break
    known <- list(index = 2 * list_grid_indices(grid), log_densities = grid$log_densities)
    grid[c("step", "first_index")] <- list(grid$step / 2, 2 * grid$first_index)
    grid <- fill_grid(grid, target, refined_dim, known)
  }
  maximum <- max(grid$log_densities, na.rm = TRUE)
  grid$log_densities <- pmax(grid$log_densities - maximum, -80, na.rm = TRUE)
  grid$log_integral <- maximum + log(sum(exp(grid$log_densities))) + dimension * log(grid$step) +
    sum(log(diag(grid$covariance_factor)))
  # The error at this step is at most about the square of that at twice the step.
  grid$error <- error
  grid$converged <- error < 3e-3
  # Floating-point error can cut off a constant tail far out, and the grid then does not converge.
  remote_mass <- compute_grid_probabilities(grid) * is_remote_point(grid, 1e3)
  if (!grid$converged && sum(remote_mass) > 0.1) {
    grid$divergence_point <- find_heaviest_point(grid, remote_mass)
  }
  grid
}

can_refine_grid <- function(grid, refined_dim) {
  is.null(grid$divergence_point) && prod(refined_dim) <= max_grid_point_count && grid$step >= 0.005
}

# A curved ridge leaves a sheared grid, so one that is aligned with the axes is tried next.
fit_sheared_or_aligned_grid <- function(target, mode, tolerance) {
  grid <- fit_quadrature_grid(target, mode, tolerance)
  factor <- grid$covariance_factor
  if (grid$converged || !is.null(grid$divergence_point) || all(factor[lower.tri(factor)] == 0)) {
    return(grid)
  }
  mode$covariance_factor <- diag(diag(factor))
  fit_quadrature_grid(target, mode, tolerance)
}

# A weak correlation is dropped. It saves no points, and far out in a heavy tail it would shear the
# grid away from the mass.
compute_grid_factor <- function(covariance_factor) {
  factor <- compute_cholesky_factor(covariance_factor)
  factor * (abs(factor) > 0.5 * diag(factor))
}

list_grid_indices <- function(grid, dim = base::dim(grid$log_densities)) {
  arrayInd(seq_len(prod(dim)), dim) + rep(grid$first_index - 1, each = prod(dim))
}

compute_grid_points <- function(grid, index = list_grid_indices(grid)) {
  unwhiten_points(grid, 4 * sinh(index * grid$step / 4))
}

compute_grid_log_jacobian <- function(grid, index) {
  rowSums(log(cosh(index * grid$step / 4)))
}

# Evaluates the target at all points but the `known` ones.
fill_grid <- function(grid, target, dim, known = NULL) {
  values <- array(0, dim)
  is_new <- array(TRUE, dim)
  if (!is.null(known)) {
    positions <- known$index - rep(grid$first_index - 1, each = nrow(known$index))
    values[positions] <- known$log_densities
    is_new[positions] <- FALSE
  }
  index <- list_grid_indices(grid, dim)[is_new, , drop = FALSE]
  points <- compute_grid_points(grid, index)
  values[is_new] <- target(points) + compute_grid_log_jacobian(grid, index)
  grid$log_densities <- replace(values, values == Inf, NaN)
  grid
}

compute_grid_probabilities <- function(grid) {
  probabilities <- exp(grid$log_densities - max(grid$log_densities, na.rm = TRUE))
  probabilities[is.na(probabilities)] <- 0
  probabilities / sum(probabilities)
}

grow_grid <- function(grid, target) {
  repeat {
    dim <- dim(grid$log_densities)
    probabilities <- compute_grid_probabilities(grid)
    face_masses <- vapply(seq_along(dim), function(axis) {
      layer <- slice.index(probabilities, axis)
      c(sum(probabilities[layer == 1]), sum(probabilities[layer == dim[axis]]))
    }, double(2))
    # An even number of layers preserves the grid of twice the step.
    added <- (face_masses > max_face_fraction * grid$step) * rep(2 * ceiling(dim / 12), each = 2)
    is_remote <- is_remote_point(grid, 1e6)
    is_too_large <- prod(dim + colSums(added)) > 2 * max_grid_point_count
    if (all(added == 0) || sum(probabilities[is_remote]) > 0.01 || is_too_large) break
    known <- list(index = list_grid_indices(grid), log_densities = grid$log_densities)
    grid$first_index <- grid$first_index - added[1, ]
    grid <- fill_grid(grid, target, dim + colSums(added), known)
  }
  # Divergence shows as mass a million sds out, or as mass that does not decay towards a point that
  # cannot be computed.
  cut_mass <- probabilities * is_adjacent_to_nan(grid$log_densities)
  if (sum(cut_mass) > 1e-5 * grid$step && has_small_cut_tail(grid, probabilities, cut_mass)) {
    cut_mass <- 0
  }
  suspect_mass <- pmax(probabilities * is_remote / 30, cut_mass)
  if (sum(suspect_mass) + max(face_masses) > 1e-4 * grid$step) {
    grid$divergence_point <- find_heaviest_point(grid, suspect_mass)
  }
  grid
}

# The largest fraction of the mass that may lie where the density cannot be computed.
max_cut_fraction <- 0.01

# Extrapolates the exponential decay of the marginal density, along the axis on which `cut_mass` is
# farthest out. The decay is measured inside the layers that have lost points.
has_small_cut_tail <- function(grid, probabilities, cut_mass) {
  heaviest <- list_grid_indices(grid)[which.max(cut_mass), ]
  axis <- which.max(abs(heaviest))
  layers <- c(slice.index(probabilities, axis))
  t <- (seq_len(max(layers)) + grid$first_index[axis] - 1) * grid$step
  distances <- 4 * sinh(t / 4) * sign(heaviest[axis])
  densities <- rowsum(c(probabilities), layers)[, 1] / (grid$step * cosh(t / 4))
  cut_distance <- 4 * sinh(abs(heaviest[axis]) * grid$step / 4)
  inner <- vapply(c(0.6, 0.85), \(fraction) which.min(abs(distances - fraction * cut_distance)), 0)
  log_decrease <- -diff(log(densities[inner]))
  rate <- log_decrease / diff(distances[inner])
  tail_mass <- densities[inner[2]] * exp(-rate * (cut_distance - distances[inner[2]])) / rate
  isTRUE(log_decrease > 0.3 && tail_mass < max_cut_fraction && sum(cut_mass) < max_cut_fraction)
}

is_remote_point <- function(grid, sd_count) {
  rowSums(abs(list_grid_indices(grid)) * grid$step > 4 * asinh(sd_count)) > 0
}

find_heaviest_point <- function(grid, masses) {
  compute_grid_points(grid, list_grid_indices(grid)[which.max(masses), , drop = FALSE])
}

is_adjacent_to_nan <- function(values) {
  strides <- cumprod(c(1, dim(values)))[seq_along(dim(values))]
  seq_along(values) %in% outer(which(is.na(values)), c(strides, -strides), `+`)
}

# The largest relative difference between the integral and those on the subgrids of twice the step.
estimate_grid_error <- function(grid) {
  index <- list_grid_indices(grid)
  parity <- drop((index %% 2) %*% 2^seq_len(ncol(index)))
  max(abs(rowsum(c(compute_grid_probabilities(grid)), parity) * 2^ncol(index) - 1))
}

# The log density at any `z`, up to a constant.
interpolate_grid <- function(grid, z) {
  index <- 4 * asinh(t(forwardsolve(grid$covariance_factor, t(z) - grid$location)) / 4) / grid$step
  values <- cpp_interpolate_grid(grid$log_densities, index - rep(grid$first_index, each = nrow(z)))
  ifelse(values > -Inf, values - compute_grid_log_jacobian(grid, index), -Inf)
}

sample_grid <- function(grid, count) {
  positions <- cpp_sample_grid(grid$log_densities, count, sample_seeds())
  compute_grid_points(grid, positions + rep(grid$first_index, each = count))
}

# The `quantile`, `cdf` and `density` functions of the first coordinate of `z`.
compute_first_marginal <- function(grid) {
  values <- log(rowSums(matrix(exp(grid$log_densities), nrow(grid$log_densities))))
  values <- array(values - max(values))
  edges <- seq_along(values) - 1
  at_nodes <- cpp_interpolate_grid(values, cbind(build_composite_rule(edges)$x))
  piecewise <- list(edges = list(edges), log_densities = list(at_nodes))
  scale <- grid$covariance_factor[1, 1]
  standardise_value <- \(z) 4 * asinh((z - grid$location[1]) / scale / 4)
  evaluate_at <- function(z, quantity) {
    position <- standardise_value(z) / grid$step - grid$first_index[1]
    evaluate_piecewise_distribution(piecewise, position, quantity)[1, ]
  }
  list(
    quantile = function(p) {
      index <- evaluate_piecewise_distribution(piecewise, p, "quantile")[1, ] + grid$first_index[1]
      grid$location[1] + scale * 4 * sinh(index * grid$step / 4)
    },
    cdf = function(z) evaluate_at(z, "cdf"),
    density = function(z) {
      evaluate_at(z, "density") / (grid$step * scale * cosh(standardise_value(z) / 4))
    }
  )
}
