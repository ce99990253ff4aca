#' Exponential series
#'
#' The infinite-dimensional exponential family of section 3.2 of Walker and Hjort (2001). On the
#' unit interval the density is \eqn{\exp\{\sum_j \psi_j \phi_j(u) - c(\psi)\}}{exp(sum psi_j
#' phi_j(u) - c)}, where the \eqn{\phi_j} are orthonormal and the \eqn{\psi_j} are independent
#' normals with mean 0 and sd \eqn{\tau_j}. A centre distribution maps it to the support.
#'
#' By default \eqn{\tau_j} decreases as \eqn{\exp(-j / \mathrm{decay})}{exp(-j / decay)}, and
#' \eqn{\sum \tau_j^2} is the square of `size`. Both are learned, with equal prior probability on a
#' geometric grid: `size` from 0.2 to 4, and `decay` from 1 to \eqn{n^{0.55}}, or at most 64.
#'
#' @section Uncertainty in the centre:
#' With neither `tau` nor `centre` given, the centre is fitted to the data, so the series gets four
#' more terms in its normal score \eqn{z}. The terms \eqn{z} and \eqn{z^2} make its location and
#' scale uncertain. Two smooth steps beyond the extreme values let each tail be heavier or lighter.
#' Their positions and prior sds depend on the sample's size and range. All four are constant far
#' out and next to a bound, so a draw has a mean if the centre has one. A uniform centre gets none.
#'
#' Beyond the last censoring or truncation limit the data say nothing of the density's shape. There
#' each draw's hazard is multiplied by a random factor, which rises or falls smoothly from 1 towards
#' a lognormal value whose log has sd 1. The probability of a truncated tail varies as well. Bands
#' in such a tail are wide, and reflect this prior alone.
#'
#' @section The sampler:
#' Hamiltonian Monte Carlo samples the exact posterior, preconditioned by Laplace's approximation.
#' Exact values enter through the sums of the basis functions, so after one pass over them the cost
#' does not depend on their number. Rounded, censored and truncated values enter through the
#' probabilities of their intervals, though a very fine rounding is ignored.
#'
#' Terms are added until those left out would change the log likelihood by less than 2% of what the
#' posterior's own spread does. The limit is 256, and a warning says if it is too few. The
#' quadrature's subintervals are halved until it is accurate at the mode and at the draws.
#'
#' @inheritSection polya_tree The centre
#' @param tau The sds of the coefficients: up to 256 numbers, which make the series finite, or a
#'   function of \eqn{j = 1, 2, \ldots}.
#' @param basis Legendre polynomials, or \eqn{\sqrt{2} \cos(\pi j u)}.
#' @inheritParams polya_tree
#' @returns A prior for [bayes_density()], whose default power is 0.5.
#' @inherit bayes_density references
#' @examples
#' plot(bayes_density(faithful$eruptions, exponential_series()))
#'
#' # Two terms on the unit interval
#' x <- c(0.1, 0.12, 0.35, 0.8, 0.81, 0.83)
#' summary(bayes_density(x, exponential_series(tau = c(1, 0.5)), support = c(0, 1)))
#' @export
exponential_series <- function(tau = NULL, basis = c("legendre", "cosine"), centre = NULL) {
  basis <- rlang::arg_match(basis)
  if (!is.null(tau)) {
    index <- seq_len(if (is.function(tau)) max_term_count else length(tau))
    sds <- evaluate_sequence(tau, index, "tau", environment())
    is_valid <- length(index) <= max_term_count && max(sds) <= 1e3
    check_requirement(is_valid, tau, "at most 256 sds, none above 1000", "tau", environment())
  }
  centre <- parse_centre(centre)
  basis_name <- c(legendre = "Legendre polynomials", cosine = "cosines")[[basis]]
  new_centred_prior(
    "exponential_series", paste("Exponential series in", basis_name),
    arguments = list(tau = tau, basis = basis, centre = centre), capabilities = all_capabilities
  )
}

#' @export
fit_posterior.bayesieve_exponential_series <- function(prior, observations, power, control, call) {
  tau <- prior$arguments$tau
  is_legendre <- prior$arguments$basis == "legendre"
  evaluate_basis <- if (is_legendre) evaluate_legendre_basis else evaluate_cosine_basis
  centre <- resolve_centre(
    prior$arguments$centre, !is.null(tau), observations, control$threads, call,
    if (is.null(tau)) fit_series_centre else fit_normal_centre
  )
  expand <- function(nodes, term_count) {
    sds <- if (is.null(tau)) {
      build_sd_grid(term_count, function(j, decay) exp(-j / decay), observations$total_weight)
    } else {
      list(sds = cbind(evaluate_sequence(tau, seq_len(term_count), "tau", call)))
    }
    c(list(basis = evaluate_basis(nodes$x, term_count)), sds)
  }
  series <- list(
    expand = expand, chebyshev_spacing = is_legendre, term_count = if (is.numeric(tau)) length(tau),
    is_automatic = is.null(tau) && is.null(prior$arguments$centre)
  )
  fit_series_posterior(series, centre, observations, power, control, call)
}

# A column of `sds` for each row of `settings`, which form a grid of sizes by decays. A small sample
# cannot resolve slow decays, so those are omitted, with the cost of their terms.
build_sd_grid <- function(term_count, compute_spectrum, total_weight) {
  sizes <- 0.2 * 20^(0:7 / 7)
  decays <- 2^(0:12 / 2)
  decays <- decays[decays <= max(total_weight^0.55, 4)]
  spectra <- outer(seq_len(max_term_count), decays, compute_spectrum)
  spectra <- sweep(spectra[seq_len(term_count), , drop = FALSE], 2, sqrt(colSums(spectra^2)), `/`)
  list(
    sds = kronecker(spectra, rbind(sizes)), grid_row_count = length(sizes),
    settings = cbind(size = sizes, decay = rep(decays, each = length(sizes)))
  )
}
