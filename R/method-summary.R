#' @export
print.bayesieve_fit <- function(x, ...) {
  fit <- validate_fit(x)
  write_fit_header(fit$name, describe_fit(fit))
  invisible(x)
}

write_fit_header <- function(name, fields) {
  write_fields(paste("Bayesian density estimate for", name), fields)
}

describe_fit <- function(fit) {
  c(
    Data = describe_data(fit),
    Weights = describe_weights(fit),
    describe_preprocessing(fit$preprocessing, fit$total_weight, get_difference_unit(fit$unit)),
    if (is_conditional_fit(fit)) describe_covariates(fit) else describe_atoms(fit$atoms, fit$unit),
    describe_domain(fit),
    Period = describe_period(fit),
    Truncation = describe_truncation(fit),
    Extrapolation = describe_data_limits(fit),
    Prior = describe_prior(fit),
    Power = describe_power(fit$power),
    Draws = describe_sampling(fit$posterior$sampling),
    fit$posterior$description$headline
  )
}

describe_prior <- function(fit) {
  if (is_conditional_fit(fit)) {
    return(describe_conditional_prior(fit))
  }
  label <- format(fit$prior)
  if (!is_joint_fit(fit)) {
    return(label)
  }
  sub("location-scale mixture of normals", "mixture of Student kernels", label)
}

describe_atoms <- function(atoms, unit) {
  limits <- cpp_compute_band(atoms$probability, 0.95, FALSE)
  lines <- sprintf(
    "at %s, with probability %s (95%% interval %s to %s)", format_value(atoms$value, unit),
    format_number(colMeans(atoms$probability)), format_number(limits[, 1]),
    format_number(limits[, 2])
  )
  stats::setNames(lines, rep("Atom", length(lines)))
}

describe_covariates <- function(fit) {
  labels <- Map(function(name, column) {
    if (is.factor(column)) sprintf("%s (%d levels)", name, nlevels(column)) else name
  }, names(fit$covariates), fit$covariates)
  atoms <- fit$posterior[["atoms"]]
  c(
    Atoms = if (length(atoms) > 0) paste("at", toString(format_value(atoms, fit$unit))),
    Reference = fit$arguments[["response_levels"]][1],
    Covariates = if (length(labels) > 0) toString(labels)
  )
}

describe_conditional_prior <- function(fit) {
  if (is_regression_posterior(fit$posterior)) {
    posterior <- fit$posterior
    links <- posterior$links[!names(posterior$links) %in% posterior$constant_names]
    return(sprintf(
      "%s on %s, with %s", sub(" on .*", "", fit$prior$label), format(posterior$family),
      toString(sprintf("the %s link for %s", vapply(links, describe_link, ""), names(links)))
    ))
  }
  count <- fit$posterior$layout$component_count
  if (is.null(count)) {
    return(paste(format(fit$prior), "for each group alone"))
  }
  sprintf(
    "Conditional mixture of %d %s, on %s", count, ngettext(count, "normal", "normals"),
    describe_transform(fit$posterior$transform)
  )
}

describe_data <- function(fit) {
  noun <- if (fit$observation_count == 1) "observation" else "observations"
  toString(c(
    paste(format_number(fit$observation_count, 7), noun),
    if (fit$observation_count == 0) {
      is_conditioned <- isTRUE(fit$is_derived) ||
        inherits(fit$posterior, "bayesieve_conditioned") ||
        inherits(fit$posterior$draws, "bayesieve_conditioned")
      if (is_conditioned) "at the given values" else "so these are draws from the prior"
    },
    if (fit$censored_count > 0) {
      paste(format_number(fit$censored_count, 7), "of them in intervals")
    },
    if (fit$missing_count > 0) paste("after dropping", format_number(fit$missing_count), "missing")
  ))
}

describe_weights <- function(fit) {
  if (!is.null(fit$weight_type)) {
    label <- c(frequency = "frequencies", sampling = "sampling weights")[[fit$weight_type]]
    paste0(label, ", with an effective sample size of ", format_number(fit$total_weight))
  }
}

describe_power <- function(power) {
  labels <- c("(the prior alone)", "(tempered)", "(the ordinary posterior)")
  paste(format_number(power), labels[1 + (power > 0) + (power == 1)])
}

