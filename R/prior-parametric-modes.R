# Searches a parameter space for the modes of a posterior, and solves one that has several.

# Whether the posterior is known to have one mode. The built-in likelihoods are log-concave or have
# a unique stationary point, except the Cauchy's and Student's. Those have one if location and scale
# are both free, with fixed `df` of at least one. `terms` is NULL for no data.
is_known_unimodal <- function(prior, terms) {
  space <- prior$space
  family <- space$family
  is_plain <- !is.null(family$builtin) && is.null(space$subset) && is.null(prior[["sets"]]) &&
    is.null(prior[["log_density"]])
  if (is.null(terms)) {
    # A prior that takes an integral at each point is too slow to search on its own.
    return(is_plain || prior$requires_quadrature)
  }
  is_plain && NROW(terms$truncation) == 0 && has_unimodal_likelihood(space, terms)
}

has_unimodal_likelihood <- function(space, terms) {
  if (!space$family$builtin %in% c("cauchy", "t")) {
    return(TRUE)
  }
  identical(space$ranges, builtin_families$cauchy$parameters) && nrow(terms$intervals) == 0 &&
    (space$family$fixed$df %||% 1) >= 1
}

# `x` comes from select_typical_values(). The search omits a prior that requires quadrature. Its
# seed is fixed, so that a posterior on a grid does not depend on the state of the generator.
search_posterior_modes <- function(prior, log_likelihood, location, scales, x) {
  space <- prior$space
  without_prior <- build_target(space, log_likelihood, function(...) 0)
  statistics <- if (length(x) > 0) list_candidate_values(x)
  search <- list(
    target = without_prior, start = unname(location), scales = scales, modes = list(),
    groups = match(space$ranges, space$ranges),
    reference = lapply(unname(space$ranges), build_reference_kernels, x, c(statistics, 0))
  )
  if (!prior$requires_quadrature) search$target <- build_exact_target(prior, log_likelihood)
  # A peak of the user's prior can matter wherever the likelihood is high.
  if (!is.null(prior[["log_density"]]) && !is.null(log_likelihood)) {
    mode <- find_mode(without_prior, location, scales)
    search$reference <- add_mode_kernels(search$reference, mode, 1.5, 0.6)
  }
  withr::local_seed(1)
  search <- search_modes(search)
  # Scans along the axes cover too little of a space of many dimensions.
  min_dimension <- if (is_builtin_family(space$family)) 4 else 3
  if (length(location) >= min_dimension) add_tempered_modes(search) else search
}

# The modes whose mass is not negligible, largest first. A search that diverged is kept only if it
# passed every mode.
select_major_modes <- function(prior, log_likelihood, search) {
  modes <- search$modes
  if (prior$requires_quadrature) modes <- add_prior_to_modes(prior, log_likelihood, search)
  values <- vapply(modes, `[[`, 0, "value")
  log_masses <- vapply(modes, estimate_log_mass, 0)
  has_diverged <- vapply(modes, `[[`, TRUE, "diverged")
  log_masses[has_diverged & values < max(values[!has_diverged], -Inf)] <- -Inf
  count <- sum(log_masses > max(log_masses, -Inf) - negligible_log_mass)
  modes[utils::head(order(-log_masses), count)]
}

# Converts modes of the likelihood to modes of the posterior. Where the likelihood has no peak, or
# the prior cannot be computed at it, Newton's method starts again on the whole posterior.
add_prior_to_modes <- function(prior, log_likelihood, search) {
  log_masses <- vapply(search$modes, estimate_log_mass, 0)
  modes <- search$modes[log_masses > max(log_masses, -Inf) - 3 * negligible_log_mass]
  search$target <- build_exact_target(prior, log_likelihood)
  modes <- lapply(modes, \(mode) replace(mode, "value", search$target(rbind(mode$location))))
  is_resolved <- vapply(modes, \(mode) mode$converged && is.finite(mode$value), TRUE)
  search$modes <- modes[is_resolved]
  if (all(is_resolved)) {
    return(search$modes)
  }
  starts <- do.call(rbind, c(list(search$start), lapply(modes[!is_resolved], `[[`, "start")))
  add_starting_points(search, utils::head(unique(starts), 4))
}

