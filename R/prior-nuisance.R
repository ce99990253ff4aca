#' Priors for one parameter of interest
#'
#' Both priors give the nuisance parameters \eqn{\phi} their Jeffreys' prior for a fixed
#' \eqn{\theta}, which is \eqn{p(\phi \mid \theta) \propto \sqrt{\det I_{22}}}{p(phi | theta), in
#' proportion to sqrt(det I22)}. The prior of \eqn{\theta} is then the square root of an average,
#' under that distribution, of its information when \eqn{\phi} is unknown, \eqn{I_{11.2} = \det I /
#' \det I_{22}}{det I / det I22}.
#'
#' `nuisance_prior()` takes the arithmetic mean, as in formulas 8.19 to 8.23 of Ghosal, Ghosh and
#' Ramamoorthi (1997). `reference_prior()` takes the geometric mean, which is the construction of
#' Berger and Bernardo. They agree when \eqn{I_{11.2}} is free of \eqn{\phi}, and on boxes when it
#' and \eqn{I_{22}} each factorise. Ghosal, Ghosh and Ramamoorthi omit a square root after 8.20, and
#' their 8.23 divides by a function of \eqn{\phi}. Both errors are corrected here.
#'
#' @section Growing sets:
#' If the nuisance ranges are not closed and bounded within the family's, the prior is a limit over
#' compact sets that grow with \eqn{l = 10, 10^2, 10^4, \ldots, 10^{12}}. By default an open end is
#' cut at a distance \eqn{l} if it is infinite, and \eqn{1 / l} if it is finite. The limit can
#' depend on the sets. If it has not converged to 1e-5 by the last set that can be computed, a
#' warning says so and that set is used.
#'
#' @section Regression:
#' See [jeffreys_prior()] for the model. `interest` is one coefficient, or a parameter, which stands
#' for all of its coefficients. For a coefficient, give a `stats::family`, `formulas` or
#' `parameter`.
#'
#' If both determinants factorise, as in a location-scale model, the prior is exact. For one
#' coefficient of a logit, probit or cloglog model with few others, the average is found by
#' importance sampling. Any other case is an error, as its limit depends on the sets.
#'
#' @inheritParams jeffreys_prior
#' @param model The model, as for [jeffreys_prior()].
#' @param interest The name of the parameter of interest. [reparameterise()] makes any quantity one.
#' @param sets A function of the value of that parameter, and of `l` if the sets grow. It returns
#'   the range of the one nuisance parameter, or a named list of ranges.
#' @inherit jeffreys_prior return references
#' @examples
#' # The usual 1 / sd, where Jeffreys' prior is 1 / sd^2
#' prior <- nuisance_prior("norm", "mean")
#' prior_density(prior, data.frame(mean = 0, sd = 1:3))
#' confint(bayes_density(sleep$extra, prior, rounding = 0), "mean")
#'
#' # The product of two normal means, on the squares from 0 to l
#' means <- density_family(
#'   information = function(a, b) diag(2), parameters = list(a = c(0, Inf), b = c(0, Inf))
#' )
#' product <- reparameterise(
#'   means, function(product, b) list(a = product / b, b = b),
#'   parameters = list(product = c(0, Inf), b = c(0, Inf))
#' )
#' squares <- function(product, l) c(product / l, l)
#' points <- data.frame(product = c(1, 6), b = c(1, 3))
#' prior_density(reference_prior(product, "product", squares), points)
#' \donttest{
#' prior_density(nuisance_prior(product, "product", squares), points)
#' }
#' @export
nuisance_prior <- function(model, interest, sets = NULL, formulas = NULL, parameter = NULL) {
  build_averaged_prior(model, interest, sets, formulas, parameter, "arithmetic", environment())
}

#' @rdname nuisance_prior
#' @export
reference_prior <- function(model, interest, sets = NULL, formulas = NULL, parameter = NULL) {
  build_averaged_prior(model, interest, sets, formulas, parameter, "geometric", environment())
}

