# Chooses the centre of a prior on the unit interval. draws-centred.R defines a centre.

# Returns the user's `centre` as a distribution, or NULL. A name is looked up in `env`.
parse_centre <- function(centre, call = caller_env(), env = caller_env(2)) {
  if (is.null(centre)) {
    return(NULL)
  }
  if (rlang::is_string(centre)) {
    functions <- find_distribution_functions(centre, env)
    check_requirement(
      !is.null(functions$d), centre, "a continuous distribution, or a name such as \"norm\"",
      "centre", call
    )
    centre <- functions
  }
  if (is.list(centre) && is.function(centre[["q"]]) && is.null(centre[["support"]])) {
    centre$support <- call_vectorised(centre$q, 0:1, "`centre`", call)
  }
  distribution <- parse_distribution(centre, "`centre`", call)
  if (inherits(centre, "bayesieve_fit") || is_integer_domain(distribution$domain)) {
    raise_error(c(
      "{.arg centre} must be a continuous distribution.",
      i = "Give a density function, a list of the functions {.code d}, {.code p} and {.code q}, or a
           name such as {.val norm}."
    ), call)
  }
  distribution
}

new_centred_prior <- function(class, label, arguments, capabilities, ...) {
  domain <- arguments$centre$domain %||% new_domain()
  new_prior(class, label, arguments, domain = domain, capabilities = capabilities, ...)
}

# The `given` centre if there is one. Otherwise the uniform, if the support is bounded and either
# `prefers_uniform` or the data have no scale. Otherwise `fit_centre(terms, observations, threads)`.
resolve_centre <- function(given, prefers_uniform, observations, threads, call,
                           fit_centre = fit_normal_centre,
                           hint = "Give a {.arg centre}, or a bounded {.arg support}.") {
  if (!is.null(given)) {
    return(build_given_centre(given, observations, call))
  }
  domain <- observations$domain
  delayedAssign("terms", build_likelihood_terms(observations))
  if (all(is.finite(get_support(domain))) && (prefers_uniform || !has_scale(terms$observed))) {
    return(new_uniform_centre(domain))
  }
  check_has_scale(terms$observed, observations, hint, call)
  fit_centre(terms, observations, threads)
}

# On a narrower support than its own, a centre is truncated and normalised.
build_given_centre <- function(given, observations, call, name = "`centre`", normalise = FALSE) {
  support <- get_support(observations$domain)
  given_support <- get_support(given$domain)
  if (restricts_domain(given_support, observations$domain)) {
    raise_error(c(
      "{.arg support} extends beyond that of {name}, {format_range(given_support)}.",
      i = "Omit {.arg support}, or choose a wider centre."
    ), call)
  }
  is_truncated <- any(support != given_support)
  values <- subsample_rows(observations$points$value, 1000)
  names <- if (normalise || is_truncated) "d" else c("d", "p", "q")
  centre <- build_function_posterior(
    list(given[intersect(names, names(given))]), observations$domain, name, call,
    normalise || is_truncated, values
  )
  # The density must integrate to one over `support`, or else over its own.
  if (!normalise && (is.null(centre$table) || abs(centre$log_integral) > normalisation_tolerance)) {
    log_density <- \(x) call_log_density(given$d, x, name, call)
    check_normalised_density(log_density, given$domain, name, call, subsample_rows(values, 20))
  }
  impossible <- values[evaluate_draws(centre, values, "log_density") == -Inf & !values %in% support]
  if (length(impossible) > 0 && !is_rounded(observations)) {
    raise_error(
      "{name} has no density at {format_number(impossible[1], 7)}, which is in {.arg x}.", call
    )
  }
  centre$label <- "as given"
  centre
}

