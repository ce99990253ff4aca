# A joint fit has the `columns` that data-table.R describes, and the `posterior` of draws-joint.R.
# `arguments$x` is its table, and `rows` are those that were fitted.

#' Estimate the joint density of a table
#'
#' Fits several columns at once. They may be numbers, dates, factors, text or logical values, and
#' missing entries are integrated out.
#'
#' @section The columns:
#' Each numeric column gets its own support and rounding, as one variable would. A bounded one is
#' mapped to the line by a logarithm or by normal scores. An unbounded one keeps its scale, unless a
#' value lies 100 robust sds out. Copied rows count once.
#'
#' | Column | Treatment |
#' |---|---|
#' | Two distinct numbers | A factor. A new value counts as the nearer one, within half their gap. |
#' | Atoms, such as exact zeros | Each has a probability, as a factor's level does. |
#' | Counts that crowd at zero | A density over cells of width one. Sampled values are whole. |
#'
#' A rounded value stands for its cell: its squared distance from a component is averaged over the
#' cell. So no component collapses onto ties, and the fitted variance includes that of the rounding.
#'
#' The limits are 60 columns, and 200 levels in a factor. There must be more rows than numeric
#' columns, and none may be constant or a linear function of others.
#'
#' @section The joint mixture:
#' The weights come from a Dirichlet or a Pitman-Yor process. Each component is a multivariate
#' Student's t, whose scale takes ten discrete values, with its own probabilities for the levels of
#' each factor. Its covariance is a scale times a shape. The shapes are shrunk towards a common one
#' by a learned *pooling*, in degrees of freedom of an inverse Wishart distribution.
#'
#' For \eqn{d} numeric columns, each with median 0 and the interquartile range of a standard normal:
#'
#' | Quantity | Prior |
#' |---|---|
#' | log `concentration` | normal, mean -1.8, sd 0.7 |
#' | log (degrees of freedom - 1), for all components | normal, mean 3.5, sd 1.7 |
#' | log pooling | normal, mean \eqn{\log(d + 3)}, sd 2, up to about the log of the sample size |
#' | The common shape | Wishart, with \eqn{d + 2} degrees of freedom and the identity as its mean |
#' | A log scale | normal, with a learned mean and sd |
#' | A mean | \eqn{t_4}, with a learned multiple of the data's covariance |
#' | A factor's probabilities | Dirichlet, with a learned concentration |
#'
#' The power applies to the whole mixture, and is 0.95 by default. A lower one merges real clusters
#' in many columns.
#'
#' @section The sampler:
#' All chains start from the best mode that a greedy search finds. They update one component at a
#' time, and add, delete, split and merge components. Convergence is judged on the density at nine
#' typical rows. From about five columns the number of components changes slowly, so a fit can take
#' minutes, and R-hat cannot reveal a mode that the search and all chains missed. For a quick look,
#' give `control = sampler_control(draws = 1000)`.
#'
#' @inheritParams bayes_density
#' @param x A data frame or a matrix. One with a single column gives a fit of one variable.
#' @param prior [dirichlet_mixture()], with no settings but `concentration` and `discount`.
#' @param power The exponent on the likelihood, in (0, 1]. `NULL` is 0.95.
#' @param support,rounding As in [bayes_density()], as a list by column name. A value without names
#'   applies to every numeric column.
#' @param weights A weight for each row, as in [bayes_density()].
#' @param na.rm Whether to drop the rows in which every entry is missing.
#' @param object A joint fit.
#' @param ... For `update()`, the arguments to change. Otherwise it must be empty.
#' @returns A fit of class `bayesieve_joint_fit`. Read it with
#'   [predict()][predict.bayesieve_joint_fit], [summary()][summary.bayesieve_joint_fit],
#'   [plot()][plot.bayesieve_joint_fit], [get_marginal()], [get_conditional()], [find_clusters()]
#'   and [impute_missing()].
#' @examples
#' fit <- bayes_density(faithful)
#' plot(fit)
#' rpredictive(3, fit)
#' summary(get_conditional(fit, data.frame(eruptions = 4)))
#' @export
bayes_density.data.frame <- function(x, prior = dirichlet_mixture(), power = NULL, support = NULL,
                                     weights = NULL, rounding = NULL, ..., na.rm = FALSE,
                                     control = sampler_control(), weight_type = NULL) {
  name <- rlang::as_label(substitute(x))
  if (!is_joint_input(x)) {
    return(replace(NextMethod(), "name", name))
  }
  check_table_arguments(...)
  arguments <- list(
    x = x, prior = prior, power = power, support = support, weights = weights, rounding = rounding,
    na.rm = na.rm, control = control, weight_type = weight_type
  )
  fit_table(name, arguments, environment())
}

#' @rdname bayes_density.data.frame
#' @export
bayes_density.matrix <- bayes_density.data.frame

check_table_arguments <- function(..., call = caller_env()) {
  names <- intersect(...names(), names(formals(bayes_density.default)))
  if (length(names) > 0) raise_error("{.arg {names}} cannot be given for several columns.", call)
  check_no_other_arguments(..., call = call)
}

