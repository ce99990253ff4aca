# Fits a Dirichlet mixture on a circle, with wrapped normal kernels in the likelihood itself.

# In periods. A wrapped normal with this sd is within 0.02% of the uniform.
max_wrapped_sd <- 0.7

# On a circle the widening prior would outweigh any likelihood, and always give the uniform.
has_wrapped_kernels <- function(prior) {
  inherits(prior, "bayesieve_dirichlet_mixture") && !prior$arguments$widening
}

fit_wrapped_mixture <- function(prior, observations, power, control, call) {
  arguments <- prior$arguments
  domain <- observations$domain
  centre <- compute_observation_direction(observations)
  # A given `base_mean` may be any number of periods from the domain.
  turns <- round(((arguments$base_mean %||% centre) - centre) / get_period(domain))
  centre <- centre + turns * get_period(domain)
  observations <- shift_observations(observations, centre)
  terms <- build_likelihood_terms(observations)
  transform <- choose_given_transform(arguments, terms, observations, call) %||%
    standardise_deviations(terms$observed, centre)
  period <- get_period(domain) / transform$steps[[1]]$arguments$scale
  model <- build_mixture_model(
    arguments, transform, terms, power,
    resolution_sd = compute_resolution_sd(transform, terms$observed, observations),
    hyperpriors = get_wrapped_hyperpriors()
  )
  model$data$period <- period
  model$settings$sd_range <- pmin(model$settings$sd_range, max_wrapped_sd * period)
  mixture <- sample_mixture(add_component_limit(model, arguments), control, call)
  wrap_posterior(mixture, domain, has_wrapped_kernels = TRUE)
}

# Deviations on a circle are bounded, so their root mean square needs no protection from outliers.
standardise_deviations <- function(intervals, centre) {
  squares <- (compute_midpoints(intervals) - centre)^2 + (intervals$upper - intervals$lower)^2 / 12
  scale <- sqrt(stats::weighted.mean(squares, intervals$weight))
  new_transform(c(-Inf, Inf), list(new_affine_step(centre, scale)))
}

# A few wide components wrap to nearly the uniform, which then competes with every multimodal fit.
# So these favour more and narrower components than the hyperpriors on the line do.
get_wrapped_hyperpriors <- function() {
  hyperpriors <- get_mixture_hyperpriors()
  locations <- c(concentration = -0.2, base_sd = 0, bandwidth = -1.7, spread = -0.7)
  hyperpriors$location[names(locations)] <- locations
  widen_scales(hyperpriors, c(base_sd = 0.35))
}

compute_observation_direction <- function(observations) {
  domain <- observations$domain
  positions <- compute_positions(
    domain, c(observations$points$value, compute_midpoints(observations$intervals))
  )
  weights <- c(observations$points$weight, observations$intervals$weight)
  domain$lower + get_period(domain) * (compute_mean_direction(positions, weights) %% 1)
}

# The observations on the line, each moved by whole periods to within half a period of `centre`.
shift_observations <- function(observations, centre) {
  period <- get_period(observations$domain)
  shift_rows <- function(table, columns, locations) {
    turns <- round((centre - locations) / period)
    table[columns] <- lapply(table[columns], `+`, period * turns)
    vec_slice(table, order(turns))
  }
  observations$points <- shift_rows(observations$points, "value", observations$points$value)
  tables <- c("intervals", if (!is.null(observations$heaped_intervals)) "heaped_intervals")
  observations[tables] <- lapply(observations[tables], function(intervals) {
    shift_rows(intervals, c("lower", "upper"), compute_midpoints(intervals))
  })
  observations$domain <- new_domain()
  observations
}
