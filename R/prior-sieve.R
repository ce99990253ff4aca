#' Priors that are uniform on sieves
#'
#' The first and third methods of Ghosal, Ghosh and Ramamoorthi (1997). `sieve_prior()` is uniform
#' on one [epsilon_net()]. `hierarchical_prior()` picks a level \eqn{j} with probability
#' \eqn{\lambda_j}, and is then uniform on the net at \eqn{\epsilon_j}. Their second method is the
#' limit as `eps` decreases, which for a parameter space is [jeffreys_prior()].
#'
#' With `eps` left out, `sieve_prior()` solves \eqn{\log D(\epsilon) = n \epsilon^2}, where \eqn{D}
#' is an estimate of the net's size. That net is coarser than the posterior is wide, so nearly all
#' of the mass may fall on one element of the net. Its band then has no width, and says nothing of
#' the error. For intervals use the hierarchical prior.
#'
#' The hierarchical defaults satisfy Remark 8.4.1, as [check_consistency()] shows. Levels are added
#' until the remaining ones cannot hold 0.1% of the posterior, or until the net is finer than the
#' posterior, so that further ones would repeat it. The last level then takes the prior mass of all
#' the rest. If a net of a parameter space would first exceed 5e4 points, or 5000 once it is that
#' fine, Jeffreys' prior represents the remaining levels, and has `eps` 0 in the `levels` that
#' `summary()` gives.
#'
#' On the smooth class a coarse level has fewer terms, and often keeps most of the posterior even
#' under the hierarchy. The band can then be too narrow. Start `eps` lower to avoid that.
#'
#' On a sieve that can be enumerated the posterior is an exact sum. A net of over 1000 elements is
#' first screened on a subsample, and those whose posterior probability appears to be below
#' \eqn{e^{-40}} are skipped. On a large sieve of the smooth class the posterior is sampled, from
#' the mode at which \eqn{g} is positive. Its evidence is found by importance sampling, whose
#' standard error [log_evidence()] gives.
#'
#' @inheritParams packing_number
#' @param eps For `sieve_prior()`, a positive number or `NULL`. For `hierarchical_prior()`,
#'   decreasing distances: a function of the level, such as a [geometric_sequence()], or a finite
#'   vector.
#' @param lambda The levels' weights, likewise. They are scaled to sum to one.
#' @returns A prior for [bayes_density()], whose default power is 1.
#' @inherit random_histogram references
#' @examples
#' space <- parameter_space("norm", mean = c(20, 50), sd = c(5, 25))
#' bayes_density(precip, sieve_prior(space))
#' summary(bayes_density(precip, hierarchical_prior(space)))
#' @export
sieve_prior <- function(space, eps = NULL) {
  check_positive(eps, allow_null = TRUE)
  new_sieve_prior("sieve_prior", "Uniform on a sieve of", space, list(eps = eps), environment())
}

#' @rdname sieve_prior
#' @export
hierarchical_prior <- function(space, eps = geometric_sequence(1, 0.5),
                               lambda = polynomial_sequence(1, -2)) {
  call <- environment()
  prior <- new_sieve_prior("hierarchical_prior", "Hierarchy of sieves of", space, list(), call)
  finite_lengths <- lengths(Filter(is.numeric, list(eps, lambda)))
  level_count <- if (length(finite_lengths) > 0) max(finite_lengths) else Inf
  levels <- seq_len(min(level_count, max_level_count))
  distances <- evaluate_sequence(eps, levels, "eps", call)
  if (is.unsorted(-distances, strictly = TRUE)) {
    raise_error("{.arg eps} must decrease from each level to the next.")
  }
  total <- if (is.finite(level_count)) {
    sum(evaluate_sequence(lambda, seq_len(level_count), "lambda", call))
  } else {
    sum_sequence(lambda, "lambda", call)
  }
  probabilities <- evaluate_sequence(lambda, levels, "lambda", call) / total
  prior[c("eps", "lambda", "level_count")] <- list(eps, lambda, level_count)
  prior$levels <- data.frame(level = levels, eps = distances, prior = probabilities)
  prior
}

max_level_count <- 200

new_sieve_prior <- function(class, label, space, arguments, call) {
  check_space(space, call = call)
  if (inherits(space, "bayesieve_finite_space")) check_has_densities(space, call)
  if (inherits(space, "bayesieve_parameter_space")) build_geometry(space, call)
  new_prior(
    class, paste(label, format(space)), arguments,
    default_power = 1, domain = get_space_domain(space), capabilities = all_capabilities,
    space = space
  )
}

