# The sampler against computations in R that share no code with it. Rows have two numeric columns,
# and a factor of two levels.

encode_rows <- function(a, b, g, variances = 0) {
  values <- rbind(a, b, deparse.level = 0)
  list(
    values = values, variances = array(variances, dim(values)), weights = rep(1, length(a)),
    levels = rbind(replace(as.integer(g) - 1L, is.na(g), -1L)), log_jacobian = double(length(a))
  )
}

build_settings <- function(rows, discount = 0, is_learned = TRUE) {
  list(
    location = c(0, -0.3, -0.9, 0, 0, 1.5, 1.5),
    scale = is_learned * c(0.5, 0.5, 0.3, 0.5, 0.5, 1, 1),
    discount = discount, log_weight_floor = if (discount > 0) -10 else -14, max_log_pooling = Inf,
    shape_degrees = if (is_learned) 6 else Inf, base_covariance = diag(2), level_counts = 2L,
    level_shapes = c(1, 2), anchors = replace(rows$values, is.na(rows$values), 0)
  )
}

# The parameters of `count` independent mixtures, with a column for each of `size` components.
sample_prior <- function(settings, count, size) {
  hyper <- exp(mapply(rnorm, count, settings$location, settings$scale))
  total <- count * size
  # The Cholesky factor (a, b, c) of a standard Wishart matrix, divided by its degrees of freedom.
  sample_root <- function(n, degrees) {
    lapply(
      list(sqrt(rchisq(n, degrees)), rnorm(n), sqrt(rchisq(n, degrees - 1))), \(x) x / sqrt(degrees)
    )
  }
  shape <- if (is.finite(settings$shape_degrees)) {
    sample_root(count, settings$shape_degrees)
  } else {
    list(1, 0, 1)
  }
  breaks <- matrix(
    rbeta(total, 1 - settings$discount, outer(hyper[, 1], settings$discount * 1:size, `+`)), count
  )
  remainders <- cbind(1, t(apply(1 - breaks, 1, cumprod)))[, 1:size]
  radius <- sqrt(4 * hyper[, 4] / rchisq(total, 4))
  gamma_weights <- exp(outer((1 + hyper[, 7]) / 2, log(2^(-7:2)) - 2^(-7:2) + 1))
  list(
    weights = prop.table(matrix(breaks * remainders, count), 1), shape = shape,
    root = sample_root(total, 3 + hyper[, 6]),
    sd = sqrt(hyper[, 2] * exp(hyper[, 3] * rnorm(total))),
    means = list(radius * rnorm(total), radius * rnorm(total)),
    probability = rbeta(total, hyper[, 5], 2 * hyper[, 5]), tails = prop.table(gamma_weights, 1)
  )
}

# The rows (u, v) of the matrix that whitens a component, as functions of the two deviations.
whiten_deviations <- function(prior, a, b) {
  first <- a / prior$shape[[1]]
  second <- (b - prior$shape[[2]] * first) / prior$shape[[3]]
  list(
    (prior$root[[1]] * first + prior$root[[2]] * second) / prior$sd,
    prior$root[[3]] * second / prior$sd
  )
}

# A matrix, mixtures by components, of the density of one row.
evaluate_components <- function(prior, rows, row) {
  compute_norm <- function(a, b) Reduce(`+`, lapply(whiten_deviations(prior, a, b), `^`, 2))
  deviations <- Map(`-`, rows$values[, row], prior$means)
  volume <- prior$root[[1]] * prior$root[[3]] / (prior$shape[[1]] * prior$shape[[3]] * prior$sd^2)
  size <- 2 - is.na(rows$values[2, row])
  if (size == 1) {
    volume <- volume / sqrt(compute_norm(0, 1))
    distance <- (deviations[[1]] * volume)^2
  } else {
    distance <- compute_norm(deviations[[1]], deviations[[2]]) +
      compute_norm(sqrt(rows$variances[1, row]), 0) + compute_norm(0, sqrt(rows$variances[2, row]))
  }
  terms <- lapply(1:10, function(j) {
    prior$tails[, j] * (2^(j - 8) / (2 * pi))^(size / 2) * exp(-2^(j - 9) * distance)
  })
  level <- switch(rows$levels[row] + 2, 1, prior$probability, 1 - prior$probability)
  matrix(Reduce(`+`, terms) * volume * level, nrow(prior$weights))
}

evaluate_mixtures <- function(prior, rows) {
  sapply(
    seq_along(rows$weights), \(row) rowSums(prior$weights * evaluate_components(prior, rows, row))
  )
}

sample_densities <- function(rows, settings, points, draws = 8000, thin = 3, chains = 4) {
  control <- sampler_control(chains, draws, threads = 1, thin = thin)
  evaluate_joint_posterior(sample_joint_mixture(rows, settings, control), points)
}

expect_within_error <- function(draws, expected, expected_se) {
  se <- sqrt(apply(draws, 2, posterior::mcse_mean)^2 + expected_se^2)
  testthat::expect_lt(max(abs(colMeans(draws) - expected) / se), 4)
  testthat::expect_lt(max(se / expected), 0.04)
}

points <- encode_rows(c(0, 1, -1.5, 0.5), c(0, 1.2, 0.5, NA), c(1, 2, 2, NA))

