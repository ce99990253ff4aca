#' A class of smooth densities
#'
#' The densities \eqn{f = g^2} on \eqn{[0, 1]} with \eqn{|g^{(j)}| \le L_j} for
#' \eqn{j = 1, \ldots, r}, and \eqn{|g^{(r)}(x) - g^{(r)}(y)| \le L_{r + 1} |x - y|^m}. This is the
#' example that closes Ghosal, Ghosh and Ramamoorthi (1997). A fit with another bounded `support` is
#' rescaled to it.
#'
#' @section How a sieve relates to the class:
#' A sieve *covers* the class: every density in the class is within `eps` of an element of the
#' sieve, in Hellinger distance. It is not a net of the class. Its elements may be nearer each other
#' than `eps`, and need not satisfy the bounds. The proof of Ghosal, Ghosh and Ramamoorthi's Theorem
#' 8.4.1 uses only the covering, and the log of the sieve's size grows as \eqn{\epsilon^{-1 / (r +
#' m)}}, as that of a net does.
#'
#' An element has \eqn{g} in proportion to \eqn{\max(1 - |u|^2 / 4, 0) + \sum_{j = 1}^J u_j \phi_j},
#' where the \eqn{\phi_j} are orthonormal Legendre polynomials. This stereographic map takes \eqn{u}
#' to the unit sphere without increasing any distance, and \eqn{H} is at most the distance there.
#' The bounds limit the sum of \eqn{u_j^2} from any \eqn{j} on, which fixes \eqn{J}. Each \eqn{u_j}
#' is a multiple of one step, and within each block \eqn{\{1\}, \{2\}, \{3, 4\}, \{5, \ldots, 8\},
#' \ldots} the sum of \eqn{|u_j|} is limited. The omitted terms and the rounding together make the
#' covering radius. \eqn{J} is at most 256.
#'
#' @section Sieves and bounds:
#' [epsilon_net()] returns a sieve, with its covering `radius`, `terms`, `step` and `log_size`. If
#' it has at most 1e5 elements they are enumerated in `members`, by the Legendre coefficients of
#' \eqn{g}. `simulate()` draws elements uniformly in the same form, whatever their number.
#'
#' [packing_number()] takes its upper bound from the sieve at `eps` / 2, and its lower bound from
#' the densities with a linear \eqn{g}. The column `log_upper` stays finite when `upper` overflows.
#'
#' @param r The number of derivatives, from 1 to 10.
#' @param m The Hölder exponent of the last, from 0 to 1.
#' @param bounds The `r + 1` bounds, or one for all.
#' @returns A space, for [sieve_prior()] and [packing_number()]. `simulate()`: a data frame with a
#'   row for each element.
#' @inherit random_histogram references
#' @examples
#' space <- smooth_space(r = 1, m = 1, bounds = c(3, 12))
#' sieve <- epsilon_net(space, 0.05)
#' sieve
#' simulate(sieve, 2)
#'
#' plot(bayes_density(rbeta(500, 3, 3), hierarchical_prior(space)))
#' @export
smooth_space <- function(r, m, bounds) {
  call <- environment()
  check_count(r, 1, 10)
  check_requirement(is_number(m) && m >= 0 && m <= 1, m, "a number from 0 to 1", "m", call)
  is_valid <- is.numeric(bounds) && length(bounds) %in% c(1, r + 1) &&
    all(is.finite(bounds) & bounds > 0)
  check_requirement(is_valid, bounds, sprintf("1 or %d positive numbers", r + 1), "bounds", call)
  structure(
    list(
      r = r, m = m, bounds = rep_len(as.double(bounds), r + 1),
      domain = new_domain("continuous", 0, 1)
    ),
    class = c("bayesieve_smooth_space", "bayesieve_space")
  )
}

#' @export
format.bayesieve_smooth_space <- function(x, ...) {
  sprintf(
    "smooth densities (r = %d, m = %s, bounds %s)", x$r, format_number(x$m),
    toString(format_number(x$bounds))
  )
}

#' @export
find_net.bayesieve_smooth_space <- function(space, eps, call, needs_upper_bound = FALSE,
                                            time_limit = Inf) {
  if (needs_upper_bound) {
    log_upper <- require_smooth_sieve(space, eps / 2 * (1 - 1e-9), call)$log_size
    max_angle <- min(asin(min(space$bounds[1] / sqrt(12), 1)), pi / 6)
    lower <- floor(max_angle / asin(min(eps / 2, 1))) + 1
    return(list(bounds = list(lower = lower, upper = round(exp(log_upper)), log_upper = log_upper)))
  }
  sieve <- require_smooth_sieve(space, eps, call)
  if (is_enumerable(sieve)) {
    sieve$members <- as.data.frame(compute_sqrt_coefficients(sieve, enumerate_sieve(sieve)))
  }
  list(points = structure(c(sieve, list(space = space)), class = "bayesieve_sieve"))
}

#' @export
build_log_size_estimator.bayesieve_smooth_space <- function(space, eps, call) {
  function(eps) build_smooth_sieve(space, eps)$log_size %||% 1e300
}

