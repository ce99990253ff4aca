# Reads a design of the survey package.

check_survey_design <- function(design, has_data, call) {
  check_class(design, c("survey.design", "svyrep.design"), "survey::svydesign()", "design", call)
  rlang::check_installed("survey", "to read a design.", call = call)
  if (has_data) {
    raise_error("{.arg design} holds the data and their weights, so give neither separately.", call)
  }
}

# The size of the simple random sample that is as precise as the `rows` of `design`, for the mean of
# the response's normal scores or for their slopes on the covariates, whichever is less. `frame` and
# `covariates` are those of the `rows`.
estimate_effective_size <- function(design, rows, frame, covariates) {
  rows <- rows[frame$row_id]
  weights <- prop.table(get_row_weights(frame))
  ranks <- rank_distinct_rows(list(compute_midpoints(frame)))
  masses <- sum_by_group(weights, ranks)
  scores <- stats::qnorm(cumsum(masses) - masses / 2)[ranks]
  slopes <- if (!is.null(covariates)) list_slope_columns(vec_slice(covariates, frame$row_id))
  columns <- cbind(rep(1, length(rows)), slopes)
  residuals <- stats::lm.wfit(columns, scores, weights)$residuals
  columns[, -1] <- sweep(columns[, -1, drop = FALSE], 2, colSums(weights * columns)[-1])
  influences <- residuals * columns
  totals <- matrix(0, nrow(design), ncol(columns))
  totals[rows, ] <- weights * influences / stats::weights(design, type = "sampling")[rows]
  variances <- diag(as.matrix(stats::vcov(survey::svytotal(totals, design))))
  effects <- variances / colSums(weights * influences^2)
  # A variance from few clusters is uncertain, as Student's quantile allows for.
  inflation <- (stats::qt(0.975, max(survey::degf(design), 2)) / stats::qnorm(0.975))^2
  min(1 / (inflation * max(effects[1], mean(effects[-1]), na.rm = TRUE)), length(rows))
}

# The numeric covariates, and indicators of the levels of the small factors.
list_slope_columns <- function(covariates) {
  do.call(cbind, lapply(covariates, function(column) {
    if (!is.factor(column)) {
      matrix(as.double(column), nrow(covariates))
    } else if (nlevels(column) <= 10) {
      outer(as.integer(column), unique(as.integer(column))[-1], `==`)
    }
  }))
}

# Scales the weights of `frame` so that they sum to `effective_size`.
apply_effective_size <- function(frame, effective_size) {
  if (!is.null(effective_size)) frame$weight <- prop.table(get_row_weights(frame)) * effective_size
  frame
}
