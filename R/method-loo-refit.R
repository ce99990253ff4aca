# Importance sampling reweights the distributions that a posterior holds. It cannot find those that
# only the removed row excludes, such as a uniform whose upper limit is below the largest value.

can_refit_rows <- function(fit) {
  has_own_support <- !is.null(fit$prior[["space"]]) ||
    inherits(fit$prior, "bayesieve_simulated_prior")
  has_own_support && fit$power > 0
}

# The distinct rows that may exclude distributions which fit all the other rows.
find_excluding_rows <- function(fit, terms, is_enumerated) {
  rows <- terms$scored
  extremes <- c(which.min(rows$upper), which.max(rows$lower))
  # An enumerated posterior also omits its improbable members.
  is_exact_sum <- is_enumerated && fit$posterior$sampling$type == "independent"
  if (!is_exact_sum) extremes <- extremes[has_moving_bounds(fit, rows)]
  if (inherits(fit$prior[["space"]], "bayesieve_finite_space")) {
    extremes <- c(extremes, find_least_likely_rows(fit, terms))
  }
  intersect(extremes, which(terms$is_whole))
}

# For the lower and the upper side, whether the support of some draw ends near the data.
has_moving_bounds <- function(fit, rows) {
  extremes <- c(min(rows$upper), max(rows$lower))
  support <- get_support(fit$domain)
  offsets <- diff(approximate_quantiles(fit, c(0.01, 0.99))) * 2^(-6:0 * 2)
  if (is_integer_domain(fit$domain)) offsets <- ceiling(offsets)
  vapply(1:2, function(side) {
    x <- extremes[side] + c(-1, 1)[side] * offsets
    x <- x[is.finite(x) & x > support[1] & x < support[2]]
    any(evaluate_posterior(fit$posterior, x, "log_density") == -Inf, na.rm = TRUE)
  }, TRUE)
}

# The members of a finite space may have any shape, so each can be excluded by another row.
find_least_likely_rows <- function(fit, terms) {
  space <- fit$prior$space
  members <- build_element_posterior(space, cbind(seq_along(space$labels)), fit$domain, 1, NULL)
  index <- which(terms$scored$first_atom > terms$scored$last_atom)
  rows <- vec_slice(terms$scored, index)
  values <- sweep(compute_term_log_likelihoods(as_evaluator(members), rows), 2, rows$log_width)
  index[max.col(-pmax(values, -1e300), "first")]
}

# The unnormalised evidence of all rows, and then that without each distinct row at `indices`.
compute_refit_evidences <- function(fit, terms, indices, observations) {
  if (length(indices) == 0) {
    return(list())
  }
  refits <- lapply(indices, \(index) list_refit_arguments(fit, terms, index, observations))
  map_tasks(c(list(NULL), refits), compute_refit_evidence, fit, user_objects = list(fit$prior))
}

# The ratio of the evidence of all rows to that of the `others` is the mean of the removed
# likelihood under their posterior. Returns its log, as a `value` and its `se`, or NULL.
divide_evidences <- function(whole, others) {
  if (!is.null(whole) && !is.null(others)) {
    list(value = whole$value - others$value, se = sqrt(whole$se^2 + others$se^2))
  }
}

list_refit_arguments <- function(fit, terms, index, observations) {
  frame <- observations$frame
  weights <- double(length(parse_input_rows(fit)$lower))
  weights[frame$row_id] <- get_row_weights(frame)
  first <- terms$first[index]
  if (terms$is_whole[index]) {
    row_index <- compute_row_index(observations)
    weights[frame$row_id[row_index == row_index[first]]] <- 0
  } else {
    weights[frame$row_id[first]] <- weights[frame$row_id[first]] - 1
  }
  arguments <- fit$arguments
  arguments[c("weights", "weight_type")] <- list(weights, "frequency")
  if (inherits(fit$prior, "bayesieve_sieve_prior")) {
    arguments$prior$arguments$eps <- get_sieve_eps(fit$posterior)
  }
  arguments
}

# `arguments` are NULL for `fit` itself. The result is NULL if their rows cannot be fitted.
compute_refit_evidence <- function(arguments, fit) {
  withr::local_seed(1 + !is.null(arguments))
  tryCatch(bayesieve_error = function(error) NULL, {
    if (!is.null(arguments)) {
      frame <- build_frame_on_domain(arguments, fit$domain, NULL)
      distinct <- aggregate_frame(frame, get_thread_count(fit))
      others <- build_observations(frame, distinct, fit$preprocessing)
      fit <- sample_fit(fit$name, arguments, fit$power, fit$preprocessing, others, NULL)
    }
    compute_unnormalised_evidence(fit)
  })
}

get_sieve_eps <- function(posterior) {
  posterior[["eps"]] %||% get_sieve_eps(posterior$draws)
}

# The prior's normalising constant cancels from a ratio, and may be infinite.
compute_unnormalised_evidence <- function(fit) {
  if (inherits(fit$prior, "bayesieve_parameter_prior")) {
    fit$prior$cache <- list2env(list(log_normaliser = list(value = 0, se = 0)))
  }
  compute_fit_evidence(fit, se = 0.02)
}
