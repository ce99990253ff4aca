skip_if_not_installed("survival")

unit_centre <- new_uniform_centre(new_domain(lower = 0, upper = 1))
test_points <- c(0.1, 0.3, 0.55, 0.8)

# Points, and left, right and interval censoring, with endpoints inside cells.
mixed_terms <- list(
  observed = new_intervals(
    c(0.2, 0.33, 0.5, 0, 0.15, 0.42, 0.7, 0.61), c(0.2, 0.33, 0.5, 0.3, 0.65, 1, 1, 0.64),
    c(1, 3, 1, 2, 3, 1, 3, 1)
  ),
  truncation = new_intervals(c(0.12, 0.4, 0.05), c(1, 1, 0.9), c(3, 2, 3))
)
# These are heavy enough for the Hamiltonian move.
grouped_terms <- list(
  observed = new_intervals(c(0, 0.3, 0.58), c(0.3, 0.58, 1), c(12, 22, 10)),
  truncation = new_intervals()
)

# The importance sampling estimate of the posterior mean of `statistics`, with its standard errors.
# `cdf` and `density` evaluate draws from the prior at one point.
weigh_prior_draws <- function(prior, terms, power, statistics) {
  rows <- rbind(terms$observed, terms$truncation)
  rows$weight <- c(terms$observed$weight, -terms$truncation$weight)
  log_weights <- Reduce(`+`, Map(function(lower, upper, weight) {
    likelihood <- if (lower == upper) prior$density(lower) else prior$cdf(upper) - prior$cdf(lower)
    power * weight * log(likelihood)
  }, rows$lower, rows$upper, rows$weight))
  weights <- prop.table(exp(replace(log_weights, !is.finite(log_weights), -Inf)))
  means <- colSums(weights * statistics)
  list(mean = means, se = sqrt(colSums(weights^2 * sweep(statistics, 2, means)^2)))
}

# Draws of step densities. Each argument has a row for each draw and a column for each cell.
new_step_prior <- function(masses, lower, upper) {
  list(
    cdf = \(x) rowSums(masses * pmin(pmax((x - lower) / (upper - lower), 0), 1), na.rm = TRUE),
    density = \(x) rowSums(masses / (upper - lower) * (x >= lower & x < upper), na.rm = TRUE)
  )
}

compute_cdf_moments <- function(cdf) cbind(cdf, cdf^2)

# The draws' `labels`, numbers of `pieces` and `cdf_moments`. `...` describes the prior.
sample_case <- function(case, create_chains, ..., draw_count = 8000) {
  data <- build_chain_data(unit_centre, case$terms, case$power)
  control <- sampler_control(draws = draw_count, threads = 1)
  chains <- specify_chains(create_chains, data, ..., control = control)
  run <- run_partition_chains(chains, control, 500, 10)
  cdf <- cpp_evaluate_piecewise_distribution(run$draws, test_points, 1 - test_points, "cdf", 1)
  list(
    labels = run$labels, pieces = lengths(run$draws$log_densities),
    cdf_moments = compute_cdf_moments(cdf)
  )
}

term_cases <- list(
  list(terms = mixed_terms, power = 0.5), list(terms = mixed_terms, power = 1),
  list(terms = grouped_terms, power = 0.5)
)

test_that("a tree of depth 3 matches importance sampling from its prior", {
  withr::local_seed(1)
  shapes <- c(1, 0.7, 2)
  masses <- matrix(1, 5e4)
  for (shape in shapes) {
    left <- masses * rbeta(length(masses), shape, shape)
    masses <- cbind(left, masses - left)[, order(rep(seq_len(ncol(left)), 2))]
  }
  prior <- new_step_prior(masses, (col(masses) - 1) / 8, col(masses) / 8)
  statistics <- compute_cdf_moments(sapply(test_points, prior$cdf))
  for (case in term_cases) {
    expected <- weigh_prior_draws(prior, case$terms, case$power, statistics)
    run <- sample_case(case, cpp_create_dyadic_tree_chains, shapes)
    expect_means(run$cdf_moments, expected$mean, expected$se)
  }
})

