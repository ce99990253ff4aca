#' Settings of the sampler
#'
#' By default sampling continues until the density at each of the data's deciles has a bulk
#' effective sample size (ESS) of at least 400 and an R-hat of at most 1.01, as Vehtari et al.
#' (2021) define them. A prior on parameters that is sampled by MCMC applies these criteria to the
#' parameters instead. The sampler keeps 1000 to 2000 draws, and spaces them more widely as the run
#' grows, up to 32 times the starting `thin`. A warning says if ESS then is below 100 or R-hat above
#' 1.05.
#'
#' A prior whose draws are exact or independent keeps 1000, and uses only `draws` and `threads`.
#'
#' [set.seed()] fixes the result, whatever the number of threads or the plan.
#'
#' @section Several processes or machines:
#' Under a [future::plan()] that is not sequential, the chains, the groups that are fitted alone and
#' the refits of `loo()` run on its workers, each with one thread. Every worker needs this package.
#' A round trip takes longer than a typical fit, so a plan helps only fits that take seconds. Use
#' persistent workers, as of `"multisession"` or `"cluster"`: under `"multicore"` each round of
#' sampling repeats the earlier ones. The chains of a prior on parameters without covariates adapt
#' together, and stay in one process.
#'
#' ```r
#' future::plan("cluster", workers = c("host1", "host2"))
#' bayes_density(airquality)
#' ```
#'
#' @param chains The number of chains, from 1 to 64.
#' @param draws The number of draws to keep over all chains, at most 1e6, and rounded up to a
#'   multiple of `chains`. A number makes the run's length fixed. A tree, histogram or series
#'   refuses draws that would take more than 2 GiB.
#' @param warmup The number of tuning steps in each chain. `NULL` chooses it from the data.
#' @param threads The maximum number of threads, for sampling and for evaluating the fit.
#' @param progress Whether a long run shows a progress bar.
#' @param thin The number of steps from one kept draw to the next, at the start.
#' @returns A list for the `control` argument of [bayes_density()].
#' @references Vehtari, A., Gelman, A., Simpson, D., Carpenter, B. and Bürkner, P.-C. (2021).
#'   Rank-normalization, folding, and localization: an improved R-hat for assessing convergence of
#'   MCMC. *Bayesian Analysis*, 16, 667--718.
#' @examples
#' bayes_density(precip, control = sampler_control(chains = 2, draws = 4000))
#' @export
sampler_control <- function(chains = 4, draws = NULL, warmup = NULL, threads = 2,
                            progress = interactive(), thin = 3) {
  check_count(chains, 1, 64)
  check_count(draws, chains, 1e6, allow_null = TRUE)
  check_count(warmup, 0, 1e9, allow_null = TRUE)
  check_count(threads, 1, 1024)
  check_flag(progress)
  check_count(thin, 1, 1e6)
  structure(
    list(
      chains = chains, draws = draws, warmup = warmup, threads = threads,
      progress = progress, thin = thin
    ),
    class = "bayesieve_control"
  )
}

default_draw_count <- 1000
convergence_target <- list(ess = 400, rhat = 1.01)
warning_threshold <- list(ess = 100, rhat = 1.05)
max_thin_factor <- 32

get_min_chain_length <- function(control) {
  ceiling((control$draws %||% default_draw_count) / control$chains)
}

check_draw_memory <- function(doubles_per_draw, control) {
  draw_count <- control$draws %||% default_draw_count
  check_memory(doubles_per_draw * draw_count, "Ask for fewer {.arg draws}.", NULL)
}

# The `sampling` record of draws that need no Markov chain. They are split into chains regardless,
# for the packages that expect some.
new_independent_sampling <- function(control, description = "exact and independent") {
  draw_count <- get_min_chain_length(control) * control$chains
  list(
    type = "independent", chain_count = control$chains, draw_count = draw_count, ess = draw_count,
    rhat = NA_real_, description = description
  )
}

is_converged <- function(diagnostics, threshold = convergence_target) {
  isTRUE(min(diagnostics$ess) >= threshold$ess && max(diagnostics$rhat) <= threshold$rhat)
}

warn_if_unconverged <- function(sampling, call) {
  if (sampling$type == "mcmc" && !is_converged(sampling, warning_threshold)) {
    cli::cli_warn(c(
      "The chains have not converged: bulk ESS is {round(sampling$ess)} and R-hat is
       {round(sampling$rhat, 2)}.",
      i = sprintf(
        "Run them for longer, with {.code control = sampler_control(thin = %.0f, draws = %.0f)}.",
        8 * sampling$thin, max(sampling$draw_count, default_draw_count)
      )
    ), call = call, class = "bayesieve_unconverged")
  }
}

# Warms up, then samples in rounds until the chains have converged. Returns the `draws` and their
# `sampling` record. A sampler is a list of:
#
# * `advance_chains(warmup, chain_length, thin, report)`, which takes `warmup` tuning steps and adds
#   `chain_length` draws to each chain, and calls `report()` with the fraction done;
# * `diagnose_chains()`, which returns the `ess` and `rhat` of each monitored quantity;
# * `collect_draws()`, and the `default_warmup`;
# * `can_extend`, with `retain_draws(positions)`, which discards all other draws in each chain. If
#   it is FALSE, each round replaces the draws of the last.
run_until_converged <- function(sampler, control) {
  if (control$progress) cli::cli_progress_bar("Sampling", total = 1, auto_terminate = FALSE)
  env <- environment()
  report <- function(fraction) {
    if (control$progress) cli::cli_progress_update(set = fraction, .envir = env)
  }
  advance_run <- function(run, warmup, chain_length) {
    sampler$advance_chains(warmup, chain_length, run$thin, report)
    run$warmup <- run$warmup + warmup
    run$chain_length <- run$chain_length + chain_length
    run[c("ess", "rhat")] <- sampler$diagnose_chains()
    run
  }
  min_length <- get_min_chain_length(control)
  run <- list(chain_length = 0, warmup = 0, thin = control$thin)
  run <- advance_run(run, control$warmup %||% sampler$default_warmup, min_length)
  while (is.null(control$draws) && !is_converged(run)) {
    if (sampler$can_extend && run$chain_length < 2 * min_length) {
      run <- advance_run(run, 0, ceiling(min_length / 2))
    } else if (run$thin < control$thin * max_thin_factor) {
      run <- double_thinning(run, sampler, advance_run, min_length)
    } else {
      break
    }
  }
  list(draws = sampler$collect_draws(), sampling = list(
    type = "mcmc", chain_count = control$chains, draw_count = run$chain_length * control$chains,
    warmup = run$warmup, thin = run$thin, ess = min(run$ess), rhat = max(run$rhat)
  ))
}

# Chains with a large R-hat were not yet stationary, or are in a minor mode. Their draws are
# discarded, and they warm up again for longer.
double_thinning <- function(run, sampler, advance_run, min_length) {
  run$thin <- 2 * run$thin
  if (!sampler$can_extend) {
    return(advance_run(replace(run, "chain_length", 0), 0, min_length))
  }
  is_stationary <- isTRUE(max(run$rhat) < 1.1)
  positions <- if (is_stationary) seq(2, run$chain_length, by = 2) else integer()
  sampler$retain_draws(positions)
  run$chain_length <- length(positions)
  if (is_stationary) {
    advance_run(run, 0, ceiling(min_length / 2))
  } else {
    advance_run(run, min_length * run$thin / 2, min_length)
  }
}
