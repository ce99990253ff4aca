# The response and the design of a parametric regression. A block describes one parameter's
# predictor: its `terms`, its `contrasts` and the `names` of its coefficients.

max_coefficient_count <- 300

# The `successes` and `trials` of a binomial response, as glm() reads it, and the `weights` that
# remain. `levels` is NULL, or those of a factor, of which the first is the failure.
parse_binomial_response <- function(response, weights, size, levels, call,
                                    can_weigh_trials = FALSE) {
  if (NCOL(response) == 2 && !inherits(response, "Surv")) {
    successes <- as_numbers(response[, 1], NULL, "x", call)
    trials <- successes + as_numbers(response[, 2], NULL, "x", call)
  } else {
    if (!is.null(levels)) {
      check_known_values(response, levels, "response", "newdata", call)
      response <- as.character(response) != levels[1]
    }
    successes <- as_numbers(if (is.logical(response)) 1 * response else response, NULL, "x", call)
    trials <- rep(size, length(successes))
    has_proportions <- any(successes %% 1 != 0, na.rm = TRUE)
    if (all(can_weigh_trials, size == 1, !is.null(weights), has_proportions)) {
      trials <- as_numbers(weights, call = call)
      successes <- successes * trials
      weights <- NULL
    }
  }
  counts <- c(successes, trials - successes)
  if (any(counts < -1e-7 | abs(counts - round(counts)) > 1e-3, na.rm = TRUE)) {
    raise_error(c(
      "{.arg x} is outside the binomial's range: its successes and failures must be whole numbers,
       zero or more.",
      i = "Give zeros and ones, a factor, {.code cbind(successes, failures)}, or proportions with
           the trials as {.arg weights}."
    ), call)
  }
  list(successes = round(successes) + 0 * trials, trials = round(trials), weights = weights)
}

# The indices of a multinomial `response` among `levels`, which are NULL if it holds indices.
parse_categories <- function(response, levels, call) {
  if (is.null(levels)) {
    return(response)
  }
  check_known_values(response, levels, "response", "newdata", call)
  match(as.character(response), levels)
}

# `prefix` precedes the coefficients' names.
new_design_block <- function(terms, covariates, prefix) {
  block <- list(terms = stats::delete.response(terms))
  columns <- build_block_columns(block, covariates)
  c(
    block,
    list(
      contrasts = attr(columns, "contrasts"),
      names = paste0(prefix, colnames(columns), recycle0 = TRUE)
    )
  )
}

list_term_variables <- function(terms) {
  vapply(as.list(attr(terms, "variables"))[-1], \(x) deparse1(x, backtick = is.call(x)), "")
}

build_block_columns <- function(block, covariates) {
  # A variable that the formula subtracts is not among the covariates.
  covariates[setdiff(list_term_variables(block$terms), names(covariates))] <- 0
  stats::model.matrix(block$terms, structure(covariates, terms = block$terms), block$contrasts)
}

compute_block_offsets <- function(block, covariates) {
  offsets <- covariates[list_term_variables(block$terms)[attr(block$terms, "offset")]]
  Reduce(`+`, offsets, double(nrow(covariates)))
}

# The largest factor by which sampling `weights` raise a least squares coefficient's variance above
# what they imply as frequencies, and at least one. A small, heavily weighted group has the largest.
compute_weighting_effect <- function(columns, weights) {
  decomposition <- qr(columns * sqrt(weights))
  kept <- seq_len(decomposition$rank)
  triangle <- qr.R(decomposition)[kept, kept, drop = FALSE]
  influences <- backsolve(triangle, t(qr.Q(decomposition)[, kept, drop = FALSE]))^2
  max(influences %*% weights / rowSums(influences), 1)
}

check_coefficient_count <- function(coefficient_count, row_count, call) {
  if (coefficient_count > max_coefficient_count) {
    raise_error(c(
      "The model has {coefficient_count} or more coefficients, and the limit is
       {max_coefficient_count}.",
      i = "Remove a term, merge rare levels, or use {.fn dirichlet_mixture}, which pools them."
    ), call)
  }
  if (coefficient_count > row_count) {
    raise_error("The model has {coefficient_count} coefficients, but only {row_count} rows.", call)
  }
}

# The `design`, which has orthogonal columns of unit mean square, and the `rotation` from its
# coefficients to those of `columns`. The coefficient named `last` stays a multiple of one.
rotate_design <- function(columns, names, last, call) {
  if (ncol(columns) == 0) raise_error("Each formula needs an intercept or a term.", call)
  order <- order(names %in% last)
  decomposition <- qr(columns[, order, drop = FALSE], tol = 1e-10)
  if (decomposition$rank < ncol(columns)) {
    index <- order[decomposition$pivot[-seq_len(decomposition$rank)]]
    aliased <- names[index] # nolint: object_usage_linter.
    raise_error(c(
      "The term{?s} {.var {aliased}} {?is/are} aliased: zero, or a linear function of others.",
      i = "Remove a term from the formula."
    ), call)
  }
  triangle <- qr.R(decomposition)
  rotation <- backsolve(triangle * sign(diag(triangle)), diag(sqrt(nrow(columns)), ncol(columns)))
  rotation <- rotation[order(order), order(order), drop = FALSE]
  list(design = columns %*% rotation, rotation = rotation)
}
