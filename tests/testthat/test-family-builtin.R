test_that("every built-in likelihood matches R's, including after reduction to fewer points", {
  cases <- list(
    norm = c(3, 2), lnorm = c(1, 0.5), exp = 2, gamma = c(0.4, 3), beta = c(2, 0.7),
    weibull = c(2, 3),
    cauchy = 1:2, logis = 1:2, t = c(1, 2, 3), t = c(1, 2, 1e4), pois = 4, binom = 0.3, geom = 0.2,
    nbinom = c(2, 0.3)
  )
  withr::local_seed(1)
  for (i in seq_along(cases)) {
    family <- density_family(names(cases)[i])
    theta <- as_theta(rbind(cases[[i]], 0.9 * cases[[i]]), family)
    x <- c(evaluate_family(family, theta[1, , drop = FALSE], runif(5000), "q"))
    exact <- rowSums(evaluate_family(family, theta, x, "d"))
    points <- list(value = x, weight = rep(1, 5000))
    expect_equal(sum_log_densities(family, theta, points, 2), exact, tolerance = 1e-11)
    reduced <- reduce_points(family, list2DF(cpp_aggregate_ties(x, double(), 1)))
    expect_lt(length(reduced$value), 2000)
    expect_lt(abs(diff(sum_log_densities(family, theta, reduced, 2) - exact)), 1e-3)
  }
})
