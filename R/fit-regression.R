# A regression fit is a conditional fit whose posterior is that of draws-regression.R. A binomial
# one holds the successes as its response, and has the `trials` of each row.

# Whether `prior` makes a regression of a formula with or without covariates.
is_regression_prior <- function(prior, has_covariates) {
  is_parametric <- inherits(prior, "bayesieve_parameter_prior")
  is_parametric && (has_covariates || length(c(prior$link, prior$formulas, prior$parameter)) > 0)
}

fit_regression <- function(model, arguments, call) {
  prior <- arguments$prior
  given <- names(Filter(length, arguments[c("atoms", "period")]))
  if (length(given) > 0) raise_error("A parametric regression takes no {.arg {given}}.", call)
  specification <- specify_regression(prior, call)
  family <- specification$family
  frame <- build_frame_from_arguments(arguments, call)
  distinct <- aggregate_frame(frame, arguments$control$threads)
  # Ties are exact unless a rounding is given, as in glm().
  preprocessing <- detect_preprocessing(frame, distinct, arguments$rounding %||% 0, double(), call)
  observations <- build_observations(frame, distinct, preprocessing)
  rows <- build_row_terms(observations)
  if (is.null(arguments$trials)) check_regression_response(family, observations, rows, call)
  rows$trials <- arguments$trials[frame$row_id]
  model <- slice_model_rows(model, frame$row_id)
  model$covariates <- validate_regression_covariates(model$covariates, call)
  specification <- add_design_blocks(
    specification, model$main_terms, prior$formulas, model$covariates, arguments$response_levels
  )
  if (has_sampling_weights(frame)) {
    columns <- build_block_columns(specification$blocks[[1]], model$covariates)
    rows$weight <- rows$weight / compute_weighting_effect(columns, rows$weight)
    observations$total_weight <- sum(rows$weight)
  }
  power <- arguments$power %||% prior$default_power
  posterior <- fit_regression_posterior(
    prior, specification, model$covariates, rows, power, arguments$control, call
  )
  warn_if_unconverged(posterior$sampling, call)
  atoms <- new_empty_atoms(get_draw_count(posterior))
  fit <- new_fit(model$name, arguments, power, preprocessing, observations, posterior, atoms)
  fields <- list(rows = frame$row_id, trials = rows$trials)
  structure(
    c(unclass(fit), model[formula_fields], Filter(length, fields)),
    class = c("bayesieve_regression_fit", "bayesieve_conditional_fit")
  )
}

# A multinomial's response becomes the indices of its categories. A binomial's becomes the
# successes, and `trials` and more are added.
convert_categorical_arguments <- function(arguments, call) {
  family <- arguments$prior$space$family
  if (!rlang::is_string(family$builtin, c("binom", "multinom"))) {
    return(arguments)
  }
  response <- arguments[["x"]]
  if (is.factor(response) || is.character(response)) {
    arguments$response_levels <- levels(factor(response))
  }
  if (family$builtin == "multinom") {
    level_count <- length(arguments$response_levels)
    if (!level_count %in% c(0, family$domain$upper)) {
      raise_error(
        "{.arg x} has {level_count} level{?s}, but {.arg categories} is {family$domain$upper}.",
        call
      )
    }
    return(
      replace(arguments, "x", list(parse_categories(response, arguments$response_levels, call)))
    )
  }
  if (is.character(response) && length(arguments$response_levels) > 2) {
    raise_error(c(
      "{.arg x} is text with more than two values: {.val {arguments$response_levels}}.",
      i = "Give a condition, or a factor whose first level is the failure."
    ), call)
  }
  binomial <- parse_binomial_response(
    response, arguments$weights, family$fixed$size, arguments$response_levels, call,
    can_weigh_trials = !identical(arguments$weight_type, "sampling") &&
      is.null(arguments$aggregation)
  )
  arguments$has_weighted_trials <- is.null(binomial$weights) && !is.null(arguments$weights)
  if (any(binomial$trials > 1, na.rm = TRUE)) arguments$prior$domain$upper <- Inf
  replace(arguments, c("x", "weights", "trials"), binomial[c("successes", "weights", "trials")])
}

# The factor that a multinomial's indices stand for, if its response was one.
restore_categories <- function(values, fit) {
  levels <- fit$arguments$response_levels
  is_factor <- !is.null(levels) && is_multinomial_family(fit$posterior$family)
  if (is_factor) factor(levels[values], levels) else values
}

check_regression_response <- function(family, observations, rows, call) {
  check_family_fits(family, observations, call)
  if (identical(family$name, "inverse.gaussian") && any(rows$upper == 0)) {
    raise_error("{.arg x} has a zero, which is outside the inverse Gaussian's range.", call)
  }
  needs_cdf <- has_intervals(rows) || any(is_limited_row(rows, family$domain))
  if (needs_cdf && !has_family_function(family, "p")) {
    raise_error(
      "For a censored, rounded or truncated response, give the family a {.arg cdf}.", call
    )
  }
}

# Factors keep their order and their contrasts, unless a level is unused.
validate_regression_covariates <- function(covariates, call) {
  for (name in names(covariates)) {
    column <- covariates[[name]]
    if (!is.factor(column)) {
      read_numeric_covariate(column, name, get_unit(column), call)
      next
    }
    level_count <- vctrs::vec_unique_count(column)
    if (level_count < nlevels(column)) covariates[[name]] <- droplevels(column)
    if (level_count < 2) raise_error("The covariate {.var {name}} has only one level.", call)
    check_coefficient_count(level_count, Inf, call)
  }
  covariates
}
