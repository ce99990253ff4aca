# A family on a circle may have an angle among its parameters, such as the mean of a von Mises
# distribution. The bounds of its range would split a posterior that lies across them.

# The parameter space of `prior`, with the range of each angle whose `draws` are near a bound moved
# to be centred on them. NULL if there is no such angle.
align_angle_ranges <- function(prior, draws) {
  if (!inherits(prior, c("bayesieve_jeffreys_prior", "bayesieve_given_prior"))) {
    return(NULL)
  }
  space <- prior$space
  for (name in names(space$ranges)) {
    range <- space$ranges[[name]]
    positions <- (draws[, name] - range[1]) / diff(range)
    is_near_bound <- isTRUE(max(abs(positions - 0.5)) > 0.45 & is.finite(diff(range)))
    if (is_near_bound && is_box_space(space) && is_periodic_parameter(prior, name, draws)) {
      range <- range + diff(range) * (compute_mean_direction(positions, 1) %% 1 - 0.5)
      space$ranges[[name]] <- space$family$parameters[[name]] <- range
    }
  }
  if (!identical(space$ranges, prior$space$ranges)) space
}

# Whether the family and any given prior density repeat after the width of the parameter's range.
is_periodic_parameter <- function(prior, name, draws) {
  family <- prior$space$family
  x <- family$domain$lower + get_period(family$domain) * stats::ppoints(7)
  evaluate_shifted <- function(turns) {
    theta <- subsample_rows(draws, 3)
    theta[, name] <- theta[, name] + turns * diff(prior$space$ranges[[name]])
    c(
      evaluate_family(family, theta, x, "d"),
      if (!prior$requires_quadrature) evaluate_unnormalised_log_prior(prior, theta, NULL)
    )
  }
  # The user's functions need not accept a parameter outside its range.
  shifted <- tryCatch(suppressWarnings(lapply(c(-1, 1), evaluate_shifted)), error = \(error) NULL)
  isTRUE(all.equal(shifted, rep(list(evaluate_shifted(0)), 2), tolerance = 1e-6))
}
