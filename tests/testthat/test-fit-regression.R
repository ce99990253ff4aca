separated <- data.frame(x = c(-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2), y = rep(0:1, each = 4))
overlapping <- data.frame(x = 1:10, y = c(0, 0, 0, 1, 0, 1, 0, 1, 1, 1))
logistic <- jeffreys_prior(binomial())

fit_long <- function(..., draws = 8000) {
  fit_formula(..., control = sampler_control(draws = draws, threads = 1))
}

expect_mean <- function(draws, expected) {
  testthat::expect_lt(
    abs(mean(draws) - expected), 4 * posterior::mcse_mean(matrix(draws, ncol = 4))
  )
}

test_that("binary regressions match quadrature, with or without separation", {
  # The intercept's and the slope's modes, and the slope's mean.
  cases <- list(
    list(separated, "logit", 1, c(0, 1.77927, 5.09385)),
    list(overlapping, "logit", 1, c(-2.56035, 0.46552, 0.684327)),
    list(separated, "probit", 0.5, c(0, 0.78674, 2.22855)),
    list(overlapping, "probit", 0.5, c(-1.42087, 0.25834, 0.384957))
  )
  for (case in cases) {
    fit <- fit_long(y ~ x, case[[1]], jeffreys_prior(binomial(case[[2]])), power = case[[3]])
    expect_lt(max(abs(find_posterior_mode(fit) - case[[4]][1:2])), 2e-5)
    expect_mean(parameter_draws(fit)$x, case[[4]][3])
  }
})

test_that("the mode maximises the penalised likelihood that glm()'s own functions give", {
  cases <- list(
    list(am ~ wt, binomial("cloglog")), list(am ~ wt, binomial("cauchit")),
    list(carb ~ wt, poisson("sqrt")), list(carb ~ wt + offset(log(gear)), poisson()),
    list(carb ~ wt, poisson(power(1 / 3)))
  )
  for (case in cases) {
    family <- case[[2]]
    start <- glm(case[[1]], family, mtcars)
    design <- model.matrix(start)
    compute_loss <- function(beta) {
      eta <- c(design %*% beta) + start$offset %||% 0
      mean <- family$linkinv(eta)
      information <- crossprod(design * family$mu.eta(eta) / sqrt(family$variance(mean)))
      (sum(family$dev.resids(start$y, mean, 1)) - log(det(information))) / 2
    }
    expected <- optim(coef(start), compute_loss, control = list(reltol = 1e-15))$par
    fit <- suppressWarnings(fit_long(case[[1]], mtcars, jeffreys_prior(family), draws = 8))
    expect_equal(find_posterior_mode(fit), expected, tolerance = 1e-5)
  }
})

test_that("the normal linear model gives the intervals of lm() under the prior 1 / sd", {
  expected <- lm(dist ~ speed, cars[1:12, ])
  priors <- list(
    nuisance_prior(gaussian(), "mean"), reference_prior("norm", "sd"),
    parameter_prior(gaussian, function(sd) -log(sd))
  )
  for (prior in priors) {
    draws <- parameter_draws(fit_long(dist ~ speed, cars[1:12, ], prior, draws = 4000))
    expect_mean(1 * (draws$speed < confint(expected, level = 0.8)[2, 1]), 0.1)
    expect_mean(draws$sd^-2, sigma(expected)^-2)
  }
  jeffreys <- fit_long(dist ~ speed, cars[1:12, ], jeffreys_prior(gaussian()))
  expect_mean(parameter_draws(jeffreys)$sd^-2, 12 / deviance(expected))
  expect_equal(
    find_posterior_mode(jeffreys), c(coef(expected), sd = sqrt(deviance(expected) / 15)),
    tolerance = 1e-6
  )
})

test_that("group models give their conjugate posteriors", {
  data <- data.frame(g = c("a", "b"), successes = c(0, 7), failures = c(5, 3))
  shares <- fit_long(cbind(successes, failures) ~ g, data, logistic)
  expect_mean(plogis(parameter_draws(shares)[[1]]), 0.5 / 6)
  expect_equal(predict(shares, data, "response")$estimate, c(0.5 / 6, 7.5 / 11), tolerance = 0.02)
  expect_equal(
    dpredictive(data, shares)[2], 120 * beta(14.5, 6.5) / beta(7.5, 3.5), tolerance = 0.02
  )
  counts <- fit_long(successes ~ 0 + g, data, jeffreys_prior("pois"), offset = log(failures))
  expect_mean(exp(parameter_draws(counts)$gb), 7.5 / 3)
  times <- data.frame(g = gl(2, 4), time = c(1, 2, 4, 5, 3, 3, 8, 9), status = c(1, 1, 0, 1))
  rates <- fit_long(survival::Surv(time / 2, time, status) ~ 0 + g, times, jeffreys_prior("exp"))
  expect_mean(exp(parameter_draws(rates)$g1), 3 / 6)
})

