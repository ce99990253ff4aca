#' The distribution of some of a table's columns
#'
#' Integrates the other columns out of each draw. To condition on them, use [get_conditional()].
#'
#' @param fit A fit from [bayes_density.data.frame()].
#' @param variables The names or positions of the columns to keep.
#' @returns A joint fit of those columns, or for one numeric column a fit of class `bayesieve_fit`.
#'   It has no `loo()` or [log_evidence()], as its posterior depends on the other columns too.
#' @examples
#' fit <- bayes_density(iris)
#' plot(get_marginal(fit, "Petal.Length"))
#' predict(get_marginal(fit, "Species"))
#' @export
get_marginal <- function(fit, variables) {
  fit <- validate_joint_fit(fit)
  simplify_joint_fit(select_joint_columns(fit, match_variables(variables, fit)))
}

match_variables <- function(variables, fit, arg = caller_arg(variables), call = caller_env()) {
  names <- names(fit$columns)
  is_valid <- length(variables) > 0 && !anyDuplicated(variables) &&
    (is.character(variables) || is.numeric(variables))
  check_requirement(is_valid, variables, "distinct names or positions of columns", arg, call)
  unknown <- setdiff(variables, if (is.numeric(variables)) seq_along(names) else names)
  if (length(unknown) > 0) {
    raise_error("The fit has no column {.val {unknown}}. It has {.var {names}}.", call)
  }
  if (is.numeric(variables)) names[variables] else variables
}

condition_joint_fit <- function(fit, given, call = caller_env()) {
  if (is.vector(given)) given <- as.list(given)
  is_valid <- is.list(given) && rlang::is_named(given) && all(lengths(given) == 1) && !anyNA(given)
  check_requirement(is_valid, given, "one row of named values, with none missing", "given", call)
  given <- new_data_frame(as.list(given), 1L)
  names <- setdiff(names(fit$columns), match_variables(names(given), fit, "given", call))
  if (length(names) == 0) raise_error("{.arg given} has every column, so none remains.", call)
  for (name in names(given)[is_categorical(fit$columns[names(given)])]) {
    check_known_values(given[[name]], fit$columns[[name]]$levels, name, "given", call)
  }
  fit <- select_joint_columns(fit, names, given, call)
  fit$given <- c(fit$given, format_covariate_rows(given))
  fit$arguments$x <- vec_slice(fit$arguments$x, 0)
  fit$arguments["weights"] <- list(NULL)
  fit[c("rows", "observation_count", "missing_count")] <- list(integer(), 0, 0)
  simplify_joint_fit(fit)
}

# A fit of one numeric column becomes an ordinary fit.
simplify_joint_fit <- function(fit) {
  fit$prior$capabilities <- setdiff(fit$prior$capabilities, c("evidence", "loo"))
  fit$prior$label <- "A part of a joint mixture"
  fit$is_derived <- TRUE
  fit$name <- toString(names(fit$columns))
  if (!is.null(fit$given)) fit$name <- paste(fit$name, "given", toString(fit$given))
  if (length(fit$columns) > 1 || is_categorical(fit$columns)) {
    return(fit)
  }
  column <- fit$columns[[1]]
  arguments <- build_column_arguments(
    fit$arguments, names(fit$columns), fit$arguments$x[[1]], fit$arguments$weights
  )
  if (!is.null(arguments$weights)) arguments$weight_type <- fit$weight_type
  frame <- build_frame_on_domain(arguments, column$domain, NULL)
  preprocessing <- new_preprocessing(column$rounding, column$atoms)
  observations <- build_observations(frame, aggregate_frame(frame, 1), preprocessing)
  result <- new_fit(
    fit$name, arguments, fit$power, preprocessing, observations,
    as_normal_mixture(fit$posterior, column$transform),
    compute_joint_atoms(fit$posterior, column$atoms) %||% new_empty_atoms(
      get_draw_count(fit$posterior)
    )
  )
  replace(result, c("prior", "is_derived"), fit[c("prior", "is_derived")])
}
