# Draws that are mixtures of normals on the real line, and their evaluation on the support through a
# `transform`. They are concatenated in `values`, with their `lengths`. Each is five
# hyperparameters, and then a weight, a mean and an sd for each component.

mixture_hyperparameters <- c("concentration", "base_mean", "base_sd", "bandwidth", "spread")

new_mixture_posterior <- function(draws, sampling, transform, threads, ...) {
  notes <- c("Mixed on" = describe_transform(transform))
  new_posterior(
    "mixture", draws, sampling, replace_support(new_domain(), transform$support),
    transform = transform, image_support = apply_transform(transform, transform$support),
    threads = threads, ..., description = list(notes = notes)
  )
}

# `components` has a column for each component.
pack_mixture_draw <- function(components) {
  values <- c(rep(NA, length(mixture_hyperparameters)), components)
  list(values = values, lengths = length(values))
}

compute_draw_offsets <- function(draws) {
  cumsum(as.double(draws$lengths)) - draws$lengths
}

# The `parameters` of the components of the draws `index`, a column each, and the position in
# `index` of the `draw` that each belongs to.
get_mixture_components <- function(draws, index = seq_along(draws$lengths)) {
  header_length <- length(mixture_hyperparameters)
  lengths <- draws$lengths[index] - header_length
  starts <- compute_draw_offsets(draws)[index] + header_length + 1
  list(
    parameters = matrix(draws$values[sequence(lengths, from = starts)], 3),
    draw = rep(seq_along(index), lengths / 3)
  )
}

divide_component_sds <- function(posterior, divisor) {
  draws <- posterior$draws
  header_length <- length(mixture_hyperparameters)
  starts <- compute_draw_offsets(draws) + header_length + 3
  index <- sequence((draws$lengths - header_length) / 3, from = starts, by = 3)
  posterior$draws$values[index] <- draws$values[index] / divisor
  posterior
}

#' @export
evaluate_draws.bayesieve_mixture <- function(posterior, x, quantity) {
  evaluate_image <- function(z, quantity) evaluate_mixture_image(posterior, z, quantity)
  evaluate_through_transform(posterior$transform, evaluate_image, x, quantity)
}

evaluate_mixture_image <- function(posterior, z, quantity) {
  if (quantity == "quantile") {
    return(compute_mixture_quantiles(posterior, z))
  }
  evaluate <- function(z) {
    cpp_evaluate_mixture(posterior$draws, z, quantity, posterior$threads, use_portable_routines())
  }
  # A mixture that is truncated to a bounded support has mass beyond the bound.
  bound <- switch(quantity,
    cdf = posterior$image_support[1],
    survival = posterior$image_support[2],
    Inf
  )
  if (is.finite(bound)) pmax(evaluate(z) - evaluate(bound)[, 1], 0) else evaluate(z)
}

compute_mixture_quantiles <- function(posterior, p) {
  quantiles <- matrix(0, length(posterior$draws$lengths), length(p))
  for (is_upper_tail in unique(p > 0.5)) {
    index <- which((p > 0.5) == is_upper_tail)
    tails <- if (is_upper_tail) 1 - p[index] else p[index]
    levels <- sort(unique(tails))
    quantiles[, index] <- cpp_compute_mixture_quantiles(
      posterior$draws, levels, is_upper_tail, posterior$image_support, posterior$threads,
      use_portable_routines()
    )[, match(tails, levels)]
  }
  quantiles
}

#' @export
slice_draws.bayesieve_mixture <- function(posterior, index) {
  draws <- posterior$draws
  lengths <- draws$lengths[index]
  values <- draws$values[sequence(lengths, from = compute_draw_offsets(draws)[index] + 1)]
  posterior$draws <- list(values = values, lengths = lengths)
  posterior
}

#' @export
average_draws.bayesieve_mixture <- function(posterior, index, weights) {
  components <- get_mixture_components(posterior$draws, index)
  components$parameters[1, ] <- components$parameters[1, ] * weights[components$draw]
  posterior$draws <- pack_mixture_draw(components$parameters)
  posterior$sampling$draw_count <- 1
  posterior
}

