# Chooses a transform and its boundary intervals. The best transform is the one under which a
# mixture of a few normals fits the data best, with a penalty for each fitted shape parameter.
# `intervals` is an interval table on the support.

# A further normal must improve the log likelihood by `min_improvement` per observation in the
# smallest component. `row_truncation` comes from get_row_truncation(). The compression of one
# tail alone is penalised as `skew_shape_count` shape parameters.
choose_transform <- function(intervals, support, truncation_limits, threads, min_improvement = 0,
                             row_truncation = new_intervals(), skew_shape_count = 1) {
  check_bound_precision(intervals, support)
  score <- function(transforms, shape_counts) {
    score_transforms(
      transforms, shape_counts, intervals, truncation_limits, threads, min_improvement,
      row_truncation
    )
  }
  limits <- c(truncation_limits, row_truncation$lower, row_truncation$upper)
  bases <- c(
    list_base_transforms(intervals, support, limits),
    list_plateau_transforms(intervals, support, truncation_limits)
  )
  bases <- score(lapply(bases, `[[`, "transform"), vapply(bases, `[[`, 0, "shape_count"))
  base <- select_best_candidate(utils::head(bases, 1 + any(is.finite(support))))$transform
  power <- if (sum(is.finite(support)) == 1 && !is_affine_transform(base)) 0.5 else 0
  step_builders <- list_tail_transforms(transform_intervals(base, intervals), power)
  # In a small sample, one outlier would be enough to leave the other tail too light, or to give
  # both a tail with almost no mean.
  extra_count <- 2 * clamp_values(log(100 / sum(intervals$weight)) / log(3), 0:1)
  shape_counts <- c(1, max(skew_shape_count, 1 + extra_count))[seq_along(step_builders)]
  compressed <- Map(function(build_steps, shape_count) {
    search_transform_strength(function(strengths) {
      transforms <- lapply(strengths, \(strength) append_steps(base, build_steps(strength)))
      score(transforms, shape_count + extra_count / 2 * (strengths >= 1))
    })
  }, step_builders, shape_counts)
  best <- select_best_candidate(c(bases, compressed))$transform
  if (any(is_truncating_transform(best))) {
    return(best)
  }
  # A boundary interval must not grow past the limit of any row.
  innermost_limits <- c(
    max(truncation_limits[1], row_truncation$lower), min(truncation_limits[2], row_truncation$upper)
  )
  widen_boundary_intervals(best, intervals, innermost_limits)
}

# Each of the `transforms`, standardised, with its `score`.
score_transforms <- function(transforms, shape_counts, intervals, truncation_limits, threads,
                             min_improvement = 0, row_truncation = new_intervals()) {
  transforms <- lapply(transforms, standardise_transform, intervals)
  pilots <- fit_pilots(
    transforms, intervals, truncation_limits, threads, min_improvement, row_truncation
  )
  penalty <- 2 + 0.35 * log(sum(intervals$weight) + 1)
  scores <- vapply(pilots, `[[`, 0, "score") - shape_counts * penalty +
    vapply(transforms, sum_boundary_log_densities, 0, intervals)
  Map(list, transform = transforms, score = scores)
}

# A transform measures the data from a bound, and a very distant one would cancel all their digits.
check_bound_precision <- function(intervals, support) {
  bound <- support[is.finite(support)][1]
  if (is.na(bound)) {
    return(invisible())
  }
  bulk <- estimate_quantiles(intervals, c(0.02, 0.98))
  if (diff(bulk) > 0 && diff(bulk) < 40 * .Machine$double.eps * abs(bulk[1] - bound)) {
    raise_error(c(
      "{.arg support} has a bound of {format(bound)}, too far away to tell the values apart.",
      i = "Use {.code -Inf} or {.code Inf} for a side that has no bound."
    ), NULL)
  }
}

select_best_candidate <- function(candidates) {
  candidates[[which.max(vapply(candidates, `[[`, 0, "score"))]]
}

# Doubles the strength until the score has twice in a row failed to improve. The strengths that are
# certain to be needed are scored in one batch.
search_transform_strength <- function(score_strengths) {
  strengths <- 2^(-3:10)
  candidates <- score_strengths(strengths[1:3])
  repeat {
    scores <- utils::tail(vapply(candidates, `[[`, 0, "score"), 3)
    decrease_count <- sum(cumprod(rev(scores[-1] <= scores[-3])))
    batch <- utils::head(strengths[-seq_along(candidates)], 2 - decrease_count)
    if (length(batch) == 0) {
      return(select_best_candidate(candidates))
    }
    candidates <- c(candidates, score_strengths(batch))
  }
}

# Functions from a strength to steps that compress standardised data: in both tails, or in the
# longer one alone.
list_tail_transforms <- function(intervals, power) {
  imputed <- impute_unbounded_intervals(intervals)
  quantiles <- estimate_quantiles(imputed, c(0.03, 0.1, 0.9, 0.97))
  direction <- if (quantiles[3] > -quantiles[2]) 1 else -1
  knot <- if (direction == 1) quantiles[1] else quantiles[4]
  # A value at the knot gains likelihood without limit as the strength grows. So the strength is
  # limited to what the sample size and the rounding at the knot can resolve.
  width <- (imputed$upper - imputed$lower)[which.min(abs(compute_midpoints(imputed) - knot))]
  max_strength <- min((sum(intervals$weight) / 3)^2, 4 / width[is.finite(width)])
  compress_both <- \(strength) list(new_transform_step("tail", weight = strength, power = power))
  compress_longer <- function(strength) {
    list(
      new_affine_step(knot, direction / min(strength, max_strength)),
      new_transform_step("skew", power = power), new_affine_step(0, direction)
    )
  }
  tail_lengths <- abs(quantiles[2:3])
  c(compress_both, if (max(tail_lengths) > 1.3 * min(tail_lengths)) compress_longer)
}

