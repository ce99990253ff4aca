# The posterior of the atoms' probabilities.

# The atoms' `value`, their `probability` in each draw, and the `continuous_probability`. Under
# truncation, the prior is on the proportions among the values within the `truncation_limits`.
sample_atoms <- function(observations, power, posterior) {
  draw_count <- get_draw_count(posterior)
  value <- observations$atoms$value
  if (length(value) == 0) {
    return(new_empty_atoms(draw_count))
  }
  gammas <- if (power > 0 && has_coupled_atoms(observations)) {
    sample_coupled_proportions(observations, power, posterior)
  } else {
    shapes <- rep(compute_atom_shapes(observations, power), each = draw_count)
    matrix(stats::rgamma(length(shapes), shapes), draw_count)
  }
  continuous <- gammas[, ncol(gammas)] / exp(compute_log_observable_mass(posterior, observations))
  gammas <- gammas[, seq_along(value), drop = FALSE]
  total <- rowSums(gammas) + continuous
  atoms <- list(
    value = value, probability = gammas / total, continuous_probability = continuous / total
  )
  atoms$continuous_shares <- observations$continuous_shares
  atoms
}

new_empty_atoms <- function(draw_count) {
  list(
    value = double(), probability = matrix(0, draw_count, 0),
    continuous_probability = rep(1, draw_count)
  )
}

has_atoms <- function(fit) {
  length(fit$atoms$value) > 0
}

drop_atoms <- function(fit) {
  fit$atoms <- new_empty_atoms(get_draw_count(fit$posterior))
  fit
}

# What the atoms add to the log evidence of the continuous part, as a `value` and its `se`.
compute_atom_log_evidence <- function(observations, power, posterior) {
  integral <- if (has_coupled_atoms(observations)) {
    integrate_coupled_proportions(observations, power, posterior)
  } else {
    list(value = compute_log_beta(compute_atom_shapes(observations, power)), se = 0)
  }
  integral$value <- integral$value - compute_log_beta(compute_atom_shapes(observations, 0))
  integral
}
