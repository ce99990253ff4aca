#' Leave-one-out cross-validation
#'
#' Estimates how well a fit predicts each observation from the others, by Pareto-smoothed importance
#' sampling. [loo::loo_compare()] can rank fits to the same data across priors, powers, supports,
#' `atoms` and `rounding`. It warns if the data or their order differ.
#'
#' @section The score:
#' All fits are scored against one measure, which is found from the ties in the data and not from
#' the fit. So a difference between two fits does not depend on the unit.
#'
#' | Observation | Score |
#' |---|---|
#' | On a grid | The probability of its cell, over the width of the cell. |
#' | Tied, with no grid | The same, for a cell as wide as the smallest gap in the data. |
#' | An atom that the ties show | The probability of its cell, even if the fit has no atom. |
#' | Censored | The probability of its interval. |
#' | Any other | The density. |
#'
#' A fit with coarser `rounding` is scored on its own intervals. A truncated observation is scored
#' conditionally on its own limits.
#'
#' @section What is left out:
#' Leaving an observation out removes its factor in the fitted likelihood, to the fit's power, with
#' any division among grids or spreading of heaps. Rows that the fit reads as copies of one
#' observation are left out together. A scale or transformation that the prior took from the data is
#' treated as fixed, as is the `eps` of a sieve.
#'
#' Over a sieve the scores are sums over its members, with no smoothing. Importance sampling cannot
#' recover distributions that the observation itself excludes, as the largest value does for a
#' uniform with an unknown limit. Under a prior on parameters, a sieve or a simulated prior, such an
#' observation is scored by fitting again without it. In both cases the Pareto k is reported as 0.
#'
#' A weighted row counts as that many repeated rows, so weights must be whole-number frequencies.
#' There may be 1e5 distinct observations and 1e7 in all.
#'
#' @param x A fit from [bayes_density()].
#' @param ... Must be empty.
#' @param cores The number of cores for [loo::psis()].
#' @returns A `psis_loo` object, as from [loo::loo()], with its pointwise rows in the data's order.
#' @examplesIf requireNamespace("loo", quietly = TRUE)
#' tempered <- bayes_density(faithful$waiting)
#' ordinary <- update(tempered, power = 1)
#' loo::loo_compare(list(tempered = loo::loo(tempered), ordinary = loo::loo(ordinary)))
#' @exportS3Method loo::loo
loo.bayesieve_fit <- function(x, ..., cores = getOption("mc.cores", 1)) {
  rlang::check_dots_empty()
  fit <- validate_fit(x)
  check_count(cores, 1, 1024)
  check_capabilities(fit$prior, "loo", environment())
  check_has_rows(fit, "`loo()`")
  observations <- restore_observations(fit)
  check_loo_observations(observations)
  terms <- build_loo_terms(fit, observations)
  members <- build_member_fit(fit, observations)
  scored_fit <- members$fit %||% fit
  score_rows <- function(index, log_normaliser = NULL) {
    values <- compute_loo_log_likelihoods(scored_fit, terms, index, observations)
    if (is.null(members) && is.null(log_normaliser)) {
      compute_smoothed_scores(values, fit$posterior$sampling, cores)
    } else {
      compute_weighted_scores(values, members, log_normaliser)
    }
  }
  scores <- do.call(rbind, lapply(build_point_chunks(scored_fit, terms$first), score_rows))
  if (can_refit_rows(fit)) {
    index <- union(
      find_excluding_rows(fit, terms, !is.null(members)),
      which(scores[, "is_incomplete"] == 1)
    )
    scores <- replace_scores(scores, index, fit, terms, observations, score_rows)
  }
  build_loo(fit, observations$frame, scores[terms$group, , drop = FALSE])
}

# `scores` has a row for each row of `frame`.
build_loo <- function(fit, frame, scores) {
  counts <- frame$count %||% 1L
  input <- lapply(parse_input_rows(fit)[c("lower", "upper")], `[`, frame$row_id)
  new_loo(
    scores[rep(seq_len(nrow(scores)), counts), , drop = FALSE], get_draw_count(fit$posterior),
    # Adding zero turns a negative zero into a positive one.
    rlang::hash(lapply(input, function(values) rep(values, counts) + 0))
  )
}

check_loo_observations <- function(observations, call = caller_env()) {
  frame <- observations$frame
  has_counts <- identical(frame$count, frame$weight) && all(frame$count %% 1 == 0)
  if (!has_counts || frame$observation_count > 1e7) {
    raise_error(
      "{.fn loo} needs {.arg weights} that are whole-number frequencies, and at most 1e7
       observations.",
      call
    )
  }
  count <- vctrs::vec_unique_count(
    new_table(lower = frame$lower, upper = frame$upper, limits = expand_row_limits(frame))
  )
  if (count > 1e5 || count == 0) {
    raise_error("{.fn loo} takes from 1 to 1e5 distinct observations, not {count}.", call)
  }
}

