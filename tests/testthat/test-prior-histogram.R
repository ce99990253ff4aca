compute_log_beta <- function(shapes) sum(lgamma(shapes)) - lgamma(sum(shapes))

compute_histogram_posterior <- function(bins, concentration, points, power = 0.5) {
  counts <- power * tabulate(floor(unit_data * bins) + 1, bins)
  list(
    evidence = exp(
      compute_log_beta(concentration + counts) - compute_log_beta(rep(concentration, bins))
    ) *
      bins^sum(counts),
    mean = bins * prop.table(concentration + counts)[floor(points * bins) + 1]
  )
}

test_that("a given number of bins has Dirichlet weights", {
  points <- c(0.05, 0.45, 0.85)
  fit <- fit_on_unit_interval(random_histogram(3, concentration = 0.4), draws = 4000)
  expected <- compute_histogram_posterior(3, 0.4, points)
  expect_equal(dpredictive(points, fit), expected$mean)
  expect_equal(c(log_evidence(fit)), log(expected$evidence))
  expect_gt(ks.test(density_draws(fit, 0.05) / 3, pbeta, 1.4, 2.8)$p.value, 0.001)
})

test_that("the number of bins and the concentration are marginalised", {
  points <- c(0.05, 0.45, 0.85)
  fit <- fit_on_unit_interval(random_histogram(1:7, function(bins) bins^-2), power = 1, draws = 2e4)
  cases <- expand.grid(bins = 1:7, concentration = 4^(-5:2))
  posteriors <- Map(compute_histogram_posterior, cases$bins, cases$concentration, list(points), 1)
  joint <- prop.table(cases$bins^-2) * vapply(posteriors, `[[`, 0, "evidence")
  mean <- drop(vapply(posteriors, `[[`, points, "mean") %*% prop.table(joint))
  expect_equal(c(log_evidence(fit)), log(sum(joint)))
  expect_equal(dpredictive(points, fit), mean)
  expect_means(density_draws(fit, points), mean)
  summary <- summary(fit)
  expect_equal(summary$bins$probability, c(rowsum(prop.table(joint), cases$bins)))
  expect_output(print(summary), "most probable numbers of bins")
})

test_that("the density is constant within bins on an unbounded support", {
  fit <- fit_with_seed(precip, random_histogram(4))
  expect_length(unique(signif(dpredictive(seq(7, 67, length.out = 200), fit), 8)), 4)
})

test_that("overlapping rounding intervals distribute their weights over the bins", {
  fit <- fit_on_unit_interval(
    random_histogram(4, concentration = 1), c(0.25, 0.375), rounding = 0.5, power = 1
  )
  expect_equal(dpredictive(1:4 / 4 - 0.1, fit), 4 * (1 + c(0.75, 1, 0.25, 0)) / 6)
})

test_that("a histogram's settings are checked", {
  for (bins in list(0, 2.5, 1e9, "a")) expect_error(random_histogram(bins), "`bins` must be whole")
  expect_error(random_histogram(bins_prior = function(bins) -1), "`bins_prior` must be positive")
  expect_error(random_histogram(concentration = 0), "`concentration` must be")
})

test_that("the centre's cover of the gaps does not dominate the moments", {
  fit <- fit_with_seed(quakes$depth, random_histogram())
  sds <- suppressWarnings(functional_draws(fit, "sd"), classes = "bayesieve_undefined")
  expect_equal(median(sds), sd(quakes$depth), tolerance = 0.2)
})
