# Checks the C++ likelihood and sampler against plain R, on a model with every feature: two
# components, an atom, a spline, and a factor whose coefficients are local.

covariates <- data.frame(x = c(0.1, 0.9, 0.4, 0.6, 0.3, 0.8, 0.5, 0.2), g = factor(c(1:7, 1)))
plan <- plan_design(terms(~ x + g), covariates, rep(1, 8), NULL)
design <- build_design(plan, covariates)

# Points, intervals, an atom, an interval that holds the atom, and a truncation.
mixed_terms <- new_table(
  lower = c(-0.6, 0.3, 1.1, 0.2, -Inf, 0, -1, 0.8, -1),
  upper = c(-0.6, 0.3, 1.1, Inf, -0.4, 0, 1, 0.8, Inf), weight = c(1, 1, 2, 1, 1, 1, 1, 1, -1),
  row = c(0:7, 0L), is_continuous = 1:9 != 6, first_atom = rep(0L, 9),
  end_atom = as.integer(1:9 %in% c(6, 7, 9))
)

# The prior is narrow, so that it is an efficient importance proposal.
build_test_model <- function(terms, atom_count) {
  model <- c(build_conditional_prior(plan, 2, atom_count), list(design = design, terms = terms))
  model$prior$precision <- pmax(model$prior$precision, 1 / 0.3^2)
  is_learned <- model$prior$lower_exponent > 0
  model$prior$lower_exponent[is_learned] <- 1
  model$prior$upper_exponent[is_learned] <- 8
  model
}

# A squared factor has a beta prime distribution.
sample_coefficients <- function(prior, count) {
  sample_gammas <- \(exponents) rgamma(count * length(exponents), pmax(exponents, 1) / 2)
  squares <- matrix(
    sample_gammas(prior$lower_exponent) / sample_gammas(prior$upper_exponent), ncol = count
  )
  squares[prior$lower_exponent == 0, ] <- 1
  sqrt(squares[prior$block + 1, , drop = FALSE] / prior$precision) * rnorm(
    count * length(prior$block)
  )
}

# A matrix, draws by terms.
compute_reference_values <- function(model, coefficients, terms = model$terms) {
  eta <- lapply(
    compute_predictors(model$layout, design, coefficients), \(x) x[, terms$row + 1, drop = FALSE]
  )
  expand <- function(values) rep(values, each = ncol(coefficients))
  compute_kernel <- function(mean, sd) {
    mass <- pnorm(expand(terms$upper), mean, sd) - pnorm(expand(terms$lower), mean, sd)
    ifelse(expand(terms$lower == terms$upper), dnorm(expand(terms$lower), mean, sd), mass)
  }
  sd <- exp(eta[[2]])
  continuous <- plogis(-eta[[5]]) * compute_kernel(eta[[1]], sd) +
    plogis(eta[[5]]) * compute_kernel(eta[[1]] + sd * eta[[3]], sd * exp(eta[[4]]))
  atom <- if (length(eta) == 6) plogis(eta[[6]]) else 0
  log((1 - atom) * continuous * expand(terms$is_continuous) + atom * expand(terms$end_atom))
}

run_test_chains <- function(model, control, warmup = 80) {
  start <- list(
    coefficients = double(length(model$column)), log_factors = -model$prior$lower_exponent
  )
  mode <- find_conditional_mode(model, start)$mode
  chains <- specify_chains(
    cpp_create_conditional_chains, model, model$terms, mode, use_portable_routines(),
    control = control
  )
  run <- run_until_converged(build_native_sampler(chains, control, warmup), control)
  matrix(run$draws$values, ncol = run$sampling$draw_count)[seq_along(model$column), ]
}

test_that("a predictor is the product of its columns and coefficients", {
  model <- build_test_model(mixed_terms, 1)
  coefficients <- withr::with_seed(1, sample_coefficients(model$prior, 1))
  is_local <- plan$columns$is_local[model$column]
  indicators <- outer(design$level, 0:6, `==`)
  predictors <- compute_predictors(model$layout, design, coefficients)
  for (index in 1:6) {
    is_global <- model$predictor == index & !is_local
    expected <- design$global[, model$column[is_global]] %*% coefficients[is_global] +
      indicators %*% coefficients[model$predictor == index & is_local]
    expect_equal(c(predictors[[index]]), c(expected))
  }
})

