# Fits a prior on the domain of the observations.

fit_on_domain <- function(prior, observations, power, control, call) {
  check_capabilities(prior, list_required_capabilities(observations), call)
  if (is_circular_domain(observations$domain)) {
    fit_wrapped(prior, observations, power, control, call)
  } else if (is_integer_domain(observations$domain) && !is_integer_domain(prior$domain)) {
    fit_counts(prior, observations, power, control, call)
  } else {
    fit_posterior(prior, observations, power, control, call)
  }
}

# A prior that the user has specified is used exactly, with no free cells.
fit_counts <- function(prior, observations, power, control, call) {
  free_cells <- if (is_automatic_prior(prior) && !has_row_limits(observations)) {
    find_free_cells(observations)
  }
  if (length(free_cells$index) == 0) {
    return(fit_discretised(prior, observations, power, control, call))
  }
  reduced <- reduce_free_cell_weights(observations, free_cells)
  base <- fit_discretised(prior, reduced, power, control, call)
  sample_free_cells(base, observations, free_cells, power)
}

# Whether `prior` learns all of its settings from the data.
is_automatic_prior <- function(prior) {
  is_setting <- function(value) is.numeric(value) || is.function(value) || is.list(value)
  !any(vapply(c(prior$arguments, prior[c("space", "draw")]), is_setting, TRUE))
}