test_that("a multinomial regression on groups gives their Dirichlet posteriors", {
  set.seed(5)
  counts <- rbind(a = c(u = 6, v = 0, w = 3), b = c(2, 9, 4))
  data <- as.data.frame(as.table(counts))
  prior <- jeffreys_prior(density_family("multinom", categories = 3))
  fit <- bayes_density(Var2 ~ Var1, data, prior, weights = Freq, control = sampler_control(4, 8000))
  expect_named(coef(fit), c("v:(Intercept)", "v:Var1b", "w:(Intercept)", "w:Var1b"))
  expected <- prop.table(counts + 0.5, 1)
  expect_lt(max(abs(predict(fit, at = 1:3)$estimate - c(t(expected)))), 0.01)
  expect_lt(max(abs(dpredictive(data, fit) - c(expected))), 0.01)
  expect_equal(unname(find_posterior_mode(fit)[1]), log(0.5 / 6.5), tolerance = 1e-5)
  expect_identical(as.character(unique(fitted(fit))), c("u", "v"))
  expect_identical(levels(simulate(fit)$sim_1), c("u", "v", "w"))
  expect_equal(predict(fit, at = "w"), predict(fit, at = 3))
  pooled <- bayes_density(Var2 ~ 1, data, prior, weights = Freq)
  expect_equal(dpredictive(1:3, pooled), c(8.5, 9.5, 7.5) / 25.5, tolerance = 1e-3)
  expect_error(predict(fit, type = "response"), "no single response")
  expect_error(bayes_density(Var1 ~ Freq, data, prior), "has 2 levels, but `categories` is 3")
})

test_that("C++, R's built-in functions and a user's family give the same mode", {
  own <- density_family(
    dweibull, list(shape = c(0, Inf), scale = c(0, Inf)), c(0, Inf), cdf = pweibull
  )
  in_r <- reparameterise(
    "weibull", \(scale, shape) list(shape = shape, scale = scale), own$parameters
  )
  find_mode_under <- function(model, formula = survival::Surv(mpg, vs | am) ~ wt, ...) {
    prior <- jeffreys_prior(model, list(shape = ~am), ...)
    find_posterior_mode(suppressWarnings(fit_long(formula, mtcars, prior, draws = 4)))
  }
  expected <- find_mode_under("weibull")
  expect_named(expected, c("(Intercept)", "wt", "shape:(Intercept)", "shape:am"))
  expect_equal(find_mode_under(in_r), expected, tolerance = 1e-5)
  expect_equal(find_mode_under(own), expected, tolerance = 1e-4)
  by_mean <- reparameterise("gamma", convert_gamma_mean, list(mean = c(0, Inf), shape = c(0, Inf)))
  expect_equal(
    find_mode_under(Gamma("log"), mpg ~ wt), find_mode_under(by_mean, mpg ~ wt), tolerance = 1e-5
  )
})

test_that("every family in C++ has the likelihood and the information that R gives it", {
  rows <- data.frame(
    lower = c(1, 2, 0.5, 3, 1), upper = c(1, Inf, 1.5, 3, 1.2), limit_lower = c(0, 1, 0, 2, 0),
    limit_upper = c(Inf, Inf, 4, Inf, Inf), weight = 1:5
  )
  censorable <- list("norm", "lnorm", "logis", "cauchy", "weibull", "exp")
  others <- list(
    Gamma(), inverse.gaussian(), gaussian("log"), "gamma", "beta", "t", "geom", "nbinom",
    density_family("t", fixed = list(df = 4)), parameter_space("norm", sd = c(0.5, 4))
  )
  evaluate_changes <- function(specification, data) {
    size <- length(specification$links)
    designs <- rep(list(list(design = cbind(1, sin(1:5)))), size)
    model <- build_regression_model(specification, designs, matrix(0, 5, size), data, 1)
    points <- matrix(c(0.8, 0.2, 0.3, -0.1, 0.5)[1:(4 * size) %% 5 + 1], ncol = 2) + c(0.6, 0)
    list(model$distribution, diff(evaluate_regression(add_jeffreys_term(model), points)))
  }
  for (model in c(censorable, others)) {
    specification <- specify_regression(jeffreys_prior(model), NULL)
    values <- if (identical(model, "beta")) c(1, 2, 5, 3, 9) / 10 else c(1, 2, 7, 3, 1)
    data <- if (list(model) %in% censorable) {
      rows
    } else {
      transform(rows, lower = values, upper = values, limit_lower = -Inf, limit_upper = Inf)
    }
    native <- evaluate_changes(specification, data)
    # C++ evaluates no link that it does not know by name.
    link <- specification$links[[1]]
    specification$links[[1]] <- list(
      name = "other", linkinv = \(x) c(invert_parameter_links(list(a = link), cbind(x))),
      mu.eta = \(x) c(invert_parameter_links(list(a = link), cbind(x), is_slope = TRUE))
    )
    in_r <- evaluate_changes(specification, data)
    expect_identical(lengths(list(native[[1]], in_r[[1]])), 1:0)
    expect_equal(native[[2]], in_r[[2]])
  }
})

