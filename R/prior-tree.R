#' Pólya tree
#'
#' A Pólya tree recursively splits the support into cells of equal probability under a centre
#' distribution. At level \eqn{k}, each cell gives a fraction \eqn{V \sim \mathrm{Beta}(a_k, a_k)}{V
#' ~ Beta(a_k, a_k)} of its mass to its left half. The posterior adds the counts in the halves,
#' times the power, to the two shapes. Without censoring or truncation its draws are exact, and the
#' estimate and evidence have no Monte Carlo error.
#'
#' @section With `a` given:
#' This is the tree of section 3.1 of Walker and Hjort (2001). [density_moments()] gives its mean
#' and sd in closed form. Its mean at power \eqn{p} is the ordinary posterior mean under
#' \eqn{a_k / p}, but its spread is wider.
#'
#' At infinite depth the tree has a density only if \eqn{\sum 1 / a_k} is finite. Beyond level 52
#' the cells' widths are below double precision. The deeper levels enter the mean, sd and evidence
#' through their infinite products, and a drawn density through a lognormal factor with the same two
#' moments.
#'
#' @section With `a` left out:
#' Each cell has a hidden state that sets its shape, and the states follow a Markov chain down the
#' tree, as in Ma (2017). So the tree goes deep where the data have structure, and stops where they
#' look like the centre. Every shape is at least \eqn{k^3 / 1000}, which keeps the sum of
#' \eqn{a_k^{-1/2}} finite, as condition (B) of Walker and Hjort asks. A value updates the tree only
#' down to the first cell that contains no other, so it causes no spike.
#'
#' A learned centre is not taken as known. The coarsest cells, and those at either end, always
#' split, with shapes that are worth less than the data. Where only a few observations remain, a
#' hidden state raises the centre's tail probability to a power, so each draw has its own weight of
#' tail.
#'
#' The posterior is the plain average of those on 64 shifted partitions, which smooths the estimate,
#' and the evidence is the average of theirs. Each draw is still discontinuous.
#'
#' @section The centre:
#' By default the centre is the uniform if the support is bounded and the prior's shape is given.
#' Otherwise it is learned: a normal, fitted after one of the transformations that
#' [dirichlet_mixture()] describes. Clusters that lie far apart get a normal each. `summary()` names
#' the centre.
#'
#' @section Rounded data:
#' A rounded value's weight is spread over its interval in proportion to the centre, and says
#' nothing of splits that are finer than the rounding. This keeps the closed form. It approximates
#' the likelihood of the interval, closely unless the grid is coarse relative to the density's
#' features.
#'
#' @section Censored, grouped and truncated data:
#' These have no closed form, and are sampled by MCMC under [sampler_control()]. Each interval, a
#' rounded value's included, contributes its probability, and each observation is divided by the
#' probability of its truncation limits, all to the power. So the band includes the uncertainty of
#' where in its interval a value lies. Large samples are binned, as for the mixture.
#'
#' The estimate and [density_moments()] then come from the draws, and [log_evidence()] is an error.
#' Compare such fits with [loo()][loo.bayesieve_fit]. Beyond the last censoring time, and outside
#' the truncation limits, the estimate follows the centre. Under the default settings the centre is
#' worth less than one observation there, so the band holds nearly any distribution.
#'
#' @section Trees under MCMC:
#' With `a` left out, the posterior is the average over 16 shifted partitions, and a value updates
#' every level. With `a` given, the first eight levels are sampled. Deeper splits are updated by
#' exact and rounded values alone, so the likelihood of a censored interval follows the centre
#' within those of the 256 cells that hold its endpoints.
#'
#' @param a A function of the level \eqn{k = 1, 2, \ldots} that returns the positive shape
#'   \eqn{a_k}. For a finite `depth` it may be the shapes themselves, or one for all levels.
#' @param depth The number of levels, at most 52, or `Inf`. Within the last cells the density
#'   follows the centre.
#' @param centre A continuous distribution: a [family_member()], a list of the functions `d`, `p`
#'   and `q`, a density function alone, or a name such as `"norm"`. Its support is the prior's own.
#'   On a narrower `support` it is truncated.
#' @returns A prior for [bayes_density()], whose default power is 0.5.
#' @references
#' Walker, S. and Hjort, N. L. (2001). On Bayesian consistency. *Journal of the Royal Statistical
#' Society B*, 63, 811--821.
#'
#' Ma, L. (2017). Adaptive shrinkage in Pólya tree type models. *Bayesian Analysis*, 12, 779--805.
#' @examples
#' plot(bayes_density(rivers, polya_tree(), support = c(0, Inf)))
#'
#' # Walker and Hjort's tree, centred on a standard normal
#' tree <- polya_tree(a = function(k) k^3, depth = 8, centre = "norm")
#' plot(bayes_density(scale(faithful$eruptions), tree))
#' @export
polya_tree <- function(a = NULL, depth = Inf, centre = NULL) {
  if (!identical(depth, Inf)) {
    is_valid <- is_number(depth) && depth == round(depth) && depth >= 1 && depth <= max_tree_depth
    requirement <- "Inf or a whole number from 1 to 52, as finer cells cannot be stored"
    check_requirement(is_valid, depth, requirement, "depth", environment())
  }
  if (!is.null(a)) compute_level_shapes(a, seq_len(min(depth, max_tree_depth)), environment())
  centre <- parse_centre(centre)
  new_centred_prior(
    "polya_tree",
    label = paste0(if (is.null(a)) "Adaptive ", "P\u00f3lya tree"),
    arguments = list(a = a, depth = if (is.finite(depth)) depth, centre = centre),
    capabilities = all_capabilities
  )
}

