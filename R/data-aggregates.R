# Turns the cells of data-database.R into the rows of a fit. The `aggregation` among its arguments
# has the `weight_type`, and for each row the `size` that it stands for, its `count` of ties, and
# the `lower` and `upper` value of its bin. Those are NA unless it stands for several values.

max_expanded_row_count <- 2e4

is_aggregated <- function(fit) {
  !is.null(fit$arguments$aggregation)
}

check_has_rows <- function(fit, subject, call = caller_env()) {
  if (is_aggregated(fit)) raise_rows_needed(subject, call)
}

apply_aggregation <- function(frame, aggregation) {
  if (is.null(aggregation)) {
    return(frame)
  }
  rows <- vec_slice(aggregation$rows, frame$row_id)
  frame$count <- rows$count
  if (!all(is.na(rows$lower))) frame$bins <- rows[c("lower", "upper")]
  is_wrapped <- is_circular_domain(frame$domain) &&
    any(rows$lower < frame$domain$lower, rows$upper > frame$domain$upper, na.rm = TRUE)
  if (is_wrapped) raise_rows_needed("Wrapping this many values, unless mutate() does so,", NULL)
  frame["weight_type"] <- list(aggregation$weight_type)
  frame$declares_counts <- aggregation$declares_counts
  is_frequency <- identical(aggregation$weight_type, "frequency")
  frame$observation_count <- sum(if (is_frequency) frame$weight else rows$size)
  frame
}

# The checks that rows in memory get. The weights of a row with a missing value are ignored.
check_cells <- function(cells, na_rm, call) {
  is_missing <- is.na(cells$lower)
  check_missing_allowed(sum(cells$size[is_missing]), na_rm, "x", call)
  is_incomplete <- find_incomplete_rows(cells[list_group_columns(cells)])
  if (any(is_incomplete) && !na_rm) {
    raise_error(c(
      "{sum(cells$size[is_incomplete])} row{?s} {?has/have} a missing covariate.",
      i = "Use {.code na.rm = TRUE} to drop them."
    ), call)
  }
  cells <- cells[!is_missing & !is_incomplete, ]
  if (nrow(cells) == 0) raise_error("No row meets {.arg subset} and has every variable.", call)
  if (is.numeric(cells$lower) && any(is.infinite(c(cells$lower, cells$upper)))) {
    raise_error("{.arg x} has infinite values.", call)
  }
  if (any(cells$unweighted > 0) || !isTRUE(all(cells$min_weight >= 0, is.finite(cells$total)))) {
    raise_error(c(
      "{.arg weights} has missing, negative or infinite values.",
      i = "Each weight must be finite, and zero or more."
    ), call)
  }
}

# The `weight_type` of the cells, or NULL if they have no weights.
resolve_cell_weight_type <- function(cells, weight_type, call) {
  if (is.null(cells$total) || !is.null(weight_type)) {
    return(resolve_weight_type(weight_type, list(weight = cells$total), call))
  }
  if (all(cells$size == 1)) {
    values <- as.double(if (is.character(cells$lower)) factor(cells$lower) else cells$lower)
    return(resolve_weight_type(NULL, new_intervals(values, values, cells$total), call))
  }
  if (any(cells$fraction > 0)) {
    return("sampling")
  }
  row_count <- sum(cells$size)
  check_not_population(
    row_count, colSums(cells[c("above_10", "above_100")]) / row_count, FALSE, call
  )
  "frequency"
}

# Each cell's total weight. Sampling weights sum to the Kish size of their group.
compute_cell_weights <- function(cells, weight_type) {
  if (!identical(weight_type, "sampling")) {
    return(cells$total %||% cells$size)
  }
  group <- vctrs::vec_group_id(cells[list_group_columns(cells)])
  cells$total * (sum_by_group(cells$total, group) / sum_by_group(cells$square, group))[group]
}

# Replaces each bin by evenly spaced values from its least to its greatest. Preprocessing and
# parametric families read those, and other priors read the bins. Returns the `cell` and the
# `fraction` of it that each `value` stands for.
expand_cells <- function(cells) {
  is_bin <- cells$lower != cells$upper
  if (!any(is_bin)) {
    cell <- seq_len(nrow(cells))
    return(new_table(cell = cell, value = cells$lower, fraction = rep(1, nrow(cells))))
  }
  sizes <- ifelse(is_bin, cells$size, 1)
  budget <- max_expanded_row_count * sqrt(sizes) / sum(sqrt(sizes))
  counts <- if (sum(sizes) > max_expanded_row_count) {
    pmin(sizes, pmax(ceiling(budget), 3))
  } else {
    sizes
  }
  widths <- as.double(cells$upper) - cells$lower
  is_whole <- all(c(cells$lower, cells$upper) %% 1 == 0)
  if (is_whole) counts <- pmin(counts, widths + 1)
  cell <- rep(seq_along(counts), counts)
  position <- ((sequence(counts) - 1) / (counts - 1)[cell])
  position[is.nan(position)] <- 0.5
  value <- pmin(cells$lower[cell] + position * widths[cell], cells$upper[cell])
  # The extreme value of a bin may be a tie that was removed from it.
  is_tied <- is_bin[cell] & value %in% cells$lower[!is_bin & cells$size > 1]
  value[is_tied] <- (value + (0.5 - position) * widths[cell] / counts[cell])[is_tied]
  # The trapezoidal rule, where a value stands for several rows.
  is_halved <- (counts < sizes)[cell] & position %in% 0:1 & !is_whole
  fraction <- (1 - is_halved / 2) / sum_by_group(1 - is_halved / 2, cell)[cell]
  new_table(cell = cell, value = if (is_whole) round(value) else value, fraction = fraction)
}

# The `groups` of each row, and the `arguments` of bayes_density() that describe the rows.
build_aggregated_rows <- function(cells, weight_type, call) {
  cells <- vec_slice(cells, vctrs::vec_order(cells[c(list_group_columns(cells), "lower", "upper")]))
  type <- resolve_cell_weight_type(cells, weight_type, call)
  rows <- expand_cells(cells)
  weights <- compute_cell_weights(cells, type)[rows$cell] * rows$fraction
  size <- cells$size[rows$cell] * rows$fraction
  is_bin <- (cells$lower != cells$upper)[rows$cell]
  count <- replace(if (identical(type, "frequency")) weights else size, is_bin, 1)
  is_merged <- is_bin & tabulate(rows$cell)[rows$cell] < cells$size[rows$cell]
  bins <- lapply(
    cells[c("lower", "upper")], \(x) if (any(is_merged)) as.double(x)[rows$cell] else NA
  )
  aggregation <- list(
    rows = data.frame(size, count, lapply(bins, replace, !is_merged, NA)), weight_type = type,
    declares_counts = identical(type, "frequency") && !is.null(weight_type)
  )
  list(
    groups = vec_slice(cells[list_group_columns(cells)], rows$cell),
    arguments = list(x = rows$value, weights = weights, aggregation = aggregation)
  )
}
