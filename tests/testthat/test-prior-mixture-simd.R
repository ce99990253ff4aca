build_normal_draw <- function(mean, sd) {
  list(values = c(rep(0, 5), 1, mean, sd), lengths = 8L)
}

for (portable in c(FALSE, TRUE)) {
  variant <- if (portable) "portable" else "SIMD"

  test_that(paste("the", variant, "routines match R's normal, far into both tails"), {
    x <- 3 + 0.2 * seq(-32, 32, length.out = 4001)
    evaluate <- function(quantity, x) {
      cpp_evaluate_mixture(build_normal_draw(3, 0.2), x, quantity, 1, portable)
    }
    expect_relative_error(evaluate("density", x), dnorm(x, 3, 0.2), 2e-12)
    expect_relative_error(evaluate("cdf", x), pnorm(x, 3, 0.2), 2e-12)
    expect_relative_error(evaluate("survival", x), pnorm(x, 3, 0.2, lower.tail = FALSE), 2e-12)
    x <- c(x, -1e3, 1e8)
    expect_equal(c(evaluate("log_density", x)), dnorm(x, 3, 0.2, log = TRUE), tolerance = 1e-13)
  })

  test_that(paste("the", variant, "routines give quantiles to nine digits"), {
    p <- c(1e-200, 1e-12, ppoints(300) / 2)
    draw <- build_normal_draw(30, 0.2)
    quantiles <- cpp_compute_mixture_quantiles(draw, p, TRUE, real_line, 1, portable)
    expect_relative_error(quantiles, qnorm(p, 30, 0.2, lower.tail = FALSE), 1e-9)
  })
}

test_that("the portable and SIMD routines make the same draws from the same seed", {
  samples <- withr::with_seed(1, list(rnorm(60), rgamma(5000, 3), round(rnorm(300), 1)))
  # Rounding differs in the last digit and grows along a chain, so the runs are short.
  control <- sampler_control(draws = 40, warmup = 10, thin = 1)
  for (x in samples) {
    sample_densities <- function(portable) {
      withr::local_options(bayesieve.portable = portable)
      density_draws(suppressWarnings(fit_with_seed(x, control = control)), c(0.5, 1, 2))
    }
    expect_equal(sample_densities(TRUE), sample_densities(FALSE), tolerance = 1e-6)
  }
})

test_that("the portable and SIMD routines reach the same posterior", {
  skip_if_not_installed("posterior")
  x <- withr::with_seed(2, c(rnorm(3e4), rnorm(1e4, 2, 0.5)))
  sample_densities <- function(portable) {
    withr::local_options(bayesieve.portable = portable)
    density_draws(fit_with_seed(x), -2:3)
  }
  expect_same_means(sample_densities(TRUE), sample_densities(FALSE))
})
