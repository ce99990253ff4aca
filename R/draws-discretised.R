# Draws on the integers, in which the probability of k is that of a cell of the latent variable. The
# cell is the image of [k - 1/2, k + 1/2] under the affine map `cells`.

map_to_latent <- function(cells, x) {
  cells$location + cells$scale * x
}

#' @export
evaluate_draws.bayesieve_discretised <- function(posterior, x, quantity) {
  if (quantity == "quantile") {
    return(compute_discretised_quantiles(posterior, x))
  }
  counts <- floor(x + 1e-7)
  distinct <- unique(counts)
  if (quantity %in% c("cdf", "survival")) {
    values <- evaluate_upper_edges(posterior, distinct, quantity)
    return(values[, match(counts, distinct), drop = FALSE])
  }
  values <- compute_cell_log_probabilities(posterior, distinct)
  values <- values[, match(counts, distinct), drop = FALSE]
  values[, abs(x - counts) > 1e-7] <- -Inf
  if (quantity == "density") exp(values) else values
}

# The "cdf" or "survival" at whole numbers, which is exact at and beyond the bounds.
evaluate_upper_edges <- function(posterior, counts, quantity) {
  edges <- map_to_latent(posterior$cells, counts + 0.5)
  edges[counts < posterior$domain$lower] <- -Inf
  edges[counts >= posterior$domain$upper] <- Inf
  evaluate_posterior(posterior$draws, edges, quantity)
}

compute_cell_log_probabilities <- function(posterior, counts) {
  edges <- unique(c(counts, counts - 1))
  below <- match(counts - 1, edges)
  above <- seq_along(counts)
  cdf <- evaluate_upper_edges(posterior, edges, "cdf")
  survival <- evaluate_upper_edges(posterior, edges, "survival")
  select_columns <- function(values, index) values[, index, drop = FALSE]
  cdf_above <- select_columns(cdf, above)
  survival_below <- select_columns(survival, below)
  mass <- subtract_smaller_tail(
    select_columns(cdf, below), cdf_above, survival_below, select_columns(survival, above)
  )
  # Where the difference underflows or cancels, the density at the cell's midpoint replaces it.
  is_imprecise <- mass <= 1e-10 * pmin(cdf_above, survival_below)
  columns <- which(colSums(is_imprecise) > 0)
  midpoints <- map_to_latent(posterior$cells, counts[columns])
  log_densities <- evaluate_posterior(posterior$draws, midpoints, "log_density")
  log_mass <- log(pmax(mass, 0))
  log_mass[is_imprecise] <- log_densities[is_imprecise[, columns]] + log(posterior$cells$scale)
  log_mass
}

# A latent quantile has numerical error, and is slow for many `p`. So for one distribution it only
# brackets a search of the cdf.
compute_discretised_quantiles <- function(posterior, p) {
  is_single <- get_draw_count(posterior) == 1
  latent <- evaluate_draws(posterior$draws, if (is_single) range(p) else p, "quantile")
  counts <- ceiling((latent - posterior$cells$location) / posterior$cells$scale - 0.5)
  counts <- clamp_values(counts, get_support(posterior$domain))
  if (is_single) search_integer_quantiles(posterior, p, c(counts) + c(-1, 1)) else counts
}

#' @export
compute_tail_indices.bayesieve_discretised <- function(posterior, sides = c(-1, 1)) {
  compute_tail_indices(posterior$draws, sides)
}
