test_that("the region of a normal model is Student's prediction interval", {
  fit <- fit_with_seed(precip, nuisance_prior("norm", "mean"))
  n <- length(precip)
  radii <- qt(c(0.75, 0.975), n - 1) * sd(precip) * sqrt(1 + 1 / n)
  expected <- data.frame(
    probability = c(0.5, 0.95), lower = mean(precip) - radii, upper = mean(precip) + radii
  )
  expect_equal(find_hdr(fit, c(0.5, 0.95)), expected, tolerance = 2e-3)
  expect_identical(find_hdr(fit, 10^-(1:6))$probability, 10^-(1:6))
  expect_error(find_hdr(fit, 1), "`probability` must be between 0 and 1")
})

test_that("a bimodal region has two pieces that end at one density", {
  fit <- fit_with_seed(faithful$eruptions)
  region <- find_hdr(fit, 0.8)
  expect_identical(nrow(region), 2L)
  heights <- dpredictive(c(region$lower, region$upper), fit)
  expect_relative_error(heights, mean(heights), 2e-3)
})

test_that("atoms, counts and angles have their own pieces", {
  counts <- fit_with_seed(discoveries, jeffreys_prior("pois"))
  masses <- dpredictive(0:30, counts)
  size <- which(cumsum(sort(masses, TRUE)) >= 0.9)[1]
  expect_equal(unlist(find_hdr(counts, 0.9)[2:3]), range(order(-masses)[1:size] - 1),
    ignore_attr = TRUE
  )
  atom <- fit_with_seed(withr::with_seed(1, c(double(50), rnorm(100, 10))))
  region <- find_hdr(atom, c(0.2, 0.9))
  expect_equal(region$upper - region$lower > 0, c(FALSE, FALSE, TRUE))
  hours <- find_hdr(fit_with_seed(withr::with_seed(1, rnorm(300, 24)), period = 24))
  expect_equal(c(hours$lower, hours$upper), 24 + c(-1.96, 1.96), tolerance = 0.02)
})

test_that("every scenario's region holds its probability", {
  for (fit in get_scenario_fits()) {
    region <- lapply(find_hdr(fit, 0.9)[2:3], as.double)
    estimate <- average_fit(fit)
    before <- region$lower - if (is_integer_domain(fit$domain)) {
      1
    } else {
      1e-9 * abs(region$lower) + 1e-99
    }
    cdf <- evaluate_with_atoms(estimate$posterior, estimate$atoms, c(region$upper, before), "cdf")
    mass <- sum(cdf * rep(c(1, -1), each = length(before)))
    expect_gt(mass, 0.9 - 1e-6)
    if (!is_integer_domain(fit$domain)) expect_lt(mass, 0.9 + 1e-4)
  }
})

test_that("a table's threshold is that of a bivariate normal", {
  x <- withr::with_seed(1, matrix(rnorm(4000), ncol = 2))
  fit <- fit_with_seed(x)
  withr::local_seed(3)
  seed <- .Random.seed
  expect_equal(find_hdr(fit, c(0.5, 0.9))$threshold, c(0.5, 0.1) / (2 * pi), tolerance = 0.06)
  expect_identical(.Random.seed, seed)
})