# As build_posterior_targets(). A prior that requires quadrature has a surrogate at each of `modes`.
build_multimodal_targets <- function(prior, log_likelihood, modes) {
  local_targets <- lapply(if (prior$requires_quadrature) modes else modes[1], function(mode) {
    build_posterior_targets(prior, log_likelihood, mode$location, get_marginal_sds(mode))
  })
  if (length(local_targets) == 1) {
    return(local_targets[[1]])
  }
  partition <- new_proposal(modes)
  combine_targets <- function(name) {
    function(z) {
      index <- max.col(evaluate_proposal(partition, z)$log_responsibilities, "first")
      values <- rep(NaN, nrow(z))
      for (k in unique(index[!is.na(index)])) {
        rows <- which(index == k)
        values[rows] <- local_targets[[k]][[name]](z[rows, , drop = FALSE])
      }
      values
    }
  }
  exact <- combine_targets("exact")
  surrogate <- combine_targets("surrogate")
  needs_correction <- any(vapply(local_targets, \(local) !is.null(local$log_correction), TRUE))
  list(
    exact = exact, surrogate = surrogate,
    log_correction = if (needs_correction) function(z) exact(z) - surrogate(z)
  )
}

# Returns the `mcmc` result with its `target` and `modes`, or a `divergence_point`.
sample_multimodal_posterior <- function(prior, log_likelihood, search, control) {
  if (is.null(search$particles)) search <- add_tempered_modes(search)
  modes <- select_major_modes(prior, log_likelihood, search)
  if (length(modes) == 0) {
    return(list(divergence_point = search$start))
  }
  targets <- build_multimodal_targets(prior, log_likelihood, modes)
  improper <- Find(\(mode) !is_proper_mode(targets$exact, mode), modes)
  if (!is.null(improper)) {
    return(list(divergence_point = improper$location))
  }
  if (length(search$modes) >= max_mode_count) {
    cli::cli_warn(c(
      "The search stopped at {max_mode_count} modes, so the posterior may lack some.",
      i = "Narrow the {.fn parameter_space}, or order exchangeable parameters with its
           {.arg subset}."
    ), class = "bayesieve_many_modes")
  }
  sample <- fit_multimodal_proposal(targets$surrogate, modes, search$particles)
  # A replica changes mode less often than it moves within one.
  control$thin <- 2 * control$thin
  mcmc <- run_metropolis(targets$surrogate, sample, control, targets$log_correction)
  build_mcmc_solution(mcmc, modes, targets$exact)
}

build_mcmc_solution <- function(mcmc, modes, target) {
  divergence_point <- find_diverging_draw(mcmc$z, modes, target)
  if (!is.null(divergence_point)) {
    return(list(divergence_point = divergence_point))
  }
  list(modes = modes, mcmc = mcmc, target = target)
}

# Chains on an improper density drift far from every mode, or reach points where it cannot be
# computed, or have extreme draws beyond which it does not decrease. Returns such a draw, or NULL.
find_diverging_draw <- function(z, modes, target) {
  distances <- Reduce(pmin, lapply(modes, \(mode) rowSums(whiten_points(mode, z)^2)))
  if (stats::median(distances) > 1e6) {
    return(z[which.max(distances), ])
  }
  centre <- apply(z, 2, stats::median)
  subsample <- subsample_rows(z, 200)
  is_cut <- is.na(target(t(centre + 1.15 * (t(subsample) - centre))))
  if (mean(is_cut) > 0.04) {
    return(subsample[which(is_cut)[1], ])
  }
  for (axis in seq_along(centre)) {
    extremes <- z[utils::head(order(-abs(z[, axis] - centre[axis])), 10), , drop = FALSE]
    beyond <- extremes
    beyond[, axis] <- centre[axis] + 10 * (extremes[, axis] - centre[axis])
    if (sum(target(beyond) > target(extremes) - 0.5, na.rm = TRUE) > 7) {
      return(extremes[1, ])
    }
  }
  NULL
}

# A peak as narrow as the spacing of doubles is a pole. Up to three dimensions, the quadrature grid
# detects a tail that does not decay.
is_proper_mode <- function(target, mode) {
  is_pole <- mode$converged && any(get_marginal_sds(mode) < 1e-15 * abs(mode$location))
  !mode$diverged && !is_pole && (length(mode$location) <= 3 || has_decaying_tails(target, mode))
}

# Each direction is tested at two distances, as one of them may fall on another mode.
has_decaying_tails <- function(target, mode) {
  axes <- diag(length(mode$location))
  is_high <- function(distance) {
    target(unwhiten_points(mode, distance * rbind(axes, -axes))) > mode$value - 4
  }
  !any(is_high(100) & is_high(61), na.rm = TRUE)
}
