# An upper bound on the packing number of two parameters. Hellinger distances are at most the
# geodesic ones of a quarter of the Fisher information. So the geodesic discs of radius eps / 2
# around a dispersed set are disjoint, and lie within that distance of the box.

# Inf if the box touches a bound of the family, or its metric is too irregular at this scale.
compute_area_bound <- function(space, eps) {
  bounds <- do.call(cbind, space$ranges)
  if (ncol(bounds) != 2 || any(bounds == do.call(cbind, space$family$parameters))) {
    return(Inf)
  }
  compute_metric <- function(theta) {
    compute_information(space$family, `colnames<-`(theta, colnames(bounds)), NULL) / 4
  }
  radius <- eps / 2
  areas <- vapply(
    c(16, 32), \(count) measure_enlarged_box(compute_metric, bounds, radius, count), 0
  )
  error <- abs(diff(areas))
  # Curvature changes each area by a small multiple of this.
  distortion <- estimate_max_curvature(compute_metric, bounds) * radius^2
  if (!isTRUE(error < 0.01 * areas[2] && distortion < 0.1)) {
    return(Inf)
  }
  floor((areas[2] + error) * (1 + 2 * distortion) / (pi * radius^2))
}

# Nodes `x` and their `weight` in `range`. They crowd at the ends, where a metric changes most.
build_chebyshev_rule <- function(range, count) {
  angles <- pi * (seq_len(count) - 0.5) / count
  list(
    x = mean(range) - diff(range) / 2 * cos(angles), weight = diff(range) * prop.table(sin(angles))
  )
}

# Steiner's formula for the area within `radius` of the box.
measure_enlarged_box <- function(compute_metric, bounds, radius, node_count) {
  rules <- apply(bounds, 2, build_chebyshev_rule, node_count)
  metric <- compute_metric(as.matrix(expand.grid(rules[[1]]$x, rules[[2]]$x)))
  elements <- sqrt(pmax(metric[, 1] * metric[, 4] - metric[, 2]^2, 0))
  speeds <- sqrt(c(
    compute_metric(as.matrix(expand.grid(rules[[1]]$x, bounds[, 2])))[, 1],
    compute_metric(as.matrix(expand.grid(rules[[2]]$x, bounds[, 1])[2:1]))[, 4]
  ))
  perimeter <- sum(speeds * c(rep(rules[[1]]$weight, 2), rep(rules[[2]]$weight, 2)))
  sum(elements * outer(rules[[1]]$weight, rules[[2]]$weight)) + perimeter * radius + pi * radius^2
}

# The largest absolute Gaussian curvature on a grid, by Brioschi's formula and central differences.
estimate_max_curvature <- function(compute_metric, bounds) {
  points <- as.matrix(expand.grid(lapply(1:2, \(j) build_chebyshev_rule(bounds[, j], 8)$x)))
  offsets <- as.matrix(expand.grid(-1:1, -1:1))
  max(apply(points, 1, function(point) {
    steps <- pmin(
      point - bounds[1, ], bounds[2, ] - point, 0.01 / sqrt(compute_metric(rbind(point))[c(1, 4)])
    )
    metric <- compute_metric(t(point + t(offsets) * steps))[, c(1, 2, 4)]
    # In units of the steps, the entries are E, F and G.
    metric <- t(t(metric) * c(steps[1]^2, prod(steps), steps[2]^2))
    g <- metric[5, ]
    du <- (metric[6, ] - metric[4, ]) / 2
    dv <- (metric[8, ] - metric[2, ]) / 2
    second <- sum(metric[c(1, 3, 7, 9), 2] * c(1, -1, -1, 1)) / 4 -
      (sum(metric[c(2, 5, 8), 1] * c(1, -2, 1)) + sum(metric[4:6, 3] * c(1, -2, 1))) / 2
    first <- rbind(
      c(second, du[1] / 2, du[2] - dv[1] / 2), c(dv[2] - du[3] / 2, g[1:2]), c(dv[3] / 2, g[2:3])
    )
    other <- rbind(c(0, dv[1] / 2, du[3] / 2), c(dv[1] / 2, g[1:2]), c(du[3] / 2, g[2:3]))
    abs(det(first) - det(other)) / (g[1] * g[3] - g[2]^2)^2
  }))
}
