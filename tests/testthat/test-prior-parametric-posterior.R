interval_levels <- c(0.025, 0.975)

for (power in c(1, 0.5)) {
  test_that(paste("the binomial's posterior is Beta, at power", power), {
    for (x in list(c(3, 7, 4, 4, 9), rep(0, 5))) {
      prior <- jeffreys_prior(density_family("binom", fixed = list(size = 10)))
      fit <- fit_with_seed(x, prior, power = power)
      a <- 0.5 + power * sum(x)
      b <- 0.5 + power * sum(10 - x)
      expect_relative_error(coef(fit), a / (a + b), 1e-6)
      expect_relative_error(vcov(fit), a * b / (a + b)^2 / (a + b + 1), 1e-5)
      expect_relative_error(confint(fit), qbeta(interval_levels, a, b), 1e-3)
      expect_equal(
        dpredictive(0:10, fit), choose(10, 0:10) * beta(a + 0:10, b + 10:0) / beta(a, b),
        tolerance = 1e-6
      )
      expect_equal(
        c(log_evidence(fit)), power * sum(lchoose(10, x)) + lbeta(a, b) - log(pi), tolerance = 1e-6
      )
      expect_gt(ks.test(parameter_draws(fit)$prob, pbeta, a, b)$p.value, 0.001)
    }
  })

  test_that(paste("the Poisson's posterior is Gamma, at power", power), {
    shape <- 0.5 + power * sum(discoveries)
    rate <- power * 100
    for (family in list("pois", build_user_family("pois", NULL))) {
      fit <- fit_with_seed(discoveries, jeffreys_prior(family), power = power)
      expect_relative_error(confint(fit), qgamma(interval_levels, shape, rate), 1e-4)
      expect_equal(
        ppredictive(c(0, 3.5, 9), fit), pnbinom(c(0, 3, 9), shape, rate / (rate + 1)),
        tolerance = 1e-5
      )
      p <- c(0.01, 0.5, 0.999)
      expect_equal(qpredictive(p, fit), qnbinom(p, shape, rate / (rate + 1)))
      lambda <- parameter_draws(fit)$lambda
      expect_equal(functional_draws(fit, "mean"), lambda, tolerance = 1e-6)
      expect_equal(functional_draws(fit, "sd"), sqrt(lambda), tolerance = 1e-6)
      expect_equal(functional_draws(fit, "mode"), floor(lambda))
      expect_equal(dpredictive(2.5, fit), 0)
      expect_error(log_evidence(fit), "prior is improper")
    }
  })

  test_that(paste("the normal's posterior is Student's t, at power", power), {
    x <- withr::with_seed(1, rnorm(12, 1e9, 1000))
    total_weight <- power * 12
    sum_of_squares <- power * sum((x - mean(x))^2)
    priors <- list(
      jeffreys_prior("norm"), jeffreys_prior(build_user_normal()), nuisance_prior("norm", "mean")
    )
    for (i in 1:3) {
      fit <- fit_with_seed(x, priors[[i]], power = power)
      df <- total_weight - (i == 3)
      scale <- sqrt(sum_of_squares / df / total_weight)
      expect_relative_error((confint(fit, "mean") - mean(x)) / scale, qt(interval_levels, df), 1e-3)
      expect_relative_error(
        confint(fit, 2), sqrt(sum_of_squares / qchisq(rev(interval_levels), df)), 1e-3
      )
      predictive_scale <- scale * sqrt(total_weight + 1)
      expect_relative_error(
        dpredictive(mean(x) + predictive_scale * c(0, 4), fit), dt(c(0, 4), df) / predictive_scale,
        1e-3
      )
      expect_relative_error(
        (qpredictive(0.99, fit) - mean(x)) / predictive_scale, qt(0.99, df), 1e-3
      )
      expect_gt(ks.test((parameter_draws(fit)$mean - mean(x)) / scale, pt, df)$p.value, 0.001)
    }
  })
}

test_that("censored, truncated and rounded data have their exact posteriors", {
  x <- interval_data(c(1, 2.5, 3, 0.7), c(1, 2.5, Inf, 0.7))
  for (family in list("exp", build_user_family("exp", NULL))) {
    fit <- fit_with_seed(x, jeffreys_prior(family), truncation = c(0.5, Inf))
    expect_relative_error(confint(fit), qgamma(interval_levels, 3, 7.2 - 4 * 0.5), 1e-3)
    counts <- c(0, 0, 0, 1, 1, 2, 5)
    rounded <- fit_with_seed(counts + 0.5, jeffreys_prior(family), rounding = 1)
    compute_unnormalised <- function(rate) exp(-rate * sum(counts)) * (1 - exp(-rate))^7 / rate
    mean <- beta(9, 8) / integrate(compute_unnormalised, 0, 20, abs.tol = 0, rel.tol = 1e-8)$value
    expect_relative_error(coef(rounded), mean, 1e-4)
  }
})

