# A broad distribution on unconstrained coordinates, where mode search and tempering start. The
# coordinates are independent. Each is a mixture of logistic kernels: a matrix with a row for each.

new_kernels <- function(location, scale, total_weight) {
  count <- if (length(location) > 0) max(length(location), length(scale)) else 0
  cbind(
    location = rep_len(location, count), scale = rep_len(scale, count),
    weight = rep_len(total_weight / count, count)
  )
}

# The meaning of a parameter is unknown, so kernels lie at `data_values`, which a location may be
# near, and at `statistics` of the data. The standard logistic is uniform on a bounded `range`.
build_reference_kernels <- function(range, data_values, statistics) {
  unconstrain <- function(values) {
    values <- unique(values[is.finite(values) & values > range[1] & values < range[2]])
    apply_link(values, range[1], range[2])
  }
  is_unbounded <- all(is.infinite(range))
  data_values <- unconstrain(data_values)
  statistics <- unconstrain(statistics)
  data_scale <- if (length(data_values) > 1) stats::IQR(data_values) / 6 else 1
  rbind(
    new_kernels(0, 1, if (all(is.finite(range))) 1 else 0.15),
    new_kernels(0, if (is_unbounded) c(10, 100, 1000) else 3, 0.15),
    new_kernels(data_values, data_scale, if (is_unbounded) 0.5 else 0.25),
    new_kernels(statistics, if (is_unbounded) pmax(abs(statistics) / 2, data_scale) else 0.5, 0.15)
  )
}

# Kernels at `mode`, whose scales are `sd_multiples` of its own.
add_mode_kernels <- function(reference, mode, sd_multiples, weight) {
  if (!mode$converged) {
    return(reference)
  }
  Map(
    \(kernels, location, sd) rbind(kernels, new_kernels(location, sd * sd_multiples, weight)),
    reference, mode$location, get_marginal_sds(mode)
  )
}

sample_reference <- function(reference, count) {
  unname(vapply(reference, function(kernels) {
    index <- sample.int(nrow(kernels), count, TRUE, kernels[, "weight"])
    stats::rlogis(count, kernels[index, "location"], kernels[index, "scale"])
  }, double(count)))
}

# Up to a constant.
evaluate_log_reference <- function(reference, z) {
  Reduce(`+`, lapply(seq_along(reference), function(axis) {
    kernels <- reference[[axis]]
    values <- rep(z[, axis], each = nrow(kernels))
    densities <- stats::dlogis(values, kernels[, "location"], kernels[, "scale"])
    log(drop(kernels[, "weight"] %*% matrix(densities, nrow(kernels))) + 1e-300)
  }))
}

# About `count` sorted values: evenly spaced quantiles of each kernel, including its median.
list_reference_nodes <- function(kernels, count) {
  counts <- 2 * round(count * prop.table(kernels[, "weight"]) / 2) + 1
  index <- rep(seq_along(counts), counts)
  levels <- (sequence(counts) - 0.5) / counts[index]
  sort(unique(stats::qlogis(levels, kernels[index, "location"], kernels[index, "scale"])))
}
