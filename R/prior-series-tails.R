# What the default series and process add because their centre is fitted: terms for its location,
# scale and tails, and a prior for the shape of a tail that censoring or truncation hides.
#
# A side is 1 for the lower tail and 2 for the upper. A tail's `mass` is the centre's probability.

# The centre terms are constant where the centre has less than this mass, so a draw has the centre's
# moments.
min_tail_mass <- 1e-8

# Compressing one tail makes the other far lighter than a normal's, and no term can undo that. One
# outlier in a small sample must not be enough to choose it.
fit_series_centre <- function(terms, observations, threads) {
  fit_normal_centre(terms, observations, threads, skew_shape_count = 3)
}

# Puts the centre terms before those of `series`. Their prior must not depend on the power, so
# `weight` is half the sample size whatever the power is.
add_centre_terms <- function(series, centre, data, weight) {
  if (inherits(centre, "bayesieve_uniform_centre")) {
    return(series)
  }
  # Close to a finite bound the terms would make a pole, which no observation could contradict.
  innermost_mass <- min(2 / weight, 0.1) / 2
  bound_masses <- vapply(1:2, \(side) compute_bound_mass(centre, side, innermost_mass, 0.5), 0)
  masses <- pmax(min_tail_mass, bound_masses, data$tails$mass * data$tails$is_hidden)
  range <- c(masses[1], 1 - masses[2])
  steps <- choose_tail_steps(centre, data, bound_masses, max(weight, 1))
  centre_term_sds <- c(0.5, 0.3, steps$sds)
  centre_term_count <- length(centre_term_sds)
  expand_series <- series$expand
  series$expand <- function(nodes, term_count) {
    expansion <- expand_series(nodes, term_count - centre_term_count)
    centre_terms <- evaluate_centre_terms(nodes$x, range, steps$knots)
    expansion$basis <- cbind(centre_terms, expansion$basis)
    sds <- matrix(centre_term_sds, centre_term_count, ncol(expansion$sds))
    expansion$sds <- rbind(sds, expansion$sds)
    expansion
  }
  edges <- build_geometric_edges(8)
  series$edges <- c(range, edges[edges > range[1] & edges < range[2]])
  series$min_term_count <- centre_term_count + 1
  series
}

# The `knots` of the two steps, as absolute normal scores beyond the data, and the `sds` of their
# heights. The constants are calibrated by tests/benchmarks/coverage.R.
choose_tail_steps <- function(centre, data, bound_masses, weight) {
  scores <- -stats::qnorm(clamp_values(data$tails$mass, c(min_tail_mass, 0.25)))
  margin <- min(7.7 / sqrt(weight), 2.5)
  # The margin is limited on the data's scale too, as a transform may stretch it many times over.
  x <- map_from_unit(centre, c(0.5, stats::pnorm(c(-1, 1) * scores)))
  u <- map_to_unit(centre, x[1] + (x[-1] - x[1]) * (1 + 1.6 * margin / scores))
  # Data whose range is well short of a normal sample's are evidence against a heavy tail.
  relative_range <- mean(scores) / -stats::qnorm(0.35 / (weight + 1))
  shrinkage <- clamp_values((relative_range / 0.9)^6, c(0.2, 1))
  # A centre of several normals already has a wide one.
  if (length(get_mixture_components(centre$draws)$draw) > 1) shrinkage <- 0.2
  sd <- clamp_values(min(60 / sqrt(weight), 430 / weight), c(1, 14)) * shrinkage
  # A step near a bound stays within the terms' range, and is lower so as to spare the data.
  bound_scores <- -stats::qnorm(bound_masses)
  list(
    knots = pmin(scores + margin, abs(stats::qnorm(u)), bound_scores, 4.25),
    sds = pmin(sd, pmax(7 * (bound_scores - scores), 3))
  )
}

# The first two terms change the mean and the variance of a normal centre. The others scale each
# tail beyond its knot, a normal score. All are constant outside `range`.
evaluate_centre_terms <- function(u, range, knots) {
  z <- stats::qnorm(clamp_values(u, range))
  steps <- stats::plogis(4 * cbind(-z - knots[1], z - knots[2]))
  cbind(z, z^2 / 2, steps, deparse.level = 0)
}

# Edges whose distances to 0 and 1 decrease geometrically, by `ratio`, from 1/64 to the least mass.
build_geometric_edges <- function(ratio) {
  masses <- ratio^-(0:log(1 / 64 / min_tail_mass, ratio)) / 64
  c(rev(masses), 1 - masses)
}

