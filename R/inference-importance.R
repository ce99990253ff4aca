# Importance sampling, plain and annealed.

min_importance_ess <- 100

# The log of the mean weight, as a `value` and its `se`. `sample_log_weights(count)` is called until
# the standard error is at most `se`, or more than `max_count` have been drawn.
estimate_log_integral <- function(sample_log_weights, se, min_count, max_count) {
  log_weights <- double()
  repeat {
    log_weights <- c(log_weights, sample_log_weights(max(length(log_weights), min_count)))
    estimate <- estimate_log_mean(log_weights)
    if (isTRUE(estimate$se <= se) || length(log_weights) > max_count) {
      return(estimate)
    }
  }
}

compute_weights_ess <- function(log_weights) {
  weights <- exp(log_weights - max(log_weights, -1e300))
  sum(weights)^2 / max(sum(weights^2), 1)
}

# Returns all `log_weights`, and the `retained` draws with their `retained_log_weights`. Rejection
# control bounds the memory: a draw below a threshold is dropped at random, or else raised to it.
run_importance_sampler <- function(sample_draws, compute_log_weights, target_ess, max_count) {
  log_weights <- retained_log_weights <- double()
  retained <- list()
  repeat {
    count <- length(log_weights)
    draws <- sample_draws(min(max(count %/% 8, 1000), 2e4, max_count - count))
    added <- compute_log_weights(draws)
    log_weights <- c(log_weights, added)
    candidates <- c(retained_log_weights, added)
    threshold <- compute_log_sum_exp(log_weights) - log(8 * target_ess)
    is_retained <- candidates - log(stats::runif(length(candidates))) > threshold
    retained <- c(retained, draws)[is_retained]
    retained_log_weights <- pmax(candidates[is_retained], threshold)
    is_done <- compute_weights_ess(log_weights) >= target_ess || length(log_weights) >= max_count
    if (is_done || is_degenerate(log_weights, max_count)) break
  }
  list(log_weights = log_weights, retained = retained, retained_log_weights = retained_log_weights)
}

# The ESS would be too low even at `max_count`, or the largest weights differ so much that no draw
# is near the posterior.
is_degenerate <- function(log_weights, max_count) {
  largest <- -sort(-log_weights, partial = c(1, 100))[c(1, 100)]
  growth <- max_count / length(log_weights)
  5 * growth * max(compute_weights_ess(log_weights), 1) < min_importance_ess ||
    (growth <= 1000 && is.finite(largest[2]) && largest[1] - largest[2] > 1000)
}

diagnose_weights <- function(log_weights, call) {
  count <- length(log_weights)
  if (all(log_weights == -Inf)) {
    raise_error("None of {count} densities from the prior could have produced {.arg x}.", call)
  }
  ess <- compute_weights_ess(log_weights)
  relative <- pmax(log_weights - max(log_weights), -700)
  # Equal weights have no tail, and loo reports that as an infinite k.
  pareto_k <- loo::pareto_k_values(suppressWarnings(loo::psis(relative, r_eff = 1)))
  if (!is.finite(pareto_k) && ess >= min_importance_ess) pareto_k <- -Inf
  if (ess < min_importance_ess || (pareto_k > 0.7 && ess < count / 10)) {
    raise_error(c(
      "The weights have collapsed, so there is no estimate: {count} draws from the prior have an
       effective sample size of {signif(ess, 3)}, and a Pareto k of {signif(pareto_k, 2)}.",
      i = "Lower {.arg power}, raise {.arg max_draws}, or use a prior that has a sampler."
    ), call)
  }
  list(ess = ess, pareto_k = pareto_k)
}

# Systematic resampling, in random order.
resample_indices <- function(log_weights, count) {
  cdf <- cumsum(prop.table(exp(log_weights - max(log_weights))))
  levels <- (sample.int(count) - stats::runif(1)) / count
  pmin(findInterval(levels, cdf) + 1L, length(cdf))
}

annealing_batch_size <- 32
max_annealing_length <- 2^14
max_total_annealing_steps <- 2^21

# `create_chains(seeds)` starts C++ chains on a likelihood whose terms have the `total_weight`.
anneal_log_evidence <- function(create_chains, total_weight, se, threads) {
  run_batch <- function(step_count) {
    chains <- create_chains(sample_seeds(annealing_batch_size))
    cpp_anneal_chains(chains, build_annealing_schedule(total_weight, step_count), threads)
  }
  step_count <- 128
  log_weights <- run_batch(step_count)
  while (stats::var(log_weights) > 1 && step_count < max_annealing_length) {
    factor <- clamp_values(ceiling(1.5 * stats::var(log_weights)), c(2, 8))
    step_count <- min(step_count * factor, max_annealing_length)
    log_weights <- run_batch(step_count)
  }
  max_run_count <- max_total_annealing_steps / step_count
  while (estimate_log_mean(log_weights)$se > se && length(log_weights) < max_run_count) {
    log_weights <- c(log_weights, run_batch(step_count))
  }
  estimate <- estimate_log_mean(log_weights)
  if (estimate$se > se) {
    cli::cli_warn(c(
      "The log evidence has a standard error of {signif(estimate$se, 2)}, above the {se} sought.",
      i = "The runs reached their limit. Above an error of 0.3 the estimate tends to be too low."
    ), class = "bayesieve_unconverged")
  }
  estimate
}

# The inverse temperatures. A chain first converges to the prior, and the weight of the data then
# grows geometrically.
build_annealing_schedule <- function(total_weight, step_count) {
  scale <- 50 * total_weight
  c(rep(0, 150), expm1(seq_len(step_count) / step_count * log1p(scale)) / scale)
}
