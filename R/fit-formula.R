#' Estimate a density by group, or given covariates
#'
#' Fits the whole distribution of a response as a function of covariates. Its location, scale and
#' shape may all change with them, and groups are pooled partially.
#'
#' @section The conditional mixture:
#' The default prior gives a mixture of up to six normals, on a transformed scale if the response
#' is bounded. The components share a location and a log scale, each of which is a sum over the
#' formula's terms:
#'
#' | Term | Effect |
#' |---|---|
#' | A numeric vector or date, such as `age` or `log(age)` | A line plus a penalised cubic spline |
#' | A matrix, such as `poly(age, 2)` | Linear in its columns |
#' | A factor, text or logical column, or `a:b` of those | A random effect for each level |
#' | `age:sex` | A slope and a simple curve for each level |
#' | `age:weight` | Linear in the product |
#'
#' An interaction with a numeric covariate brings the terms without it, so that no result depends on
#' the covariate's origin. A term that depends on other rows, such as `cut(age, 3)` or `rank(age)`,
#' must be a column of any new data. A summary such as `mean(age)` keeps its fitted value.
#'
#' Each component's mean, sd and weight also depend on the terms, more smoothly, as does the
#' probability of each atom. Every effect is shrunk towards zero by a learned amount. Beyond the
#' range of a covariate its effects continue linearly at first, and the band widens.
#'
#' The transformation and the number of components are chosen first, from posterior modes, and the
#' components' priors are centred on that mode. The tempered posterior is exact given those. The
#' default power is 0.6. There is no [log_evidence()]: compare formulas with
#' [loo()][loo.bayesieve_conditional_fit].
#'
#' The limits are 50 numeric covariates, 5000 levels in the term that has most, and 400 columns
#' for the other terms. A column is a level, or one of a spline's 4 to 25 basis functions.
#'
#' @section Other priors:
#' A prior on parameters, such as [jeffreys_prior()], gives a parametric regression: see its help.
#'
#' Any other prior, a mixture with given settings, or a response with a `period`, is fitted to each
#' group alone, on a common support. Every covariate must then be a factor or have two values.
#'
#' @section Weights and survey designs:
#' Sampling weights are rescaled within each group, so that a group counts as its own effective
#' sample size however heavily it is weighted. Tied responses are read as copied rows only if their
#' covariates are tied too.
#'
#' A design's weights are sampling weights. They are scaled to sum to the size of the simple random
#' sample that would be as precise, by [survey::svytotal()], for the mean of the response's normal
#' scores or for their slopes on the covariates, whichever is less. With few clusters it is reduced,
#' to widen intervals as Student's t does. One design effect applies to every feature and group.
#'
#' @inheritParams bayes_density
#' @param formula `response ~ covariates`, as for [lm()]. The response is anything that `x` may be
#'   in [bayes_density()]. `y ~ 1` and `~ y` fit one variable.
#'   Only a parametric regression may lack an intercept.
#' @param data A data frame, or a [lazy table][databases]. `weights`, `truncation` and `subset` are
#'   evaluated in it.
#' @param ... `power`, `support`, `rounding`, `control`, `atoms`, `weight_type`, `discrete` and
#'   `period`, as in [bayes_density()]. How the response was recorded is found from all rows.
#' @param subset A condition on the rows, or their indices.
#' @param na.rm Whether to drop the rows whose response or covariates are missing.
#' @param offset For a parametric regression, a further offset, which is evaluated in `data`.
#' @param design A [survey::svydesign()] or a replicate design, in place of `data` and `weights`.
#' @returns With covariates, a fit of class `bayesieve_conditional_fit`. Read it with
#'   [get_conditional()], [predict()][predict.bayesieve_conditional_fit], [compare_groups()],
#'   [residuals()][residuals.bayesieve_conditional_fit] and
#'   [plot()][plot.bayesieve_conditional_fit]. [update()] works as for [lm()].
#' @examples
#' fit <- bayes_density(weight ~ feed, chickwts)
#' plot(fit)
#' compare_groups(fit, "median")
#'
#' plot(bayes_density(dist ~ speed, cars))
#' @export
bayes_density.formula <- function(formula, data = NULL, prior = dirichlet_mixture(), ...,
                                  weights = NULL, truncation = NULL, subset = NULL, na.rm = FALSE,
                                  design = NULL, offset = NULL) {
  call <- environment()
  arguments <- c(
    list(prior = prior, na.rm = na.rm), list_formula_settings(..., call = call)
  )
  arguments <- validate_arguments(arguments, call)
  columns <- rlang::enquos(weights = weights, truncation = truncation, subset = subset)
  offset <- rlang::enexpr(offset)
  if (!is.null(offset) && length(formula) == 3) {
    formula[[3]] <- rlang::expr(!!formula[[3]] + offset(!!offset))
  }
  if (!is.null(design)) {
    check_survey_design(design, !is.null(data) || !rlang::quo_is_null(columns$weights), call)
    data <- stats::model.frame(design)
  }
  given <- as.list(match.call())[-1]
  if (is_lazy_table(data)) {
    fit <- fit_lazy_table(formula, data, arguments, columns, call)
    # do.call() puts the table itself in the call.
    if (!is.language(given$data)) given$data <- quote(data)
    attributes(given$formula) <- NULL
  } else {
    fit <- fit_local_table(formula, data, arguments, columns, design, call)
  }
  if (is_conditional_fit(fit)) {
    fit$call <- rlang::call2("bayes_density", !!!given, .ns = "bayesieve")
  }
  fit
}

# `columns` are quosures, which are evaluated in `data`.
fit_local_table <- function(formula, data, arguments, columns, design, call) {
  get_formulas <- function(has_covariates) {
    if (is_regression_prior(arguments$prior, has_covariates)) as.list(arguments$prior$formulas)
  }
  model <- parse_formula(formula, data, get_formulas, call)
  columns <- lapply(columns, rlang::eval_tidy, data)
  if (!is.null(design)) {
    columns$weights <- stats::weights(design, type = "sampling")
    arguments$weight_type <- "sampling"
  }
  selected <- parse_subset(columns$subset, NROW(model$response), call)
  rows <- selected
  if (!is.null(model$terms)) {
    rows <- drop_incomplete_rows(model$covariates, rows, arguments$na.rm, call)
  }
  arguments[c("x", "weights", "truncation")] <- list(
    model$response, columns$weights, columns$truncation
  )
  arguments <- slice_arguments(arguments, rows, call)
  if (length(rows) == 0) raise_error("No row is selected and has every covariate.", call)
  if (!is.null(model$terms)) model <- slice_model_rows(model, rows)
  fit <- handle_response_error(fit_formula_rows(model, arguments, design, rows, call), model$name)
  fit$missing_count <- fit$missing_count + length(selected) - length(rows)
  fit
}

list_formula_settings <- function(..., power = NULL, support = NULL, rounding = NULL,
                                  control = sampler_control(), atoms = NULL, weight_type = NULL,
                                  discrete = NULL, period = NULL, call) {
  check_no_other_arguments(..., call = call)
  list(
    power = power, support = support, rounding = rounding, control = control, atoms = atoms,
    weight_type = weight_type, discrete = discrete, period = period
  )
}
