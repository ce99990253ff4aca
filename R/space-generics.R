# The generics that each kind of space implements, and the exported functions built on them.

#' Packing numbers and nets
#'
#' A set is `eps`-dispersed if all its distances are at least `eps`. A *net* is such a set to which
#' no point can be added, so every point of the space is within `eps` of it. A *lattice* is a
#' largest one, and its size is the packing number (Ghosal, Ghosh and Ramamoorthi, 1997). Distances
#' between densities are true Hellinger distances.
#'
#' @section One parameter:
#' If the distance grows with the gap between parameters, stepping by `eps` from the lower bound
#' gives a lattice, and the packing number is exact. Any other family is packed as a box is.
#'
#' @section Two to four parameters:
#' The net grows outwards from scattered starting points (an advancing-front method). Each new point
#' is at distance `eps` from as many existing ones as there are parameters. In the plane that gives
#' regions of hexagonal packing, which fill the space evenly. Cells are then halved until each is
#' covered, and any gap gets a point. So the net is dispersed, and covers to within 1.0001 `eps`. A
#' part of a subset that is thinner than `eps` / 2 may be missed.
#'
#' The net's size is the lower bound. The upper bound is the size of a covering by balls of radius
#' `eps` / 2, each of which holds at most one point of any dispersed set. For two parameters
#' it may instead be the area within `eps` / 2 of the box, over that of a disc of this radius. The
#' area and an allowance for curvature are computed numerically from the Fisher information. As
#' `eps` falls, that bound approaches 1.1 times the size of a hexagonal packing.
#'
#' A built-in family's net may have 2e6 points in one or two dimensions, 1e5 in three and 1e4 in
#' four. For a density written in R the limits are a tenth of those.
#'
#' @section Finite and smooth spaces:
#' A finite space is solved by branch and bound. If that takes long, a tabu search raises the lower
#' bound, and for up to 1100 points Schrijver's semidefinite bound lowers the upper one. At
#' `time_limit` the best bounds so far are returned. [smooth_space()] describes its own sieves and
#' bounds.
#'
#' @param space A [parameter_space()] with bounded ranges, a [finite_space()] or a [smooth_space()].
#' @param eps Positive distances. `epsilon_net()` takes one.
#' @param time_limit The maximum time in seconds to search a finite space, for each `eps`.
#' @returns `packing_number()`: a data frame with columns `eps`, `lower` and `upper`, which are
#'   equal where the number is exact.
#'
#'   `epsilon_net()`: a data frame with a column for each parameter, or for a finite space the
#'   `index` and `label` of each point. Its attribute `lattice` is `TRUE` if it is known to be
#'   largest. `plot()` shows a net of one or two parameters over Jeffreys' prior.
#' @inherit random_histogram references
#' @seealso [epsilon_probability()], [kl_view()], [sieve_prior()]
#' @examples
#' packing_number(parameter_space("pois", lambda = c(1, 10)), c(0.3, 0.1, 0.01))
#'
#' space <- parameter_space("norm", mean = c(0, 4), sd = c(0.5, 2))
#' packing_number(space, 0.1)
#' plot(epsilon_net(space, 0.1))
#' @export
packing_number <- function(space, eps, time_limit = 60) {
  check_space(space)
  check_eps(eps)
  check_positive(time_limit)
  compute_packing_bounds(space, eps, time_limit, environment())
}

compute_packing_bounds <- function(space, eps, time_limit, call) {
  # The smallest `eps` comes first, so that one beyond a limit is refused at once.
  bounds <- lapply(sort(eps), function(value) {
    as.data.frame(find_net(space, value, call, needs_upper_bound = TRUE, time_limit)$bounds)
  })
  bounds <- do.call(rbind, bounds)[rank(eps, ties.method = "first"), ]
  data.frame(eps = as.double(eps), bounds, row.names = NULL)
}

#' @rdname packing_number
#' @export
epsilon_net <- function(space, eps, time_limit = 60) {
  check_space(space)
  check_positive(eps)
  check_positive(time_limit)
  net <- find_net(space, eps, environment(), time_limit = time_limit)
  if (!is.data.frame(net$points)) {
    return(net$points)
  }
  structure(
    net$points,
    eps = eps, space = space, lattice = net$bounds$lower == net$bounds$upper,
    class = c("bayesieve_net", "data.frame")
  )
}

# Returns a net's `points`, and `bounds`: a `lower` and an `upper` bound on the packing number.
# Without `needs_upper_bound`, the upper bound is computed only where it costs nothing.
find_net <- function(space, eps, call, needs_upper_bound = FALSE, time_limit = Inf) {
  UseMethod("find_net")
}

# A function that approximates the log size of a net, near `eps`, without building the net.
build_log_size_estimator <- function(space, eps, call) {
  UseMethod("build_log_size_estimator")
}

# The domain of the densities in a space.
get_space_domain <- function(space) {
  (space[["family"]] %||% space)$domain
}

check_space <- function(space, arg = caller_arg(space), call = caller_env()) {
  constructors <- "parameter_space(), finite_space() or smooth_space()"
  check_class(space, "bayesieve_space", constructors, arg, call)
}

check_eps <- function(eps, call = caller_env()) {
  is_valid <- is.numeric(eps) && length(eps) > 0 && all(is.finite(eps) & eps > 0)
  check_requirement(is_valid, eps, "positive numbers", "eps", call)
}

#' @export
print.bayesieve_space <- function(x, ...) {
  writeLines(paste("Space:", format(x)))
  invisible(x)
}
