# Samples a log density on unconstrained coordinates with many Metropolis-Hastings replicas at once,
# so that an R function is called on whole batches. The draws of ten replicas, one replica after
# another, form one chain of the result.

replicas_per_chain <- 10

# With `log_correction(z)`, `target` is a surrogate for delayed acceptance, and the true log density
# is the sum of the two. Returns the draws `z`, their `sampling` record and a fitted `proposal`.
# `start` is a mode, or a `proposal` with a weighted sample `z`.
run_metropolis <- function(target, start, control, log_correction = NULL) {
  sampler <- build_metropolis_sampler(target, start, control$chains, log_correction)
  control$thin <- control$thin * ceiling(sampler$dimension / 3)
  result <- run_until_converged(sampler, control)
  c(result$draws, result["sampling"])
}

initialise_replicas <- function(start, count) {
  if (is.null(start[["proposal"]])) {
    z <- matrix(start$location, count, length(start$location), byrow = TRUE)
    return(list(z = z, value = rep(start$value, count), proposal = new_proposal(list(start))))
  }
  index <- resample_indices(start$log_weights, count)
  list(z = start$z[index, , drop = FALSE], value = start$value[index], proposal = start$proposal)
}

build_metropolis_sampler <- function(target, start, chain_count, log_correction) {
  replica_count <- chain_count * replicas_per_chain
  state <- initialise_replicas(start, replica_count)
  dimension <- ncol(state$z)
  z <- NULL
  advance_chains <- function(warmup, chain_length, thin, report) {
    state$proposal <<- update_proposal(z, state$proposal)
    if (warmup > 0) state <<- warm_up_replicas(state, target, warmup)
    if (!is.null(log_correction)) {
      state$log_correction <<- state$log_correction %||% log_correction(state$z)
    }
    step_count <- ceiling(chain_length / replicas_per_chain)
    steps <- lapply(seq_len(step_count), function(step) {
      report(step / step_count)
      (state <<- advance_replicas(state, target, thin, log_correction))$z
    })
    rows <- order(rep(seq_len(replica_count), step_count))
    position <- (seq_along(rows) - 1) %% (step_count * replicas_per_chain)
    z <<- do.call(rbind, steps)[rows[position < chain_length], , drop = FALSE]
  }
  list(
    advance_chains = advance_chains,
    diagnose_chains = function() cpp_diagnose_draws(z, chain_count),
    collect_draws = function() list(z = z, proposal = update_proposal(z, state$proposal)),
    # All chains share the replicas' transient, so R-hat cannot show that early draws are biased.
    default_warmup = 60 + 30 * dimension, can_extend = FALSE, dimension = dimension
  )
}

warm_up_replicas <- function(state, target, step_count) {
  for (round in 1:8) {
    history <- lapply(seq_len(ceiling(step_count / 8)), function(step) {
      (state <<- update_replicas(state, target))$z
    })
    state$proposal <- update_proposal(do.call(rbind, history), state$proposal)
  }
  state
}

# The `thin` steps are reversible as a whole, so the correction can accept or reject all of them.
advance_replicas <- function(state, target, thin, log_correction) {
  trial <- state
  for (step in seq_len(thin)) trial <- update_replicas(trial, target)
  if (is.null(log_correction)) {
    return(trial)
  }
  trial$log_correction <- log_correction(trial$z)
  accept_trials(state, trial, trial$log_correction - state$log_correction)
}

# Each replica takes either an independence step, which can reach any mode, or a random-walk step of
# random scale. That has the shape of a component that is drawn by its responsibility for the point.
update_replicas <- function(state, target) {
  proposal <- state$proposal
  count <- nrow(state$z)
  current <- evaluate_proposal(proposal, state$z)
  gumbel_noise <- -log(stats::rexp(length(current$log_responsibilities)))
  index <- max.col(current$log_responsibilities + gumbel_noise, "first")
  is_random_walk <- stats::runif(count) < 0.4
  step_scale <- 2.4 / sqrt(ncol(state$z)) * 2^stats::runif(count, -2.5, 0.5)
  z <- state$z + step_scale * sample_component_offsets(proposal, index)
  z[!is_random_walk, ] <- sample_proposal(proposal, count)[!is_random_walk, ]
  trial <- evaluate_proposal(proposal, z)
  log_ratio <- ifelse(
    is_random_walk,
    (trial$log_responsibilities - current$log_responsibilities)[cbind(seq_len(count), index)],
    current$log_density - trial$log_density
  )
  value <- target(z)
  accept_trials(state, list(z = z, value = value), value - state$value + log_ratio)
}

# Copies the accepted rows of `trial$z`, and those elements of its vectors.
accept_trials <- function(state, trial, log_ratio) {
  accepted <- which(log_ratio > -stats::rexp(length(log_ratio)) & log_ratio < Inf)
  state$z[accepted, ] <- trial$z[accepted, ]
  for (name in setdiff(names(trial), c("z", "proposal"))) {
    state[[name]][accepted] <- trial[[name]][accepted]
  }
  state
}

# The replicas are too few to fit a mixture, which keeps the form that it was given.
update_proposal <- function(z, previous) {
  if (NROW(z) < 2 || length(previous$components) > 1) previous else fit_proposal(z, previous)
}
