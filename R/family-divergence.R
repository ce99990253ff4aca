#' Distances between distributions
#'
#' * `hellinger_distance()` is \eqn{H}, where \eqn{H^2 = \int (\sqrt f - \sqrt g)^2}. It ranges from
#'   0 to \eqn{\sqrt 2}.
#' * `kl_divergence()` is \eqn{\int f \log(f / g)}, which may be infinite.
#' * `alpha_divergence()` is \eqn{1 - \int f^\alpha g^{1 - \alpha}}, the \eqn{H_\alpha^2} of Walker
#'   and Hjort (2001). With the truth as `f`, a posterior at power \eqn{1 - \alpha} is consistent in
#'   it. At one half it is \eqn{H^2 / 2}, and otherwise it is not symmetric.
#'
#' Each integrates a function that is never negative, adaptively, so a distance as small as 1e-6
#' keeps about eight digits.
#'
#' @param f,g Each a density function, a [family_member()], a list with a density `d` and a
#'   `support`, or a fit, whose estimate is used.
#' @param support The bounds of a plain density function. `NULL` is the real line.
#' @param alpha A number between 0 and 1.
#' @param discrete Whether plain functions are probabilities of whole numbers.
#' @returns A number.
#' @inherit bayes_density references
#' @examples
#' hellinger_distance(dnorm, dlogis)
#' kl_divergence(family_member("pois", lambda = 2), family_member("pois", lambda = 3))
#' hellinger_distance(bayes_density(rexp(200), support = c(0, Inf)), dexp)
#' @export
hellinger_distance <- function(f, g, support = NULL, discrete = FALSE) {
  pair <- parse_distribution_pair(f, g, support, discrete, environment())
  sqrt(2 * compute_divergence(pair, 0.5, environment()))
}

#' @rdname hellinger_distance
#' @export
kl_divergence <- function(f, g, support = NULL, discrete = FALSE) {
  pair <- parse_distribution_pair(f, g, support, discrete, environment())
  compute_divergence(pair, 1, environment())
}

#' @rdname hellinger_distance
#' @export
alpha_divergence <- function(f, g, alpha, support = NULL, discrete = FALSE) {
  check_level(alpha)
  pair <- parse_distribution_pair(f, g, support, discrete, environment())
  compute_divergence(pair, alpha, environment())
}

# A list of two distributions, named as messages refer to them. One that does not declare its type
# takes that of the other.
parse_distribution_pair <- function(f, g, support, discrete, call) {
  domain <- parse_domain(support, discrete, call)
  pair <- list(
    "`f`" = parse_distribution(f, "`f`", call, domain),
    "`g`" = parse_distribution(g, "`g`", call, domain)
  )
  declared <- Filter(function(distribution) distribution$is_type_declared, pair)
  types <- unique(vapply(declared, function(distribution) distribution$domain$type, ""))
  if (length(types) > 1) {
    raise_error("One of {.arg f} and {.arg g} is discrete, and the other is not.", call)
  }
  lapply(pair, function(distribution) {
    support <- get_support(distribution$domain)
    distribution$domain <- new_domain(c(types, domain$type)[1], support[1], support[2])
    distribution
  })
}

# The alpha divergence of a named `pair`. An `alpha` of one gives the Kullback-Leibler divergence.
compute_divergence <- function(pair, alpha, call) {
  is_integer <- is_integer_domain(pair[[1]]$domain)
  supports <- lapply(pair, function(distribution) get_support(distribution$domain))
  breaks <- as.double(c(pair[[1]]$breaks, pair[[2]]$breaks))
  # The rows are the divergence and the mass of each density.
  integrals <- vapply(partition_supports(supports, is_integer), function(interval) {
    log_densities <- Map(restrict_log_density, pair, names(pair), list(interval), list(call))
    cpp_integrate_divergence(
      log_densities[[1]], log_densities[[2]], alpha, interval, is_integer, breaks
    )
  }, double(3))
  for (i in 1:2) {
    mass <- sum(integrals[1 + i, ], pair[[i]]$atoms$probability)
    check_normalisation(mass, 1e-3, names(pair)[i], supports[[i]], call)
  }
  value <- sum(integrals[1, ]) + compute_atom_divergence(pair[[1]]$atoms, pair[[2]]$atoms, alpha)
  if (alpha < 1) min(value, 1) else value
}

# The intervals between the bounds of two supports. Each lies inside or outside each support.
partition_supports <- function(supports, is_integer) {
  shift <- if (is_integer) 0:1 else c(0, 0)
  bounds <- sort(unique(c(supports[[1]] + shift, supports[[2]] + shift)))
  Map(function(lower, upper) c(lower, upper) - shift, bounds[-length(bounds)], bounds[-1])
}

restrict_log_density <- function(distribution, name, interval, call) {
  if (interval[1] >= distribution$domain$lower && interval[2] <= distribution$domain$upper) {
    function(x) call_log_density(distribution$d, x, name, call)
  } else {
    function(x) rep(-Inf, length(x))
  }
}

compute_atom_divergence <- function(first, second, alpha) {
  get_log_mass <- function(atoms, value) log(sum(atoms$probability[atoms$value == value]))
  sum(vapply(unique(c(first$value, second$value)), function(value) {
    cpp_compute_divergence_integrand(get_log_mass(first, value), get_log_mass(second, value), alpha)
  }, 0))
}
