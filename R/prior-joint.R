# The joint mixture of a table. src/mixture/kernels/student_kernel.h defines its base measure.

default_joint_power <- 0.95

check_joint_prior <- function(prior, call) {
  if (!inherits(prior, "bayesieve_dirichlet_mixture")) {
    raise_error(c(
      "The prior {.val {prior$label}} cannot take several columns.",
      i = "Use {.fn dirichlet_mixture}, or fit one column at a time."
    ), call)
  }
  if (length(get_given_scales(prior$arguments)) > 0 || prior$arguments$type != "location_scale") {
    raise_error(
      "For several columns, {.fn dirichlet_mixture} takes only {.arg concentration} and
       {.arg discount}.",
      call
    )
  }
}

# A transform that compressed a column's tails would bend every cluster, so a column on the whole
# line keeps its scale unless some values are extremely far out.
choose_column_transform <- function(observations, threads, call) {
  intervals <- build_likelihood_terms(observations)$observed
  check_has_scale(intervals, observations, "Make it a factor, or remove it.", call)
  support <- get_support(observations$domain)
  transform <- if (any(is.finite(support))) {
    bases <- list_base_transforms(intervals, support, support)[-1]
    select_best_candidate(score_transforms(
      lapply(bases, `[[`, "transform"), vapply(bases, `[[`, 0, "shape_count"), intervals, support,
      threads
    ))$transform
  } else {
    standardise_transform(new_transform(support), intervals)
  }
  image <- transform_intervals(transform, intervals)
  if (max(abs(compute_midpoints(image))) < 100) {
    return(transform)
  }
  append_steps(transform, list(new_transform_step("tail", weight = 0.02, power = 0)))
}

# The normal priors of the logs of the concentration and of the kernel's hyperparameters.
get_joint_hyperpriors <- function(dimension) {
  rbind(
    concentration = c(location = -1.8, scale = 0.7), bandwidth = c(-1, 1), spread = c(-0.3, 0.4),
    base_scale = c(-0.5, 0.8), level_concentration = c(0, 1), pooling = c(log(dimension + 3), 2),
    degrees = c(3.5, 1.7)
  )
}

# `rows` come from encode_table(), and have their tempered weights.
build_joint_settings <- function(rows, level_counts, arguments) {
  dimension <- nrow(rows$values)
  hyperpriors <- get_joint_hyperpriors(dimension)
  if (!is.null(arguments$concentration)) hyperpriors[1, ] <- c(log(arguments$concentration), 0)
  filled <- fill_encoded_values(rows$values)
  covariance <- tcrossprod(t(t(filled) * sqrt(prop.table(rows$weights))))
  base_covariance <- 0.97 * covariance + diag(0.03, dimension)
  distances <- colSums(filled * filled)
  is_observed <- rows$levels >= 0
  levels <- seq_len(sum(level_counts)) - 1
  counts <- sum_by_group(
    c(rows$weights[col(rows$levels)[is_observed]], 0 * levels), c(rows$levels[is_observed], levels)
  )
  factor <- rep(seq_along(level_counts), level_counts)
  proportions <- counts / sum_by_group(counts, factor)[factor]
  anchors <- c(subsample_rows(seq_along(distances), 24), utils::tail(order(distances), 8))
  discount <- arguments$discount %||% 0
  list(
    location = hyperpriors[, "location"], scale = hyperpriors[, "scale"], discount = discount,
    log_weight_floor = compute_log_weight_floor(
      rows$weights, arguments$concentration %||% 1, discount
    ),
    # A larger pooling adds no precision, and would tie the common shape to the components.
    max_log_pooling = log(sum(rows$weights) + 20), shape_degrees = dimension + 2,
    base_covariance = base_covariance, level_counts = level_counts,
    level_shapes = (proportions * level_counts[factor] + 1) / 4,
    anchors = replace(rows$values, is.na(rows$values), 0)[, anchors, drop = FALSE]
  )
}

# Missing values become the median, and outliers are clamped.
fill_encoded_values <- function(values) {
  values[] <- clamp_values(replace(values, is.na(values), 0), c(-6, 6))
  values
}

# Chance ties would leave many single rows in the tails of a sparse table. `copies` is the number
# that each numeric column shows alone.
has_copied_rows <- function(counts, values, copies) {
  if (length(copies) == 0 || max(counts) == 1) {
    return(FALSE)
  }
  is_sparse <- length(counts) >= 30 &&
    length(counts) < prod(apply(values, 1, vctrs::vec_unique_count)) / 4
  (is_sparse && mean(counts == 1) < 0.02) || (all(copies > 1) && any(copies == Inf))
}

# Merges equal rows, and sorts them along the main axis, so that a component's rows are adjacent.
# Copies count once.
aggregate_encoded_rows <- function(rows, row_counts, copies) {
  keys <- c(asplit(rows$values, 1), asplit(rows$levels, 1))
  group <- rank_distinct_rows(lapply(keys, c))
  weights <- sum_by_group(rows$weights, group)
  counts <- if (is.null(row_counts)) 1 else sum_by_group(row_counts, group)
  if (has_copied_rows(counts, rows$values, copies)) weights <- weights / counts
  rows <- replace(
    slice_encoded_rows(rows, match(seq_along(weights), group)), "weights", list(weights)
  )
  if (nrow(rows$values) == 0) {
    return(rows)
  }
  filled <- fill_encoded_values(rows$values)
  axis <- eigen(tcrossprod(filled), symmetric = TRUE)$vectors[, 1]
  slice_encoded_rows(rows, order(crossprod(filled, axis * sign(axis[which.max(abs(axis))]))))
}

sample_joint_mixture <- function(rows, settings, control) {
  dimension <- nrow(rows$values)
  check_draw_memory(10 * count_packed_values(dimension, settings$level_counts), control)
  chains <- specify_chains(
    cpp_create_joint_chains, rows, settings, sample_seeds(), use_portable_routines(),
    thread_count = control$threads, control = control
  )
  run <- run_until_converged(build_native_sampler(chains, control, 100), control)
  new_joint_posterior(run$draws, run$sampling, dimension, settings$level_counts, control$threads)
}
