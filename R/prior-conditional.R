# Fits the conditional mixture. Its transform and its number of components are chosen first, from
# posterior modes, and the posterior is exact given those.

default_conditional_power <- 0.6
max_conditional_component_count <- 6

# The model with one component, with its `plan` and its `rows`. `formula` has the `terms`, and the
# `covariates` of each row of the observations' frame.
fit_normal_regression <- function(formula, observations, power, call) {
  pattern <- vctrs::vec_rank(formula$covariates, ties = "dense")
  patterns <- vec_slice(formula$covariates, match(seq_len(max(pattern)), pattern))
  rows <- build_conditional_rows(observations, pattern)
  plan <- plan_design(formula$terms, patterns, sum_by_group(rows$weight, rows$pattern), call)
  design <- build_design(plan, patterns)
  model <- choose_conditional_transform(plan, design, rows, observations, power, call)
  c(model, list(plan = plan, rows = rows))
}

# A heap among all the rows may be a real peak of those that have some covariates. So heaps are
# spread only if nearly all rows have a larger sd than the spreading does.
can_spread_heaps <- function(formula, observations, heaping, power, call) {
  if (is.null(heaping)) {
    return(TRUE)
  }
  observations$heaped_intervals <- NULL
  model <- fit_normal_regression(formula, observations, power, call)
  predictors <- compute_predictors(model$layout, model$design, cbind(model$mode$coefficients))
  invert <- function(score) {
    invert_transform(model$transform, predictors[[1]] + score * exp(predictors[[2]]))
  }
  sds <- ((invert(1) - invert(-1)) / 2)[model$rows$pattern]
  stats::weighted.mean(sds < heaping$radius, model$rows$weight) < 0.1
}

fit_conditional_posterior <- function(formula, observations, power, control, call) {
  model <- fit_normal_regression(formula, observations, power, call)
  model <- anchor_prior(add_components(replace_narrow_intervals(model)))
  check_draw_memory(2 * length(model$mode$coefficients), control)
  observed <- which(model$terms$weight > 0)
  chains <- specify_chains(
    cpp_create_conditional_chains,
    model, vec_slice(model$terms, observed[round(stats::ppoints(9) * length(observed) + 0.5)]),
    model$mode, use_portable_routines(),
    control = control
  )
  warmup <- if (model$layout$component_count == 1) 30 else 80
  run <- run_until_converged(build_native_sampler(chains, control, warmup), control)
  draws <- matrix(run$draws$values, ncol = run$sampling$draw_count)
  structure(class = "bayesieve_conditional_mixture", list(
    plan = model$plan, layout = model$layout, transform = model$transform,
    coefficients = draws[seq_along(model$mode$coefficients), , drop = FALSE],
    atoms = observations$atoms$value, domain = observations$domain, sampling = run$sampling,
    threads = control$threads
  ))
}

find_conditional_mode <- function(model, start, max_iteration_count = 60) {
  portable <- use_portable_routines()
  model$mode <- cpp_find_conditional_mode(model, start, max_iteration_count, portable)
  model
}

# The model with one component, under the transform that suits it best.
choose_conditional_transform <- function(plan, design, rows, observations, power, call) {
  domain <- observations$domain
  prior <- build_conditional_prior(plan, 1, nrow(observations$atoms))
  start <- list(
    coefficients = double(length(prior$column)), log_factors = 0 * prior$prior$lower_exponent
  )
  models <- lapply(list_conditional_transforms(rows, observations, call), function(transform) {
    terms <- build_tempered_terms(transform, domain, rows, power)
    model <- c(prior, list(design = design, terms = terms, transform = transform))
    model <- find_conditional_mode(model, start, 25)
    jacobians <- compute_term_log_jacobians(transform, domain, rows, terms)
    c(model, score = model$mode$log_evidence + power * sum(rows$weight * jacobians))
  })
  model <- select_best_candidate(Filter(\(model) !is.nan(model$score), models))
  if (model$score == -Inf) {
    raise_error("No normal regression gives the data a finite likelihood, to start from.", call)
  }
  model
}

# The components follow the residuals' tails, and a transform that compressed the response's would
# bend every trend. So the whole line keeps its scale, unless some values are extremely far out.
list_conditional_transforms <- function(rows, observations, call) {
  domain <- observations$domain
  support <- get_latent_support(domain)
  continuous <- vec_slice(rows, !rows$is_atom)
  radius <- 0.5 * (is_integer_domain(domain) & continuous$lower == continuous$upper)
  intervals <- aggregate_intervals(
    new_intervals(continuous$lower - radius, continuous$upper + radius, continuous$weight)
  )
  check_has_scale(intervals, observations, "A family, with factors alone, may fit them.", call)
  sample <- subsample_intervals(intervals)
  if (any(is.finite(support))) {
    limits <- unique(c(rows$limit_lower, rows$limit_upper))
    transforms <- lapply(list_base_transforms(sample, support, limits)[-1], `[[`, "transform")
  } else {
    estimate <- estimate_location_scale(sample)
    is_extreme <- max(abs(compute_midpoints(sample) - estimate$location)) > 100 * estimate$scale
    if (is_extreme) {
      return(list(choose_transform(sample, support, support, 1)))
    }
    transforms <- list(new_transform(support))
  }
  lapply(transforms, standardise_transform, sample)
}

