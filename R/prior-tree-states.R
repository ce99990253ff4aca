# The prior on the hidden states of the default tree. src/partitions/adaptive_tree.h has the model.

# The worth of a fitted centre, in observations, where censoring or truncation hides the values.
hidden_precision <- 0.4

# The mass of `centre` beyond each limit of the data, unless it is negligible.
compute_hidden_masses <- function(centre, observations) {
  masses <- compute_outer_masses(centre, find_data_limits(observations))
  masses * (masses * sum_continuous_weight(observations) > 0.5)
}

compute_outer_masses <- function(centre, limits) {
  c(evaluate_posterior(centre, limits[1], "cdf"), evaluate_posterior(centre, limits[2], "survival"))
}

# A `learned_centre` was fitted to `sample_size` observations. It is NULL for a centre that the user
# gave, whose tails are taken as known.
build_adaptive_tree_settings <- function(depth, learned_centre = NULL, sample_size = 0,
                                         hidden_masses = c(0, 0)) {
  prior <- get_adaptive_tree_prior()
  is_learned <- !is.null(learned_centre)
  widths <- if (is_learned) choose_outer_widths(learned_centre, sample_size) else c(1, 1)
  c(prior, list(
    depth = min(depth, 44), tail = build_tail_prior(prior, sample_size),
    min_outer_widths = widths, hidden_widths = hidden_masses, hidden_precision = hidden_precision,
    # With the tempered counts, a fitted centre is then worth less than the whole sample.
    max_shape_per_width = if (is_learned) 0.14 * sample_size else 0,
    min_shape_limit = if (is_learned) 3 else 15
  ))
}

# A tree that splits only towards 0 or 1, for the outer bins of a histogram.
build_outer_bin_settings <- function(centre, sample_size) {
  settings <- build_adaptive_tree_settings(Inf, centre, sample_size)
  stop <- rep(0:1, c(7, 1))
  settings$forced_split_depth <- 0
  settings$transitions[] <- rep(stop, each = 8)
  # The mass of an outer bin varies more than a tree's tail, so heavy states can be rarer.
  settings$tail <- build_tail_prior(settings, 4 * sample_size)
  settings$tail[c("max_width", "exit_probabilities")] <- list(1, stop)
  settings
}

# Seven splitting states with geometrically growing shapes, and an eighth that stops. A smooth
# density's splits become four times as even at each level. So a child's shape tends to exceed its
# parent's, and a large shape tends to be followed by a stop. The stopping probability is high
# enough that a draw has finitely many pieces.
get_adaptive_tree_prior <- function() {
  states <- 0:6
  compute_transitions <- \(location, scale) prop.table(stats::dt((states - location) / scale, 3))
  stop_probabilities <- stats::plogis(0.45 * states - 1.1)
  split_transitions <- t(vapply(states + 0.8, compute_transitions, double(7), 1))
  transitions <- split_transitions * (1 - stop_probabilities)
  list(
    shapes = c(0.5 * 3.3^states, Inf), shape_growth = 1e-3, forced_split_depth = 2,
    transitions = rbind(cbind(transitions, stop_probabilities), c(compute_transitions(2, 1.5), 0))
  )
}

# The tail starts where a few observations remain. Its two heavy states persist, and are the more
# probable the less the sample could have shown of a heavy tail.
build_tail_prior <- function(prior, sample_size) {
  heavy_weight <- clamp_values(1.2 / sqrt(sample_size), c(0.03, 0.25))
  probabilities <- prop.table(c(heavy_weight, 0.03, 0.1, 0.4, 0.2, 0.1, 0.08, 0))
  persistence <- rep(c(0.97, 0.3, 0), c(2, 5, 1))
  list(
    max_width = min(6 / sample_size, 0.25), shape = 15,
    exponents = c(0.1, 0.3, 0.6, 1, 1.4, 2.2, 6, 1),
    transitions = diag(persistence) + outer(1 - persistence, probabilities),
    exit_probabilities = drop(prior$transitions[8, ] %*% prior$transitions)
  )
}

# A tail may differ from the centre's out to four times the expected extent of the data. At a bound,
# deep cells would make a pole, or make a uniform density rough.
choose_outer_widths <- function(centre, sample_size) {
  tail_probability <- 1 / (sample_size + 3)
  quantiles <- map_from_unit(centre, c(tail_probability, 0.5, 1 - tail_probability))
  widths <- compute_outer_masses(centre, quantiles[2] + 4 * (quantiles[-2] - quantiles[2]))
  widths <- pmax(widths, min(2^-21, tail_probability / 64))
  bound_width <- if (inherits(centre, "bayesieve_uniform_centre")) 2^-4 else 2^-7
  replace(widths, is.finite(get_support(centre$domain)), bound_width)
}
