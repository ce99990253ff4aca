#' Fisher information
#'
#' The information in one observation. A built-in family has it in closed form.
#'
#' For your own density it is the mean outer product of the score. The package finds where the
#' density has its mass, takes central differences on the scale of each parameter, and integrates
#' adaptively, to a relative error below 1e-6. It gives an error in place of a number if the density
#' does not integrate to one, if the family is not regular, or if a parameter is not identified.
#'
#' If a bound of the support moves with the parameters, as the generalised extreme value
#' distribution's does, the integral is extrapolated to that bound. The family is regular if the
#' extrapolation converges. Close to the limit of regularity the relative error can reach 1e-3.
#'
#' @param family A built-in family's name, or a [density_family()].
#' @param theta The parameters: a named vector, or a data frame with a row for each point.
#' @returns A matrix. For several points, an array whose third index is the point.
#' @examples
#' fisher_information("gamma", c(shape = 2, rate = 3))
#'
#' own <- density_family(dgamma, list(shape = c(0, Inf), rate = c(0, Inf)), support = c(0, Inf))
#' fisher_information(own, c(shape = 2, rate = 3))
#' @export
fisher_information <- function(family, theta) {
  call <- environment()
  family <- as_family(family, colnames(theta) %||% names(theta))
  theta <- as_theta(theta, family)
  outside <- which(!is_within_ranges(theta, family$parameters, closed = FALSE))
  if (length(outside) > 0) {
    raise_error(
      "{.arg theta} must lie strictly within the parameters' ranges, unlike
       {format_theta(theta, outside[1])}."
    )
  }
  information <- compute_information(family, theta, call)
  log_determinants <- cpp_compute_log_determinants(information, get_pivot_tolerance(family))
  check_identified(log_determinants, family, theta, call)
  names <- colnames(theta)
  dimensions <- c(length(names), length(names), nrow(theta)[nrow(theta) != 1])
  array(t(information), dimensions, list(names, names))
}

# A row for each row of `theta`, which holds its matrix in column-major order. Where that cannot be
# computed, a `call` of NULL gives NaN, and any other gives an error.
compute_information <- function(family, theta, call) {
  if (!is.null(family$parent)) {
    return(transform_information(family, theta, call))
  }
  if (!is.null(family$builtin)) {
    full_theta <- add_fixed_parameters(family, theta)
    information <- cpp_compute_family_information(family$builtin, full_theta)
    return(select_information_block(information, match(colnames(theta), family$parameter_order)))
  }
  if (is.null(family$functions$information)) {
    integrate_information(family, theta, call)
  } else {
    call_user_information(family, theta, call)
  }
}

select_information_block <- function(information, index) {
  dimension <- sqrt(ncol(information))
  columns <- rep(index, length(index)) + dimension * rep(index - 1, each = length(index))
  information[, columns, drop = FALSE]
}

call_user_information <- function(family, theta, call) {
  dimension <- length(family$parameter_order)
  matrices <- map_theta_rows(family$functions$information, theta, family$fixed)
  requirement <- sprintf("{.arg information} must return a %d by %d matrix", dimension, dimension)
  check_result_lengths(matrices, dimension^2, requirement, call)
  information <- matrix(as.double(unlist(matrices)), nrow(theta), byrow = TRUE)
  transposed <- information[, t(matrix(seq_len(dimension^2), dimension)), drop = FALSE]
  if (any(abs(information - transposed) > 1e-6 * abs(information), na.rm = TRUE)) {
    raise_error("{.arg information} must return a symmetric matrix.", call)
  }
  select_information_block(information, match(colnames(theta), family$parameter_order))
}

integrate_information <- function(family, theta, call) {
  if (!is.null(call) && nrow(theta) > 0) check_user_density(family, theta, call)
  supports <- compute_supports(family, theta, call)
  # A search is better served by an inexact value than by none, as near the limit of regularity.
  max_error <- if (is.null(call)) 3e-3 else 1e-6
  results <- suppressWarnings(cpp_integrate_information(
    compile_log_density(family), theta, matrix(unlist(family$parameters), 2), supports,
    is_integer_domain(family$domain), max_error
  ))
  failed <- which(results[, 1] > 0)
  if (length(failed) > 0 && !is.null(call)) {
    row <- failed[1]
    raise_information_error(
      results[row, 1], results[row, 2], theta[row, , drop = FALSE], supports[row, ], call
    )
  }
  results[failed, ] <- NaN
  results[, -(1:2), drop = FALSE]
}

