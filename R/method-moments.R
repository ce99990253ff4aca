# Features of each drawn distribution that are integrals of its tail probabilities.

# `values` has a row for each draw, and needs the moment of this `order` in the tails at `sides`.
remove_undefined_draws <- function(values, fit, order, sides = c(-1, 1)) {
  is_undefined <- compute_tail_indices(fit$posterior, sides) <= order
  # Where many draws lack a moment, the values of the others would mislead.
  replace(values, is_undefined | mean(is_undefined) > 0.1, NA)
}

# The exponent of a power law through the estimate's tail on one `side`, where the data end. A
# nonparametric tail is extrapolated from there, and may have moments that the data's lacks.
estimate_observed_tail_index <- function(side, fit) {
  is_bounded <- !(side * Inf) %in% get_support(fit$domain)
  if (is_bounded || !is.null(get_family_parameters(fit$posterior))) {
    return(Inf)
  }
  tails <- c(0.5, 0.25, c(10, 1) / max(fit$total_weight, 1000))
  quantiles <- approximate_quantiles(fit, 0.5 + side * (0.5 - tails))
  distances <- abs(quantiles[-1] - quantiles[1]) + is_integer_domain(fit$domain)
  index <- log(10) / log(distances[3] / distances[2])
  # The prior alone may make a tail heavy where there are no far values.
  has_far_values <- index < 3 && !is.null(fit$arguments[["x"]]) &&
    any(
      side * (list_finite_endpoints(restore_observations(fit)) - quantiles[1]) > 10 * distances[1]
    )
  if (isTRUE(has_far_values)) index else Inf
}

# The moments about the rule's median, of the orders from one to `max_order`, at most three.
compute_raw_moments <- function(fit, rule, max_order) {
  orders <- seq_len(max_order)
  # On the integers a tail probability is constant on each block, which needs the mean derivative.
  variances <- if (is_integer_domain(fit$domain)) rule$weight^2 / 12 else 0
  moments <- compute_expectations(
    fit, rule, \(offset) outer(offset, orders, `^`),
    \(offset) cbind(1, 2 * offset, 3 * (offset^2 + variances))[, orders, drop = FALSE]
  )
  for (order in orders) moments[, order] <- remove_undefined_draws(moments[, order], fit, order)
  moments
}

compute_moment_draws <- function(fit, rule = build_fit_quadrature(fit)) {
  if (is_circular_domain(fit$domain)) {
    return(compute_circular_moment_draws(fit, rule))
  }
  moments <- compute_raw_moments(fit, rule, 2)
  cbind(mean = rule$median + moments[, 1], sd = sqrt(moments[, 2] - moments[, 1]^2))
}

compute_skewness_draws <- function(fit) {
  moments <- compute_raw_moments(fit, build_fit_quadrature(fit, is_coarse = TRUE), 3)
  mean <- moments[, 1]
  (moments[, 3] - 3 * mean * moments[, 2] + 2 * mean^3) / (moments[, 2] - mean^2)^1.5
}

# A rule that allows for the atoms and the `breaks`, with each draw's `tails` at its nodes. Those
# are the cdf where a node `is_lower` than the median, and the survival function elsewhere.
tabulate_tails <- function(fit, breaks = NULL) {
  breaks <- clamp_values(c(breaks, fit$atoms$value), get_support(fit$domain))
  rule <- build_fit_quadrature(fit, breaks[is.finite(breaks)], is_coarse = TRUE)
  rule$is_lower <- rule$x < rule$median
  rule$tails <- cbind(
    evaluate_fit(fit, rule$x[rule$is_lower], "cdf"),
    evaluate_fit(fit, rule$x[!rule$is_lower], "survival")
  )
  rule
}

# The means of the distributions that have these `tails` at the nodes of `rule`.
integrate_tails <- function(rule, tails = rule$tails, weight = rule$weight) {
  drop(tails %*% ifelse(rule$is_lower, -weight, weight)) + rule$median
}

compute_gini_draws <- function(fit, call) {
  if (is_date_unit(fit$unit)) {
    raise_error("Dates and times have no {.val gini}, as their origin is arbitrary.", call)
  }
  rule <- tabulate_tails(fit)
  mean <- integrate_tails(rule)
  values <- drop((rule$tails * (1 - rule$tails)) %*% rule$weight) / mean
  remove_undefined_draws(replace(values, mean <= 0, NA), fit, 1)
}

compute_restricted_mean_draws <- function(fit, limits) {
  rule <- tabulate_tails(fit, limits)
  values <- vapply(limits, function(limit) {
    # A node on the integers stands for a block around it, which the limit may divide.
    fraction <- if (is_integer_domain(fit$domain)) {
      clamp_values((limit - rule$x) / rule$weight + 0.5, 0:1)
    } else {
      rule$x < limit
    }
    integrate_tails(rule, weight = rule$weight * fraction) - max(rule$median - limit, 0)
  }, rule$tails[, 1])
  remove_undefined_draws(values, fit, 1, -1)
}

# The shortfall is the mean of the tail alone, whose probabilities have a kink at each draw's own
# quantile. So the rule is refined over the range of those.
compute_shortfall_draws <- function(fit, p, is_lower_tail) {
  subset <- reduce_draw_count(fit, min(get_draw_count(fit$posterior), 64))
  quantiles <- evaluate_fit(subset, p, "quantile")
  breaks <- apply(quantiles, 2, \(x) stats::median(x) + diff(range(x)) * -4:4 / 4)
  rule <- tabulate_tails(fit, breaks)
  is_same_side <- rule$is_lower == is_lower_tail
  values <- vapply(if (is_lower_tail) p else 1 - p, function(mass) {
    tails <- rule$tails / mass
    tails[, is_same_side] <- pmin.int(tails[, is_same_side], 1)
    tails[, !is_same_side] <- pmax.int(tails[, !is_same_side] - (1 - mass) / mass, 0)
    integrate_tails(rule, tails)
  }, rule$tails[, 1])
  is_whole <- any(p == is_lower_tail)
  remove_undefined_draws(values, fit, 1, if (is_whole) c(-1, 1) else 1 - 2 * is_lower_tail)
}
