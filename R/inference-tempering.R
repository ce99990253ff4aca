# Sequential Monte Carlo from a reference distribution to a multimodal target, and the proposal that
# is fitted to its particles and to the known modes.

particle_count <- 600
max_temperature_count <- 60

# Returns equally weighted particles, a row each, or NULL if the reference misses the target's
# support. Each stage targets reference^(1 - beta) * target^beta, and halves the ESS.
run_tempering <- function(target, reference) {
  evaluate_particles <- function(z) {
    log_reference <- evaluate_log_reference(reference, z)
    log_ratio <- target(z) - log_reference
    log_ratio[!is.finite(log_ratio)] <- -Inf
    list(z = z, log_reference = log_reference, log_ratio = log_ratio)
  }
  particles <- evaluate_particles(sample_reference(reference, 4 * particle_count))
  if (sum(particles$log_ratio > -Inf) < 20) {
    return(NULL)
  }
  beta <- 0
  for (stage in seq_len(max_temperature_count)) {
    increment <- choose_beta_increment(particles$log_ratio, 1 - beta)
    index <- resample_indices(increment * particles$log_ratio, particle_count)
    particles <- lapply(particles, vec_slice, index)
    is_last <- increment == 1 - beta
    beta <- beta + increment
    for (step in 1:4) particles <- move_particles(particles, evaluate_particles, beta)
    if (is_last) break
  }
  particles$z
}

choose_beta_increment <- function(log_ratios, max_increment) {
  log_ratios <- log_ratios[log_ratios > -Inf]
  increments <- max_increment * 2^-seq(0, 60, by = 0.5)
  keeps_ess <- \(increment) compute_weights_ess(increment * log_ratios) >= length(log_ratios) / 2
  Find(keeps_ess, increments) %||% min(increments)
}

# Differential evolution. The difference of two particles has the shape of a mode if they share one,
# and otherwise leads from one mode to another.
move_particles <- function(particles, evaluate_particles, beta) {
  z <- particles$z
  count <- nrow(z)
  scales <- ifelse(stats::runif(count) < 0.15, 1, 2^stats::runif(count, -5, 0.5) / sqrt(ncol(z)))
  differences <- z[sample.int(count), , drop = FALSE] - z[sample.int(count), , drop = FALSE]
  trial <- evaluate_particles(z + scales * differences * stats::rnorm(length(z), 1, 0.02))
  log_ratio <- trial$log_reference - particles$log_reference +
    beta * (trial$log_ratio - particles$log_ratio)
  accept_trials(particles, trial, log_ratio)
}

# A component for each mode, and for each cluster of the `particles` that those leave uncovered.
# Tempering can misjudge the modes' masses, so importance sampling then corrects the weights.
# Returns the `proposal` and its last weighted sample.
fit_multimodal_proposal <- function(target, modes, particles) {
  proposal <- new_proposal(modes, vapply(modes, estimate_log_mass, 0))
  if (!is.null(particles)) proposal <- add_particle_components(proposal, target, particles)
  count <- clamp_values(150 * length(proposal$components), c(3000, 2e4))
  for (round in 1:6) {
    sample <- sample_weighted_points(target, proposal, count)
    # Truncation keeps a few large weights from collapsing a component.
    limit <- compute_log_sum_exp(sample$log_weights) - log(count) / 2
    proposal <- fit_proposal(sample$z, proposal, pmin(sample$log_weights, limit))
    if (round > 1 && compute_weights_ess(sample$log_weights) > count / 2) break
  }
  c(sample, list(proposal = proposal))
}

max_added_component_count <- 16

add_particle_components <- function(proposal, target, particles) {
  values <- target(particles)
  particles <- particles[is.finite(values), , drop = FALSE]
  values <- values[is.finite(values)]
  neighbour_count <- 30 + 3 * ncol(particles)
  if (length(values) < 2 * neighbour_count) {
    return(proposal)
  }
  sds <- pmax(apply(particles, 2, stats::sd), 1e-150)
  for (iteration in seq_len(max_added_component_count)) {
    log_weights <- values - evaluate_proposal(proposal, particles)$log_density
    if (max(log_weights) < stats::quantile(log_weights, 0.25) + 2) break
    centre <- particles[which.max(log_weights), ]
    rows <- order(colSums(((t(particles) - centre) / sds)^2))[seq_len(neighbour_count)]
    neighbours <- particles[rows, , drop = FALSE]
    widths <- pmax(apply(neighbours, 2, stats::sd), 1e-6 * sds)
    initial <- list(location = centre, covariance_factor = diag(widths, length(widths)))
    proposal <- new_proposal(
      c(proposal$components, list(fit_component(neighbours, initial, prior_count = 2))),
      c(proposal$log_weights, log(0.05))
    )
  }
  proposal
}
