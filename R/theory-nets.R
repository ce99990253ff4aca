#' Ratios of packing numbers, and their limit
#'
#' `epsilon_probability()` is the packing number of a subspace over that of the space, formula 8.1
#' of Ghosal, Ghosh and Ramamoorthi (1997). The subspace is packed separately. As `eps` decreases,
#' the ratio tends to the subspace's mass under Jeffreys' prior, which `plot()` marks.
#'
#' `uniform_measure()` is their formula 8.2, for a space that is not compact. On each of a growing
#' series of compact spaces, it counts the net's points in the subspace over those in the first
#' space. The limit is an improper uniform measure that gives the first space mass one.
#'
#' @inheritParams packing_number
#' @param subspace A space within `space`, of the same kind. For a finite space it may be the
#'   indices or labels of some points.
#' @param spaces A list of parameter spaces, each within the next.
#' @returns `epsilon_probability()`: a data frame with columns `eps`, `lower` and `upper`, which
#'   bound the ratio, and `estimate`, the ratio of the two nets' sizes. `uniform_measure()`: a data
#'   frame with columns `space`, `eps` and `measure`.
#' @inherit random_histogram references
#' @examples
#' coins <- parameter_space("binom", prob = c(0, 1))
#' ratios <- epsilon_probability(coins, parameter_space("binom", prob = c(0.1, 0.3)), 2^-(2:10))
#' plot(ratios)
#'
#' rates <- lapply(c(2, 10, 100), \(top) parameter_space("exp", rate = c(1 / top, top)))
#' uniform_measure(rates, parameter_space("exp", rate = c(1, 16)), eps = 0.001)
#' @export
epsilon_probability <- function(space, subspace, eps, time_limit = 60) {
  call <- environment()
  check_space(space)
  check_eps(eps)
  check_positive(time_limit)
  subspace <- parse_subspace(space, subspace, call)
  whole <- compute_packing_bounds(space, eps, time_limit, call)
  part <- compute_packing_bounds(subspace, eps, time_limit, call)
  ratios <- data.frame(
    eps = whole$eps, lower = part$lower / whole$upper, upper = pmin(part$upper / whole$lower, 1),
    estimate = pmin(part$lower / whole$lower, 1)
  )
  class <- c("bayesieve_packing_ratios", "data.frame")
  structure(ratios, spaces = list(space, subspace), class = class)
}

parse_subspace <- function(space, subspace, call) {
  if (inherits(space, "bayesieve_finite_space")) {
    return(parse_finite_subspace(space, subspace, call))
  }
  constructors <- "parameter_space() or finite_space()"
  check_class(space, "bayesieve_parameter_space", constructors, "space", call)
  check_same_family(space, subspace, "subspace", call)
  if (!is_nested_box(subspace, space)) {
    raise_error("{.arg subspace} must lie within {.arg space}.", call)
  }
  if (!is.null(space$subset)) subspace$subset <- build_intersection_subset(space, subspace)
  subspace
}

parse_finite_subspace <- function(space, subspace, call) {
  if (inherits(subspace, "bayesieve_finite_space")) {
    return(subspace)
  }
  indices <- stats::setNames(seq_along(space$labels), space$labels)
  index <- if (is.atomic(subspace)) unique(indices[subspace])
  if (length(index) == 0 || anyNA(index)) {
    raise_error("{.arg subspace} must select one or more points of {.arg space}.", call)
  }
  space$distances <- space$distances[index, index, drop = FALSE]
  space$labels <- space$labels[index]
  space
}

is_nested_box <- function(inner, outer) {
  all(is_within_ranges(as.matrix(expand.grid(inner$ranges)), outer$ranges))
}

build_intersection_subset <- function(first, second) {
  force(first)
  force(second)
  function(...) is_in_space(first, cbind(...)) & is_in_space(second, cbind(...))
}

check_same_family <- function(space, other, arg, call) {
  check_class(other, "bayesieve_parameter_space", "parameter_space()", arg, call)
  if (format(space$family) != format(other$family)) {
    raise_error(
      "{.arg {arg}} must be of the family {format(space$family)}, not {format(other$family)}.", call
    )
  }
}

