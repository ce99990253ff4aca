# Checks that a user's family integrates to one.

normalisation_tolerance <- 1e-3

# At each row of `theta`. `hints` are values near which the densities may have mass.
check_normalised_family <- function(family, theta, call, hints = NULL) {
  if (is_builtin_family(family) || !has_family_function(family, "d") || nrow(theta) == 0) {
    return(invisible())
  }
  supports <- compute_supports(family, theta, call)
  for (row in seq_len(nrow(theta))) {
    point <- theta[row, , drop = FALSE]
    log_density <- \(x) evaluate_family(family, point, x, "d")[1, ]
    domain <- replace_support(family$domain, supports[row, ])
    name <- paste("The density at", format_theta(point))
    check_normalised_density(log_density, domain, name, call, c(hints, point, -point))
  }
}

# Quadrature can miss a narrow peak far from the highest one, so an integral that is not one is
# computed again with panels that close in on each hint.
check_normalised_density <- function(log_density, domain, name, call, hints = NULL) {
  support <- get_support(domain)
  integrate_density <- function(breaks) {
    cpp_integrate_divergence(
      log_density, \(x) rep(-Inf, length(x)), 0.5, support, is_integer_domain(domain), breaks
    )[2]
  }
  hints <- as.double(hints[is.finite(hints)])
  integral <- integrate_density(hints)
  if (!isTRUE(abs(integral - 1) <= normalisation_tolerance)) {
    offsets <- c(0, c(-1, 1) %o% 4^(-10:2))
    integral <- integrate_density(c(hints + pmax(abs(hints), 1) %o% offsets))
  }
  # A density that is zero wherever it was evaluated may be too narrow to find.
  if (!isTRUE(integral == 0)) {
    check_normalisation(integral, normalisation_tolerance, name, support, call)
  }
}