test_that("a reference prior for a logistic slope matches quadrature", {
  grid <- expand.grid(intercept = seq(-60, 60, by = 0.25), slope = seq(-3, 10, by = 0.1))
  x <- overlapping$x - 5.5
  eta <- grid$intercept + outer(grid$slope, x)
  sums <- dlogis(eta) %*% cbind(1, x, x^2)
  nuisance <- sqrt(sums[, 1]) / ave(sqrt(sums[, 1]), grid$slope, FUN = sum)
  log_information <- log(pmax(sums[, 3] - sums[, 2]^2 / sums[, 1], 1e-20))
  mass <- nuisance *
    exp(
      ave(nuisance * log_information, grid$slope, FUN = sum) / 2 + eta %*% overlapping$y +
        rowSums(plogis(-eta, log.p = TRUE))
    )
  fit <- fit_long(y ~ x, overlapping, reference_prior(binomial(), "x"))
  expect_mean(parameter_draws(fit)$x, weighted.mean(grid$slope, mass))
})

test_that("the tabulated factor of each average matches quadrature", {
  x <- c(scale(overlapping$x))
  rows <- data.frame(
    lower = overlapping$y, upper = overlapping$y, limit_lower = 0, limit_upper = 1, weight = 1
  )
  model <- build_regression_model(
    specify_regression(logistic, NULL), list(list(design = cbind(1, x))), matrix(0, 10), rows, 1
  )
  mode <- find_regression_mode(add_jeffreys_term(model), c(0, 0))
  slopes <- c(0, 2, 5, 9)
  expected <- vapply(slopes, function(slope) {
    sums <- dlogis(outer(seq(-35, 35, by = 0.1), slope * x, `+`)) %*% cbind(1, x, x^2)
    information <- sums[, 3] - sums[, 2]^2 / sums[, 1]
    shares <- prop.table(sqrt(sums[, 1]))
    c(arithmetic = log(sum(shares * information)), geometric = sum(shares * log(information))) / 2 -
      log(sum(sqrt(sums[, 1])))
  }, double(2))
  for (average in rownames(expected)) {
    compute_log_factor <- tabulate_interest_factor(model, c(FALSE, TRUE), mode, average, NULL)
    expect_lt(max(abs(diff(compute_log_factor(slopes) - expected[average, ]))), 0.01)
  }
  expect_gt(max(abs(diff(expected[1, ] - expected[2, ]))), 0.05)
})

test_that("recoding the covariates or the response does not change predictions", {
  predict_shares <- function(formula, ...) fitted(fit_formula(formula, mtcars, logistic, ...))
  expected <- predict_shares(am ~ wt + hp)
  expect_equal(predict_shares(am ~ I(1e9 * wt + 5) + I(hp - 3 * wt)), expected, tolerance = 1e-3)
  expect_identical(predict_shares(factor(am, labels = c("no", "yes")) ~ wt + hp), expected)
  expect_identical(predict_shares(am == 1 ~ wt + hp), expected)
  counts <- fit_formula(cbind(ncases, ncontrols) ~ agegp, esoph, logistic)
  shares <- fit_formula(
    ncases / (ncases + ncontrols) ~ agegp, esoph, logistic, weights = ncases + ncontrols
  )
  expect_identical(coef(shares), coef(counts))
  expect_named(coef(counts), names(coef(glm(cbind(ncases, ncontrols) ~ agegp, binomial, esoph))))
})

test_that("sampling weights give the weighted estimate, with no interval too narrow", {
  data <- transform(sample_regression(400), w = ifelse(g == "a" & x < 0.5, 20.5, 1.5))
  data$y <- data$y + 3 * data$x * (data$g == "a")
  fit <- fit_formula(y ~ x + g, data, nuisance_prior(gaussian(), "mean"), weights = w)
  expected <- survey::svyglm(y ~ x + g, survey::svydesign(~1, weights = ~w, data = data))
  expect_equal(find_posterior_mode(fit)[1:3], coef(expected), tolerance = 1e-5)
  expect_gt(min(sqrt(diag(vcov(fit))[1:3] / diag(vcov(expected)))), 0.7)
})

