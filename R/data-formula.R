# Reads a formula and its data. The `covariates` of a fit are the columns of its model frame, such
# as `log(age)`, as factors, vectors or matrices. Its `data` are the variables that they come from.

# The `response` of `formula`, its `name`, and the `terms`, `covariates` and `data` of its right
# side. `~ y` has no right side. `get_formulas(has_covariates)` gives NULL, or for a parametric
# regression a list of its other formulas, whose variables then join those of the `main_terms`.
parse_formula <- function(formula, data, get_formulas, call) {
  check_requirement(is.null(data) || is.list(data), data, "a data frame", "data", call)
  terms <- handle_formula_error(stats::terms(formula, data = data), "data", call)
  term_count <- length(attr(terms, "term.labels"))
  check_one_sided_formula(formula, term_count, call)
  has_covariates <- length(formula) == 3 && term_count + length(attr(terms, "offset")) > 0
  formulas <- if (length(formula) == 3) get_formulas(has_covariates)
  check_formula_terms(terms, !is.null(formulas), call)
  response <- handle_formula_error(eval(formula[[2]], data, environment(formula)), "data", call)
  if (inherits(response, "AsIs")) class(response) <- oldClass(response)[-1]
  model <- list(response = response, name = rlang::as_label(formula[[2]]))
  if (!has_covariates && is.null(formulas)) {
    return(model)
  }
  right_side <- build_right_side(c(list(terms), lapply(formulas, stats::terms)))
  if (length(all.vars(right_side)) == 0) data <- data %||% new_data_frame(n = NROW(response))
  covariates <- handle_formula_error(
    stats::model.frame(right_side, data, na.action = stats::na.pass), "data", call
  )
  if (nrow(covariates) != NROW(response)) {
    raise_error(
      "The response has {NROW(response)} rows, but the covariates have {nrow(covariates)}.", call
    )
  }
  c(model, resolve_covariates(covariates, data), list(
    row_names = attr(covariates, "row.names"), formula = stats::formula(terms),
    main_terms = if (!is.null(formulas)) terms,
    response_term = resolve_response(formula[[2]], response, data, environment(formula))
  ))
}

check_one_sided_formula <- function(formula, term_count, call) {
  if (length(formula) == 2 && term_count != 1) {
    raise_error("A {.arg formula} with no left side must name one variable, as {.code ~ y}.", call)
  }
}

check_formula_terms <- function(terms, is_regression, call) {
  if (!is.null(attr(terms, "offset")) && !is_regression) {
    raise_error(c(
      "{.arg formula} has an offset, which only a prior on parameters can use.",
      i = "Give it as a covariate, or subtract it from the response."
    ), call)
  }
  variables <- as.list(attr(terms, "variables"))
  specials <- c("cluster", "frailty", "pspline", "ridge", "strata", "tt")
  is_special <- vapply(variables, rlang::is_call, TRUE, specials, ns = c("", "survival"))
  if (any(is_special)) {
    raise_error(c(
      "The term {.code {deparse1(variables[is_special][[1]])}} is only for the survival package.",
      i = "For strata, use a factor, or give a prior on parameters its {.arg formulas}.",
      i = "For clusters, give a {.arg design}."
    ), call)
  }
  if (any(vapply(variables, rlang::is_call, TRUE, "|"))) {
    raise_error(c(
      "{.arg formula} has a term with {.code |}.",
      i = "The default prior gives each factor a random effect already.",
      i = "For a logical condition, use {.code I(a | b)}."
    ), call)
  }
}

# The checks of one variable call the response `x`.
handle_response_error <- function(code, name) {
  withCallingHandlers(code, bayesieve_error = function(error) {
    if (name != "x" && grepl("`x`", error$message, fixed = TRUE)) {
      error$body <- c(
        error$body, i = cli::format_inline("{.arg x} is the response, {.var {name}}.")
      )
      stop(error)
    }
  })
}

handle_formula_error <- function(code, arg, call) {
  withCallingHandlers(code, error = function(error) {
    raise_error("The formula cannot be evaluated in {.arg {arg}}.", call, parent = error)
  })
}

find_incomplete_rows <- function(covariates) {
  Reduce(`|`, lapply(covariates, function(column) {
    load_class_methods(column)
    if (is.matrix(column)) rowSums(is.na(column)) > 0 else is.na(column)
  }), logical(nrow(covariates)))
}

# The indices that `subset` selects from `row_count` rows. A missing condition selects nothing.
parse_subset <- function(subset, row_count, call) {
  if (is.null(subset)) {
    return(seq_len(row_count))
  }
  is_valid <- (is.logical(subset) && length(subset) %in% c(1, row_count)) ||
    (is.numeric(subset) && !anyNA(subset) && all(abs(subset) <= row_count))
  check_requirement(is_valid, subset, "a condition on each row, or row indices", "subset", call)
  seq_len(row_count)[if (is.logical(subset)) subset %in% TRUE else subset]
}

# The `rows` that have every covariate.
drop_incomplete_rows <- function(covariates, rows, na_rm, call) {
  covariates <- vec_slice(covariates, rows)
  is_incomplete <- find_incomplete_rows(covariates)
  if (any(is_incomplete) && !na_rm) {
    has_missing <- vapply(covariates, anyNA, TRUE)
    names <- names(covariates)[has_missing] # nolint: object_usage_linter.
    raise_error(c(
      "{sum(is_incomplete)} row{?s} {?has/have} a missing covariate, in {.var {names}}.",
      i = "Use {.code na.rm = TRUE} to drop {cli::qty(sum(is_incomplete))}{?it/them}."
    ), call)
  }
  rows[!is_incomplete]
}

