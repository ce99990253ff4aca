# The square root of a random density at the rule's nodes, with its tightest derivative `bounds`.
sample_sqrt_density <- function(r, m, rule) {
  kink <- runif(1)
  cosine_coefficients <- rnorm(3) / (1:3)^2
  coefficients <- rnorm(2)
  power <- r + max(m, 0.01)
  evaluate_derivative <- function(x, order) {
    falling_factorial <- prod(power - seq_len(order) + 1)
    (order == 0) * coefficients[1] +
      coefficients[2] * falling_factorial * pmax(x - kink, 0)^(power - order) +
      drop(cos(outer(x, 1:3) + order * pi / 2) %*% (cosine_coefficients * (1:3)^order))
  }
  norm <- sqrt(sum(rule$weights * evaluate_derivative(rule$nodes, 0)^2))
  x <- sort(c(kink, 0:200 / 200))
  holder <- max(dist(evaluate_derivative(x, r)) / dist(x)^m)
  bounds <- c(vapply(seq_len(r), \(order) max(abs(evaluate_derivative(x, order))), 0), holder)
  list(values = evaluate_derivative(rule$nodes, 0) / norm, bounds = bounds / norm)
}

test_that("a sieve covers random densities of the smoothness class", {
  withr::local_seed(1)
  rule <- build_gauss_rule(300)
  for (trial in 1:60) {
    r <- 1 + trial %% 3
    m <- c(0, 0.5, 1, 0.2)[1 + trial %% 4]
    sqrt_density <- sample_sqrt_density(r, m, rule)
    eps <- c(0.3, 0.1, 0.05)[1 + trial %% 5 %% 3]
    sieve <- build_smooth_sieve(smooth_space(r, m, sqrt_density$bounds), eps)
    if (is.null(sieve)) next
    basis <- evaluate_legendre_polynomials(rule$nodes, sieve$terms)
    theta <- drop((rule$weights * sqrt_density$values) %*% basis)
    theta <- theta * sign(theta[1])
    point <- round(2 * theta[-1] / (1 + theta[1]) / sieve$step)
    block <- rep(seq_along(sieve$block_sizes), sieve$block_sizes)
    expect_true(all(rowsum(abs(point), block) <= sieve$block_radii))
    nearest <- abs(basis %*% compute_sqrt_coefficients(sieve, rbind(point))[1, ])
    expect_lt(sqrt(sum(rule$weights * (nearest - abs(sqrt_density$values))^2)), sieve$radius)
  }
})

test_that("the log of a sieve's size grows at the class's rate", {
  for (case in list(c(1, 0.5), c(1, 1), c(2, 1))) {
    space <- smooth_space(case[1], case[2], 1)
    eps <- compute_coefficient_bounds(space, c(32, 128))
    log_sizes <- vapply(eps, \(level_eps) epsilon_net(space, level_eps)$log_size, 0)
    growth <- diff(log(log_sizes)) / -diff(log(eps))
    expect_equal(growth, 1 / sum(case), tolerance = 0.15)
  }
})

test_that("counting, enumeration and sampling agree", {
  sieve <- structure(
    list(step = 0.1, block_sizes = c(1, 1, 2, 3), block_radii = c(1, 0, 2, 3)),
    class = "bayesieve_sieve"
  )
  sieve$members <- as.data.frame(compute_sqrt_coefficients(sieve, enumerate_sieve(sieve)))
  expect_equal(nrow(unique(sieve$members)), exp(sum(cpp_compute_block_log_counts(sieve))))
  expect_equal(nrow(sieve$members), 3 * 13 * 63)
  format_keys <- function(elements) do.call(paste, round(elements, 9))
  sampled_rows <- match(
    format_keys(simulate(sieve, 20 * nrow(sieve$members), seed = 1)), format_keys(sieve$members)
  )
  expect_false(anyNA(sampled_rows))
  expect_gt(chisq.test(tabulate(sampled_rows, nrow(sieve$members)))$p.value, 0.001)
  expect_output(print(epsilon_net(smooth_space(1, 1, 5), 0.01)), "not enumerated")
  bounds <- packing_number(smooth_space(1, 1, 1), c(0.5, 0.01))
  expect_true(all(bounds$lower <= bounds$upper))
})

test_that("the smoothness class is checked", {
  expect_error(smooth_space(0, 1, 1), "`r` must be")
  expect_error(smooth_space(1, 2, 1), "`m` must be")
  expect_error(smooth_space(2, 1, 1:2), "`bounds` must be 1 or 3")
  expect_error(epsilon_net(smooth_space(1, 0, 1), 1e-6), "limit of 256 terms")
})
