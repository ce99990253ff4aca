# Operations on vectors and data frames, and arithmetic on log probabilities.

# Unlike data.frame(), this neither checks nor copies the columns, which must have equal lengths.
new_table <- function(...) {
  new_data_frame(list(...))
}

# `x` is a numeric vector or matrix.
clamp_values <- function(x, range) {
  # pmin() takes ten times as long on a short vector.
  x[] <- pmin.int(pmax.int(x, range[1]), range[2])
  x
}

# At most `max_count` elements or rows of `x`, evenly spaced by index.
subsample_rows <- function(x, max_count = 1e4) {
  count <- NROW(x)
  if (count <= max_count) x else vec_slice(x, round(seq(1, count, length.out = max_count)))
}

# Splits 1:`column_count` into chunks, so that a matrix of `row_count` rows by a chunk stays small.
build_chunks <- function(column_count, row_count) {
  width <- max(1, 2^22 %/% row_count)
  starts <- seq(0, max(column_count - 1, 0), by = width)
  lapply(starts, function(start) start + seq_len(min(width, column_count - start)))
}

# Numbers the distinct rows of the unnamed `columns` in sorted order.
rank_distinct_rows <- function(columns) {
  names(columns) <- seq_along(columns)
  vctrs::vec_rank(new_data_frame(columns), ties = "dense")
}

sum_by_group <- function(values, group) {
  # Any other way to drop the row names would first materialise them.
  `dim<-`(rowsum(values, group), NULL)
}

# Sums and differences of probabilities, without underflow or cancellation.

max_below_one <- 1 - 2^-53

compute_log_sum_exp <- function(log_values) {
  compute_log_column_sums(cbind(log_values, deparse.level = 0))
}

compute_log_column_sums <- function(log_values) {
  maxima <- log_values[cbind(max.col(t(log_values), "first"), seq_len(ncol(log_values)))]
  sums <- maxima + log(colSums(exp(log_values - rep(maxima, each = nrow(log_values)))))
  ifelse(is.finite(maxima), sums, maxima)
}

# The log of the mean of exp(`log_values`), as a `value` and its standard error `se`.
estimate_log_mean <- function(log_values) {
  values <- exp(log_values - max(log_values))
  list(
    value = max(log_values) + log(mean(values)),
    se = stats::sd(values) / mean(values) / sqrt(length(values))
  )
}

subtract_logs <- function(larger, smaller) {
  ifelse(larger == -Inf, -Inf, larger + log(-expm1(pmin(smaller - larger, 0))))
}

# The probabilities of intervals, from the cdf and survival function at their endpoints. The
# difference is taken in the smaller tail. Pass `subtract = subtract_logs` for log probabilities.
subtract_smaller_tail <- function(cdf_lower, cdf_upper, survival_lower, survival_upper,
                                  subtract = `-`) {
  index <- which(cdf_upper < survival_lower)
  if (length(index) == length(cdf_upper)) {
    return(subtract(cdf_upper, cdf_lower))
  }
  if (length(index) > 0) {
    survival_lower[index] <- cdf_upper[index]
    survival_upper[index] <- cdf_lower[index]
  }
  subtract(survival_lower, survival_upper)
}

# For each column of `masses`, a row of the log sums over rows `first` to `end` - 1.
compute_log_range_sums <- function(masses, first, end) {
  accumulate_rows <- function(masses) {
    rbind(0, matrix(apply(masses, 2, cumsum), nrow(masses), ncol(masses)))
  }
  reverse_rows <- function(sums) sums[rev(seq_len(nrow(sums))), , drop = FALSE]
  cdf <- accumulate_rows(masses)
  survival <- reverse_rows(accumulate_rows(reverse_rows(masses)))
  t(log(subtract_smaller_tail(
    cdf[first, , drop = FALSE], cdf[end, , drop = FALSE],
    survival[first, , drop = FALSE], survival[end, , drop = FALSE]
  )))
}

compute_log_beta <- function(shapes) sum(lgamma(shapes)) - lgamma(sum(shapes))

# Multiples of the golden ratio, modulo one, are evenly spread at every scale.
generate_golden_sequence <- function(count) (seq_len(count) * (sqrt(5) - 1) / 2) %% 1