# At most a few thousand of the sorted `intervals`, with the extreme ones and the same total weight.
subsample_intervals <- function(intervals) {
  index <- subsample_rows(seq_len(nrow(intervals)), 2000)
  weight <- diff(c(0, cumsum(intervals$weight)[index]))
  new_intervals(intervals$lower[index], intervals$upper[index], weight)
}

# A rounded value whose interval is narrow beside the local sd is as good as exact, and is faster.
replace_narrow_intervals <- function(model) {
  rows <- model$rows
  index <- which(rows$is_value & rows$lower < rows$upper)
  terms <- vec_slice(model$terms, index)
  log_scales <- compute_predictors(model$layout, model$design, cbind(model$mode$coefficients))[[2]]
  # The bias of the variance must stay below a tenth of its standard error.
  max_width <- min(0.15, 1.3 * sum(rows$weight)^-0.25)
  is_narrow <- terms$upper - terms$lower < max_width * exp(log_scales[terms$row + 1]) &
    terms$end_atom <= terms$first_atom
  if (!any(is_narrow)) {
    return(model)
  }
  midpoints <- compute_midpoints(terms)[is_narrow]
  model$terms[index[is_narrow], c("lower", "upper")] <- list(midpoints, midpoints)
  find_conditional_mode(model, model$mode)
}

# Adds components for as long as the evidence rises. A second one needs less, as a lone normal would
# take the shape of the distribution as known.
add_components <- function(model) {
  while ((count <- model$layout$component_count) < max_conditional_component_count) {
    threshold <- model$mode$log_evidence + if (count == 1) -1.2 else 0.5
    prior <- build_conditional_prior(model$plan, count + 1, model$layout$atom_count)
    larger <- replace(model, names(prior), prior)
    candidates <- lapply(list_component_starts(model, larger), function(start) {
      candidate <- find_conditional_mode(larger, start, 8)
      replace(candidate, "score", candidate$mode$log_evidence)
    })
    best <- select_best_candidate(candidates)
    if (!isTRUE(best$score > threshold - 4)) break
    best <- find_conditional_mode(best, best$mode)
    if (!isTRUE(best$mode$log_evidence > threshold)) break
    model <- best
  }
  model
}

# Overlapping components can exchange roles and trade weight for distance while the density hardly
# changes, which no sampler explores quickly. So the prior of each one's intercepts is centred on
# the mode, with a width that the data override wherever they identify the component.
# Likewise a block's factor stays above a fraction of its mode, so that a chain does not dwell where
# other terms have taken over its effect.
anchor_prior <- function(model) {
  factors <- exp(model$mode$log_factors)
  model$prior$floor <- 0.4 * factors * pmin(factors, 1)
  predictors <- 2 + seq_len(3 * (model$layout$component_count - 1))
  index <- which(model$column == 1)[predictors]
  centres <- model$mode$coefficients[index]
  sds <- rep_len(c(0.4, 0.25, 0.6), length(index))
  is_mean <- predictors %% 3 == 0
  sds[is_mean] <- pmax(sds[is_mean], abs(centres[is_mean]) / 5)
  blocks <- model$prior$block[index] + 1
  model$layout$offsets[predictors] <- centres
  model$prior$precision[index] <- sds^-2
  model$prior$lower_exponent[blocks] <- 0
  model$mode$coefficients[index] <- 0
  model$mode$log_factors[blocks] <- 0
  model
}

# Starts for `larger`, in which the first component of `model` is split: into a lower and an upper
# part of either size, or into a narrow and a wide one.
list_component_starts <- function(model, larger) {
  new <- 3 * model$layout$component_count + 0:2
  is_old <- !larger$predictor %in% new
  is_old_block <- !seq_along(larger$prior$lower_exponent) %in% (larger$prior$block[!is_old] + 1)
  log_factors <- replace(double(length(is_old_block)), is_old_block, model$mode$log_factors)
  means <- 3 * seq_len(model$layout$component_count - 1)
  intercepts <- which(larger$column == 1)
  # The first component's shift and log scale, and the new one's mean, log sd and log weight.
  splits <- list(
    c(-0.45, -0.45, 2.2, 0, -0.8), c(0.45, -0.45, -2.2, 0, -0.8), c(0, -0.25, 0, 0.9, -1.7)
  )
  lapply(splits, function(split) {
    values <- replace(double(length(is_old)), is_old, model$mode$coefficients)
    values[intercepts[1]] <- values[intercepts[1]] + split[1] * exp(values[intercepts[2]])
    values[intercepts[2]] <- values[intercepts[2]] + split[2]
    # The other components stay where they were.
    values[intercepts[means]] <- values[intercepts[means]] - split[1]
    is_mean <- larger$predictor %in% means
    values[is_mean] <- values[is_mean] * exp(-split[2])
    values[intercepts[means + 1]] <- values[intercepts[means + 1]] - split[2]
    values[intercepts[means + 2]] <- values[intercepts[means + 2]] + log1p(exp(split[5]))
    values[intercepts[new]] <- split[3:5]
    list(coefficients = values, log_factors = pmax(log_factors, -1.5))
  })
}