test_that("the likelihood of each term matches plain R, with either set of vector routines", {
  model <- build_test_model(mixed_terms, 1)
  coefficients <- withr::with_seed(1, sample_coefficients(model$prior, 20))
  for (portable in c(FALSE, TRUE)) {
    expect_equal(
      cpp_evaluate_conditional_terms(model, coefficients, portable),
      compute_reference_values(model, coefficients)
    )
  }
})

test_that("the mode and its evidence match numerical derivatives", {
  model <- build_test_model(mixed_terms, 1)
  model$prior$lower_exponent[] <- 0
  precision <- model$prior$precision
  start <- list(coefficients = 0 * precision, log_factors = model$prior$lower_exponent)
  mode <- find_conditional_mode(model, start)$mode
  mode <- find_conditional_mode(model, mode)$mode
  compute_loss <- function(x) {
    sum(precision * x^2) / 2 - sum(
      cpp_evaluate_conditional_terms(model, cbind(x), FALSE) * mixed_terms$weight
    )
  }
  optimum <- optim(mode$coefficients, compute_loss, method = "BFGS", hessian = TRUE)
  expect_equal(mode$coefficients, optimum$par, tolerance = 0.01)
  log_volume <- sum(log(precision)) - c(determinant(optimum$hessian)$modulus)
  expect_lt(abs(mode$log_evidence - log_volume / 2 + optimum$value), 0.01)
})

test_that("the sampler matches importance sampling from the prior, at powers 0.5 and 1", {
  withr::local_seed(1)
  for (power in c(0.5, 1)) {
    model <- build_test_model(transform(mixed_terms, weight = power * weight), 1)
    compute_statistics <- function(coefficients) {
      cbind(exp(compute_reference_values(model, coefficients)), abs(t(coefficients[c(2, 3, 30), ])))
    }
    prior <- sample_coefficients(model$prior, 4e4)
    weights <- prop.table(exp(c(compute_reference_values(model, prior) %*% model$terms$weight)))
    statistics <- compute_statistics(prior)
    expected <- colSums(weights * statistics)
    expect_means(
      compute_statistics(run_test_chains(model, sampler_control(draws = 16000, threads = 1))),
      expected, sqrt(colSums(weights^2 * sweep(statistics, 2, expected)^2))
    )
  }
})

test_that("the ranks of simulation-based calibration are uniform", {
  withr::local_seed(1)
  rows <- rep(0:7, 4)
  points <- new_table(
    lower = 0 * rows, upper = 0 * rows, weight = 1 + 0 * rows, row = rows,
    is_continuous = rows >= 0, first_atom = 0L * rows, end_atom = 0L * rows
  )
  model <- build_test_model(points, 0)
  control <- sampler_control(chains = 1, draws = 19, thin = 15, threads = 1)
  ranks <- replicate(200, {
    truth <- sample_coefficients(model$prior, 1)
    eta <- lapply(compute_predictors(model$layout, design, truth), \(x) x[rows + 1])
    is_second <- runif(32) < plogis(eta[[5]])
    y <- eta[[1]] + exp(eta[[2]]) * rnorm(32, is_second * eta[[3]], exp(is_second * eta[[4]]))
    model$terms[c("lower", "upper")] <- list(y, y)
    coefficients <- cbind(truth, run_test_chains(model, control, 30))
    values <- compute_reference_values(model, coefficients)
    statistics <- cbind(rowSums(values), values[, 1], abs(coefficients[3, ]))
    colSums(sweep(statistics[-1, ], 2, statistics[1, ]) < 0)
  })
  for (index in 1:3) expect_gt(chisq.test(tabulate(ranks[index, ] %/% 4 + 1, 5))$p.value, 0.002)
})

test_that("the bins of a large group hold exactly its values, for reals and for counts", {
  x <- withr::with_seed(1, rnorm(6000, c(2000, 3000), 300))
  for (is_discrete in c(FALSE, TRUE)) {
    y <- if (is_discrete) round(x) else x
    observations <- build_test_observations(y, discrete = is_discrete)
    rows <- build_conditional_rows(observations, rep(1:2, 3000))
    expect_lt(nrow(rows), 400)
    counts <- mapply(rows$lower, rows$upper, rows$pattern, FUN = function(lower, upper, pattern) {
      sum(y >= lower & y <= upper & rep(1:2, 3000) == pattern)
    })
    expect_equal(rows$weight, counts)
    is_bin <- rows$lower < rows$upper
    expect_identical(all(unlist(rows[is_bin, c("lower", "upper")]) %% 1 == 0.5), is_discrete)
  }
})
