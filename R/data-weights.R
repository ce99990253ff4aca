# Weights are either frequencies, for which 2 equals a repeated row, or sampling weights, of which
# only the ratios matter.

# Beyond this, the floating-point error of a log likelihood is no longer negligible.
max_total_weight <- 1e11
# A sampling weight below this fraction of one effective observation is resampled.
min_sampling_weight <- 0.1

parse_weights <- function(weights, values, call) {
  if (is.null(weights)) {
    return(NULL)
  }
  weights <- as_numbers(weights, call = call)
  if (length(weights) != length(values)) {
    raise_error(
      "{.arg weights} has length {length(weights)}, but {.arg x} has length {length(values)}.", call
    )
  }
  used <- if (anyNA(values)) weights[!is.na(values)] else weights
  invalid <- if (anyNA(used)) {
    list(count = sum(is.na(used)), reason = "missing")
  } else if (min(used, 0) < 0) {
    list(count = sum(used < 0), reason = "negative")
  } else if (max(used, 0) == Inf) {
    list(count = sum(used == Inf), reason = "infinite")
  }
  if (!is.null(invalid)) {
    raise_error(c(
      "{.arg weights} has {invalid$count} {invalid$reason} {cli::qty(invalid$count)}value{?s}.",
      i = "Each weight must be finite, and zero or more."
    ), call)
  }
  if (length(used) > 0 && max(used) == 0) {
    raise_error(
      c("{.arg weights} are all zero.", i = "At least one value needs a positive weight."), call
    )
  }
  weights
}

# The weight type of `rows`, whose weights are positive. NULL if there are no weights.
resolve_weight_type <- function(weight_type, rows, call, is_table = is_frequency_table(rows)) {
  if (!is.null(weight_type)) {
    weight_type <- rlang::arg_match(weight_type, c("frequency", "sampling"), error_call = call)
  }
  if (length(rows$weight) == 0) {
    return(NULL)
  }
  weight_type %||% infer_weight_type(rows, is_table, call)
}

# Counts that were computed as proportions times a total are whole only to floating-point error.
is_whole_vector <- function(weights) {
  all(abs(weights - round(weights)) <= 1e-14 * weights)
}

infer_weight_type <- function(rows, is_table, call) {
  weights <- rows$weight
  # Every double beyond 2^53 is whole, so that is no evidence of counts.
  if (!is_whole_vector(weights) || max(weights) > 2^53) {
    return("sampling")
  }
  check_not_population(
    length(weights), c(mean(weights >= 10), mean(weights >= 100)), is_table, call
  )
  "frequency"
}

# `large_proportions` are those of the whole-number weights that are at least 10, and at least
# 100.
check_not_population <- function(row_count, large_proportions, is_table, call) {
  # Fewer rows are more often a table, so their weights must be larger to be in doubt.
  has_large_weights <- row_count >= 20 && large_proportions[[if (row_count >= 50) 1 else 2]] >= 0.9
  if (has_large_weights && !is_table) {
    raise_error(c(
      "{.arg weights} are large whole numbers, but the rows of {.arg x} look like a sample and not
       like a table of counts.",
      i = "If they are population weights from a survey, give {.code weight_type = \"sampling\"}.",
      i = "If each row was observed that many times, give {.code weight_type = \"frequency\"}."
    ), call, class = "bayesieve_ambiguous_weights")
  }
}

# In a table of large counts, every class has the same number of rows. The classes are disjoint
# intervals, or points whose spacing or implied density is smooth. In a sample, the number of rows
# per value is random, or the gaps are: the log ratio of two has a median magnitude of 1.1.
is_frequency_table <- function(rows) {
  midpoints <- compute_midpoints(rows)
  ties <- cpp_aggregate_ties(midpoints, rows$weight, 1)
  row_counts <- cpp_aggregate_ties(midpoints, double(), 1)$weight
  gaps <- diff(ties$value)
  widths <- (c(gaps[1], gaps) + c(gaps, gaps[length(gaps)])) / 2
  is_smooth <- function(values) !isTRUE(stats::median(abs(diff(log(values)))) > 0.25)
  is_balanced <- max(tabulate(row_counts)) >= 0.75 * length(row_counts)
  is_grouped <- all(rows$lower < rows$upper) && !has_overlaps(aggregate_intervals(rows))
  if (is_grouped || length(gaps) < 10) {
    return(is_balanced)
  }
  follows_spacing <- is_smooth(ties$weight / widths) || has_correlated_changes(ties$weight, widths)
  is_balanced && (is_smooth(gaps) || follows_spacing)
}

