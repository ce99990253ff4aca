#' One distribution from a family
#'
#' A distribution, for use as a prior's `centre`, as the `truth` of a study, or in
#' [hellinger_distance()].
#'
#' @inheritParams fisher_information
#' @param ... The value of each parameter, by name.
#' @returns A list of the functions `d`, `p`, `q` and `r`, the `support`, and the flag `discrete`.
#' @examples
#' member <- family_member("gamma", shape = 2, rate = 3)
#' member$q(0.5)
#' @export
family_member <- function(family, ...) {
  call <- environment()
  values <- list(...)
  family <- as_family(family, names(values))
  family <- fix_parameters(family, values[setdiff(names(values), names(family$parameters))], call)
  names <- names(family$parameters)
  for (name in names) check_parameter_value(values[[name]], family$parameters[[name]], name, call)
  check_has_density(family, call)
  theta <- matrix(as.double(values[names]), 1, dimnames = list(NULL, names))
  check_user_density(family, theta, call)
  check_normalised_family(family, theta, call)
  domain <- replace_support(family$domain, compute_supports(family, theta, call))
  as_function_list(new_parametric_posterior(family, theta, domain))
}

# Fits store these closures, so the name and signature of evaluate_posterior() are part of the fit
# format.
as_function_list <- function(posterior) {
  evaluate <- as_evaluator(posterior)
  list(
    d = function(x, log = FALSE) evaluate(x, if (log) "log_density" else "density")[1, ],
    p = function(q, lower.tail = TRUE) evaluate(q, if (lower.tail) "cdf" else "survival")[1, ],
    q = function(p) evaluate(p, "quantile")[1, ],
    r = function(n) evaluate(stats::runif(n), "quantile")[1, ],
    support = get_support(posterior$domain), discrete = is_integer_domain(posterior$domain)
  )
}

# Draws from a family. `draws` indexes the rows of `theta`, and an `exact_mean` is other `rows` with
# their `weights`.
new_parametric_posterior <- function(family, theta, domain, draws = seq_len(nrow(theta)),
                                     sampling = list(draw_count = length(draws)), ...) {
  new_posterior(
    "parametric", draws, sampling, domain,
    family = family, theta = theta, cache = new.env(parent = emptyenv()), ...,
    # With a moving support, the mean density has a kink for each draw.
    is_smooth = !is_integer_domain(domain) && !has_moving_support(family)
  )
}

#' @export
evaluate_draws.bayesieve_parametric <- function(posterior, x, quantity) {
  family <- posterior$family
  theta <- posterior$theta[posterior$draws, , drop = FALSE]
  is_integer <- is_integer_domain(family$domain)
  if (quantity %in% c("density", "log_density")) {
    log_densities <- evaluate_family(family, theta, if (is_integer) round(x) else x, "d")
    # R's density functions can overflow to NaN far out in a tail.
    if (anyNA(log_densities)) log_densities[is.nan(log_densities)] <- -Inf
    if (is_integer) log_densities[, abs(x - round(x)) > 1e-7] <- -Inf
    return(if (quantity == "density") exp(log_densities) else log_densities)
  }
  prefix <- if (quantity == "quantile") "q" else "p"
  if (is_integer && prefix == "p") x <- floor(x + 1e-7)
  if (has_family_function(family, prefix)) {
    return(evaluate_family(family, theta, x, prefix, quantity != "survival"))
  }
  # The table is built on first use, as it takes longer than the fit.
  cache <- posterior$cache
  table <- cache$density_table %||% tabulate_family(family, posterior$theta, posterior$draws[1])
  cache$density_table <- table
  table$draws$log_densities <- table$draws$log_densities[posterior$draws]
  evaluate_density_table(table, x, quantity)
}

tabulate_family <- function(family, theta, typical_row) {
  domain <- replace_support(family$domain, range(compute_supports(family, theta)))
  typical <- theta[typical_row, , drop = FALSE]
  peak <- locate_mass(function(x) evaluate_family(family, typical, x, "d")[1, ], domain)
  if (is.null(peak)) {
    raise_error("The density at {format_theta(typical)} is zero wherever it was evaluated.", NULL)
  }
  tabulate_densities(domain, function(x) evaluate_family(family, theta, x, "d"), peak)
}

#' @export
get_exact_mean.bayesieve_parametric <- function(posterior) {
  mean <- posterior[["exact_mean"]]
  if (is.null(mean)) {
    return(NULL)
  }
  posterior$draws <- mean$rows
  average_draws(posterior, seq_along(mean$rows), mean$weights)
}

#' @export
slice_draws.bayesieve_parametric <- function(posterior, index) {
  posterior$draws <- posterior$draws[index]
  posterior$solution <- NULL
  posterior
}

#' @export
get_posterior_parameters.bayesieve_parametric <- function(posterior) {
  posterior$theta[posterior$draws, , drop = FALSE]
}

#' @export
get_weighted_parameters.bayesieve_parametric <- function(posterior) {
  mean <- posterior[["exact_mean"]]
  if (!is.null(mean)) {
    theta <- posterior$theta[mean$rows, , drop = FALSE]
    list(theta = theta, weights = mean$weights, is_quadrature = TRUE)
  }
}

#' @export
get_family_parameters.bayesieve_parametric <- function(posterior) {
  list(family = posterior$family, theta = posterior$theta)
}