test_that("a factor response is read by the levels that it has", {
  fit <- fit_formula(Species ~ Sepal.Length, iris, logistic, subset = Species != "setosa")
  expected <- fit_formula(Species == "virginica" ~ Sepal.Length, iris[51:150, ], logistic)
  expect_identical(coef(fit), coef(expected))
  expect_output(print(fit), "Reference: +versicolor")
  expect_error(residuals(fit, iris), "level \"setosa\"")
  shares <- fit_formula(carb / 10 ~ wt, mtcars, logistic, weights = rep(10, 32))
  expect_error(residuals(shares, mtcars), "took its trials from")
  expect_error(bayes_density(mpg ~ wt + strata(am), mtcars, logistic), "only for the survival")
})

test_that("the methods agree with each other", {
  data <- sample_regression(200)
  fit <- fit_formula(y ~ x + g, data, jeffreys_prior("norm", list(sd = ~x)))
  limits <- confint(fit)
  expect_within_band(list(lower = limits[, 1], upper = limits[, 2]), c(0, 2, 1, -1, 1))
  expect_equal(generics::tidy(fit)$std.error, unname(sqrt(diag(vcov(fit)))))
  expect_equal(posterior::variables(posterior::as_draws(fit)), names(coef(fit)))
  conditional <- get_conditional(fit, data[1, ])
  expect_equal(dpredictive(data[1, ], fit), dpredictive(data$y[1], conditional))
  expect_equal(unname(residuals(fit)[1]), qnorm(ppredictive(data$y[1], conditional)))
  expect_equal(predict(fit, data[1, ], "link")$estimate, mean(conditional), tolerance = 1e-4)
  expect_equal(
    sd(residuals(fit, transform(data, y = simulate(fit, seed = 1)[[1]]))), 1, tolerance = 0.15
  )
  scores <- loo::loo(fit)
  expect_equal(scores$estimates["p_loo", "Estimate"], 5, tolerance = 0.25)
  expect_lt(abs(loo::loo_compare(scores, loo::loo(fit_formula(y ~ x + g, data)))[2, 1]), 8)
  expect_output(print(summary(fit)), "sd:x")
})

test_that("the plots show the mean and the coefficients", {
  withr::local_pdf(NULL)
  fit <- fit_formula(carb ~ hp + wt, mtcars, jeffreys_prior(poisson()))
  curve <- plot(fit)
  expected <- predict(fit, data.frame(hp = curve$x, wt = sort(mtcars$wt)[16]), "response")
  expect_equal(curve$upper, expected$upper)
  expect_equal(plot(fit, "coefficients")$lower, unname(confint(fit)[-1, 1]))
  expect_equal(
    ggplot2::layer_data(ggplot2::autoplot(fit, "coefficients"), 4)$x,
    unname(coef(fit, "median")[-1])
  )
})

test_that("find_posterior_mode() takes a fit of one variable", {
  fit <- bayes_density(precip, jeffreys_prior("norm"), rounding = 0)
  expect_equal(
    find_posterior_mode(fit), c(mean = mean(precip), sd = sd(precip) * sqrt(69 / 72)),
    tolerance = 1e-6
  )
  expect_error(find_posterior_mode(bayes_density(precip, polya_tree())), "prior on parameters")
})

test_that("an invalid regression gives an error that names the cause", {
  normal <- jeffreys_prior(gaussian())
  expect_error(bayes_density(mpg ~ wt + I(2 * wt), mtcars, normal), "`I\\(2 \\* wt\\)` is aliased")
  expect_error(bayes_density(mpg ~ ., mtcars[1:6, ], normal), "11 coefficients, but only 6 rows")
  expect_error(bayes_density(y ~ g, data.frame(y = 1:800, g = gl(400, 2)), normal), "limit is 300")
  expect_error(bayes_density(gear ~ wt, mtcars, logistic), "outside the binomial's range")
  expect_error(bayes_density(-gear ~ wt, mtcars, jeffreys_prior(poisson())), "values outside")
  expect_error(bayes_density(2 * speed ~ speed, cars, normal), "improper")
  flat <- parameter_prior(binomial(), function(coefficients) 0)
  expect_error(bayes_density(y ~ x, separated, flat), "improper")
  expect_error(
    bayes_density(survival::Surv(mpg, am) ~ am, mtcars, jeffreys_prior("weibull")),
    "diverges in .*`am`"
  )
  expect_error(
    bayes_density(carb ~ wt + hp, mtcars, nuisance_prior(poisson(), "wt")), "does not factorise"
  )
  expect_error(jeffreys_prior(quasipoisson()), "has no likelihood")
  expect_error(jeffreys_prior("norm", list(shape = ~x)), "no parameter \"shape\"")
  expect_error(bayes_density(precip, jeffreys_prior("norm", list(sd = ~x))), "is for a regression")
})
