#' Draws of a feature of the distribution
#'
#' Computes a feature of each drawn distribution, which gives that feature's posterior.
#'
#' * `"mean"`, `"sd"` and `"skewness"` are the moments. `"gini"` is half the mean absolute
#'   difference of two values, over their mean, which must be positive.
#' * `"median"`, and `"quantile"` at the probabilities `p`.
#' * `"restricted_mean"` is the mean of \eqn{\min(X, \mathrm{upper})}{min(X, upper)}. For a survival
#'   time it is the area under the survival curve up to `upper`.
#' * `"expected_shortfall"` is the mean of the quantiles above the probability `p`, or with
#'   `lower.tail = TRUE` of those below it.
#' * `"mode"` is the highest point of the density, or the most probable atom if an atom has a
#'   posterior mean probability of at least 5%.
#' * `"modes"` counts the atoms that hold at least 0.5% of the probability, and the peaks that hold
#'   as much above the adjacent local minimum. A drawn mixture has many smaller ones.
#' * `"entropy"` is in nats, and is differential unless the fit is discrete. It is `NA` if there
#'   are atoms.
#' * With a `period`, `"mean"` is the direction of the mean unit vector, whose length is \eqn{R}.
#'   `"sd"` is the circular one, \eqn{\sqrt{-2 \log R}}{sqrt(-2 log R)} radians in the data's units.
#'   `"median"` is measured from the point opposite the estimate's mean. Locations are wrapped into
#'   the support, so take their intervals from [summary()][summary.bayesieve_fit].
#'   A circle has no `"skewness"`, `"gini"`, `"restricted_mean"` or `"expected_shortfall"`.
#'
#' A feature is `NA` for a draw whose tail is too heavy to have it, and for all draws if more than a
#' tenth are such. A warning says so. It also says if a nonparametric fit has the feature only
#' because its tail becomes lighter beyond the data.
#'
#' @inheritParams density_draws
#' @param what The name of a feature. Or a function that returns a number, or a vector of fixed
#'   length. It is given one drawn distribution, as a list of the functions `d`, `p`, `q` and `r`,
#'   and the `support`.
#' @param ... `p`, `upper` or `lower.tail` for the features that take them, or further arguments of
#'   a function `what`.
#' @returns A vector with one value for each draw, chain after chain. For several values of `p` or
#'   `upper`, or a function that returns a vector, it is a matrix of plain numbers with a row for
#'   each draw.
#' @seealso [find_hdr()], [compare_groups()]
#' @examples
#' fit <- bayes_density(faithful$waiting)
#' quantile(functional_draws(fit, "mean"), c(0.025, 0.975))
#' table(functional_draws(fit, "modes"))
#' colMeans(functional_draws(fit, "expected_shortfall", p = c(0.9, 0.99)))
#'
#' # The chance of waiting more than 70 minutes
#' hist(functional_draws(fit, function(dist) 1 - dist$p(70)))
#' @export
functional_draws <- function(fit, what, ...) {
  fit <- validate_fit(fit)
  if (is.function(what)) {
    return(apply_user_functional(fit, function(distribution) what(distribution, ...)))
  }
  what <- rlang::arg_match(what, names(functional_arguments))
  arguments <- parse_functional_arguments(what, list(...), fit$unit)
  values <- compute_functional(fit, what, arguments)
  warn_if_undefined(values, what)
  if (!anyNA(values)) warn_if_extrapolated(fit, what, arguments)
  if (NCOL(values) > 1) {
    return(`colnames<-`(values, arguments$labels))
  }
  apply_unit(as.vector(values), get_functional_unit(what, fit$unit))
}

get_functional_unit <- function(what, unit) {
  if (identical(what, "sd")) {
    return(get_difference_unit(unit))
  }
  if (is.character(what) && !what %in% c("modes", "entropy", "gini", "skewness")) unit
}

# The arguments of each feature, of which the first is required.
functional_arguments <- list(
  mean = NULL, sd = NULL, skewness = NULL, gini = NULL, median = NULL, quantile = "p",
  restricted_mean = "upper", expected_shortfall = c("p", "lower.tail"), mode = NULL, modes = NULL,
  entropy = NULL
)

# Returns the `values` of the required argument, their `labels`, and `is_lower_tail`.
parse_functional_arguments <- function(what, given, unit, call = caller_env()) {
  known <- functional_arguments[[what]]
  names <- rlang::names2(given)
  if (length(known) > 0) names[which(names == "")[1]] <- known[1]
  if (any(!names %in% known, duplicated(names), !known[1] %in% names)) {
    template <- if (length(known) > 0) "needs {.arg {known[1]}}, and takes" else "takes"
    raise_error(paste("{.val {what}}", template, "no other argument in {.arg ...}."), call)
  }
  if (length(known) == 0) {
    return(list())
  }
  names(given) <- names
  values <- if (known[1] == "p") {
    as_probabilities(given$p, "p", call)
  } else {
    as_numbers(given$upper, unit, "upper", call)
  }
  invalid <- utils::head(values[!is.finite(values)], 1)
  is_valid <- all(length(values) > 0, length(invalid) == 0)
  check_requirement(is_valid, invalid, "finite", known[1], call)
  is_lower_tail <- given$lower.tail %||% FALSE
  check_flag(is_lower_tail, "lower.tail", call)
  if (what == "expected_shortfall" && any(values == !is_lower_tail)) {
    raise_error("{.arg p} is {1 * !is_lower_tail}, which leaves an empty tail.", call)
  }
  labels <- if (known[1] == "p") {
    paste0(signif(100 * values, 7), "%")
  } else {
    format_value(values, unit)
  }
  list(values = values, labels = labels, is_lower_tail = is_lower_tail)
}