# Whether each covariate divides the rows into groups: a factor, or a vector of two values.
list_grouping_covariates <- function(covariates) {
  vapply(covariates, \(x) is.factor(x) || (!is.matrix(x) && vctrs::vec_unique_count(x) <= 2), TRUE)
}

# For each row, the rank of its combination of the grouping covariates.
rank_groups <- function(covariates) {
  groups <- covariates[list_grouping_covariates(covariates)]
  if (ncol(groups) == 0) rep(1L, nrow(groups)) else vctrs::vec_rank(groups, ties = "dense")
}

# Returns `covariates` without unused levels.
validate_covariates <- function(covariates, call) {
  for (name in names(covariates)) {
    column <- covariates[[name]]
    if (!is.factor(column)) read_numeric_covariate(column, name, get_unit(column), call)
    distinct_count <- vctrs::vec_unique_count(column)
    if (distinct_count < 2) {
      raise_error(c(
        "The covariate {.var {name}} has only one value.", i = "Remove it from the formula."
      ), call)
    }
    if (is.factor(column)) {
      check_not_identifier(name, distinct_count, length(column), call)
      covariates[[name]] <- factor(column, ordered = FALSE, exclude = NULL)
    }
  }
  covariates
}

check_not_identifier <- function(name, level_count, row_count, call) {
  if (level_count == row_count && row_count > 2) {
    raise_error(c(
      "The covariate {.var {name}} has a different level in each of the {row_count} rows.",
      i = "If it is an identifier, remove it from the formula. If it holds numbers, convert it."
    ), call)
  }
}

read_numeric_covariate <- function(column, name, unit, call) {
  values <- if (is.matrix(column)) column else as_numbers(column, unit, name, call)
  if (any(is.infinite(values))) {
    raise_error(
      "The covariate {.var {name}} has {sum(is.infinite(values))} infinite value{?s}.", call
    )
  }
  values
}

# The covariates of `newdata`, with the types and levels of those in `model`, which may be a fit.
parse_new_covariates <- function(newdata, model, arg = caller_arg(newdata), call = caller_env()) {
  check_requirement(is.data.frame(newdata), newdata, "a data frame", arg, call)
  check_has_columns(newdata, names(model$data), arg, call)
  variables <- select_variables(newdata, model)
  # Spline bases fail without a complete row, and poly() of several variables with only one row.
  if (all(find_incomplete_rows(variables)) && (nrow(newdata) == 0 || !anyNA(model$data))) {
    return(vctrs::vec_init(model$covariates, nrow(newdata)))
  }
  variables <- vctrs::vec_rep(variables, 1 + (nrow(newdata) == 1))
  covariates <- strip_model_frame(handle_formula_error(
    stats::model.frame(model$terms, variables, na.action = stats::na.pass), arg, call
  ))
  conform_covariates(vec_slice(covariates, seq_len(nrow(newdata))), model, arg, call)
}

conform_covariates <- function(covariates, model, arg, call) {
  for (name in names(covariates)) {
    column <- covariates[[name]]
    fitted <- model$covariates[[name]]
    covariates[[name]] <- if (is.factor(fitted)) {
      check_known_values(column, levels(fitted), name, arg, call)
      factor(as.character(column), levels(fitted), exclude = if (!anyNA(levels(fitted))) NA)
    } else if (all(is.na(column)) && !is.matrix(fitted)) {
      vctrs::vec_init(fitted, length(column))
    } else {
      apply_unit(read_numeric_covariate(column, name, get_unit(fitted), call), get_unit(fitted))
    }
  }
  covariates
}

# The columns of `newdata` that the right side reads.
select_variables <- function(newdata, model) {
  new_data_frame(as.list(newdata)[names(model$data)], nrow(newdata))
}

check_has_columns <- function(data, names, arg, call) {
  absent <- setdiff(names, names(data))
  if (length(absent) > 0) {
    raise_error(c(
      "{.arg {arg}} lacks the column{?s} {.var {absent}}.",
      i = if (any(grepl("[$(]", absent))) {
        "A term that depends on other rows cannot be evaluated in new ones. Compute it in
         {.arg data} before the fit."
      }
    ), call)
  }
}

check_known_values <- function(values, known, name, arg, call) {
  unknown <- setdiff(as.character(values[!is.na(values)]), as.character(known))
  if (length(unknown) > 0) {
    raise_error(
      "{.var {name}} in {.arg {arg}} has the level{?s} {.val {unknown}}, which the data lacked.",
      call
    )
  }
}

# A label for each row of `data`, such as "sex = F, age = 60".
format_covariate_rows <- function(data) {
  parts <- Map(function(name, column) {
    text <- if (is.numeric(column) && !is.object(column)) signif(column, 4) else column
    paste(name, "=", if (is.matrix(text)) apply(text, 1, toString) else as.character(text))
  }, names(data), data)
  do.call(paste, c(unname(parts), sep = ", "))
}

# The columns of `data` and then those of `results`, which keep their names in a clash.
bind_covariates <- function(data, results) {
  names(data) <- utils::tail(make.unique(c(names(results), names(data))), ncol(data))
  new_data_frame(c(data, results), nrow(results))
}
