# A free cell is a whole number whose probability has its own parameter, with Jeffreys' prior. The
# latent variable then gives only the relative probabilities of the other numbers.
#
# A smooth density cannot follow a spike such as excess zeros. Nor does it help with a number that
# was observed very often, whose narrow constraint on the density would stall a sampler.

max_cell_weight <- 300
max_free_cell_count <- 256
free_cell_prior_count <- 0.5

# The `index` of the free cells among the points, and the `latent_weight` that each keeps in the fit
# of the latent variable, so that the density stays level across it.
find_free_cells <- function(observations) {
  value <- observations$points$value
  weight <- observations$points$weight
  is_adjacent <- diff(value) == 1
  weight_below <- c(0, weight[-length(weight)] * is_adjacent)
  neighbour_weight <- pmax(weight_below, c(weight[-1] * is_adjacent, 0))
  is_spike <- weight - neighbour_weight > 3.5 * sqrt(weight + neighbour_weight)
  limit <- max_cell_weight
  if (sum(weight > limit) > max_free_cell_count) limit <- sum(weight) / max_free_cell_count
  index <- which(is_spike | weight > limit)
  index <- sort(utils::head(index[order(-weight[index])], max_free_cell_count))
  # A censored observation might equal the number, and the likelihood would then not factorise.
  intervals <- observations$intervals
  index <- Filter(\(i) !any(intervals$lower < value[i] & value[i] < intervals$upper), index)
  level_weight <- pmax(neighbour_weight, 1)
  # A density that falls from a pole is higher in its first cell than in the second.
  if (isTRUE(value[3] - value[1] == 2)) {
    level_weight[1] <- level_weight[1] * clamp_values((weight[2] / weight[3])^2, c(1, 3))
  }
  latent_weight <- pmin(ifelse(is_spike, level_weight, Inf), weight, limit)
  list(index = index, latent_weight = latent_weight[index])
}

reduce_free_cell_weights <- function(observations, free_cells) {
  observations$points$weight[free_cells$index] <- free_cells$latent_weight
  observations$total_weight <- sum(observations$points$weight, observations$intervals$weight)
  observations
}

# The integers split at the free cells and the truncation limits. Each segment is the range
# (`start`, `end`]. It `is_free`, or `is_shared` if it holds other observable numbers, or neither.
build_segments <- function(observations, free_cells) {
  values <- observations$points$value[free_cells$index]
  limits <- floor(observations$truncation_limits)
  end <- sort(unique(c(values - 1, values, limits[is.finite(limits)], Inf)))
  start <- c(-Inf, end[-length(end)])
  is_free <- end %in% values
  is_shared <- !is_free & start >= limits[1] & end <= limits[2]
  new_table(start = start, end = end, is_free = is_free, is_shared = is_shared)
}

# The parameters of the Dirichlet posterior. Any last one is that of all the shared segments.
compute_free_cell_shapes <- function(observations, free_cells, segments, power) {
  weights <- observations$points$weight[free_cells$index]
  shared_weight <- if (any(segments$is_shared)) max(observations$total_weight - sum(weights), 0)
  free_cell_prior_count + power * c(weights, shared_weight)
}

# `base` is the posterior from the reduced weights. It gives the mass beyond any truncation limits.
sample_free_cells <- function(base, observations, free_cells, power) {
  segments <- build_segments(observations, free_cells)
  shapes <- compute_free_cell_shapes(observations, free_cells, segments, power)
  draw_count <- get_draw_count(base)
  shapes <- rep(shapes, each = draw_count)
  gammas <- matrix(stats::rgamma(length(shapes), shapes), draw_count)
  masses <- base_masses <- compute_range_probabilities(base, segments$start, segments$end)
  shared <- base_masses[, segments$is_shared, drop = FALSE]
  observable <- cbind(
    gammas[, seq_along(free_cells$index), drop = FALSE],
    gammas[, ncol(gammas)] * shared / pmax(rowSums(shared), .Machine$double.xmin)
  )
  index <- c(which(segments$is_free), which(segments$is_shared))
  masses[, index] <- prop.table(observable, 1) * rowSums(base_masses[, index, drop = FALSE])
  description <- base$description
  description$headline <- c(description$headline, Separate = paste(
    "probabilities for the frequent values",
    toString(format_number(segments$end[segments$is_free], 15), width = 40)
  ))
  new_posterior(
    "reweighted", base, base$sampling, base$domain,
    ends = segments$end, masses = masses, base_masses = base_masses, free_cells = free_cells,
    parameters = get_posterior_parameters(base), is_smooth = FALSE, description = description
  )
}

# The likelihood of the reduced weights is that of the shared numbers given that they are shared,
# times a multinomial one of the free cells. The second is removed at the posterior mean.
#' @export
compute_log_evidence.bayesieve_reweighted <- function(posterior, prior, observations, power, se,
                                                      threads) {
  free_cells <- posterior$free_cells
  segments <- build_segments(observations, free_cells)
  compute_log_normaliser <- function(power) {
    compute_log_beta(compute_free_cell_shapes(observations, free_cells, segments, power))
  }
  value <- compute_log_normaliser(power) - compute_log_normaliser(0)
  reduced <- reduce_free_cell_weights(observations, free_cells)
  shared_weight <- sum(reduced$points$weight[-free_cells$index], reduced$intervals$weight)
  if (shared_weight == 0) {
    return(list(value = value, se = 0))
  }
  masses <- colMeans(posterior$base_masses)
  proportions <- prop.table(c(masses[segments$is_free], sum(masses[segments$is_shared])))
  evidence <- compute_log_evidence(posterior$draws, prior, reduced, power, se, threads)
  evidence$value <- evidence$value + value -
    power * sum(c(free_cells$latent_weight, shared_weight) * log(proportions))
  evidence
}
