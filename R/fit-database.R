# Fits a lazy dbplyr table from the summary that its database computes.

#' Estimate a density from a database
#'
#' With a lazy dbplyr table as its `data`, [bayes_density.formula()] leaves the rows in the database
#' and fits their summary. The response, `weights` and `subset` may be any expressions that dbplyr
#' can translate. Each covariate is a column, which may be wrapped in `factor()`.
#'
#' @section The summary:
#' Up to 100,000 distinct values are counted exactly, if they are tied or number at most 5000. The
#' fit then has the same likelihood as in memory.
#'
#' Otherwise one query counts the values in one or two thousand bins, which are logarithmic in the
#' tails. Another counts up to 2000 heavy ties, for atoms and heaps, and up to three more divide any
#' bin that holds over 1% of the rows or 4% of a group. Binned values must be plain numbers, and
#' are not searched for copied rows or read as counts.
#'
#' There are at most nine queries, whatever the number of rows or groups. They create no table, and
#' the fit keeps no connection. The engine must have window functions, `SIGN()` and a logarithm.
#'
#' @section What needs the rows:
#' These give an error that names `collect()`:
#'
#' * a table of several columns, a censored response, an offset, limits by row, a numeric covariate
#'   whose values are mostly distinct or number over 5000, and a parametric regression with
#'   `formulas` or sampling weights;
#' * `loo()`, `weights()` and `sample_partitions()`;
#' * without `newdata`: `residuals()`, `augment()` and `find_clusters()`, and with covariates
#'   `fitted()`, `simulate()`, and a regression's predicted response or link.
#'
#' @param x A lazy table of one column.
#' @param ... Arguments of [bayes_density.formula()].
#' @returns A fit, as for data in memory.
#' @examplesIf rlang::is_installed(c("dbplyr", "RSQLite"))
#' flowers <- dbplyr::memdb_frame(!!!iris)
#' fit <- bayes_density(Sepal.Length ~ Species, flowers, subset = Petal.Width > 0.1)
#' compare_groups(fit, "median")
#' @aliases databases
#' @export
bayes_density.tbl_lazy <- function(x, ...) {
  if (ncol(x) != 1) raise_rows_needed("A joint density")
  bayes_density(rlang::new_formula(NULL, as.name(colnames(x)), baseenv()), x, ...)
}

# `columns` are the quosures of bayes_density.formula().
fit_lazy_table <- function(formula, data, arguments, columns, call) {
  rlang::check_installed("dbplyr")
  parts <- parse_lazy_formula(formula, colnames(data), arguments$prior, call)
  if (any(all.vars(columns$truncation) %in% colnames(data))) {
    raise_rows_needed("Truncation by row", call)
  }
  arguments["truncation"] <- list(rlang::eval_tidy(columns$truncation))
  if (is_limit_table(arguments$truncation)) raise_rows_needed("Truncation by row", call)
  if (!any(all.vars(columns$subset) %in% c(colnames(data), ".data"))) {
    subset <- rlang::eval_tidy(columns$subset) %||% TRUE
    check_requirement(rlang::is_bool(subset), subset, "a condition on the columns", "subset", call)
  }
  value <- rlang::new_quosure(parts$response, environment(formula))
  source <- build_source(data, value, parts$groups, columns$weights, columns$subset)
  name <- rlang::as_label(parts$response)
  handle_response_error(name = name, {
    cells <- query_cells(source, parts$is_bare, arguments$na.rm, call)
    is_missing <- find_incomplete_rows(cells[c("lower", list_group_columns(cells))])
    rows <- build_aggregated_rows(cells[!is_missing, ], arguments$weight_type, call)
    arguments[names(rows$arguments)] <- rows$arguments
    is_binned <- any(cells$lower != cells$upper, na.rm = TRUE)
    if (is_binned && !is_integer_domain(arguments$prior$domain)) {
      if (isTRUE(arguments$discrete)) raise_rows_needed("A discrete fit to this many values", call)
      arguments$discrete <- FALSE
    }
    model <- build_aggregated_model(parts, rows, arguments$prior, call)
    if (!is.null(model$main_terms) && has_sampling_weights(arguments$aggregation)) {
      raise_rows_needed("A regression with sampling weights", call)
    }
    fit <- fit_formula_rows(replace(model, "name", name), arguments, NULL, NULL, call)
  })
  fit$missing_count <- sum(cells$size[is_missing])
  fit
}

