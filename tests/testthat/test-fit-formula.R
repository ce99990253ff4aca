regression <- sample_regression(300)
new_rows <- data.frame(x = c(0.2, 0.8), g = c("a", "b"))

predict_medians <- function(fit, newdata = new_rows) {
  predict(fit, newdata, "quantile", at = 0.5)[c("estimate", "lower", "upper")]
}

test_that("the location and the scale follow a covariate and a factor", {
  fit <- fit_formula(y ~ x + g, sample_regression(2000))
  band <- predict(fit, new_rows, "quantile", at = c(0.1, 0.5, 0.9))
  expect_named(band, c("x", "g", "at", "estimate", "lower", "upper"))
  expect_equal(band$at, rep(c(0.1, 0.5, 0.9), 2))
  expected <- qnorm(band$at, 2 * band$x + (band$g == "b"), exp(band$x - 1))
  expect_within_band(band, expected)
  expect_lt(max(band$upper - band$lower), 0.35)
})

test_that("the shape follows a covariate", {
  data <- withr::with_seed(1, transform(
    data.frame(x = runif(1000)),
    y = rnorm(1000, 2 * x * sample(c(-1, 1), 1000, replace = TRUE), 0.3)
  ))
  band <- predict(fit_formula(y ~ x, data), data.frame(x = c(0.05, 0.9)), at = c(-1.8, 0, 1.8))
  expected <- (dnorm(band$at, 2 * band$x, 0.3) + dnorm(band$at, -2 * band$x, 0.3)) / 2
  expect_lt(max(abs(band$estimate - expected)), 0.15)
})

test_that("a formula with no covariate fits one variable", {
  expected <- density_draws(fit_formula(regression$y), 1)
  expect_identical(density_draws(fit_formula(y ~ 1, regression), 1), expected)
  expect_identical(density_draws(fit_formula(~y, regression), 1), expected)
})

test_that("the order of rows, the units of columns and repeated rows do not matter", {
  expected <- predict_medians(fit_formula(y ~ x + g, regression))
  expect_identical(predict_medians(fit_formula(y ~ x + g, regression[300:1, ])), expected)
  rescaled <- fit_formula(y ~ x + g, transform(regression, x = 1e9 + 1e6 * x, y = 1e-9 * y))
  actual <- 1e9 * predict_medians(rescaled, transform(new_rows, x = 1e9 + 1e6 * x))
  expect_equal(actual, expected, tolerance = 0.05)
  weighted <- fit_formula(y ~ x + g, cbind(regression, w = 1:2), weights = w, rounding = 0)
  repeated <- fit_formula(y ~ x + g, regression[rep(1:300, rep(1:2, 150)), ], rounding = 0)
  expect_identical(predict_medians(weighted), predict_medians(repeated))
})

test_that("subset, na.rm and truncation select the rows that lm() does", {
  data <- regression
  data$x[1:3] <- NA
  data$y[4] <- NA
  expect_error(bayes_density(y ~ x, data), "3 rows have a missing covariate, in `x`")
  fit <- fit_formula(
    y ~ x, data, subset = g == "a" | x > 0.5, na.rm = TRUE, truncation = cbind(y - 3, Inf)
  )
  expect_named(residuals(fit), names(residuals(lm(y ~ x, data, g == "a" | x > 0.5))))
  expect_output(print(fit_formula(y ~ x, data, na.rm = TRUE)), "after dropping 4 missing")
  expect_error(bayes_density(y ~ g, regression, weights = 1:2), "`weights` has 2 rows")
})

test_that("terms and awkward names are read as lm() reads them, in predictions too", {
  data <- stats::setNames(regression, c("at", "my {group}", "estimate"))
  data$b <- rep(c(TRUE, FALSE), 150)
  fit <- fit_formula(log(estimate + 5) ~ poly(at, 2) + `my {group}`:b, data)
  band <- predict(fit, data[1:2, ], "quantile", at = 0.5)
  expect_named(band, c("at.1", "my {group}", "b", "at", "estimate", "lower", "upper"))
  expect_equal(band$at.1, data$at[1:2])
  expect_equal(predict(fit, data[2, ], "quantile", at = 0.5)$estimate, band$estimate[2])
  reference <- lm(log(estimate + 5) ~ poly(at, 2) + `my {group}`:b, data)
  expect_within_band(band, fitted(reference)[1:2])
  expect_equal(
    dpredictive(data[2, ], fit),
    dpredictive(log(data$estimate[2] + 5), get_conditional(fit, data[2, ]))
  )
  expect_named(fit_formula(y ~ . - g, regression)$data, "x")
})

