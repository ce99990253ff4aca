# Closed-form Hellinger affinities between the parameter vector `a` and each row of `b`.
affinities <- list(
  norm = function(a, b) {
    sqrt(2 * a[2] * b[, 2] / (a[2]^2 + b[, 2]^2)) *
      exp(-(a[1] - b[, 1])^2 / (4 * (a[2]^2 + b[, 2]^2)))
  },
  gamma = function(a, b) {
    shape <- (a[1] + b[, 1]) / 2
    compute_log_normaliser <- function(shape, rate) shape * log(rate) - lgamma(shape)
    log_product <- compute_log_normaliser(a[1], a[2]) + compute_log_normaliser(b[, 1], b[, 2])
    exp(log_product / 2 - compute_log_normaliser(shape, (a[2] + b[, 2]) / 2))
  },
  beta = function(a, b) {
    exp(
      lbeta((a[1] + b[, 1]) / 2, (a[2] + b[, 2]) / 2) -
        (lbeta(a[1], a[2]) + lbeta(b[, 1], b[, 2])) / 2
    )
  },
  multinom = function(a, b) {
    sqrt(cbind(b, pmax(1 - rowSums(b), 0))) %*% sqrt(c(a, max(1 - sum(a), 0)))
  }
)

expect_net <- function(space, eps, affinity, test_point_count = 2000) {
  net <- as.matrix(epsilon_net(space, eps))
  compute_min_distance <- function(from, to) sqrt(pmax(2 - 2 * max(affinity(from, to), 0), 0))
  sampled_rows <- subsample_rows(seq_len(nrow(net)), 1500)
  testthat::expect_gte(
    min(vapply(sampled_rows, \(i) compute_min_distance(net[i, ], net[-i, , drop = FALSE]), 0)),
    eps * (1 - 1e-7)
  )
  # Some test points are clamped to the boundary, where coverage is most likely to fail.
  points <- withr::with_seed(
    1,
    sapply(
      space$ranges,
      \(range) clamp_values(runif(test_point_count, -0.05, 1.05), 0:1) * diff(range) + range[1]
    )
  )
  points <- points[is_in_space(space, points), ]
  testthat::expect_lt(max(apply(points, 1, compute_min_distance, net)), eps * 1.0002)
  testthat::expect_true(all(is_in_space(space, net)))
  net
}

test_that("a net of a box is eps-separated, covers the box, and follows Jeffreys' prior", {
  spaces <- list(
    norm = parameter_space("norm", mean = c(0, 4), sd = c(0.5, 2)),
    gamma = parameter_space("gamma", shape = c(1, 10), rate = c(0.5, 5)),
    beta = parameter_space("beta", shape1 = c(0.5, 8), shape2 = c(0.5, 8))
  )
  for (name in names(spaces)) {
    space <- spaces[[name]]
    net <- expect_net(space, 0.02, affinities[[name]], 500)
    grid <- as.matrix(
      expand.grid(lapply(space$ranges, \(range) range[1] + diff(range) * ppoints(400, 0.5)))
    )
    jeffreys_densities <- exp(compute_information_log_determinant(space$family, grid, NULL) / 2)
    area <- mean(jeffreys_densities) * prod(vapply(space$ranges, diff, 0)) / 4
    expect_gt(nrow(net), 0.9 * area / (sqrt(3) / 2 * 0.02^2))
    find_bin_indices <- function(points) {
      bins <- sapply(
        1:2, \(j) pmin(floor(4 * (points[, j] - space$ranges[[j]][1]) / diff(space$ranges[[j]])), 3)
      )
      drop(bins %*% c(1, 4)) + 1
    }
    expected <- prop.table(rowsum(jeffreys_densities, find_bin_indices(grid)))
    expect_lt(sum(abs(prop.table(tabulate(find_bin_indices(net), 16)) - expected)) / 2, 0.01)
  }
})

test_that("coarse nets, thin boxes and subsets give valid nets", {
  for (eps in c(0.15, 0.6, 1.2)) {
    expect_net(parameter_space("norm", mean = c(-5, 5), sd = c(0.1, 3)), eps, affinities$norm)
  }
  expect_net(parameter_space("norm", mean = c(0, 9), sd = c(1, 1.001)), 0.05, affinities$norm)
  expect_net(parameter_space("gamma", shape = c(100, 200), rate = c(1, 2)), 0.1, affinities$gamma)
  is_in_annulus <- function(mean, sd) abs(sqrt((mean - 2)^2 + 4 * (sd - 1.25)^2) - 1) < 0.3
  expect_net(
    parameter_space("norm", mean = c(0, 4), sd = c(0.5, 2), subset = is_in_annulus), 0.05,
    affinities$norm
  )
})

test_that("a density written in R is packed by its true distances", {
  expect_net(
    parameter_space(build_user_normal(), mean = c(0, 2), sd = c(0.5, 2)), 0.1, affinities$norm
  )
})

test_that("three and four parameters are packed, up to the family's own bounds", {
  for (case in list(c(3, 0.07), c(4, 0.2), c(5, 0.45))) {
    expect_net(
      parameter_space(density_family("multinom", categories = case[1])), case[2],
      affinities$multinom, 5000
    )
  }
})

test_that("each built-in distance matches numerical integration", {
  for (name in builtin_names[builtin_names != "multinom"]) {
    family <- density_family(name)
    theta <- generate_reference_points(family$parameters)
    space <- rlang::inject(parameter_space(family, !!!lapply(split_theta_columns(theta), range)))
    distributions <- lapply(
      1:2,
      \(i) rlang::inject(family_member(family, !!!as.list(setNames(theta[i, ], colnames(theta)))))
    )
    expect_relative_error(
      cpp_compute_pair_distances(build_geometry(space, NULL), theta, 1, 2),
      hellinger_distance(distributions[[1]], distributions[[2]]), 1e-7
    )
  }
})

test_that("the bounds enclose the hexagonal count, and are not reported as exact", {
  space <- parameter_space("norm", mean = c(0, 4), sd = c(0.5, 2))
  bounds <- packing_number(space, 0.02)
  expect_true(bounds$lower >= 5510 && bounds$lower < 6124 && bounds$upper > 6124)
  expect_lt(bounds$upper, 2.5 * bounds$lower)
  expect_false(attr(epsilon_net(space, 0.1), "lattice"))
  expect_error(epsilon_net(space, 1e-4), "would have about 230,000,000 points")
})
