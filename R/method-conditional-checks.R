#' Check a fit with covariates
#'
#' `residuals()` gives normal quantile residuals (Dunn and Smyth, 1996): the z-score of each
#' response under its own predictive distribution. They are about standard normal if the model fits.
#' A count, an atom or a censored value covers a range of z-scores, and gets a quasirandom one from
#' that range, which is the same on every call. The fitted rows are scored within their truncation
#' limits, and new rows given any entry times. `augment()` adds the residuals to the data.
#'
#' `simulate()` draws new responses for the fitted rows. `loo()` scores the rows as it does for
#' [a fit of one variable][loo.bayesieve_fit], so `loo::loo_compare()` can tell whether a covariate
#' helps.
#'
#' @param object,x A fit from [bayes_density.formula()] with covariates.
#' @param newdata A data frame of covariates and responses, or `NULL` for the fitted rows. For
#'   `augment()` it may lack the response.
#' @param nsim The number of replicates, each from one posterior draw.
#' @param seed As in [stats::simulate()].
#' @param cores The number of processes for Pareto smoothing.
#' @param ... Must be empty.
#' @returns
#' * `residuals()`: a named vector with a value for each row. Dropped rows have none.
#' * `fitted()`: the predictive median of each row. For a parametric regression it is the posterior
#'   mean of the parameter that the main formula drives.
#' * `augment()`: the data with the columns `.fitted` and `.resid`.
#' * `simulate()`: a data frame with a column for each replicate.
#' * `loo()`: an object of class `psis_loo`.
#' @references Dunn, P. K. and Smyth, G. K. (1996). Randomized quantile residuals. *Journal of
#'   Computational and Graphical Statistics*, 5, 236--244.
#' @examples
#' fit <- bayes_density(dist ~ speed, cars)
#' qqnorm(residuals(fit))
#' residuals(fit, newdata = data.frame(speed = 10, dist = 60))
#' head(simulate(fit, 2))
#' @importFrom stats residuals
#' @export
residuals.bayesieve_conditional_fit <- function(object, newdata = NULL, ...) {
  rlang::check_dots_empty()
  fit <- validate_conditional_fit(object)
  if (is.null(newdata)) check_has_rows(fit, "`residuals()` without `newdata`")
  rows <- if (is.null(newdata)) get_fitted_rows(fit) else parse_new_rows(newdata, fit)
  tails <- compute_row_tails(fit, rows)
  fraction <- generate_golden_sequence(length(rows$lower))
  mass <- pmax(1 - tails$below - tails$above, 0)
  # A mass that is only rounding error must not swamp a far tail.
  mass[mass < 1e-9] <- 0
  below <- tails$below + fraction * mass
  above <- tails$above + (1 - fraction) * mass
  if (!is.null(rows$limits)) {
    hidden <- compute_truncated_tails(fit, rows)
    below <- pmax(below - hidden$below, 0)
    above <- pmax(above - hidden$above, 0)
  }
  scores <- stats::qnorm(pmax(pmin(below, above) / (below + above), 1e-300))
  names <- if (is.null(newdata)) fit$row_names else row.names(newdata)
  stats::setNames(scores * ifelse(below < above, 1, -1), names)
}

# The probability beyond each truncation limit. An atom on a limit is observable, unless that is an
# entry time.
compute_truncated_tails <- function(fit, rows) {
  limits <- rows$limits
  support <- get_latent_support(fit$domain)
  lower <- ifelse(limits$lower > support[1], limits$lower, -Inf)
  is_inclusive <- !limits$excludes_lower & !is_integer_domain(fit$domain)
  lower <- lower - is_inclusive * 1e-12 * pmin(abs(lower), 1e300)
  upper <- ifelse(limits$upper < support[2], limits$upper, Inf)
  list(
    below = evaluate_rows(fit, rows$covariates, lower, "cdf"),
    above = evaluate_rows(fit, rows$covariates, upper, "survival")
  )
}

#' @rdname residuals.bayesieve_conditional_fit
#' @importFrom stats fitted
#' @export
fitted.bayesieve_conditional_fit <- function(object, ...) {
  rlang::check_dots_empty()
  fit <- validate_conditional_fit(object)
  check_has_rows(fit, "`fitted()`")
  stats::setNames(compute_fitted_values(fit, fit$covariates), fit$row_names)
}

#' @rdname residuals.bayesieve_conditional_fit
#' @exportS3Method generics::augment
augment.bayesieve_conditional_fit <- function(x, newdata = NULL, ...) {
  rlang::check_dots_empty()
  fit <- validate_conditional_fit(x)
  if (is.null(newdata)) {
    check_has_rows(fit, "`augment()` without `newdata`")
    response <- slice_arguments(fit$arguments, fit$rows)[["x"]]
    response <- restore_categories(response, fit)
    data <- new_data_frame(c(stats::setNames(list(response), fit$name), fit$data), length(fit$rows))
  }
  covariates <- if (is.null(newdata)) fit$covariates else parse_new_covariates(newdata, fit)
  results <- list(.fitted = compute_fitted_values(fit, covariates))
  if (is.null(newdata) || all(fit$response_term$variables %in% names(newdata))) {
    results$.resid <- unname(stats::residuals(fit, newdata))
  }
  bind_covariates(newdata %||% data, new_data_frame(results))
}

