# Samplers whose chains are implemented in C++. They run on threads, or on the user's plan.

# `create(..., seeds)` returns the chains. `user_objects` hold any R functions that they call.
specify_chains <- function(create, ..., control, user_objects = list()) {
  list(
    create = create, arguments = list(...), seeds = sample_seeds(control$chains),
    user_objects = user_objects
  )
}

create_chains <- function(specification, seeds) {
  rlang::exec(specification$create, !!!specification$arguments, seeds = seeds)
}

# The sampler of run_until_converged(), and the `chains` that hold its draws. With `allow_constant`,
# chains that all stay on one value count as converged, as a posterior on a coarse sieve may be a
# point mass.
build_native_sampler <- function(specification, control, default_warmup, allow_constant = FALSE) {
  if (control$chains > 1 && has_parallel_plan()) {
    chains <- cpp_create_draw_store(control$chains)
    advance_chains <- build_remote_runner(specification, chains)
  } else {
    chains <- create_chains(specification, specification$seeds)
    advance_chains <- function(warmup, chain_length, thin, report) {
      cpp_run_chains(chains, warmup, chain_length, thin, control$threads, report)
    }
  }
  list(
    advance_chains = advance_chains,
    diagnose_chains = function() {
      diagnostics <- cpp_diagnose_chains(chains, control$threads)
      if (allow_constant && all(is.nan(diagnostics$rhat))) {
        diagnostics <- list(ess = length(cpp_collect_draws(chains)$lengths), rhat = 1)
      }
      diagnostics
    },
    retain_draws = function(positions) cpp_retain_draws(chains, positions),
    collect_draws = function() cpp_collect_draws(chains),
    default_warmup = default_warmup, can_extend = TRUE, chains = chains
  )
}

# The `advance_chains` of a sampler that sends each chain to a worker, and its draws to `store`.
build_remote_runner <- function(specification, store) {
  run_id <- paste(Sys.getpid(), basename(tempfile()))
  rounds <- list()
  function(warmup, chain_length, thin, report) {
    rounds <<- c(rounds, list(c(warmup, chain_length, thin)))
    results <- map_tasks(
      specification$seeds, advance_remote_chain, specification, run_id, rounds,
      user_objects = specification$user_objects
    )
    for (index in seq_along(results)) cpp_append_draws(store, index, results[[index]])
    report(1)
  }
}

# The chains of a worker's latest run, by seed.
worker_cache <- new.env()

# Returns the draws of the last of the `rounds`. A plan may send a chain to any worker, so one that
# lacks its current state repeats the earlier rounds.
advance_remote_chain <- function(seed, specification, run_id, rounds) {
  if (!identical(worker_cache$run_id, run_id)) {
    worker_cache$run_id <- run_id
    worker_cache$states <- list()
  }
  key <- sprintf("%.0f", seed)
  state <- worker_cache$states[[key]] %||%
    list(chain = create_chains(specification, seed), round_count = 0)
  # An interrupted round must leave no state behind.
  worker_cache$states[[key]] <- NULL
  for (round in rounds[seq_along(rounds) > state$round_count]) {
    cpp_retain_draws(state$chain, integer())
    cpp_run_chains(state$chain, round[1], round[2], round[3], 1, \(fraction) NULL)
  }
  worker_cache$states[[key]] <- list(chain = state$chain, round_count = length(rounds))
  c(cpp_collect_draws(state$chain), list(monitored = cpp_collect_monitored_values(state$chain)))
}