describe_sampling <- function(sampling) {
  draw_count <- format_number(sampling$draw_count)
  if (sampling$type == "independent") {
    return(paste0(draw_count, ", ", sampling$description))
  }
  sprintf(
    "%s from %d %s; bulk ESS %.0f, R-hat %.3f", draw_count, sampling$chain_count,
    ngettext(sampling$chain_count, "chain", "chains"), sampling$ess, sampling$rhat
  )
}

#' Summarise a fit
#'
#' `print()` says what was fitted and how well the chains converged. `summary()` adds the main
#' features of the distribution and the prior's own parameters, each with a credible interval.
#'
#' Each estimate is a posterior median, since the draws of a moment can be very skewed.
#' [functional_draws()] defines the features, and says when a moment is `NA`. With a `period` the
#' features are circular. An interval that crosses the wrap point then extends beyond the support,
#' as -0.2 to 0.3 does for 23:48 to 00:18.
#'
#' @inheritParams predict.bayesieve_fit
#' @param level The intervals' posterior probability.
#' @returns An object that prints. Its `features` and `parameters` are data frames with columns
#'   `term`, `estimate`, `lower` and `upper`, in which dates and times are plain numbers. For
#'   censored or truncated data, `beyond_data` names the features that lie beyond the data or depend
#'   on a tail there, and `print()` marks them. Under [random_histogram()] its `bins` holds the
#'   posterior of the number of bins, and under [hierarchical_prior()] its `levels` holds that of
#'   the level.
#' @examples
#' summary(bayes_density(faithful$waiting))
#' @aliases print.bayesieve_fit
#' @export
summary.bayesieve_fit <- function(object, level = 0.95, ...) {
  rlang::check_dots_empty()
  fit <- validate_fit(object)
  check_level(level)
  p <- list_summary_probabilities(level)
  description <- fit$posterior$description
  summary <- list(
    name = fit$name, fields = c(describe_fit(fit), description$notes),
    level = level, unit = fit$unit,
    features = as_summary_rows(compute_column_quantiles(compute_feature_draws(fit), p)),
    parameters = as_summary_rows(compute_parameter_quantiles(fit, p))
  )
  if (is_circular_domain(fit$domain)) summary$period <- get_period(fit$domain)
  if (has_data_limits(fit)) summary$beyond_data <- list_terms_beyond_data(fit, summary$features)
  structure(c(summary, description$tables), class = "bayesieve_summary")
}

# A location is beyond the data if its estimate is. The other features describe the whole
# distribution, so they are if more than 1% of it is.
list_terms_beyond_data <- function(fit, features) {
  limits <- fit$data_limits
  mass <- evaluate_predictive(fit, limits[1] - is_integer_domain(fit$domain), "cdf") +
    evaluate_predictive(fit, limits[2], "survival")
  is_global <- features$term %in% c("mean", "sd", "modes")
  features$term[which(ifelse(is_global, mass > 0.01, is_beyond_data(fit, features$estimate)))]
}

compute_feature_draws <- function(fit) {
  rule <- build_fit_quadrature(fit)
  quartiles <- compute_quantile_draws(fit, 1:3 / 4, rule)
  colnames(quartiles) <- c("lower quartile", "median", "upper quartile")
  features <- cbind(compute_moment_draws(fit, rule), quartiles, compute_mode_draws(fit, rule))
  if (is_circular_domain(fit$domain)) {
    for (name in setdiff(colnames(features), c("sd", "modes"))) {
      features[, name] <- unwrap_location_draws(fit$domain, features[, name])
    }
  }
  features
}

as_summary_rows <- function(quantiles) {
  data.frame(
    term = as.character(rownames(quantiles)), estimate = quantiles[, 1], lower = quantiles[, 2],
    upper = quantiles[, 3], row.names = NULL
  )
}

