# Evaluates the predictive distribution of each row of a table, at that row's own response.

# The `covariates` of `newdata`, and the `lower` and `upper` endpoints of its responses. Entry
# times give truncation `limits`.
parse_new_rows <- function(newdata, fit, arg = caller_arg(newdata), call = caller_env()) {
  covariates <- parse_new_covariates(newdata, fit, arg, call)
  check_has_columns(newdata, fit$response_term$variables, arg, call)
  response <- handle_formula_error(
    eval(fit$response_term$expression, newdata, environment(fit$formula)), arg, call
  )
  if (isTRUE(fit$arguments$has_weighted_trials)) {
    raise_error(c(
      "The fit took its trials from {.arg weights}, so those of {.arg {arg}} are unknown.",
      i = "Fit again with {.code cbind(successes, failures)} as the response."
    ), call)
  }
  if (!is.null(fit$trials)) {
    binomial <- parse_binomial_response(
      response, NULL, fit$posterior$family$fixed$size, fit$arguments$response_levels, call
    )
    response <- binomial$successes
    covariates[["(trials)"]] <- binomial$trials
  } else {
    response <- parse_categories(response, fit$arguments$response_levels, call)
  }
  rows <- parse_endpoints(extract_single_column(response), fit$unit, call)
  if (!is.null(rows$entry)) {
    rows$limits <- vctrs::data_frame(lower = rows$entry, upper = Inf, excludes_lower = TRUE)
  }
  c(rows, list(covariates = covariates))
}

# As parse_new_rows(), for the rows that were fitted.
get_fitted_rows <- function(fit) {
  frame <- build_frame_on_domain(fit$arguments, fit$domain, NULL)
  rows <- lapply(parse_input_rows(fit)[c("lower", "upper")], `[`, frame$row_id)
  fit$covariates[["(trials)"]] <- fit$trials
  c(rows, list(covariates = fit$covariates, limits = expand_row_limits(frame)))
}

# The predictive "log_density", "cdf" or "survival" of each row of `covariates` at its element of
# `x`.
evaluate_rows <- function(fit, covariates, x, quantity, call = caller_env()) {
  values <- rep(NA_real_, length(x))
  is_complete <- !is.na(x) & !find_incomplete_rows(covariates)
  support <- get_support(fit$domain)
  is_tail <- quantity != "log_density"
  is_extreme <- is_complete & is_tail & (x < support[1] | x == -Inf | x >= support[2])
  values[is_extreme] <- (x[is_extreme] >= support[2]) == (quantity == "cdf")
  is_complete <- is_complete & !is_extreme
  is_regression <- is_regression_posterior(fit$posterior)
  evaluate <- if (is_regression) evaluate_regression_rows else evaluate_mixture_rows
  evaluate_directly <- function(index, quantity) {
    unlist(lapply(if (length(index) > 0) build_point_chunks(fit, index), function(chunk) {
      rows <- index[chunk]
      evaluate(fit$posterior, vec_slice(covariates, rows), x[rows], quantity)
    }))
  }
  is_direct <- is_complete & can_evaluate_directly(fit, x, is_tail)
  values[is_direct] <- evaluate_directly(which(is_direct), quantity)
  # Many rows may be at an atom on the lower bound, above which lies all of the continuous part.
  is_on_bound <- is_complete & is_tail & x == support[1] & support[1] %in% fit$posterior[["atoms"]]
  survival <- evaluate_directly(which(is_on_bound), "survival")
  values[is_on_bound] <- if (quantity == "cdf") 1 - survival else survival
  is_direct <- is_direct | is_on_bound
  others <- which(is_complete & !is_direct)
  group <- vctrs::vec_group_id(as_plain_rows(vec_slice(covariates, others)))
  for (rows in split(others, group)) {
    conditional <- map_conditionals(fit, vec_slice(covariates, rows[1]), identity, call)[[1]]
    values[rows] <- evaluate_predictive(conditional, x[rows], quantity)
  }
  values
}

# All rows are evaluated at once where a family has the function, or the transform's steps apply.
can_evaluate_directly <- function(fit, x, is_tail) {
  if (is_regression_posterior(fit$posterior)) {
    return(!is_tail || has_family_function(fit$posterior$family, "p"))
  }
  interior <- fit$posterior[["transform"]]$interior
  if (is.null(interior)) {
    return(FALSE)
  }
  radius <- 0.5 * is_integer_domain(fit$domain)
  is.finite(x) & x - radius >= interior[1] & x + radius <= interior[2] &
    (radius == 0 | x == round(x))
}

evaluate_mixture_rows <- function(posterior, covariates, x, quantity, max_draw_count = Inf) {
  edge <- x + 0.5 * is_integer_domain(posterior$domain)
  rank <- findInterval(x, posterior$atoms)
  rows <- new_table(
    lower = switch(quantity, log_density = x, cdf = rep(-Inf, length(x)), survival = edge),
    upper = switch(quantity, log_density = x, cdf = edge, survival = rep(Inf, length(x))),
    weight = rep(1, length(x)), is_atom = logical(length(x)),
    first_atom = if (quantity == "cdf") rep(1, length(x)) else rank + 1,
    last_atom = if (quantity == "survival") rep(length(posterior$atoms), length(x)) else rank
  )
  terms <- build_conditional_terms(posterior$transform, posterior$domain, rows)
  draws <- subsample_rows(seq_len(get_draw_count(posterior)), max_draw_count)
  values <- evaluate_conditional_terms(
    posterior, build_design(posterior$plan, covariates), terms, draws
  )
  if (quantity != "log_density") {
    return(pmin(colMeans(exp(values)), 1))
  }
  compute_log_column_sums(values) - log(length(draws)) +
    compute_term_log_jacobians(posterior$transform, posterior$domain, rows, terms)
}

