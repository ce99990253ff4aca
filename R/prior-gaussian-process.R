#' Logistic-Gaussian process
#'
#' The density is proportional to \eqn{W(x) = \exp Z(x)}, where \eqn{Z} is a Gaussian process. With
#' `xi`, the distribution of \eqn{W} is reweighted by \eqn{(\int W)^\xi}. This is Lenk's logistic
#' normal process, as in section 3.2 of Walker and Hjort (2001).
#'
#' At power \eqn{p} the posterior is again such a process. Its mean is
#' \eqn{\mu(x) + p \sum_i \sigma(x, x_i)}, its \eqn{\xi} is \eqn{\xi - p n}, and its covariance is
#' unchanged. Walker and Hjort halve the covariance, which gives a different density.
#'
#' The process is expanded in the eigenfunctions of its covariance, and is then an
#' [exponential_series()] with the same sampler and limits.
#'
#' @section What is learned:
#' With `mean` left out, it is the log of a centre density that is chosen as for
#' [exponential_series()]: uniform if the support is bounded and `covariance` is given. With
#' `covariance` left out, the process is stationary in \eqn{\arcsin \sqrt{G(x)}}, where \eqn{G} is
#' the centre's cdf. It is a cosine series there with the spectrum of a Matérn covariance of
#' smoothness 5/2, whose `size` and `decay` are learned. With both left out, it also has the terms
#' and the tail prior that [exponential_series()] describes for a fitted centre.
#'
#' @param mean A vectorised function of `x`, or a number. On an unbounded support, its exponential
#'   must have a finite integral.
#' @param covariance A function of two vectors `x` and `y`, vectorised as [outer()] needs.
#' @param xi Lenk's parameter. Zero gives the plain process.
#' @returns A prior for [bayes_density()], whose default power is 0.5.
#' @inherit bayes_density references
#' @examples
#' plot(bayes_density(faithful$eruptions, logistic_gaussian()))
#'
#' smooth <- logistic_gaussian(covariance = function(x, y) 4 * exp(-(x - y)^2))
#' plot(bayes_density(faithful$eruptions, smooth, support = c(1, 6)))
#' @export
logistic_gaussian <- function(mean = NULL, covariance = NULL, xi = 0) {
  is_valid <- is.null(mean) || is.function(mean) || (is_number(mean) && is.finite(mean))
  check_requirement(is_valid, mean, "a function or a number", "mean", environment())
  check_function(covariance, allow_null = TRUE)
  check_number(xi)
  new_prior(
    "logistic_gaussian", "Logistic-Gaussian process",
    arguments = list(mean = mean, covariance = covariance, xi = if (xi != 0) xi),
    capabilities = all_capabilities
  )
}

#' @export
fit_posterior.bayesieve_logistic_gaussian <- function(prior, observations, power, control, call) {
  covariance <- prior$arguments$covariance
  mean <- resolve_process_mean(prior$arguments, observations, control$threads, call)
  expand <- function(nodes, term_count) {
    x <- if (!is.null(covariance) || !is.null(mean$offset)) map_from_unit(mean$centre, nodes$x)
    expansion <- if (is.null(covariance)) {
      expand_stationary_process(nodes, term_count, observations$total_weight)
    } else {
      expand_covariance(covariance, x, nodes$weight, term_count, call)
    }
    c(expansion, list(offset = if (!is.null(mean$offset)) mean$offset(x)))
  }
  series <- list(
    expand = expand, xi = prior$arguments$xi,
    is_automatic = is.null(covariance) && is.null(prior$arguments[["mean"]]),
    chebyshev_spacing = is.null(covariance) || !inherits(mean$centre, "bayesieve_uniform_centre")
  )
  fit_series_posterior(series, mean$centre, observations, power, control, call)
}

# The `centre`, and any `offset` function. A bounded mean is an offset from the uniform. The
# exponential of any other becomes the centre.
resolve_process_mean <- function(arguments, observations, threads, call) {
  mean <- arguments[["mean"]]
  domain <- observations$domain
  support <- get_support(domain)
  if (is.null(mean)) {
    hint <- "Give the prior a {.arg mean}, or give a bounded {.arg support}."
    prefers_uniform <- !is.null(arguments$covariance)
    fit_centre <- if (prefers_uniform) fit_normal_centre else fit_series_centre
    centre <- resolve_centre(NULL, prefers_uniform, observations, threads, call, fit_centre, hint)
    return(list(centre = centre))
  }
  evaluate_mean <- \(x) if (is.function(mean)) call_vectorised(mean, x, "`mean`", call) else 0 * x
  if (all(is.finite(support)) && all(is.finite(evaluate_mean(support)))) {
    return(list(centre = new_uniform_centre(domain), offset = evaluate_mean))
  }
  given <- list(d = as_log_density(mean), domain = domain)
  centre <- build_given_centre(given, observations, call, "`exp(mean)`", normalise = TRUE)
  if (centre$table$diverges) {
    raise_error(c(
      "{.code exp(mean)} has no finite integral from {format_range(support)}.",
      i = "Let {.arg mean} decrease in the tails, or give a bounded {.arg support}."
    ), call)
  }
  list(centre = centre)
}

# A separate function, so that the fit does not capture the caller's environment.
as_log_density <- function(mean) {
  force(mean)
  function(x, log) if (is.function(mean)) mean(x) else 0 * x
}

expand_stationary_process <- function(nodes, term_count, total_weight) {
  angles <- 2 / pi * asin(sqrt(nodes$x))
  compute_matern_spectrum <- function(j, decay) (1 + (j / decay)^2 / 5)^-1.5
  c(
    list(basis = evaluate_cosine_basis(angles, term_count)),
    build_sd_grid(term_count, compute_matern_spectrum, total_weight)
  )
}

# Nystrom's method, on the quadrature nodes `x`.
expand_covariance <- function(covariance, x, weight, term_count, call) {
  node_count <- length(x)
  values <- call_vectorised(
    covariance, rep(x, node_count), "`covariance`", call, list(rep(x, each = node_count))
  )
  values <- matrix(values, node_count)
  if (!all(is.finite(values)) || max(abs(values - t(values))) > 1e-8 * max(abs(values))) {
    raise_error("{.arg covariance} must be finite, and symmetric in its two arguments.", call)
  }
  eigen <- eigen(values * tcrossprod(sqrt(weight)), symmetric = TRUE)
  if (eigen$values[node_count] < -1e-8 * abs(eigen$values[1])) {
    raise_error(c(
      "{.arg covariance} is not positive semi-definite.",
      i = "Its eigenvalues run from {signif(eigen$values[node_count], 3)} to
           {signif(eigen$values[1], 3)}."
    ), call)
  }
  index <- seq_len(term_count)
  variances <- eigen$values[index] * (eigen$values[index] > 1e-13 * eigen$values[1])
  basis <- eigen$vectors[, index, drop = FALSE] / sqrt(weight)
  # An eigenvector's sign is arbitrary, and a refined model starts from the previous mode.
  basis <- basis * rep(ifelse(basis[1, ] < 0, -1, 1), each = node_count)
  list(basis = basis, sds = cbind(sqrt(variances)))
}
