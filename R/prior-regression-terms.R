# The priors of a regression, as the determinant terms of src/regression/posterior.h and a function
# `compute_log_priors`. `to_coefficients` maps the model's points to rows of named coefficients.

add_regression_prior <- function(prior, model, specification, to_coefficients, start, call) {
  if (inherits(prior, "bayesieve_jeffreys_prior")) {
    return(add_jeffreys_term(model))
  }
  if (inherits(prior, "bayesieve_averaged_prior")) {
    return(
      add_averaged_terms(prior, model, specification, colnames(to_coefficients(start)), start, call)
    )
  }
  model$compute_log_priors <- function(points) {
    coefficients <- to_coefficients(points)
    evaluate_unnormalised_log_prior(
      prior, convert_coefficients(specification, coefficients), call
    ) +
      rowSums(log(convert_coefficients(specification, coefficients, is_slope = TRUE)))
  }
  check_given_prior(model, start, convert_coefficients(specification, to_coefficients(start)), call)
  model
}

# `theta` holds the named parameters at `start`.
check_given_prior <- function(model, start, theta, call) {
  value <- withCallingHandlers(model$compute_log_priors(start), error = function(error) {
    message <- "{.arg log_density} cannot be evaluated for {.val {colnames(theta)}}."
    raise_error(message, call, parent = error)
  })
  if (!is.finite(value)) {
    raise_error(c(
      "{.arg log_density} is {value} at {format_theta(theta)}.",
      i = "In a regression it must be finite wherever the likelihood is."
    ), call)
  }
}

# `is_member` selects the coefficients of the determinant, and `is_fixed` those that stay at
# `point`.
new_determinant_term <- function(weight, is_member, is_fixed = FALSE, point = 0) {
  fixed <- ifelse(rep_len(is_fixed, length(is_member)), point, NaN)
  list(weight = weight, indices = which(is_member) - 1L, fixed = fixed)
}

add_jeffreys_term <- function(model) {
  replace(model, "terms", list(list(new_determinant_term(0.5, model$predictor_indices >= 0))))
}

evaluate_log_determinants <- function(model, is_member, points) {
  evaluate_regression(
    replace(model, c("power", "terms"), list(0, list(new_determinant_term(1, is_member)))), points
  )
}

# If both determinants are products of a function of the interest and one of the rest, then every
# sequence of boxes and both averages give the same prior.
add_averaged_terms <- function(prior, model, specification, names, start, call) {
  block <- match(prior$interest, names(specification$links))
  if (is.na(block)) check_parameter_names(prior$interest, names, call)
  is_interest <- if (is.na(block)) names == prior$interest else model$predictor_indices == block - 1
  if (all(is_interest)) {
    raise_error(c("The model has no nuisance parameter.", i = "Use {.fn jeffreys_prior}."), call)
  }
  if (!is.null(prior$sets)) raise_error("A regression takes no {.arg sets}.", call)
  is_any <- rep(TRUE, length(start))
  shift <- 1e4 * model$steps[model$predictor_indices + 1] * sin(seq_along(start)^2) /
    sqrt(length(start))
  corners <- start + shift * cbind(0, is_interest, !is_interest, 1) / 2
  interactions <- vapply(list(is_any, !is_interest), function(is_member) {
    sum(evaluate_log_determinants(model, is_member, corners) * c(1, -1, -1, 1))
  }, 0)
  tolerance <- if (has_numerical_information(specification$family)) 1e-4 else 1e-8
  if (isTRUE(max(abs(interactions)) < tolerance)) {
    return(replace(model, "terms", list(list(
      new_determinant_term(0.5, is_any, !is_interest, start),
      new_determinant_term(-0.5, !is_interest, !is_interest, start),
      new_determinant_term(0.5, !is_interest, is_interest, start)
    ))))
  }
  is_proper <- identical(model$distribution, "binomial") &&
    model$link %in% c("logit", "probit", "cloglog")
  if (!is_proper || sum(is_interest) > 1) {
    raise_error(c(
      "The prior for {.val {prior$interest}} depends on how the nuisance sets grow, as the
       information does not factorise.",
      i = "Use {.fn jeffreys_prior}."
    ), call)
  }
  mode <- find_regression_mode(add_jeffreys_term(model), start)
  compute_log_factor <- tabulate_interest_factor(model, is_interest, mode, prior$average, call)
  model$compute_log_priors <- function(points) compute_log_factor(points[is_interest, ])
  replace(model, "terms", list(list(new_determinant_term(0.5, !is_interest))))
}

# In a binary regression the nuisance prior is proper. This gives a spline through the log of the
# factor that compute_log_factors() defines, by importance sampling from a multivariate Cauchy
# distribution.
tabulate_interest_factor <- function(model, is_interest, mode, average, call) {
  size <- sum(!is_interest)
  normals <- stats::qnorm(generate_quasirandom_points(2000 * min(size, 4)^2, size + 1))
  scores <- t(normals[, -1, drop = FALSE] / abs(normals[, 1]))
  log_proposals <- -(size + 1) / 2 * log1p(colSums(scores^2))
  sd <- sqrt(diag(mode$covariance))[is_interest]
  values <- mode$location[is_interest] + sd * sinh(seq(-3.3, 3.3, length.out = 15))
  centre <- -colMeans(model$design * model$offsets[, 1])[!is_interest]
  results <- vapply(values, function(value) {
    scale <- sqrt((6 + value^2) / sqrt(size))
    points <- matrix(value, length(is_interest), ncol(scores))
    points[!is_interest, ] <- centre + scale * scores
    log_nuisance <- evaluate_log_determinants(model, !is_interest, points)
    log_ratios <- evaluate_log_determinants(model, rep(TRUE, size + 1), points) - log_nuisance
    is_valid <- is.finite(log_ratios)
    log_weights <- (log_nuisance / 2 - log_proposals + size * log(scale))[is_valid]
    log_total <- compute_log_sum_exp(log_weights)
    weights <- exp(log_weights - log_total)
    log_average <- switch(average,
      arithmetic = log(sum(weights * exp(log_ratios[is_valid]))),
      geometric = sum(weights * log_ratios[is_valid])
    )
    c(log_average / 2 - log_total, 1 / sum(weights^2))
  }, double(2))
  if (!isTRUE(min(results[2, 4:12]) > 200) || !all(is.finite(results))) {
    raise_error(c(
      "The average over {size} nuisance coefficients cannot be computed accurately.",
      i = "Use {.fn jeffreys_prior}."
    ), call)
  }
  stats::splinefun(values, results[1, ], "natural")
}
