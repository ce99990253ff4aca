# One move is not ergodic, so these tests check invariance. States are drawn from the posterior by
# importance sampling, one move is applied to each many times, and no statistic may change in mean.
# A state's components are columns of (log weight, mean, log sd), with unnormalised weights.

hyperparameter_names <- c(
  "log_concentration", "base_mean", "log_base_sd", "log_bandwidth", "log_spread"
)
log_active_threshold <- -3.5

# The hyperpriors give more components, and more overlap, than the defaults do.
build_move_settings <- function(...) {
  utils::modifyList(list(
    location = c(0, 0, -0.3, -0.7, -0.9), scale = c(0.5, 0.3, 0.3, 0.25, 0.35),
    heavy_tailed = c(FALSE, FALSE, TRUE, TRUE, FALSE), heavy_tailed_base = TRUE, shared_sd = FALSE,
    sd_range = c(1e-13, 1e100), log_weight_floor = -8, min_observable_mass = 1e-30,
    bandwidth_tilt = 0
  ), list(...))
}

# Two points, two contiguous intervals, and two other intervals, one of which is open. The last term
# spans the truncation limits, so it leaves the posterior alone. Its weight lowers the block move's
# weight threshold, as a large sample would, so that a block has several components.
build_move_data <- function(power, truncation_limits = c(-Inf, Inf)) {
  terms <- list(
    lower = c(-0.6, 0.9, -0.2, 0.2, -0.4, 0.7, truncation_limits[1]),
    upper = c(-0.6, 0.9, 0.2, 0.5, 0.6, truncation_limits[c(2, 2)]),
    weight = power * c(1, 1, 2, 1, 1, 1, 80)
  )
  list(terms = lapply(terms, `[`, terms$weight > 0), truncation_limits = truncation_limits)
}

# Five of the first six terms have narrower limits of their own, of which one is two-sided.
build_row_truncated_data <- function(power, truncation_limits) {
  upper <- truncation_limits[2]
  c(build_move_data(power, truncation_limits), list(row_truncation = list(
    lower = c(0.6, -0.3, -0.5, 0.4), upper = c(upper, upper, 0.8, upper),
    weight = power * c(1, 3, 1, 1)
  )))
}

# Sorted, disjoint terms, which take the local code path. Their light weights keep importance
# sampling efficient. Few rows lie beyond 35 sds, so test-prior-mixture-exact.R tests short ranges.
build_local_data <- function() {
  edges <- seq(-3, 3, length.out = 13)
  terms <- list(lower = c(edges + 0.1, edges[-13]), upper = c(edges + 0.1, edges[-1]))
  terms$weight <- 0.7 * dnorm(terms$lower, sd = 0.8) + 1e-9
  list(terms = terms, truncation_limits = c(-Inf, Inf), max_z_score = 35)
}

# The open interval becomes an arc across the wrap point, and the last term the whole circle.
build_circular_data <- function(power) {
  data <- build_move_data(power)
  data$terms$lower[7] <- -1
  data$terms$upper[6:7] <- c(1.3, 1)
  c(data, period = 2)
}

sample_standard_variates <- function(count, heavy_tailed) {
  if (heavy_tailed) rt(count, 4) else rnorm(count)
}

# Stick-breaking, scaled by the sampler's log-normal total weight, down to the weight threshold.
sample_prior_log_weights <- function(concentrations, min_log_weight) {
  remainders <- exp(rnorm(length(concentrations), 0, 0.4))
  state_index <- log_weights <- NULL
  while (length(open <- which(log(remainders) > min_log_weight)) > 0) {
    fractions <- rbeta(length(open), 1, concentrations[open])
    state_index <- c(state_index, open)
    log_weights <- c(log_weights, log(remainders[open] * fractions))
    remainders[open] <- remainders[open] * (1 - fractions)
  }
  kept <- which(log_weights > min_log_weight)
  kept <- kept[order(state_index[kept])]
  list(state_index = state_index[kept], log_weights = log_weights[kept])
}

sample_prior_states <- function(state_count, settings) {
  hyperparameters <- t(vapply(stats::setNames(1:5, hyperparameter_names), function(i) {
    variates <- sample_standard_variates(state_count, settings$heavy_tailed[i])
    settings$location[i] + settings$scale[i] * variates
  }, numeric(state_count)))
  weights <- sample_prior_log_weights(exp(hyperparameters[1, ]), settings$log_weight_floor)
  base <- as.data.frame(t(hyperparameters)[weights$state_index, ])
  offsets <- sample_standard_variates(nrow(base), settings$heavy_tailed_base)
  log_sd_offsets <- if (settings$shared_sd) 0 else exp(base$log_spread) * rnorm(nrow(base))
  list(
    hyperparameters = hyperparameters,
    components = rbind(
      weights$log_weights, base$base_mean + exp(base$log_base_sd) * offsets,
      base$log_bandwidth + log_sd_offsets
    ),
    component_counts = tabulate(weights$state_index, state_count)
  )
}

