# The posterior of a regression under a prior on a family's parameters.

# The `family`, its `links` with the main parameter first, and any `glm_name`.
specify_regression <- function(prior, call) {
  space <- prior$space
  is_multinomial <- identical(space$family$builtin, "multinom")
  is_restricted <- any(
    length(space$family$fixed) > 1, !identical(space$ranges, space$family$parameters)
  )
  if (any(!is.null(space$subset), is_multinomial & is_restricted)) {
    raise_error("A regression needs parameters whose ranges do not depend on each other.", call)
  }
  if (is_multinomial) space <- as_parameter_space(new_log_odds_family(length(space$ranges) + 1))
  named <- c(
    prior$parameter, names(prior$formulas), prior$interest,
    names(formals(prior$log_density %||% list))
  )
  alternative <- alternative_parameters[space$family$builtin %||% ""]
  is_whole <- identical(space$ranges, space$family$parameters) && length(space$family$fixed) == 0
  if (!is.na(alternative) && is_whole && !any(c("rate", "prob") %in% named)) {
    space <- as_parameter_space(space$family$name, alternative)
  }
  names <- names(space$ranges)
  preferred <- c("mean", "meanlog", "location", "mu", "lambda", "scale", "rate", "prob")
  main <- prior$parameter %||% c(intersect(preferred, names), names)[1]
  check_parameter_names(c(main, names(prior$formulas)), names, call)
  if (main %in% names(prior$formulas)) {
    raise_error("The main formula drives {.val {main}}, so {.arg formulas} must not name it.", call)
  }
  links <- lapply(space$ranges[union(main, names)], \(range) list(range = range))
  if (!is.null(prior$link)) links[[1]] <- prior$link
  list(family = space$family, links = links, glm_name = prior$glm_name)
}

add_design_blocks <- function(specification, main_terms, formulas, covariates, levels) {
  names <- names(specification$links)
  if (is_multinomial_family(specification$family)) {
    specification$blocks <- Map(function(name, label) {
      terms <- stats::terms(formulas[[name]] %||% main_terms)
      new_design_block(terms, covariates, paste0(label, ":"))
    }, names, levels[match(names, names(specification$family$parameters)) + 1] %||% names)
    return(c(specification, list(constant_names = character())))
  }
  specification$constant_names <- setdiff(names[-1], names(formulas))
  specification$blocks <- lapply(rlang::set_names(names), function(name) {
    if (name == names[1]) {
      return(new_design_block(main_terms, covariates, ""))
    }
    block <- new_design_block(stats::terms(formulas[[name]] %||% ~1), covariates, paste0(name, ":"))
    if (name %in% specification$constant_names) replace(block, "names", name) else block
  })
  # A covariate may have the name of a parameter.
  is_clash <- specification$blocks[[1]]$names %in% specification$constant_names
  specification$blocks[[1]]$names[is_clash] <- paste0(
    names[1], ":", specification$blocks[[1]]$names[is_clash]
  )
  specification
}

# `rows` come from build_row_terms(), and may have `trials`.
fit_regression_posterior <- function(prior, specification, covariates, rows, power, control, call) {
  blocks <- specification$blocks
  names <- unlist(lapply(unname(blocks), `[[`, "names"))
  check_coefficient_count(length(names) - length(specification$constant_names), nrow(rows), call)
  designs <- lapply(blocks, function(block) {
    rotate_design(build_block_columns(block, covariates), block$names, prior$interest, call)
  })
  offsets <- do.call(cbind, lapply(blocks, compute_block_offsets, covariates))
  initial <- choose_initial_parameters(specification, rows, call)
  specification$family$is_vectorised <- initial$is_vectorised
  model <- build_regression_model(specification, designs, offsets, rows, power)
  rotation <- matrix(0, length(names), length(names), dimnames = list(names, NULL))
  rotation[outer(model$predictor_indices, model$predictor_indices, `==`)] <- unlist(
    lapply(designs, `[[`, "rotation")
  )
  to_coefficients <- function(points) t(rotation %*% points)
  start <- choose_regression_start(model, specification$links, initial$theta, initial$y)
  if (is.null(start)) {
    raise_error(c(
      "No coefficients that were tried could have produced {.arg x}.",
      i = "Check the data, the family's support and the link."
    ), call)
  }
  scales <- estimate_predictor_scales(model, specification, start, call)
  model$steps <- 1e-4 * scales
  if (is.null(model$distribution) && !is_builtin_family(specification$family)) {
    model <- tabulate_model_information(model, start, scales, call)
  }
  model <- add_regression_prior(prior, model, specification, to_coefficients, start, call)
  mode <- find_sampling_mode(model, specification, start, rotation, call)
  if (is.null(model$distribution) || !is.null(model$compute_log_priors)) control$threads <- 1
  chains <- specify_chains(
    cpp_create_regression_chains, model, mode, use_portable_routines(),
    control = control, user_objects = list(prior)
  )
  run <- run_until_converged(build_native_sampler(chains, control, 100), control)
  points <- matrix(run$draws$values, length(names))
  check_decaying_tails(model, mode, points, call)
  coefficients <- to_coefficients(points)
  structure(class = "bayesieve_regression", c(specification, list(
    coefficients = coefficients, parameters = convert_coefficients(specification, coefficients),
    mode = if (mode$is_converged) find_parameter_mode(model, specification, to_coefficients, mode),
    sampling = run$sampling
  )))
}

