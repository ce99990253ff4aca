#' @export
print.bayesieve_joint_fit <- function(x, ...) {
  fit <- validate_joint_fit(x)
  write_fit_header(fit$name, describe_joint_fit(fit))
  invisible(x)
}

describe_joint_fit <- function(fit) {
  missing_counts <- colSums(is.na(vec_slice(fit$arguments$x, fit$rows)))
  columns <- unlist(Map(describe_column, fit$columns, names(fit$columns), missing_counts))
  is_plain <- columns == names(fit$columns)
  entry_count <- sum(missing_counts)
  c(
    Data = if (is.null(fit$given)) describe_data(
      c(fit[c("observation_count", "missing_count")], censored_count = 0)
    ),
    Missing = if (entry_count > 0) {
      paste(
        format_number(entry_count, 7), ngettext(entry_count, "entry,", "entries,"), "integrated out"
      )
    },
    Weights = describe_weights(fit),
    Copies = if (is.null(fit$weight_type) && fit$total_weight < fit$observation_count) {
      paste("rows repeat as copies do, and count as", format_number(fit$total_weight, 7))
    },
    Columns = if (any(is_plain)) toString(columns[is_plain], 200),
    stats::setNames(columns[!is_plain], rep("Column", sum(!is_plain))),
    Prior = describe_prior(fit), Power = describe_power(fit$power),
    Draws = describe_sampling(fit$posterior$sampling)
  )
}

describe_column <- function(column, name, missing_count) {
  notes <- if (is.null(column$levels)) {
    support <- get_support(column$domain)
    width <- format_value(column$rounding$width, get_difference_unit(column$unit), 3)
    c(
      if (column$is_count) "counts",
      if (any(is.finite(support))) paste("from", format_range(support, column$unit)),
      if (length(column$atoms) > 0) paste("atom at", format_value(column$atoms, column$unit)),
      if (column$rounding$width > 0 && !column$is_count) {
        paste("rounded to", if (!column$rounding$is_regular) "about", width)
      }
    )
  } else {
    paste(length(column$levels), "levels")
  }
  toString(c(name, gsub("  ", " ", notes), if (missing_count > 0) paste(missing_count, "missing")))
}

#' Summarise a joint fit
#'
#' The mean, sd and median of each numeric column, and the probability of each level of the others.
#' The model's parameters are the number of components with a weight of 1% or more, and those that
#' [bayes_density.data.frame()] describes.
#'
#' @param object,x A fit from [bayes_density.data.frame()].
#' @param level,conf.level The probability of each interval.
#' @param ... Must be empty, except for `tidy()`.
#' @returns `summary()` gives a list whose `features` and `parameters` are data frames of posterior
#'   medians and intervals. `tidy()` gives the features.
#' @examples
#' summary(bayes_density(faithful))
#' @export
summary.bayesieve_joint_fit <- function(object, level = 0.95, ...) {
  rlang::check_dots_empty()
  fit <- validate_joint_fit(object)
  check_level(level)
  p <- list_summary_probabilities(level)
  features <- Map(fit$columns, names(fit$columns), f = function(column, name) {
    marginal <- get_marginal(fit, name)
    draws <- if (is.null(column$levels)) {
      rule <- build_fit_quadrature(marginal)
      cbind(
        compute_moment_draws(marginal, rule),
        median = compute_quantile_draws(marginal, 0.5, rule)[, 1]
      )
    } else {
      `colnames<-`(
        density_draws(marginal, column$levels), as.character(column$levels)
      )
    }
    cbind(variable = name, as_summary_rows(compute_column_quantiles(draws, p)))
  })
  structure(class = "bayesieve_joint_summary", list(
    name = fit$name, fields = describe_joint_fit(fit), level = level,
    units = lapply(fit$columns, `[[`, "unit"), features = vec_rbind(!!!unname(features)),
    parameters = as_summary_rows(compute_column_quantiles(fit$posterior$parameters, p))
  ))
}

#' @export
print.bayesieve_joint_summary <- function(x, ...) {
  write_summary_header(x)
  format_row <- function(values, unit) {
    if (is.na(values[1])) {
      return(c("may not exist", "", ""))
    }
    is_date <- is_date_unit(unit)
    if (is_date) format_value(c(values), unit) else format_interval(c(values))
  }
  print_rows <- function(rows, labels, units) {
    values <- as.matrix(rows[c("estimate", "lower", "upper")])
    text <- t(mapply(format_row, asplit(values, 1), units))
    dimnames(text) <- list(paste0("  ", labels), c("estimate", "lower", "upper"))
    print(text, quote = FALSE, right = TRUE)
  }
  features <- x$features
  units <- replace(x$units[features$variable], features$term == "sd", list(NULL))
  print_rows(features, paste(format(features$variable), features$term), units)
  writeLines("\nParameters of the model:")
  print_rows(x$parameters, x$parameters$term, list(NULL))
  invisible(x)
}

#' @rdname summary.bayesieve_joint_fit
#' @exportS3Method generics::tidy
tidy.bayesieve_joint_fit <- function(x, conf.level = 0.95, ...) {
  features <- summary(x, conf.level)$features
  stats::setNames(features, c("variable", "term", "estimate", "conf.low", "conf.high"))
}
