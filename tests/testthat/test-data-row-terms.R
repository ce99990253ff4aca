skip_if_not_installed("survival")

fit_weibull_terms <- function(terms) {
  terms <- combine_terms(terms$observed, terms$truncation)
  compute_loss <- function(log_theta) {
    theta <- exp(log_theta)
    masses <- pweibull(terms$lower, theta[1], theta[2], FALSE) -
      pweibull(terms$upper, theta[1], theta[2], FALSE)
    densities <- dweibull(terms$lower, theta[1], theta[2])
    -sum(terms$coefficient * log(ifelse(terms$lower == terms$upper, densities, masses)))
  }
  optimum <- nlminb(log(c(2, 1)), compute_loss)$par
  list(estimate = optimum, se = sqrt(diag(solve(optimHess(optimum, compute_loss)))))
}

# The likelihood is bounded if no range holds more weight of limits than of observations.
compute_max_weight_excess <- function(terms) {
  terms <- combine_terms(terms$observed, terms$truncation)
  terms <- terms[order(terms$upper, terms$coefficient < 0), ]
  max(vapply(unique(terms$lower), function(lower) {
    max(-cumsum(terms$coefficient[terms$lower >= lower]))
  }, 0))
}

build_truncated_samples <- function(row_count) {
  times <- rweibull(12 * row_count, 2)
  lower <- runif(12 * row_count, 0, 2)
  select_observable <- function(lower, upper, record = identity) {
    index <- head(which(times > lower & times < upper), row_count)
    list(x = record(times[index]), truncation = cbind(lower, upper)[index, ])
  }
  list(
    "delayed entry" = list(x = as_cohort_surv(sample_cohort(row_count))),
    "a short follow-up" = list(x = as_cohort_surv(sample_cohort(row_count, follow_up = 0.02))),
    "light sampling weights" = list(
      x = as_cohort_surv(sample_cohort(row_count)), weights = rlnorm(row_count, 0, 1.2)
    ),
    "right truncation" = select_observable(0, lower),
    "narrow windows" = select_observable(lower, lower + 0.2),
    "double truncation" = select_observable(lower, lower + rexp(length(lower))),
    "rounded values" = select_observable(round(lower, 1), Inf, \(x) round(x, 1)),
    "grouped values" = select_observable(lower, Inf, function(x) {
      interval_data(floor(4 * x) / 4, floor(4 * x + 1) / 4)
    })
  )
}

samples <- withr::with_seed(1, build_truncated_samples(10000))
for (label in names(samples)) {
  test_that(paste("binning keeps the likelihood bounded and unbiased under", label), {
    sample <- samples[[label]]
    observations <- build_test_observations(
      sample$x, sample$weights,
      support = c(0, Inf), truncation = sample$truncation
    )
    terms <- build_likelihood_terms(observations)
    expect_lt(nrow(terms$observed), 800)
    expect_lt(nrow(terms$truncation), if (label == "double truncation") 8000 else 800)
    expect_equal(sum(terms$truncation$weight), sum(terms$observed$weight))
    expect_lt(compute_max_weight_excess(terms), 1e-6)
    expected <- fit_weibull_terms(build_unbinned_terms(observations))
    expect_lt(max(abs(fit_weibull_terms(terms)$estimate - expected$estimate) / expected$se), 0.2)
  })
}
