compute_cubic_shape <- function(k) k^3

test_that("Walker and Hjort's tree has the mean, sd and evidence found by quadrature", {
  reference <- read.csv(test_path("fixtures", "tree-moments.csv"))
  evidence <- c(-0.55204719788, -0.6033064965, -0.55463344511, -0.6033064965)
  cases <- split(reference, reference[c("power", "depth")])
  for (i in seq_along(cases)) {
    case <- cases[[i]]
    fit <- fit_on_unit_interval(
      polya_tree(compute_cubic_shape, case$depth[1]), power = case$power[1]
    )
    moments <- density_moments(fit, case$x)
    expect_relative_error(moments$mean, case$mean, 1e-9)
    expect_relative_error(moments$sd, case$sd, 1e-9)
    expect_relative_error(predict(fit, case$x)$estimate, case$mean, 1e-9)
    expect_relative_error(log_evidence(fit), evidence[i], 1e-9)
    expect_equal(attr(log_evidence(fit), "se"), 0)
  }
})

test_that("draws have the closed form's first two moments, at infinite depth too", {
  x <- c(0.1, 0.101, 0.5, 0.8, 1)
  for (prior in list(polya_tree(function(k) k^1.5), polya_tree(0.7, 3), polya_tree(c(2, 30), 2))) {
    fit <- fit_on_unit_interval(prior, draws = 2e4)
    draws <- density_draws(fit, x)
    moments <- density_moments(fit, x)
    expect_means(draws, moments$mean)
    expect_means(draws^2, moments$mean^2 + moments$sd^2)
  }
})

test_that("the estimate is the closed form however few the draws", {
  control <- sampler_control(chains = 1, draws = 1)
  single_draw_fit <- fit_with_seed(
    unit_data, polya_tree(compute_cubic_shape), support = 0:1, control = control
  )
  expect_equal(
    predict(single_draw_fit, 0.3)$estimate,
    dpredictive(0.3, fit_on_unit_interval(polya_tree(compute_cubic_shape)))
  )
})

test_that("a split is Beta, under each sampling algorithm", {
  for (a in c(0.3, 1.5, 4.5, 300)) {
    fit <- fit_on_unit_interval(polya_tree(a, 1), x = double(), draws = 4000)
    expect_gt(ks.test(evaluate_fit(fit, 0.5, "cdf"), pbeta, a, a)$p.value, 0.001)
  }
})

test_that("the infinite product has its known value when the shapes are squares", {
  # With no data, E f^2 is the product of (2 k^2 + 2) / (2 k^2 + 1), a ratio of sinh products.
  fit <- fit_on_unit_interval(polya_tree(function(k) k^2), x = double())
  mean_square <- sinh(pi) / pi / (sinh(pi / sqrt(2)) / (pi / sqrt(2)))
  expect_relative_error(density_moments(fit, 0.3)$sd, sqrt(mean_square - 1), 1e-9)
})

test_that("tempering equals larger shapes in the mean, and not in the variance", {
  x <- c(0.1, 0.3, 0.81)
  for (power in c(0.2, 0.5)) {
    tempered <- density_moments(
      fit_on_unit_interval(polya_tree(compute_cubic_shape), power = power), x
    )
    ordinary <- density_moments(fit_on_unit_interval(polya_tree(\(k) k^3 / power), power = 1), x)
    expect_equal(tempered$mean, ordinary$mean, tolerance = 1e-10)
    expect_true(all(tempered$sd > 1.2 * ordinary$sd))
  }
})

test_that("a centre is a change of variable, however it is given", {
  x <- c(0.05, 0.5, 0.82)
  unit_fit <- fit_on_unit_interval(polya_tree(compute_cubic_shape, 6))
  for (centre in list("norm", dnorm, list(d = dnorm, p = pnorm))) {
    fit <- fit_with_seed(qnorm(unit_data), polya_tree(compute_cubic_shape, 6, centre))
    points <- qnorm(x + 1e-4)
    expect_equal(
      dpredictive(points, fit), dpredictive(x + 1e-4, unit_fit) * dnorm(points), tolerance = 1e-7
    )
    expect_equal(qpredictive(x, fit), qnorm(qpredictive(x, unit_fit)), tolerance = 1e-7)
    jacobian <- 0.5 * sum(dnorm(qnorm(unit_data), log = TRUE))
    expect_equal(c(log_evidence(fit)), c(log_evidence(unit_fit)) + jacobian, tolerance = 1e-7)
  }
  half_normal <- draw_prior(polya_tree(compute_cubic_shape, centre = "norm"), support = c(0, Inf))
  expect_equal(dpredictive(x, half_normal), 2 * dnorm(x), tolerance = 1e-7)
  exponential <- draw_prior(polya_tree(compute_cubic_shape, centre = "exp"))
  expect_equal(get_support(exponential$domain), c(0, Inf))
})