build_averaged_prior <- function(model, interest, sets, formulas, parameter, average, call) {
  requirement <- "the name of one parameter"
  check_requirement(rlang::is_string(interest), interest, requirement, "interest", call)
  check_function(sets, allow_null = TRUE, call = call)
  is_regression <- is.function(model) || inherits(model, "family") ||
    length(c(formulas, parameter)) > 0
  names <- if (!is_regression || interest %in% c("scale", "mu")) interest
  regression <- parse_regression_arguments(model, formulas, parameter, names, "model", call)
  space <- regression$space
  label <- paste(
    c(arithmetic = "Nuisance", geometric = "Reference")[[average]], "prior for", interest
  )
  if (is_regression) {
    check_regular_family(space, call)
    return(
      new_parameter_prior(
        "averaged_prior", label, regression, TRUE, interest = interest, sets = sets,
        average = average, needs_formula = TRUE
      )
    )
  }
  check_parameter_names(interest, names(space$ranges), call)
  if (length(space$ranges) < 2) {
    raise_error(c("The model has no nuisance parameter.", i = "Use {.fn jeffreys_prior}."), call)
  }
  if (!is_box_space(space)) {
    raise_error(
      "The space must be a box. Give a nuisance range that depends on {.arg interest} through
       {.arg sets}.",
      call
    )
  }
  check_regular_family(space, call)
  has_growing_sets <- if (is.null(sets)) {
    any(find_open_endpoints(space, interest))
  } else {
    length(formals(sets)) > 1
  }
  prior <- new_parameter_prior(
    "averaged_prior", label, regression, TRUE,
    interest = interest, sets = sets, average = average, has_growing_sets = has_growing_sets,
    reference_value = generate_reference_points(space$ranges[interest])[1, 1]
  )
  check_limit_convergence(prior, call)
}

# Returns the prior, labelled if its limit has not converged.
check_limit_convergence <- function(prior, call) {
  range <- prior$space$ranges[[prior$interest]]
  limit <- compute_marginal_limit(prior, invert_link(c(-1.5, 1.5), range[1], range[2])$x)
  if (anyNA(limit$log_factors)) {
    raise_error(
      "The average over the nuisance parameters cannot be computed. Check their ranges, and
       {.arg sets}.",
      call
    )
  }
  if (limit$change > limit_tolerance) {
    cli::cli_warn(c(
      "The limit over growing sets has not converged: the last step changed the prior by
       {signif(100 * expm1(limit$change), 2)}%.",
      i = "The prior is that of the last set. Choose a bounded {.fn parameter_space}, or other
           {.arg sets}."
    ), call = call, class = "bayesieve_unconverged")
    prior$label <- paste0(prior$label, "; its limit has not converged")
  }
  prior
}

#' @export
evaluate_unnormalised_log_prior.bayesieve_averaged_prior <- function(prior, theta, call) {
  check_needs_no_formula(prior, call)
  family <- prior$space$family
  if (!is.null(call)) compute_information_log_determinant(family, theta, call)
  values <- unique(theta[, prior$interest])
  index <- match(theta[, prior$interest], values)
  log_densities <- compute_marginal_limit(prior, values)$log_factors[index] +
    compute_nuisance_log_determinant(prior, theta, compute_information(family, theta, NULL)) / 2
  if (!prior$has_growing_sets && !is.null(prior$sets)) {
    nuisance <- t(theta[, colnames(theta) != prior$interest, drop = FALSE])
    boxes <- compute_nuisance_boxes(prior, values, NULL)
    is_outside <- nuisance < boxes$lower[, index] | nuisance > boxes$upper[, index]
    log_densities[colSums(is_outside) > 0] <- -Inf
  }
  log_densities
}

