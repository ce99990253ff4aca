# The starting point of the search for a posterior mode. The meaning of a parameter is unknown, so
# each is tried at statistics of the data that a location, a scale or a shape might be near.

# `x` comes from select_typical_values().
choose_start <- function(prior, x, log_likelihood, call) {
  space <- prior$space
  check_user_density(space$family, find_space_points(space, call), call)
  is_admissible <- function(theta) {
    is_inside <- is_in_space(space, theta)
    if (!prior$requires_quadrature) {
      log_priors <- evaluate_unnormalised_log_prior(prior, theta[is_inside, , drop = FALSE], NULL)
      is_inside[is_inside] <- is.finite(log_priors)
    }
    is_inside
  }
  start <- search_start(space, x, is_admissible, call)
  if (is.null(start) || (!is.null(log_likelihood) && !is.finite(log_likelihood(start)))) {
    raise_error(c(
      "No member of the family that was tried could have produced {.arg x}.",
      i = "Check the data, the family's support and the parameters' ranges."
    ), call)
  }
  start
}

# An unbounded parameter may be a location, in the data's units.
choose_initial_scales <- function(space, x, total_weight) {
  sd <- if (length(x) > 0) stats::sd(x[-(1:2)])
  is_location <- vapply(space$ranges, function(range) all(is.infinite(range)), TRUE) &
    isTRUE(sd > 0) & !is_integer_domain(space$family$domain)
  ifelse(is_location, c(sd, 1)[1], 1) / sqrt(total_weight + 1)
}

# The minimum, the maximum and 14 evenly spaced quantiles.
select_typical_values <- function(observations) {
  points <- subsample_rows(observations$points, 100)
  intervals <- subsample_rows(observations$intervals, 100)
  values <- c(points$value, compute_midpoints(intervals))
  weights <- c(points$weight, intervals$weight)[is.finite(values)]
  values <- values[is.finite(values)]
  if (length(values) == 0) {
    return(double())
  }
  order <- order(values)
  index <- findInterval((1:14 - 0.5) / 14 * sum(weights), cumsum(weights[order])) + 1
  values[order][c(1, length(values), index)]
}

list_candidate_values <- function(x) {
  quantiles <- x[-(1:2)]
  mean <- mean(quantiles)
  sd <- stats::sd(quantiles)
  log_values <- if (min(quantiles) > 0) log(quantiles) else 1:2
  c(
    mean, sd, 1 / sd, (mean / sd)^2, mean / sd^2, sd^2 / mean, mean(log_values),
    stats::sd(log_values), 1 / stats::sd(log_values), 1, 0.1, x[1] - sd, x[2] + sd
  )
}

# The candidate with the highest likelihood, as a row of `theta`. NULL if all have likelihood zero.
search_start <- function(space, x, is_admissible, call) {
  family <- space$family
  domain <- family$domain
  fallback <- find_space_points(space, call)
  if (length(x) == 0) {
    return(fallback[1, , drop = FALSE])
  }
  if (is_integer_domain(domain)) x <- round(x)
  values <- list_candidate_values(x)
  if (!is_integer_domain(domain)) x <- x[x > domain$lower & x < domain$upper]
  points <- list(value = x, weight = rep(1, length(x)))
  candidates <- Map(function(range, default) {
    c(default, unique(values[is.finite(values) & values > range[1] & values < range[2]]))
  }, space$ranges, fallback[1, ])
  select_best_row <- function(theta) {
    theta <- theta[is_admissible(theta), , drop = FALSE]
    scores <- sum_log_densities(family, theta, points, 1)
    theta[which.max(replace(scores, !is.finite(scores), NA)), , drop = FALSE]
  }
  best <- select_best_row(rbind(fallback, combine_candidates(candidates)))
  sweep_count <- if (length(candidates) > 2 && nrow(best) > 0) 2 else 0
  for (j in rep(seq_along(candidates), sweep_count)) {
    varied <- best[rep(1, length(candidates[[j]]) + 1), , drop = FALSE]
    varied[-1, j] <- candidates[[j]]
    best <- select_best_row(varied)
  }
  if (nrow(best) > 0) best
}

# All combinations, or a quasirandom sample of 400 if there are more.
combine_candidates <- function(candidates) {
  counts <- lengths(candidates)
  theta <- if (prod(counts) <= 400) {
    arrayInd(seq_len(prod(counts)), counts)
  } else {
    ceiling(generate_quasirandom_points(400, length(counts)) * rep(counts, each = 400))
  }
  for (j in seq_along(candidates)) theta[, j] <- candidates[[j]][theta[, j]]
  theta
}
