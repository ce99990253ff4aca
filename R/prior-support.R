# Infers the natural bounds of the data, and whether they are counts.

# `distinct` comes from aggregate_frame(), and `arguments` are those of bayes_density().
infer_domain <- function(frame, distinct, arguments) {
  if (!can_infer_domain(frame, arguments)) {
    return(frame$domain)
  }
  domain <- frame$domain
  if (can_infer_counts(frame, distinct, arguments) && is_count_sample(distinct$points)) {
    counts <- new_domain("integer", domain$lower, domain$upper)
    if (is_admissible_domain(counts, frame, distinct, arguments)) domain <- counts
  }
  if (!is.null(arguments$support)) {
    return(domain)
  }
  for (support in list_natural_supports(domain, frame, distinct, arguments$truncation)) {
    bounded <- replace_support(domain, support)
    if (is_admissible_domain(bounded, frame, distinct, arguments)) {
      return(bounded)
    }
  }
  domain
}

# The extreme points, and every finite endpoint of an interval.
list_finite_endpoints <- function(distinct) {
  intervals <- distinct$intervals
  endpoints <- c(subsample_rows(distinct$points$value, 2), intervals$lower, intervals$upper)
  endpoints[is.finite(endpoints)]
}

# A prior that fixes the distribution's location keeps its own domain. One with a parameter whose
# meaning depends on the support is restricted only by a Surv, which declares its bound.
can_infer_domain <- function(frame, arguments) {
  prior <- arguments$prior
  classes <- c(
    "dirichlet_mixture", "polya_tree", "random_histogram", "exponential_series", "logistic_gaussian"
  )
  is_given <- function(names) !vapply(prior$arguments[names], is.null, TRUE)
  mixture_parameters <- c("bandwidth", "base_mean", "base_sd")
  is_fixed <- any(is_given(c("centre", "mean")), prior$arguments[["widening"]]) ||
    all(is_given(mixture_parameters))
  is_partly_fixed <- any(is_given(c(mixture_parameters, "a", "bins", "tau", "covariance")))
  has_origin <- is.null(frame$unit) || is_measurement_unit(frame$unit)
  all(
    inherits(prior, paste0("bayesieve_", classes)), !is_fixed,
    frame$is_survival || !is_partly_fixed, has_origin, is.null(arguments$period)
  )
}

# Whether a model frame can be built on `domain`. The frame decides for values within floating-point
# error of a bound, and for rows that were dropped from `distinct` for their negligible weight.
is_admissible_domain <- function(domain, frame, distinct, arguments) {
  values <- subsample_rows(distinct$points$value, 2)
  is_inside <- all(values >= domain$lower, distinct$intervals$upper > domain$lower) &&
    all(values <= domain$upper, distinct$intervals$lower < domain$upper)
  if (is_inside && !has_sampling_weights(frame)) {
    return(TRUE)
  }
  result <- tryCatch(
    build_model_frame(
      arguments[["x"]], arguments[["weights"]],
      if (is.null(arguments$aggregation)) frame$weight_type else "frequency",
      na_rm = TRUE, default_domain = domain
    ),
    bayesieve_error = \(error) NULL
  )
  !is.null(result)
}

# Counts.

# Intervals are never read as counts, as that would change the meaning of their endpoints.
can_infer_counts <- function(frame, distinct, arguments) {
  support <- get_support(frame$domain)
  is_unspecified <- all(vapply(arguments[c("discrete", "rounding", "atoms")], is.null, TRUE))
  is_unspecified && is.null(frame$unit) && !frame$is_survival && nrow(distinct$intervals) == 0 &&
    all(support == round(support))
}

# Counts are consecutive whole numbers from 0 or 1, with ties and much of their weight at 2 or less.
# The limit on the median of the positive values excludes rounded amounts with an atom at zero, and
# rounded durations.
is_count_sample <- function(points) {
  if (nrow(points) < 2 || !round(points$value[1]) %in% 0:1) {
    return(FALSE)
  }
  values <- round(points$value)
  if (any(abs(points$value - values) > 1e-12 * values[length(values)])) {
    return(FALSE)
  }
  compute_proportion <- function(is_selected) sum(points$weight[is_selected]) / sum(points$weight)
  is_small <- values <= 2
  max_median <- if (values[1] == 0) 25 else 7
  has_ties <- sum(points$count[is_small]) > length(unique(values[is_small]))
  1 %in% diff(utils::head(unique(values), 4)) && has_ties && compute_proportion(is_small) >= 0.08 &&
    compute_proportion(values > max_median) < compute_proportion(values > 0) / 2
}