test_that("intervals and truncation include their endpoints for counts", {
  compute_unnormalised <- Vectorize(function(lambda) {
    prod(dpois(c(1, 2, 2), lambda), sum(dpois(3:5, lambda)), ppois(3, lambda, FALSE)) /
      (1 - dpois(0, lambda))^5 / sqrt(lambda)
  })
  mean <- integrate(\(lambda) lambda * compute_unnormalised(lambda), 0, 30)$value /
    integrate(compute_unnormalised, 0, 30)$value
  x <- interval_data(c(1, 2, 2, 3, 4), c(1, 2, 2, 5, Inf))
  for (family in list("pois", build_user_family("pois", NULL))) {
    fit <- fit_with_seed(x, jeffreys_prior(family), truncation = c(1, Inf))
    expect_relative_error(coef(fit), mean, 1e-4)
  }
  expect_output(print(fit), "observable only from 1 to Inf")
  expect_gte(min(simulate(fit, 20, seed = 1)), 1)
})

test_that("a multinomial's posterior is Dirichlet, by quadrature and by the sampler", {
  for (counts in list(c(5, 3, 0), c(1, 9, 4, 4, 7, 2))) {
    category_count <- length(counts)
    prior <- jeffreys_prior(density_family("multinom", categories = category_count))
    fit <- fit_with_seed(seq_len(category_count), prior, weights = counts)
    shapes <- counts + 0.5
    expect_means(as.matrix(parameter_draws(fit)), prop.table(shapes)[-category_count])
    evidence <- log_evidence(fit, se = 0.02)
    exact <- sum(lgamma(shapes)) - lgamma(sum(shapes)) -
      category_count * lgamma(0.5) + lgamma(category_count / 2)
    expect_lt(abs(evidence - exact), 4 * attr(evidence, "se") + 1e-5)
  }
  expect_gte(fit$posterior$sampling$ess, 400)
})

test_that("an improper posterior is an error, and an undefined moment a warning", {
  expect_error(bayes_density(1, jeffreys_prior("norm")), "posterior is improper")
  expect_error(bayes_density(c(2, 2), jeffreys_prior("gamma")), "posterior is improper")
  expect_error(
    bayes_density(1:2, nuisance_prior("norm", "mean"), power = 0.5), "posterior is improper"
  )
  expect_error(bayes_density(interval_data(3, Inf), jeffreys_prior("exp")), "posterior is improper")
  # A truncated logistic tends to an exponential as its location decreases.
  times <- qexp(ppoints(60)) + 0.1
  expect_error(bayes_density(times, jeffreys_prior("logis"), truncation = c(0.1, Inf)), "improper")
  expect_error(draw_prior(jeffreys_prior("norm")), "prior is improper")
  fit <- fit_with_seed(1:2, nuisance_prior("norm", "mean"))
  expect_relative_error(confint(fit, "mean"), t.test(1:2)$conf.int, 1e-3)
  expect_warning(expect_true(all(is.na(coef(fit)))), "has no mean")
  expect_equal(coef(fit, "median")[["mean"]], 1.5, tolerance = 1e-4)
})

test_that("data that are impossible under the family are rejected", {
  expect_error(
    bayes_density(c(1, 2.5), jeffreys_prior("pois")), "discrete, but `x` has 1 value like 2.5"
  )
  expect_error(bayes_density(c(0, 3), jeffreys_prior("binom")), "outside `support`")
  expect_error(bayes_density(c(0, 1.3, 2), jeffreys_prior("gamma")), "on a bound of the support")
  expect_error(bayes_density(1:3, jeffreys_prior("norm"), support = half_line), "as `truncation`")
  no_density <- density_family(information = function(a) 1, parameters = list(a = real_line))
  expect_error(bayes_density(1:3, jeffreys_prior(no_density)), "only its information")
})

test_that("marginals and probabilities are plotted at their exact values", {
  withr::local_pdf(NULL)
  fit <- fit_with_seed(discoveries, jeffreys_prior("pois"))
  marginal <- plot(fit, "parameters")
  expect_relative_error(marginal$density, dgamma(marginal$x, 310.5, 100), 1e-3)
  for (type in c("density", "cdf", "hazard", "quantile")) {
    curve <- plot(fit, type)
    expect_equal(curve, predict(fit, curve$x, type))
  }
  expect_equal(plot(fit)$x, 0:10)
  expect_equal(predict(fit, 0, "hazard")$estimate, dpredictive(0, fit))
  expect_equal(unique(plot(get_scenario_fits()$plain, "parameters")$term)[1], "components")
  skip_if_not_installed("ggplot2")
  expect_s3_class(ggplot2::ggplot_build(ggplot2::autoplot(fit)), "ggplot_built")
})