test_that("text is a factor, unused levels are dropped, and dates stay dates", {
  expected <- predict_medians(fit_formula(y ~ x + g, regression))
  for (g in list(as.character(regression$g), factor(regression$g, c("a", "unused", "b")))) {
    data <- replace(regression, "g", list(g))
    expect_identical(predict_medians(fit_formula(y ~ x + g, data)), expected)
  }
  dates <- data.frame(start = .Date(1000 * regression$x), end = .Date(1000 * regression$y))
  band <- predict(
    fit_formula(end ~ start, dates), data.frame(start = .Date(500)), "quantile", at = 0.5
  )
  expect_s3_class(band$start, "Date")
  expect_within_band(band, .Date(1500))
})

test_that("one far outlier in a covariate or the response leaves the bulk resolved", {
  for (name in c("x", "y")) {
    data <- regression
    data[1, name] <- 1e6
    band <- predict_medians(suppressWarnings(fit_formula(y ~ x + g, data)))
    expect_lt(max(abs(band$estimate - c(0.4, 2.6))), 0.25)
  }
})

test_that("the band widens beyond the range of a covariate, and for a group of one row", {
  data <- rbind(regression, data.frame(x = 0.5, g = "c", y = 1.5))
  fit <- fit_formula(y ~ x + g, data)
  widths <- with(predict_medians(fit, data.frame(x = c(0.5, 1.5, 3), g = "a")), upper - lower)
  expect_true(all(diff(widths) > 0.2))
  expect_gt(with(predict_medians(fit, data.frame(x = 0.5, g = "c")), upper - lower), 3 * widths[1])
  expect_error(bayes_density(y ~ g, data, polya_tree()), "The group \"g = c\" cannot be fitted")
})

test_that("many small groups are pooled by a learned amount", {
  for (sd in c(0, 2)) {
    effects <- withr::with_seed(1, rnorm(40, 0, sd))
    data <- withr::with_seed(2, data.frame(g = gl(40, 4), y = rnorm(160, rep(effects, each = 4))))
    errors <- predict(fit_formula(y ~ g, data), type = "quantile", at = 0.5)$estimate - effects
    raw_errors <- tapply(data$y, data$g, mean) - effects
    expect_lt(sd(errors) / sd(raw_errors), if (sd == 0) 0.3 else 1.1)
  }
})

test_that("more columns than rows give a proper fit", {
  data <- as.data.frame(withr::with_seed(1, matrix(rnorm(80), 8)))
  fit <- suppressWarnings(fit_formula(V1 ~ ., data))
  expect_true(all(is.finite(dpredictive(data, fit, log = TRUE))))
})

test_that("unusable covariates are errors that name them", {
  data <- transform(regression, one = 1, id = paste0("r", 1:300), z = x^2, total = x + x^2)
  expect_error(bayes_density(y ~ x + one, data), "`one` has only one value")
  expect_error(bayes_density(y ~ id, data), "`id` has a different level in each of the 300 rows")
  expect_error(bayes_density(y ~ x + z + total, data), "`x`, `z`, and `total` are aliased")
  expect_error(bayes_density(y ~ I(x / 0), data), "has 300 infinite values")
  expect_error(bayes_density(y ~ absent, data), "cannot be evaluated in `data`")
  expect_error(bayes_density(y ~ g + offset(x), data), "has an offset")
  expect_error(bayes_density(y ~ x, data, polya_tree()), "`x` is numeric")
  expect_error(bayes_density(y ~ x, data, powr = 1), "unused argument: \"powr\"")
  expect_error(bayes_density(g ~ x, data), "must be numeric, not a <factor>")
})

test_that("a formula beyond the limits is refused", {
  data <- data.frame(y = rnorm(1000), a = gl(500, 2), b = gl(450, 1, 1000))
  expect_error(bayes_density(y ~ a:b, data), "225,000 levels in one term, and the limit is 5000")
  expect_error(bayes_density(y ~ a + b, data), "450 columns, and the limit is 400")
  wide <- as.data.frame(matrix(rnorm(5200), 100))
  expect_error(bayes_density(V1 ~ ., wide), "51 numeric covariates")
})

test_that("new data must have the columns and levels of the fit", {
  fit <- fit_formula(y ~ x + g, regression)
  expect_error(predict(fit, data.frame(x = 1)), "`newdata` lacks the column `g`")
  expect_error(predict(fit, data.frame(x = 1, g = "c")), "`g` in `newdata` has the level \"c\"")
  expect_error(predict(fit, data.frame(x = "1", g = "a")), "`x` must be numeric")
  expect_error(dpredictive(new_rows, fit), "lacks the column `y`")
  expect_error(get_conditional(fit, new_rows), "must have one row")
  expect_error(functional_draws(fit, "mean"), "has covariates")
  expect_equal(is.na(predict_medians(fit, data.frame(x = c(NA, 1), g = "a"))$lower), c(TRUE, FALSE))
  expect_equal(nrow(predict(fit, new_rows[0, ], at = 1)), 0)
})

