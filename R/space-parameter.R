#' A set of parameter values
#'
#' A box of a family's parameters, or a subset of one. A prior on it is zero outside.
#'
#' @inheritParams fisher_information
#' @param ... A named range for each parameter. One number holds a parameter fixed, and a parameter
#'   that is left out keeps its whole range.
#' @param subset A vectorised function of the parameters that is `TRUE` on the part to keep.
#' @returns A space, of class `bayesieve_parameter_space`.
#' @examples
#' parameter_space("norm", mean = c(0, 4), sd = c(0.5, 2))
#' parameter_space("gamma", shape = c(1, 5), rate = c(1, 5), subset = \(shape, rate) shape < rate)
#' @export
parameter_space <- function(family, ..., subset = NULL) {
  call <- environment()
  given <- list(...)
  if (length(given) > 0 && !rlang::is_dictionaryish(given)) {
    raise_error("Each range must be named by its parameter.")
  }
  check_function(subset, allow_null = TRUE)
  family <- fix_parameters(as_family(family, names(given)), given[lengths(given) == 1], call)
  ranges <- given[lengths(given) != 1]
  check_parameter_names(names(ranges), names(family$parameters), call)
  for (name in names(ranges)) {
    range <- ranges[[name]]
    check_range(range, name, call)
    family_range <- family$parameters[[name]]
    is_within <- range[1] >= family_range[1] && range[2] <= family_range[2]
    check_requirement(is_within, range, paste("within", format_range(family_range)), name, call)
  }
  new_parameter_space(family, lapply(ranges, as.double), subset, call)
}

new_parameter_space <- function(family, ranges, subset, call) {
  if (length(family$parameters) == 0) raise_error("The family has no free parameter.", call)
  ranges <- replace(family$parameters, names(ranges), ranges)
  structure(
    list(family = family, ranges = ranges, subset = subset),
    class = c("bayesieve_parameter_space", "bayesieve_space")
  )
}

as_parameter_space <- function(model, parameter_names = NULL, arg = caller_arg(model),
                               call = caller_env()) {
  if (inherits(model, "bayesieve_parameter_space")) {
    return(model)
  }
  new_parameter_space(as_family(model, parameter_names, arg, call), list(), NULL, call)
}

is_in_space <- function(space, theta) {
  is_inside <- is_within_ranges(theta, space$ranges)
  simplex_total <- get_simplex_total(space$family)
  if (!is.null(simplex_total)) is_inside <- is_inside & rowSums(theta) <= simplex_total + 1e-15
  if (!is.null(space$subset) && any(is_inside)) {
    columns <- split_theta_columns(theta[is_inside, , drop = FALSE])
    formal_names <- names(formals(space$subset))
    is_accepted <- "..." %in% formal_names | names(columns) %in% formal_names
    result <- do.call(space$subset, columns[is_accepted])
    if (!is.logical(result) || length(result) != sum(is_inside)) {
      raise_error(
        "{.arg subset} must be vectorised, and return TRUE or FALSE for each point.", NULL
      )
    }
    is_inside[is_inside] <- result %in% TRUE
  }
  is_inside
}

is_box_space <- function(space) {
  is.null(space$subset) && is.null(get_simplex_total(space$family))
}

#' @export
format.bayesieve_parameter_space <- function(x, ...) {
  narrowed <- x$ranges[!mapply(identical, x$ranges, x$family$parameters)]
  ranges <- sprintf("%s from %s", names(narrowed), vapply(narrowed, format_range, ""))
  toString(c(format(x$family), ranges, if (!is.null(x$subset)) "within a subset"))
}

# Maps a space to unconstrained coordinates `z`: by each range's link, and for a multinomial by
# stick breaking, with the parameters taken in the given `order`. `constrain(z)` returns `theta` and
# the `log_jacobian`, and `unconstrain(theta)` returns `z`.
build_unconstrained_transform <- function(space, order = seq_along(space$ranges)) {
  ranges <- space$ranges[order]
  simplex_total <- get_simplex_total(space$family)
  # The remaining stick narrows a range, but always leaves room for the later parameters.
  get_upper_bound <- function(j, used) {
    if (is.null(simplex_total)) {
      return(ranges[[j]][2])
    }
    pmin(ranges[[j]][2], simplex_total - used - sum(vapply(ranges[-seq_len(j)], min, 0)))
  }
  constrain <- function(z) {
    log_jacobian <- used <- 0
    for (j in seq_along(ranges)) {
      parameter <- constrain_parameter(z[, j], ranges[[j]][1], get_upper_bound(j, used))
      z[, j] <- parameter$x
      used <- used + parameter$x
      log_jacobian <- log_jacobian + parameter$log_jacobian
    }
    colnames(z) <- names(ranges)
    list(theta = z[, names(space$ranges), drop = FALSE], log_jacobian = log_jacobian)
  }
  unconstrain <- function(theta) {
    z <- theta[, order, drop = FALSE]
    used <- 0
    for (j in seq_along(ranges)) {
      value <- z[, j]
      z[, j] <- apply_link(value, ranges[[j]][1], get_upper_bound(j, used))
      used <- used + value
    }
    z
  }
  list(constrain = constrain, unconstrain = unconstrain)
}

# As invert_link(), but the `log_jacobian` is NaN where doubles cannot represent the parameter.
constrain_parameter <- function(z, lower, upper) {
  parameter <- invert_link(z, lower, upper)
  max_z <- if (lower == -Inf && upper[1] == Inf) 1e150 else 300
  parameter$log_jacobian[which(abs(z) > max_z | parameter$x <= lower | parameter$x >= upper)] <- NaN
  parameter
}

# Up to three points of a space, for checks and starting values. A subset may need many candidates.
find_space_points <- function(space, call) {
  constrain <- build_unconstrained_transform(space)$constrain
  for (count in c(3, 1e4)) {
    z <- stats::qlogis(generate_quasirandom_points(count, length(space$ranges)))
    theta <- constrain(z * if (count == 3) 0.3 else 1)$theta
    theta <- theta[is_in_space(space, theta), , drop = FALSE]
    if (nrow(theta) > 0) {
      return(theta[seq_len(min(nrow(theta), 3)), , drop = FALSE])
    }
  }
  raise_error("The space is empty: none of {count} test points is in it.", call)
}

# Checks a user's density at generic points of the space.
check_space_densities <- function(space, call) {
  if (!is_builtin_family(space$family)) {
    theta <- find_space_points(space, call)
    check_user_density(space$family, theta, call)
    check_normalised_family(space$family, theta, call)
  }
}

# A family may be singular at isolated points, so only one of three needs to pass.
check_regular_family <- function(space, call) {
  family <- space$family
  if (!is.null(family$builtin) && is.null(space$subset)) {
    return(invisible())
  }
  check_space_densities(space, call)
  theta <- find_space_points(space, call)
  for (row in rev(seq_len(nrow(theta)))) {
    point <- theta[row, , drop = FALSE]
    if (is.finite(compute_information_log_determinant(family, point, if (row == 1) call))) break
  }
}
