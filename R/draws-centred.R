# Draws on the unit interval, and the centres that map them to the support.
#
# Trees, series and histograms are distributions on the unit interval. If G is the centre's cdf and
# g is the drawn density, the density on the support is g(G(x)) G'(x). A centre is stored as a
# posterior with one draw, and with a note that describes it.

new_centred_posterior <- function(class, draws, sampling, centre, threads, ..., notes = NULL,
                                  tables = NULL) {
  new_posterior(
    c(class, "centred"), draws, sampling, centre$domain,
    centre = centre, threads = threads, ...,
    description = list(notes = c(Centre = centre$label, notes), tables = tables)
  )
}

# As evaluate_draws(), on the unit interval. `complement` is 1 - `u`, without cancellation.
evaluate_unit_draws <- function(posterior, u, complement, quantity) {
  UseMethod("evaluate_unit_draws")
}

map_to_unit <- function(centre, x) {
  clamp_values(evaluate_posterior(centre, x, "cdf")[1, ], c(0, max_below_one))
}

map_from_unit <- function(centre, u) {
  evaluate_draws(centre, clamp_values(u, c(1e-300, max_below_one)), "quantile")[1, ]
}

#' @export
evaluate_draws.bayesieve_centred <- function(posterior, x, quantity) {
  centre <- posterior$centre
  if (quantity == "quantile") {
    u <- evaluate_unit_draws(posterior, x, x, quantity)
    return(array(map_from_unit(centre, c(u)), dim(u)))
  }
  u <- clamp_values(evaluate_draws(centre, x, "cdf")[1, ], c(0, max_below_one))
  complement <- if (quantity == "survival") evaluate_draws(centre, x, quantity)[1, ] else 1 - u
  values <- evaluate_unit_draws(posterior, u, complement, quantity)
  switch(quantity,
    density = values * rep(evaluate_draws(centre, x, quantity), each = nrow(values)),
    log_density = values + rep(evaluate_draws(centre, x, quantity), each = nrow(values)),
    values
  )
}

#' @export
compute_tail_indices.bayesieve_centred <- function(posterior, sides = c(-1, 1)) {
  rep(compute_tail_indices(posterior$centre, sides), get_draw_count(posterior))
}

# Piecewise draws have a log density that is constant, or a polynomial, between edges. They are a
# list of `log_densities`, and a list of `edges` that may have one element for all. An `exact_mean`
# has the same layout. After MCMC it is the mean of the draws.

#' @export
evaluate_unit_draws.bayesieve_piecewise <- function(posterior, u, complement, quantity) {
  cpp_evaluate_piecewise_distribution(posterior$draws, u, complement, quantity, posterior$threads)
}

#' @export
slice_draws.bayesieve_piecewise <- function(posterior, index) {
  draws <- posterior$draws
  edges <- if (length(draws$edges) == 1) draws$edges else draws$edges[index]
  posterior$draws <- list(edges = edges, log_densities = draws$log_densities[index])
  posterior$model <- NULL
  posterior
}

#' @export
get_exact_mean.bayesieve_piecewise <- function(posterior) {
  if (is.null(posterior[["exact_mean"]])) {
    return(NULL)
  }
  posterior$draws <- posterior$exact_mean
  select_draws(posterior, 1)
}

# The draws of a dyadic tree are seeds, from which C++ generates each split when it is needed. With
# a `statistic` other than "draw", it evaluates the "mean" or "mean_square" of the posterior.

#' @export
evaluate_unit_draws.bayesieve_dyadic_tree <- function(posterior, u, complement, quantity) {
  evaluate_dyadic_tree(posterior, posterior$draws, u, complement, quantity)
}

evaluate_dyadic_tree <- function(posterior, seeds, u, complement, quantity) {
  order <- order(u)
  values <- cpp_evaluate_dyadic_tree(
    posterior$tree, seeds, u[order], complement[order], quantity, posterior$threads,
    posterior$statistic
  )
  if (is.unsorted(order)) values[, order] <- values
  values
}

select_tree_statistic <- function(posterior, statistic) {
  posterior$statistic <- statistic
  select_draws(posterior, 1)
}

#' @export
get_exact_mean.bayesieve_dyadic_tree <- function(posterior) {
  if (isTRUE(posterior$exact_mean)) select_tree_statistic(posterior, "mean")
}

#' @export
compute_exact_mean_square.bayesieve_dyadic_tree <- function(posterior, x) {
  if (length(x) == 0) {
    return(double())
  }
  values <- evaluate_draws(select_tree_statistic(posterior, "mean_square"), x, "density")
  (values * evaluate_draws(posterior$centre, x, "density"))[1, ]
}

# A refined tree has piecewise draws on equal cells. A dyadic `tree`, with one of `seeds` for each
# draw, distributes the mass within the cells. Its splits are even down to their level.

#' @export
evaluate_unit_draws.bayesieve_refined_tree <- function(posterior, u, complement, quantity) {
  evaluate_coarse <- function(u, quantity, complement = 1 - u) {
    cpp_evaluate_piecewise_distribution(posterior$draws, u, complement, quantity, posterior$threads)
  }
  seeds <- posterior$seeds
  if (quantity == "quantile") {
    coarse <- evaluate_coarse(u, quantity)
    for (draw in seq_along(seeds)) {
      p <- coarse[draw, ]
      coarse[draw, ] <- evaluate_dyadic_tree(posterior, seeds[draw], p, p, quantity)
    }
    return(coarse)
  }
  fine <- evaluate_dyadic_tree(posterior, seeds, u, complement, quantity)
  if (quantity == "log_density") {
    return(evaluate_coarse(u, quantity) + fine)
  }
  if (quantity == "density") {
    return(evaluate_coarse(u, quantity) * fine)
  }
  edges <- posterior$draws$edges[[1]]
  edge <- edges[findInterval(u, edges) + (quantity == "survival")]
  uniform_tail <- if (quantity == "survival") 1 - edge else edge
  evaluate_coarse(edge, quantity) +
    evaluate_coarse(u, "density") * (fine - rep(uniform_tail, each = nrow(fine)))
}

#' @export
slice_draws.bayesieve_refined_tree <- function(posterior, index) {
  posterior <- NextMethod()
  posterior$seeds <- posterior$seeds[index]
  posterior
}

#' @export
get_exact_mean.bayesieve_refined_tree <- function(posterior) {
  posterior$statistic <- "mean"
  get_exact_mean.bayesieve_piecewise(posterior)
}