# For a posterior on a finite set: a `fit` whose draws are its members, their `weights`, which of
# them `is_marginal` in that they were nearly omitted, and the `ess` of the sum over them.
build_member_fit <- function(fit, observations) {
  members <- get_weighted_members(fit$posterior)
  if (is.null(members)) {
    return(NULL)
  }
  sampling <- fit$posterior$sampling
  ess <- if (sampling$type == "independent" && !has_atoms(fit)) Inf else sampling$ess
  weights <- members$weights
  is_marginal <- weights < 1e-9 / length(weights)
  if (!has_atoms(fit)) {
    fit$posterior <- members$posterior
    fit$atoms <- new_empty_atoms(length(weights))
    return(list(fit = fit, weights = weights, is_marginal = is_marginal, ess = ess))
  }
  draw_count <- sampling$draw_count
  if (has_coupled_atoms(observations) || is_truncated(observations)) {
    # The atoms' probabilities depend on the member, so only the drawn pairs are valid.
    weights <- rep(1 / draw_count, draw_count)
    return(list(fit = fit, weights = weights, is_marginal = logical(draw_count), ess = ess))
  }
  counts <- ceiling(weights * draw_count)
  index <- rep(seq_along(weights), counts)
  draws <- rep_len(seq_len(draw_count), length(index))
  fit$posterior <- select_draws(members$posterior, index)
  fit$atoms$probability <- fit$atoms$probability[draws, , drop = FALSE]
  fit$atoms$continuous_probability <- fit$atoms$continuous_probability[draws]
  list(fit = fit, weights = (weights / counts)[index], is_marginal = is_marginal[index], ess = ess)
}

# Scores the rows `index` by refits. A row whose refit fails keeps its score, with an infinite k.
replace_scores <- function(scores, index, fit, terms, observations, score_rows) {
  evidences <- compute_refit_evidences(fit, terms, index, observations)
  for (position in seq_along(index)) {
    row <- index[position]
    ratio <- divide_evidences(evidences[[1]], evidences[[position + 1]])
    if (is.null(ratio)) {
      scores[row, "influence_pareto_k"] <- Inf
    } else {
      scores[row, ] <- score_rows(row, -ratio$value)
      scores[row, "mcse_elpd_loo"] <- sqrt(scores[row, "mcse_elpd_loo"]^2 + ratio$se^2)
    }
  }
  scores
}

# A row for each column of the matrices in `values`, from compute_loo_log_likelihoods().
compute_smoothed_scores <- function(values, sampling, cores) {
  efficiency <- rep(min(sampling$ess / sampling$draw_count, 1, na.rm = TRUE), ncol(values$scored))
  # new_loo() warns once, for all chunks.
  smoothed <- suppressWarnings(loo::psis(-values$removed, r_eff = efficiency, cores = cores))
  weights <- stats::weights(smoothed, log = FALSE)
  maxima <- apply(values$scored, 2, max)
  likelihood <- exp(sweep(values$scored, 2, maxima))
  predictive <- colSums(weights * likelihood)
  error <- sqrt(colSums(weights^2 * sweep(likelihood, 2, predictive)^2) / efficiency)
  # Equal weights have no tail to fit.
  is_constant <- apply(weights, 2, max) * nrow(weights) < 1 + 1e-9
  new_scores(
    maxima + log(predictive), error / predictive, maxima + log(colMeans(likelihood)),
    replace(loo::pareto_k_values(smoothed), is_constant, 0), loo::psis_n_eff_values(smoothed),
    efficiency
  )
}

# As compute_smoothed_scores(), by plain sums over the `members`, or over the draws if that is NULL.
# `log_normaliser` is the log of the sum of the importance weights, if a refit has supplied it.
compute_weighted_scores <- function(values, members, log_normaliser = NULL) {
  draw_count <- nrow(values$scored)
  log_weights <- log(members$weights %||% rep(1 / draw_count, draw_count))
  ess <- members$ess %||% draw_count
  log_ratios <- log_weights - values$removed
  log_sums <- compute_log_column_sums(log_ratios)
  log_predictive <- compute_log_column_sums(log_ratios + values$scored)
  probabilities <- exp(sweep(log_ratios, 2, log_sums))
  influence <- exp(sweep(log_ratios + values$scored, 2, log_predictive)) -
    if (is.null(log_normaliser)) probabilities else exp(log_weights)
  new_scores(
    log_predictive - (log_normaliser %||% log_sums),
    sqrt(colSums(influence^2 / exp(log_weights)) / ess),
    compute_log_column_sums(log_weights + values$scored),
    pareto_k = 0, ess = min(ess, max(draw_count, default_draw_count)), efficiency = 1,
    is_incomplete = colSums(probabilities[members$is_marginal, , drop = FALSE]) > 1e-4
  )
}

# A score `is_incomplete` if it may depend on members that the posterior omits.
new_scores <- function(elpd, error, lpd, pareto_k, ess, efficiency, is_incomplete = FALSE) {
  cbind(
    elpd_loo = elpd, mcse_elpd_loo = error, p_loo = lpd - elpd, looic = -2 * elpd,
    influence_pareto_k = pareto_k, n_eff = ess, r_eff = efficiency, is_incomplete = is_incomplete
  )
}

new_loo <- function(scores, draw_count, data_hash) {
  additive <- scores[, c("elpd_loo", "p_loo", "looic"), drop = FALSE]
  errors <- sqrt(nrow(additive)) * apply(additive, 2, stats::sd)
  pareto_k <- scores[, "influence_pareto_k"]
  result <- structure(
    list(
      estimates = cbind(Estimate = colSums(additive), SE = errors),
      pointwise = scores[, 1:5, drop = FALSE],
      diagnostics = list(pareto_k = pareto_k, n_eff = scores[, "n_eff"], r_eff = scores[, "r_eff"])
    ),
    dims = c(draw_count, nrow(scores)), yhash = data_hash,
    class = c("psis_loo", "importance_sampling_loo", "loo")
  )
  # Before loo 2.7 the threshold does not depend on the number of draws.
  threshold <- attr(loo::pareto_k_table(result), "k_threshold") %||% 0.7
  if (any(pareto_k > threshold)) {
    cli::cli_warn(c(
      "{sum(pareto_k > threshold)} observation{?s} {?has/have} a Pareto k above
       {round(threshold, 2)}.",
      i = "Their scores may be too high. {.fn loo::pareto_k_ids} says which they are."
    ))
  }
  result
}