# `status` is an InformationStatus of src/math/integrals/information.h.
raise_information_error <- function(status, integral, theta, support, call) {
  name <- paste("The density at", format_theta(theta))
  switch(status,
    raise_error(c(
      "{name} is zero wherever it was evaluated.",
      i = "Give it a {.arg log} argument, or check {.arg support}."
    ), call),
    check_normalisation(integral, 0, name, support, call),
    raise_error(c(
      "The family is not regular at {format_theta(theta)}, or is too nearly so to compute.",
      i = "Its score lacks a mean of zero or a finite variance, as when a bound of the support
           moves with a parameter."
    ), call),
    raise_error(
      "{name} is too rough, too narrow or too near irregularity for its information to be computed
       to 1e-6.",
      call
    )
  )
}

has_numerical_information <- function(family) {
  base <- get_base_family(family)
  is.null(base$builtin) && is.null(base$functions$information)
}

# A pivot below this fraction of its diagonal element is within the information's error.
get_pivot_tolerance <- function(family) {
  if (has_numerical_information(family)) 1e-11 else 1e-13
}

compute_information_log_determinant <- function(family, theta, call, information = NULL) {
  if (nrow(theta) == 0) {
    return(double())
  }
  is_bijective <- !is.null(family$parent) && ncol(theta) == length(family$parent$parameters)
  log_determinants <- if (is_bijective) {
    transform_log_determinant(family, theta, call)
  } else if (identical(family$builtin, "nbinom") && ncol(theta) == 2) {
    compute_nbinom_log_determinant(theta)
  } else {
    information <- information %||% compute_information(family, theta, call)
    cpp_compute_log_determinants(information, get_pivot_tolerance(family))
  }
  if (!is.null(call)) check_identified(log_determinants, family, theta, call)
  log_determinants
}

# Towards the Poisson limit `size` and `prob` are confounded, and their determinant cancels. It is
# computed from `size` and `mu`, which are orthogonal.
compute_nbinom_log_determinant <- function(theta) {
  size <- theta[, "size"]
  prob <- theta[, "prob"]
  information <- cpp_compute_family_information("nbinom_mu", cbind(size, size * (1 - prob) / prob))
  cpp_compute_log_determinants(information, 0) + 2 * log(size / prob^2)
}

check_identified <- function(log_determinants, family, theta, call) {
  singular <- which(is.na(log_determinants) | log_determinants == -Inf)
  if (length(singular) > 0) {
    raise_error(c(
      "The information matrix is singular at {format_theta(theta, singular[1])}.",
      i = if (has_moving_support(family)) {
        "The parameters are not identified, or the family is not regular because its support moves."
      } else {
        "The parameters are not identified there. Hold one of them with {.arg fixed}."
      }
    ), call)
  }
}

# For each parameter, a matrix of the derivatives of the parent's parameters, by a five-point rule.
differentiate_transform <- function(family, theta) {
  lapply(seq_len(ncol(theta)), function(j) {
    range <- family$parameters[[j]]
    scale <- pmin(theta[, j] - range[1], range[2] - theta[, j], pmax(abs(theta[, j]), 1))
    step <- 2^floor(log2(scale) - 10)
    evaluate_at <- function(multiple) {
      theta[, j] <- theta[, j] + multiple * step
      compute_parent_theta(family, theta)
    }
    (8 * (evaluate_at(1) - evaluate_at(-1)) - (evaluate_at(2) - evaluate_at(-2))) / (12 * step)
  })
}

transform_information <- function(family, theta, call) {
  derivatives <- differentiate_transform(family, theta)
  information <- compute_information(family$parent, compute_parent_theta(family, theta), call)
  parent_index <- seq_len(ncol(derivatives[[1]]))
  rows <- rep(parent_index, length(parent_index))
  columns <- rep(parent_index, each = length(parent_index))
  index <- seq_along(derivatives)
  entries <- Map(
    function(i, j) rowSums(information * derivatives[[i]][, rows] * derivatives[[j]][, columns]),
    rep(index, length(index)), rep(index, each = length(index))
  )
  matrix(unlist(entries), nrow(theta))
}

transform_log_determinant <- function(family, theta, call) {
  jacobians <- array(unlist(differentiate_transform(family, theta)), c(dim(theta), ncol(theta)))
  log_jacobian <- apply(jacobians, 1, function(jacobian) determinant(jacobian)$modulus)
  parent_theta <- compute_parent_theta(family, theta)
  compute_information_log_determinant(family$parent, parent_theta, call) + 2 * log_jacobian
}
