# A conditional fit has the fields of a fit of its response alone, except `atoms`, and those of
# parse_formula(), with a row for each row of the input. `rows` are the ones that were fitted. Its
# `posterior` is a conditional mixture, or the `fits` of the `groups`.

formula_fields <- c("formula", "terms", "response_term", "covariates", "data", "row_names")

# The `arguments` of bayes_density() for some `rows` of the data.
slice_arguments <- function(arguments, rows, call = NULL) {
  row_count <- NROW(arguments[["x"]])
  names <- c("x", "weights", if (is_limit_table(arguments$truncation)) "truncation")
  for (name in names[!vapply(arguments[names], is.null, TRUE)]) {
    values <- arguments[[name]]
    if (NROW(values) != row_count) {
      raise_error("{.arg {name}} has {NROW(values)} rows, but the response has {row_count}.", call)
    }
    load_class_methods(values, call)
    is_table <- length(dim(values)) == 2
    arguments[[name]] <- if (is_table) values[rows, , drop = FALSE] else values[rows]
    # Subsetting a Surv drops the unit and the missing codes of its times.
    attribute <- "inputAttributes"
    attr(arguments[[name]], attribute) <- attr(values, attribute)
  }
  if (!is.null(arguments$aggregation)) {
    arguments$aggregation$rows <- vec_slice(arguments$aggregation$rows, rows)
  }
  arguments
}

slice_model_rows <- function(model, rows) {
  tables <- c("covariates", "data", "row_names")
  replace(model, tables, lapply(model[tables], vec_slice, rows))
}

# Only the ratios of sampling weights within a group bear on its conditional distribution. Left as
# they are, large ones would give the group more precision than its rows have.
rescale_group_weights <- function(arguments, covariates, call) {
  has_row_weights <- !is.null(arguments$weights) && is.null(arguments$aggregation)
  frame <- if (has_row_weights) build_frame_from_arguments(arguments, call)
  is_grouping <- list_grouping_covariates(covariates)
  if (!has_sampling_weights(frame) || !any(is_grouping)) {
    return(arguments)
  }
  weights <- as_numbers(arguments$weights)
  rows <- frame$row_id
  for (column in c(covariates[is_grouping], list(rank_groups(covariates)))) {
    group <- vctrs::vec_match(column, vctrs::vec_unique(column[rows]))
    scales <- estimate_weight_scales(weights[rows], group[rows])
    weights <- weights / replace(scales[group], is.na(group), 1)
  }
  replace(arguments, c("weights", "weight_type"), list(weights, "sampling"))
}

fit_conditional <- function(model, arguments, call) {
  frame <- build_frame_from_arguments(arguments, call)
  distinct <- aggregate_frame(frame, arguments$control$threads)
  domain <- infer_domain(frame, distinct, arguments)
  pattern <- vctrs::vec_group_id(as_plain_rows(model$covariates))
  data <- prepare_observations(arguments, domain, frame, distinct, NULL, call, pattern)
  observations <- data$observations
  model <- slice_model_rows(model, observations$frame$row_id)
  model$covariates <- validate_covariates(model$covariates, call)
  prior <- arguments$prior
  is_pooled <- identical(prior$arguments, dirichlet_mixture()$arguments) &&
    !is_circular_domain(domain)
  power <- arguments$power %||% if (is_pooled) default_conditional_power else prior$default_power
  if (is_pooled) {
    if (!can_spread_heaps(model, observations, data$preprocessing$heaping, power, call)) {
      data$preprocessing$heaping <- NULL
      distinct <- aggregate_frame(observations$frame, arguments$control$threads)
      observations <- build_observations(observations$frame, distinct, data$preprocessing)
    }
    posterior <- fit_conditional_posterior(model, observations, power, arguments$control, call)
    warn_if_unconverged(posterior$sampling, call)
  } else {
    posterior <- fit_each_group(model, arguments, observations, call)
    # Each group has its own.
    data$preprocessing <- new_preprocessing(new_rounding(0))
  }
  fit <- new_fit(model$name, arguments, power, data$preprocessing, observations, posterior, NULL)
  fields <- c(model[formula_fields], list(rows = frame$row_id))
  structure(c(Filter(Negate(is.null), unclass(fit)), fields), class = "bayesieve_conditional_fit")
}

