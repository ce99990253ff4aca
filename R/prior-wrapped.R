# Fits a variable that wraps, as a latent variable on the line.

fit_wrapped <- function(prior, observations, power, control, call) {
  domain <- observations$domain
  if (is_truncated(observations)) {
    raise_error(c(
      "{.arg truncation} does not apply to a variable that has a {.arg period}.",
      i = "If only an arc could be observed, omit {.arg period} and give the arc as {.arg support}."
    ), call)
  }
  if (has_wrapped_kernels(prior)) {
    return(fit_wrapped_mixture(prior, observations, power, control, call))
  }
  pilot <- if (!has_own_period(prior, domain, call)) fit_observation_pilot(observations)
  unwrapped <- unwrap_observations(observations, pilot, call)
  latent <- fit_posterior(prior, unwrapped, power, control, call)
  centred_space <- align_angle_ranges(prior, get_posterior_parameters(latent))
  if (!is.null(centred_space)) {
    prior$space <- centred_space
    latent <- fit_posterior(prior, unwrapped, power, control, call)
  }
  wrap_posterior(latent, domain, pilot = pilot, centred_space = centred_space)
}

# Whether the densities of `prior` are defined on one period, so that they need no unwrapping.
has_own_period <- function(prior, domain, call) {
  support <- get_support(prior$domain)
  if (inherits(prior[["space"]], "bayesieve_smooth_space")) {
    return(TRUE)
  }
  if (all(is.infinite(support)) && is.null(prior[["space"]])) {
    return(!is.null(unlist(c(prior["draw"], prior$arguments[c("mean", "covariance")]))))
  }
  if (any(abs(support - get_support(domain)) > 1e-7 * get_period(domain))) {
    raise_error(c(
      "{.arg prior} has the support {format_range(support)}, which is not the one {.arg period}
       from {format_range(get_support(domain))}.",
      i = "Give its family or centre that support, or use a prior such as {.fn dirichlet_mixture}."
    ), call)
  }
  TRUE
}

# A matrix with a row for each interval, of the positions of evenly spaced points in it.
spread_interval_positions <- function(domain, intervals) {
  x <- intervals$lower + outer(intervals$upper - intervals$lower, stats::ppoints(8, 0.5))
  compute_positions(domain, x)
}

fit_observation_pilot <- function(observations) {
  domain <- observations$domain
  intervals <- observations$intervals
  # A pilot must not follow the grid on which the values were recorded.
  max_width <- max(observations$rounding$width, observations$grids$width)
  is_coarse <- max_width > get_period(domain) / pilot_cell_count ||
    !is.null(observations$heaped_intervals)
  if (is_coarse) intervals <- vec_rbind(intervals, build_finest_intervals(observations))
  points <- vec_slice(observations$points, !is_coarse)
  spread <- spread_interval_positions(domain, intervals)
  fit_unwrapping_pilot(
    c(compute_positions(domain, points$value), spread),
    c(points$weight, rep(intervals$weight / ncol(spread), ncol(spread)))
  )
}

# The observations of the latent variable. Without a `pilot`, its support is the one period.
unwrap_observations <- function(observations, pilot, call) {
  domain <- observations$domain
  if (is.null(pilot)) {
    return(cut_observations(observations, call))
  }
  positions <- compute_positions(domain, observations$points$value)
  proportions <- compute_unwrapping_proportions(pilot, positions)
  observations$points <- spread_over_periods(observations$points, "value", proportions, domain)
  tables <- c("intervals", if (!is.null(observations$heaped_intervals)) "heaped_intervals")
  observations[tables] <- lapply(observations[tables], unwrap_intervals, pilot, domain)
  observations$domain <- new_domain()
  observations
}

# Each shift of an interval gets the pilot's share of the mass in it.
unwrap_intervals <- function(intervals, pilot, domain) {
  positions <- spread_interval_positions(domain, intervals)
  masses <- matrix(0, nrow(intervals), length(pilot_shifts))
  for (column in seq_along(pilot_shifts)) {
    densities <- rowSums(evaluate_pilot_components(pilot, c(positions), pilot_shifts[column]))
    masses[, column] <- rowSums(array(densities, dim(positions)))
  }
  spread_over_periods(intervals, c("lower", "upper"), masses / rowSums(masses), domain)
}

# Repeats the sorted `table` for each of `pilot_shifts`, with its `columns` shifted and its weights
# divided in the `proportions`.
spread_over_periods <- function(table, columns, proportions, domain) {
  weights <- resample_light_rows(
    new_table(index = seq_along(proportions) - 1L, weight = c(proportions * table$weight))
  )
  shifts <- get_period(domain) * pilot_shifts[weights$index %/% nrow(table) + 1L]
  table <- vec_slice(table, weights$index %% nrow(table) + 1L)
  table[columns] <- lapply(table[columns], `+`, shifts)
  table$weight <- weights$weight
  table
}

# A rounded value at the wrap point stands for half a cell at each bound.
cut_observations <- function(observations, call) {
  support <- get_support(observations$domain)
  crossing_count <- sum(observations$intervals$upper > support[2])
  if (crossing_count > 0) {
    raise_error(c(
      "{.arg x} has {crossing_count} interval{?s} across the wrap point, which a prior that is
       defined on one {.arg period} cannot fit.",
      i = "Move the wrap point with {.arg support}, or use {.fn dirichlet_mixture}."
    ), call)
  }
  points <- observations$points
  if (is_rounded(observations) && isTRUE(points$value[1] == support[1])) {
    points$weight[1] <- points$weight[1] / 2
    points <- vec_slice(points, c(seq_len(nrow(points)), 1))
    points$value[nrow(points)] <- support[2]
    observations$points <- points
  }
  observations$truncation_limits <- support
  observations$domain <- as_linear_domain(observations$domain)
  observations
}

# The log likelihood of the observations differs from that of the unwrapped ones by an amount that
# varies little over the posterior, so it is evaluated at the posterior mean.
#' @export
compute_log_evidence.bayesieve_wrapped <- function(posterior, prior, observations, power, se,
                                                   threads) {
  mean <- compute_posterior_mean(posterior)
  evaluate <- build_mean_evaluator(mean, threads)
  if (isTRUE(posterior[["has_wrapped_kernels"]])) {
    return(compute_mixture_evidence(posterior$draws, evaluate, observations, power, se, threads))
  }
  unwrapped <- unwrap_observations(observations, posterior[["pilot"]], NULL)
  prior$space <- posterior[["centred_space"]] %||% prior[["space"]]
  evidence <- compute_log_evidence(posterior$draws, prior, unwrapped, power, se, threads)
  correction <- compute_unbinned_log_likelihood(evaluate, observations) -
    compute_unbinned_log_likelihood(build_mean_evaluator(mean$draws, threads), unwrapped)
  evidence$value <- evidence$value + power * correction
  evidence
}

build_mean_evaluator <- function(mean, threads) {
  function(x, quantity) {
    if (mean$is_smooth && quantity == "log_density") {
      rbind(approximate_curve(as_evaluator(mean), x, quantity, threads))
    } else {
      evaluate_posterior(mean, x, quantity)
    }
  }
}
