test_that("the probability of a comb is the sum over its levels", {
  x <- c(0.11, 0.1101, 0.52, 0.9)
  level <- 1:2e5
  occupied_count <- 1 + colSums(diff(floor(outer(x, 2 * level^2))) > 0)
  probability <- vapply(
    seq_along(level),
    \(i) {
      index <- seq_len(occupied_count[i])
      prod(pmax(level[i]^2 - index + 1, 0) / (2 * level[i]^2 - index + 1))
    },
    0
  )
  for (power in c(1, 0.5)) {
    comb_evidence <- 2^(4 * power) * 6 / pi^2 *
      (sum(probability / level^2) + trigamma(2e5 + 1) / 16)
    compute_integrand <- function(t) exp(-1 / t + power * (sqrt(2 * t) * sum(qnorm(x)) - 4 * t))
    smooth_evidence <- integrate(compute_integrand, 0, 1, rel.tol = 1e-10)$value /
      integrate(\(t) exp(-1 / t), 0, 1, rel.tol = 1e-10)$value
    fit <- fit_with_seed(x, comb_prior(), power)
    expect_equal(comb_probability(fit), comb_evidence / (comb_evidence + smooth_evidence))
    expect_equal(c(log_evidence(fit)), log((comb_evidence + smooth_evidence) / 2))
  }
})

test_that("the ordinary posterior concentrates on combs, and the tempered one does not", {
  x <- withr::with_seed(1, runif(1000))
  ordinary <- fit_with_seed(x, comb_prior(), 1)
  expect_gt(comb_probability(ordinary), 0.999)
  expect_lt(comb_probability(fit_with_seed(x, comb_prior(), 0.5), log = TRUE), -250)
  expect_true(all(density_draws(ordinary, x[1:20]) == 2))
  expect_output(print(summary(ordinary)), "Combs: +posterior probability 1")
})

test_that("a sampled comb has density 2 on a random half of its cells", {
  evaluate_combs <- function(quantity, x) {
    cpp_evaluate_comb(c(0.013, 0.7), rep(10, 2000), as.double(1:2000), x, quantity, 2)
  }
  midpoints <- ppoints(200, 0.5)
  densities <- evaluate_combs("density", midpoints)
  expect_true(all(densities %in% c(0, 2)) && all(rowMeans(densities) == 1))
  expect_true(all(densities[, c(3, 141)] == 2))
  expect_gt(chisq.test(colSums(densities[, -c(3, 141)]) / 2)$p.value, 0.001)
  expect_equal(evaluate_combs("cdf", 1:200 / 200), t(apply(densities, 1, cumsum)) / 200)
  expect_equal(diag(evaluate_combs("cdf", evaluate_combs("quantile", 0.333)[1:5])), rep(0.333, 5))
  expect_error(bayes_density(c(0, 0.5), comb_prior()), "strictly between 0 and 1")
})
