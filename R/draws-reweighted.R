# Draws on the integers that have their own `masses` on consecutive segments, and within each
# segment are proportional to the `draws` of another posterior. `ends` are the segments' greatest
# integers, of which the last is Inf.

# A matrix, draws by ranges, of the probabilities of the integers in (`lower`, `upper`].
compute_range_probabilities <- function(posterior, lower, upper) {
  edges <- unique(c(lower, upper))
  cdf <- evaluate_posterior(posterior, edges, "cdf")
  survival <- evaluate_posterior(posterior, edges, "survival")
  select_columns <- function(values, x) values[, match(x, edges), drop = FALSE]
  pmax(subtract_smaller_tail(
    select_columns(cdf, lower), select_columns(cdf, upper),
    select_columns(survival, lower), select_columns(survival, upper)
  ), 0)
}

#' @export
evaluate_draws.bayesieve_reweighted <- function(posterior, x, quantity) {
  if (quantity == "quantile") {
    return(compute_reweighted_quantiles(posterior, x))
  }
  counts <- floor(x + 1e-7)
  segment <- findInterval(counts, posterior$ends, left.open = TRUE) + 1
  start <- c(-Inf, posterior$ends)[segment]
  end <- posterior$ends[segment]
  masses <- posterior$masses[, segment, drop = FALSE]
  base_masses <- pmax(posterior$base_masses, .Machine$double.xmin)[, segment, drop = FALSE]
  if (quantity %in% c("density", "log_density")) {
    log_fractions <- evaluate_draws(posterior$draws, x, "log_density") - log(base_masses)
    log_fractions[, end - start == 1 & abs(x - counts) <= 1e-7] <- 0
    values <- log(masses) + pmin(log_fractions, 0)
    return(if (quantity == "density") exp(values) else values)
  }
  is_cdf <- quantity == "cdf"
  fractions <- compute_range_probabilities(
    posterior$draws, if (is_cdf) start else counts, if (is_cdf) counts else end
  ) / base_masses
  fractions[, counts == end] <- is_cdf
  distinct <- unique(segment)
  is_beyond <- outer(seq_along(posterior$ends), distinct, if (is_cdf) `<` else `>`)
  mass_beyond <- (posterior$masses %*% is_beyond)[, match(segment, distinct), drop = FALSE]
  pmin(mass_beyond + masses * pmin(fractions, 1), 1)
}

# Far from the segments' ends, the quantiles of several draws are interpolated within 2%.
compute_reweighted_quantiles <- function(posterior, p) {
  ends <- Filter(is.finite, posterior$ends)
  tails <- evaluate_draws(posterior$draws, c(1e-13, 1 - 1e-13), "quantile")
  limits <- range(tails, ends) - 1:0
  if (get_draw_count(posterior) == 1) {
    return(search_integer_quantiles(posterior, p, limits))
  }
  knots <- sort(unique(c(build_block_edges(limits, range(ends)), ends)))
  cdf <- evaluate_posterior(posterior, knots, "cdf")
  clamp_values(ceiling(interpolate_quantiles(knots, cdf, p)), get_support(posterior$domain))
}

#' @export
slice_draws.bayesieve_reweighted <- function(posterior, index) {
  posterior$draws <- select_draws(posterior$draws, index)
  fields <- c("masses", "base_masses")
  posterior[fields] <- lapply(posterior[fields], vec_slice, index)
  posterior
}

#' @export
compute_tail_indices.bayesieve_reweighted <- function(posterior, sides = c(-1, 1)) {
  compute_tail_indices(posterior$draws, sides)
}
