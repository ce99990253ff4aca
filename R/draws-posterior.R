# A posterior is a plain list of drawn distributions. Higher layers read it through the generics in
# this file. A class must implement evaluate_draws(), and the other generics have defaults.

# * `draws` are in the layout of the class, and `sampling` has at least their `draw_count`.
# * `parameters` is a matrix of the prior's own quantities, with a row for each draw.
# * `evidence` is the log evidence, as a `value` and its `se`, if it is known at this point.
# * `discontinuities` are the main points at which the densities jump. `is_smooth` is FALSE if they
#   have any jumps or kinks, listed or not.
# * `description` has the named lines `headline` for print() and `notes` for summary(), and the
#   `tables` that summary() returns.
# * `...` holds the fields of the class. One named `exact_mean` describes the posterior mean.
new_posterior <- function(class, draws, sampling, domain, ..., parameters = NULL, evidence = NULL,
                          discontinuities = double(), is_smooth = length(discontinuities) == 0,
                          description = list()) {
  structure(
    list(
      draws = draws, sampling = sampling, domain = domain, parameters = parameters,
      evidence = evidence, discontinuities = discontinuities, is_smooth = is_smooth,
      description = description, ...
    ),
    class = paste0("bayesieve_", class)
  )
}

get_draw_count <- function(posterior) {
  posterior$sampling$draw_count
}

# A matrix, draws by points, of the "density", "log_density", "cdf" or "survival" at finite points
# of the domain, or of the "quantile" at probabilities strictly between zero and one.
evaluate_draws <- function(posterior, x, quantity) {
  UseMethod("evaluate_draws")
}

# Each quantity below the support, and above it.
values_outside_support <- list(
  density = c(0, 0), log_density = c(-Inf, -Inf), cdf = 0:1, survival = 1:0
)

# As evaluate_draws(), but for any `x`. On a circle the density is periodic, and the cdf gains one
# with each turn, so that its differences are the probabilities of arcs.
evaluate_posterior <- function(posterior, x, quantity) {
  domain <- posterior$domain
  if (!is_circular_domain(domain) || quantity == "quantile") {
    return(evaluate_on_line(posterior, x, quantity))
  }
  wrapped <- wrap_values(domain, x)
  values <- evaluate_on_line(posterior, wrapped, quantity)
  if (quantity %in% c("density", "log_density")) {
    return(values)
  }
  turns <- ifelse(is.finite(x), round((x - wrapped) / get_period(domain)), 0)
  values + rep(if (quantity == "cdf") turns else -turns, each = nrow(values))
}

evaluate_on_line <- function(posterior, x, quantity) {
  support <- get_support(posterior$domain)
  draw_count <- get_draw_count(posterior)
  inside <- if (quantity == "quantile") {
    which(x > 0 & x < 1)
  } else {
    which(is.finite(x) & x >= support[1] & x <= support[2])
  }
  if (length(inside) > 0 && length(inside) == length(x)) {
    values <- evaluate_draws(posterior, x, quantity)
    if (!isTRUE(nrow(values) == draw_count)) raise_error("The fit's draws are corrupt.", NULL)
    return(values)
  }
  limits <- if (quantity == "quantile") {
    support[1 + (x >= 1)]
  } else {
    values_outside_support[[quantity]][1 + (x > support[1])]
  }
  values <- matrix(rep(as.double(limits), each = draw_count), draw_count, length(x))
  if (length(inside) > 0) values[, inside] <- evaluate_draws(posterior, x[inside], quantity)
  values
}

# An evaluator is a function of `x` and `quantity` that returns a matrix of draws by points.
as_evaluator <- function(posterior) {
  force(posterior)
  function(x, quantity) evaluate_posterior(posterior, x, quantity)
}

# The posterior with only the draws `index`.
select_draws <- function(posterior, index) {
  posterior <- slice_draws(posterior, index)
  posterior$sampling$draw_count <- length(index)
  posterior[c("parameters", "exact_mean")] <- list(NULL)
  posterior
}

# The class-specific part of select_draws(). The default suits a vector, or the rows of a matrix or
# data frame.
slice_draws <- function(posterior, index) {
  UseMethod("slice_draws")
}

#' @export
slice_draws.default <- function(posterior, index) {
  posterior$draws <- vec_slice(posterior$draws, index)
  posterior
}

# A posterior whose one draw is the weighted average of the draws `index`.
average_draws <- function(posterior, index, weights) {
  UseMethod("average_draws")
}

#' @export
average_draws.default <- function(posterior, index, weights) {
  selected <- select_draws(posterior, index)
  if (length(index) == 1) {
    return(selected)
  }
  new_posterior(
    "averaged", selected, list(draw_count = 1), posterior$domain,
    weights = weights, discontinuities = posterior$discontinuities, is_smooth = posterior$is_smooth
  )
}

# A posterior whose one draw is the posterior mean, or NULL if that has no closed form.
get_exact_mean <- function(posterior) {
  UseMethod("get_exact_mean")
}

#' @export
get_exact_mean.default <- function(posterior) {
  NULL
}

# The exact mean if there is one, and otherwise the mean of the draws.
compute_posterior_mean <- function(posterior) {
  draw_count <- get_draw_count(posterior)
  get_exact_mean(posterior) %||%
    average_draws(posterior, seq_len(draw_count), rep(1 / draw_count, draw_count))
}

# The posterior mean of the squared density at points of the domain, or NULL without a closed form.
compute_exact_mean_square <- function(posterior, x) {
  UseMethod("compute_exact_mean_square")
}

#' @export
compute_exact_mean_square.default <- function(posterior, x) {
  NULL
}

