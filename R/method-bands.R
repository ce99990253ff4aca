# A matrix with a row for each point: the mean or median of the draws, and the limits of the band.
summarise_curves <- function(fit, x, type, level, band,
                             evaluate = \(x) evaluate_fit(fit, x, type)) {
  chunks <- build_point_chunks(fit, x)
  first <- evaluate(x[chunks[[1]]])
  map_chunks <- function(f) {
    c(list(f(first)), lapply(chunks[-1], function(chunk) f(evaluate(x[chunk]))))
  }
  is_simultaneous <- band == "simultaneous"
  if (is_simultaneous) {
    ranks <- do.call(pmax, map_chunks(cpp_compute_envelope_ranks))
    level <- stats::quantile(ranks, level, names = FALSE, type = 1)
  }
  curve <- do.call(rbind, map_chunks(function(draws) {
    estimates <- if (type == "quantile") compute_median_draws(fit, draws) else colMeans(draws)
    cbind(estimates, cpp_compute_band(draws, level, is_simultaneous), deparse.level = 0)
  }))
  if (band == "none") curve[, 2:3] <- NA
  curve
}

compute_median_draws <- function(fit, draws) {
  medians <- cpp_compute_band(draws, 0, FALSE)[, 1]
  if (is_integer_domain(fit$domain)) round(medians) else medians
}