#' @rdname residuals.bayesieve_conditional_fit
#' @export
simulate.bayesieve_conditional_fit <- function(object, nsim = 1, seed = NULL, ...) {
  rlang::check_dots_empty()
  fit <- validate_conditional_fit(object)
  check_has_rows(fit, "`simulate()`")
  check_count(nsim, 1, 2^28 %/% length(fit$rows))
  if (!is.null(seed)) withr::local_seed(seed)
  seed <- describe_seed(seed)
  posterior <- fit$posterior
  fitted <- get_fitted_rows(fit)
  limits <- fitted$limits
  sample_values <- if (inherits(posterior, "bayesieve_group_fits")) {
    group <- match_groups(fit$covariates, posterior$groups, NULL)
    function(draw) {
      unsplit(Map(function(group_fit, rows) {
        sample_within_limits(average_fit(group_fit, draw), vec_slice(limits, rows), length(rows))
      }, posterior$fits, split(seq_along(group), group)), group)
    }
  } else if (is_regression_posterior(posterior)) {
    function(draw) sample_regression_values(posterior, fitted$covariates, draw, limits)
  } else {
    design <- build_design(posterior$plan, fit$covariates)
    function(draw) sample_conditional_values(posterior, design, draw, limits)
  }
  draws <- sample.int(get_draw_count(posterior), nsim, replace = TRUE)
  replicates <- lapply(draws, function(draw) {
    restore_categories(apply_unit(sample_values(draw), fit$unit), fit)
  })
  replicates <- list2DF(stats::setNames(replicates, paste0("sim_", seq_len(nsim))))
  structure(replicates, row.names = make.unique(as.character(fit$row_names)), seed = seed)
}

#' @rdname residuals.bayesieve_conditional_fit
#' @exportS3Method loo::loo
loo.bayesieve_conditional_fit <- function(x, ..., cores = getOption("mc.cores", 1)) {
  rlang::check_dots_empty()
  fit <- validate_conditional_fit(x)
  check_count(cores, 1, 1024)
  check_has_rows(fit, "`loo()`")
  observations <- restore_observations(fit)
  check_loo_observations(observations)
  scores <- if (inherits(fit$posterior, "bayesieve_group_fits")) {
    score_group_rows(fit, observations$frame, cores)
  } else if (is_regression_posterior(fit$posterior)) {
    score_regression_rows(fit, observations, cores)
  } else {
    score_conditional_rows(fit, observations, cores)
  }
  build_loo(fit, observations$frame, scores)
}

# Groups are independent, so each row's score is that within its own group.
score_group_rows <- function(fit, frame, cores) {
  group <- match_groups(fit$covariates, fit$posterior$groups, NULL)
  counts <- split(frame$count %||% rep(1, length(group)), group)
  scores <- Map(function(group_fit, counts) {
    # new_loo() warns once, for all groups.
    result <- suppressWarnings(loo::loo(group_fit, cores = cores))
    scores <- cbind(result$pointwise, do.call(cbind, result$diagnostics[c("n_eff", "r_eff")]))
    scores[cumsum(counts), , drop = FALSE]
  }, fit$posterior$fits, counts)
  do.call(rbind, scores)[order(order(group)), , drop = FALSE]
}

score_regression_rows <- function(fit, observations, cores) {
  posterior <- fit$posterior
  rows <- build_row_terms(observations)
  rows$trials <- fit$trials
  do.call(rbind, lapply(build_point_chunks(fit, rows$lower), function(index) {
    theta <- compute_regression_theta(posterior, vec_slice(fit$covariates, index))
    values <- compute_family_row_terms(posterior$family, theta, vec_slice(rows, index))
    values <- t(pmax(matrix(values, length(index)), -1e5) - rows$log_width[index])
    compute_smoothed_scores(
      list(scored = values, removed = fit$power * values), posterior$sampling, cores
    )
  }))
}

score_conditional_rows <- function(fit, observations, cores) {
  posterior <- fit$posterior
  rows <- vctrs::vec_cbind(build_row_terms(observations), locate_row_atoms(observations))
  scored <- apply_scoring_cells(rows, observations, compute_row_index(observations))
  exponent <- fit$power * (observations$row_factor %||% 1)
  do.call(rbind, lapply(build_point_chunks(fit, rows$lower), function(index) {
    design <- build_design(posterior$plan, vec_slice(fit$covariates, index))
    compute_log_likelihoods <- function(rows) {
      terms <- build_conditional_terms(posterior$transform, posterior$domain, rows)
      constants <- compute_term_log_jacobians(posterior$transform, posterior$domain, rows, terms)
      values <- evaluate_conditional_terms(posterior, design, terms)
      if (is_truncated(observations)) {
        limits <- build_limit_terms(posterior$transform, posterior$domain, rows)
        values <- values - evaluate_conditional_terms(posterior, design, limits)
      }
      values + rep(constants - rows$log_width, each = nrow(values))
    }
    values <- list(
      scored = compute_log_likelihoods(vec_slice(scored, index)),
      removed = exponent * compute_log_likelihoods(vec_slice(rows, index))
    )
    compute_smoothed_scores(values, posterior$sampling, cores)
  }))
}
