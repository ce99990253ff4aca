# The log likelihood of identically distributed observations, as a function of a family's `theta`.
# As all rows share one distribution, they can be merged into a few terms.

max_family_point_count <- 2000

# Exact `points`, with columns `value` and `weight`, and the interval tables `intervals` and
# `truncation`.
build_family_terms <- function(family, observations) {
  bin_fraction <- default_bin_fraction / 4
  is_integer <- is_integer_domain(family$domain)
  if (has_row_limits(observations)) {
    terms <- build_likelihood_terms(observations, if (is_integer) 0 else default_bin_fraction)
    return(separate_points(family, terms))
  }
  intervals <- bin_censored_intervals(observations, if (is_integer) 0 else bin_fraction)
  # Two values alone do not show a grid, and adjacent cells would let a scale shrink to zero.
  if (observations$rounding$is_detected && nrow(observations$points) == 2 && nrow(intervals) == 0) {
    observations$rounding$width <- observations$rounding$width / 2
  }
  values <- map_grids(observations, \(grid) build_family_values(family, grid, bin_fraction))
  observed <- if (nrow(intervals) == 0) values else vec_rbind(values, intervals)
  truncation <- build_truncation_terms(observations, sum(observed$weight))
  separate_points(family, list(observed = observed, truncation = truncation))
}

# The interval table of the points of one grid, in which a finely rounded value is exact.
build_family_values <- function(family, observations, bin_fraction) {
  values <- build_point_intervals(observations)
  if (observations$rounding$width == 0 || nrow(values) == 0) {
    return(values)
  }
  is_fine <- !is_coarsely_rounded(values, family)
  if (sum(!is_fine) > max_family_point_count) {
    return(bin_grid_points(observations, bin_fraction))
  }
  centres <- shift_values(observations$points$value[is_fine], observations$rounding)
  values$lower[is_fine] <- values$upper[is_fine] <- centres
  values
}

separate_points <- function(family, terms) {
  observed <- terms$observed
  intervals <- new_intervals()
  if (has_intervals(observed)) {
    is_point <- observed$lower == observed$upper
    intervals <- vec_slice(observed, !is_point)
    observed <- vec_slice(observed, is_point)
  }
  # The points of several grids are interleaved.
  if (is.unsorted(observed$lower)) observed <- aggregate_intervals(observed)
  points <- reduce_points(family, new_table(value = observed$lower, weight = observed$weight))
  list(points = points, intervals = intervals, truncation = terms$truncation)
}

# Rounding that would move the posterior by less than 0.001 of its sd is ignored. Near a bound the
# density may change quickly, and a moving bound is sensitive to any rounding.
is_coarsely_rounded <- function(intervals, family) {
  width <- intervals$upper - intervals$lower
  scale <- pmin(
    estimate_location_scale(intervals)$scale,
    5 * (intervals$lower - family$domain$lower), 5 * (family$domain$upper - intervals$upper)
  )
  !(width^2 * sqrt(sum(intervals$weight)) < 0.01 * scale^2) | has_moving_support(family)
}

# Fewer points with the same likelihood: exactly so if the family has sufficient statistics.
reduce_points <- function(family, points) {
  if (length(points$value) <= 2) {
    return(points)
  }
  builtin <- get_base_family(family)$builtin
  reduce <- if (!is.null(builtin)) builtin_families[[builtin]]$reduce
  total_weight <- sum(points$weight)
  value <- if (!is.null(reduce)) reduce(points$value, points$weight / total_weight)
  if (length(value) > 0 && all(is.finite(value))) {
    return(new_table(value = value, weight = rep(total_weight / length(value), length(value))))
  }
  if (is_integer_domain(family$domain)) points else match_bin_moments(points)
}

# Replaces the values in each uniform bin by two points with the same first three moments, if there
# are many values.
match_bin_moments <- function(points) {
  if (length(points$value) <= max_family_point_count) {
    return(points)
  }
  bins <- cpp_bin_values(points$value, points$weight, 0, 1 / 256)
  value_counts <- bins$last - bins$first + 1
  width <- pmax(bins$upper - bins$lower, .Machine$double.xmin)
  position <- (points$value - rep(bins$lower, value_counts)) / rep(width, value_counts)
  term <- points$weight
  moments <- lapply(1:3, function(order) {
    term <<- term * position
    diff(c(0, cumsum(term)[bins$last])) / bins$weight
  })
  mean <- moments[[1]]
  variance <- pmax(moments[[2]] - mean^2, 1e-12)
  shift <- (moments[[3]] - 3 * mean * variance - mean^3) / variance / 2
  offsets <- shift + outer(sqrt(shift^2 + variance), c(-1, 1))
  pairs <- bins$lower + width * clamp_values(mean + offsets, 0:1)
  proportions <- abs(offsets[, 2:1]) / rowSums(abs(offsets))
  is_single <- value_counts == 1
  new_table(
    value = c(points$value[bins$first[is_single]], pairs[!is_single, ]),
    weight = c(bins$weight[is_single], (bins$weight * proportions)[!is_single, ])
  )
}