# A normal under the best transform. There are several only for clusters so far apart that the prior
# could not resolve them, and then one wide normal gives the gaps some mass.
fit_normal_centre <- function(terms, observations, threads, skew_shape_count = 1) {
  intervals <- terms$observed
  support <- get_support(observations$domain)
  limits <- observations$truncation_limits
  min_improvement <- 0.6
  truncation <- get_row_truncation(terms, limits)
  transform <- choose_transform(
    intervals, support, limits, threads, min_improvement, truncation, skew_shape_count
  )
  pilot <- fit_pilots(list(transform), intervals, limits, 1, min_improvement, truncation)[[1]]
  components <- matrix(pilot$components, 3)
  label <- if (ncol(components) == 1) "a normal" else paste(ncol(components), "normals")
  if (ncol(components) > 1) {
    midpoint <- mean(range(components[2, ]))
    # A wider one would dominate the tails, and under a logarithm the moments.
    sd <- max(abs(components[2, ] - midpoint), components[3, ])
    components <- cbind(components, c(1 / sum(intervals$weight, 1), midpoint, sd))
  }
  image <- apply_transform(transform, support)
  masses <- stats::pnorm(image[2], components[2, ], components[3, ]) -
    stats::pnorm(image[1], components[2, ], components[3, ])
  components[1, ] <- components[1, ] / sum(components[1, ] * masses)
  centre <- new_mixture_posterior(
    pack_mixture_draw(components), list(draw_count = 1), transform, threads,
    label = paste(label, "fitted on", describe_transform(transform))
  )
  if (!all(is.finite(support))) {
    return(centre)
  }
  uniform <- new_uniform_centre(observations$domain)
  log_ratio <- compute_log_likelihood(as_evaluator(centre), terms) -
    compute_log_likelihood(as_evaluator(uniform), terms)
  if (log_ratio > 2 + log(sum(intervals$weight, 1))) centre else uniform
}

# Uniform over the range of the data without its outliers, extended to a nearby bound.
fit_uniform_centre <- function(terms, observations, threads) {
  intervals <- terms$observed
  support <- get_support(observations$domain)
  fences <- compute_outlier_fences(intervals, observations)
  is_inlier <- intervals$upper >= fences[1] & intervals$lower <= fences[2]
  endpoints <- c(intervals$lower[is_inlier], intervals$upper[is_inlier])
  range <- range(endpoints, finite = TRUE)
  total_weight <- sum(intervals$weight)
  range <- range + c(-0.5, 0.5) * diff(range) / (total_weight + 1)
  range <- ifelse(c(1, -1) * (range - support) < 0.25 * diff(range), support, range)
  midpoints <- compute_midpoints(intervals)
  distances <- list(range[1] - midpoints, midpoints - range[2])
  masses <- vapply(distances, function(distance) sum(intervals$weight[distance > 0], 0.5), 0)
  masses <- masses / (total_weight + 2) * (range != support)
  masses <- add_unobserved_tail_masses(masses, range, terms, observations, threads)
  height <- (1 - sum(masses)) / diff(range)
  tails <- lapply(1:2, function(side) {
    is_beyond <- distances[[side]] > 0
    tail <- fit_lomax_tail(
      distances[[side]][is_beyond], intervals$weight[is_beyond], masses[side] / height
    )
    c(tail, mass = masses[side], length = abs(support[side] - range[side]))
  })
  label <- paste("uniform from", format_range(signif(range, 5), observations$frame$unit))
  new_uniform_centre(observations$domain, range, tails, label)
}

# Censored intervals that extend to a limit are ignored if they have most of the weight. Otherwise a
# common censoring time would make outliers of the observed values.
compute_outlier_fences <- function(intervals, observations) {
  limits <- observations$truncation_limits
  is_censored <- nrow(observations$intervals) > 0
  is_open <- is_censored & (intervals$lower == limits[1] | intervals$upper == limits[2])
  open_weight <- sum(intervals$weight[is_open])
  closed <- vec_slice(intervals, !is_open)
  if (open_weight > 0.5 * sum(intervals$weight) && has_scale(closed)) intervals <- closed
  quantiles <- estimate_quantiles(intervals, c(0.1, 0.9))
  quantiles + c(-2, 2) * max(diff(quantiles), estimate_location_scale(intervals)$scale)
}

