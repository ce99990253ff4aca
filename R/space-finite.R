#' A finite space
#'
#' Points with given distances, or densities with their Hellinger distances. Only a space of
#' densities can carry a [sieve_prior()].
#'
#' @param x A [dist()] object or a distance matrix of up to 2000 points. Or a list of up to 500
#'   densities, each a function, a [family_member()], or a list with a density `d`.
#' @param support The bounds of the densities. `NULL` is the widest of their own, or the real line.
#' @inheritParams hellinger_distance
#' @returns A space, for [packing_number()] and related functions.
#' @examples
#' packing_number(finite_space(dist(scale(USArrests))), 1:3)
#'
#' normals <- lapply(0:10 / 2, \(mean) family_member("norm", mean = mean, sd = 1))
#' epsilon_net(finite_space(normals), 0.5)
#' @export
finite_space <- function(x, support = NULL, discrete = FALSE) {
  call <- environment()
  domain <- parse_domain(support, discrete, call)
  if (is.data.frame(x) || inherits(x, "dist")) {
    check_point_count(attr(x, "Size") %||% nrow(x), 2000, call)
    x <- as.matrix(x)
  }
  space <- if (is.list(x)) {
    build_density_space(x, domain, call)
  } else {
    list(distances = parse_distances(x, call))
  }
  space$labels <- rownames(space$distances) %||% names(x) %||%
    as.character(seq_len(nrow(space$distances)))
  structure(space, class = c("bayesieve_finite_space", "bayesieve_space"))
}

check_point_count <- function(count, max_count, call) {
  if (count == 0) raise_error("The space is empty.", call)
  if (count > max_count) {
    raise_error("{.arg x} has {count} points, and the limit is {max_count}.", call)
  }
}

parse_distances <- function(x, call) {
  is_valid <- is.matrix(x) && is.numeric(x) && nrow(x) == ncol(x)
  check_requirement(is_valid, x, "a dist object, a square matrix or a list of densities", "x", call)
  check_point_count(nrow(x), 2000, call)
  tolerance <- 1e-9 * max(x)
  error_reason <- if (!all(is.finite(x))) {
    "it has a missing or infinite value"
  } else if (min(x) < 0) {
    "it has a negative value"
  } else if (any(diag(x) > tolerance)) {
    "its diagonal is not zero"
  } else if (max(abs(x - t(x))) > tolerance) {
    "it is not symmetric"
  } else if (length(points <- cpp_find_triangle_violation(x, tolerance)) > 0) {
    sprintf(
      "points %d and %d are farther apart than by way of point %d", points[1], points[2], points[3]
    )
  }
  if (!is.null(error_reason)) raise_error("{.arg x} is not a distance: {error_reason}.", call)
  x
}

build_density_space <- function(x, default_domain, call) {
  check_point_count(length(x), 500, call)
  if (any(vapply(x, inherits, TRUE, "bayesieve_fit"))) {
    raise_error("{.arg x} must hold densities, not fits.", call)
  }
  names <- sprintf("Density %d of `x`", seq_along(x))
  densities <- Map(parse_distribution, unname(x), names, list(call), list(default_domain))
  domains <- lapply(densities, `[[`, "domain")
  type <- unique(vapply(domains, `[[`, "", "type"))
  if (length(type) > 1) {
    raise_error("Some densities of {.arg x} are discrete, and some are not.", call)
  }
  domain <- replace_support(new_domain(type), range(lapply(domains, get_support)))
  distances <- compute_tabulated_distances(densities, domain, call) %||%
    compute_pairwise_distances(stats::setNames(densities, names), call)
  list(distances = distances, densities = densities, domain = domain)
}

# Euclidean distances between the square roots of the densities on one quadrature rule. NULL unless
# that rule is accurate.
compute_tabulated_distances <- function(densities, domain, call) {
  table <- if (!is_integer_domain(domain)) {
    tabulate_distributions(densities, domain, "A density of `x`", call)
  }
  if (isTRUE(table$is_accurate) && max(abs(table$log_integral)) < 1e-9) {
    log_weights <- log(build_composite_rule(table$draws$edges[[1]])$weight)
    log_masses <- do.call(cbind, table$draws$log_densities) + log_weights
    unname(as.matrix(stats::dist(t(exp(log_masses / 2)))))
  }
}

