# The posterior under any prior on a family's parameters, with its evidence and marginals.

#' @export
fit_posterior.bayesieve_parameter_prior <- function(prior, observations, power, control, call) {
  space <- prior$space
  family <- space$family
  check_needs_no_formula(prior, call)
  check_family_fits(family, observations, call)
  terms <- build_family_terms(family, observations)
  x <- if (power > 0) select_typical_values(observations) else double()
  log_likelihood <- if (length(x) > 0) build_family_log_likelihood(family, terms, control$threads)
  start <- choose_start(prior, x, log_likelihood, call)
  if (length(x) == 0 && prior$requires_quadrature && has_constant_tail(prior, start)) {
    raise_improper_prior(call)
  }
  model <- if (length(x) > 0) {
    list(log_likelihood = \(theta) power * log_likelihood(theta), terms = terms, x = x)
  }
  scales <- choose_initial_scales(space, x, power * observations$total_weight)
  solution <- solve_posterior(prior, model, start, scales, control, 1e-3)
  # A missing normalising constant can make the posterior improper, and is then the error to report.
  if (!is.null(solution$divergence_theta)) check_normalised_family(family, start, call, x)
  check_proper_solution(solution, prior, length(x) > 0, call)
  posterior <- sample_solution(solution, space, observations$domain, control)
  check_normalised_family(family, subsample_rows(get_posterior_parameters(posterior), 8), call, x)
  posterior
}

check_family_fits <- function(family, observations, call) {
  check_has_density(family, call)
  support <- get_support(family$domain)
  if (restricts_domain(get_support(observations$domain), family$domain)) {
    raise_error(c(
      "{.arg support} is narrower than the family's, {format_range(support)}.",
      i = "If values outside it could not have been observed, give it as {.arg truncation}."
    ), call)
  }
  values <- observations$points$value
  if (length(values) == 0) {
    return(invisible())
  }
  extremes <- values[c(1, length(values))]
  rows <- list(lower = extremes, upper = extremes)
  enforce_limits(rows, support, "support", observations$frame$unit, call)
  is_singular_on_bounds <- is_builtin_family(family) && !is_integer_domain(family$domain) &&
    get_base_family(family)$builtin != "exp"
  if (is_singular_on_bounds && !is_rounded(observations) && any(extremes %in% support)) {
    raise_error(c(
      "{.arg x} has a value on a bound of the support, where the family's density is zero or
       infinite.",
      i = "Give the values' {.arg rounding}, or name the bound in {.arg atoms}."
    ), call)
  }
}

check_proper_solution <- function(solution, prior, has_data, call) {
  theta <- solution$divergence_theta
  if (is.null(theta)) {
    return(invisible())
  }
  # A prior that cannot be computed at `theta` raises a more specific error.
  if (prior$requires_quadrature && all(abs(log(abs(theta) + 1e-300)) < 12)) {
    evaluate_unnormalised_log_prior(prior, theta, call)
  }
  if (!has_data) raise_improper_prior(call)
  raise_error(c(
    "The posterior is improper, or too diffuse to compute: its mass does not decay towards
     {format_theta(theta)}.",
    i = "Give more data or a higher {.arg power}, hold a parameter fixed, or use a bounded
         {.fn parameter_space}."
  ), call)
}

raise_improper_prior <- function(call) {
  raise_error(c(
    "The prior is improper, so it has no draws.",
    i = "Restrict it to a bounded {.fn parameter_space}."
  ), call)
}

sample_solution <- function(solution, space, domain, control) {
  constrain <- build_unconstrained_transform(space)$constrain
  grids <- solution$local_grids
  if (is.null(grids)) {
    mcmc <- solution$mcmc
    return(new_parametric_posterior(
      space$family, constrain(mcmc$z)$theta, domain,
      sampling = mcmc$sampling, space = space,
      solution = list(
        modes = solution$modes, proposal = mcmc$proposal, seed = sample.int(2^31 - 1, 1)
      )
    ))
  }
  sampling <- new_independent_sampling(control, "independent, from a quadrature of the posterior")
  draw_count <- sampling$draw_count
  nodes <- list_grid_nodes(grids)
  new_parametric_posterior(
    space$family, constrain(rbind(sample_grids(grids, draw_count), nodes$z))$theta, domain,
    draws = seq_len(draw_count), sampling = sampling, space = space, solution = solution,
    exact_mean = list(rows = draw_count + seq_along(nodes$weights), weights = nodes$weights)
  )
}

