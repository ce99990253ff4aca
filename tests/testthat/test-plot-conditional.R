regression <- sample_regression(200)
fit <- fit_formula(y ~ x + g, regression)

plot_silently <- function(...) {
  withr::local_pdf(NULL)
  plot(...)
}

test_that("centile curves are the quantiles of predict(), for each group", {
  curves <- plot_silently(fit, centiles = c(0.1, 0.9))
  expect_equal(levels(curves$group), c("g = a", "g = b"))
  row <- curves[nrow(curves), ]
  expected <- predict(fit, data.frame(x = row$x, g = "b"), "quantile", at = 0.9)
  expect_equal(
    c(row$x, row$estimate, row$lower), c(max(regression$x), expected$estimate, expected$lower)
  )
})

test_that("groups are overlaid with the curves of predict()", {
  newdata <- data.frame(x = c(0.2, 0.8), g = "a")
  for (type in c("density", "survival")) {
    curves <- plot_silently(fit, type, newdata)
    second <- curves[curves$group == "x = 0.8", ]
    expect_equal(second$upper, predict(fit, newdata[2, ], type, at = second$x)$upper)
  }
  expect_error(plot_silently(fit, "density", regression), "from 1 to 24 groups, not 200")
  expect_error(
    plot_silently(fit_formula(y ~ g, regression), "centiles"), "need a numeric covariate"
  )
})

test_that("the Q-Q plot shows the sorted residuals", {
  spec <- build_conditional_spec(fit, "qq", NULL, NULL, NULL, 0.95, "pointwise", NULL)
  expect_equal(range(spec$points$y), range(residuals(fit)))
  expect_gt(mean(spec$curves$lower < spec$points$y & spec$points$y < spec$curves$upper), 0.9)
})

test_that("ggplot2 draws the same curves", {
  skip_if_not_installed("ggplot2")
  for (type in c("centiles", "density", "qq")) {
    layers <- ggplot2::ggplot_build(ggplot2::autoplot(fit, type))$data
    ribbon <- Find(\(layer) !is.null(layer$ymax), layers)
    expect_equal(sort(ribbon$ymax), sort(plot_silently(fit, type)$upper))
  }
})

test_that("a binary response is drawn as its probability", {
  withr::local_pdf(NULL)
  data <- transform(sample_regression(300), y = as.integer(y > 1.5))
  curves <- plot(fit_formula(y ~ x, data))
  expect_true(all(curves$estimate > 0 & curves$estimate < 1))
  expect_gt(cor(curves$x, curves$estimate), 0.9)
})
