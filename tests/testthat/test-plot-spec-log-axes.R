log_axis_values <- withr::with_seed(1, rexp(600))
log_axis_fits <- list(
  rug = fit_with_seed(log_axis_values[1:50], jeffreys_prior("exp")),
  histogram = fit_with_seed(c(rep(0, 60), log_axis_values), jeffreys_prior("exp")),
  counts = fit_with_seed(discoveries, jeffreys_prior("pois"))
)

test_that("plot() fits logarithmic axes to the curve", {
  withr::local_pdf(NULL)
  for (fit in log_axis_fits) {
    for (type in c("density", "survival", "quantile")) {
      expect_silent(plot(fit, type, log = "xy"))
      expect_true(all(abs(par("usr")) < 7))
    }
  }
  expect_error(plot(fit, xlim = c(-2, 0), log = "x"), "needs positive values")
})

test_that("autoplot() accepts logarithmic scales and limits", {
  skip_if_not_installed("ggplot2")
  withr::local_pdf(NULL)
  get_panel <- function(plot) ggplot2::ggplot_build(plot)$layout$panel_params[[1]]
  for (fit in log_axis_fits) {
    plot <- ggplot2::autoplot(fit)
    expect_silent(print(plot + ggplot2::scale_y_log10()))
    expect_true(all(abs(get_panel(plot + ggplot2::scale_y_log10())$y.range) < 7))
    # ggplot2 warns of the rows that limits remove.
    limited <- suppressWarnings(get_panel(plot + ggplot2::xlim(1, 2) + ggplot2::ylim(0, 3)))
    expect_equal(c(limited$x.range, limited$y.range), c(0.95, 2.05, -0.15, 3.15))
    expect_silent(plot + ggplot2::coord_cartesian(1:2))
  }
})
