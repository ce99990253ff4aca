# Draws of a joint mixture. `components` has a column for each component, packed as in
# src/mixture/joint/draws.h, and each draw has `component_counts` of them. The numeric columns, of
# which there are `dimension`, are on the real line. The factors have `level_counts`.

precision_factors <- 2^(-7:2)

count_packed_values <- function(dimension, level_counts) {
  1 + length(precision_factors) + dimension * (dimension + 3) / 2 + sum(level_counts)
}

# `draws` come from the chains.
new_joint_posterior <- function(draws, sampling, dimension, level_counts, threads) {
  names <- c("concentration", "degrees of freedom", "pooling")
  headers <- outer(seq_along(names), compute_draw_offsets(draws), `+`)
  size <- count_packed_values(dimension, level_counts)
  components <- matrix(draws$values[-headers], size)
  counts <- as.integer((draws$lengths - length(names)) / size)
  parameters <- cbind(
    components = sum_by_group(1 * (components[1, ] >= 0.01), rep(seq_along(counts), counts)),
    matrix(draws$values[headers], ncol = length(names), byrow = TRUE, dimnames = list(NULL, names))
  )
  structure(class = "bayesieve_joint_mixture", list(
    components = components, component_counts = counts, dimension = dimension,
    level_counts = level_counts, parameters = parameters, sampling = sampling, threads = threads
  ))
}

# A matrix, draws by the `rows` of encode_table(), of densities on the data's scale.
evaluate_joint_posterior <- function(posterior, rows, log = FALSE) {
  densities <- cpp_evaluate_joint(posterior, rows, posterior$threads, use_portable_routines())
  # C++ keeps every density above a floor.
  densities[densities < 1e-195] <- 0
  log_jacobians <- rep(rows$log_jacobian, each = nrow(densities))
  if (log) log(densities) + log_jacobians else densities * exp(log_jacobians)
}

# At most `max_count` evenly spaced draws.
subsample_joint_draws <- function(posterior, max_count) {
  counts <- posterior$component_counts
  index <- subsample_rows(seq_along(counts), max_count)
  kept <- sequence(counts[index], from = (cumsum(counts) - counts + 1)[index])
  posterior$components <- posterior$components[, kept, drop = FALSE]
  posterior$component_counts <- counts[index]
  posterior$sampling$draw_count <- length(index)
  posterior
}

# The posterior of the `columns` that `names` selects, given the one `row` of encode_table().
condition_joint_posterior <- function(posterior, columns, names, row) {
  numerics <- stats::na.omit(match(names, names(columns)[!is_categorical(columns)]))
  factors <- stats::na.omit(match(names, names(count_levels(columns))))
  counts <- posterior$level_counts
  components <- matrix(
    cpp_condition_joint(posterior, row, numerics - 1L),
    count_packed_values(length(numerics), counts)
  )
  header_size <- count_packed_values(length(numerics), 0)
  levels <- sequence(
    counts[factors], from = header_size + compute_level_offsets(columns)[factors] + 1
  )
  posterior$components <- components[c(seq_len(header_size), levels), , drop = FALSE]
  replace(posterior, c("dimension", "level_counts"), list(length(numerics), counts[factors]))
}

# The atoms of a posterior of one numeric column, as a fit holds them.
compute_joint_atoms <- function(posterior, values) {
  if (length(values) == 0) {
    return(NULL)
  }
  components <- posterior$components
  levels <- t(utils::tail(components, length(values) + 1)) * components[1, ]
  probabilities <- unname(
    rowsum(levels, rep(seq_along(posterior$component_counts), posterior$component_counts))
  )
  list(
    value = values, probability = probabilities[, seq_along(values), drop = FALSE],
    continuous_probability = probabilities[, ncol(probabilities)]
  )
}

# The mixture of normals that is the continuous part of a posterior of one numeric column.
as_normal_mixture <- function(posterior, transform) {
  count <- length(precision_factors)
  expand <- function(values) rep(values, each = count)
  components <- posterior$components
  draw <- rep(seq_along(posterior$component_counts), posterior$component_counts)
  probabilities <- components[1, ] * if (length(posterior$level_counts) > 0) {
    components[nrow(components), ]
  } else {
    1
  }
  weights <- components[1 + seq_len(count), , drop = FALSE] *
    expand(probabilities / sum_by_group(probabilities, draw)[draw])
  sds <- sqrt(expand(components[count + 3, ]) / precision_factors)
  # The inverse of a transform would let a wide normal of negligible weight dominate the mean.
  is_wide <- sds > 3 & !is_affine_transform(transform)
  index <- which(weights > ifelse(is_wide, 1e-4, 1e-9))
  draw <- expand(draw)[index]
  weights <- weights[index] / sum_by_group(weights[index], draw)[draw]
  normals <- rbind(weights, expand(components[count + 2, ])[index], sds[index])
  header_length <- length(mixture_hyperparameters)
  draws <- list(lengths = header_length + 3L * tabulate(draw))
  draws$values <- rep(NA_real_, sum(draws$lengths))
  draws$values[-outer(seq_len(header_length), compute_draw_offsets(draws), `+`)] <- normals
  result <- new_mixture_posterior(draws, posterior$sampling, transform, posterior$threads)
  structure(result, class = c("bayesieve_conditioned", class(result)))
}

# A data frame of the `rows` of encode_table(), each completed from its element of `draws`.
sample_joint_rows <- function(posterior, columns, rows, draws) {
  order <- order(draws)
  completed <- cpp_complete_joint_rows(
    posterior, slice_encoded_rows(rows, order), draws[order] - 1L, sample_seeds()
  )
  completed <- slice_encoded_rows(completed, order(order))
  levels <- completed$levels - compute_level_offsets(columns) + 1
  rownames(levels) <- names(count_levels(columns))
  rownames(completed$values) <- names(columns)[!is_categorical(columns)]
  new_data_frame(n = length(draws), Map(columns, names(columns), f = function(column, name) {
    if (!is.null(column$levels)) {
      return(column$levels[levels[name, ]])
    }
    x <- sample_boundary_values(column$transform, completed$values[name, ])
    if (column$is_count) x <- floor(x + 0.5)
    index <- if (length(column$atoms) > 0) which(levels[name, ] <= length(column$atoms))
    if (length(index) > 0) x[index] <- column$atoms[levels[name, index]]
    apply_unit(unname(x), column$unit)
  }))
}
