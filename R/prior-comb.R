#' A prior under which the ordinary posterior fails
#'
#' A counterexample after Barron, Schervish and Wasserman (1999), for data on \eqn{[0, 1]}. Half of
#' the prior is on the smooth densities \eqn{\exp\{-t + \sqrt{2 t}\, \Phi^{-1}(x)\}}{exp(-t + sqrt(2
#' t) qnorm(x))}, with \eqn{t} in (0, 1) and a prior density in proportion to \eqn{e^{-1 / t}}. The
#' other half is on combs: \eqn{N} has probability in proportion to \eqn{N^{-2}}, and the density is
#' 2 on a random half of \eqn{2 N^2} equal cells.
#'
#' The smooth densities come arbitrarily near the uniform in Kullback-Leibler divergence, and every
#' comb is at \eqn{H^2 = 2 - \sqrt 2} from it. Yet with uniform data the ordinary posterior
#' concentrates on the combs. At any lower power their probability tends to zero.
#'
#' The evidence is exact, and so is the posterior probability of a comb, which `print()` shows and
#' `comb_probability()` returns. The estimate is the mean of the draws. In a drawn comb, the number
#' of nonzero cells in an interval of over 32 cells is a rounded normal variate. The data must be
#' exact values, at most 1e5 of them.
#'
#' @param fit A fit under this prior.
#' @param log If `TRUE`, the log of the probability.
#' @returns A prior for [bayes_density()], whose default power is 0.5. `comb_probability()`: a
#'   number.
#' @references Barron, A., Schervish, M. J. and Wasserman, L. (1999). The consistency of posterior
#'   distributions in nonparametric problems. *Annals of Statistics*, 27, 536--561.
#' @examples
#' x <- runif(100)
#' comb_probability(bayes_density(x, comb_prior(), power = 1))
#' comb_probability(bayes_density(x, comb_prior(), power = 0.5))
#' @export
comb_prior <- function() {
  new_prior(
    "comb_prior", "Smooth densities and combs",
    domain = new_domain("continuous", 0, 1), capabilities = c("evidence", "loo")
  )
}

#' @export
fit_posterior.bayesieve_comb_prior <- function(prior, observations, power, control, call) {
  check_comb_data(observations, call)
  points <- if (power > 0) observations$points else vec_slice(observations$points, 0)
  combs <- weigh_comb_levels(points$value, power * sum(points$weight), call)
  smooth <- integrate_smooth_densities(points, power)
  log_evidences <- c(compute_log_sum_exp(combs$log_weights), smooth$log_evidence) - log(2)
  log_evidence <- compute_log_sum_exp(log_evidences)
  log_probability <- log_evidences[1] - log_evidence
  sampling <- new_independent_sampling(control)
  count <- sampling$draw_count
  is_comb <- stats::runif(count) < exp(log_probability)
  weights <- exp(combs$log_weights - max(combs$log_weights))
  draws <- new_table(
    level = is_comb * combs$levels[sample.int(length(weights), count, TRUE, weights)],
    shift = sqrt(2 * smooth$quantile(stats::runif(count))), seed = sample_seeds(count)
  )
  new_posterior(
    "combs", draws, sampling, observations$domain,
    data = points$value, threads = control$threads, log_comb_probability = log_probability,
    parameters = cbind(comb = as.double(is_comb)), evidence = list(value = log_evidence, se = 0),
    discontinuities = if (any(is_comb)) 1:63 / 64,
    description = list(
      headline = c(Combs = paste("posterior probability", format_number(exp(log_probability))))
    )
  )
}

get_log_comb_probability <- function(posterior) {
  posterior$log_comb_probability
}

check_comb_data <- function(observations, call) {
  values <- observations$points$value
  is_unit_interval <- identical(get_support(observations$domain), c(0, 1))
  if (!is_unit_interval || any(values %in% 0:1) || length(values) > 1e5) {
    raise_error("{.fn comb_prior} takes up to 1e5 exact values strictly between 0 and 1.", call)
  }
}

# The `levels` N, and their `log_weights`, which are prior times evidence. On high levels every
# value has its own cell, so those are grouped by a midpoint rule in 1 / N.
weigh_comb_levels <- function(x, total_weight, call) {
  # Above this level, two neighbours cannot share a cell.
  separation_levels <- floor(sqrt(0.5 / diff(x)))
  if (sum(separation_levels) > 1e8) {
    raise_error(
      "The values of {.arg x} are too many or too close together for the exact sum.", call
    )
  }
  max_level <- max(separation_levels, 20 * length(x), 1000)
  collision_counts <- integer(max_level)
  for (chunk in split(seq_along(separation_levels), cumsum(separation_levels) %/% 1e6)) {
    pair <- rep(chunk, separation_levels[chunk])
    level <- sequence(separation_levels[chunk])
    collides <- floor(x[pair] * 2 * level^2) == floor(x[pair + 1] * 2 * level^2)
    collision_counts <- collision_counts + tabulate(level[collides], max_level)
  }
  high_levels <- pmin(round((max_level + 0.5) / stats::ppoints(64, 0.5)), 2^25)
  levels <- c(seq_len(max_level), high_levels)
  prior <- 6 / pi^2 * c(seq_len(max_level)^-2, rep(trigamma(max_level + 1) / 64, 64))
  occupied <- length(x) - c(collision_counts, 0 * high_levels)
  log_coverage <- lchoose(levels^2, occupied) - lchoose(2 * levels^2, occupied)
  log_coverage[occupied > levels^2] <- -Inf
  list(levels = levels, log_weights = log(prior) + total_weight * log(2) + log_coverage)
}

# The `log_evidence` of the smooth densities and the posterior `quantile` function of their
# parameter t, by quadrature over log t.
integrate_smooth_densities <- function(points, power) {
  edges <- seq(-10, 0, length.out = 513)
  nodes <- build_composite_rule(edges)
  t <- exp(nodes$x)
  log_prior <- nodes$x - 1 / t
  score_sum <- sum(points$weight * stats::qnorm(points$value))
  log_posterior <- log_prior + power * (sqrt(2 * t) * score_sum - t * sum(points$weight))
  piecewise <- list(edges = list(edges), log_densities = list(log_posterior))
  list(
    log_evidence = compute_log_sum_exp(log_posterior + log(nodes$weight)) -
      compute_log_sum_exp(log_prior + log(nodes$weight)),
    quantile = function(p) exp(c(evaluate_piecewise_distribution(piecewise, p, "quantile")))
  )
}

#' @export
evaluate_draws.bayesieve_combs <- function(posterior, x, quantity) {
  draws <- posterior$draws
  # On the scale of normal scores, a smooth density is a shifted normal.
  scores <- stats::qnorm(clamp_values(x, c(1e-300, max_below_one)))
  values <- outer(draws$shift, scores, function(shift, z) {
    switch(quantity,
      density = exp(shift * (z - shift / 2)),
      log_density = shift * (z - shift / 2),
      cdf = stats::pnorm(z - shift),
      survival = stats::pnorm(shift - z),
      quantile = stats::pnorm(z + shift)
    )
  })
  is_comb <- draws$level > 0
  values[is_comb, ] <- cpp_evaluate_comb(
    posterior$data, draws$level[is_comb], draws$seed[is_comb], x, quantity, posterior$threads
  )
  values
}
