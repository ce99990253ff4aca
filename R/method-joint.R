# A data frame with the fit's columns, from the user's `newdata`. A matrix without names, or a
# vector for a fit of one factor, is matched by position.
parse_joint_rows <- function(newdata, fit, arg = caller_arg(newdata), call = caller_env()) {
  force(arg)
  names <- names(fit$columns)
  if (is.atomic(newdata) && is.null(dim(newdata))) {
    newdata <- if (length(names) == 1) {
      new_data_frame(stats::setNames(list(newdata), names))
    } else {
      rbind(newdata)
    }
  }
  if (is.matrix(newdata) && is.null(colnames(newdata)) && ncol(newdata) == length(names)) {
    colnames(newdata) <- names
  }
  check_requirement(length(dim(newdata)) == 2, newdata, "a data frame or a matrix", arg, call)
  newdata <- as.data.frame(newdata)
  check_has_columns(newdata, names, arg, call)
  parse_table(newdata[names], arg, call)
}

# Returns a function from indices of the rows of `table` to a matrix, draws by those rows.
build_joint_evaluator <- function(fit, table, arg, log = FALSE, call = caller_env()) {
  rows <- encode_table(table, fit$columns, arg, call)
  rows$log_jacobian[find_empty_rows(table)] <- NA
  function(index) {
    handle_corrupt_fit(
      evaluate_joint_posterior(fit$posterior, slice_encoded_rows(rows, index), log), fit
    )
  }
}

compute_joint_predictive <- function(fit, table, log, call = caller_env()) {
  evaluate <- build_joint_evaluator(fit, table, "x", log, call)
  unlist(lapply(build_point_chunks(fit, seq_len(nrow(table))), function(index) {
    values <- evaluate(index)
    if (log) compute_log_column_sums(values) - log(nrow(values)) else colMeans(values)
  }))
}

sample_joint_predictive <- function(fit, n) {
  rows <- encode_table(new_data_frame(n = as.integer(n)), fit$columns, "x", NULL)
  draws <- sample.int(get_draw_count(fit$posterior), n, replace = TRUE)
  sample_joint_rows(fit$posterior, fit$columns, rows, draws)
}

#' Evaluate and score a joint density
#'
#' `predict()` gives the density at each row, with a band. `loo()` scores each fitted row as it does
#' for [one variable][loo.bayesieve_fit]. [dpredictive()], [density_draws()] and [rpredictive()]
#' take a joint fit too.
#'
#' Columns match by name. A missing entry is integrated out, and a factor's level or an atom
#' contributes its probability. A density below about 1e-195 is zero.
#'
#' @inheritParams predict.bayesieve_fit
#' @param object,x A fit from [bayes_density.data.frame()].
#' @param newdata A data frame or matrix. The default is the fitted table, or for a fit of one
#'   factor its levels.
#' @param cores The number of processes for Pareto smoothing.
#' @returns `predict()` gives the rows with the columns `estimate`, `lower` and `upper`. `loo()`
#'   gives an object of class `psis_loo`.
#' @examples
#' fit <- bayes_density(faithful)
#' predict(fit, data.frame(eruptions = c(2, 3, 4.5), waiting = c(55, 70, 80)))
#' @export
predict.bayesieve_joint_fit <- function(object, newdata = NULL, level = 0.95,
                                        band = c("pointwise", "simultaneous", "none"), ...) {
  rlang::check_dots_empty()
  fit <- validate_joint_fit(object)
  band <- rlang::arg_match(band)
  check_level(level)
  newdata <- newdata %||% if (length(fit$columns) == 1) fit$columns[[1]]$levels else fit$arguments$x
  table <- parse_joint_rows(newdata, fit, "newdata")
  evaluate <- build_joint_evaluator(fit, table, "newdata")
  curve <- summarise_curves(fit, seq_len(nrow(table)), "density", level, band, evaluate)
  estimate <- unname(curve[, 1])
  bind_covariates(table, new_table(
    estimate = estimate, lower = pmin(estimate, curve[, 2]), upper = pmax(estimate, curve[, 3])
  ))
}

#' @rdname predict.bayesieve_joint_fit
#' @exportS3Method loo::loo
loo.bayesieve_joint_fit <- function(x, ..., cores = getOption("mc.cores", 1)) {
  rlang::check_dots_empty()
  fit <- validate_joint_fit(x)
  check_count(cores, 1, 1024)
  check_capabilities(fit$prior, "loo", environment())
  counts <- as.double(fit$arguments$weights[fit$rows] %||% rep(1, length(fit$rows)))
  if (has_sampling_weights(fit) || !is_whole_vector(counts) || sum(counts) > 1e7) {
    raise_error("{.fn loo} needs whole-number frequencies as {.arg weights}, and at most 1e7 rows.")
  }
  table <- vec_slice(fit$arguments$x, fit$rows)
  evaluate <- build_joint_evaluator(fit, table, "x", log = TRUE)
  scores <- do.call(rbind, lapply(build_point_chunks(fit, counts), function(index) {
    values <- pmax(evaluate(index), -1e5)
    compute_smoothed_scores(
      list(scored = values, removed = fit$power * values), fit$posterior$sampling, cores
    )
  }))
  index <- rep(seq_along(counts), round(counts))
  new_loo(
    scores[index, , drop = FALSE], get_draw_count(fit$posterior),
    rlang::hash(as.list(vec_slice(table[sort(names(table), method = "radix")], index)))
  )
}

#' @export
mean.bayesieve_joint_fit <- function(x, ...) validate_fit(x)

#' @export
median.bayesieve_joint_fit <- function(x, na.rm = FALSE, ...) validate_fit(x)

#' @export
coef.bayesieve_joint_fit <- function(object, ...) validate_fit(object)

#' @export
quantile.bayesieve_joint_fit <- function(x, ...) validate_fit(x)

#' @export
simulate.bayesieve_joint_fit <- function(object, nsim = 1, seed = NULL, ...) {
  raise_error("{.fn simulate} does not take the fit of a table. Use {.fn rpredictive}.")
}

#' @export
nobs.bayesieve_joint_fit <- function(object, ...) {
  validate_joint_fit(object)$observation_count
}
