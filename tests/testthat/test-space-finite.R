sample_distances <- function(point_count, seed, dimension = 2) {
  withr::with_seed(seed, as.matrix(dist(matrix(runif(dimension * point_count), point_count))))
}

expect_maximum_net <- function(distances, eps, point_count) {
  net <- epsilon_net(finite_space(distances), eps)$index
  testthat::expect_length(net, point_count)
  testthat::expect_equal(sum(distances[net, net] < eps), point_count)
  testthat::expect_equal(
    unlist(packing_number(finite_space(distances), eps)[-1]),
    c(lower = point_count, upper = point_count)
  )
}

test_that("branch and bound agrees with exhaustive search", {
  subsets <- as.matrix(expand.grid(rep(list(0:1), 12)))
  for (seed in 1:25) {
    distances <- sample_distances(12, seed, 1 + seed %% 4)
    eps <- quantile(distances, 0.15 + seed / 60, names = FALSE)
    is_separated <- rowSums((subsets %*% (distances < eps)) * subsets) == rowSums(subsets)
    expect_maximum_net(distances, eps, max(rowSums(subsets)[is_separated]))
  }
})

test_that("branch and bound agrees with plain recursion, including on non-Euclidean graphs", {
  count_independent <- function(is_adjacent, vertices) {
    if (length(vertices) == 0) {
      return(0)
    }
    # A maximal independent set has the first vertex or one of its neighbours.
    first <- vertices[which.min(rowSums(is_adjacent[vertices, vertices, drop = FALSE]))]
    1 + max(vapply(vertices[is_adjacent[first, vertices]], function(vertex) {
      count_independent(is_adjacent, vertices[!is_adjacent[vertex, vertices]])
    }, 0))
  }
  for (seed in 1:6) {
    adjacency <- withr::with_seed(seed, as.matrix(dist(1:38) * 0 + (runif(703) < 0.2)))
    distances <- if (seed > 3) {
      sample_distances(38, seed)
    } else {
      (0.3 - 0.12 * adjacency) * (1 - diag(38))
    }
    expect_maximum_net(distances, 0.2, count_independent(distances < 0.2, 1:38))
  }
})

test_that("300 points are solved exactly, and a timeout gives bounds", {
  bounds <- packing_number(finite_space(sample_distances(300, 1)), 0.2)
  expect_equal(bounds$lower, bounds$upper)
  # This instance takes far longer than `time_limit` on any machine.
  distances <- sample_distances(400, 1, 20)
  bounds <- packing_number(finite_space(distances), 1.4, time_limit = 0.05)
  expect_lt(bounds$lower, bounds$upper)
  net <- epsilon_net(finite_space(distances), 1.4, time_limit = 0.05)
  expect_false(attr(net, "lattice"))
  expect_true(all(colSums(distances[net$index, ] < 1.4) >= 1))
  expect_equal(sum(distances[net$index, net$index] < 1.4), nrow(net))
})

test_that("densities get their Hellinger distances, smooth or not", {
  normals <- finite_space(list(a = dnorm, b = \(x) dnorm(x, 1), c = \(x) dnorm(x, 3)))
  expect_equal(normals$distances[1, ], sqrt(2 - 2 * exp(-c(0, 1, 9) / 8)))
  expect_equal(epsilon_net(normals, 1.1)$label, c("a", "c"))
  expect_equal(epsilon_probability(normals, c("a", "b"), 0.1)$estimate, 2 / 3)
  expect_equal(finite_space(list(dunif, \(x) dunif(x, 0, 4)))$distances[1, 2], 1)
})

test_that("invalid distance matrices are rejected", {
  expect_error(finite_space(rbind(c(0, 1), c(2, 0))), "not symmetric")
  expect_error(finite_space(1 - diag(2) * 0.5), "diagonal is not zero")
  expect_error(finite_space(diag(2) - 1), "negative")
  expect_error(finite_space(dist(c(1, NA, 3))), "missing")
  expect_error(finite_space(dist(1:3)^2), "points 1 and 3 are farther apart than by way of point 2")
  expect_error(finite_space(list()), "is empty")
  expect_error(finite_space(dist(1:2001)), "limit is 2000")
  expect_error(sieve_prior(finite_space(dist(1:3))), "only distances")
})

test_that("local search and the semidefinite bound solve codes", {
  distances <- as.matrix(dist(expand.grid(rep(list(0:1), 8)), "manhattan"))
  words <- find_max_dispersed_set(distances, 3, Inf, 2e5, is_local = TRUE)$indices
  expect_length(words, 20)
  expect_identical(min(as.dist(distances[words, words])), 3)
  # Delsarte's bound for length 6 and distance 3 is 8, and a cover by cliques gives at least 10.
  expect_identical(compute_theta_bound(distances[1:64, 1:64] < 3, 1, Inf), 8)
  # Lovasz's number of a cycle of five is its square root.
  expect_identical(compute_theta_bound(toeplitz(c(1, 1, 0, 0, 1)) == 1, 1, Inf), 2)
})
