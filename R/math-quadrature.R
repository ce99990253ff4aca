# Quadrature rules on the unit interval and over a domain, and orthonormal bases. A panel is an
# interval on which a function is represented by the polynomial through eight nodes. Node values are
# stored by panel.

# Gauss-Legendre nodes and weights on (0, 1).
build_gauss_rule <- function(node_count) {
  k <- seq_len(node_count - 1)
  jacobi <- diag(0, node_count)
  jacobi[cbind(k + 1, k)] <- k / sqrt(4 * k^2 - 1)
  eigen <- eigen(jacobi, symmetric = TRUE)
  list(nodes = (1 - eigen$values) / 2, weights = eigen$vectors[1, ]^2)
}

gauss_rules <- lapply(1:8, build_gauss_rule)

# Low-discrepancy points in the unit cube, from Roberts's generalised golden ratio.
generate_quasirandom_points <- function(count, dimension) {
  ratio <- 2
  for (iteration in 1:30) ratio <- (1 + ratio)^(1 / (dimension + 1))
  (0.5 + outer(seq_len(count), ratio^-seq_len(dimension))) %% 1
}

get_panel_rule <- function() {
  rule <- cpp_get_panel_rule()
  c(rule, list(nodes = (rule$positions + 1) / 2))
}

# `rule` is a rule on (0, 1).
build_panel_nodes <- function(lower, upper, rule = get_panel_rule()) {
  list(
    x = c(outer(rule$nodes, upper - lower) + rep(lower, each = length(rule$nodes))),
    weight = c(outer(rule$weights, upper - lower))
  )
}

build_composite_rule <- function(edges, rule = get_panel_rule()) {
  build_panel_nodes(edges[-length(edges)], edges[-1], rule)
}

# Interpolates each column of node `values` to the points `x`.
interpolate_panels <- function(edges, values, x) {
  panel <- findInterval(x, edges, all.inside = TRUE)
  position <- 2 * (x - edges[panel]) / diff(edges)[panel] - 1
  lagrange <- outer(position, 0:7, `^`) %*% get_panel_rule()$to_coefficients
  total <- 0
  for (node in 1:8) {
    total <- total + lagrange[, node] * values[8 * (panel - 1) + node, , drop = FALSE]
  }
  total
}

# Node weights that sum any piecewise polynomial as `weights` at the sorted `points` do.
compute_node_weights <- function(edges, points, weights) {
  moments <- cpp_compute_panel_moments(edges, points, weights)
  c(crossprod(get_panel_rule()$to_coefficients, moments))
}

# The size of each panel's last two Chebyshev terms, which bounds its interpolation error.
estimate_panel_errors <- function(values) {
  last_terms <- get_panel_rule()$to_coefficients[7:8, ] / c(32, 64)
  colSums(abs(last_terms %*% matrix(values, 8)))
}

# The edges of panels that resolve `term_count` basis functions. Chebyshev spacing suits a basis
# that oscillates fastest near 0 and 1.
build_basis_edges <- function(term_count, chebyshev_spacing) {
  panel_count <- 16 * ceiling(term_count / 32)
  if (chebyshev_spacing) {
    return(sinpi(0:panel_count / panel_count / 2)^2)
  }
  panel_count <- 2^ceiling(log2(panel_count))
  0:panel_count / panel_count
}

max_term_count <- 256

# The two orthonormal bases, without their constant term, as matrices of points by terms.
evaluate_legendre_basis <- function(u, term_count) {
  t <- 2 * u - 1
  values <- matrix(1, length(u), term_count + 1)
  values[, 2] <- t
  for (j in seq_len(term_count - 1)) {
    values[, j + 2] <- ((2 * j + 1) * t * values[, j + 1] - j * values[, j]) / (j + 1)
  }
  values[, -1, drop = FALSE] * rep(sqrt(2 * seq_len(term_count) + 1), each = length(u))
}

evaluate_cosine_basis <- function(u, term_count) {
  sqrt(2) * cos(outer(pi * u, seq_len(term_count)))
}

# Quadrature rules over a domain, adapted to a distribution.

# The `location` and `scale` of a density's mass, on the link scale of a continuous domain. NULL if
# the density is zero at every search point, which include the `hints`.
locate_mass <- function(log_density, domain, hints = NULL) {
  peak <- cpp_find_integration_transform(
    log_density, get_support(domain), is_integer_domain(domain), as.double(hints)
  )
  if (length(peak) > 0) list(location = peak[1], scale = peak[2])
}