fit_each_group <- function(model, arguments, observations, call) {
  is_grouping <- list_grouping_covariates(model$covariates)
  if (!all(is_grouping)) {
    raise_error(c(
      "The covariate{?s} {.var {names(which(!is_grouping))}} {?is/are} numeric, and this prior or
       response can only be fitted to each group alone.",
      i = "Use {.fn dirichlet_mixture} with no settings, or make groups with {.fn cut}."
    ), call)
  }
  frame <- observations$frame
  group <- rank_groups(model$covariates)
  first <- match(seq_len(max(group)), group)
  # The groups share the reading of the weights, and the domain that all the rows show.
  arguments["weight_type"] <- list(if (frame$declares_counts || has_sampling_weights(frame)) {
    frame$weight_type
  })
  if (!is_circular_domain(frame$domain)) {
    arguments$support <- arguments$support %||% apply_unit(get_support(frame$domain), frame$unit)
    arguments$discrete <- is_integer_domain(frame$domain)
  }
  labels <- format_covariate_rows(vec_slice(model$covariates, first))
  tasks <- Map(function(index, label, seed) {
    group_arguments <- slice_arguments(arguments, frame$row_id[index])
    if (!is.null(arguments$effective_size)) {
      group_arguments$effective_size <- sum(frame$weight[index])
    }
    list(arguments = group_arguments, label = label, seed = seed)
  }, unname(split(seq_along(group), group)), labels, sample.int(2^31 - 1, length(labels)))
  fits <- map_tasks(
    tasks, fit_group, model$name, rlang::error_call(call),
    user_objects = list(arguments$prior)
  )
  samplings <- lapply(fits, \(fit) fit$posterior$sampling)
  get_values <- function(name) vapply(samplings, `[[`, 0, name)
  sampling <- samplings[[which.min(get_values("ess"))]]
  sampling$draw_count <- min(get_values("draw_count"))
  structure(class = "bayesieve_group_fits", list(
    groups = vec_slice(model$covariates, first), sampling = sampling,
    fits = lapply(fits, reduce_draw_count, sampling$draw_count)
  ))
}

fit_group <- function(task, name, call) {
  withr::local_seed(task$seed)
  withCallingHandlers(
    fit_density(paste(name, "given", task$label), task$arguments, call),
    error = function(error) {
      raise_error("The group {.val {task$label}} cannot be fitted.", call, parent = error)
    }
  )
}

# Draws of different groups are paired, so their numbers must be equal.
reduce_draw_count <- function(fit, draw_count) {
  whole <- fit$posterior
  if (get_draw_count(whole) == draw_count) {
    return(fit)
  }
  index <- subsample_rows(seq_len(get_draw_count(whole)), draw_count)
  fit$posterior <- select_draws(whole, index)
  dropped <- setdiff(names(whole), names(Filter(Negate(is.null), fit$posterior)))
  fit$posterior[dropped] <- whole[dropped]
  fit$posterior["parameters"] <- list(whole$parameters[index, , drop = FALSE])
  fit$atoms$probability <- vec_slice(fit$atoms$probability, index)
  fit$atoms$continuous_probability <- fit$atoms$continuous_probability[index]
  fit
}

#' The distribution given some variables
#'
#' Gives the fit of one variable at one set of covariate values. Draw \eqn{i} of one such fit
#' belongs with draw \eqn{i} of another, so their [functional_draws()] can be combined.
#'
#' The result's data are the rows that have exactly those covariates, if there are any. A plot
#' shows them, `loo()` scores them, and `update()` fits them alone. Under the conditional mixture it
#' has no [log_evidence()].
#'
#' For a table, each draw is conditioned on the given columns. The result is a fit of the others, as
#' from [get_marginal()], and has no data.
#'
#' @param fit A fit from [bayes_density.formula()] with covariates, or from
#'   [bayes_density.data.frame()].
#' @param given A data frame with one row. It has a column for each variable of the formula's right
#'   side, or some of the table's columns.
#' @returns A fit of class `bayesieve_fit`, or a joint fit if several columns or a factor remain.
#' @examples
#' fit <- bayes_density(dist ~ speed, cars)
#' slow <- get_conditional(fit, data.frame(speed = 10))
#' fast <- get_conditional(fit, data.frame(speed = 20))
#' summary(fast)
#' quantile(functional_draws(fast, "median") / functional_draws(slow, "median"))
#' @export
get_conditional <- function(fit, given) {
  if (is_joint_fit(fit)) {
    return(condition_joint_fit(validate_joint_fit(fit), given))
  }
  fit <- validate_conditional_fit(fit)
  covariates <- parse_new_covariates(given, fit)
  if (nrow(covariates) != 1 || find_incomplete_rows(covariates)) {
    raise_error("{.arg given} must have one row, with no missing covariate.")
  }
  result <- map_conditionals(fit, covariates, identity)[[1]]
  if (inherits(fit$posterior, "bayesieve_group_fits")) {
    return(result)
  }
  result$name <- paste(fit$name, "given", format_covariate_rows(given[names(fit$data)]))
  # A basis such as poly() differs in its last bits between fitting and prediction.
  fitted <- if (any(vapply(covariates, is.matrix, TRUE))) parse_new_covariates(fit$data, fit)
  is_match <- vctrs::vec_in(as_plain_rows(fitted %||% fit$covariates), as_plain_rows(covariates))
  add_matching_rows(result, fit, which(is_match & identical(result$domain, fit$domain)))
}