get_state_index <- function(states) {
  rep(seq_along(states$component_counts), states$component_counts)
}

# The log likelihood of each state, and the fraction of its mass within the truncation limits.
evaluate_states <- function(states, data, settings) {
  weights <- exp(states$components[1, ])
  means <- states$components[2, ]
  sds <- pmin(pmax(exp(states$components[3, ]), settings$sd_range[1]), settings$sd_range[2])
  evaluate_image <- function(lower, upper, means) {
    if (lower == upper) {
      return(dnorm(lower, means, sds))
    }
    direction <- ifelse(means < lower, -1, 1)
    abs(pnorm(direction * (upper - means) / sds) - pnorm(direction * (lower - means) / sds))
  }
  evaluate_term <- function(lower, upper) {
    if (is.null(data$period) || is.infinite(lower)) {
      return(evaluate_image(lower, upper, means))
    }
    images <- lapply(data$period * -3:2, `+`, means %% data$period)
    Reduce(`+`, lapply(images, evaluate_image, lower = lower, upper = upper))
  }
  terms <- data$terms
  if (!is.null(data$row_truncation)) {
    terms <- Map(c, terms, within(data$row_truncation, weight <- -weight))
  }
  limits <- data$truncation_limits
  values <- mapply(evaluate_term, c(limits[1], terms$lower), c(limits[2], terms$upper))
  sums <- rowsum(weights * cbind(1, values), get_state_index(states))
  log_terms <- log(pmax(sums[, -(1:2), drop = FALSE], 1e-300) / pmax(sums[, 2], 1e-300))
  list(
    log_likelihood = drop(log_terms %*% terms$weight), observable_fraction = sums[, 2] / sums[, 1]
  )
}

# Rejection control (Liu, Chen and Wong, 1998) drops most states of small importance weight. Unlike
# resampling it leaves the states independent, which the standard errors assume.
sample_posterior_states <- function(scenario, proposal_count = 30000) {
  settings <- scenario$settings
  states <- sample_prior_states(proposal_count, settings)
  values <- evaluate_states(states, scenario$data, settings)
  log_tilt <- settings$bandwidth_tilt * states$hyperparameters["log_bandwidth", ]
  weights <- exp(scenario$inverse_temperature * (values$log_likelihood + log_tilt)) *
    (values$observable_fraction >= settings$min_observable_mass)
  threshold <- max(quantile(weights, 0.9), 4 * mean(weights))
  kept <- runif(proposal_count) < weights / threshold
  list(
    hyperparameters = states$hyperparameters[, kept],
    components = states$components[, kept[get_state_index(states)]],
    component_counts = states$component_counts[kept],
    importance_weights = pmax(weights[kept], threshold)
  )
}

# A row for each state. Heavy-tailed quantities pass through atan(), so that their means are normal.
compute_state_statistics <- function(states, scenario) {
  state_index <- get_state_index(states)
  hyperparameters <- t(states$hyperparameters)
  colnames(hyperparameters) <- hyperparameter_names
  log_weights <- states$components[1, ]
  log_totals <- log(rowsum(exp(log_weights), state_index)[, 1])
  fractions <- exp(log_weights - log_totals[state_index])
  means <- states$components[2, ]
  log_sds <- states$components[3, ]
  base <- as.data.frame(hyperparameters[state_index, ])
  features <- cbind(
    log_weight = log_weights, fraction = fractions, mean = atan(means), log_sd = log_sds,
    mean_offset = atan(abs(means - base$base_mean) / exp(base$log_base_sd)),
    log_sd_offset = atan(abs(log_sds - base$log_bandwidth) / exp(base$log_spread))
  )
  is_active <- log_weights > log_active_threshold
  active_counts <- rowsum(as.double(is_active), state_index)[, 1]
  deviations <- atan(sweep(hyperparameters, 2, scenario$settings$location))
  values <- evaluate_states(states, scenario$data, scenario$settings)
  add_prefix <- function(prefix, columns) `colnames<-`(columns, paste(prefix, colnames(columns)))
  cbind(
    deviations, add_prefix("squared", deviations^2),
    add_prefix("weighted", rowsum(fractions * features, state_index)),
    add_prefix("active", rowsum(is_active * features, state_index) / pmax(active_counts, 1)),
    add_prefix("average", rowsum(features, state_index) / states$component_counts),
    log_total = log_totals, squared_log_total = log_totals^2,
    component_count = states$component_counts, active_count = active_counts,
    log_likelihood = pmax(values$log_likelihood, -50), observable = values$observable_fraction
  )
}

