#' Compare groups
#'
#' Compares a feature of each group's distribution with that of the first group, draw by draw.
#'
#' @param fit A fit from [bayes_density.formula()] with covariates.
#' @param what A feature, as in [functional_draws()]. Or `"superiority"`: the probability that a
#'   value from the group exceeds an independent one from the reference.
#' @param ... Passed to [functional_draws()].
#' @param newdata A data frame of covariates, with a row for each group. The first is the reference.
#'   The default has each observed combination of the factors and two-valued covariates, in the
#'   order of their levels, with any other variables at their medians.
#' @param scale Whether to subtract the reference's feature, or divide by it. `"superiority"` takes
#'   none.
#' @param level The interval's posterior probability.
#' @returns A data frame with a row for each group but the first: the covariates, the posterior
#'   median `estimate`, `lower`, `upper`, and the posterior `probability` that the group's feature
#'   exceeds the reference's. For `"superiority"`, that is the probability that the group's value is
#'   more often the larger than the smaller. A feature that may not exist gives `NA`. One
#'   that is a vector has a row for each element, which the column `term` names.
#' @examples
#' fit <- bayes_density(len ~ supp, ToothGrowth)
#' compare_groups(fit, "mean")
#' compare_groups(fit, "sd", scale = "ratio")
#' compare_groups(fit, "superiority")
#' @export
compare_groups <- function(fit, what, ..., newdata = NULL, scale = c("difference", "ratio"),
                           level = 0.95) {
  fit <- validate_conditional_fit(fit)
  rlang::check_required(what)
  check_level(level)
  is_superiority <- identical(what, "superiority")
  if (is_superiority) rlang::check_dots_empty()
  if (is_superiority && !missing(scale)) raise_error("{.val superiority} takes no {.arg scale}.")
  scale <- rlang::arg_match(scale)
  newdata <- newdata %||% list_reference_rows(fit)
  covariates <- parse_new_covariates(newdata, fit)
  if (nrow(covariates) < 2 || any(find_incomplete_rows(covariates))) {
    raise_error(c(
      "There must be two or more groups to compare, with no missing covariate.",
      i = "Give {.arg newdata} a row for each, with the reference first."
    ))
  }
  call <- environment()
  terms <- NULL
  comparisons <- if (is_superiority) {
    reference <- map_conditionals(fit, vec_slice(covariates, 1), identity)[[1]]
    map_conditionals(fit, vec_slice(covariates, -1), \(group) compute_superiority(group, reference))
  } else {
    features <- map_conditionals(fit, covariates, \(group) functional_draws(group, what, ...))
    is_angle <- is_circular_domain(fit$domain) &&
      rlang::is_string(what, c("mean", "median", "quantile", "mode"))
    period <- if (is_angle) get_period(fit$domain)
    terms <- list_feature_terms(features[[1]])
    unit <- get_functional_unit(what, fit$unit)
    features <- lapply(features, function(x) {
      if (is.matrix(x)) lapply(asplit(x, 2), \(x) apply_unit(as.vector(x), unit)) else list(x)
    })
    do.call(c, lapply(unname(features[-1]), function(columns) {
      unname(Map(compare_draws, columns, features[[1]], scale, list(period), list(call)))
    }))
  }
  p <- list_summary_probabilities(level)
  quantiles <- vapply(comparisons, function(comparison) {
    stats::quantile(comparison$values, p, na.rm = TRUE, names = FALSE)
  }, p)
  columns <- lapply(c(estimate = 1, lower = 2, upper = 3), function(row) {
    apply_unit(quantiles[row, ], comparisons[[1]]$unit)
  })
  columns$probability <- vapply(comparisons, \(x) mean(x$is_larger, na.rm = TRUE), 0)
  columns$probability[is.nan(columns$probability)] <- NA
  data <- vec_slice(select_variables(newdata, fit), -1)
  if (!is.null(terms)) columns <- c(list(term = rep(terms, nrow(data))), columns)
  bind_covariates(vctrs::vec_rep_each(data, max(length(terms), 1)), new_data_frame(columns))
}

# NULL unless the `draws` are those of a vector.
list_feature_terms <- function(draws) {
  if (is.matrix(draws)) colnames(draws) %||% as.character(seq_len(ncol(draws)))
}

# `period` is NULL unless the draws are angles.
compare_draws <- function(draws, reference, scale, period, call) {
  unit <- get_unit(draws)
  if (scale == "ratio" && (is_date_unit(unit) || !is.null(period))) {
    raise_error("Dates, times and angles have no ratio. Use {.code scale = \"difference\"}.", call)
  }
  draws <- as.double(draws)
  reference <- as.double(reference)
  if (scale == "ratio" && any(reference == 0, na.rm = TRUE)) {
    cli::cli_warn(
      "The ratio is undefined where the reference's feature is 0.",
      call = call, class = "bayesieve_undefined"
    )
  }
  if (!is.null(period)) {
    centre <- Arg(mean(exp(2i * pi * (draws - reference) / period), na.rm = TRUE)) / (2 * pi)
    draws <- draws - period * round((draws - reference) / period - centre)
  }
  list(
    values = if (scale == "ratio") draws / reference else draws - reference,
    is_larger = draws > reference, unit = if (scale == "difference") get_difference_unit(unit)
  )
}

# Sums over the cells of a grid of both fits' quantiles. A cell that is one atom or count is a tie,
# and within any other the two cdfs are taken as proportional.
compute_superiority <- function(fit, reference) {
  p <- stats::pnorm(seq(-4, 4, length.out = 120))
  x <- c(approximate_quantiles(fit, p), approximate_quantiles(reference, p))
  is_integer <- is_integer_domain(fit$domain)
  masses <- if (is_integer) x else c(fit$atoms$value, reference$atoms$value)
  before <- masses - if (is_integer) 1 else compute_atom_offset(masses)
  x <- sort(unique(c(-Inf, x, masses, before, Inf)))
  cdf <- evaluate_fit(fit, x, "cdf")
  reference_cdf <- evaluate_fit(reference, x, "cdf")
  last <- length(x)
  cell_masses <- cdf[, -1] - cdf[, -last]
  below <- rowSums(cell_masses * reference_cdf[, -last])
  shared <- cell_masses * (reference_cdf[, -1] - reference_cdf[, -last])
  is_tie <- x[-1] %in% masses
  values <- below + rowSums(shared[, !is_tie, drop = FALSE]) / 2
  list(values = values, is_larger = 2 * values + rowSums(shared[, is_tie, drop = FALSE]) > 1)
}