# That of src/math/integrals/integration_transform.h, with the `range` that doubles can resolve.
build_integration_transform <- function(domain, peak) {
  support <- get_support(domain)
  transform <- new_transform(support, list(
    new_transform_step("link", lower = support[1], upper = support[2]),
    new_affine_step(peak$location, peak$scale), new_transform_step("asinh")
  ))
  offset <- pmax(abs(support) * 1e-13, 1e-150)
  limits <- ifelse(is.finite(support), support + c(1, -1) * offset, c(-1e150, 1e150))
  transform$range <- clamp_values(apply_transform(transform, limits), c(-700, 700))
  transform
}

# Panel edges on the scale of an integration transform, before any refinement.
initial_panel_edges <- local({
  positive <- c(1:6 / 2, 4, 5, 6.5, 8, 10, 13, 17, 22, 30, 45, 70, 110, 170, 250, 400)
  c(-rev(positive), 0, positive)
})

# One rule for the probabilities of `intervals` under densities that have no cdf. Returns the nodes
# `x`, and `compute_log_probabilities()`, which takes log densities there, a row for each density.
# On a continuous domain, `edges` on the scale of `transform` resolve the densities.
build_interval_rule <- function(domain, intervals, transform, edges = NULL) {
  UseMethod("build_interval_rule")
}

#' @export
build_interval_rule.bayesieve_continuous_domain <- function(domain, intervals, transform,
                                                            edges = NULL) {
  lower <- clamp_values(apply_transform(transform, intervals$lower), transform$range)
  upper <- clamp_values(apply_transform(transform, intervals$upper), transform$range)
  span <- range(lower, upper, if (length(lower) == 0) 0)
  edges <- c(edges, -16:16 / 4, initial_panel_edges)
  edges <- sort(unique(c(lower, upper, edges[edges > span[1] & edges < span[2]])))
  nodes <- build_composite_rule(edges)
  points <- invert_transform_with_jacobian(transform, nodes$x)
  log_weights <- log(nodes$weight) + points$log_jacobian
  first <- match(lower, edges)
  end <- match(upper, edges)
  compute_log_probabilities <- function(log_densities) {
    masses <- exp(t(log_densities) + log_weights)
    masses[!is.finite(masses)] <- 0
    panel_masses <- matrix(colSums(matrix(masses, 8)), ncol = nrow(log_densities))
    compute_log_range_sums(panel_masses, first, end)
  }
  list(x = points$x, compute_log_probabilities = compute_log_probabilities)
}

# The probability beyond the last finite endpoint is the complement of the rest.
#' @export
build_interval_rule.bayesieve_integer_domain <- function(domain, intervals, transform,
                                                         edges = NULL) {
  endpoints <- c(intervals$lower, intervals$upper, get_support(domain) + c(-0.5, 0.5))
  span <- range(endpoints[is.finite(endpoints)])
  if (!is.finite(domain$lower) || diff(span) > 1e5) {
    raise_error("These censored or truncated counts need the family's {.arg cdf}.", NULL)
  }
  x <- seq(span[1] + 0.5, length.out = diff(span))
  first <- pmin(intervals$lower - span[1] + 1, length(x) + 2)
  end <- pmin(intervals$upper - span[1] + 1, length(x) + 2)
  compute_log_probabilities <- function(log_densities) {
    masses <- exp(t(log_densities))
    compute_log_range_sums(rbind(masses, pmax(1 - colSums(masses), 0)), first, end)
  }
  list(x = x, compute_log_probabilities = compute_log_probabilities)
}

# A rule for integrals of curves that resemble `reference`, a list of `approximate_quantiles(p)`,
# `evaluate(x, quantity)`, `discontinuities` and `is_smooth`. If it has `evaluate_coarsely`, the
# rule resolves only the tail probabilities of that cheaper curve. Returns:
#
# * nodes `x` for tail probabilities, nodes `density_x` for densities, and their common `weight`;
# * the `median`, at which an integrand may have a kink;
# * `mode_grid`, on which to search for modes.
build_quadrature_rule <- function(domain, reference) {
  UseMethod("build_quadrature_rule")
}

# Each node is the middle integer of a block. Tail probabilities are summed half a unit above it,
# where they are locally constant.
#' @export
build_quadrature_rule.bayesieve_integer_domain <- function(domain, reference) {
  quantiles <- reference$approximate_quantiles(c(1e-9, 0.5, 1 - 1e-9))
  median <- quantiles[2]
  limits <- median + ceiling(1.3 * (quantiles[c(1, 3)] - median)) + c(-3, 2)
  edges <- if (diff(limits) <= if (is.null(reference$evaluate_coarsely)) 2600 else 250) {
    limits[1]:limits[2]
  } else {
    build_block_edges(limits, c(median, Filter(is.finite, get_support(domain))))
  }
  weight <- diff(edges)
  x <- edges[-1] - weight / 2
  list(x = x, density_x = x - 0.5, weight = weight, median = median, mode_grid = x - 0.5)
}