#' @export
get_posterior_parameters.bayesieve_mixture <- function(posterior) {
  draws <- posterior$draws
  offsets <- compute_draw_offsets(draws)
  get_hyperparameter <- function(name) draws$values[offsets + match(name, mixture_hyperparameters)]
  components <- get_mixture_components(draws)
  parameters <- cbind(
    components = tabulate(components$draw[components$parameters[1, ] >= 0.01], length(offsets)),
    concentration = exp(get_hyperparameter("concentration"))
  )
  transform <- posterior$transform
  if (!is_affine_transform(transform)) {
    return(parameters)
  }
  scale <- transform$steps[[1]]$arguments$scale
  cbind(
    parameters,
    bandwidth = scale * exp(get_hyperparameter("bandwidth")),
    base_mean = invert_transform(transform, get_hyperparameter("base_mean")),
    base_sd = scale * exp(get_hyperparameter("base_sd"))
  )
}

#' @export
compute_tail_indices.bayesieve_mixture <- function(posterior, sides = c(-1, 1)) {
  components <- get_mixture_components(posterior$draws)
  sds <- components$parameters[3, ]
  order <- order(sds)
  max_sds <- replace(double(max(components$draw)), components$draw[order], sds[order])
  compute_transform_tail_index(posterior$transform, sides) / max_sds^2
}

# Evaluates distributions on a support from their images under a transform. `evaluate_image` is an
# evaluator on the real line.

evaluate_through_transform <- function(transform, evaluate_image, x, quantity) {
  if (quantity == "quantile") {
    return(compute_transformed_quantiles(transform, evaluate_image, x))
  }
  clamped <- clamp_values(x, transform$interior)
  if (quantity %in% c("cdf", "survival")) {
    values <- evaluate_image(apply_transform(transform, clamped), quantity)
  } else {
    image <- apply_transform_with_jacobian(transform, clamped)
    values <- evaluate_image(image$z, quantity)
    log_jacobian <- replace(image$log_jacobian, is.infinite(image$z), 0)
    values <- switch(quantity,
      density = values * rep(exp(log_jacobian), each = nrow(values)),
      log_density = values + rep(log_jacobian, each = nrow(values))
    )
  }
  for (side in 1:2) {
    index <- which(if (side == 1) x < clamped else x > clamped)
    if (length(index) > 0) {
      values[, index] <- evaluate_at_boundary(transform, evaluate_image, x[index], quantity, side)
    }
  }
  values
}

compute_boundary_mass <- function(transform, evaluate_image, side) {
  z <- apply_transform(transform, transform$interior[side])
  evaluate_image(z, c("cdf", "survival")[side])[, 1]
}

evaluate_at_boundary <- function(transform, evaluate_image, x, quantity, side) {
  mass <- compute_boundary_mass(transform, evaluate_image, side)
  width <- abs(transform$interior[side] - transform$support[side])
  tail <- outer(mass, abs(x - transform$support[side]) / width)
  switch(quantity,
    density = mass / width,
    log_density = log(pmax(mass, .Machine$double.xmin)) - log(width),
    if (quantity == c("cdf", "survival")[side]) tail else 1 - tail
  )
}

compute_transformed_quantiles <- function(transform, evaluate_image, p) {
  z <- evaluate_image(p, "quantile")
  invert <- function(z) invert_transform(transform, z)
  # A nonlinear inverse is slow, and is needed for every draw.
  x <- if (is_affine_transform(transform)) {
    invert(z)
  } else {
    approximate_function(invert, z, 1, "plain", compute_quantile_tolerance)
  }
  dim(x) <- dim(z)
  for (side in which(transform$interior != transform$support)) {
    mass <- compute_boundary_mass(transform, evaluate_image, side)
    fraction <- outer(1 / mass, if (side == 1) p else 1 - p)
    index <- which(fraction < 1)
    bound <- transform$support[side]
    x[index] <- bound + fraction[index] * (transform$interior[side] - bound)
  }
  x
}