# The predictive probabilities `below` and `above` each of the `rows` of parse_new_rows(). They
# leave out an exact value's own mass.
compute_row_tails <- function(fit, rows, call = caller_env()) {
  is_exact <- rows$lower == rows$upper
  lower <- rows$lower - if (is_integer_domain(fit$domain)) {
    is_exact
  } else {
    is_atom <- is_exact & rows$lower %in% list_atom_values(fit)
    ifelse(is_atom, compute_atom_offset(rows$lower), 0)
  }
  list(
    below = evaluate_rows(fit, rows$covariates, lower, "cdf", call = call),
    above = evaluate_rows(fit, rows$covariates, rows$upper, "survival", call = call)
  )
}

list_atom_values <- function(fit) {
  c(fit$posterior[["atoms"]], unlist(lapply(fit$posterior[["fits"]], \(group) group$atoms$value)))
}

# A censored response has the log probability of its interval.
compute_response_log_densities <- function(fit, rows, call = caller_env()) {
  is_censored <- (rows$lower != rows$upper) %in% TRUE
  x <- replace(rows$lower, is_censored, NA)
  values <- evaluate_rows(fit, rows$covariates, x, "log_density", call = call)
  if (any(is_censored)) {
    evaluate <- function(x, quantity) {
      evaluate_rows(fit, rows$covariates, replace(x, !is_censored, NA), quantity, call = call)
    }
    masses <- subtract_smaller_tail(
      evaluate(rows$lower, "cdf"), evaluate(rows$upper, "cdf"), evaluate(rows$lower, "survival"),
      evaluate(rows$upper, "survival")
    )
    values[is_censored] <- log(pmax(masses[is_censored], 0))
  }
  if (!is.null(rows$entry)) {
    values <- values - log(evaluate_rows(fit, rows$covariates, rows$entry, "survival", call))
  }
  values
}

# The posterior mean and interval of a regression's main parameter, or of its linear predictor.
summarise_main_parameter <- function(fit, covariates, level, is_link = FALSE) {
  complete <- which(!find_incomplete_rows(covariates))
  compute <- if (is_link) compute_regression_predictors else compute_regression_theta
  values <- matrix(NA_real_, nrow(covariates), 3)
  for (chunk in Filter(length, build_point_chunks(fit, complete))) {
    draws <- t(
      matrix(compute(fit$posterior, vec_slice(covariates, complete[chunk]))[, 1], length(chunk))
    )
    values[complete[chunk], 1] <- colMeans(draws)
    if (!is.null(level)) values[complete[chunk], 2:3] <- cpp_compute_band(draws, level, FALSE)
  }
  new_table(
    estimate = values[, 1], lower = pmin(values[, 1], values[, 2]),
    upper = pmax(values[, 1], values[, 3])
  )
}

compute_fitted_values <- function(fit, covariates) {
  if (is_multinomial_family(fit$posterior$family)) {
    probabilities <- lapply(seq_len(fit$domain$upper), function(category) {
      evaluate_rows(fit, covariates, rep(as.double(category), nrow(covariates)), "log_density")
    })
    return(restore_categories(max.col(do.call(cbind, probabilities), "first"), fit))
  }
  if (is_regression_posterior(fit$posterior)) {
    return(summarise_main_parameter(fit, covariates, NULL)$estimate)
  }
  apply_unit(compute_row_medians(fit, covariates), fit$unit)
}

# The predictive median of each row, by bisection on a subset of the draws.
compute_row_medians <- function(fit, covariates) {
  medians <- rep(NA_real_, nrow(covariates))
  complete <- which(!find_incomplete_rows(covariates))
  covariates <- vec_slice(covariates, complete)
  if (vctrs::vec_unique_count(covariates) <= 100 || is.null(fit$posterior[["transform"]])) {
    results <- map_conditionals(fit, covariates, \(x) compute_predictive_quantiles(x, 0.5))
    return(replace(medians, complete, unlist(results)))
  }
  posterior <- fit$posterior
  transform <- posterior$transform
  is_integer <- is_integer_domain(fit$domain)
  convert <- function(t) {
    x <- clamp_values(invert_transform(transform, sinh(t)), transform$interior)
    clamp_values(if (is_integer) round(x) else x, get_support(fit$domain))
  }
  t <- double(length(complete))
  for (step in 8 / 2^(1:22)) {
    cdf <- unlist(lapply(build_chunks(length(t), 200), function(chunk) {
      evaluate_mixture_rows(posterior, vec_slice(covariates, chunk), convert(t[chunk]), "cdf", 200)
    }))
    t <- t + ifelse(cdf < 0.5, step, -step)
  }
  # An atom in the last bracket, or on the bound below it, is the median.
  upper <- convert(t + step)
  lower <- convert(t - step)
  lower[lower == transform$interior[1]] <- -Inf
  atom <- c(NA, posterior$atoms)[findInterval(upper, posterior$atoms) + 1]
  replace(medians, complete, ifelse((atom >= lower) %in% TRUE, atom, upper))
}

# A step from an atom to just below it.
compute_atom_offset <- function(x) 1e-12 * pmax(abs(x), 1e-200)

parse_complete_covariates <- function(newdata, fit, call) {
  covariates <- parse_new_covariates(newdata, fit, call = call)
  if (any(find_incomplete_rows(covariates))) {
    raise_error("{.arg newdata} has a missing covariate.", call)
  }
  covariates
}
