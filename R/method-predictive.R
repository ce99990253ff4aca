#' The estimate as a distribution
#'
#' Density, distribution function, quantiles and random values of the posterior mean distribution:
#' the pseudo-Bayes estimate of Walker and Hjort, which is also the distribution of a new
#' observation.
#'
#' Up to 2000 points are evaluated directly. If the estimate is smooth, more are interpolated from a
#' table of polynomials that is built for the call, with relative error below 1e-6. For a quantile,
#' that is the error in its tail probability.
#'
#' If the fit has atoms, the density is that of the continuous part, and integrates to that part's
#' probability.
#'
#' @param x,q Points. For a joint fit, `x` is a table of rows, and `rpredictive()` gives one.
#'   For a fit with covariates, `x` is a data frame of those and the response, and
#'   a censored response gets the probability of its interval.
#' @param p Probabilities. One outside 0 to 1 gives `NaN`, with a warning.
#' @param n The number of values to draw, or a vector of that length.
#' @inheritParams density_draws
#' @param log,log.p If `TRUE`, densities and probabilities are logs, which stay finite far into the
#'   tails.
#' @param lower.tail If `FALSE`, probabilities are of the values above the point.
#' @returns A vector with the length, names and dimensions of the first argument, or of length `n`.
#' @examples
#' fit <- bayes_density(rivers, support = c(0, Inf))
#' dpredictive(500, fit)
#' ppredictive(1000, fit, lower.tail = FALSE)
#' qpredictive(c(0.1, 0.5, 0.9), fit)
#' rpredictive(5, fit)
#' @name predictive
NULL

#' @rdname predictive
#' @export
dpredictive <- function(x, fit, log = FALSE) {
  check_flag(log)
  if (is_joint_fit(fit)) {
    fit <- validate_joint_fit(fit)
    return(compute_joint_predictive(fit, parse_joint_rows(x, fit), log))
  }
  if (is_conditional_fit(fit)) {
    fit <- validate_conditional_fit(fit)
    values <- compute_response_log_densities(fit, parse_new_rows(x, fit))
    return(if (log) values else exp(values))
  }
  fit <- validate_fit(fit)
  points <- as_numbers(drop_dimensions(x), fit$unit, "x")
  restore_shape(evaluate_predictive(fit, points, if (log) "log_density" else "density"), x)
}

#' @rdname predictive
#' @export
ppredictive <- function(q, fit, lower.tail = TRUE, log.p = FALSE) {
  fit <- validate_fit(fit)
  check_flag(lower.tail)
  check_flag(log.p)
  points <- as_numbers(drop_dimensions(q), fit$unit, "q")
  direction <- if (lower.tail) -1 else 1
  tails <- if (log.p) {
    compute_log_tails(fit, points, direction)
  } else {
    evaluate_predictive(fit, points, get_tail_quantity(direction))
  }
  restore_shape(tails, q)
}

#' @rdname predictive
#' @export
qpredictive <- function(p, fit, lower.tail = TRUE, log.p = FALSE) {
  fit <- validate_fit(fit)
  check_flag(lower.tail)
  check_flag(log.p)
  levels <- as_numbers(drop_dimensions(p), NULL, "p")
  invalid <- which(if (log.p) levels > 0 else levels < 0 | levels > 1)
  if (length(invalid) > 0) {
    cli::cli_warn(
      "NaNs produced: {.arg p} has {levels[invalid[1]]}, which is not a
       {if (log.p) 'log probability' else 'probability'}."
    )
    levels[invalid] <- NA
  }
  quantiles <- if (lower.tail && !log.p) {
    compute_predictive_quantiles(fit, levels)
  } else {
    compute_tail_quantiles(fit, levels, if (lower.tail) -1 else 1, log.p)
  }
  quantiles[invalid] <- NaN
  restore_shape(apply_unit(quantiles, fit$unit), p)
}

#' @rdname predictive
#' @export
rpredictive <- function(n, fit) {
  if (length(n) != 1 && !is.null(n)) n <- length(n)
  if (is_joint_fit(fit)) {
    fit <- validate_joint_fit(fit)
    check_count(n, 0, 2^26 %/% length(fit$columns))
    return(sample_joint_predictive(fit, n))
  }
  fit <- validate_fit(fit)
  check_count(n, 0, 2^28)
  apply_unit(compute_predictive_quantiles(fit, stats::runif(n)), fit$unit)
}

