# Every prior, power, support and kind of data gives a proper distribution or a clear error.

sample_case <- function() {
  support <- list(real_line, half_line, c(0, 1))[[sample.int(3, 1)]]
  row_count <- sample(c(2, 7, 60, 3000), 1)
  x <- if (support[2] == 1) {
    rbeta(row_count, rexp(1, 0.4) + 0.4, rexp(1, 0.4) + 0.4)
  } else {
    rgamma(row_count, rexp(1, 0.3) + 0.4) * 10^runif(1, -2, 2)
  }
  case <- list(x = x, support = support, power = sample(c(0.1, 0.5, 1), 1))
  step <- sd(x) / 3
  variants <- list(
    plain = list(), rounded = list(x = clamp_values(step * (floor(x / step) + 0.5), support)),
    weighted = list(weights = rexp(row_count, 0.5) + 0.6),
    censored = list(x = interval_data(x, ifelse(runif(row_count) < 0.3, support[2], x))),
    truncated = list(truncation = c(min(x) * 0.9, support[2])),
    atom = list(x = c(x, rep(x[1], 30)))
  )
  modifyList(case, variants[[sample.int(length(variants), 1)]])
}

list_priors <- function(support) {
  family <- if (support[2] == 1) "beta" else if (support[1] == 0) "gamma" else "logis"
  shapes <- parameter_space("beta", shape1 = c(0.3, 9), shape2 = c(0.3, 9))
  c(
    list_default_priors(),
    list(
      mixture = dirichlet_mixture(), dyadic = polya_tree(function(k) k^2, 7),
      cosines = exponential_series(function(j) j^-2, "cosine"), jeffreys = jeffreys_prior(family)
    ),
    if (support[2] == 1) {
      list(net = hierarchical_prior(shapes), smooth = sieve_prior(smooth_space(1, 1, c(3, 10))))
    }
  )
}

expect_distribution <- function(fit) {
  p <- c(0.001, ppoints(30), 0.999)
  support <- get_support(fit$domain)
  continuous <- drop_atoms(fit)
  x <- qpredictive(p, continuous)
  testthat::expect_false(is.unsorted(x))
  # At a pole the cdf may pass `p` between two neighbouring doubles.
  step <- 2 * .Machine$double.eps * abs(x) + .Machine$double.xmin
  cdf_values <- pmin(pmax(p, ppredictive(x - step, continuous)), ppredictive(x + step, continuous))
  testthat::expect_equal(cdf_values, p, tolerance = 1e-5)
  testthat::expect_equal(ppredictive(support + c(-1, 0), fit), 0:1)
  # The density integrates to 0.8 between the outer deciles, by the midpoint rule on quantiles.
  edges <- qpredictive(seq(0.1, 0.9, length.out = 801), continuous)
  # A histogram may have thousands of bins, which the quantiles alone do not resolve.
  if (inherits(fit$prior, "bayesieve_random_histogram")) {
    edges <- sort(c(edges, seq(edges[1], edges[801], length.out = 1e5)))
  }
  density <- dpredictive((edges[-1] + edges[-length(edges)]) / 2, continuous)
  testthat::expect_equal(sum(density * diff(edges)), 0.8, tolerance = 0.01)
  draws <- density_draws(fit, x)
  testthat::expect_true(all(draws >= 0))
  on_bound <- x - step <= support[1] | x + step >= support[2]
  testthat::expect_true(all(is.finite(draws[, !on_bound])))
  testthat::expect_gte(min(diff(t(evaluate_fit(fit, x, "cdf")))), -1e-12)
}

expected_errors <- c(
  censoring = "cannot fit censored or grouped data", truncation = "cannot fit truncated data"
)

is_exact_row <- function(case) {
  if (is.data.frame(case$x)) case$x$lower == case$x$upper else rep(TRUE, length(case$x))
}

list_case_requirements <- function(case) {
  c(if (!all(is_exact_row(case))) "censoring", if (!is.null(case$truncation)) "truncation")
}

# Jeffreys' prior is improper. The posterior's tails may not decay either if the sample is
# truncated, has two distinct values or fewer, or has a tempered exact weight below one.
may_have_improper_posterior <- function(case, prior_name) {
  exact_weight <- sum((case$weights %||% 1) * is_exact_row(case))
  prior_name == "jeffreys" &&
    (!is.null(case$truncation) || NROW(unique(case$x)) <= 2 || case$power * exact_weight < 1)
}

# Seeds 47, 87, 137 and 207 put much of the predictive mass within 1e-100 of a bound.
# Seeds 151 and 263 give fractional weights to two distinct values, which are not ties.
for (seed in if (should_run_long_tests()) 1:400 else c(1:36, 47, 87, 137, 207, 151, 263)) {
  test_that(paste("a random case is fitted, unless the prior lacks a capability:", seed), {
    withr::local_seed(seed)
    case <- sample_case()
    priors <- list_priors(case$support)
    prior_name <- names(priors)[1 + seed %% length(priors)]
    prior <- priors[[prior_name]]
    fit_case <- function() do.call(bayes_density, c(case, list(prior = prior)))
    unsupported <- setdiff(list_case_requirements(case), prior$capabilities)
    if (length(unsupported) > 0) {
      expect_error(fit_case(), expected_errors[[unsupported[1]]], class = "bayesieve_error")
    } else if (may_have_improper_posterior(case, prior_name)) {
      fit <- tryCatch(fit_case(), bayesieve_error = conditionMessage)
      if (is.character(fit)) expect_match(fit, "is improper") else expect_distribution(fit)
    } else if (is.data.frame(case$x) && sum(case$x$upper < Inf) < 2) {
      expect_error(fit_case(), "fewer than two distinct events")
    } else {
      expect_distribution(fit_case())
    }
  })
}
