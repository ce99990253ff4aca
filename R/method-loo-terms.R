# The two likelihoods of a row in cross-validation. The one that is scored is a density with respect
# to a measure that depends on the data alone, so that any two fits are comparable. The one that is
# removed is the row's factor in the likelihood that was fitted.

# For the distinct rows of the frame:
#
# * `scored`: a table for compute_row_log_likelihoods();
# * `fitted`: such a table, in which each term has the `row` that it belongs to and its `weight`;
# * `first`: the index of each in the frame, and `is_whole`: whether all its weight is removed.
#
# `group` maps the rows of the frame to the distinct ones.
build_loo_terms <- function(fit, observations) {
  rows <- vctrs::vec_cbind(build_row_terms(observations), locate_row_atoms(observations))
  index <- compute_row_index(observations)
  scored <- apply_scoring_cells(rows, observations, index)
  totals <- c(observations$points$weight, observations$intervals$weight, observations$atoms$weight)
  # Copies of a row are one observation, and are removed together.
  removed <- pmin(1 / (fit$preprocessing$heaping$discount %||% 1), totals[index])
  recording <- list_fitted_recording(fit$prior, observations)
  if (has_row_limits(observations) && "heaps" %in% recording) {
    is_point <- index <= nrow(observations$points)
    rows[is_point, ] <- move_to_heaped_intervals(rows[is_point, ], observations$heaped_intervals)
    recording <- NULL
  }
  rows$weight <- removed
  scored$weight <- NULL
  group <- c(vctrs::vec_group_id(new_table(rows = rows, scored = scored)))
  first <- which(!duplicated(group))
  list(
    scored = vec_slice(scored, first), first = first, group = group,
    fitted = divide_rows(
      vec_slice(rows, first), index[first], build_point_parts(observations, recording)
    ),
    is_whole = (removed >= totals[index] * (1 - 1e-9))[first]
  )
}

# Which of "heaps" and "grids" the observations have and the likelihood of `prior` reads.
list_fitted_recording <- function(prior, observations) {
  space <- prior[["space"]]
  if (inherits(prior, "bayesieve_simulated_prior") || inherits(space, "bayesieve_finite_space")) {
    return(NULL)
  }
  reads_heaps <- has_row_limits(observations) || !inherits(space, "bayesieve_parameter_space")
  c(
    if (reads_heaps && !is.null(observations$heaped_intervals)) "heaps",
    if (!is.null(observations$grids)) "grids"
  )
}

# A value is scored by the probability of its cell over the cell's width, or of the fit's own
# rounding interval if that is at least as wide. Widths are not clipped to the support, which
# differs between fits. A value that the data show to be an atom is scored by a probability.
apply_scoring_cells <- function(rows, observations, index) {
  is_integer <- is_integer_domain(observations$domain)
  widths <- compute_point_widths(observations)[index]
  widths[is.na(widths)] <- 0
  rows$log_width <- ifelse(widths > 0 & rows$upper > rows$lower, log(widths), 0)
  values <- which(rows$is_value)
  if (length(values) == 0) {
    return(rows)
  }
  cells <- build_scoring_cells(observations$frame, rows$is_atom[values], is_integer)
  cell_widths <- cells$upper - cells$lower
  lower <- pmax(cells$lower, rows$limit_lower[values])
  upper <- pmin(cells$upper, rows$limit_upper[values])
  is_wider <- cell_widths > pmax(widths[values], is_integer) * (1 + 1e-6)
  is_replaced <- is_wider & upper > lower
  rows$lower[values[is_replaced]] <- lower[is_replaced]
  rows$upper[values[is_replaced]] <- upper[is_replaced]
  rows$is_atom[values[is_replaced]] <- FALSE
  has_width <- is_replaced | rows$is_atom[values]
  rows$log_width[values[has_width]] <- log(cell_widths[has_width])
  atoms <- values[cells$is_atom]
  rows$log_width[atoms] <- rows$log_width[atoms] - log(cell_widths[cells$is_atom])
  rows
}

compute_point_widths <- function(observations) {
  observations$truncation_limits <- c(-Inf, Inf)
  intervals <- build_point_intervals(observations)
  intervals$upper - intervals$lower
}

# The cell of each exact row of `frame`, and whether it `is_atom`, as the ties alone show them, with
# no bounds or arguments. Off a grid, a value that is tied or `is_fitted_atom` has a cell as wide as
# the smallest gap in the data, and any other is a point.
build_scoring_cells <- function(frame, is_fitted_atom, is_integer) {
  frame[c("domain", "truncation_limits", "row_limits")] <- list(new_domain(), c(-Inf, Inf), NULL)
  frame$declares_counts <- FALSE
  distinct <- aggregate_frame(frame, 1)
  preprocessing <- detect_preprocessing(frame, distinct)
  points <- merge_noisy_points(distinct$points, preprocessing$noise)
  index <- find_nearest_values(
    frame$lower[frame$lower == frame$upper], points$value, preprocessing$noise
  )
  atom_index <- match_atoms(preprocessing$atoms, points, preprocessing$noise)
  rounding <- preprocessing$rounding
  if (rounding$width > 0) {
    cells <- compute_rounding_endpoints(points$value, index, rounding)
    cells <- lapply(cells, shift_values, rounding)
  } else {
    values <- points$value[index]
    gap <- if (is_integer || nrow(points) == 1) 1 else min(diff(points$value))
    # A narrower cell would be lost in the floating-point error of its endpoints.
    radius <- pmax(gap / 2, abs(values) * 2^-42) * (points$count[index] > 1 | is_fitted_atom)
    cells <- list(lower = values - radius, upper = values + radius)
  }
  new_table(lower = cells$lower, upper = cells$upper, is_atom = index %in% atom_index)
}

# Matrices, draws by the distinct rows `index`, of the log likelihood that is `scored` and of the
# tempered one that is `removed`.
compute_loo_log_likelihoods <- function(fit, terms, index, observations) {
  rows <- vec_slice(terms$scored, index)
  parts <- vec_slice(terms$fitted, terms$fitted$row %in% index)
  scored <- compute_row_log_likelihoods(fit, rows, observations)
  if (fit$power == 0) {
    return(list(scored = scored, removed = array(0, dim(scored))))
  }
  is_same <- identical(parts[names(rows)], rows)
  fitted <- if (is_same) scored else compute_row_log_likelihoods(fit, parts, observations)
  removed <- rowsum(t(fitted) * (fit$power * parts$weight), match(parts$row, index))
  list(scored = scored, removed = unname(t(removed)))
}

# A matrix, draws by `rows`, which have the columns of build_row_terms() and locate_row_atoms().
compute_row_log_likelihoods <- function(fit, rows, observations) {
  evaluate <- as_evaluator(fit$posterior)
  proportions <- cbind(fit$atoms$probability, fit$atoms$continuous_probability)
  log_continuous <- compute_term_log_likelihoods(evaluate, rows)
  log_continuous[, rows$is_atom] <- -Inf
  values <- add_atom_masses(log_continuous, proportions, rows$first_atom, rows$last_atom) -
    rep(rows$log_width, each = nrow(proportions))
  if (!is_truncated(observations)) {
    return(values)
  }
  group <- vctrs::vec_group_id(rows[startsWith(names(rows), "limit_")])
  limits <- vec_slice(rows, !duplicated(group))
  log_observable <- add_atom_masses(
    compute_log_probabilities(evaluate, limits$limit_lower, limits$limit_upper), proportions,
    limits$limit_first_atom, limits$limit_last_atom
  )
  values - log_observable[, group, drop = FALSE]
}
