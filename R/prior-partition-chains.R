# Samples trees and histograms by MCMC where censoring or truncation leaves no closed form. The
# moves are in src/partitions/split_tree.h.

# At a `power` of zero the posterior is the prior, which has a closed form.
should_run_chains <- function(observations, power) {
  power > 0 && any(c("censoring", "truncation") %in% list_required_capabilities(observations))
}

# The tempered `terms` on the unit interval, and the points at which convergence is judged.
build_chain_data <- function(centre, terms, power) {
  observed <- map_intervals_to_unit(centre, terms$observed)
  combined <- combine_terms(observed, map_intervals_to_unit(centre, terms$truncation))
  combined$coefficient <- power * combined$coefficient
  is_informative <- combined$lower > 0 | combined$upper < 1
  deciles <- if (nrow(observed) > 0) estimate_quantiles(observed, 1:9 / 10) else 1:9 / 10
  list(terms = vec_slice(combined, is_informative), monitored_points = deciles)
}

# An interval that the centre maps to a single double becomes a point.
map_intervals_to_unit <- function(centre, intervals) {
  lower <- map_to_unit(centre, intervals$lower)
  upper <- pmax(map_to_unit(centre, intervals$upper), lower)
  upper[upper == max_below_one & intervals$lower < intervals$upper] <- 1
  new_intervals(lower, upper, intervals$weight)
}

# Returns the piecewise `draws` with their `mean` and `labels`, and the `sampling` record.
run_partition_chains <- function(chains, control, default_warmup, piece_count) {
  check_draw_memory(4 * piece_count, control)
  sampler <- build_native_sampler(chains, control, default_warmup)
  sampler$diagnose_chains <- function() diagnose_partition_chains(sampler$chains, control$chains)
  sampler$collect_draws <- function() cpp_collect_step_densities(sampler$chains)
  run <- run_until_converged(sampler, control)
  c(run$draws, run["sampling"])
}

# A chain interleaves its strata, which would hide their autocorrelation. So the values are ranked
# within each stratum, whose draws are made consecutive in each half of a chain.
diagnose_partition_chains <- function(chains, chain_count) {
  values <- matrix(cpp_collect_monitored_values(chains), ncol = 10, byrow = TRUE)
  stratum <- values[, 10]
  ranks <- values[, 1:9, drop = FALSE]
  for (rows in split(seq_along(stratum), stratum)) {
    ranks[rows, ] <- apply(ranks[rows, , drop = FALSE], 2, rank) / (length(rows) + 1)
  }
  # A histogram of one bin is constant.
  is_varying <- colSums(ranks != 0.5) > 0
  if (!any(is_varying)) {
    return(list(ess = nrow(values), rhat = 1))
  }
  half_chain <- ceiling(2 * chain_count * seq_along(stratum) / length(stratum))
  cpp_diagnose_draws(ranks[order(half_chain, stratum), is_varying, drop = FALSE], chain_count)
}