drop_dimensions <- function(x) {
  if (is.array(x) && !inherits(x, "Surv")) dim(x) <- NULL
  x
}

# Gives `values` the names and dimensions of the argument `x`.
restore_shape <- function(values, x) {
  if (is.array(x)) {
    dim(values) <- dim(x)
    dimnames(values) <- dimnames(x)
  } else if (!is.data.frame(x)) {
    names(values) <- names(x)
  }
  values
}

#' Replicate the data
#'
#' Each replicate is a sample from one drawn distribution, so replicates differ by the posterior's
#' uncertainty as well as by chance. They are truncated as the data were, but neither rounded nor
#' censored. If the truncation limits differ by row, as under delayed entry, each value lies within
#' the limits of its own row. With another `n`, or with weights that are not whole-number
#' frequencies, the rows are sampled in proportion to their weights.
#'
#' @inheritParams predict.bayesieve_fit
#' @param nsim The number of replicates.
#' @param seed A seed for this call alone, or `NULL`.
#' @param n The size of each replicate. All of them together may hold \eqn{2^{28}} values.
#' @returns `simulate()`: a data frame with a column for each replicate, and the `"seed"` attribute
#'   of [stats::simulate()]. `nobs()`: the number of observations, which is
#'   the sum of the frequencies, or under sampling weights the number of rows.
#' @examples
#' fit <- bayes_density(precip)
#' replicates <- simulate(fit, 200)
#'
#' # Is the driest city drier than the fit expects?
#' mean(sapply(replicates, min) < min(precip))
#' @export
simulate.bayesieve_fit <- function(object, nsim = 1, seed = NULL, n = round(nobs(object)), ...) {
  rlang::check_dots_empty()
  object <- validate_fit(object)
  check_count(nsim, 1, 1e6)
  check_count(n, 0, 2^28 %/% nsim)
  if (!is.null(seed)) withr::local_seed(seed)
  seed <- describe_seed(seed)
  draws <- sample.int(get_draw_count(object$posterior), nsim, replace = TRUE)
  frame <- if (isTRUE(object$has_row_limits)) {
    build_frame_on_domain(object$arguments, object$domain, NULL)
  }
  replicates <- lapply(draws, function(draw) {
    single_draw <- average_fit(object, draw)
    limits <- if (is.null(frame)) {
      new_limits(object$truncation_limits)
    } else {
      vec_slice(frame$row_limits, select_replicate_rows(frame, n))
    }
    apply_unit(sample_within_limits(single_draw, limits, n), object$unit)
  })
  structure(list2DF(stats::setNames(replicates, paste0("sim_", seq_len(nsim)))), seed = seed)
}

select_replicate_rows <- function(frame, n) {
  row_count <- length(frame$lower)
  weights <- get_row_weights(frame)
  if (identical(frame$count, frame$weight) && all(weights %% 1 == 0) && sum(weights) == n) {
    rep(seq_len(row_count), weights)
  } else {
    sample.int(row_count, n, replace = TRUE, prob = weights)
  }
}

# `fit` has one draw. `limits` is a table like `row_limits`, with one row or with `n`.
sample_within_limits <- function(fit, limits, n) {
  atoms <- fit$atoms
  evaluate_continuous <- function(x, quantity) {
    atoms$continuous_probability * evaluate_posterior(fit$posterior, x, quantity)[1, ]
  }
  observable <- locate_limit_atoms(limits, atoms$value)
  below <- evaluate_continuous(limits$lower, "cdf") +
    c(0, cumsum(atoms$probability))[observable$first]
  above <- evaluate_continuous(limits$upper, "survival") +
    c(rev(cumsum(rev(atoms$probability))), 0)[observable$last + 1]
  p <- stats::runif(n, pmin(below, 1 - above), 1 - above)
  values <- compute_predictive_quantiles(fit, pmin(p, max_below_one))
  pmin(pmax(values, limits$lower), limits$upper)
}

#' @rdname simulate.bayesieve_fit
#' @importFrom stats nobs
#' @export
nobs.bayesieve_fit <- function(object, ...) {
  validate_fit(object)$observation_count
}
