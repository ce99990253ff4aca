# Nets of boxes: their size over the hexagonal count, the total variation between their proportions
# in a 4 by 4 partition and Jeffreys' masses, their time and their peak memory. Then finite spaces
# of uniform points in the unit square at eps = 0.2, compared with igraph.
#
#   Rscript tests/benchmarks/nets.R

library(bayesieve)
source("tests/benchmarks/helpers.R")

ranges <- list(
  norm = list(mean = c(0, 4), sd = c(0.5, 2)),
  gamma = list(shape = c(1, 10), rate = c(0.5, 5)),
  beta = list(shape1 = c(0.5, 8), shape2 = c(0.5, 8)),
  weibull = list(shape = c(1, 4), scale = c(0.5, 2))
)

measure_net <- function(family, eps) {
  box <- ranges[[family]]
  space <- do.call(parameter_space, c(family, box))
  megabytes <- measure_peak_megabytes(time <- measure_seconds(net <- epsilon_net(space, eps)))
  grid <- expand.grid(lapply(box, \(range) range[1] + diff(range) * ppoints(400, 0.5)))
  prior_densities <- prior_density(jeffreys_prior(family), grid)
  area <- mean(prior_densities) * prod(vapply(box, diff, 0)) / 4
  find_cells <- function(points) {
    quarters <- Map(\(x, range) pmin(floor(4 * (x - range[1]) / diff(range)), 3), points, box)
    1 + quarters[[1]] + 4 * quarters[[2]]
  }
  prior_masses <- prop.table(rowsum(prior_densities, find_cells(grid)))
  differences <- prop.table(tabulate(find_cells(net), 16)) - prior_masses
  data.frame(
    family, eps,
    points = nrow(net), over_hexagonal = nrow(net) * sqrt(3) / 2 * eps^2 / area,
    total_variation = sum(abs(differences)) / 2, seconds = time, megabytes
  )
}

cases <- data.frame(family = c(names(ranges), "norm", "norm"), eps = c(rep(0.02, 4), 0.005, 0.0015))
save_results(do.call(rbind, Map(measure_net, cases$family, cases$eps)), "nets")

save_results(do.call(rbind, lapply(c(70, 300, 600), function(size) {
  set.seed(1)
  distances <- dist(matrix(runif(2 * size), size))
  package_seconds <- measure_seconds(bounds <- packing_number(finite_space(distances), 0.2))
  graph <- igraph::graph_from_adjacency_matrix(
    (as.matrix(distances) < 0.2) - diag(size), "undirected"
  )
  peer_seconds <- NA
  if (size == 70) {
    peer_seconds <- measure_seconds(stopifnot(igraph::ivs_size(graph) == bounds$lower))
  }
  data.frame(
    points = size, bounds[-1], seconds = package_seconds,
    igraph_ratio = peer_seconds / package_seconds
  )
})), "finite")