# The least value is a bound if the absence of its predecessor is significant, given the weights of
# the least value and its successor.
choose_min_count <- function(sample, truncation_limit) {
  min_value <- round(sample$value[1])
  weights <- vapply(min_value + 0:1, \(value) sum(sample$weight[round(sample$value) == value]), 0)
  expected_weight <- weights[1] * min(weights[1] / weights[2], 1)
  if (expected_weight >= 8 && truncation_limit <= min_value - 1) min_value else 0
}

# Bounds.

# The supports that the data suggest, from the narrowest to the widest.
list_natural_supports <- function(domain, frame, distinct, truncation) {
  endpoints <- list_finite_endpoints(distinct)
  tolerance <- bound_tolerance * max(abs(endpoints), 0)
  is_positive <- all(endpoints >= -tolerance)
  if (frame$is_survival) {
    # As for survfit(), the curve under delayed entry starts at the first entry time.
    first_entry <- if (is.null(truncation)) frame$truncation_limits[1]
    return(if (is_positive) list(c(max(first_entry, 0), Inf)))
  }
  if (length(endpoints) == 0 || diff(range(endpoints)) <= tolerance) {
    return(NULL)
  }
  limits <- frame$truncation_limits
  if (is_positive) {
    list_positive_supports(domain, build_sorted_sample(distinct), limits, max(endpoints))
  } else if (all(endpoints <= tolerance) && limits[2] > 0) {
    if (has_zero_bound(build_reflected_sample(build_sorted_sample(distinct), 0))) list(c(-Inf, 0))
  }
}

# The relative floating-point error within which a value may be on a bound.
bound_tolerance <- 16 * .Machine$double.eps

# Where truncation hides the values beyond a bound, their absence is no evidence of it.
list_positive_supports <- function(domain, sample, truncation_limits, maximum) {
  is_integer <- is_integer_domain(domain)
  if (!is_integer && truncation_limits[1] >= 0) {
    return(NULL)
  }
  lower <- if (is_integer) choose_min_count(sample, truncation_limits[1]) else 0
  has_lower <- is_integer || has_zero_bound(sample)
  uppers <- c(1, 100, Inf)
  upper <- uppers[maximum <= uppers * (1 + bound_tolerance)][1]
  has_upper <- lower < upper && upper < truncation_limits[2] && !sample$is_open[2] &&
    has_upper_bound(sample, upper, has_lower)
  list(c(lower, upper), c(lower, Inf), c(0, Inf))[c(has_upper, has_lower, lower > 0)]
}

# A sample holds sorted values with their weights. For each side, `is_open` says whether an interval
# is unbounded there.
new_sorted_sample <- function(value, weight, is_open) {
  cumulative_weight <- cumsum(weight)
  list(
    value = value, weight = weight, cumulative_weight = cumulative_weight,
    total_weight = cumulative_weight[length(weight)], is_open = is_open
  )
}

# The weight of an interval is divided between its finite endpoints.
build_sorted_sample <- function(distinct) {
  points <- distinct$points
  intervals <- distinct$intervals
  is_open <- c(any(intervals$lower == -Inf), any(intervals$upper == Inf))
  if (nrow(intervals) == 0) {
    return(new_sorted_sample(points$value, points$weight, is_open))
  }
  endpoints <- c(intervals$lower, intervals$upper)
  endpoints <- ifelse(is.finite(endpoints), endpoints, compute_midpoints(intervals))
  values <- c(points$value, endpoints)
  weights <- c(points$weight, rep(intervals$weight / 2, 2))
  ties <- cpp_aggregate_ties(values[is.finite(values)], weights[is.finite(values)], 1)
  new_sorted_sample(ties$value, ties$weight, is_open)
}

# The distances below `bound` of the values from the index `first` on.
build_reflected_sample <- function(sample, bound, first = 1) {
  index <- length(sample$value):first
  new_sorted_sample(bound - sample$value[index], sample$weight[index], rev(sample$is_open))
}

# Each value is at the middle of its own weight, so that tied values give distinct quantiles.
interpolate_sample_quantiles <- function(sample, p) {
  ranks <- p * sample$total_weight
  neighbours <- outer(findInterval(ranks, sample$cumulative_weight), 0:2, `+`)
  index <- sort(unique(clamp_values(c(neighbours), c(1, length(sample$value)))))
  if (length(index) == 1) {
    return(rep(sample$value[index], length(p)))
  }
  knots <- sample$cumulative_weight[index] - sample$weight[index] / 2
  stats::approx(knots, sample$value[index], ranks, rule = 2, ties = "ordered")$y
}

