for (name in names(get_scenario_fits())) {
  fit <- get_scenario_fits()[[name]]

  test_that(paste("each draw integrates to one, and to its cdf:", name), {
    for (draw in c(1, 400, 1000)) {
      single_draw <- average_fit(fit, draw)
      knots <- qpredictive(c(1e-9, pnorm(seq(-5.5, 5.5, by = 0.25)), 1 - 1e-9), single_draw)
      knots <- sort(c(knots, list_kinks(single_draw)))
      masses <- vapply(seq_along(knots[-1]), function(i) {
        integrate(dpredictive, knots[i], knots[i + 1], fit = single_draw, rel.tol = 1e-7)$value
      }, 0)
      expect_equal(sum(masses), 1, tolerance = 1e-6)
      expect_equal(cumsum(masses), evaluate_fit(fit, knots[-1], "cdf")[draw, ], tolerance = 1e-6)
    }
  })

  test_that(paste("quantiles invert the cdf:", name), {
    p <- c(1e-6, 0.001, ppoints(40), 0.999)
    expect_relative_error(ppredictive(qpredictive(p, fit), fit), p, 1e-6)
    quantiles <- evaluate_fit(fit, p, "quantile")
    for (draw in c(2, 700)) {
      expect_equal(evaluate_fit(fit, quantiles[draw, ], "cdf")[draw, ], p, tolerance = 1e-6)
    }
  })

  test_that(paste("the estimate is the mean of the draws, and the band their quantiles:", name), {
    x <- qpredictive(c(0.05, 0.5, 0.9), fit)
    draws <- density_draws(fit, x)
    prediction <- predict(fit, x, level = 0.8)
    estimate <- dpredictive(x, fit)
    if (!is.null(get_exact_mean(fit$posterior))) {
      expect_means(draws, estimate)
    } else {
      expect_equal(estimate, colMeans(draws))
    }
    expect_equal(prediction$estimate, estimate)
    expect_equal(predict(fit, x, band = "none")$estimate, estimate)
    expect_equal(density_moments(fit, x)$sd, apply(draws, 2, sd), tolerance = 0.1)
    expect_equal(t(prediction[3:4]), apply(draws, 2, quantile, c(0.1, 0.9)), ignore_attr = TRUE)
    expect_equal(predict(fit, x, "survival")$estimate, 1 - ppredictive(x, fit))
    expect_equal(predict(fit, x, "hazard")$estimate, estimate / c(0.95, 0.5, 0.1))
  })

  test_that(paste("every method accepts the fit, and a serialised copy:", name), {
    for (package in c("distributional", "generics", "ggplot2", "posterior")) {
      skip_if_not_installed(package)
    }
    copy <- unserialize(serialize(fit, NULL))
    expect_output(print(summary(copy)), "Power: +0.5.*median")
    expect_identical(predict(copy, 0.5, "cdf"), predict(fit, 0.5, "cdf"))
    expect_equal(nrow(generics::glance(fit)), 1)
    expect_equal(posterior::ndraws(posterior::as_draws(fit)), get_draw_count(fit$posterior))
    expect_equal(dim(simulate(fit, 2, seed = 1, n = 5)), c(5, 2))
    expect_true(all(is.finite(functional_draws(fit, "entropy"))))
    expect_equal(quantile(as_distribution(fit), 0.3), qpredictive(0.3, fit))
    expect_s3_class(ggplot2::autoplot(fit), "ggplot")
  })

  test_that(paste("long vectors agree with direct evaluation:", name), {
    p <- withr::with_seed(1, c(runif(3e4), 0, 1, NA))
    x <- qpredictive(p, fit)
    index <- c(1:500, order(p)[c(2:20, 29982:30001)])
    expect_relative_error(ppredictive(x[index], fit), p[index], 1e-6)
    expect_relative_error(ppredictive(x[index], fit, lower.tail = FALSE), 1 - p[index], 1e-6)
    expect_equal(tail(x, 3), c(get_support(fit$domain), NA))
    for (evaluate in list(dpredictive, ppredictive)) {
      expect_relative_error(evaluate(x, fit)[index], evaluate(x[index], fit), 1e-6)
    }
  })
}

test_that("predictions handle points outside the support, missing points and empty input", {
  fit <- get_scenario_fits()$interval
  x <- c(-Inf, -1, 2, Inf, NA)
  expect_equal(predict(fit, x)$upper, c(0, 0, 0, 0, NA))
  expect_equal(predict(fit, x, "cdf")$lower, c(0, 0, 1, 1, NA))
  expect_equal(ppredictive(x, fit, lower.tail = FALSE), c(1, 1, 0, 0, NA))
  expect_equal(dpredictive(c(-Inf, Inf), get_scenario_fits()$plain), c(0, 0))
  for (type in c("density", "cdf", "quantile", "survival", "hazard")) {
    for (band in c("pointwise", "simultaneous", "none")) {
      expect_equal(dim(predict(fit, numeric(), type, band = band)), c(0, 4))
      expect_true(all(is.na(predict(fit, NA, type, band = band))))
    }
  }
  expect_length(rpredictive(0, fit), 0)
})

test_that("the log density is finite in the extreme tails", {
  fits <- get_scenario_fits()
  expect_true(all(is.finite(dpredictive(c(-1e100, 1e6), fits$plain, log = TRUE))))
  expect_true(all(is.finite(dpredictive(c(-1e300, 1e300), fits$heavy, log = TRUE))))
  expect_true(all(is.finite(dpredictive(c(-1e6, 1e6), fits$skewed, log = TRUE))))
  expect_true(all(is.finite(dpredictive(c(-1e9, 3), fits$upper_bound, log = TRUE))))
})

test_that("predict() does not use the random number generator", {
  fit <- get_scenario_fits()$plain
  withr::local_seed(1)
  initial_seed <- .Random.seed
  expect_identical(predict(fit, level = 0.5)$estimate, predict(fit)$estimate)
  expect_identical(.Random.seed, initial_seed)
})

test_that("random values follow the estimate", {
  fit <- get_scenario_fits()$plain
  expect_gt(ks.test(withr::with_seed(1, rpredictive(5000, fit)), ppredictive, fit)$p.value, 0.01)
})

test_that("a band over many points is built in chunks with the same result", {
  fit <- get_scenario_fits()$plain
  x <- seq(40, 100, length.out = 9000)
  expect_gt(length(build_point_chunks(fit, x)), 1)
  index <- c(1, 5000, 9000)
  expect_equal(predict(fit, x)[index, ], predict(fit, x[index]), ignore_attr = TRUE)
})
