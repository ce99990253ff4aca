# Converts the mixture's arguments and the likelihood terms into the model that the sampler reads.

# Under truncation the data cannot exclude that nearly all of the population is unobservable.
min_observable_mass <- 1e-3

# `terms` in the result are on the support, and `data` has them transformed and tempered.
build_mixture_model <- function(arguments, transform, terms, power,
                                truncation_limits = transform$support, resolution_sd = 0,
                                hyperpriors = get_mixture_hyperpriors()) {
  merged <- merge_boundary_intervals(transform, terms$observed)
  terms$observed <- collapse_degenerate_intervals(transform, merged)
  data <- build_mixture_data(transform, terms$observed, power, truncation_limits)
  data$row_truncation <- transform_intervals(
    transform, get_row_truncation(terms, truncation_limits)
  )
  data$row_truncation$weight <- power * data$row_truncation$weight
  settings <- build_mixture_settings(arguments, transform, data, power, resolution_sd, hyperpriors)
  list(transform = transform, terms = terms, data = data, settings = settings)
}

# The probability of an interval that no normal can resolve would be all floating-point error.
collapse_degenerate_intervals <- function(transform, intervals) {
  image <- transform_intervals(transform, intervals)
  index <- which(image$upper - image$lower < min_component_sd * pmax(abs(image$lower), 1))
  intervals$lower[index] <- intervals$upper[index] <- compute_midpoints(intervals)[index]
  intervals
}

build_mixture_data <- function(transform, intervals, power, truncation_limits) {
  image <- transform_intervals(transform, intervals)
  monitored_points <- if (nrow(image) > 0) estimate_quantiles(image, 1:9 / 10) else -4:4 / 4
  image$weight <- image$weight * power
  list(
    terms = vec_slice(image, image$weight > 0),
    truncation_limits = apply_transform(transform, truncation_limits),
    support = apply_transform(transform, transform$support), monitored_points = monitored_points
  )
}

build_mixture_settings <- function(arguments, transform, data, power, resolution_sd, hyperpriors) {
  unit <- transform$steps[[1]]$arguments$scale
  shared_sd <- arguments$type == "location"
  given <- c(
    concentration = if (!is.null(arguments$concentration)) log(arguments$concentration),
    base_mean = if (!is.null(arguments$base_mean)) apply_transform(transform, arguments$base_mean),
    base_sd = if (!is.null(arguments$base_sd)) log(arguments$base_sd / unit),
    bandwidth = if (!is.null(arguments$bandwidth)) log(arguments$bandwidth / unit),
    spread = if (shared_sd) 0
  )
  hyperpriors$location[names(given)] <- given
  hyperpriors$scale[match(names(given), mixture_hyperparameters)] <- 0
  is_sd_fixed <- shared_sd && !is.null(arguments$bandwidth)
  min_sd <- if (is_sd_fixed) 0 else max(resolution_sd, compute_proper_sd(data$terms))
  # A weight that is small beside an unobservable part can still matter.
  has_limits <- any(is.finite(data$truncation_limits)) || nrow(data$row_truncation) > 0
  floor_factor <- if (has_limits) min_observable_mass else 1
  # Binning divides a censored row's weight between terms, and the parts are not observations.
  weights <- data$terms$weight
  is_divided <- nrow(data$row_truncation) > 0 ||
    (nrow(data$terms) > max_unbinned_count && has_overlaps(data$terms))
  if (is_divided) weights <- pmax(weights, power)
  is_truncated <- !identical(data$truncation_limits, data$support)
  c(hyperpriors, list(
    heavy_tailed_base = is.null(arguments$base_sd),
    shared_sd = shared_sd,
    sd_range = c(min_sd, 1e100),
    discount = arguments$discount %||% 0,
    log_weight_floor = compute_log_weight_floor(
      weights, arguments$concentration %||% 1, arguments$discount %||% 0, floor_factor
    ),
    min_observable_mass = if (is_truncated) min_observable_mass else 1e-30,
    # The block move repays its cost only in large samples.
    block_rate = 0.6 * min(sqrt(sum(data$terms$weight) / 1e5), 1)
  ))
}

# On the real line, where the data have median zero and the interquartile range of a standard
# normal. All but the base mean are on the log scale.
get_mixture_hyperpriors <- function() {
  list(
    location = stats::setNames(c(-0.9, 0, -0.3, -1.4, -0.9), mixture_hyperparameters),
    scale = c(0.5, 0.3, 0.25, 0.25, 0.35),
    heavy_tailed = c(FALSE, FALSE, TRUE, TRUE, FALSE)
  )
}

# A component that alone explains an observation of weight w has a weight below e / n with
# probability about e^w. The floor omits less than 1% of that, and far less of any other component.
# Under a discount the number of components grows as a power of the floor, so the floor is raised
# to where about 100 are expected, or 20 for each unit of concentration.
compute_log_weight_floor <- function(weights, concentration, discount, factor = 1) {
  min_weight <- max(min(weights, 1), 0.1)
  log_floor <- log(factor) +
    min(-5 / min_weight - log(sum(weights) + concentration), log(1e-4 / max(concentration, 1)))
  if (discount == 0) {
    return(log_floor)
  }
  count <- max(100 / concentration, 20)
  max(log_floor, -log1p(discount * count) / discount - log(max(concentration, 1)))
}