fit_table <- function(name, arguments, call) {
  arguments <- validate_arguments(arguments, call)
  check_joint_prior(arguments$prior, call)
  check_table_width(arguments$x, call)
  arguments$x <- parse_table(arguments$x, "x", call)
  for (arg in c("support", "rounding")) {
    arguments[[arg]] <- expand_column_setting(arguments[[arg]], names(arguments$x), arg, call)
  }
  selection <- select_table_rows(arguments$x, arguments, call)
  # Sorted by name, so that the order of the columns has no effect.
  table <- vec_slice(arguments$x[sort(names(arguments$x), method = "radix")], selection$row_id)
  columns <- Map(
    describe_levels, arguments$x[names(table)], names(table), list(selection$row_id), list(call)
  )
  numerics <- names(table)[lengths(columns) == 0]
  counts <- if (identical(selection$weight_type, "frequency")) selection$weight
  prepared <- lapply(rlang::set_names(numerics), function(name) {
    prepare_column(table[[name]], name, counts, arguments, call)
  })
  check_table_rank(table[numerics], call)
  columns[numerics] <- lapply(prepared, `[[`, "column")
  rows <- encode_table(table, columns, "x", call)
  for (index in seq_along(prepared)) {
    is_present <- !is.na(table[[numerics[index]]])
    rows$values[index, is_present] <- prepared[[index]]$value
    rows$variances[index, is_present] <- prepared[[index]]$variance
  }
  # Declared frequencies are never copies.
  is_declared <- !is.null(counts) && !is.null(arguments$weight_type)
  row_counts <- if (!is_declared) counts %||% rep(1, nrow(table))
  rows <- aggregate_encoded_rows(
    replace(rows, "weights", list(selection$weight)), row_counts,
    vapply(prepared, `[[`, 0, "copies")
  )
  power <- arguments$power %||% default_joint_power
  fit <- structure(class = "bayesieve_joint_fit", c(
    list(
      format = fit_format, name = name, arguments = arguments, prior = arguments$prior,
      power = power, columns = columns, rows = sort(selection$row_id),
      total_weight = sum(rows$weights)
    ),
    selection[c("weight_type", "observation_count", "missing_count")]
  ))
  rows$weights <- power * rows$weights
  settings <- build_joint_settings(rows, count_levels(columns), arguments$prior$arguments)
  fit$posterior <- sample_joint_mixture(rows, settings, arguments$control)
  warn_if_unconverged(fit$posterior$sampling, call)
  select_joint_columns(fit, names(arguments$x))
}

# The arguments of bayes_density() for the `values` of the column `name` alone.
build_column_arguments <- function(arguments, name, values, weights) {
  list(
    x = values, prior = dirichlet_mixture(), power = arguments$power,
    support = arguments$support[[name]], weights = weights, rounding = arguments$rounding[[name]],
    na.rm = TRUE, control = arguments$control,
    weight_type = if (!is.null(weights)) arguments$weight_type, discrete = FALSE
  )
}

# The description of a numeric `column`, its number of `copies`, and compute_cell_moments().
prepare_column <- function(values, name, counts, arguments, call) {
  arguments <- build_column_arguments(arguments, name, values, counts)
  arguments$discrete <- NULL
  handle_error <- function(error) {
    raise_error("The column {.var {name}} cannot be fitted.", call, parent = error)
  }
  withCallingHandlers(bayesieve_error = handle_error, {
    frame <- build_frame_from_arguments(arguments, NULL)
    distinct <- aggregate_frame(frame, arguments$control$threads)
    domain <- infer_domain(frame, distinct, arguments)
    is_count <- is_integer_domain(domain)
    if (is_count) {
      domain <- replace_support(new_domain(), get_latent_support(domain))
      arguments[c("rounding", "atoms")] <- list(1, double())
    }
    data <- prepare_observations(arguments, domain, frame, distinct, NULL, NULL)
    transform <- choose_column_transform(data$observations, arguments$control$threads, NULL)
  })
  # No count lies on a bound, and a wide boundary interval would hold much of the outermost cell.
  if (is_count) transform$interior <- transform$support + c(1e-3, -1e-3)
  column <- list(
    unit = frame$unit, domain = domain, rounding = data$preprocessing$rounding,
    atoms = data$preprocessing$atoms, is_count = is_count, transform = transform
  )
  c(
    list(column = column, copies = data$preprocessing$copies %||% 1),
    compute_cell_moments(data$observations, transform)
  )
}

# The fit of the columns `names`, given the one-row data frame `given`.
select_joint_columns <- function(fit, names, given = new_data_frame(n = 1L), call = caller_env()) {
  row <- encode_table(given, fit$columns, "given", call)
  if (row$log_jacobian == -Inf) raise_error("{.arg given} is outside the support.", call)
  fit$posterior <- handle_corrupt_fit(
    condition_joint_posterior(fit$posterior, fit$columns, names, row), fit
  )
  fit$columns <- fit$columns[names]
  fit$arguments$x <- fit$arguments$x[names]
  fit
}

#' @rdname bayes_density.data.frame
#' @export
update.bayesieve_joint_fit <- function(object, x, ...) {
  arguments <- validate_joint_fit(object)$arguments
  check_not_derived(object)
  name <- if (missing(x)) object$name else rlang::as_label(substitute(x))
  if (!missing(x)) arguments[c("x", "weights", "weight_type")] <- list(x, NULL, NULL)
  for (arg in c("support", "rounding")) {
    is_kept <- names(arguments[[arg]]) %in% colnames(arguments$x)
    arguments[[arg]] <- Filter(length, arguments[[arg]][is_kept])
  }
  changes <- list(...)
  if (!rlang::is_named2(changes)) raise_error("Each change must be named.")
  arguments[names(changes)] <- changes
  replace(rlang::exec("bayes_density", !!!arguments), "name", name)
}