# Integer edges of blocks whose widths are odd, and at most 2% of the distance to any of `anchors`.
build_block_edges <- function(limits, anchors) {
  limits <- clamp_values(limits, c(-1, 1) * 2^52)
  offsets <- c(0:50, round(50 * 1.02^seq_len(log(diff(limits)) / log(1.02))))
  edges <- c(limits, outer(c(-offsets, offsets), anchors, `+`))
  edges <- sort(unique(clamp_values(edges, limits)))
  sort(c(edges, edges[which(diff(edges) %% 2 == 0)] + 1))
}

# The integration variable is t = asinh((x - median) / scale), in which a power tail decays
# exponentially.
#' @export
build_quadrature_rule.bayesieve_continuous_domain <- function(domain, reference) {
  support <- get_support(domain)
  quantiles <- reference$approximate_quantiles(stats::pnorm(-4:4))
  median <- quantiles[5]
  scale <- (quantiles[6] - quantiles[4]) / 2
  convert_to_t <- function(x) asinh((x - median) / scale)
  evaluate_at_t <- function(t, quantity) reference$evaluate(median + scale * sinh(t), quantity)[1, ]
  build_rule <- function(edges) {
    t <- build_composite_rule(edges, gauss_rules[[8]])
    x <- clamp_values(median + scale * sinh(t$x), support)
    list(x = x, weight = t$weight * scale * cosh(t$x))
  }
  edges <- convert_to_t(quantiles)
  edges <- sort(unique(c(
    edges, convert_to_t(reference$discontinuities),
    build_tail_edges(edges[1], convert_to_t(support[1]), evaluate_at_t, "cdf"),
    build_tail_edges(edges[9], convert_to_t(support[2]), evaluate_at_t, "survival")
  )))
  if (reference$is_smooth) {
    evaluate <- reference$evaluate_coarsely %||% reference$evaluate
    tolerance <- if (is.null(reference$evaluate_coarsely)) 2e-7 else 2e-4
    edges <- refine_rule_edges(
      edges, build_rule, evaluate, \(t) median + scale * sinh(t), tolerance
    )
  }
  rule <- build_rule(edges)
  mode_grid <- unique(sort(c(rule$x, (rule$x[-1] + rule$x[-length(rule$x)]) / 2, support)))
  c(rule, list(density_x = rule$x, median = median, mode_grid = mode_grid[is.finite(mode_grid)]))
}

# Geometrically widening panels, up to `end` or until the tail adds nothing to a second moment.
build_tail_edges <- function(start, end, evaluate_at_t, tail) {
  edges <- start + sign(start) * cumsum(0.3 * 1.6^(0:12))
  edges <- c(edges[abs(edges) < abs(end)], end[is.finite(end)])
  is_negligible <- evaluate_at_t(edges, tail) * cosh(edges)^2 < 1e-8
  edges[seq_len(c(which(is_negligible), length(edges))[1])]
}

# Bisects each panel on which the density does not integrate to the increment of the cdf.
refine_rule_edges <- function(edges, build_rule, evaluate, convert_to_x, tolerance) {
  panels <- cbind(edges[-length(edges)], edges[-1])
  for (depth in 1:30) {
    # In the concatenated endpoints, every second interval is the gap between two panels.
    endpoints <- c(t(panels))
    is_panel <- rep_len(c(TRUE, FALSE), length(endpoints) - 1)
    nodes <- lapply(build_rule(endpoints), function(column) matrix(column, 8)[, is_panel])
    integrals <- colSums(matrix(evaluate(c(nodes$x), "density") * c(nodes$weight), 8))
    masses <- diff(evaluate(convert_to_x(endpoints), "cdf")[1, ])[is_panel]
    # Far from the median, a smaller mass matters to a second moment.
    tolerances <- tolerance * clamp_values(100 / cosh(rowMeans(panels))^2, c(0.025, 1))
    panels <- panels[abs(integrals - masses) > tolerances, , drop = FALSE]
    # Beyond 1000 edges the remaining discrepancy is rounding error, which bisection cannot remove.
    if (nrow(panels) == 0 || length(edges) > 1000) break
    midpoints <- rowMeans(panels)
    edges <- c(edges, midpoints)
    panels <- rbind(cbind(panels[, 1], midpoints), cbind(midpoints, panels[, 2]))
  }
  sort(edges)
}
