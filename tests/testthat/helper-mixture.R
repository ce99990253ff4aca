# The documented mixture prior, by stick-breaking. It shares no code with the package.
# `tail_factor` is 1 for a small sample on the whole line, and 0.5 on a half line.
sample_prior_mixtures <- function(mixture_count, type = "location_scale", component_count = 40,
                                  tail_factor = 0) {
  hyperparameters <- cbind(
    concentration = rnorm(mixture_count, -0.9, 0.5), base_mean = rnorm(mixture_count, 0, 0.3),
    base_sd = -0.3 + 0.9 * tail_factor + 0.25 * rt(mixture_count, 4),
    bandwidth = -1.4 + 0.25 * rt(mixture_count, 4)
  )
  spread <- if (type == "location") 0 else exp(rnorm(mixture_count, -0.9, 0.35 + 0.4 * tail_factor))
  sample_matrix <- function(generate, ...) {
    matrix(generate(mixture_count * component_count, ...), mixture_count)
  }
  remaining_fractions <- sample_matrix(runif)^exp(-hyperparameters[, "concentration"])
  remaining_fractions[, component_count] <- 0
  weight <- 1 - remaining_fractions
  remaining_mass <- 1
  for (component in seq_len(component_count)) {
    weight[, component] <- weight[, component] * remaining_mass
    remaining_mass <- remaining_mass * remaining_fractions[, component]
  }
  base_sd <- exp(hyperparameters[, "base_sd"])
  list(
    hyperparameters = hyperparameters, weight = weight,
    mean = hyperparameters[, "base_mean"] + base_sd * sample_matrix(rt, 4),
    sd = exp(hyperparameters[, "bandwidth"] + spread * sample_matrix(rnorm))
  )
}

# `kernel` is dnorm or pnorm. The result has a row for each mixture.
evaluate_mixtures <- function(mixtures, kernel, x) {
  values <- vapply(x, function(point) {
    rowSums(mixtures$weight * kernel(point, mixtures$mean, mixtures$sd))
  }, numeric(nrow(mixtures$weight)))
  matrix(values, nrow(mixtures$weight))
}

# The calibration tests compare the hyperparameters, and the density and cdf at these points.
calibration_points <- c(-0.3, 0.6)

compute_prior_statistics <- function(mixtures) {
  cbind(
    mixtures$hyperparameters, evaluate_mixtures(mixtures, dnorm, calibration_points),
    evaluate_mixtures(mixtures, pnorm, calibration_points)
  )
}

compute_posterior_statistics <- function(posterior) {
  parameters <- get_posterior_parameters(posterior)
  cbind(
    log(parameters[, "concentration"]), parameters[, "base_mean"],
    log(parameters[, c("base_sd", "bandwidth")]),
    evaluate_draws(posterior, calibration_points, "density"),
    evaluate_draws(posterior, calibration_points, "cdf")
  )
}

# The data layer's part of bayes_density(). `...` is passed to build_model_frame().
build_test_observations <- function(x, ..., rounding = NULL, atoms = NULL) {
  frame <- build_model_frame(x, ...)
  distinct <- aggregate_frame(frame, 1)
  build_observations(frame, distinct, detect_preprocessing(frame, distinct, rounding, atoms))
}

build_test_terms <- function(x, weights = NULL, ...) {
  build_likelihood_terms(build_test_observations(x, weights, "frequency", atoms = double()), ...)
}

# The default hyperpriors under the identity transform, so that no scale depends on the data.
build_unscaled_mixture_model <- function(terms, power, type = "location_scale", ...) {
  transform <- new_transform(real_line, list(new_affine_step(0, 1)))
  build_mixture_model(dirichlet_mixture(type)$arguments, transform, terms, power, ...)
}

sample_unscaled_mixture <- function(terms, power, control, type = "location_scale",
                                    settings = list()) {
  model <- build_unscaled_mixture_model(terms, power, type)
  stopifnot(names(settings) %in% names(model$settings))
  model$settings[names(settings)] <- settings
  sample_mixture(model, control, NULL)
}

compute_mixture_log_likelihoods <- function(mixtures, intervals) {
  is_point <- intervals$lower == intervals$upper
  values <- cbind(
    evaluate_mixtures(mixtures, dnorm, intervals$lower[is_point]),
    evaluate_mixtures(mixtures, pnorm, intervals$upper[!is_point]) -
      evaluate_mixtures(mixtures, pnorm, intervals$lower[!is_point])
  )
  drop(log(pmax(values, 1e-300)) %*% c(intervals$weight[is_point], intervals$weight[!is_point]))
}

compute_importance_means <- function(statistics, log_weights) {
  weights <- exp(log_weights - max(log_weights))
  weights <- weights / sum(weights)
  mean <- colSums(weights * statistics)
  list(mean = mean, se = sqrt(colSums(weights^2 * sweep(statistics, 2, mean)^2)))
}
