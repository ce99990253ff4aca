# Makes the expressions of a formula give the same value for a row whichever other rows are present,
# as predict() needs. `variables` is a data frame of the columns that an expression reads.

# A formula of the terms and offsets in a list of `all_terms`, without the variables that none uses.
build_right_side <- function(all_terms) {
  join <- function(operator, operands) Reduce(\(a, b) call(operator, a, b), operands)
  products <- lapply(unname(all_terms), function(terms) {
    expressions <- as.list(attr(terms, "variables"))[-1]
    list_product <- function(term) join(":", expressions[attr(terms, "factors")[, term] > 0])
    c(
      lapply(seq_along(attr(terms, "term.labels")), list_product),
      expressions[attr(terms, "offset")]
    )
  })
  rlang::new_formula(NULL, join("+", c(1, unlist(products))), environment(all_terms[[1]]))
}

# The objects that `expression` names and that have `row_count` rows.
find_variables <- function(expression, data, env, row_count) {
  variables <- lapply(rlang::set_names(all.vars(expression)), function(name) {
    if (name %in% names(data)) data[[name]] else get0(name, env)
  })
  is_column <- function(x) {
    (is.atomic(x) || inherits(x, c("bayesieve_intervals", "POSIXlt"))) && NROW(x) == row_count
  }
  new_data_frame(Filter(is_column, variables), row_count)
}

evaluate_or_null <- function(expression, variables, env) {
  tryCatch(suppressWarnings(eval(expression, variables, env)), error = \(error) NULL)
}

# Replaces each summary of the variables, such as `mean(age)`, by its value.
replace_summaries <- function(expression, variables, env) {
  for (index in which(vapply(as.list(expression), is.call, TRUE))) {
    argument <- expression[[index]]
    value <- if (any(all.vars(argument) %in% names(variables))) {
      evaluate_or_null(argument, variables, env)
    }
    is_summary <- is.atomic(value) && length(value) > 0 && NROW(value) != nrow(variables)
    expression[[index]] <- if (is_summary) value else replace_summaries(argument, variables, env)
  }
  expression
}

# Whether `expression` gives other values than `column` on a few of the rows, as `cut(x, 3)` does.
is_row_dependent <- function(expression, column, variables, env) {
  row_count <- nrow(variables)
  samples <- if (row_count > 2) list(1:2, row_count - 0:1)
  any(vapply(samples, function(rows) {
    value <- evaluate_or_null(expression, vec_slice(variables, rows), env)
    convert <- if (is.factor(column)) as.character else as.double
    !is.null(value) && !isTRUE(all.equal(convert(value), convert(vec_slice(column, rows))))
  }, TRUE))
}

# A plain data frame, in which text and logical columns are factors.
strip_model_frame <- function(frame) {
  columns <- lapply(frame, function(column) {
    if (is.matrix(column) && ncol(column) > 1) {
      return(matrix(as.double(column), nrow(column), dimnames = list(NULL, colnames(column))))
    }
    if (is.matrix(column)) column <- c(column)
    oldClass(column) <- setdiff(oldClass(column), "AsIs")
    if (is.character(column) || is.logical(column)) factor(column) else column
  })
  new_data_frame(columns, nrow(frame))
}

# The `terms`, `covariates` and `data` of a model `frame`. A covariate that depends on other rows
# becomes a variable itself.
resolve_covariates <- function(frame, data) {
  terms <- attr(frame, "terms")
  env <- environment(terms)
  covariates <- strip_model_frame(frame)
  expressions <- attr(terms, "predvars")
  variables <- find_variables(expressions, data, env, nrow(frame))
  expressions <- replace_summaries(expressions, variables, env)
  for (index in which(vapply(as.list(expressions)[-1], is.call, TRUE))) {
    if (is_row_dependent(expressions[[index + 1]], covariates[[index]], variables, env)) {
      expressions[[index + 1]] <- as.name(names(covariates)[index])
      variables[[names(covariates)[index]]] <- covariates[[index]]
    }
  }
  attr(terms, "predvars") <- expressions
  list(
    terms = terms, covariates = covariates,
    data = variables[intersect(all.vars(expressions), names(variables))]
  )
}

# The `expression` that gives the response of new rows, and the names of its `variables`.
resolve_response <- function(expression, response, data, env) {
  variables <- find_variables(expression, data, env, NROW(response))
  if (ncol(variables) == 0 || rlang::is_call(expression, c("$", "[["))) {
    return(list(expression = as.name(deparse1(expression)), variables = deparse1(expression)))
  }
  expression <- replace_summaries(stats::makepredictcall(response, expression), variables, env)
  list(expression = expression, variables = names(variables))
}