# The factor of a nuisance or reference prior that depends only on the parameter of interest: the
# square root of the average information, over the normalising constant of the nuisance prior. It is
# always relative to its value at the prior's `reference_value`, as only that ratio has a limit.

max_nuisance_node_count <- 2e4
limit_tolerance <- 1e-5

# The `log_factors` at `values`, and their largest `change` at the last increase of the set size.
compute_marginal_limit <- function(prior, values) {
  if (!prior$has_growing_sets) {
    return(list(log_factors = integrate_over_set(prior, values, NULL), change = 0))
  }
  log_factors <- rep(NaN, length(values))
  changes <- rep(Inf, length(values))
  active <- seq_along(values)
  for (set_size in 10^c(1, 2, 4, 6, 8, 10, 12)) {
    current <- integrate_over_set(prior, values[active], set_size)
    # A small set may not contain a value yet, and a large one may not be computable.
    is_valid <- !is.na(current)
    has_failed <- !is_valid & !is.na(log_factors[active])
    differences <- abs(current - log_factors[active])
    changes[active[is_valid]] <- pmin(differences[is_valid], Inf, na.rm = TRUE)
    log_factors[active[is_valid]] <- current[is_valid]
    active <- active[!has_failed & changes[active] > limit_tolerance]
    if (length(active) == 0) break
  }
  list(log_factors = log_factors, change = max(changes))
}

# A product Gauss rule, whose nodes are doubled until the ratios are stable.
integrate_over_set <- function(prior, values, set_size) {
  dimension <- length(prior$space$ranges) - 1
  tolerance <- if (has_numerical_information(prior$space$family)) 1e-5 else 1e-8
  log_factors <- rep(Inf, length(values))
  active <- seq_along(values)
  node_counts <- 2^(1:10)
  for (node_count in node_counts[node_counts^dimension <= max_nuisance_node_count]) {
    points <- c(prior$reference_value, values[active])
    chunks <- build_chunks(length(points), 16 * node_count^dimension)
    current <- unlist(lapply(chunks, function(chunk) {
      compute_log_factors(prior, points[chunk], set_size, node_count)
    }))
    current <- current[-1] - current[1]
    has_changed <- abs(current - log_factors[active]) > tolerance
    log_factors[active] <- current
    active <- active[which(has_changed)]
    if (length(active) == 0) break
  }
  log_factors
}

compute_log_factors <- function(prior, values, set_size, node_count) {
  family <- prior$space$family
  rule <- build_nuisance_rule(prior, values, set_size, node_count)
  is_valid <- !is.na(rule$log_weight)
  log_nuisance <- log_full <- rep(NaN, length(is_valid))
  if (any(is_valid)) {
    theta <- rule$theta[is_valid, , drop = FALSE]
    information <- compute_information(family, theta, NULL)
    log_nuisance[is_valid] <- compute_nuisance_log_determinant(prior, theta, information)
    log_full[is_valid] <- compute_information_log_determinant(family, theta, NULL, information)
  }
  log_weights <- matrix(rule$log_weight + log_nuisance / 2, ncol = length(values))
  log_totals <- compute_log_column_sums(log_weights)
  log_probabilities <- log_weights - rep(log_totals, each = nrow(log_weights))
  log_average <- switch(prior$average,
    arithmetic = compute_log_column_sums(log_probabilities + log_full - log_nuisance),
    geometric = colSums(exp(log_probabilities) * (log_full - log_nuisance))
  )
  log_average / 2 - log_totals
}

compute_nuisance_log_determinant <- function(prior, theta, information) {
  block <- select_information_block(information, which(colnames(theta) != prior$interest))
  cpp_compute_log_determinants(block, 0)
}