test_that("a histogram and its number of bins match importance sampling from its prior", {
  withr::local_seed(1)
  choices <- c(2, 3, 5, 9)
  bins <- sample(choices, 5e4, TRUE, 1 / choices)
  concentrations <- sample(4^(-1:2), 5e4, TRUE)
  gammas <- matrix(rgamma(9 * 5e4, concentrations), 5e4)
  gammas <- gammas * (col(gammas) <= bins)
  prior <- new_step_prior(gammas / rowSums(gammas), (col(gammas) - 1) / bins, col(gammas) / bins)
  indicate_models <- \(bins, concentrations) cbind(outer(bins, choices, `==`), concentrations > 1)
  statistics <- cbind(
    compute_cdf_moments(sapply(test_points, prior$cdf)), indicate_models(bins, concentrations)
  )
  priors <- prop.table(rep(1 / choices, each = 4))
  for (case in term_cases) {
    run <- sample_case(
      case, cpp_create_histogram_chains, choices, 4^(-1:2), priors,
      thread_count = 1
    )
    models <- get_histogram_parameters(
      run$labels + 1, list(bins = choices, concentrations = 4^(-1:2))
    )
    expected <- weigh_prior_draws(prior, case$terms, case$power, statistics)
    expect_means(
      cbind(run$cdf_moments, indicate_models(models[, 1], models[, 2])), expected$mean, expected$se
    )
  }
})

test_that("an adaptive tree matches importance sampling from its closed-form prior", {
  withr::local_seed(1)
  # The second has tail cells, and a hidden region.
  priors <- list(
    build_adaptive_tree_settings(5), build_adaptive_tree_settings(5, unit_centre, 20, c(0, 0.3))
  )
  no_data <- distribute_bin_weights(unit_centre, new_intervals(), 1)
  for (index in 1:2) {
    settings <- priors[[index]]
    case <- term_cases[[c(3, 1)[index]]]
    # The sampler averages the posteriors of its shifts with equal weights.
    estimates <- lapply(generate_golden_sequence(16), function(shift) {
      draws <- cpp_sample_adaptive_trees(no_data, settings, shift, 1, sample_seeds(2000), 1)$draws
      x <- sort(unique(c(test_points, unlist(lapply(case$terms, `[`, 1:2)))))
      prior <- lapply(c(cdf = "cdf", density = "density"), function(quantity) {
        values <- cpp_evaluate_piecewise_distribution(draws, x, 1 - x, quantity, 1)
        function(point) values[, match(point, x)]
      })
      statistics <- cbind(
        compute_cdf_moments(prior$cdf(test_points)), lengths(draws$log_densities) > 8 * index
      )
      weigh_prior_draws(prior, case$terms, case$power, statistics)
    })
    # Interleaved shifts hide a chain's autocorrelation, so the error comes from independent runs.
    means <- replicate(12, {
      run <- sample_case(
        case, cpp_create_adaptive_tree_chains, settings, generate_golden_sequence(16),
        draw_count = 1000
      )
      colMeans(cbind(run$cdf_moments, run$pieces > 8 * index))
    })
    variances <- apply(means, 1, var) / 12 + rowSums(sapply(estimates, `[[`, "se")^2) / 16^2
    errors <- rowMeans(means) - rowMeans(sapply(estimates, `[[`, "mean"))
    expect_lt(max(abs(errors) / sqrt(variances)), 4)
  }
})

test_that("censoring on a cell's edge gives the conjugate posterior of a deep tree", {
  x <- c(0.1, 0.1003, 0.3, 0.31)
  prior <- polya_tree(\(k) rep(0.5, length(k)), 12)
  censored <- fit_with_seed(
    interval_data(c(x, 0.5), c(x, 1)), prior, 1, 0:1,
    control = sampler_control(draws = 2000, thin = 1)
  )
  # In the left half, a value in the right half has the same effect as the interval.
  exact <- fit_with_seed(c(x, 0.9), prior, 1, 0:1)
  points <- c(0.1002, 0.1004, 0.305, 0.45)
  expect_means(evaluate_fit(censored, points, "cdf"), ppredictive(points, exact))
  expect_means(density_draws(censored, points[1:2]), dpredictive(points[1:2], exact))
  expect_equal(dpredictive(points[1:2], censored), dpredictive(points[1:2], exact), tolerance = 0.1)
  cdf <- evaluate_fit(censored, points, "cdf")
  expect_equal(evaluate_fit(censored, points, "survival"), 1 - cdf)
  draw <- select_draws(censored$posterior, 7)
  expect_equal(evaluate_posterior(draw, cdf[7, ], "quantile")[1, ], points, tolerance = 1e-6)
})

