# Nets of a parameter space. The three constants are indexed by its dimension.

# For a built-in family.
max_net_point_counts <- c(2e6, 2e6, 1e5, 1e4)
# The points per unit volume that the advancing front gives at unit spacing.
net_point_densities <- c(1, 1.1, 1.1, 1.2)
# The spacing at which a packing nearly covers with radius one half.
covering_spacings <- c(0.99, 0.83, 0.62, 0.55)

#' @export
find_net.bayesieve_parameter_space <- function(space, eps, call, needs_upper_bound = FALSE,
                                               time_limit = Inf) {
  geometry <- build_geometry(space, call)
  theta <- build_parameter_net(space, geometry, eps, call)
  upper <- if (is_monotone_line(geometry)) {
    nrow(theta)
  } else if (needs_upper_bound) {
    compute_upper_bound(space, geometry, eps, nrow(theta), call)
  }
  list(
    points = as.data.frame(theta),
    bounds = list(lower = as.double(nrow(theta)), upper = as.double(upper %||% Inf))
  )
}

compute_upper_bound <- function(space, geometry, eps, lower, call) {
  upper <- compute_area_bound(space, eps)
  # A covering is larger than this, and takes longer than the net.
  if (upper < 1.4 * lower) {
    return(upper)
  }
  # With its tolerance, the covering radius must not exceed eps / 2.
  spacing <- eps * covering_spacings[ncol(geometry$bounds)]
  min(upper, nrow(cover_space(geometry, spacing, eps / 2 / 1.0002, Inf, call)))
}

# On such a space a greedy packing from one endpoint is optimal.
is_monotone_line <- function(geometry) {
  ncol(geometry$bounds) == 1 && !geometry$non_monotone_distance
}

get_max_net_size <- function(geometry) {
  max_size <- max_net_point_counts[ncol(geometry$bounds)] / geometry$relative_cost
  if (geometry$non_monotone_distance) min(max_size, 5000) else max_size
}

build_parameter_net <- function(space, geometry, eps, call) {
  max_size <- get_max_net_size(geometry)
  expected_size <- build_size_estimator(geometry, eps, call)(eps)
  if (expected_size > max_size) {
    raise_error(c(
      "A net at {.arg eps} = {signif(eps, 3)} would have about
       {format_number(signif(expected_size, 2))} points, and the limit here is
       {format_number(max_size)}.",
      i = "Raise {.arg eps}, or narrow the space."
    ), call)
  }
  theta <- if (is_monotone_line(geometry)) {
    intervals <- find_subset_intervals(space)
    cbind(handle_metric_errors(cpp_pack_intervals(geometry, intervals, eps), call))
  } else {
    if (length(space$ranges) > 1) check_regular_family(space, call)
    cover_space(geometry, eps, eps, 3 * max_size, call)
  }
  if (nrow(theta) == 0) {
    raise_error("No point of the subset was found. It may be thinner than {.arg eps}.", call)
  }
  colnames(theta) <- names(space$ranges)
  theta
}

cover_space <- function(geometry, spacing, covering_radius, max_point_count, call) {
  max_point_count <- min(max_point_count, 1e8)
  handle_metric_errors(cpp_cover_region(geometry, spacing, covering_radius, max_point_count), call)
}

# A function from eps to a net's size, from the space's volume with a correction for its faces. One
# dimension is measured at the scale of `typical_eps`, as the family need not be regular.
build_size_estimator <- function(geometry, typical_eps, call) {
  dimension <- ncol(geometry$bounds)
  point_count <- if (geometry$relative_cost > 1) 32 * dimension else 256
  fractions <- generate_quasirandom_points(point_count, dimension)
  secant <- if (dimension == 1) clamp_values(typical_eps, c(1e-6, 0.1)) else 1e-4
  box_sizes <- handle_metric_errors(cpp_estimate_box_sizes(geometry, fractions, secant), call)
  scales <- colMeans(box_sizes)
  function(eps) {
    sides <- scales[-1] / eps
    volume_size <- net_point_densities[dimension] * scales[1] / eps^dimension
    max(volume_size * prod(1 + 0.5 / pmax(sides, 1e-9)), sides + 0.5, 1)
  }
}

#' @export
build_log_size_estimator.bayesieve_parameter_space <- function(space, eps, call) {
  estimate_size <- build_size_estimator(build_geometry(space, call), eps, call)
  function(eps) log(estimate_size(eps))
}

# The intervals that make up a space of one dimension, a column each.
find_subset_intervals <- function(space) {
  range <- space$ranges[[1]]
  is_inside <- \(x) is_in_space(space, matrix(x, dimnames = list(NULL, names(space$ranges))))
  grid <- seq(range[1], range[2], length.out = if (is_box_space(space)) 2 else 2^15 + 1)
  is_grid_inside <- is_inside(grid)
  changes <- which(diff(is_grid_inside) != 0)
  is_entry <- !is_grid_inside[changes]
  lower <- grid[changes]
  upper <- grid[changes + 1]
  brackets <- find_change_points(
    lower, lower / 2 + upper / 2, upper, function(x, index) is_inside(x) == is_entry[index]
  )
  endpoints <- ifelse(is_entry, brackets$upper, brackets$lower)
  matrix(c(range[1][is_grid_inside[1]], endpoints, range[2][is_grid_inside[length(grid)]]), 2)
}

# Describes a parameter space to src/nets, and checks that it can be packed.