compute_functional <- function(fit, what, arguments, call = caller_env()) {
  is_linear <- what %in% c("skewness", "gini", "restricted_mean", "expected_shortfall")
  if (is_linear && is_circular_domain(fit$domain)) {
    raise_error("{.val {what}} is not defined for a variable with a {.arg period}.", call)
  }
  switch(what,
    mean = ,
    sd = compute_moment_draws(fit)[, what],
    skewness = compute_skewness_draws(fit),
    gini = compute_gini_draws(fit, call),
    median = compute_quantile_draws(fit, 0.5),
    quantile = compute_quantile_draws(fit, arguments$values),
    restricted_mean = compute_restricted_mean_draws(fit, arguments$values),
    expected_shortfall = compute_shortfall_draws(fit, arguments$values, arguments$is_lower_tail),
    mode = compute_mode_draws(fit)[, "mode"],
    modes = as.integer(compute_mode_draws(fit)[, "modes"]),
    entropy = compute_entropy_draws(fit)
  )
}

warn_if_undefined <- function(values, what, call = caller_env()) {
  if (!anyNA(values)) {
    return(invisible())
  }
  reason <- switch(what,
    entropy = "the distribution has atoms",
    gini = "the tail is too heavy, or the mean is not positive",
    "the tail is too heavy"
  )
  draws <- if (all(is.na(values))) "The result is" else "Some draws are"
  message <- paste0("{.val {what}} may not exist, as ", reason, ". ", draws, " {.code NA}.")
  cli::cli_warn(message, call = call, class = "bayesieve_undefined")
}

warn_if_extrapolated <- function(fit, what, arguments, call = caller_env()) {
  order <- switch(what, mean = , gini = , expected_shortfall = 1, sd = 2, skewness = 3, return())
  sides <- if (what == "expected_shortfall") 1 - 2 * arguments$is_lower_tail else c(-1, 1)
  index <- min(vapply(sides, estimate_observed_tail_index, 0, fit))
  if (index < order) {
    cli::cli_warn(c(
      "{.val {what}} may not exist, as the tail is too heavy: where the data end, it decays as the
       power {format_number(-index, 2)}.",
      i = "These draws depend on how the prior continues the tail."
    ), call = call, class = "bayesieve_undefined")
  }
}

apply_user_functional <- function(fit, functional, call = caller_env()) {
  support <- apply_unit(get_support(fit$domain), fit$unit)
  values <- lapply(seq_len(get_draw_count(fit$posterior)), function(draw) {
    single_draw <- average_fit(fit, draw)
    value <- functional(list(
      d = function(x, log = FALSE) dpredictive(x, single_draw, log),
      p = function(q, lower.tail = TRUE) ppredictive(q, single_draw, lower.tail),
      q = function(p) qpredictive(p, single_draw),
      r = function(n) rpredictive(n, single_draw),
      support = support
    ))
    if (length(value) == 0 || !typeof(value) %in% c("double", "integer", "logical")) {
      raise_error("{.arg what} must return numbers, not {describe_value(value)}.", call)
    }
    stats::setNames(as.double(value), names(value))
  })
  sizes <- unique(lengths(values))
  if (length(sizes) > 1) {
    raise_error("{.arg what} must return vectors of one length, not of {sort(sizes)}.", call)
  }
  if (sizes == 1) unlist(values, use.names = FALSE) else do.call(rbind, values)
}

compute_quantile_draws <- function(fit, p, rule = build_fit_quadrature(fit)) {
  if (is_circular_domain(fit$domain)) {
    compute_circular_quantile_draws(fit, p, rule)
  } else {
    evaluate_fit(fit, p, "quantile")
  }
}

compute_entropy_draws <- function(fit) {
  if (has_atoms(fit)) {
    return(rep(NA_real_, get_draw_count(fit$posterior)))
  }
  rule <- build_fit_quadrature(fit)
  density <- evaluate_fit(fit, rule$density_x, "density")
  -drop((density * log(density + .Machine$double.xmin)) %*% rule$weight)
}

min_peak_mass <- 0.005
# About the mass of a normal within a twentieth of its interquartile range from its mode.
min_modal_atom_mass <- 0.05

compute_mode_draws <- function(fit, rule = build_fit_quadrature(fit)) {
  x <- rule$mode_grid
  densities <- evaluate_fit(fit, x, "density")
  peaks <- if (is_circular_domain(fit$domain)) {
    find_circular_peaks(fit$domain, densities, x, min_peak_mass)
  } else {
    cpp_find_peaks(densities, x, min_peak_mass)
  }
  colnames(peaks) <- c("mode", "modes")
  # C++ interpolates a mode between the points.
  if (is_integer_domain(fit$domain)) peaks[, "mode"] <- x[max.col(densities, "first")]
  atom_masses <- colMeans(fit$atoms$probability)
  if (any(atom_masses >= min_modal_atom_mass)) {
    peaks[, "mode"] <- fit$atoms$value[max.col(fit$atoms$probability, "first")]
  }
  peaks[, "modes"] <- peaks[, "modes"] + sum(atom_masses >= min_peak_mass)
  peaks
}
