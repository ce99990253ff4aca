# The posterior on one sieve, for each kind of space.

# A function from `eps` to a level: its `elements`, a matrix with a row for each; their
# `log_weights`, which sum to the evidence; the sieve's `log_size`; and any `sampling` and `se`.
build_level_evaluator <- function(space, observations, power, control, call) {
  UseMethod("build_level_evaluator")
}

# A posterior whose draws are such `elements`.
build_element_posterior <- function(space, elements, domain, threads, call) {
  UseMethod("build_element_posterior")
}

# A function of `eps` and `is_fine`, which says whether `eps` is below the posterior's resolution.
# It returns whether that level of a hierarchy is too large to evaluate.
build_level_size_check <- function(space, call) {
  UseMethod("build_level_size_check")
}

#' @export
build_level_size_check.default <- function(space, call) {
  function(eps, is_fine) FALSE
}

# A list of any level that represents all those that are too large.
build_limit_levels <- function(space, observations, power, control, call) {
  UseMethod("build_limit_levels")
}

new_enumerated_level <- function(elements, log_likelihoods) {
  log_size <- log(nrow(elements))
  log_weights <- replace(log_likelihoods, is.na(log_likelihoods), -Inf) - log_size
  list(elements = elements, log_weights = log_weights, log_size = log_size)
}

#' @export
build_level_evaluator.bayesieve_parameter_space <- function(space, observations, power, control,
                                                            call) {
  family <- space$family
  check_family_fits(family, observations, call)
  geometry <- build_geometry(space, call)
  terms <- build_family_terms(family, observations)
  function(eps) {
    theta <- build_parameter_net(space, geometry, eps, call)
    values <- if (power > 0) screen_log_likelihoods(family, theta, terms, power, control$threads)
    new_enumerated_level(theta, values %||% double(nrow(theta)))
  }
}

#' @export
build_element_posterior.bayesieve_parameter_space <- function(space, elements, domain, threads,
                                                              call) {
  new_parametric_posterior(space$family, elements, domain)
}

# A net that is finer than the posterior gives the same result as its limit, so its limit is lower.
#' @export
build_level_size_check.bayesieve_parameter_space <- function(space, call) {
  geometry <- build_geometry(space, call)
  function(eps, is_fine) {
    max_size <- min(get_max_net_size(geometry), if (is_fine) 5000 else 5e4)
    build_size_estimator(geometry, eps, call)(eps) > max_size
  }
}

# Jeffreys' prior is the limit of the uniform distributions on ever finer nets.
#' @export
build_limit_levels.bayesieve_parameter_space <- function(space, observations, power, control,
                                                         call) {
  prior <- jeffreys_prior(space)
  posterior <- fit_posterior(prior, observations, power, control, call)
  draw_count <- get_draw_count(posterior)
  weighted <- get_weighted_parameters(posterior) %||%
    list(theta = get_posterior_parameters(posterior), weights = rep(1 / draw_count, draw_count))
  evidence <- integrate_posterior(posterior, prior, observations, power, 0.05, control$threads)
  list(list(
    elements = weighted$theta, log_weights = log(weighted$weights) + evidence$value, log_size = Inf,
    se = evidence$se, is_limit = TRUE
  ))
}

# A prior's net must be the same on every machine, so its search has a branch limit and no timeout.
max_prior_branch_count <- 2e5

#' @export
build_level_evaluator.bayesieve_finite_space <- function(space, observations, power, control,
                                                         call) {
  if (restricts_domain(get_support(observations$domain), space$domain)) {
    raise_error(
      "{.arg support} is narrower than that of the space's densities. Give it as
       {.arg truncation}.",
      call
    )
  }
  index <- cbind(seq_along(space$labels))
  elements <- build_element_posterior(space, index, space$domain, control$threads, call)
  evaluate <- as_evaluator(elements)
  log_likelihoods <- if (power > 0) {
    power * compute_unbinned_log_likelihood(evaluate, observations)
  } else {
    double(length(index))
  }
  function(eps) {
    index <- find_max_dispersed_set(space$distances, eps, Inf, max_prior_branch_count)$indices
    level <- new_enumerated_level(cbind(member = index), log_likelihoods[index])
    c(level, is_complete = eps <= min(space$distances[space$distances > 1e-9], Inf))
  }
}

#' @export
build_element_posterior.bayesieve_finite_space <- function(space, elements, domain, threads, call) {
  densities <- space$densities[elements[, 1]]
  is_integer <- is_integer_domain(space$domain)
  has_all_functions <- all(vapply(densities, has_cdf_and_quantile, TRUE))
  if (is_integer && !has_all_functions) {
    raise_error(
      "Each discrete density needs its {.code p} and {.code q}, as from {.fn family_member}.", call
    )
  }
  draws <- lapply(densities, `[`, c("d", "domain", if (has_all_functions) c("p", "q")))
  posterior <- build_function_posterior(draws, space$domain, "A density of the space", call)
  has_common_support <- length(unique(lapply(densities, `[[`, "domain"))) == 1
  if (has_all_functions) posterior$is_smooth <- !is_integer && has_common_support
  posterior$domain <- domain
  posterior
}

# The posterior on a sieve of the smooth class: an exact sum if the sieve can be enumerated, and
# sampled otherwise.