#' @rdname epsilon_probability
#' @export
uniform_measure <- function(spaces, subspace, eps) {
  call <- environment()
  is_list <- is.list(spaces) && !is.object(spaces) && length(spaces) > 0
  check_requirement(is_list, spaces, "a list of spaces", "spaces", call)
  check_eps(eps)
  for (space in spaces) check_same_family(spaces[[1]], space, "spaces", call)
  check_same_family(spaces[[1]], subspace, "subspace", call)
  if (!all(as.logical(Map(is_nested_box, spaces[-length(spaces)], spaces[-1])))) {
    raise_error("Each of {.arg spaces} must lie within the next.")
  }
  cases <- expand.grid(space = seq_along(spaces), eps = eps, KEEP.OUT.ATTRS = FALSE)
  cases$measure <- mapply(function(index, eps) {
    theta <- as.matrix(find_net(spaces[[index]], eps, call)$points)
    sum(is_in_space(subspace, theta)) / sum(is_in_space(spaces[[1]], theta))
  }, cases$space, cases$eps)
  cases
}

#' A net as Kullback-Leibler neighbourhoods
#'
#' Remark 8.3.1 of Ghosal, Ghosh and Ramamoorthi (1997) reads a Hellinger net as a net in the
#' Kullback-Leibler divergence \eqn{K}. Its points are at least \eqn{-2 \log(1 - \epsilon^2 / 2)}
#' apart in \eqn{K}, which is about \eqn{\epsilon^2} and not the \eqn{\epsilon} that the remark
#' states.
#'
#' The covering radius of a parameter space's net is the largest value found in a search from many
#' points, so it is a little below the true one.
#'
#' @param net An [epsilon_net()] of a parameter space, or of a finite space of densities.
#' @returns A data frame of one row: `eps`; the `separation`, which is the minimum \eqn{K} between
#'   two points of the net, and its lower `bound`; and the `radius`, which is the maximum, over the
#'   space, of the minimum \eqn{K} from the net.
#' @inherit random_histogram references
#' @examples
#' kl_view(epsilon_net(parameter_space("gamma", shape = c(1, 4), rate = c(1, 2)), 0.1))
#' @export
kl_view <- function(net) {
  check_class(net, "bayesieve_net", "epsilon_net()")
  space <- attr(net, "space")
  eps <- attr(net, "eps")
  divergences <- if (inherits(space, "bayesieve_finite_space")) {
    measure_finite_net(space, net, environment())
  } else {
    measure_parameter_net(space, net, eps, environment())
  }
  data.frame(
    eps,
    separation = divergences$separation, bound = -2 * log1p(-min(eps^2 / 2, 1)),
    radius = divergences$radius
  )
}

measure_parameter_net <- function(space, net, eps, call) {
  geometry <- build_geometry(space, call)
  theta <- as.matrix(net)
  dimension <- ncol(theta)
  compute_min_divergences <- function(points, skip_equal = FALSE) {
    handle_metric_errors(
      cpp_compute_min_divergences(geometry, theta, points, eps, skip_equal), call
    )
  }
  count <- clamp_values(4 * nrow(theta), c(500, 2e4))
  corners <- as.matrix(expand.grid(rep(list(0:1), dimension)))
  fractions <- rbind(generate_quasirandom_points(count, dimension), corners)
  offsets <- 2 * generate_quasirandom_points(300, dimension) - 1
  # The search continues around the best points so far, within a shrinking radius.
  for (radius in count^(-1 / dimension) * 2^-(0:7)) {
    search_points <- map_to_box(geometry, clamp_values(fractions, 0:1))
    is_inside <- is_in_space(space, search_points)
    values <- compute_min_divergences(search_points[is_inside, , drop = FALSE])
    best <- fractions[utils::head(which(is_inside)[order(-values)], 20), , drop = FALSE]
    fractions <- rbind(best, best[rep_len(seq_len(nrow(best)), 300), ] + radius * offsets)
  }
  list(separation = min(compute_min_divergences(theta, TRUE)), radius = max(values))
}

measure_finite_net <- function(space, net, call) {
  check_has_densities(space, call)
  densities <- stats::setNames(space$densities, sprintf("Density %d", seq_along(space$densities)))
  compute_kl <- function(from, to) compute_divergence(densities[c(from, to)], 1, call)
  divergences <- outer(net$index, seq_along(densities), Vectorize(compute_kl))
  within <- divergences[, net$index, drop = FALSE]
  list(
    separation = min(within[row(within) != col(within)], Inf),
    radius = max(apply(divergences, 2, min))
  )
}