# Whether the changes in log `weights` have a correlation above 0.5 with those in log `widths`. This
# holds for a table whose classes are too few for its density to change slowly.
has_correlated_changes <- function(weights, widths) {
  changes <- diff(log(cbind(weights, widths)))
  isTRUE(sum(changes[, 1] * changes[, 2]) > 0.5 * sqrt(prod(colSums(changes^2))))
}

# Sets the `count` and `weight` columns of `rows`.
apply_weight_type <- function(rows, weight_type, call) {
  if (identical(weight_type, "sampling")) {
    return(normalise_sampling_weights(rows))
  }
  if (sum(rows$weight) > max_total_weight) {
    raise_error(c(
      "{.arg weights} sum to {format(sum(rows$weight))}, and the limit is {max_total_weight}.",
      i = "If only their ratios matter, give {.code weight_type = \"sampling\"}."
    ), call)
  }
  if (length(rows$weight) > 0 && is_whole_vector(rows$weight)) rows$weight <- round(rows$weight)
  rows$count <- rows$weight
  rows
}

# Scales the weights to sum to Kish's effective sample size, so that a weighted mean has about the
# variance of the mean of that many observations.
normalise_sampling_weights <- function(rows) {
  # Rounding the ratios makes the result, and so the draws, identical at every scale.
  ratios <- round(rows$weight / max(rows$weight) * 2^30) / 2^30
  rows$weight <- ratios * sum(ratios) / sum(ratios^2)
  light <- which(rows$weight < min_sampling_weight)
  if (length(light) > 0 && sum(rows$weight[light]) <= min_sampling_weight / 2) {
    return(normalise_sampling_weights(lapply(rows, `[`, -light)))
  }
  if (all(ratios == 1)) rows[names(rows) != "weight"] else rows
}

# For each `group`, the factor by which its `weights` exceed their Kish size, relative to that of
# all rows. It is shrunk to one as far as the variance within groups explains it, as dividing by
# noise would cancel the weights of small groups.
estimate_weight_scales <- function(weights, group) {
  weights <- weights / max(weights)
  totals <- sum_by_group(weights, group)
  scales <- sum_by_group(weights^2, group) / totals
  sizes <- totals / scales
  means <- sum_by_group(weights * log(weights), group) / totals
  within <- sum(weights * (log(weights) - means[group])^2 / scales[group]) / sum(sizes - 1)
  between <- sum(sizes * (means - stats::weighted.mean(means, sizes))^2) - (max(group) - 1) * within
  between <- max(between / sum(sizes), 0)
  reliability <- between / (between + within / sizes)
  (scales * sum(weights) / sum(weights^2))^replace(reliability, is.na(reliability), 0)
}

# However small its weight, an observation would constrain the range and the tails of a fit. So the
# light rows of a sorted `table` are replaced by a systematic sample of them. That changes the total
# weight below any point by at most 3/4 of `min_sampling_weight`.
resample_light_rows <- function(table) {
  light <- which(table$weight < min_sampling_weight)
  total <- sum(table$weight[light])
  sample_size <- round(total / min_sampling_weight)
  levels <- (seq_len(sample_size) - 0.5) / sample_size * total
  counts <- tabulate(findInterval(levels, cumsum(table$weight[light])) + 1, length(light))
  table$weight[light] <- counts * total / max(sample_size, 1)
  vec_slice(table, table$weight > 0)
}