# The first density is paired with itself, so that a lone one has its normalisation checked.
compute_pairwise_distances <- function(densities, call) {
  distances <- diag(0, length(densities))
  for (i in seq_along(densities)) {
    for (j in seq_len(max(i - 1, 1))) {
      distances[i, j] <- sqrt(2 * compute_divergence(densities[c(i, j)], 0.5, call))
      distances[j, i] <- distances[i, j]
    }
  }
  distances
}

#' @export
format.bayesieve_finite_space <- function(x, ...) {
  paste(length(x$labels), if (is.null(x$densities)) "points" else "densities")
}

check_has_densities <- function(space, call) {
  if (is.null(space$densities)) {
    raise_error(c(
      "The space has only distances.", i = "Give {.fn finite_space} a list of densities."
    ), call)
  }
}

#' @export
find_net.bayesieve_finite_space <- function(space, eps, call, needs_upper_bound = FALSE,
                                            time_limit = Inf) {
  net <- find_packing_bounds(space$distances, eps, time_limit)
  list(
    points = data.frame(index = net$indices, label = space$labels[net$indices]),
    bounds = list(lower = as.double(length(net$indices)), upper = net$upper)
  )
}

# Branch and bound solves geometric spaces quickly, and gives poor bounds for others, such as codes.
# Those get a local search and a semidefinite bound, and then any time that remains.
find_packing_bounds <- function(distances, eps, time_limit) {
  deadline <- proc.time()[["elapsed"]] + time_limit
  count_seconds <- function() deadline - proc.time()[["elapsed"]]
  net <- find_max_dispersed_set(distances, eps, time_limit / 10, Inf)
  combine <- function(other) {
    is_larger <- length(other$indices) > length(net$indices)
    list(
      indices = if (is_larger) other$indices else net$indices, upper = min(net$upper, other$upper)
    )
  }
  is_open <- function() length(net$indices) < net$upper
  if (is_open()) net <- combine(find_max_dispersed_set(distances, eps, time_limit / 5, 3e6, TRUE))
  if (is_open()) {
    # The tolerance is wider than that of C++, which can only raise the bound.
    is_adjacent <- distances < eps * (1 - 2e-10)
    timeout <- 0.8 * count_seconds()
    net$upper <- min(net$upper, compute_theta_bound(is_adjacent, length(net$indices), timeout))
  }
  if (is_open()) net <- combine(find_max_dispersed_set(distances, eps, count_seconds(), Inf))
  net
}

find_max_dispersed_set <- function(distances, eps, time_limit, max_branch_count, is_local = FALSE) {
  order <- choose_vertex_order(distances, eps)
  ordered <- distances[order, order, drop = FALSE]
  result <- cpp_find_max_dispersed_set(ordered, eps, time_limit, max_branch_count, is_local)
  list(indices = sort(order[result$indices]), upper = result$upper)
}

# The difference of the squared distances from two points is a projection on the line through them.
# Of several such projections, this takes the order that gives the graph the least bandwidth.
choose_vertex_order <- function(distances, eps) {
  count <- nrow(distances)
  pairs <- ceiling(count * generate_quasirandom_points(if (count > 500) 8 else 32, 2))
  is_adjacent <- distances < eps
  orders <- lapply(seq_len(nrow(pairs)), function(i) {
    order(distances[, pairs[i, 1]]^2 - distances[, pairs[i, 2]]^2)
  })
  costs <- vapply(orders, function(order) {
    sum((max.col(is_adjacent[order, order, drop = FALSE], "last") - seq_len(count))^4)
  }, 0)
  orders[[which.min(costs)]]
}

#' @export
build_log_size_estimator.bayesieve_finite_space <- function(space, eps, call) {
  function(eps) log(length(cpp_find_max_dispersed_set(space$distances, eps, Inf, 0, FALSE)$indices))
}