#' @export
build_level_evaluator.bayesieve_smooth_space <- function(space, observations, power, control,
                                                         call) {
  if (!all(is.finite(get_support(observations$domain)))) {
    raise_error("The smooth class needs a bounded {.arg support}.", call)
  }
  centre <- new_uniform_centre(observations$domain)
  compress <- function(x, weight) match_bin_moments(cpp_aggregate_ties(x, weight, 1))
  data <- build_series_data(centre, observations, power, compress)
  log_constant <- power * compute_unbinned_log_likelihood(as_evaluator(centre), observations)
  function(eps) {
    sieve <- require_smooth_sieve(space, eps, call)
    model <- build_sieve_model(sieve, data)
    level <- if (is_enumerable(sieve)) {
      points <- enumerate_sieve(sieve)
      new_enumerated_level(
        points,
        cpp_compute_sieve_log_likelihood(model, points, control$threads, use_portable_routines())
      )
    } else {
      sample_sieve_level(model, control)
    }
    level$elements <- compute_sqrt_coefficients(sieve, level$elements)
    level$log_weights <- level$log_weights + model$log_constant + log_constant
    level
  }
}

#' @export
build_element_posterior.bayesieve_smooth_space <- function(space, elements, domain, threads, call) {
  sampling <- list(draw_count = nrow(elements))
  new_centred_posterior(
    "squared_series", elements, sampling, new_uniform_centre(domain), threads,
    is_averaged = FALSE
  )
}

#' @export
build_level_size_check.bayesieve_smooth_space <- function(space, call) {
  function(eps, is_fine) is.null(build_smooth_sieve(space, eps))
}

#' @export
build_limit_levels.bayesieve_smooth_space <- function(space, observations, power, control, call) {
  cli::cli_warn(c(
    "Finer levels would need more than {max_term_count} terms, and may matter.",
    i = "The last level represents them. A smoother class needs fewer terms."
  ), call = call)
  list()
}

build_sieve_model <- function(sieve, data) {
  # C++ needs at least one row, so a point with no weight is appended.
  build_design <- function(x) {
    list(offset = c(0 * x, 0), basis = evaluate_legendre_basis(c(x, 0.5), sieve$terms))
  }
  # Every element integrates to one, so the whole unit interval contributes nothing.
  intervals <- vec_slice(data$intervals, data$intervals$lower > 0 | data$intervals$upper < 1)
  rule <- build_series_rule(build_basis_edges(sieve$terms, TRUE), intervals)
  if (nrow(intervals) == 0) rule[c("x", "weight")] <- list(double(), double())
  c(sieve, list(
    points = build_design(data$points$value), weights = data$points$weight,
    nodes = build_design(rule$x), node_weights = rule$weight,
    node_ranges = vec_slice(build_node_ranges(intervals, rule, 0), seq_len(nrow(intervals))),
    tempered_replica_count = count_tempered_replicas(sieve, data$total_weight),
    total_weight = sum(data$points$weight, intervals$coefficient),
    monitored_points = build_design(data$monitored_points),
    log_constant = -compute_uniform_log_likelihood(intervals)
  ))
}

# Zeros of the density separate the modes of a small sample, and a coarse sieve has a mode at each
# of its points. The most tempered replica must cross both kinds of barrier.
count_tempered_replicas <- function(sieve, total_weight) {
  barrier <- max(if (total_weight < 500) total_weight / 4, total_weight * sieve$step^2)
  min(floor(log1p(barrier) + 0.5), 8)
}

sample_sieve_level <- function(model, control) {
  chains <- specify_chains(
    cpp_create_sieve_chains, model, use_portable_routines(),
    control = control
  )
  sampler <- build_native_sampler(chains, control, 150, allow_constant = TRUE)
  result <- run_until_converged(sampler, control)
  points <- matrix(result$draws$values, ncol = model$terms, byrow = TRUE)
  proposal <- fit_sieve_proposal(model, points)
  sample_log_weights <- function(count) {
    cpp_sample_sieve_log_weights(
      model, proposal, count, sample_seeds(), control$threads, use_portable_routines()
    )
  }
  evidence <- estimate_log_integral(sample_log_weights, 0.05, 2000, 5e4)
  list(
    elements = points, log_weights = rep(evidence$value - log(nrow(points)), nrow(points)),
    log_size = model$log_size, sampling = result$sampling, se = evidence$se
  )
}

# See src/smooth/proposal.h. A block that the data hardly inform is drawn mostly from its prior, and
# a weak dependence is dropped as noise.
fit_sieve_proposal <- function(model, points) {
  moments <- stats::cov.wt(points, method = "ML")
  factor <- chol(moments$cov + diag(0.04, model$terms))
  is_weak <- abs(factor) < 0.15 * rep(diag(factor), each = model$terms)
  sds <- sqrt(diag(factor)^2 + colSums((is_weak * factor)^2))
  factor[is_weak] <- 0
  diag(factor) <- sds
  block <- rep(seq_along(model$block_sizes), model$block_sizes)
  entropies <- sum_by_group(pmax(log(sds) + 1.45, 0), block)
  list(
    means = moments$center, cholesky_factor = factor,
    uniform_probabilities = ifelse(entropies > cpp_compute_block_log_counts(model) - 1, 0.9, 0.03)
  )
}
