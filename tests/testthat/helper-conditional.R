fit_formula <- function(..., control = sampler_control(threads = 1)) {
  # The arguments are forwarded unevaluated, as `weights` and `subset` name columns of the data.
  withr::with_seed(1, bayes_density(..., control = control))
}

# The response is normal, with mean 2 x + (g == "b") and sd exp(x - 1).
sample_regression <- function(n) {
  withr::with_seed(n, {
    data <- data.frame(x = runif(n), g = factor(sample(c("a", "b"), n, replace = TRUE)))
    data$y <- rnorm(n, 2 * data$x + (data$g == "b"), exp(data$x - 1))
    data
  })
}

expect_within_band <- function(band, expected) {
  testthat::expect_true(all(band$lower <= expected & expected <= band$upper))
}

# What a saved fit must give in every later release.
read_conditional_results <- function(fit) {
  rows <- fit$data[1:2, , drop = FALSE]
  list(
    cdf = predict(fit, rows, "cdf", at = c(0.5, 2)), residuals = residuals(fit),
    comparison = compare_groups(fit, "median", newdata = rows),
    draws = density_draws(get_conditional(fit, rows[1, , drop = FALSE]), 1)
  )
}