# The mass below zero under an exponential tail through the quantiles at `p` / 5 and `p`.
estimate_tail_mass <- function(sample, p) {
  quantiles <- matrix(interpolate_sample_quantiles(sample, c(p / 5, p)), ncol = 2)
  distances <- quantiles[, 1]
  p / 5 / 5^ifelse(distances > 0, distances / (quantiles[, 2] - distances), 0)
}

# Whether a value is on zero, or the 50 least observations predict three or more below it.
is_cut_at_zero <- function(sample) {
  p <- min(0.25, 50 / sample$total_weight)
  sample$value[1] <= 0 || sample$total_weight * estimate_tail_mass(sample, p) >= 3
}

# A false bound adds the true mass beyond it to the squared Hellinger error. So zero is a bound only
# if a fit on the whole line would put about 0.5% of its mass below, or 0.1% if the data are skewed
# away from it. That mass comes from the lower tail, and from the prior, which has the weight of two
# observations and also decides where left-censored values lie.
has_zero_bound <- function(sample) {
  quantiles <- interpolate_sample_quantiles(sample, c(0.1, 0.5, 0.9))
  half_widths <- diff(quantiles)
  prior_fraction <- if (sample$is_open[1]) 1 else 2 / (sample$total_weight + 1)
  prior_mass <- prior_fraction * stats::pt(-2.56 * quantiles[2] / sum(half_widths), 3)
  # A fitted tail is lighter than an exponential one.
  tail_mass <- max(estimate_tail_mass(sample, c(0.25, 0.05))) / 2
  # A far outlier above makes both fitted tails heavy.
  near_weight <- sample$cumulative_weight[findInterval(4 * quantiles[2], sample$value)]
  mass <- tail_mass + prior_mass + (1 - near_weight / sample$total_weight) / 4
  is_skewed <- half_widths[2] > half_widths[1] * exp(max(3 / sqrt(sample$total_weight), 0.2))
  is_cut_at_zero(sample) || mass > if (is_skewed) 0.001 else 0.005
}

# Many measurements are below 1 or 100 by chance, so these bounds need a tail that is cut off, or a
# short one that ends near them. Values that span half of the unit interval are usually proportions,
# so for 1 the tail may end further away.
has_upper_bound <- function(sample, bound, has_lower) {
  if (sample$value[length(sample$value)] <= bound / 2) {
    return(FALSE)
  }
  # An atom at zero says nothing about the upper tail.
  sample <- build_reflected_sample(sample, bound, findInterval(0, sample$value) + 1)
  quantiles <- bound - interpolate_sample_quantiles(sample, c(0.75, 0.5, 0.25, 0.05))
  # This is 0.4 for a uniform, 0.7 for a normal and 1.5 for an exponential distribution.
  tail_length <- (quantiles[4] - quantiles[3]) / (quantiles[3] - quantiles[1])
  ends_near_bound <- tail_length < 0.8 && estimate_tail_mass(sample, 0.25) > 0.0125
  is_proportion <- bound == 1 && tail_length < 1.4 && quantiles[4] < 2.9 * quantiles[2] &&
    (has_lower || has_zero_bound(sample))
  is_cut_at_zero(sample) || (sample$total_weight >= 20 && isTRUE(ends_near_bound || is_proportion))
}

# The named lines of print() for the domain of `fit`.
describe_domain <- function(fit) {
  c(Values = describe_values(fit), Support = describe_support(fit))
}

describe_values <- function(fit) {
  if (!is_integer_domain(fit$domain) || is_integer_domain(fit$prior$domain)) {
    return(NULL)
  }
  if (is.null(fit$arguments$discrete)) {
    "read as counts (`discrete = FALSE` gives a density)"
  } else {
    "whole numbers"
  }
}

describe_support <- function(fit) {
  support <- get_support(fit$domain)
  if (all(is.infinite(support))) {
    return(NULL)
  }
  is_inferred <- is.null(fit$arguments$support) && is.null(fit$arguments$period) &&
    any(support != get_support(fit$prior$domain))
  hint <- ", inferred from the data (`support = c(-Inf, Inf)` lifts it)"
  paste0(format_range(support, fit$unit), if (is_inferred) hint)
}
