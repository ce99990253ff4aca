# Checks a fit on the whole line against the natural bound at zero.

# has_zero_bound() only predicts the mass beyond zero. It is too low for some small, left-skewed or
# copied samples, so a fit on the whole line that has more than this is repeated with the bound.
max_mass_beyond_zero <- 0.01
# From this sample size on, such fits are rare, and a false bound adds more to their relative error.
max_refit_sample_size <- 100

# The half line that holds the data, if `fit` has visible mass outside it. Otherwise NULL.
find_violated_domain <- function(fit, frame, distinct) {
  if (!can_refit_with_bound(fit, frame)) {
    return(NULL)
  }
  signs <- unique(sign(list_finite_endpoints(distinct)))
  if (length(signs) != 1 || !any(signs * frame$truncation_limits < 0)) {
    return(NULL)
  }
  domain <- replace_support(fit$domain, sort(c(0, signs * Inf)))
  mass <- evaluate_predictive(fit, 0, if (signs > 0) "cdf" else "survival")
  is_violated <- mass > max_mass_beyond_zero
  if (is_violated && is_admissible_domain(domain, frame, distinct, fit$arguments)) domain
}

can_refit_with_bound <- function(fit, frame) {
  is.null(fit$arguments$support) && all(is.infinite(get_support(fit$domain))) &&
    fit$total_weight < max_refit_sample_size && can_infer_domain(frame, fit$arguments)
}