# The constant keeps statistics that a move conserves, up to rounding error, at zero.
compute_change_z_scores <- function(changes, importance_weights) {
  weighted_changes <- changes * importance_weights / sum(importance_weights)
  colSums(weighted_changes) / sqrt(colSums(weighted_changes^2) + 1e-18)
}

location_scales <- c(0.5, 0.3, 0.3, 0.25, 0)
move_scenarios <- list(
  "without data" = list(
    data = build_move_data(0), settings = build_move_settings(), inverse_temperature = 1
  ),
  "at power one half" = list(
    data = build_move_data(0.5), settings = build_move_settings(), inverse_temperature = 1
  ),
  "under truncation, with bounded sds" = list(
    data = build_move_data(1, c(-0.7, 1.1)), inverse_temperature = 0.6,
    settings = build_move_settings(min_observable_mass = 0.5, sd_range = c(0.3, 1e100))
  ),
  "under truncation that differs by row" = list(
    data = build_row_truncated_data(1, c(-0.7, Inf)), inverse_temperature = 0.8,
    settings = build_move_settings(min_observable_mass = 1e-3, sd_range = c(0.3, 1e100))
  ),
  "of local terms" = list(
    data = build_local_data(), inverse_temperature = 1, settings = build_move_settings()
  ),
  "on a circle" = list(
    data = build_circular_data(1), inverse_temperature = 1,
    settings = build_move_settings(sd_range = c(1e-13, 0.8))
  ),
  "of a truncated location mixture" = list(
    data = build_move_data(0.5, c(-0.7, Inf)), inverse_temperature = 1,
    settings = build_move_settings(
      shared_sd = TRUE, scale = location_scales, min_observable_mass = 1e-3
    )
  ),
  "of a location mixture with the widening prior" = list(
    data = build_move_data(1), inverse_temperature = 0.5,
    settings = build_move_settings(
      shared_sd = TRUE, scale = location_scales, heavy_tailed = rep(FALSE, 5),
      heavy_tailed_base = FALSE, bandwidth_tilt = 3.5
    )
  )
)

move_repeat_counts <- c(
  walk_component = 25, walk_log_weight = 30, add_or_delete_component = 50, split_or_merge = 30,
  reshape_pair = 20, update_hyperparameters = 8, rescale_base = 4, update_block = 3,
  follow_trajectory = 6
)

# The hyperparameter update replaces the inactive components. Its ratio depends on their weights
# enough to be tested only if the threshold is high.
apply_move <- function(move, states, scenario) {
  log_threshold <- if (move == "update_hyperparameters") -1 else log_active_threshold
  cpp_apply_mixture_move(
    scenario$data, scenario$settings, states, move, move_repeat_counts[[move]],
    scenario$inverse_temperature, log_threshold,
    seed = 1
  )
}

for (label in names(move_scenarios)) {
  scenario <- move_scenarios[[label]]
  states <- withr::with_seed(1, sample_posterior_states(scenario))
  initial_statistics <- compute_state_statistics(states, scenario)
  unused_moves <- c(
    if (!is.null(scenario$data$max_z_score)) "update_block",
    if (scenario$settings$shared_sd) "follow_trajectory"
  )
  for (move in setdiff(names(move_repeat_counts), unused_moves)) {
    test_that(paste(move, "alone preserves the posterior", label), {
      moved_states <- apply_move(move, states, scenario)
      changes <- compute_state_statistics(moved_states, scenario) - initial_statistics
      expect_gt(mean(rowSums(abs(changes)) > 1e-6), 0.4)
      z_scores <- abs(compute_change_z_scores(changes, states$importance_weights))
      expect_lt(max(z_scores), 4.5, label = paste("The z-score of", names(which.max(z_scores))))
    })
  }
  if (scenario$settings$shared_sd) next

  # A wrong gradient leaves the posterior invariant, but does not conserve energy.
  test_that(paste("a trajectory of small steps is accepted", label), {
    for (portable in c(FALSE, TRUE)) {
      moved_states <- cpp_apply_mixture_move(
        scenario$data, replace(scenario$settings, "min_observable_mass", 1e-30), states,
        "follow_fine_trajectory", 1, scenario$inverse_temperature, log_active_threshold, 1, portable
      )
      sum_means <- function(states) rowsum(states$components[2, ], get_state_index(states))
      expect_gt(mean(abs(sum_means(moved_states) - sum_means(states)) > 1e-9), 0.98)
    }
  })
}

test_that("an unknown move is an error", {
  expect_error(
    cpp_apply_mixture_move(build_move_data(1), build_move_settings(), list(), "jump", 1, 1, -3, 1),
    "Unknown mixture move: jump"
  )
})