#' @export
print.bayesieve_sieve <- function(x, ...) {
  write_fields(paste("A sieve of", format(x$space)), c(
    "Covering radius" = format_number(x$radius), Terms = x$terms,
    Members = if (is_enumerable(x)) {
      format_number(nrow(x$members), 7)
    } else {
      sprintf("about 10^%.1f, not enumerated", x$log_size / log(10))
    }
  ))
  invisible(x)
}

#' @rdname smooth_space
#' @param object A sieve, from [epsilon_net()].
#' @inheritParams simulate.bayesieve_parameter_prior
#' @param ... Must be empty.
#' @export
simulate.bayesieve_sieve <- function(object, nsim = 1, seed = NULL, ...) {
  rlang::check_dots_empty()
  check_count(nsim, 1, 1e6)
  if (!is.null(seed)) withr::local_seed(seed)
  seed <- describe_seed(seed)
  points <- cpp_sample_sieve(object, nsim, sample_seeds())
  structure(as.data.frame(compute_sqrt_coefficients(object, points)), seed = seed)
}

# For each k, a bound on the norm of the Legendre coefficients of g from the k-th on. Legendre's
# equation gives one from each derivative. For the last, the r-th derivative of g is split into its
# moving average, which is differentiable, and a small remainder.
compute_coefficient_bounds <- function(space, k) {
  compute_factor <- function(order) {
    log_square <- lbeta(order + 1, order + 1) +
      lfactorial(pmax(k - order, 0)) - lfactorial(k + order)
    ifelse(k < order, Inf, exp(log_square / 2))
  }
  r <- space$r
  m <- space$m
  derivative_bounds <- lapply(seq_len(r), \(order) space$bounds[order] * compute_factor(order))
  remainder_factor <- compute_factor(r)
  average_factor <- compute_factor(r + 1)
  holder_bounds <- lapply(2^(-60:8 / 2), function(width) {
    space$bounds[r + 1] *
      (remainder_factor * (width / 2)^m / (m + 1) + average_factor * width^(m - 1))
  })
  cummin(do.call(pmin, c(1, derivative_bounds, holder_bounds)))
}

# The smallest of several candidate sieves, or NULL if they need too many terms.
build_smooth_sieve <- function(space, eps) {
  norms <- compute_coefficient_bounds(space, seq_len(max_term_count + 1))
  # The stereographic coordinates are the coefficients times at most this factor.
  norms <- norms * 2 / (1 + sqrt(1 - norms[1]^2))
  min_term_count <- which(norms[-1] < 0.95 * eps)[1]
  if (is.na(min_term_count)) {
    return(NULL)
  }
  term_counts <- unique(pmin(ceiling(min_term_count * c(1, 1.1, 1.25, 1.5, 2)), max_term_count))
  sieves <- lapply(term_counts, function(term_count) {
    step <- 2 * sqrt((eps^2 - norms[term_count + 1]^2) / term_count)
    block_starts <- c(1, 2^(0:7) + 1)
    block_starts <- block_starts[block_starts <= term_count]
    block_sizes <- as.integer(diff(c(block_starts, term_count + 1)))
    # Rounding adds at most one half to a coordinate's magnitude, and at most doubles it.
    radii <- sqrt(block_sizes) * norms[block_starts] / step
    sieve <- list(
      radius = eps, terms = term_count, step = step, block_sizes = block_sizes,
      block_radii = floor(pmin(radii + block_sizes / 2, 2 * radii))
    )
    c(sieve, log_size = sum(cpp_compute_block_log_counts(sieve)))
  })
  sieves[[which.min(vapply(sieves, `[[`, 0, "log_size"))]]
}

require_smooth_sieve <- function(space, eps, call) {
  build_smooth_sieve(space, eps) %||% raise_error(c(
    "A sieve at {.arg eps} = {signif(eps, 3)} would need more than the limit of {max_term_count}
     terms.",
    i = "Raise {.arg eps}, or choose a smoother class."
  ), call)
}

is_enumerable <- function(sieve) {
  sieve$log_size <= log(1e5)
}

# A row of integer coordinates for each element.
enumerate_sieve <- function(sieve) {
  points <- matrix(0, 1, 0)
  for (block in seq_along(sieve$block_sizes)) {
    remaining <- rep(sieve$block_radii[block], nrow(points))
    for (j in seq_len(sieve$block_sizes[block])) {
      parent <- rep(seq_along(remaining), 2 * remaining + 1)
      value <- sequence(2 * remaining + 1, -remaining)
      points <- cbind(points[parent, , drop = FALSE], value, deparse.level = 0)
      remaining <- remaining[parent] - abs(value)
    }
  }
  points
}

# The Legendre coefficients of g, the square root of the density, from the constant term on.
compute_sqrt_coefficients <- function(sieve, points) {
  u <- sieve$step * points
  coefficients <- cbind(pmax(1 - rowSums(u^2) / 4, 0), u)
  colnames(coefficients) <- paste0("g", seq_len(ncol(coefficients)) - 1)
  coefficients / sqrt(rowSums(coefficients^2))
}