# The `response`, the `right_side`, the columns that are its `groups`, and whether each `is_bare`.
parse_lazy_formula <- function(formula, names, prior, call) {
  prototype <- new_data_frame(lapply(rlang::set_names(names), \(name) logical()))
  terms <- handle_formula_error(stats::terms(formula, data = prototype), "data", call)
  variables <- as.list(attr(terms, "variables"))[-1]
  check_one_sided_formula(formula, length(variables), call)
  if (rlang::is_call(variables[[1]], c("Surv", "interval_data", "cbind"))) {
    raise_rows_needed("A response of several columns", call)
  }
  if (length(prior$formulas) > 0) raise_rows_needed("A prior with `formulas`", call)
  for (variable in variables[-1]) {
    is_factor <- rlang::is_call(variable, c("factor", "as.factor"), 1) && is.name(variable[[2]])
    if (!is.name(variable) && !is_factor) {
      raise_rows_needed(
        sprintf("The term `%s`, unless mutate() adds it,", deparse1(variable)), call
      )
    }
  }
  right_side <- if (length(formula) == 3) stats::formula(terms)[[3]] else 1
  groups <- all.vars(right_side)
  check_has_columns(prototype, groups, "data", call)
  list(
    response = variables[[1]], right_side = right_side, groups = groups,
    is_bare = groups %in% vapply(Filter(is.name, variables[-1]), as.character, ""),
    response_variables = intersect(all.vars(variables[[1]]), names)
  )
}

query_cells <- function(source, is_bare, na_rm, call) {
  pilot <- query_pilot(source)
  prototype <- collect_table(utils::head(source, 0))
  is_numeric <- !vapply(prototype[list_group_columns(prototype)], is_categorical_type, NA)
  if (any(is_numeric & is_bare) && pilot$group_count > clamp_values(pilot$size / 2, c(2, 5000))) {
    raise_rows_needed("A numeric covariate whose values are mostly distinct", call)
  }
  is_number <- is.numeric(pilot$quantiles) && !is.object(pilot$quantiles)
  is_tied <- pilot$cell_count <= max(5000, 0.55 * pilot$size)
  cells <- if (is_tied || !is_number) query_exact_cells(source)
  if (!is.null(cells)) {
    check_cells(cells, na_rm, call)
    return(cells)
  }
  if (!is_number) {
    raise_rows_needed("A response of this type, unless mutate() converts it to a number,", call)
  }
  query_binned_cells(source, pilot, \(cells) check_cells(cells, na_rm, call), call)
}

is_categorical_type <- function(column) {
  is.character(column) || is.factor(column) || is.logical(column)
}

# As parse_formula(), for the `rows` of build_aggregated_rows(). The caller's environment would
# bring the connection into the fit.
build_aggregated_model <- function(parts, rows, prior, call) {
  data <- stats::setNames(rows$groups, parts$groups)
  name <- utils::tail(make.unique(c(parts$groups, "response")), 1)
  data[[name]] <- rows$arguments$x
  formula <- rlang::new_formula(as.name(name), parts$right_side, globalenv())
  get_formulas <- function(has_covariates) if (is_regression_prior(prior, has_covariates)) list()
  model <- parse_formula(formula, data, get_formulas, call)
  if (!is.null(model$terms)) {
    model$formula[[2]] <- parts$response
    model$response_term <- list(expression = parts$response, variables = parts$response_variables)
  }
  model
}
