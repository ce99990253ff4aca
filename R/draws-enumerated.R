# A posterior on finitely many `elements`, which are stored as the draws of another posterior. Its
# own `draws` index them, its mean is exact under their `weights`, and `element_parameters` has a
# row for each.

#' @export
evaluate_draws.bayesieve_enumerated <- function(posterior, x, quantity) {
  distinct <- unique(posterior$draws)
  values <- evaluate_draws(select_draws(posterior$elements, distinct), x, quantity)
  values[match(posterior$draws, distinct), , drop = FALSE]
}

#' @export
compute_tail_indices.bayesieve_enumerated <- function(posterior, sides = c(-1, 1)) {
  compute_tail_indices(select_draws(posterior$elements, posterior$draws), sides)
}

#' @export
average_draws.bayesieve_enumerated <- function(posterior, index, weights) {
  drawn <- posterior$draws[index]
  average_draws(posterior$elements, sort(unique(drawn)), sum_by_group(weights, drawn))
}

#' @export
get_exact_mean.bayesieve_enumerated <- function(posterior) {
  average_draws(posterior$elements, seq_along(posterior$weights), posterior$weights)
}

#' @export
get_posterior_parameters.bayesieve_enumerated <- function(posterior) {
  posterior$element_parameters[posterior$draws, , drop = FALSE]
}

#' @export
get_weighted_parameters.bayesieve_enumerated <- function(posterior) {
  if (ncol(posterior$element_parameters) > 0) {
    list(theta = posterior$element_parameters, weights = posterior$weights, is_quadrature = FALSE)
  }
}

#' @export
get_family_parameters.bayesieve_enumerated <- function(posterior) {
  get_family_parameters(posterior$elements)
}
