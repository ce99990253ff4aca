# Evaluates a family. `theta` is always a matrix with a row for each parameter vector, and a named
# column for each free parameter.

split_theta_columns <- function(theta) {
  stats::setNames(lapply(seq_len(ncol(theta)), function(j) theta[, j]), colnames(theta))
}

as_theta <- function(theta, family, call = caller_env()) {
  names <- names(family$parameters)
  if (is.list(theta)) {
    theta <- do.call(cbind, theta[if (all(names %in% names(theta))) names else TRUE])
  }
  if (is.null(dim(theta))) {
    is_column <- length(names) == 1 && is.null(names(theta))
    theta <- if (is_column) cbind(theta, deparse.level = 0) else rbind(theta)
  }
  if (is.null(colnames(theta)) && ncol(theta) == length(names)) colnames(theta) <- names
  if (!is.numeric(theta) || !all(names %in% colnames(theta))) {
    raise_error("{.arg theta} must be numbers that are named {.val {names}}.", call)
  }
  array(as.double(theta[, names]), c(nrow(theta), length(names)), list(NULL, names))
}

format_theta <- function(theta, row = 1) {
  toString(paste(colnames(theta), "=", format_number(theta[row, ], 6)))
}

is_within_ranges <- function(theta, ranges, closed = TRUE) {
  is_within <- rep(TRUE, nrow(theta))
  for (j in seq_along(ranges)) {
    values <- theta[, j]
    range <- ranges[[j]]
    is_within <- is_within & is.finite(values) &
      ((values > range[1] & values < range[2]) | (closed & values %in% range))
  }
  is_within
}

# The upper limit on the sum of a multinomial's free probabilities, or NULL for any other family.
get_simplex_total <- function(family) {
  if (identical(family$builtin, "multinom")) 1 - sum(unlist(family$fixed)) + family$fixed$size
}

# All parameters of a built-in family, in the order that C++ expects.
add_fixed_parameters <- function(family, theta) {
  if (length(family$fixed) == 0) {
    return(theta)
  }
  fixed <- matrix(
    rep(unlist(family$fixed), each = nrow(theta)), nrow(theta),
    dimnames = list(NULL, names(family$fixed))
  )
  cbind(theta, fixed)[, family$parameter_order, drop = FALSE]
}

# A reparameterised family has a parent. Its base family is the ancestor that has none.
compute_parent_theta <- function(family, theta) {
  values <- do.call(family$transform, c(split_theta_columns(theta), family$fixed))
  values <- values[names(family$parent$parameters)]
  matrix(
    unlist(lapply(values, rep_len, nrow(theta))), nrow(theta), dimnames = list(NULL, names(values))
  )
}

get_base_family <- function(family) {
  if (is.null(family$parent)) family else get_base_family(family$parent)
}

compute_base_theta <- function(family, theta) {
  if (is.null(family$parent)) {
    return(theta)
  }
  compute_base_theta(family$parent, compute_parent_theta(family, theta))
}

is_builtin_family <- function(family) {
  !is.null(get_base_family(family)$builtin)
}

has_moving_support <- function(family) {
  !is.null(family$support_function)
}

has_family_function <- function(family, prefix) {
  is_builtin_family(family) || !is.null(get_base_family(family)$functions[[prefix]])
}

# A list of the results of a user's function for each row of `theta`. The function takes the
# parameters by name, or as one named vector.
map_theta_rows <- function(f, theta, fixed = list()) {
  formal_names <- names(formals(args(f)))
  if (length(formal_names) == 1 && !formal_names %in% c(colnames(theta), names(fixed), "...")) {
    return(lapply(seq_len(nrow(theta)), \(row) f(unlist(list_parameters(theta, row, fixed)))))
  }
  select_arguments <- \(values) values["..." %in% formal_names | names(values) %in% formal_names]
  columns <- select_arguments(lapply(split_theta_columns(theta), unname))
  if (length(columns) == 0) {
    return(rep(list(do.call(f, select_arguments(fixed))), nrow(theta)))
  }
  .mapply(f, columns, select_arguments(fixed))
}

list_parameters <- function(theta, row, fixed) {
  c(as.list(stats::setNames(theta[row, ], colnames(theta))), fixed)
}

check_result_lengths <- function(results, expected_length, requirement, call) {
  invalid <- results[lengths(results) != expected_length | !vapply(results, is.numeric, TRUE)]
  if (length(invalid) > 0) {
    raise_error(paste0(requirement, ", not {describe_value(invalid[[1]])}."), call)
  }
}