# The nodes `theta` for each of `values` in turn, and their `log_weight`, which is NaN where the set
# is empty.
build_nuisance_rule <- function(prior, values, set_size, node_count) {
  boxes <- compute_nuisance_boxes(prior, values, set_size)
  ranges <- prior$space$family$parameters
  nuisance <- setdiff(names(ranges), prior$interest)
  edges <- seq(0, 1, by = min(8 / node_count, 1))
  unit_rule <- build_composite_rule(edges, gauss_rules[[min(node_count, 8)]])
  dim <- c(rep(node_count, length(nuisance)), length(values))
  index <- arrayInd(seq_len(prod(dim)), dim)
  value_index <- index[, length(dim)]
  theta <- matrix(values[value_index], nrow(index), length(ranges))
  colnames(theta) <- names(ranges)
  log_weight <- 0
  for (j in seq_along(nuisance)) {
    nodes <- map_nuisance_nodes(
      unit_rule$x[index[, j]], boxes$lower[j, value_index], boxes$upper[j, value_index],
      ranges[[nuisance[j]]]
    )
    theta[, nuisance[j]] <- nodes$x
    log_weight <- log_weight + nodes$log_jacobian + log(unit_rule$weight)[index[, j]]
  }
  list(theta = theta, log_weight = log_weight)
}

# Maps `u` from the unit interval uniformly in the link of `range`, or in asinh if it is unbounded,
# because a set may span many orders of magnitude.
map_nuisance_nodes <- function(u, lower, upper, range) {
  is_unbounded <- all(is.infinite(range))
  unconstrain <- function(x) {
    if (is_unbounded) asinh(x) else clamp_values(apply_link(x, range[1], range[2]), c(-60, 60))
  }
  width <- replace(unconstrain(upper) - unconstrain(lower), lower >= upper, NaN)
  z <- unconstrain(lower) + width * u
  nodes <- if (is_unbounded) {
    list(x = sinh(z), log_jacobian = log(cosh(z)))
  } else {
    constrain_parameter(z, range[1], range[2])
  }
  nodes$log_jacobian <- nodes$log_jacobian + log(width)
  nodes
}

# A column for each nuisance parameter: whether each endpoint is a bound of the family's own range.
find_open_endpoints <- function(space, interest) {
  nuisance <- setdiff(names(space$ranges), interest)
  vapply(nuisance, \(name) space$ranges[[name]] == space$family$parameters[[name]], logical(2))
}

# The `lower` and `upper` endpoints of the set, with a row for each nuisance parameter and a column
# for each of `values`.
compute_nuisance_boxes <- function(prior, values, set_size) {
  space <- prior$space
  box <- do.call(cbind, space$ranges[names(space$ranges) != prior$interest])
  endpoints <- if (is.null(prior$sets)) {
    truncate_open_endpoints(box, find_open_endpoints(space, prior$interest), set_size %||% Inf)
  } else {
    vapply(values, call_user_sets, double(length(box)), prior, colnames(box), set_size)
  }
  endpoints <- array(endpoints, c(dim(box), length(values)))
  list(
    lower = pmax(matrix(endpoints[1, , ], ncol(box)), box[1, ]),
    upper = pmin(matrix(endpoints[2, , ], ncol(box)), box[2, ])
  )
}

truncate_open_endpoints <- function(box, is_open, set_size) {
  opposite <- ifelse(is.finite(box), box, 0)[2:1, ]
  unit <- rep(pmin(box[2, ] - box[1, ], 1), each = 2)
  truncated <- ifelse(
    is.finite(box), box + c(1, -1) * unit / set_size, opposite + c(-set_size, set_size)
  )
  ifelse(is_open, truncated, box)
}

call_user_sets <- function(value, prior, names, set_size) {
  ranges <- if (prior$has_growing_sets) prior$sets(value, set_size) else prior$sets(value)
  if (is.list(ranges)) ranges <- unlist(ranges[names])
  if (!is.numeric(ranges) || length(ranges) != 2 * length(names) || !all(is.finite(ranges))) {
    raise_error("{.arg sets} must return a finite range for each of {.val {names}}.", NULL)
  }
  as.double(ranges)
}