build_geometry <- function(space, call) {
  family <- space$family
  check_packable_space(space, call)
  interior_point <- find_space_points(space, call)[1, , drop = FALSE]
  check_space_densities(space, call)
  is_native <- !is.null(family$builtin)
  theta <- if (is_native) add_fixed_parameters(family, interior_point) else interior_point
  positions <- match(colnames(interior_point), colnames(theta))
  as_free_theta <- \(values) matrix(values[positions], 1, dimnames = dimnames(interior_point))
  geometry <- list(
    bounds = do.call(cbind, space$ranges), ranges = do.call(cbind, family$parameters),
    theta = c(theta), positions = positions, support = get_support(family$domain),
    is_integer = is_integer_domain(family$domain),
    density = family$builtin %||% build_density_callback(family, as_free_theta),
    contains = if (!is.null(space$subset)) \(values) is_in_space(space, as_free_theta(values)),
    simplex_total = get_simplex_total(family) %||% Inf, non_monotone_distance = FALSE,
    relative_cost = if (is_native) 1 else 10, portable = use_portable_routines()
  )
  theta <- map_to_box(geometry, generate_quasirandom_points(16, ncol(interior_point)))
  check_normalised_family(family, theta[is_in_space(space, theta), , drop = FALSE], call)
  check_compact_space(geometry, interior_point, call)
  geometry$non_monotone_distance <- !is_builtin_family(family) &&
    handle_metric_errors(has_non_monotone_distance(geometry), call)
  geometry
}

build_density_callback <- function(family, as_free_theta) {
  if (is.null(family$parent) && !has_moving_support(family)) {
    return(compile_log_density(family))
  }
  function(x, values) evaluate_family(family, as_free_theta(values), x, "d")
}

# Runs C++ that computes distances. It evaluates densities at extreme points, where they may warn.
handle_metric_errors <- function(code, call) {
  withCallingHandlers(suppressWarnings(code), `std::domain_error` = function(error) {
    raise_error(
      "Some density in {.arg space} does not integrate to one over the family's support.", call
    )
  })
}

# Maps the rows of `fractions`, points of the unit cube, into the bounding box.
map_to_box <- function(geometry, fractions) {
  bounds <- geometry$bounds
  theta <- t(bounds[1, ] + (bounds[2, ] - bounds[1, ]) * t(fractions))
  structure(theta, dimnames = list(NULL, colnames(bounds)))
}

check_packable_space <- function(space, call) {
  if (!has_family_function(space$family, "d")) {
    raise_error(
      "Hellinger distances need the family's density, and it has only its information.", call
    )
  }
  if (length(space$ranges) > 4) {
    raise_error("A space can be packed in at most 4 parameters, not {length(space$ranges)}.", call)
  }
  unbounded <- names(Filter(function(range) any(is.infinite(range)), space$ranges))
  if (length(unbounded) > 0) {
    raise_error(c(
      "{.arg space} is unbounded in {.val {unbounded}}.", i = "Give each parameter a finite range."
    ), call)
  }
}

# A bound of the family belongs to a compact space only if the densities converge there.
check_compact_space <- function(geometry, interior_point, call) {
  for (j in seq_len(ncol(interior_point))) {
    for (side in which(geometry$bounds[, j] == geometry$ranges[, j])) {
      bound <- geometry$bounds[side, j]
      theta <- interior_point[c(1, 1), , drop = FALSE]
      theta[, j] <- bound + (interior_point[, j] - bound) * c(1e-7, 1e-10)
      distance <- tryCatch(
        suppressWarnings(cpp_compute_pair_distances(geometry, theta, 1, 2)),
        `std::domain_error` = function(error) Inf
      )
      if (!isTRUE(distance < 0.1)) {
        raise_error(c(
          "{.arg space} is unbounded in the Hellinger distance as {.val {colnames(theta)[j]}}
           approaches {bound}.",
          i = "Keep its range away from {bound}."
        ), call)
      }
    }
  }
}

# Whether distant parameters can give close densities. In one dimension that is any decrease in the
# distance. In more, it is a pair that is much closer than either point is to their midpoint.
has_non_monotone_distance <- function(geometry) {
  dimension <- ncol(geometry$bounds)
  side_count <- c(33, 9, 5, 3)[dimension]
  index <- arrayInd(seq_len(side_count^dimension), rep(side_count, dimension))
  theta <- map_to_box(geometry, (index - 1) / (side_count - 1))
  pairs <- which(upper.tri(diag(nrow(theta))), arr.ind = TRUE)[, 2:1]
  compute_distances <- \(first, second) cpp_compute_pair_distances(geometry, theta, first, second)
  if (dimension > 1) {
    pairs <- pairs[rowSums((index[pairs[, 1], ] + index[pairs[, 2], ]) %% 2) == 0, ]
    midpoints <- rowMeans(pairs)
    to_midpoint <- pmin(
      compute_distances(pairs[, 1], midpoints), compute_distances(pairs[, 2], midpoints)
    )
    return(any(compute_distances(pairs[, 1], pairs[, 2]) < 0.5 * to_midpoint))
  }
  distances <- diag(0, nrow(theta))
  distances[pairs] <- compute_distances(pairs[, 1], pairs[, 2])
  distances <- distances + t(distances)
  any(diff(distances) * sign(row(distances) - col(distances) + 0.5)[-side_count, ] < -1e-6)
}
