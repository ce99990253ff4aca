infer_test_domain <- function(x, prior = dirichlet_mixture(), ...) {
  arguments <- list(x = x, prior = prior, na.rm = FALSE, ...)
  frame <- build_frame_from_arguments(arguments, NULL)
  infer_domain(frame, aggregate_frame(frame, 1), arguments)
}

expect_support <- function(x, expected, ...) {
  domain <- new_domain("continuous", expected[1], expected[2])
  testthat::expect_identical(infer_test_domain(x, ...), domain)
}

expect_counts <- function(x, expected, ...) {
  domain <- new_domain("integer", expected[1], expected[2])
  testthat::expect_identical(infer_test_domain(x, ...), domain)
}

whole_line <- c(-Inf, Inf)
half_line <- c(0, Inf)

test_that("a natural bound is inferred where the data approach it", {
  for (n in c(100, 1e4)) {
    p <- ppoints(n)
    expect_support(qexp(p, 0.01), half_line)
    expect_support(qlnorm(p), half_line)
    expect_support(-qexp(p), c(-Inf, 0))
    expect_support(p, 0:1)
    expect_support(qbeta(p, 2, 5), 0:1)
    expect_support(qbeta(p, 5, 2), 0:1)
    expect_support(100 * qbeta(p, 5, 2), c(0, 100))
    expect_support(qnorm(p), whole_line)
    expect_support(qnorm(p, 50, 5), whole_line)
    expect_support(qnorm(p, 0.6, 0.03), whole_line)
  }
})

test_that("measurements that are below 1 or 100 by chance get no upper bound", {
  for (n in c(10, 30, 300)) {
    x <- qexp(ppoints(n))
    expect_support(0.9 * x / max(x), half_line)
    expect_support(90 * x / max(x), half_line)
  }
  expect_support(faithful$waiting, whole_line)
  expect_identical(infer_test_domain(rep(18:89, 10))$upper, Inf)
  expect_identical(infer_test_domain(rep(25:34, 500))$upper, Inf)
})

test_that("the bound at zero does not depend on the scale", {
  set.seed(1)
  x <- rgamma(100, 2)
  fits <- lapply(c(1, 1e-10), \(scale) withr::with_seed(1, bayes_density(scale * x)))
  expect_equal(get_support(fits[[2]]$domain), half_line)
  expect_equal(ppredictive(1e-10 * 1:4, fits[[2]]), ppredictive(1:4, fits[[1]]), tolerance = 1e-3)
})

test_that("weights move the quantiles, and a negligible row excludes a bound that it passes", {
  x <- seq(0.05, 20, by = 0.1)
  expect_support(x, half_line, weights = dexp(x))
  expect_support(x, whole_line, weights = dnorm(x, 10))
  x <- ppoints(100)
  weights <- c(rep(1, 100), 1e-9)
  expect_support(c(x, -1), whole_line, weights = weights)
  expect_support(c(x, 2), half_line, weights = weights)
  expect_support(c(x, -1), 0:1, weights = c(rep(1, 100), 0))
  expect_support(c(rep(0:3, 25), 0.5), half_line, weights = weights)
})

test_that("a value within floating-point error of a bound is on it", {
  x <- c(0.3 - 0.1 - 0.2, ppoints(50), 1 + 2e-16)
  fit <- bayes_density(x)
  expect_equal(get_support(fit$domain), 0:1)
  expect_equal(range(restore_observations(fit)$points$value), 0:1, tolerance = 0)
  expect_support(c(-1e-9, ppoints(50)), whole_line)
})

test_that("zero-inflated, rounded and censored data have the bounds of their values", {
  p <- ppoints(200)
  expect_support(c(rep(0, 800), qgamma(p, 2)), half_line)
  expect_support(c(rep(0, 800), p), 0:1)
  expect_support(round(qbeta(p, 2, 2), 1), 0:1)
  expect_support(interval_data(c(0, 10, 20, 50), c(10, 20, 50, Inf)), half_line)
  expect_support(interval_data(c(-5, 10, 20, 50), c(10, 20, 50, Inf)), whole_line)
  x <- qlnorm(p)
  expect_support(interval_data(ifelse(x < 1, -Inf, x), pmax(x, 1)), half_line)
  expect_support(interval_data(c(-Inf, 160, 170), c(160, 170, Inf)), whole_line)
  expect_support(interval_data(c(-Inf, x), c(0, x)), whole_line)
})

test_that("a bound that truncation hides is not inferred", {
  p <- ppoints(200)
  expect_support(qexp(p), whole_line, truncation = half_line)
  expect_support(p, half_line, truncation = c(-Inf, 1))
})

test_that("arguments, dates and priors with a given location prevent inference", {
  x <- qexp(ppoints(100))
  expect_support(x, whole_line, support = whole_line)
  expect_support(.Date(x), whole_line)
  expect_support(.difftime(x, "days"), half_line)
  expect_support(rep(0.5, 10), whole_line)
  for (prior in list(polya_tree(), random_histogram(), exponential_series(), logistic_gaussian())) {
    expect_support(x, half_line, prior)
  }
  priors <- list(
    dirichlet_mixture(bandwidth = 1), dirichlet_mixture("location", widening = TRUE),
    polya_tree(centre = "norm"), polya_tree(a = \(level) level^2), jeffreys_prior("norm"),
    logistic_gaussian(mean = \(x) -x^2)
  )
  for (prior in priors) {
    expect_support(x, whole_line, prior)
    expect_support(discoveries, whole_line, prior)
  }
})