# Rows that compare equal whatever the classes of their columns.
as_plain_rows <- function(covariates) {
  covariates[] <- lapply(covariates, \(column) if (is.matrix(column)) column else as.double(column))
  covariates
}

add_matching_rows <- function(result, fit, index) {
  arguments <- slice_arguments(fit$arguments, fit$rows[index])
  arguments$weight_type <- fit$weight_type
  arguments$effective_size <- if (!is.null(arguments$effective_size) && length(index) > 0) {
    arguments$effective_size * length(index) / length(fit$rows)
  }
  frame <- build_frame_on_domain(arguments, fit$domain, NULL)
  result$arguments <- arguments
  result$total_weight <- sum(get_row_weights(frame))
  fields <- c("observation_count", "censored_count", "missing_count")
  result[fields] <- frame[fields]
  # The intervals that replace heaps are those of all the rows.
  result$preprocessing$heaping <- NULL
  result
}

# Applies `f` to the fit of one variable at each row of `covariates`, which must be complete.
map_conditionals <- function(fit, covariates, f, call = caller_env()) {
  if (nrow(covariates) == 0) {
    return(list())
  }
  posterior <- fit$posterior
  plain <- as_plain_rows(covariates)
  first <- vctrs::vec_unique_loc(plain)
  distinct <- vec_slice(covariates, first)
  if (inherits(posterior, "bayesieve_group_fits")) {
    results <- lapply(posterior$fits[match_groups(distinct, posterior$groups, call)], f)
  } else if (is_regression_posterior(posterior)) {
    results <- lapply(seq_along(first), function(row) {
      f(new_conditioned_regression(fit, vec_slice(distinct, row)))
    })
  } else {
    design <- build_design(posterior$plan, distinct)
    results <- lapply(seq_along(first), function(row) {
      f(new_conditioned_fit(fit, lapply(design, vec_slice, row)))
    })
  }
  results[vctrs::vec_match(plain, vec_slice(plain, first))]
}

match_groups <- function(covariates, groups, call) {
  index <- vctrs::vec_match(as_plain_rows(covariates), as_plain_rows(groups))
  if (anyNA(index)) {
    label <- format_covariate_rows(covariates)[is.na(index)][1] # nolint: object_usage_linter.
    raise_error("The data lacked the group {.val {label}}, and this prior cannot pool.", call)
  }
  index
}

new_conditioned_regression <- function(fit, covariates) {
  result <- unclass(fit)
  result[c(formula_fields, "rows", "call", "trials")] <- NULL
  result$posterior <- condition_regression(fit$posterior, covariates)
  result$domain <- result$prior$domain <- result$posterior$domain
  result$is_derived <- TRUE
  result$prior$capabilities <- setdiff(result$prior$capabilities, c("evidence", "loo"))
  structure(result, class = "bayesieve_fit")
}

new_conditioned_fit <- function(fit, design) {
  result <- unclass(fit)
  result[c(formula_fields, "rows", "call")] <- NULL
  result[c("posterior", "atoms")] <- handle_corrupt_fit(
    condition_posterior(fit$posterior, design), fit
  )
  result$prior$label <- "Conditional mixture of normals"
  result$prior$capabilities <- setdiff(result$prior$capabilities, "evidence")
  structure(result, class = "bayesieve_fit")
}

# Rows of `data` that represent the fit: each observed combination of the grouping covariates, with
# the other variables at their medians. Those named in `values` take each of the given values.
list_reference_rows <- function(fit, values = list()) {
  group <- rank_groups(fit$covariates)
  rows <- vec_slice(fit$data, match(sort(unique(group)), group))
  for (name in list_numeric_variables(fit)) {
    # A variable that also defines the groups must stay within each.
    is_shared <- name %in% list_variables(fit, list_grouping_covariates(fit$covariates))
    parts <- vctrs::vec_chop(fit$data[[name]], if (is_shared) {
      unname(split(seq_along(group), group))
    } else {
      list(seq_along(group))
    })
    medians <- vctrs::vec_c(!!!lapply(parts, select_quantiles, 0.5))
    rows[[name]] <- vctrs::vec_recycle(medians, nrow(rows))
  }
  for (name in names(values)) {
    rows <- vctrs::vec_rep_each(rows, length(values[[name]]))
    rows[[name]] <- rep_len(values[[name]], nrow(rows))
  }
  vctrs::vec_unique(rows)
}

# The names of the variables that enter a covariate other than a grouping one.
list_numeric_variables <- function(fit) {
  list_variables(fit, !list_grouping_covariates(fit$covariates))
}

# The names of the variables that enter the covariates at `index`.
list_variables <- function(fit, index) {
  expressions <- as.list(attr(fit$terms, "predvars"))[-1]
  intersect(unlist(lapply(expressions[index], all.vars)), names(fit$data))
}

# Observed values, which keep their class.
select_quantiles <- function(values, p) {
  vec_slice(values, vctrs::vec_order(values)[ceiling(p * vctrs::vec_size(values))])
}