test_that("a fit is the same on two threads, survives saving, and updates as lm() does", {
  fit <- fit_formula(y ~ x + g, regression)
  control <- sampler_control(threads = 2)
  expect_identical(
    predict_medians(fit_formula(y ~ x + g, regression, control = control)), predict_medians(fit)
  )
  expect_identical(predict_medians(unserialize(serialize(fit, NULL))), predict_medians(fit))
  direct <- bayes_density(y ~ x, regression, control = control)
  expect_named(update(direct, . ~ . + g, power = 1)$data, c("x", "g"))
  fit$posterior$coefficients <- fit$posterior$coefficients[-1, ]
  expect_error(dpredictive(regression, fit), "corrupt")
})

test_that("a survey's design effect sets the width of the band", {
  skip_if_not_installed("survey")
  utils::data("api", package = "survey", envir = environment())
  design <- survey::svydesign(~dnum, weights = ~pw, data = apiclus1, fpc = ~fpc)
  for (design in list(design, survey::as.svrepdesign(design))) {
    means <- functional_draws(fit_formula(~api00, design = design, power = 1), "mean")
    expect_relative_error(sd(means), c(survey::SE(survey::svymean(~api00, design))), 0.3)
  }
  fit <- fit_formula(api00 ~ ell, design = design, subset = stype == "E")
  expect_equal(nobs(fit), sum(apiclus1$stype == "E"))
  expect_lt(fit$total_weight, nobs(fit) / 2)
  expect_error(bayes_density(~api00, apiclus1, design = design), "holds the data")
})

test_that("a term with an operator of low precedence stays a term", {
  expected <- fit_formula(y ~ h + g, transform(regression, h = x > 0.5))
  expect_identical(
    predict_medians(fit_formula(y ~ (x > 0.5) + g, regression)),
    predict_medians(expected, transform(new_rows, h = x > 0.5))
  )
  expect_error(bayes_density(y ~ x + (1 | g), regression), "random effect already")
})

test_that("a product without its main effects is the product of the raw columns", {
  rows <- mtcars[c("Lincoln Continental", "Honda Civic"), ]
  medians <- predict_medians(fit_formula(mpg ~ wt:hp, mtcars), rows)$estimate
  expect_lt(max(abs(medians - rows$mpg)), 3.5)
})

test_that("a term has the same value in one new row as in the data", {
  expected <- predict_medians(fit_formula(y ~ x, regression))$estimate[2]
  centred <- fit_formula(y ~ I(x - mean(x)), regression)
  expect_equal(predict_medians(centred, new_rows[2, ])$estimate, expected, tolerance = 0.02)
  scaled <- fit_formula(scale(y) ~ x, regression)
  expect_equal(residuals(scaled, regression[1:3, ]), residuals(scaled)[1:3])

  binned <- fit_formula(y ~ cut(x, 2), regression)
  expect_within_band(compare_groups(binned, "mean"), 1)
  expect_error(predict(binned, new_rows), "depends on other rows")
  expect_gt(compare_groups(fit_formula(y ~ (x > 0.5) + x, regression), "mean")$lower, 0.5)
})

test_that("variables need not be in a data frame", {
  expected <- unname(residuals(fit_formula(y ~ x, regression)))
  expect_equal(unname(residuals(fit_formula(regression$y ~ regression$x))), expected)
  response <- regression$y
  covariate <- regression$x
  fit <- fit_formula(response ~ covariate)
  expect_named(generics::augment(fit, data.frame(covariate = 0:1)), c("covariate", ".fitted"))
  expect_identical(unname(fitted(fit)), generics::augment(fit)$.fitted)
  expect_equal(formula(fit_formula(y ~ ., regression)), y ~ x + g, ignore_attr = TRUE)
})

test_that("matrix terms work at any scale and on any number of new rows", {
  tiny <- fit_formula(y ~ poly(x, 2, raw = TRUE), transform(regression, x = 1e-12 * x))
  expect_gt(diff(predict_medians(tiny, data.frame(x = c(0.2, 0.8) * 1e-12))$estimate), 0.8)
  surface <- fit_formula(mpg ~ poly(wt, hp, degree = 2), mtcars)
  expect_equal(residuals(surface, mtcars[1, ]), residuals(surface)[1])
  expect_identical(unname(residuals(surface, mtcars[0, ])), double())
  expect_identical(unname(residuals(surface, replace(mtcars[1, ], "wt", NA))), NA_real_)
  expect_error(summary(surface, mtcars[0, ]), "has no rows")
})

test_that("errors name the response and an empty subset", {
  expect_error(bayes_density(Ozone ~ Temp, airquality), "is the response, `Ozone`")
  expect_error(bayes_density(dist ~ speed, cars, subset = speed > 100), "No row is selected")
})
