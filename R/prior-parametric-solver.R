# Integrates or samples a density on a parameter space.

# `model` holds the tempered `log_likelihood`, its `terms` and typical values `x`, all absent for a
# prior. Returns the `modes`, and either quadrature `local_grids` or an `mcmc` result with its
# `target`. If the density appears improper, returns only `divergence_theta`, towards which its mass
# does not decay.
solve_posterior <- function(prior, model, start, scales, control, tolerance) {
  transform <- build_unconstrained_transform(prior$space)
  location <- drop(transform$unconstrain(start))
  log_likelihood <- model$log_likelihood
  delayedAssign("search", search_posterior_modes(prior, log_likelihood, location, scales, model$x))
  is_searched <- !is_known_unimodal(prior, model$terms)
  modes <- if (is_searched) select_major_modes(prior, log_likelihood, search)
  solution <- if (length(modes) > 1) {
    integrate_multimodal_posterior(prior, log_likelihood, modes, tolerance)
  } else {
    needs_tempering <- (is_searched && length(search$modes) > 1) ||
      is_tempered_without_grid(prior, log_likelihood)
    solve_unimodal_posterior(
      prior, log_likelihood, if (length(modes) == 1) modes[[1]]$location else location, scales,
      if (!needs_tempering) control, tolerance
    )
  }
  solution <- solution %||% sample_multimodal_posterior(prior, log_likelihood, search, control)
  if (is.null(solution$divergence_point)) {
    return(solution)
  }
  list(divergence_theta = transform$constrain(rbind(solution$divergence_point))$theta)
}

# A posterior on which a grid fails may lie along a curved ridge, which one proposal cannot cover.
is_tempered_without_grid <- function(prior, log_likelihood) {
  length(prior$space$ranges) %in% 2:3 && !prior$requires_quadrature && !is.null(log_likelihood)
}

solve_prior <- function(prior, start, control, tolerance) {
  solve_posterior(prior, list(), start, rep(1, ncol(start)), control, tolerance)
}

# Without a `control`, returns NULL if quadrature fails.
solve_unimodal_posterior <- function(prior, log_likelihood, location, scales, control, tolerance) {
  targets <- build_posterior_targets(prior, log_likelihood, location, scales)
  if (!is.finite(targets$surrogate(rbind(targets$location)))) {
    return(list(divergence_point = targets$location))
  }
  mode <- find_mode(targets$surrogate, targets$location, scales)
  if (!is_proper_mode(targets$exact, mode)) {
    return(list(divergence_point = mode$location))
  }
  grid <- if (length(location) <= 3) fit_sheared_or_aligned_grid(targets$exact, mode, tolerance)
  if (!is.null(grid$divergence_point)) {
    return(grid["divergence_point"])
  }
  if (isTRUE(grid$converged)) {
    return(list(modes = list(mode), local_grids = list(grid)))
  }
  if (is.null(control)) {
    return(NULL)
  }
  if (!is.null(grid)) mode <- summarise_grid(grid, targets$surrogate)
  mcmc <- run_metropolis(targets$surrogate, mode, control, targets$log_correction)
  build_mcmc_solution(mcmc, list(mode), targets$exact)
}

# Returns NULL if quadrature fails.
integrate_multimodal_posterior <- function(prior, log_likelihood, modes, tolerance) {
  if (!can_fit_local_grids(modes)) {
    return(NULL)
  }
  target <- build_multimodal_targets(prior, log_likelihood, modes)$exact
  improper <- Find(\(mode) !is_proper_mode(target, mode), modes)
  if (!is.null(improper)) {
    return(list(divergence_point = improper$location))
  }
  solution <- fit_local_grids(target, modes, tolerance)
  if (!is.null(solution)) c(solution, list(modes = modes))
}

# A mode and covariance for the sampler, from a grid that did not converge.
summarise_grid <- function(grid, target) {
  z <- compute_grid_points(grid)
  covariance <- stats::cov.wt(z, c(compute_grid_probabilities(grid)), method = "ML")$cov +
    tcrossprod(grid$covariance_factor * grid$step / 4)
  location <- z[which.max(grid$log_densities), ]
  covariance_factor <- t(chol(covariance))
  list(location = location, covariance_factor = covariance_factor, value = target(rbind(location)))
}

# The log of the integral of the unnormalised prior, as a `value` and its `se`. It is infinite for
# an improper prior.
get_log_normaliser <- function(prior) {
  cache <- prior$cache
  cache$log_normaliser <- cache$log_normaliser %||% withr::with_seed(1, integrate_prior(prior))
  cache$log_normaliser
}

integrate_prior <- function(prior) {
  start <- choose_start(prior, double(), NULL, NULL)
  solution <- if (!prior$requires_quadrature || !has_constant_tail(prior, start)) {
    solve_prior(prior, start, sampler_control(threads = 1, progress = FALSE), 1e-5)
  }
  if (!is.null(solution$local_grids)) {
    list(value = sum_grid_integrals(solution$local_grids), se = 0)
  } else if (!is.null(solution$mcmc)) {
    se <- if (prior$requires_quadrature) 0.01 else 0.002
    integrate_with_proposal(solution$target, solution$mcmc$proposal, se)
  } else {
    list(value = Inf, se = 0)
  }
}

# Whether the density is constant in a location, or does not decrease in the log of a scale. This
# saves a long search for the mode of an improper prior.
has_constant_tail <- function(prior, start) {
  location <- drop(build_unconstrained_transform(prior$space)$unconstrain(start))
  target <- build_exact_target(prior, NULL)
  for (j in seq_along(location)) {
    is_location <- all(is.infinite(prior$space$ranges[[j]]))
    steps <- if (is_location) 10^(2:4) else c(8, 11, 14)
    points <- matrix(location, 6, length(location), byrow = TRUE)
    points[, j] <- location[j] + c(steps, -steps)
    increments <- diff(matrix(target(points), 3))
    is_linear <- abs(increments[2, ] - if (is_location) 0 else increments[1, ]) < 0.01
    if (any(is_linear & increments[1, ] > -1e-3 & increments[2, ] > -1e-3, na.rm = TRUE)) {
      return(TRUE)
    }
  }
  FALSE
}