test_that("at power one the predictive density is the sum over all partitions", {
  withr::local_seed(1)
  rows <- encode_rows(c(1, 1.3, -1, 0.2), c(1, 0.8, 0.4, NA), c(2, 2, 1, 1))
  for (discount in c(0, 0.3)) {
    settings <- build_settings(rows, discount, is_learned = FALSE)
    base <- sample_prior(settings, 5e4, 2)
    evaluate_all <- function(rows) sapply(1:4, \(row) c(evaluate_components(base, rows, row)))
    likelihoods <- evaluate_all(rows)
    subsets <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), 4)))
    products <- exp(log(likelihoods) %*% t(subsets))
    # The marginal likelihood of each subset of the rows, alone and with each point.
    marginals <- crossprod(products, cbind(1, evaluate_all(points))) / nrow(products)
    sum_partitions <- function(size, column) {
      labels <- unique(t(apply(expand.grid(rep(list(1:size), size)), 1, \(x) match(x, unique(x)))))
      sum(apply(labels, 1, function(label) {
        blocks <- split(1:size, label)
        prior <- prod(
          1 + discount * (seq_along(blocks) - 1),
          gamma(lengths(blocks) - discount) / gamma(1 - discount)
        )
        prior *
          prod(
            vapply(
              blocks, \(x) marginals[1 + sum(2^(x[x < 5] - 1)), if (5 %in% x) column else 1], 0
            )
          )
      })) / factorial(size)
    }
    expected <- vapply(2:5, sum_partitions, 0, size = 5) / sum_partitions(4, 1)
    expect_within_error(sample_densities(rows, settings, points, 8000), expected, 0.012 * expected)
  }
})

test_that("at power one half the posterior matches importance sampling", {
  withr::local_seed(2)
  rows <- encode_rows(
    c(1, 1.3, -1, 0.2, -1.2, 0.9), c(1, 0.8, 0.4, NA, 0.6, 1.4), c(2, 2, 1, 1, NA, 2),
    c(0.05, 0.2, rep(0, 10))
  )
  rows$weights <- c(1, 2, 1, 1, 1, 1) / 2
  settings <- build_settings(rows)
  prior <- sample_prior(settings, 3e4, 14)
  weights <- prop.table(c(exp(log(evaluate_mixtures(prior, rows)) %*% rows$weights)))
  # A density has a heavy upper tail, and this function of it has a more precise mean.
  compress <- function(density) density / (density + 0.03)
  densities <- compress(evaluate_mixtures(prior, points))
  expected <- colSums(weights * densities)
  expected_se <- sqrt(colSums(weights^2 * sweep(densities, 2, expected)^2))
  expect_within_error(compress(sample_densities(rows, settings, points)), expected, expected_se)
})

test_that("the ranks of densities that are drawn from the prior are uniform", {
  withr::local_seed(3)
  count <- if (identical(Sys.getenv("BAYESIEVE_LONG_TESTS"), "true")) 2000 else 120
  ranks <- replicate(count, {
    prior <- sample_prior(build_settings(points), 2, 25)
    index <- 2 * sample(25, 30, replace = TRUE, prob = prior$weights[1, ]) - 1
    noise <- matrix(rnorm(60), 30) * prior$sd[index] /
      sqrt(sample(2^(-7:2), 30, TRUE, prior$tails[1, ]))
    second <- noise[, 2] / prior$root[[3]][index]
    first <- (noise[, 1] - prior$root[[2]][index] * second) / prior$root[[1]][index]
    shape <- vapply(prior$shape, `[`, 0, 1)
    rows <- encode_rows(
      prior$means[[1]][index] + shape[1] * first,
      c(NA, NA, (prior$means[[2]][index] + shape[2] * first + shape[3] * second)[-(1:2)]),
      1 + (runif(30) > prior$probability[index])
    )
    draws <- sample_densities(rows, build_settings(rows), points, 19, 25, chains = 1)
    rowSums(t(draws) < evaluate_mixtures(prior, points)[1, ])
  })
  p_values <- apply(ranks, 1, \(rank) chisq.test(tabulate(rank %/% 4 + 1, 5))$p.value)
  expect_gt(min(p_values), 0.002)
})

test_that("Pitman-Yor weights give the expected number of clusters", {
  for (discount in c(0.1, 0.3)) {
    prior <- dirichlet_mixture(
      concentration = 1.5, bandwidth = 1, base_mean = 0, base_sd = 1, discount = discount
    )
    fit <- withr::with_seed(
      1, draw_prior(prior, control = sampler_control(draws = 4000, threads = 1))
    )
    components <- get_mixture_components(fit$posterior$draws)
    counts <- rowsum(1 - (1 - components$parameters[1, ])^20, components$draw)
    expected <- 1.5 / discount * (prod((1.5 + discount + 0:19) / (1.5 + 0:19)) - 1)
    expect_lt(abs(mean(counts) - expected), 4 * posterior::mcse_mean(c(counts)))
    expect_lt(posterior::mcse_mean(c(counts)), 0.1)
  }
  expect_error(dirichlet_mixture(discount = 0.9), "from 0 to 0.5")
})

test_that("threads and vector instructions do not change the result", {
  data <- sample_cluster_table(60)
  data$b[1:9] <- NA
  sample_draws <- function(threads) {
    fit <- withr::with_seed(1, bayes_density(data, control = sampler_control(threads = threads)))
    list(fit = fit, densities = density_draws(fit, data))
  }
  expected <- sample_draws(1)
  expect_identical(sample_draws(3)$densities, expected$densities)
  withr::local_options(bayesieve.portable = TRUE)
  expect_equal(density_draws(expected$fit, data), expected$densities, tolerance = 1e-10)
  expect_equal(colMeans(sample_draws(1)$densities), colMeans(expected$densities), tolerance = 0.05)
})