#' @export
fit_posterior.bayesieve_sieve_prior <- function(prior, observations, power, control, call) {
  space <- prior$space
  eps <- prior$arguments$eps %||% solve_entropy_equation(space, observations$total_weight, call)
  level <- build_level_evaluator(space, observations, power, control, call)(eps)
  posterior <- combine_levels(space, list(level), 1, observations, control, call)
  size <- format_log_size(level$log_size)
  posterior$eps <- eps
  posterior$description$headline <- c(
    Sieve = sprintf("%s members, at eps = %s", size, format_number(eps))
  )
  posterior
}

format_log_size <- function(log_size) {
  if (log_size < 20) {
    format_number(round(exp(log_size)), 9)
  } else {
    sprintf("10^%.1f", log_size / log(10))
  }
}

# The eps at which log D(eps) = n eps^2.
solve_entropy_equation <- function(space, total_weight, call) {
  if (total_weight == 0) {
    raise_error(
      c("With no data there is no sample size to set {.arg eps}.", i = "Give {.arg eps}."), call
    )
  }
  estimate_log_size <- build_log_size_estimator(space, 1 / sqrt(total_weight), call)
  # The lower limit gives a space of one point a root.
  compute_residual <- function(log_eps) {
    total_weight * exp(2 * log_eps) - max(estimate_log_size(exp(log_eps)), 1e-9)
  }
  exp(stats::uniroot(compute_residual, c(-30, 1), extendInt = "upX", tol = 1e-4)$root)
}

#' @export
fit_posterior.bayesieve_hierarchical_prior <- function(prior, observations, power, control, call) {
  levels <- evaluate_levels(prior, observations, power, control, call)
  table <- prior$levels[seq_along(levels), ]
  last <- length(levels)
  if (!isTRUE(levels[[last]]$is_remainder_negligible)) {
    table$prior[last] <- 1 - sum(table$prior[-last])
  }
  if (isTRUE(levels[[last]]$is_limit)) table$eps[last] <- 0
  levels <- converge_levels(levels, table, prior$space, observations, power, control, call)
  table$log_size <- vapply(levels, `[[`, 0, "log_size")
  posterior <- combine_levels(prior$space, levels, table$prior, observations, control, call)
  table$probability <- posterior$level_probabilities
  posterior$description$tables <- list(levels = table)
  posterior
}

# The posterior on the elements of all `levels`, which have these prior probabilities.
combine_levels <- function(space, levels, priors, observations, control, call) {
  log_weights <- Map(function(level, prior) level$log_weights + log(prior), levels, priors)
  level_index <- rep(seq_along(levels), lengths(log_weights))
  log_weights <- unlist(log_weights)
  log_evidence <- compute_log_sum_exp(log_weights)
  if (!is.finite(log_evidence)) {
    raise_error(c(
      "No member of the sieve could have produced {.arg x}.",
      i = "Widen the space, or check the data."
    ), call)
  }
  weights <- exp(log_weights - log_evidence)
  probabilities <- sum_by_group(weights, level_index)
  retained <- which(weights > 1e-12 / length(weights))
  weights <- prop.table(weights[retained])
  coordinates <- stack_matrices(lapply(levels, `[[`, "elements"))[retained, , drop = FALSE]
  elements <- build_element_posterior(
    space, coordinates, observations$domain, control$threads, call
  )
  # The coefficients of a smooth density are too many to report.
  is_reported <- !inherits(space, "bayesieve_smooth_space")
  sample <- sample_elements(weights, levels, probabilities, control)
  evidence_se <- sqrt(sum((probabilities * get_level_errors(levels))^2))
  new_posterior(
    "enumerated", sample$draws, sample$sampling, observations$domain,
    elements = elements, weights = weights, level_probabilities = probabilities,
    element_parameters = if (is_reported) coordinates else matrix(0, length(retained), 0),
    evidence = list(value = log_evidence, se = evidence_se),
    discontinuities = elements$discontinuities, is_smooth = elements$is_smooth
  )
}

# Binds matrices by row, padding the narrower ones with zeros.
stack_matrices <- function(matrices) {
  widest <- matrices[[which.max(vapply(matrices, ncol, 0))]]
  padded <- lapply(matrices, \(part) cbind(part, matrix(0, nrow(part), ncol(widest) - ncol(part))))
  structure(do.call(rbind, padded), dimnames = list(NULL, colnames(widest)))
}

sample_elements <- function(weights, levels, level_probabilities, control) {
  runs <- Filter(Negate(is.null), lapply(levels[level_probabilities > 0.01], `[[`, "sampling"))
  if (length(levels) == 1 && length(runs) == 1) {
    return(list(draws = seq_along(weights), sampling = runs[[1]]))
  }
  sampling <- new_independent_sampling(control)
  draw_count <- sampling$draw_count
  if (length(runs) == 0) {
    draws <- sample.int(length(weights), draw_count, TRUE, weights)
    return(list(draws = draws, sampling = sampling))
  }
  # The diagnostics are the worst among the sampled levels.
  get_values <- function(name) vapply(runs, `[[`, 0, name)
  list(draws = resample_indices(log(weights), draw_count), sampling = list(
    type = "mcmc", chain_count = control$chains, draw_count = draw_count,
    thin = max(get_values("thin")), ess = min(get_values("ess"), draw_count),
    rhat = max(get_values("rhat"))
  ))
}