partition_priors <- list(
  `adaptive tree` = polya_tree(), `fixed tree` = polya_tree(\(k) k^2),
  histogram = random_histogram()
)
survival_data <- list(
  lung = survival::lung, veteran = survival::veteran, colon = subset(survival::colon, etype == 1)
)

for (name in names(partition_priors)) {
  prior <- partition_priors[[name]]

  test_that(paste("the survival curve and its band agree with survfit():", name), {
    for (data in survival_data) {
      times <- survival::Surv(data$time, data$status)
      at <- quantile(data$time, c(0.2, 0.4, 0.6, 0.8), names = FALSE)
      expected <- summary(survival::survfit(times ~ 1), times = at)
      band <- predict(fit_with_seed(times, prior, 1, c(0, Inf)), at, "survival")
      expect_lt(max(abs(band$estimate - expected$surv) / expected$std.err), 2)
      # Inside a histogram's first bin the curve is linear, and its band narrower.
      widths <- (band$upper - band$lower)[3:4]
      expect_relative_error(widths, 3.92 * expected$std.err[3:4], 0.25)
    }
  })

  test_that(paste("grouped counts have the band of a binomial proportion:", name), {
    grouped <- interval_data(c(0, 10, 20, 30, 50, 100), c(10, 20, 30, 50, 100, Inf))
    counts <- c(50, 200, 300, 250, 150, 50)
    fit <- expect_no_warning(fit_with_seed(grouped, prior, 1, c(0, Inf), weights = counts))
    band <- predict(fit, grouped$lower[-1], "cdf")
    expected <- cumsum(counts)[1:5] / 1000
    errors <- sqrt(expected * (1 - expected) / 1000)
    expect_lt(max(abs(band$estimate - expected) / errors), 1.5)
    expect_relative_error(band$upper - band$lower, 3.92 * errors, 0.25)
  })

  test_that(paste("the observed range is resolved when most rows are censored:", name), {
    x <- qexp(ppoints(2000))
    data <- interval_data(pmin(x, 0.1), ifelse(x > 0.1, Inf, x))
    control <- sampler_control(draws = 200, threads = 1)
    fit <- suppressWarnings(fit_with_seed(data, prior, support = c(0, Inf), control = control))
    expected <- c(0.03, 0.06, 0.09)
    errors <- sqrt(expected * (1 - expected) / (fit$power * length(x)))
    expect_lt(max(abs(ppredictive(qexp(expected), fit) - expected) / errors), 1)
  })

  test_that(paste("every method works on a censored and truncated fit:", name), {
    x <- qweibull(ppoints(40), 1.5)[-(1:6)]
    data <- interval_data(pmin(x, 1.2), ifelse(x > 1.2, Inf, x))
    fit_on_threads <- function(threads) {
      control <- sampler_control(draws = 400, threads = threads)
      fit_with_seed(data, prior, support = c(0, Inf), truncation = c(0.3, Inf), control = control)
    }
    fit <- fit_on_threads(2)
    expect_identical(density_draws(fit_on_threads(1), 1:2), density_draws(fit, 1:2))
    expect_output(print(summary(fit)), "median")
    expect_equal(ppredictive(qpredictive(c(0.2, 0.9), fit), fit), c(0.2, 0.9), tolerance = 1e-6)
    expect_equal(density_moments(fit, 0.7)$sd, sd(density_draws(fit, 0.7)))
    expect_identical(draw_prior(fit)$posterior$sampling$type, "independent")
    expect_error(log_evidence(fit), "no evidence for censored, grouped or truncated data")
    withr::local_pdf(NULL)
    expect_no_error(plot(fit))
    skip_if_not_installed("loo")
    expect_true(is.finite(suppressWarnings(loo::loo(fit))$estimates[1, 1]))
  })
}
