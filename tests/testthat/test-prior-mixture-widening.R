test_that("the widening prior recovers a normal, and merges modes that overlap", {
  prior <- dirichlet_mixture("location", widening = TRUE)
  scores <- qnorm(ppoints(1000))
  expect_lt(hellinger_distance(fit_with_seed(scores, prior), dnorm), 0.02)
  merged <- fit_with_seed(c(scores - 2, scores + 2), prior)
  expect_lt(hellinger_distance(merged, \(x) dnorm(x, 0, sqrt(5))), 0.03)
  expect_equal(
    hellinger_distance(merged, \(x) (dnorm(x, -2) + dnorm(x, 2)) / 2), 0.3105, tolerance = 0.03
  )
  expect_equal(coef(merged)[["bandwidth"]], sqrt(10), tolerance = 0.03)
  estimate_mode_count <- function(a) {
    median(functional_draws(fit_with_seed(c(scores - a, scores + a), prior), "modes"))
  }
  expect_equal(c(estimate_mode_count(3), estimate_mode_count(5)), 1:2)
  for (seed in 2:4) {
    separate <- withr::with_seed(seed, bayes_density(c(scores - 5, scores + 5), prior))
    expect_lt(coef(separate)[["bandwidth"]], 2)
  }
  expect_error(log_evidence(merged), "has no evidence")
  expect_error(dirichlet_mixture(widening = TRUE), "needs `type")
})