#' @export
compute_log_evidence.bayesieve_enumerated <- function(posterior, prior, observations, power, se,
                                                      threads) {
  evidence <- posterior$evidence
  if (inherits(posterior$elements, "bayesieve_parametric")) {
    best <- select_draws(posterior$elements, which.max(posterior$weights))
    evidence$value <- evidence$value + power * compute_reduction_constant(best, observations)
  }
  evidence
}

# How many levels of a hierarchy are evaluated, and what represents the rest.

evaluate_levels <- function(prior, observations, power, control, call) {
  space <- prior$space
  pilot_control <- build_pilot_control(control)
  evaluate_level <- build_level_evaluator(space, observations, power, pilot_control, call)
  plan <- prior$levels
  if (is.finite(prior$level_count)) {
    return(lapply(plan$eps, evaluate_level))
  }
  is_too_large <- build_level_size_check(space, call)
  # The posterior sd, in Hellinger distance, is about half of this.
  resolution <- 1 / sqrt(power * observations$total_weight + 100)
  levels <- list()
  for (j in plan$level) {
    if (j > 1 && is_too_large(plan$eps[j], plan$eps[j] <= resolution)) {
      return(c(levels, build_limit_levels(space, observations, power, control, call)))
    }
    levels[[j]] <- evaluate_level(plan$eps[j])
    is_negligible <- is_remainder_negligible(levels, plan, resolution)
    levels[[j]]$is_remainder_negligible <- is_negligible
    if (is_negligible || is_evidence_stable(levels, plan$eps[j] / resolution)) break
  }
  levels
}

# A fixed number of draws turns off the convergence loop.
build_pilot_control <- function(control) {
  control$draws <- control$draws %||% default_draw_count
  control
}

# A sampled level is run to convergence only if it may have some posterior probability. Each such
# run can change which levels those are.
converge_levels <- function(levels, table, space, observations, power, control, call) {
  is_pending <- vapply(levels, function(level) {
    !is.null(level[["sampling"]]) && !is_converged(level$sampling)
  }, TRUE)
  repeat {
    j <- which(is_pending & is_level_relevant(levels, table, 0.003) & is.null(control$draws))[1]
    if (is.na(j)) break
    levels[[j]] <- build_level_evaluator(space, observations, power, control, call)(table$eps[j])
    is_pending[j] <- FALSE
  }
  error <- max(get_level_errors(levels)[is_level_relevant(levels, table, 0.05)], 0)
  if (error > 0.3 && length(levels) > 1) {
    cli::cli_warn(c(
      "The levels' probabilities are imprecise: a log evidence has an error of {signif(error, 2)}.",
      i = "Run the chains for longer, with a larger {.arg thin} in {.fn sampler_control}."
    ), call = call, class = "bayesieve_unconverged")
  }
  levels
}

is_level_relevant <- function(levels, table, min_probability) {
  log_weights <- compute_level_evidences(levels) + log(table$prior)
  log_weights + 5 * get_level_errors(levels) >
    compute_log_sum_exp(log_weights) + log(min_probability)
}

get_level_errors <- function(levels) {
  vapply(levels, function(level) level[["se"]] %||% 0, 0)
}

compute_level_evidences <- function(levels) {
  vapply(levels, function(level) compute_log_sum_exp(level$log_weights), 0)
}

# Only a finite space reports whether its net is complete. Until it is, close elements may still add
# mass.
is_evidence_stable <- function(levels, relative_eps) {
  last <- levels[[length(levels)]]
  change <- abs(diff(utils::tail(compute_level_evidences(levels), 2)))
  is_unchanged <- isTRUE(change < 0.1 + 3 * (last[["se"]] %||% 0))
  last$is_complete %||% (relative_eps <= if (is_unchanged) 1 else 0.25)
}

# No finer level can exceed the largest likelihood by more than the spacing of this net allows.
is_remainder_negligible <- function(levels, plan, resolution) {
  last <- length(levels)
  priors <- plan$prior[seq_len(last)]
  log_remainder <- log1p(-min(sum(priors), 1)) + max(levels[[last]]$log_weights) +
    levels[[last]]$log_size + 4 * (plan$eps[last] / resolution)^2
  log_evidence <- compute_log_sum_exp(compute_level_evidences(levels) + log(priors))
  isTRUE(log_remainder < log_evidence + log(1e-3))
}