# The mass within a `fraction` of the distance from a bound to where the tail has `mass`. It is zero
# if the side has no bound.
compute_bound_mass <- function(centre, side, mass, fraction) {
  bound <- get_support(centre$domain)[side]
  if (is.infinite(bound)) {
    return(0)
  }
  x <- bound + fraction * (map_from_unit(centre, c(mass, 1 - mass)[side]) - bound)
  evaluate_posterior(centre, x, c("cdf", "survival")[side])[1, ]
}

# For each side, the `mass` beyond all the `points` and finite endpoints, and whether that tail
# `is_hidden` by censoring or truncation. The likelihood does not depend on the shape of a tail, nor
# on its probability if it `is_truncated`.
describe_series_tails <- function(points, observed, normalisers) {
  endpoints <- c(observed$lower, observed$upper, normalisers$lower, normalisers$upper)
  endpoints <- endpoints[endpoints > 0 & endpoints < max_below_one]
  reaches_ends <- function(intervals) {
    c(any(intervals$lower == 0), any(intervals$upper >= max_below_one))
  }
  is_truncated <- !reaches_ends(normalisers)
  mass <- c(0, 0)
  if (length(points) + length(endpoints) > 0) {
    mass <- c(min(points, endpoints), 1 - max(points, endpoints))
  }
  is_hidden <- (is_truncated | reaches_ends(observed)) & mass > min_tail_mass
  list(mass = mass, is_hidden = is_hidden, is_truncated = is_truncated)
}

# Draws the shape of each hidden tail from its prior, which is also its posterior. `draws` is
# piecewise, and so is the result.
sample_hidden_tails <- function(draws, centre, tails, threads) {
  for (side in which(tails$is_hidden)) {
    mass <- tails$mass[side]
    # The scales are in cumulative hazard. The decay keeps the density finite at a bound.
    scales <- c(
      onset = clamp_values(-log(mass) / 4, c(0.01, 0.25)),
      decay = clamp_values(log(mass / compute_bound_mass(centre, side, mass, 0.25)), c(1, 12)) / 2
    )
    masses <- mass * exp(-c(0, 2^(-8:1), seq(4, 30, by = 2)))
    masses <- masses[masses > 1e-13]
    draws <- insert_edges(draws, if (side == 1) masses else 1 - masses)
    draws <- perturb_tail(draws, side, mass, scales, tails$is_truncated[side], threads)
  }
  draws
}

insert_edges <- function(draws, new_edges) {
  edges <- merge_edges(draws$edges[[1]], new_edges)
  values <- interpolate_panels(
    draws$edges[[1]], do.call(cbind, draws$log_densities), build_composite_rule(edges)$x
  )
  new_series_draws(edges, values)
}

# Multiplies each draw's hazard in the tail by 1 + change * weight, where 1 + change is lognormal
# with mean one, and the weight rises from zero and then decays. That keeps the tail's probability,
# and the density continuous. A truncated tail gets a lognormal factor on its density as well.
perturb_tail <- function(draws, side, mass, scales, is_truncated, threads) {
  edges <- draws$edges[[1]]
  u <- build_composite_rule(edges)$x
  limit <- c(mass, 1 - mass)[side]
  rows <- which(if (side == 1) u < limit else u > limit)
  points <- c(limit, u[rows])
  tails <- cpp_evaluate_piecewise_distribution(
    draws, points, 1 - points, c("cdf", "survival")[side], threads
  )
  log_tails <- log(pmax(tails, .Machine$double.xmin))
  cumulative_hazard <- pmax(log_tails[, 1] - log_tails[, -1, drop = FALSE], 0)
  rates <- cumsum(1 / scales[c("decay", "onset")])
  slow <- -expm1(-rates[1] * cumulative_hazard)
  fast <- -expm1(-rates[2] * cumulative_hazard)
  change <- expm1(stats::rnorm(nrow(tails), -0.5))
  log_ratios <- log1p(change * (fast - slow)) - change * (slow / rates[1] - fast / rates[2])
  if (is_truncated) {
    log_ratios <- log_ratios + stats::rnorm(nrow(tails), sd = 1.5) * expm1(-cumulative_hazard)
  }
  values <- do.call(cbind, draws$log_densities)
  values[rows, ] <- values[rows, ] + t(log_ratios)
  new_series_draws(edges, values)
}

# An edge that nearly repeats another is omitted, as the nodes between them would not be distinct.
merge_edges <- function(edges, new_edges) {
  edges <- sort(c(edges, new_edges))
  edges[c(TRUE, diff(edges) > 1e-14 * edges[-1])]
}

# Piecewise draws from `log_densities` at the nodes, a column for each draw.
new_series_draws <- function(edges, log_densities) {
  columns <- lapply(seq_len(ncol(log_densities)), function(draw) log_densities[, draw])
  list(edges = list(edges), log_densities = columns)
}