max_tree_depth <- 52

#' @export
fit_posterior.bayesieve_polya_tree <- function(prior, observations, power, control, call) {
  a <- prior$arguments[["a"]]
  depth <- prior$arguments$depth %||% Inf
  centre <- resolve_centre(prior$arguments$centre, !is.null(a), observations, control$threads, call)
  requires_chains <- should_run_chains(observations, power)
  if (is.null(a)) {
    fit_tree <- if (requires_chains) sample_adaptive_tree else fit_adaptive_tree
    settings <- if (is.null(prior$arguments$centre)) {
      sample_size <- sum_continuous_weight(observations, open_factor = 0.1)
      hidden_masses <- compute_hidden_masses(centre, observations)
      build_adaptive_tree_settings(depth, centre, sample_size, hidden_masses)
    } else {
      build_adaptive_tree_settings(depth)
    }
    return(fit_tree(settings, centre, observations, power, control))
  }
  fit_tree <- if (requires_chains) sample_dyadic_tree else fit_dyadic_tree
  fit_tree(a, depth, centre, observations, power, control, call)
}

# The splits of the first six levels.
list_tree_discontinuities <- function(centre, depth = Inf) {
  cell_count <- 2^min(depth, 6)
  map_from_unit(centre, seq_len(cell_count - 1) / cell_count)
}

# The default tree, whose model is in src/partitions/adaptive_tree.h.
fit_adaptive_tree <- function(settings, centre, observations, power, control) {
  terms <- build_likelihood_terms(observations, step_bin_fraction)
  data <- distribute_bin_weights(centre, terms$observed, power)
  shifts <- generate_golden_sequence(64)
  max_single_weight <- 1.001 * power * max(get_observation_weights(observations$frame))
  sample_trees <- function(seeds) {
    cpp_sample_adaptive_trees(data, settings, shifts, max_single_weight, seeds, control$threads)
  }
  sampling <- new_independent_sampling(control)
  if (sampling$draw_count > 1e4) {
    pilot_draws <- sample_trees(seq_along(shifts))$draws
    check_draw_memory(2 * mean(lengths(pilot_draws$log_densities)), control)
  }
  trees <- sample_trees(sample_seeds(sampling$draw_count))
  new_centred_posterior(
    "piecewise", trees$draws, sampling, centre, control$threads,
    exact_mean = trees$mean, log_bayes_factor = estimate_log_mean(trees$log_evidences)$value,
    parameters = cbind(pieces = lengths(trees$draws$log_densities)),
    discontinuities = list_tree_discontinuities(centre)
  )
}

# Each shift needs its own warm-up, so there are fewer than in closed form.
sample_adaptive_tree <- function(settings, centre, observations, power, control) {
  data <- build_chain_data(centre, build_likelihood_terms(observations), power)
  shifts <- generate_golden_sequence(16)
  chains <- specify_chains(
    cpp_create_adaptive_tree_chains, data, settings, shifts,
    control = control
  )
  trees <- run_partition_chains(chains, control, 30 * length(shifts), 64)
  new_centred_posterior(
    "piecewise", trees$draws, trees$sampling, centre, control$threads,
    exact_mean = trees$mean, parameters = cbind(pieces = lengths(trees$draws$log_densities)),
    discontinuities = list_tree_discontinuities(centre)
  )
}

