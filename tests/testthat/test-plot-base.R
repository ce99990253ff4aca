test_that("plots show what predict() gives", {
  withr::local_pdf(NULL)
  for (fit in get_scenario_fits()) {
    for (type in c("density", "cdf", "quantile", "survival", "hazard")) {
      curve <- expect_silent(plot(fit, type, curves = 3, main = "Title"))
      expect_equal(curve, predict(fit, curve$x, type))
    }
    expect_silent(plot(fit, "trace"))
  }
  fit <- get_scenario_fits()$plain
  plot(fit, xlim = c(60, 70), show_data = "rug")
  added <- lines(fit, band = "pointwise", lty = 2)
  expect_equal(range(added$x), par("usr")[1:2])
})