# A function from `theta` to the log likelihood of each row. It is NaN where the probability within
# the truncation limits underflows.
build_family_log_likelihood <- function(family, terms, threads) {
  points <- terms$points
  intervals <- combine_terms(terms$intervals, terms$truncation)
  coefficients <- intervals$coefficient
  if (length(coefficients) == 0) {
    return(function(theta) sum_log_densities(family, theta, points, threads))
  }
  compute_log_masses <- build_interval_evaluator(family, intervals, points)
  function(theta) {
    chunks <- build_chunks(nrow(theta), 8 * length(coefficients))
    sum_log_densities(family, theta, points, threads) + unlist(lapply(chunks, function(rows) {
      drop(compute_log_masses(theta[rows, , drop = FALSE]) %*% coefficients)
    }))
  }
}

sum_log_densities <- function(family, theta, points, threads) {
  values <- points$value
  if (length(values) == 0) {
    return(double(nrow(theta)))
  }
  base <- get_base_family(family)
  if (is.null(base$builtin)) {
    return(unlist(lapply(build_chunks(nrow(theta), length(values)), function(rows) {
      drop(evaluate_family(family, theta[rows, , drop = FALSE], values, "d") %*% points$weight)
    })))
  }
  theta <- add_fixed_parameters(base, compute_base_theta(family, theta))
  cpp_compute_family_log_likelihood(
    base$builtin, theta, values, points$weight, threads, use_portable_routines()
  )
}

# A function from `theta` to a matrix of the log probabilities of `intervals`.
build_interval_evaluator <- function(family, intervals, points) {
  domain <- family$domain
  if (!has_family_function(family, "p")) {
    values <- c(intervals$lower, intervals$upper, points$value)
    rule <- build_interval_rule(domain, intervals, fit_integration_transform(domain, values))
    return(\(theta) rule$compute_log_probabilities(evaluate_family(family, theta, rule$x, "d")))
  }
  endpoints <- unique(c(intervals$lower, intervals$upper))
  lower <- match(intervals$lower, endpoints)
  upper <- match(intervals$upper, endpoints)
  if (is_integer_domain(domain)) endpoints <- floor(endpoints)
  function(theta) {
    log_cdf <- evaluate_family(family, theta, endpoints, "p", TRUE, TRUE)
    log_survival <- log(-expm1(log_cdf))
    inexact <- which(colSums(log_survival < -9, na.rm = TRUE) > 0)
    log_survival[, inexact] <- evaluate_family(family, theta, endpoints[inexact], "p", FALSE, TRUE)
    subtract_smaller_tail(
      log_cdf[, lower, drop = FALSE], log_cdf[, upper, drop = FALSE],
      log_survival[, lower, drop = FALSE], log_survival[, upper, drop = FALSE], subtract_logs
    )
  }
}

fit_integration_transform <- function(domain, values) {
  z <- apply_link(values, domain$lower, domain$upper)
  z <- z[is.finite(z)]
  scales <- c(stats::IQR(z), diff(range(z)), abs(z[1]), 1)
  scale <- scales[scales > 0][1]
  build_integration_transform(domain, list(location = stats::median(z), scale = scale))
}

# The tempered log likelihood of each row of `theta`, or -Inf where it is negligible. Most of a fine
# net is far from the data. So rows are evaluated in the order that a subsample ranks them, in
# growing batches, until a whole batch is negligible. Validation rows from all over the net show
# whether the subsample has missed a mode.
screen_log_likelihoods <- function(family, theta, terms, power, threads) {
  evaluate_rows <- function(terms, rows) {
    compute_log_likelihood <- build_family_log_likelihood(family, terms, threads)
    values <- power * compute_log_likelihood(theta[rows, , drop = FALSE])
    replace(values, is.na(values), -Inf)
  }
  if (nrow(theta) <= 1000 || sum(vapply(terms, nrow, 0)) <= 64) {
    return(evaluate_rows(terms, TRUE))
  }
  approximate <- evaluate_rows(lapply(terms, subsample_by_weight, 12), TRUE)
  validation_rows <- ceiling(nrow(theta) * generate_quasirandom_points(nrow(theta) %/% 32, 1)[, 1])
  values <- replace(rep(-Inf, nrow(theta)), validation_rows, evaluate_rows(terms, validation_rows))
  for (rows in split(order(-approximate), ceiling(log2(ceiling(seq_along(values) / 250))))) {
    values[rows] <- evaluate_rows(terms, rows)
    best <- which.max(values)
    validation_rows <- setdiff(validation_rows, rows)
    is_negligible <- max(values[rows]) < values[best] - 40 &&
      min(approximate[rows]) < approximate[best] - 40
    deficits <- values[best] - values[validation_rows]
    approximate_deficits <- approximate[best] - approximate[validation_rows]
    if (is_negligible && all(deficits >= approximate_deficits / 2)) break
  }
  values
}

# At most `max_count` rows, evenly spaced in cumulative weight, with the same total weight.
subsample_by_weight <- function(table, max_count) {
  if (nrow(table) <= max_count) {
    return(table)
  }
  total_weight <- sum(table$weight)
  levels <- stats::ppoints(max_count, 0.5) * total_weight
  table <- vec_slice(table, findInterval(levels, cumsum(table$weight)) + 1)
  table$weight <- total_weight / max_count
  table
}