# Where censoring or truncation hides a tail beyond `range`, its mass is taken from a normal centre.
add_unobserved_tail_masses <- function(masses, range, terms, observations, threads) {
  support <- get_support(observations$domain)
  censored <- observations$intervals
  is_hidden <- observations$truncation_limits != support |
    c(any(censored$lower == support[1]), any(censored$upper == support[2]))
  if (!any(is_hidden & range != support)) {
    return(masses)
  }
  normal <- fit_normal_centre(terms, observations, threads)
  tails <- c(
    evaluate_posterior(normal, range[1], "cdf"), evaluate_posterior(normal, range[2], "survival")
  )
  masses <- pmax(masses, tails * is_hidden)
  # At least a twentieth of the bins cover the range of the data.
  masses * min(0.95 / sum(masses), 1)
}

# The Lomax distribution whose density at zero is 1 / `width`. With no data its tail is light.
fit_lomax_tail <- function(distances, weights, width) {
  compute_loss <- function(log_index) {
    index <- exp(log_index)
    sum(weights * (index + 1) * log1p(distances / (index * width))) + 1 / index
  }
  index <- exp(stats::optimize(compute_loss, log(c(0.1, 20)))$minimum)
  list(index = index, scale = index * width)
}

# The log Bayes factor of the prior against its centre, as a `value` and its `se`.
compute_log_bayes_factor <- function(posterior, power, se, threads) {
  UseMethod("compute_log_bayes_factor")
}

#' @export
compute_log_bayes_factor.bayesieve_piecewise <- function(posterior, power, se, threads) {
  value <- posterior$log_bayes_factor %||% raise_error(c(
    "A tree or histogram has no evidence for censored, grouped or truncated data.",
    i = "Compare such fits with {.fn loo::loo}, or use {.fn dirichlet_mixture}."
  ), NULL)
  list(value = value, se = 0)
}

#' @export
compute_log_evidence.bayesieve_centred <- function(posterior, prior, observations, power, se,
                                                   threads) {
  evidence <- compute_log_bayes_factor(posterior, power, se, threads)
  evidence$value <- evidence$value +
    power * compute_unbinned_log_likelihood(as_evaluator(posterior$centre), observations)
  evidence
}

# A step function needs finer bins than a smooth density does.
step_bin_fraction <- 1 / 512

# The data of a tree or a histogram: sorted, disjoint intervals on the unit interval, each with its
# tempered weight distributed uniformly over it. That keeps the closed forms for rounded values.
# `intervals` may overlap, contain points and be in any order.
distribute_bin_weights <- function(centre, intervals, power) {
  lower <- map_to_unit(centre, intervals$lower)
  upper <- if (has_intervals(intervals)) map_to_unit(centre, intervals$upper) else lower
  bins <- new_intervals(lower, upper, intervals$weight)
  if (has_overlaps(intervals)) bins <- split_overlaps(bins)
  lower <- cummax(bins$lower)
  list(
    lower = lower, upper = pmax(bins$upper, lower),
    cumulative_weight = c(0, cumsum(power * bins$weight))
  )
}

# The same distribution of weight, over the points and the intervals between consecutive endpoints.
split_overlaps <- function(intervals) {
  is_point <- intervals$upper <= intervals$lower
  points <- new_intervals(intervals$lower[is_point], weight = intervals$weight[is_point])
  spans <- vec_slice(intervals, !is_point)
  edges <- sort(unique(c(intervals$lower, spans$upper)))
  weight <- cpp_distribute_weights(spans, edges)
  index <- which(weight > 0)
  pieces <- new_intervals(edges[index], edges[index + 1], weight[index])
  aggregate_intervals(vec_rbind(points, pieces))
}
