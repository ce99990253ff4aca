# A proposal is a mixture of multivariate t distributions: `components`, each with a `location` and
# a `covariance_factor`, and their `log_weights`, whose exponentials sum to one.

proposal_df <- 6

new_proposal <- function(components, log_weights = double(length(components))) {
  list(
    components = lapply(components, `[`, c("location", "covariance_factor")),
    log_weights = log_weights - compute_log_sum_exp(log_weights)
  )
}

# A row for each element of `index`: a draw from that component, minus its location.
sample_component_offsets <- function(proposal, index) {
  count <- length(index)
  offsets <- matrix(stats::rnorm(count * length(proposal$components[[1]]$location)), count) /
    sqrt(stats::rchisq(count, proposal_df) / proposal_df)
  for (k in unique(index)) {
    factor <- proposal$components[[k]]$covariance_factor
    offsets[index == k, ] <- tcrossprod(offsets[index == k, , drop = FALSE], factor)
  }
  offsets
}

# A fit stores the seed of its evidence, so a lone component must take no extra random numbers.
sample_proposal <- function(proposal, count) {
  weights <- exp(proposal$log_weights)
  index <- rep(1, count)
  if (length(weights) > 1) index <- sample.int(length(weights), count, TRUE, weights)
  locations <- do.call(rbind, lapply(proposal$components, `[[`, "location"))
  locations[index, , drop = FALSE] + sample_component_offsets(proposal, index)
}

# The `log_density` at each row of `z`, and the `log_responsibilities`: the log probability of each
# component given each point, with a column for each component.
evaluate_proposal <- function(proposal, z, df = proposal_df) {
  dimension <- ncol(z)
  terms <- matrix(vapply(proposal$components, function(component) {
    -c(determinant(component$covariance_factor)$modulus) -
      (df + dimension) / 2 * log1p(pmin(rowSums(whiten_points(component, z)^2), 1e300) / df)
  }, double(nrow(z))), nrow(z)) + rep(proposal$log_weights, each = nrow(z))
  maxima <- terms[cbind(seq_len(nrow(z)), max.col(terms, "first"))]
  log_totals <- maxima + log(rowSums(exp(terms - maxima)))
  log_constant <- lgamma((df + dimension) / 2) - lgamma(df / 2) - dimension / 2 * log(df * pi)
  list(log_density = log_totals + log_constant, log_responsibilities = terms - log_totals)
}

# The moments of `z` under `weights`. The covariance is estimated in whitened coordinates, where it
# is well conditioned, and `previous` counts as `prior_count` points.
fit_component <- function(z, previous, weights = rep(1, nrow(z)), prior_count = 0) {
  ess <- compute_weights_ess(log(weights))
  fraction <- ess / (ess + prior_count)
  moments <- stats::cov.wt(whiten_points(previous, z), weights, method = "ML")
  covariance <- fraction * moments$cov + diag(max(1 - fraction, 1e-3), ncol(z))
  list(
    location = drop(unwhiten_points(previous, rbind(fraction * moments$center))),
    covariance_factor = compute_cholesky_factor(previous$covariance_factor %*% t(chol(covariance)))
  )
}

# One step of expectation-maximisation on a weighted sample. No component's weight falls to zero.
fit_proposal <- function(z, previous, log_weights = double(nrow(z))) {
  weights <- exp(
    evaluate_proposal(previous, z)$log_responsibilities + log_weights - max(log_weights)
  )
  totals <- colSums(weights)
  prior_count <- if (length(totals) > 1) 3 * ncol(z) else 0
  components <- lapply(seq_along(totals), function(k) {
    rows <- which(weights[, k] > 1e-6 * totals[k])
    component <- previous$components[[k]]
    if (length(rows) < 2) {
      return(component)
    }
    fit_component(z[rows, , drop = FALSE], component, weights[rows, k], prior_count)
  })
  new_proposal(components, log(prop.table(totals) + 0.02 / length(totals)))
}

# Draws `z` from the proposal, with the target's `value` and their importance `log_weights`.
sample_weighted_points <- function(target, proposal, count) {
  z <- sample_proposal(proposal, count)
  value <- target(z)
  value[!is.finite(value)] <- -Inf
  list(z = z, value = value, log_weights = value - evaluate_proposal(proposal, z)$log_density)
}

# The log integral of exp(`target`), by importance sampling from the proposal.
integrate_with_proposal <- function(target, proposal, se) {
  sample_log_weights <- \(count) sample_weighted_points(target, proposal, count)$log_weights
  estimate_log_integral(sample_log_weights, se, min(500 * length(proposal$components), 5000), 2e5)
}
