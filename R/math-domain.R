# A domain is the set of values that a variable can take: the reals or the integers between two
# bounds, or a circle, on which the bounds are one point. Operations that differ between them are
# generics that dispatch on the domain. A circle inherits those of the reals.

new_domain <- function(type = "continuous", lower = -Inf, upper = Inf) {
  domain <- list(type = type, lower = as.double(lower), upper = as.double(upper))
  class(domain) <- paste0("bayesieve_", c(type, if (type == "circular") "continuous"), "_domain")
  domain
}

# Translates the `discrete` argument of the exported functions.
as_domain_type <- function(discrete) {
  if (discrete) "integer" else "continuous"
}

is_integer_domain <- function(domain) {
  domain$type == "integer"
}

is_circular_domain <- function(domain) {
  inherits(domain, "bayesieve_circular_domain")
}

get_period <- function(domain) {
  domain$upper - domain$lower
}

# A circle cut at its wrap point. Any other domain is unchanged.
as_linear_domain <- function(domain) {
  if (is_circular_domain(domain)) new_domain("continuous", domain$lower, domain$upper) else domain
}

# Moves finite values by whole periods to at least the lower bound, and below the upper.
wrap_values <- function(domain, x) {
  outside <- which((x < domain$lower | x >= domain$upper) & is.finite(x))
  wrapped <- domain$lower + (x[outside] - domain$lower) %% get_period(domain)
  replace(x, outside, replace(wrapped, wrapped >= domain$upper, domain$lower))
}

get_support <- function(domain) {
  c(domain$lower, domain$upper)
}

replace_support <- function(domain, support) {
  new_domain(domain$type, support[1], support[2])
}

# Whether `range` excludes any part of the domain.
restricts_domain <- function(range, domain) {
  range[1] > domain$lower || range[2] < domain$upper
}

# The integers in `range`, with a stride that gives at most about `max_count` of them.
list_integers <- function(range, max_count) {
  range <- c(ceiling(range[1]), floor(range[2]))
  if (range[2] < range[1]) {
    return(double())
  }
  seq(range[1], range[2], by = ceiling((diff(range) + 1) / max_count))
}

compute_hazard <- function(domain, density, survival) {
  UseMethod("compute_hazard")
}

#' @export
compute_hazard.bayesieve_continuous_domain <- function(domain, density, survival) {
  replace(density / survival, which(survival == 0), Inf)
}

# P(X = x | X >= x).
#' @export
compute_hazard.bayesieve_integer_domain <- function(domain, density, survival) {
  at_risk <- survival + density
  replace(density / at_risk, which(at_risk == 0), 1)
}

# The default range of a curve. `quantiles` are those of a lower tail probability, 0.1, 0.9 and an
# upper tail probability. The range covers the `atoms`.
choose_curve_range <- function(domain, quantiles, atoms) {
  UseMethod("choose_curve_range")
}

# A long tail is cut off, as it would compress the bulk. The range extends to a nearby bound.
#' @export
choose_curve_range.bayesieve_continuous_domain <- function(domain, quantiles, atoms) {
  support <- get_support(domain)
  fences <- quantiles[2:3] + c(-1.5, 1.5) * diff(quantiles[2:3])
  range <- range(max(quantiles[1], fences[1]), min(quantiles[4], fences[2]), atoms)
  is_near_bound <- abs(support - range) < 0.15 * diff(range)
  ifelse(is_near_bound, support, range + c(-0.06, 0.06) * diff(range))
}

#' @export
choose_curve_range.bayesieve_integer_domain <- function(domain, quantiles, atoms) {
  clamp_values(quantiles[c(1, 4)] + c(-1, 1), get_support(domain)) + c(-0.5, 0.5)
}

#' @export
choose_curve_range.bayesieve_circular_domain <- function(domain, quantiles, atoms) {
  get_support(domain)
}

# About `point_count` points in `range` that resolve the distribution with `compute_quantiles(p)`.
build_curve_grid <- function(domain, range, point_count, compute_quantiles) {
  UseMethod("build_curve_grid")
}

#' @export
build_curve_grid.bayesieve_continuous_domain <- function(domain, range, point_count,
                                                         compute_quantiles) {
  uniform_grid <- seq(range[1], range[2], length.out = point_count)
  quantiles <- compute_quantiles(stats::pnorm(seq(-3.5, 3.5, length.out = point_count / 2)))
  quantiles <- quantiles[quantiles > range[1] & quantiles < range[2]]
  if (max(tabulate(findInterval(quantiles, uniform_grid))) <= 8) {
    return(uniform_grid)
  }
  sort(c(quantiles, seq(range[1], range[2], length.out = point_count - length(quantiles))))
}

#' @export
build_curve_grid.bayesieve_integer_domain <- function(domain, range, point_count,
                                                      compute_quantiles) {
  list_integers(range, point_count)
}

find_truncated_sides <- function(limits, domain) {
  c(1, -1) * (limits - get_support(domain)) > 0 & is.finite(limits)
}
