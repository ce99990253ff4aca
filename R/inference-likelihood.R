# The likelihood of observations under drawn distributions. `evaluate` is an evaluator, as from
# as_evaluator().

# A matrix, draws by rows of `intervals`, of the log density at each point and the log probability
# of each interval.
compute_term_log_likelihoods <- function(evaluate, intervals) {
  is_point <- intervals$lower == intervals$upper
  log_densities <- evaluate(intervals$lower[is_point], "log_density")
  values <- matrix(0, nrow(log_densities), length(is_point))
  values[, is_point] <- log_densities
  values[, !is_point] <- compute_log_probabilities(
    evaluate, intervals$lower[!is_point], intervals$upper[!is_point]
  )
  values
}

# Where even the smaller tail would lose too many digits, the interval is so narrow that the density
# at its midpoint is accurate.
compute_log_probabilities <- function(evaluate, lower, upper) {
  cdf <- evaluate(upper, "cdf")
  survival <- evaluate(lower, "survival")
  mass <- subtract_smaller_tail(evaluate(lower, "cdf"), cdf, survival, evaluate(upper, "survival"))
  log_mass <- log(pmax(mass, .Machine$double.xmin))
  width <- upper - lower
  narrow <- which(is.finite(width) & colSums(mass > 1e-4 * pmin(cdf, survival)) == 0)
  log_mass[, narrow] <- evaluate(lower[narrow] + width[narrow] / 2, "log_density") +
    rep(log(width[narrow]), each = nrow(mass))
  log_mass
}

# For each draw, the log probability that a value falls within the `truncation_limits`.
compute_log_observable_mass <- function(posterior, observations) {
  limits <- observations$truncation_limits
  if (!restricts_domain(limits, observations$domain)) {
    return(double(get_draw_count(posterior)))
  }
  compute_log_probabilities(as_evaluator(posterior), limits[1], limits[2])[, 1]
}

# One value for each draw.
compute_log_likelihood <- function(evaluate, terms) {
  combined <- combine_terms(terms$observed, terms$truncation)
  drop(compute_term_log_likelihoods(evaluate, combined) %*% combined$coefficient)
}

# Of the continuous part of the observations, without binning and on the scale of a density.
compute_unbinned_log_likelihood <- function(evaluate, observations) {
  terms <- build_unbinned_terms(observations)
  compute_log_likelihood(evaluate, terms) - sum(terms$observed$weight * terms$log_widths)
}
