test_that("each bin holds exactly the values between its edges", {
  withr::local_seed(4)
  for (x in list(rcauchy(1e5), c(rnorm(5000), rnorm(5000, 1000)), round(rexp(1e5), 3))) {
    bins <- build_test_terms(x)$observed
    sorted <- sort(x)
    counts <- findInterval(bins$upper, sorted) -
      findInterval(bins$lower, sorted, left.open = TRUE)
    expect_equal(bins$weight, counts)
    expect_equal(sum(counts), length(x))
    expect_lt(length(counts), 500)
  }
})

test_that("no bin's edge cuts a rounded value's interval", {
  bins <- build_test_terms(withr::with_seed(5, round(rnorm(1e5), 3)))$observed
  steps <- c(bins$lower, bins$upper) * 1000 + 0.5
  expect_lt(max(abs(steps - round(steps))), 1e-4)
})

test_that("merging close intervals hardly changes the likelihood's shape", {
  withr::local_seed(4)
  x <- rnorm(2e4)
  visit <- rnorm(2e4)
  samples <- list(
    interval_data(ifelse(x < visit, -Inf, visit), ifelse(x < visit, visit, Inf)),
    interval_data(x - rexp(2e4, 3), x + rexp(2e4, 3)),
    interval_data(x - 1e-6, x + 1e-6)
  )
  for (sample in samples) {
    fit_normal <- function(intervals) {
      compute_loss <- function(theta) {
        cdf <- function(q) pnorm(q, theta[1], theta[2])
        -sum(intervals$weight * log(cdf(intervals$upper) - cdf(intervals$lower)))
      }
      nlminb(c(0, 1), compute_loss, lower = c(-0.2, 0.8), upper = c(0.2, 1.2))$par
    }
    merged <- build_test_terms(sample)$observed
    expect_lt(length(merged$weight), 0.6 * 2e4)
    expect_equal(sum(merged$weight), 2e4)
    unmerged <- build_test_terms(sample, max_bin_fraction = 0)$observed
    # The tolerance is a fifth of the standard errors.
    expect_lt(max(abs(fit_normal(merged) - fit_normal(unmerged))), 0.001)
  }
})

test_that("many overlapping intervals give few terms, which favour no periodic density", {
  withr::local_seed(1)
  x <- rnorm(1e5)
  for (width in list(0.1, 1e-3 * 100^runif(1e5), rexp(1e5, 2))) {
    lower <- x - width * runif(1e5)
    sample <- interval_data(lower, lower + width)
    merged <- build_test_terms(sample)$observed
    expect_lt(length(merged$weight), 1.5e4)
    # Turnbull's gradient: the derivative towards a point mass. It is one, up to sampling error.
    compute_gradient <- function(intervals) {
      ratios <- intervals$weight / (pnorm(intervals$upper) - pnorm(intervals$lower)) / 1e5
      vapply(seq(-1, 1, 0.007), \(x) sum(ratios[intervals$lower < x & x <= intervals$upper]), 0)
    }
    expect_equal(mean(compute_gradient(merged)), 1, tolerance = 0.01)
    expect_lt(sd(compute_gradient(merged)), 1.2 * sd(compute_gradient(c(sample, weight = 1))))
  }
})

test_that("one-sided intervals share the edges of two-sided ones, and keep the estimate", {
  withr::local_seed(1)
  times <- rweibull(2e4, 1.5, 2)
  sample <- interval_data(pmax(times - rexp(2e4, 2), 0), times + rexp(2e4, 2))
  observations <- build_test_observations(sample, support = c(0, Inf))
  merged <- build_likelihood_terms(observations)$observed
  is_one_sided <- merged$lower == 0
  expect_gt(mean(merged$upper[is_one_sided] %in% unlist(merged[!is_one_sided, 1:2])), 0.95)
  find_mode <- function(terms) {
    optim(c(1.5, 2), hessian = TRUE, control = list(reltol = 1e-12), function(theta) {
      cdf <- lapply(terms[c("lower", "upper")], pweibull, theta[1], theta[2])
      -sum(terms$weight * log(cdf$upper - cdf$lower))
    })
  }
  exact <- find_mode(observations$intervals)
  expect_lt(max(abs(find_mode(merged)$par - exact$par) / sqrt(diag(solve(exact$hessian)))), 0.3)
})

test_that("the truncation table has the limits and the total weight of the observed terms", {
  x <- interval_data(c(1, 2, 3, 0, 0), c(1, 2, Inf, 9, 0))
  observations <- build_test_observations(
    x, c(2, 1.5, 3, 10, 20), "frequency",
    support = c(-1, 8), truncation = c(0, Inf), rounding = 0, atoms = 0
  )
  terms <- build_likelihood_terms(observations)
  # The atom is fitted separately, and the interval that covers the limits has likelihood one.
  expect_equal(
    as.list(terms$observed), list(lower = 1:3, upper = c(1, 2, 8), weight = c(2, 1.5, 3))
  )
  expect_equal(as.list(terms$truncation), list(lower = 0, upper = 8, weight = 6.5))
  expect_equal(combine_terms(terms$observed, terms$truncation)$coefficient, c(2, 1.5, 3, -6.5))
})

test_that("the truncation table is empty unless the limits restrict the support", {
  for (truncation in list(NULL, half_line, c(-5, Inf))) {
    observations <- build_test_observations(precip, support = half_line, truncation = truncation)
    expect_equal(nrow(build_likelihood_terms(observations)$truncation), 0)
  }
})