# A matrix with the two bounds for each row of `theta`.
compute_supports <- function(family, theta, call = NULL) {
  if (!has_moving_support(family)) {
    return(matrix(get_support(family$domain), nrow(theta), 2, byrow = TRUE))
  }
  base <- get_base_family(family)
  supports <- map_theta_rows(base$support_function, compute_base_theta(family, theta), base$fixed)
  check_result_lengths(supports, 2, "{.arg support} must return two numbers", call)
  matrix(as.double(unlist(supports)), ncol = 2, byrow = TRUE)
}

# A function of `x` and one parameter vector that calls a user's density without any check.
compile_log_density <- function(family) {
  d <- family$functions$d
  parameters <- lapply(seq_along(family$parameters), function(j) call("[[", quote(theta), j))
  arguments <- c(quote(x), stats::setNames(parameters, names(family$parameters)), family$fixed)
  body <- if (has_argument(d, "log")) {
    as.call(c(quote(d), arguments, log = TRUE))
  } else {
    call("log", as.call(c(quote(d), arguments)))
  }
  rlang::new_function(formals(function(x, theta) NULL), body)
}

# A matrix, rows of `theta` by points, of the log density ("d"), a tail probability ("p") or the
# quantile ("q").
evaluate_family <- function(family, theta, x, prefix, lower_tail = TRUE, log_p = FALSE) {
  theta <- compute_base_theta(family, theta)
  family <- get_base_family(family)
  if (is.null(family$builtin)) {
    return(evaluate_user_family(family, theta, x, prefix, lower_tail, log_p))
  }
  flags <- switch(prefix,
    d = list(log = TRUE),
    p = list(lower.tail = lower_tail, log.p = log_p)
  )
  arguments <- c(list(rep(x, each = nrow(theta))), split_theta_columns(theta), family$fixed, flags)
  matrix(suppressWarnings(do.call(get_builtin_function(family, prefix), arguments)), nrow(theta))
}

evaluate_user_family <- function(family, theta, x, prefix, lower_tail, log_p) {
  f <- family$functions[[prefix]]
  supports <- compute_supports(family, theta)
  log_density <- compile_log_density(family)
  evaluate_row <- switch(prefix,
    p = function(row) {
      call_cdf(f, x, lower_tail, "`cdf`", NULL, list_parameters(theta, row, family$fixed), log_p)
    },
    q = \(row) call_vectorised(f, x, "`quantile`", NULL, list_parameters(theta, row, family$fixed)),
    d = function(row) {
      is_inside <- x >= supports[row, 1] & x <= supports[row, 2]
      if (all(is_inside)) {
        return(log_density(x, theta[row, ]))
      }
      values <- rep(-Inf, length(x))
      inside <- which(is_inside)
      if (length(inside) > 0) values[inside] <- log_density(x[inside], theta[row, ])
      values
    }
  )
  values <- suppressWarnings(vapply(seq_len(nrow(theta)), evaluate_row, double(length(x))))
  values <- t(matrix(values, length(x)))
  if (prefix == "d") values[is.na(values)] <- -Inf
  values
}

check_has_density <- function(family, call) {
  if (!has_family_function(family, "d")) {
    raise_error(c(
      "The family has no density, only its information.",
      i = "Give {.fn density_family} a {.arg density}."
    ), call)
  }
  base <- get_base_family(family)
  if (identical(base$builtin, "multinom") && base$fixed$size != 1) {
    raise_error(
      "A multinomial's values are single trials, so its {.arg size} must be 1. Give counts as
       {.arg weights}.",
      call
    )
  }
}

# Checks that a user's density is vectorised and not negative, at the first row of `theta`.
check_user_density <- function(family, theta, call) {
  if (is_builtin_family(family) || !has_family_function(family, "d")) {
    return(invisible())
  }
  theta <- theta[1, , drop = FALSE]
  support <- c(compute_supports(family, theta, call))
  x <- unique(clamp_values(c(-1, 0, 1, 2), support))
  if (length(x) < 2 || !is_integer_domain(family$domain)) x <- c(x, choose_interior_points(support))
  theta <- compute_base_theta(family, theta)
  base <- get_base_family(family)
  call_log_density(
    base$functions$d, x[x >= support[1] & x <= support[2]],
    paste("The density at", format_theta(theta)), call, list_parameters(theta, 1, base$fixed)
  )
}

choose_interior_points <- function(support) {
  if (all(is.finite(support))) {
    support[1] + diff(support) * c(0.05, 0.5, 0.95)
  } else {
    clamp_values(0, support) + c(-10, -1, 1, 10)
  }
}