# The tree of Walker and Hjort (2001), with fixed shapes `a`.
fit_dyadic_tree <- function(a, depth, centre, observations, power, control, call) {
  tree <- build_dyadic_tree(a, depth, centre, observations, power, call)
  sampling <- new_independent_sampling(control)
  new_centred_posterior(
    "dyadic_tree", sample_seeds(sampling$draw_count), sampling, centre, control$threads,
    tree = tree, statistic = "draw", exact_mean = TRUE,
    discontinuities = list_tree_discontinuities(centre, depth)
  )
}

# The levels of a tree with fixed shapes that are sampled by MCMC. Deeper ones are conjugate.
max_sampled_depth <- 8

sample_dyadic_tree <- function(a, depth, centre, observations, power, control, call) {
  levels <- seq_len(min(depth, max_sampled_depth))
  tree <- if (depth > max_sampled_depth) {
    build_dyadic_tree(a, depth, centre, observations, power, call)
  }
  chains <- specify_chains(
    cpp_create_dyadic_tree_chains,
    build_chain_data(centre, build_likelihood_terms(observations), power),
    compute_level_shapes(a, levels, call),
    control = control
  )
  coarse <- run_partition_chains(chains, control, 100, 2^length(levels))
  coarse$draws$edges <- coarse$draws$edges[1]
  new_tree_posterior <- function(class, ...) {
    new_centred_posterior(
      class, coarse$draws, coarse$sampling, centre, control$threads,
      exact_mean = coarse$mean, discontinuities = list_tree_discontinuities(centre, depth), ...
    )
  }
  if (is.null(tree)) {
    return(new_tree_posterior("piecewise"))
  }
  tree$shapes[levels] <- even_split_shape
  new_tree_posterior(
    c("refined_tree", "piecewise"),
    tree = tree, seeds = sample_seeds(coarse$sampling$draw_count), statistic = "draw"
  )
}

build_dyadic_tree <- function(a, depth, centre, observations, power, call) {
  c(
    list(
      shapes = compute_level_shapes(a, seq_len(min(depth, max_tree_depth)), call),
      data = build_dyadic_data(depth, centre, observations, power)
    ),
    if (is.finite(depth)) {
      list(deep_shapes = double(), deep_counts = double())
    } else {
      group_deep_levels(a, call)
    }
  )
}

# From this shape on, a split is exactly even in double precision.
even_split_shape <- 1e100

compute_level_shapes <- function(a, levels, call) {
  pmin(evaluate_sequence(a, levels, "a", call), even_split_shape)
}

# A tree with far fewer cells than the data have values needs only the weight in each cell.
build_dyadic_data <- function(depth, centre, observations, power) {
  points <- observations$points
  if (is_rounded(observations) || 4 * 2^depth > nrow(points)) {
    return(distribute_bin_weights(centre, build_finest_intervals(observations), power))
  }
  starts <- (seq_len(2^depth) - 1) / 2^depth
  edges <- cummax(map_from_unit(centre, starts[-1]))
  last_index <- c(findInterval(edges, points$value, left.open = TRUE), nrow(points))
  cumulative_weight <- cumsum(points$weight)[pmax(last_index, 1)] * (last_index > 0)
  list(lower = starts, upper = starts, cumulative_weight = c(0, power * cumulative_weight))
}

# The levels beyond `max_tree_depth` matter through the sums of the powers of 1 / a_k. They are
# merged into a few groups that preserve the first two sums.
group_deep_levels <- function(a, call) {
  levels <- (max_tree_depth + 1):1024
  compute_inverses <- function(levels) 1 / compute_level_shapes(a, levels, call)
  inverses <- compute_inverses(levels)
  sums <- rowsum(cbind(inverses, inverses^2), floor(3 * log2(levels)))
  tail_sums <- if (inverses[length(levels)] > 1e-30) compute_tail_sums(compute_inverses)
  if (any(tail_sums == Inf)) {
    raise_error(c(
      "With this {.arg a} the tree has no density, as the sum of {.code 1 / a(k)} is infinite.",
      i = "Let {.arg a} grow faster than {.code k}, or give a finite {.arg depth}."
    ), call)
  }
  sums <- unname(rbind(sums, tail_sums))
  list(deep_shapes = sums[, 1] / sums[, 2], deep_counts = sums[, 1]^2 / sums[, 2])
}

#' @export
compute_log_bayes_factor.bayesieve_dyadic_tree <- function(posterior, power, se, threads) {
  list(value = cpp_compute_tree_log_evidence(posterior$tree, power), se = 0)
}