#' @export
print.bayesieve_summary <- function(x, ...) {
  write_summary_header(x)
  rows <- rbind(x$features, x$parameters)
  values <- as.matrix(rows[-1])
  text <- t(apply(values, 1, format_interval))
  if (is_date_unit(x$unit)) {
    locations <- which(!x$features$term %in% c("sd", "modes"))
    text[locations, ] <- format_value(values[locations, ], x$unit)
    rows$term[rows$term == "sd"] <- sprintf("sd (%s)", units(get_difference_unit(x$unit)))
  }
  if (!is.null(x[["period"]])) rows$term <- sub("^(mean|sd)$", "circular \\1", rows$term)
  is_marked <- seq_len(nrow(rows)) %in% match(x$beyond_data, x$features$term)
  dimnames(text) <- list(paste0("  ", rows$term, ifelse(is_marked, " *", "")), names(rows)[-1])
  is_feature <- seq_len(nrow(rows)) <= nrow(x$features)
  print(text[is_feature & !is.na(rows$estimate), , drop = FALSE], quote = FALSE, right = TRUE)
  if (any(is_marked)) writeLines("* Beyond the data, or dependent on a tail there.")
  for (term in rows$term[is.na(rows$estimate)]) {
    writeLines(sprintf("The %s may not exist: many drawn tails are too heavy to have one.", term))
  }
  if (!all(is_feature)) {
    writeLines("\nParameters of the model:")
    print(text[!is_feature, , drop = FALSE], quote = FALSE, right = TRUE)
  }
  for (name in setdiff(names(Filter(is.data.frame, x)), c("features", "parameters"))) {
    write_most_probable_rows(name, x[[name]])
  }
  invisible(x)
}

write_most_probable_rows <- function(name, table) {
  index <- sort(order(-table$probability)[seq_len(min(nrow(table), 8))])
  index <- index[table$probability[index] >= min(0.001, max(table$probability))]
  title <- c(bins = "numbers of bins", levels = "levels")[[name]]
  writeLines(sprintf("\nThe most probable %s:", title))
  print(table[index, ], digits = 3, row.names = FALSE)
}

#' Tidy summaries of a fit
#'
#' `tidy()` gives the rows of [summary()][summary.bayesieve_fit], and `glance()` one row about the
#' fit. Both are methods for the generics package, which broom also uses.
#'
#' @param x A fit from [bayes_density()].
#' @param conf.level The intervals' posterior probability.
#' @param ... Not used.
#' @returns A data frame. For `tidy()` its columns are `term`, `component`, `estimate`, `conf.low`
#'   and `conf.high`. The `component` is `"feature"` for a feature of the distribution, and
#'   `"parameter"` for a parameter or hyperparameter of the model, which may have the same name. For
#'   `glance()` the columns are `prior`, `power`, `nobs`, `draws`, `ess` and `rhat`.
#' @examplesIf requireNamespace("generics", quietly = TRUE)
#' fit <- bayes_density(precip)
#' generics::tidy(fit)
#' generics::glance(fit)
#' @exportS3Method generics::tidy
tidy.bayesieve_fit <- function(x, conf.level = 0.95, ...) {
  summary <- summary(x, level = conf.level)
  rows <- rbind(summary$features, summary$parameters)
  component <- rep(c("feature", "parameter"), c(nrow(summary$features), nrow(summary$parameters)))
  data.frame(
    term = rows$term, component, estimate = rows$estimate, conf.low = rows$lower,
    conf.high = rows$upper
  )
}

#' @rdname tidy.bayesieve_fit
#' @exportS3Method generics::glance
glance.bayesieve_fit <- function(x, ...) {
  fit <- migrate_fit(x)
  sampling <- fit$posterior$sampling
  data.frame(
    prior = describe_prior(fit), power = fit$power, nobs = fit$observation_count,
    draws = sampling$draw_count, ess = sampling$ess, rhat = sampling$rhat
  )
}

#' @exportS3Method generics::glance
glance.bayesieve_conditional_fit <- function(x, ...) glance.bayesieve_fit(x, ...)

#' @exportS3Method generics::glance
glance.bayesieve_joint_fit <- function(x, ...) glance.bayesieve_fit(x, ...)

list_summary_probabilities <- function(level) c(0.5, (1 - level) / 2, (1 + level) / 2)

write_summary_header <- function(summary) {
  write_fit_header(summary$name, summary$fields)
  writeLines(sprintf("\nPosterior medians, with %g%% intervals:", 100 * summary$level))
}