test_that("a large sample gives the conjugate product of its counts", {
  x <- withr::with_seed(1, c(rbeta(5000, 2, 5), 0.5, 1))
  fit <- fit_on_unit_interval(polya_tree(compute_cubic_shape, 3), x)
  mean <- 1
  for (k in 1:3) {
    counts <- tabulate(pmin(floor(x * 2^k) + 1, 2^k), 2^k) / 2 + k^3
    mean <- rep(mean, each = 2) * 2 * c(prop.table(matrix(counts, 2), 2))
  }
  expect_equal(dpredictive(0:7 / 8, fit), mean)
})

test_that("tiny shapes give no NaN", {
  fit <- fit_on_unit_interval(polya_tree(0.001, 10))
  for (type in c("density", "cdf", "quantile")) expect_false(anyNA(predict(fit, 1:99 / 100, type)))
})

test_that("rounded values inform only the splits that are coarser than the rounding", {
  fit <- fit_on_unit_interval(
    polya_tree(2, 4), rep(c(1, 3, 5) / 8, c(6, 2, 4)), rounding = 0.25, power = 1
  )
  coarse <- fit_on_unit_interval(
    polya_tree(2, 2), rep(c(1, 3, 5) / 8, c(6, 2, 4)), rounding = 0, power = 1
  )
  x <- c(0.01, 0.13, 0.3, 0.9)
  expect_equal(dpredictive(x, fit), dpredictive(x, coarse))
  expect_equal(log_evidence(fit), log_evidence(coarse))
})

test_that("the adaptive tree's recursion equals a sum over its states", {
  settings <- build_adaptive_tree_settings(2)
  settings$forced_split_depth <- 0
  # Two values in each quarter, so that no cell is a singleton.
  counts <- c(5, 1, 2, 9) / 2
  points <- rep(0:3 / 4, each = 2) + c(0.1, 0.2)
  data <- list(
    lower = points, upper = points, cumulative_weight = c(0, cumsum(rep(counts / 2, each = 2)))
  )
  trees <- cpp_sample_adaptive_trees(data, settings, 0, 0, as.double(1:20000), 2)

  compute_split_evidence <- function(left, right, level) {
    a <- settings$shapes[1:7] + settings$shape_growth * level^3
    c(2^(left + right) * exp(lbeta(a + left, a + right) - lbeta(a, a)), 1)
  }
  compute_tree_evidence <- function(counts) {
    compute_child_evidence <- function(pair) {
      c(settings$transitions[1:7, ] %*% compute_split_evidence(pair[1], pair[2], 2), 1)
    }
    root_evidence <- compute_split_evidence(sum(counts[1:2]), sum(counts[3:4]), 1)
    child_evidence <- compute_child_evidence(counts[1:2]) * compute_child_evidence(counts[3:4])
    sum(settings$transitions[8, ] * root_evidence * child_evidence)
  }
  expect_equal(trees$log_evidences, log(compute_tree_evidence(counts)))
  mean <- vapply(
    1:4,
    function(cell) compute_tree_evidence(counts + (1:4 == cell)) / compute_tree_evidence(counts), 0
  )
  evaluate_densities <- function(draws) {
    cpp_evaluate_piecewise_distribution(draws, 0:3 / 4, 4:1 / 4, "density", 2)
  }
  expect_equal(c(evaluate_densities(trees$mean)), mean)
  expect_means(evaluate_densities(trees$draws), mean)
})

test_that("an adaptive draw has finitely many pieces", {
  offspring <- 2 * get_adaptive_tree_prior()$transitions[1:7, 1:7]
  expect_lt(max(Mod(eigen(offspring)$values)), 0.9)
})

test_that("an unknown name of a centre is not reported as a list", {
  error <- expect_error(polya_tree(centre = "nothing"), "`centre` must be a .*distribution")
  expect_false(grepl("not a list", conditionMessage(error)))
})

test_that("a tree's settings are checked", {
  expect_error(polya_tree(function(k) 3 - k), "`a` must be positive, but its term 3 is 0")
  expect_error(polya_tree(-1, 4), "`a` must be positive")
  expect_error(polya_tree(c(1, 2), 4), "`a` has 2 terms")
  expect_error(polya_tree(function(k) NA), "`a` must return one number")
  for (depth in c(0, 2.5, 53, 1e9)) {
    expect_error(polya_tree(depth = depth), "`depth` must be Inf or")
  }
  expect_error(fit_on_unit_interval(polya_tree(function(k) k)), "has no density")
  expect_error(
    fit_on_unit_interval(polya_tree(centre = function(x) 1)), "`centre` is not vectorised"
  )
  expect_error(bayes_density(1:3, polya_tree(centre = \(x) 2 * dnorm(x))), "integrates to 2")
  expect_error(bayes_density(-1, polya_tree(centre = dexp)), "no density at -1")
})