standardise_transform <- function(transform, intervals) {
  estimate <- estimate_image_location_scale(transform, intervals)
  append_steps(transform, list(new_affine_step(estimate$location, estimate$scale)))
}

# For each transform, the `components` of a small normal mixture on its real line, and their `score`
# as a fit to the data on the support.
fit_pilots <- function(transforms, intervals, truncation_limits, threads, min_improvement,
                       row_truncation = new_intervals()) {
  data <- lapply(transforms, function(transform) {
    # Mass beyond the support counts as lost, so the identity wins only if there is little.
    is_bound <- truncation_limits == transform$support
    limits <- apply_transform(transform, truncation_limits)
    list(
      terms = transform_intervals(transform, intervals),
      truncation_limits = ifelse(is_bound, c(-Inf, Inf), limits),
      row_truncation = if (nrow(row_truncation) > 0) {
        transform_intervals(transform, row_truncation)
      } else {
        row_truncation
      }
    )
  })
  pilots <- cpp_fit_mixture_pilots(data, min_improvement, threads, use_portable_routines())
  Map(function(pilot, transform, transformed) {
    score <- pilot$score + sum_log_jacobians(transform, transformed$terms)
    replace(pilot, "score", if (is.finite(score)) score else -Inf)
  }, pilots, transforms, data)
}

# The first two have no fitted shape, and a tail transform may be added to the better of them. The
# first is the identity, under which a mixture is truncated to the support.
list_base_transforms <- function(intervals, support, truncation_limits) {
  is_bounded <- is.finite(support)
  identity <- list(list(transform = new_transform(support), shape_count = 0))
  if (!any(is_bounded)) {
    return(identity)
  }
  direction <- if (is_bounded[1]) 1 else -1
  if (all(is_bounded)) {
    rescale <- new_affine_step(support[1], diff(support))
    default_step <- new_transform_step("uniform")
    fit_steps <- fit_unit_interval_steps
  } else {
    bound <- support[is_bounded]
    rescale <- new_affine_step(bound, direction * max(abs(compute_midpoints(intervals) - bound)))
    default_step <- new_transform_step("link", lower = 0, upper = Inf)
    fit_steps <- fit_half_line_steps
  }
  interior <- compute_interior(intervals, support, truncation_limits)
  build_transform <- function(step) {
    reflection <- if (direction < 0) list(new_affine_step(0, -1))
    new_transform(support, c(list(rescale, step), reflection), interior)
  }
  transformed <- transform_intervals(build_transform(default_step), intervals)
  imputed <- impute_unbounded_intervals(transformed)
  y <- apply_step(default_step, "inverse", compute_midpoints(imputed) * direction)
  candidates <- c(
    list(list(step = default_step, shape_count = 0)), fit_steps(y, prop.table(imputed$weight))
  )
  c(identity, lapply(candidates, function(candidate) {
    transform <- narrow_boundary_intervals(build_transform(candidate$step), intervals)
    list(transform = transform, shape_count = candidate$shape_count)
  }))
}

# Coarsely rounded data may end abruptly, as ages in a cohort do. Normals that are no narrower than
# the grid could follow that only by oscillating, but a plateau with a steep edge there can.
list_plateau_transforms <- function(intervals, support, truncation_limits) {
  edges <- range(intervals$lower, intervals$upper)
  outermost <- vec_slice(intervals, c(which.min(intervals$lower), which.max(intervals$upper)))
  widths <- outermost$upper - outermost$lower
  is_steep <- outermost$weight >= 20 & widths > 0 & edges != truncation_limits
  if (!any(is_steep) || !all(is.finite(edges))) {
    return(NULL)
  }
  # About half an observation is expected beyond a steep edge.
  scale <- min((widths / outermost$weight)[is_steep])
  edges <- edges + c(-1, 1) * diff(edges) / 10 * !is_steep
  edges <- clamp_values(edges, support + c(-10, 10) * scale)
  steps <- list(
    new_affine_step(mean(edges), diff(edges) / 2),
    new_transform_step("plateau", scale = max(2 * scale / diff(edges), 1e-7))
  )
  list(list(transform = new_transform(support, steps), shape_count = 2))
}

fit_half_line_steps <- function(y, proportions) {
  mean <- sum(proportions * y)
  mean_log <- sum(proportions * log(y))
  # Close approximations to the maximum likelihood shapes.
  log_ratio <- log(mean) - mean_log
  gamma_shape <- (3 - log_ratio + sqrt((log_ratio - 3)^2 + 24 * log_ratio)) / (12 * log_ratio)
  weibull_shape <- pi / sqrt(6 * sum(proportions * (log(y) - mean_log)^2))
  weibull_scale <- exp(mean_log - digamma(1) / weibull_shape)
  steps <- list(
    new_transform_step("weibull", shape = 1, scale = mean),
    new_transform_step("weibull", shape = weibull_shape, scale = weibull_scale),
    new_transform_step("gamma", shape = gamma_shape, scale = mean / gamma_shape)
  )
  if (isTRUE(log_ratio > 1e-6)) Map(list, step = steps, shape_count = c(0, 1, 1))
}

fit_unit_interval_steps <- function(y, proportions) {
  mean <- sum(proportions * y)
  precision <- mean * (1 - mean) / sum(proportions * (y - mean)^2) - 1
  if (isTRUE(precision > 0.01 && precision < 1e3)) {
    step <- new_transform_step("beta", shape1 = mean * precision, shape2 = (1 - mean) * precision)
    list(list(step = step, shape_count = 1))
  }
}