test_that("survival times have no mass below zero", {
  skip_if_not_installed("survival")
  set.seed(1)
  times <- rlnorm(300)
  left_censored <- survival::Surv(pmax(times, 0.8), times > 0.8, type = "left")
  expect_equal(ppredictive(0, bayes_density(left_censored)), 0)
  lung <- with(survival::lung, survival::Surv(time, status))
  expect_equal(ppredictive(0, bayes_density(lung)), 0)
  expect_support(survival::Surv(1000 + times), half_line)
  expect_support(survival::Surv(ppoints(100)), half_line)
  expect_support(survival::Surv(rep(0:3, 25)), half_line)
  expect_support(survival::Surv(times - 1), whole_line)
  expect_support(lung, half_line, dirichlet_mixture(bandwidth = 50))
  expect_support(lung, whole_line, jeffreys_prior("norm"))
})

test_that("proportions have no mass outside the unit interval", {
  for (sample_values in list(\() rbeta(100, 0.5, 0.5), \() runif(200))) {
    set.seed(1)
    expect_equal(ppredictive(0:1, bayes_density(sample_values())), 0:1)
  }
})

test_that("a tree finds the sd of a gamma distribution with a pole at zero", {
  set.seed(1)
  fit <- bayes_density(rgamma(200, 0.5), polya_tree())
  expect_equal(median(functional_draws(fit, "sd")), sqrt(0.5), tolerance = 0.2)
})

test_that("a bound in the tail of a normal only truncates the fit", {
  x <- qnorm(ppoints(300), 3)
  at <- c(0.5, 1:5)
  for (prior in list(dirichlet_mixture(), polya_tree(), exponential_series())) {
    set.seed(1)
    fit <- bayes_density(x, prior, support = half_line)
    expect_equal(ppredictive(c(0, 1e3), fit), 0:1)
    expect_equal(integrate(dpredictive, 0, 12, fit, rel.tol = 1e-3)$value, 1, tolerance = 2e-3)
    expect_lt(max(abs(ppredictive(at, fit) - pnorm(at, 3))), 0.015)
    expect_lt(dpredictive(1e-6, fit), 0.02)
  }
})

test_that("whole numbers that crowd at zero or one are counts", {
  set.seed(1)
  expect_counts(discoveries, half_line)
  expect_counts(discoveries, half_line, support = half_line)
  expect_counts(rbinom(200, 1, 0.3), 0:1)
  expect_counts(rpois(200, 3), half_line)
  expect_counts(qpois(ppoints(60), 5), half_line)
  expect_counts(c(rep(0, 50), rpois(150, 9)), half_line)
  expect_counts(0:5, half_line, weights = c(50, 40, 20, 10, 5, 1))
  positive_counts <- rgeom(200, 0.4) + 1
  expect_counts(positive_counts, c(1, Inf))
  expect_counts(positive_counts, half_line, truncation = c(1, Inf))
  skip_if_not_installed("MASS")
  expect_counts(MASS::quine$Days, half_line)
})

test_that("an integer domain gets the least count as its bound only where the data crowd there", {
  prior <- dirichlet_mixture()
  prior$domain <- new_domain("integer")
  expect_counts(rep(3:8, 20), c(3, Inf), prior, discrete = TRUE)
  expect_counts(qpois(ppoints(100), 20), half_line, prior, discrete = TRUE)
  expect_counts(rep(-3:3, 20), whole_line, prior, discrete = TRUE)
})

test_that("rounded measurements are not counts", {
  set.seed(1)
  samples <- list(
    faithful$waiting, sample(0:90, 1000, TRUE), ceiling(rexp(200, 0.05)), c(0, 1, 2, 7),
    c(rep(0, 100), round(rlnorm(100, 7))), 5 * rpois(100, 1), .difftime(c(discoveries), "days"),
    rep(c(0:6 * 2, 13), 60)
  )
  for (x in samples) expect_false(is_integer_domain(infer_test_domain(x)))
  expect_support(discoveries, half_line, discrete = FALSE)
  expect_support(discoveries, half_line, rounding = 1)
  expect_support(discoveries, half_line, atoms = 0)
  expect_support(discoveries, c(-0.5, Inf), support = c(-0.5, Inf))
})

test_that("print() states what was inferred, and how to override it", {
  fit <- bayes_density(rivers)
  expect_output(print(fit), "0 to Inf, inferred from the data (`support = c(-Inf,", fixed = TRUE)
  expect_identical(describe_domain(update(fit, support = half_line)), c(Support = "0 to Inf"))
  expect_null(describe_domain(update(fit, support = whole_line)))
  fit$domain <- infer_test_domain(discoveries)
  expect_match(describe_domain(fit)[["Values"]], "counts (`discrete = FALSE`", fixed = TRUE)
  fit <- bayes_density(discoveries, jeffreys_prior("pois"))
  expect_identical(describe_domain(fit), c(Support = "0 to Inf"))
})