# A `theta` that suits all the rows, a finite value `y` of each that lies inside the main
# parameter's range, and whether the family `is_vectorised`.
choose_initial_parameters <- function(specification, rows, call) {
  family <- specification$family
  names <- names(specification$links)
  y <- compute_midpoints(rows)
  if (!is.null(rows$trials)) {
    y <- (y + 0.5) / (rows$trials + 1)
    return(list(theta = mean(y), y = y))
  }
  if (is_multinomial_family(family)) {
    return(list(theta = double(length(names)), y = double(length(y))))
  }
  typical <- stats::quantile(y[is.finite(y)], c(0, 1, stats::ppoints(14)), names = FALSE, type = 1)
  if (is_integer_domain(family$domain)) y <- y + 0.25
  space <- new_parameter_space(
    family, Filter(length, lapply(specification$links, `[[`, "range")), NULL, call
  )
  if (!is_builtin_family(family)) check_user_density(family, find_space_points(space, call), call)
  theta <- search_start(space, typical, \(theta) is_in_space(space, theta), call) %||%
    find_space_points(space, call)
  is_vectorised <- if (!is_builtin_family(family)) {
    check_normalised_family(family, theta[1, , drop = FALSE], call, typical)
    varied <- theta[rep(1, 3), , drop = FALSE] * (1 + 0:2 / 1000)
    is_vectorised_family(family, varied, typical[c(6, 9, 12)])
  }
  list(theta = theta[1, names], y = y, is_vectorised = is_vectorised)
}

# One integral for each row and draw would take hours. The first grid surrounds the start, and the
# second the mode that it gives.
tabulate_model_information <- function(model, start, scales, call) {
  compute_exactly <- model$compute_information
  box <- apply(compute_model_predictors(model, start), 2, range) + outer(c(-1, 1), scales)
  model$compute_information <- interpolate_information(compute_exactly, box, call)
  mode <- find_regression_mode(add_jeffreys_term(model), start)
  if (!mode$is_converged) {
    return(model)
  }
  model$compute_information <- interpolate_information(
    compute_exactly, compute_predictor_box(model, mode, 4), call
  )
  predictors <- subsample_rows(compute_model_predictors(model, mode$location), 8)
  errors <- cpp_compute_log_determinants(model$compute_information(predictors), 0) -
    cpp_compute_log_determinants(compute_exactly(predictors), 0)
  if (!isTRUE(max(abs(errors)) < 0.1)) {
    raise_error(c(
      "The family's information changes too quickly over the rows to be interpolated.",
      i = "Use {.fn reparameterise} to give it a location and a scale, or use a built-in family."
    ), call)
  }
  model
}

# Under a link that does not cover the parameter's range, the mode may lie on the boundary. The
# sampler then starts inside.
find_sampling_mode <- function(model, specification, start, rotation, call) {
  mode <- find_regression_mode(model, start)
  # A perfect fit leaves a scale that is only floating-point error.
  magnitude <- max(abs(mode$location[model$predictor_indices == 0]))
  if (!isTRUE(min(diag(mode$covariance)) > (1e-14 * magnitude)^2)) raise_improper_regression(call)
  if (mode$is_converged) {
    return(mode)
  }
  beyond <- mode$location + (mode$location - start) / 100
  predictors <- compute_model_predictors(model, beyond)
  theta <- invert_parameter_links(specification$links, predictors)
  is_on_boundary <- is.null(specification$links[[1]]$range) &&
    !all(is_within_ranges(theta, specification$family$parameters[colnames(theta)], closed = FALSE))
  if (!is_on_boundary) {
    distances <- abs(rotation %*% (mode$location - start))[, 1] / sqrt(rowSums(rotation^2))
    raise_improper_regression(call, names(which(distances >= max(distances) / 2)))
  }
  replace(mode, "location", list((mode$location + start) / 2))
}

# A proper density falls faster than the inverse of the distance.
check_decaying_tails <- function(model, mode, points, call) {
  deviations <- points - mode$location
  index <- utils::tail(order(colSums(deviations^2 / diag(mode$covariance))), 4)
  values <- evaluate_regression(
    model, mode$location + cbind(deviations[, index], 30 * deviations[, index])
  )
  if (any(diff(matrix(values, nrow = 2, byrow = TRUE)) > -log(30) / 2) && ncol(points) >= 100) {
    raise_improper_regression(call)
  }
}

# `names` are the coefficients that diverge, if they are known.
raise_improper_regression <- function(call, names = NULL) {
  raise_error(c(
    "The posterior is improper, or too diffuse to compute: its mass does not decay in some
     direction of the coefficients.",
    i = if (length(names) > 0) "The search for a mode diverges in {.var {names}}.",
    i = "The usual causes are a group with no events, separated outcomes under a flat prior, and a
         perfect fit.",
    i = "Give more data, remove a term, or use a proper {.fn parameter_prior}."
  ), call)
}

# A parameter that has no covariates is reported on its own scale, which moves the mode.
find_parameter_mode <- function(model, specification, to_coefficients, mode) {
  if (length(specification$constant_names) > 0) {
    compute_log_priors <- model$compute_log_priors %||% \(points) 0
    model$compute_log_priors <- function(points) {
      slopes <- convert_coefficients(specification, to_coefficients(points), is_slope = TRUE)
      compute_log_priors(points) - rowSums(log(slopes))
    }
    mode <- find_regression_mode(model, mode$location)
  }
  if (mode$is_converged) convert_coefficients(specification, to_coefficients(mode$location))[1, ]
}