# A matrix with a row for each draw, and a column for each of the prior's own parameters.
get_posterior_parameters <- function(posterior) {
  UseMethod("get_posterior_parameters")
}

#' @export
get_posterior_parameters.default <- function(posterior) {
  posterior$parameters %||% matrix(0, get_draw_count(posterior), 0)
}

# A matrix `theta` and `weights` that give the parameters' moments without Monte Carlo error, or
# NULL. `is_quadrature` says that they approximate a continuous posterior.
get_weighted_parameters <- function(posterior) {
  UseMethod("get_weighted_parameters")
}

#' @export
get_weighted_parameters.default <- function(posterior) {
  NULL
}

# A list, named by parameter, of the `quantile` and `density` functions of those marginals that have
# no Monte Carlo error.
compute_exact_marginals <- function(posterior) {
  UseMethod("compute_exact_marginals")
}

#' @export
compute_exact_marginals.default <- function(posterior) {
  list()
}

# The `family` and every `theta` that a parametric posterior holds, or NULL for any other.
get_family_parameters <- function(posterior) {
  UseMethod("get_family_parameters")
}

#' @export
get_family_parameters.default <- function(posterior) {
  NULL
}

# For each draw, the order from which its moments do not exist. `sides` has -1 for the lower tail
# and 1 for the upper.
compute_tail_indices <- function(posterior, sides = c(-1, 1)) {
  UseMethod("compute_tail_indices")
}

#' @export
compute_tail_indices.default <- function(posterior, sides = c(-1, 1)) {
  support <- get_support(posterior$domain)
  x <- c(1e30, 1e60)
  indices <- lapply(sides[(sides * Inf) %in% support], function(direction) {
    log_densities <- evaluate_draws(posterior, direction * x, "log_density")
    round((log_densities[, 1] - log_densities[, 2]) / diff(log(x)) - 1, 6)
  })
  do.call(pmin, c(list(rep(Inf, get_draw_count(posterior))), indices, na.rm = TRUE))
}

# The exact inverse of the cdf of a posterior with one draw, whose quantiles are within `limits`.
search_integer_quantiles <- function(posterior, p, limits) {
  limits <- clamp_values(limits, c(-1, 1) * 2^52)
  knots <- c(list_integers(limits, min(32 * length(p), 1024)), limits[2])
  if (length(p) > 1024) knots <- c(knots, limits[1] + 0:min(diff(limits), 1024))
  knots <- sort(unique(knots))
  evaluate <- as_evaluator(posterior)
  index <- findInterval(p * (1 - 1e-12), cummax(evaluate(knots, "cdf")), left.open = TRUE)
  upper <- knots[pmin(index + 1, length(knots))]
  lower <- c(knots[1], knots + 1)[index + 1]
  unresolved <- which(lower < upper)
  brackets <- rbind(lower, (lower + upper) / 2, upper)[, unresolved, drop = FALSE]
  upper[unresolved] <- solve_quantiles(posterior$domain, evaluate, p[unresolved], brackets)
  matrix(upper, 1)
}

# The weighted average of draws, for a class that has no direct way to form it. Its `draws` are a
# posterior that holds the averaged distributions.

#' @export
slice_draws.bayesieve_averaged <- function(posterior, index) {
  posterior
}

#' @export
compute_tail_indices.bayesieve_averaged <- function(posterior, sides = c(-1, 1)) {
  stats::quantile(compute_tail_indices(posterior$draws, sides), 0.1, names = FALSE, type = 1)
}

#' @export
evaluate_draws.bayesieve_averaged <- function(posterior, x, quantity) {
  if (quantity == "quantile" && is_integer_domain(posterior$domain) && length(x) > 40) {
    limits <- compute_averaged_quantiles(posterior, range(x))
    return(search_integer_quantiles(posterior, x, limits))
  }
  weights <- posterior$weights
  distinct <- unique(x)
  evaluate_chunk <- function(index) {
    if (quantity == "quantile") {
      return(compute_averaged_quantiles(posterior, distinct[index]))
    }
    values <- evaluate_draws(posterior$draws, distinct[index], quantity)
    if (quantity == "log_density") {
      compute_log_column_sums(values + log(weights))
    } else {
      drop(weights %*% values)
    }
  }
  values <- unlist(lapply(build_chunks(length(distinct), length(weights)), evaluate_chunk))
  rbind(values[match(x, distinct)])
}

compute_averaged_quantiles <- function(posterior, p) {
  evaluate <- function(x, quantity) evaluate_draws(posterior, x, quantity)
  solve_quantiles(posterior$domain, evaluate, p, bracket_quantiles(posterior, p))
}

# The quantiles of the averaged distributions bracket those of the average. For many `p`, a few of
# the average's own quantiles give tighter and cheaper brackets.
bracket_quantiles <- function(posterior, p) {
  log_odds <- stats::qlogis(p)
  knots <- unique(stats::quantile(log_odds, 0:24 / 24, names = FALSE, type = 1))
  if (length(p) > 40 && length(knots) > 1) {
    solved <- cummax(compute_averaged_quantiles(posterior, p[match(knots, log_odds)]))
    index <- findInterval(log_odds, knots, all.inside = TRUE)
    start <- stats::splinefun(knots, solved, "monoH.FC")(log_odds)
    lower <- solved[index]
    upper <- solved[index + 1]
    return(rbind(lower, pmin(pmax(start, lower), upper), upper, deparse.level = 0))
  }
  quantiles <- apply(evaluate_draws(posterior$draws, p, "quantile"), 2, sort)
  rows <- c(1, ceiling(nrow(quantiles) / 2), nrow(quantiles))
  clamp_values(quantiles[rows, , drop = FALSE], c(-1, 1) * 1e307)
}