#' @export
compute_log_evidence.bayesieve_parametric <- function(posterior, prior, observations, power, se,
                                                      threads) {
  evidence <- integrate_posterior(posterior, prior, observations, power, se, threads)
  evidence$value <- evidence$value +
    power * compute_reduction_constant(select_draws(posterior, 1), observations)
  evidence
}

# The log evidence of the family's reduced terms.
integrate_posterior <- function(posterior, prior, observations, power, se, threads) {
  normaliser <- get_log_normaliser(prior)
  if (normaliser$value == Inf) {
    raise_error(c(
      "The prior is improper, so the fit has no evidence.",
      i = "Use a bounded {.fn parameter_space}, or compare fits with {.fn loo}."
    ), NULL)
  }
  solution <- posterior$solution
  grids <- solution$local_grids
  integral <- if (is.null(grids)) {
    family <- posterior$family
    terms <- build_family_terms(family, observations)
    log_likelihood <- build_family_log_likelihood(family, terms, threads)
    target <- build_multimodal_targets(
      prior, function(theta) power * log_likelihood(theta), solution$modes
    )$exact
    withr::with_seed(solution$seed, integrate_with_proposal(target, solution$proposal, se))
  } else {
    list(value = sum_grid_integrals(grids), se = 0)
  }
  list(value = integral$value - normaliser$value, se = sqrt(integral$se^2 + normaliser$se^2))
}

# The log likelihood of the observations minus that of the reduced terms. It does not depend on the
# parameters, so a posterior with any `single_draw` gives it.
compute_reduction_constant <- function(single_draw, observations) {
  family <- single_draw$family
  log_likelihood <- build_family_log_likelihood(family, build_family_terms(family, observations), 1)
  compute_unbinned_log_likelihood(as_evaluator(single_draw), observations) -
    log_likelihood(get_posterior_parameters(single_draw))
}

#' @export
compute_exact_marginals.bayesieve_parametric <- function(posterior) {
  grids <- posterior[["solution"]]$local_grids
  if (is.null(grids)) {
    return(list())
  }
  space <- posterior$space
  fractions <- compute_mass_fractions(grids)
  marginals <- lapply(seq_along(space$ranges), function(j) {
    reordered <- if (j == 1) grids else lapply(grids, reorder_grid, space, j)
    if (j == 1 || all(mapply(is_accurate_grid, reordered, fractions))) {
      marginal <- combine_marginals(lapply(reordered, compute_first_marginal), fractions)
      constrain_marginal(marginal, space, j)
    }
  })
  Filter(Negate(is.null), stats::setNames(marginals, names(space$ranges)))
}

# The same density, interpolated onto a grid whose first coordinate is parameter `j`.
reorder_grid <- function(grid, space, j) {
  order <- unique(c(j, seq_along(space$ranges)))
  original <- build_unconstrained_transform(space)
  reordered <- build_unconstrained_transform(space, order)
  target <- function(z) {
    point <- reordered$constrain(z)
    z <- original$unconstrain(point$theta)
    values <- interpolate_grid(grid, z) - original$constrain(z)$log_jacobian + point$log_jacobian
    replace(values, !is.finite(values), -Inf)
  }
  location <- drop(reordered$unconstrain(original$constrain(rbind(grid$location))$theta))
  fit_quadrature_grid(target, find_mode(target, location, get_marginal_sds(grid)[order] / 4), 1e-3)
}

# Converts the marginal of an unconstrained coordinate to that of parameter `j`.
constrain_marginal <- function(marginal, space, j) {
  lower <- space$ranges[[j]][1]
  simplex_total <- get_simplex_total(space$family)
  simplex_bound <- if (!is.null(simplex_total)) {
    simplex_total - sum(vapply(space$ranges[-j], min, 0))
  }
  upper <- min(space$ranges[[j]][2], simplex_bound)
  list(
    quantile = function(p) invert_link(marginal$quantile(p), lower, upper)$x,
    density = function(x) {
      z <- apply_link(x, lower, upper)
      marginal$density(z) / exp(constrain_parameter(z, lower, upper)$log_jacobian)
    }
  )
}
