test_that("autoplot() shows the estimate", {
  skip_if_not_installed("ggplot2")
  withr::local_pdf(NULL)
  date_fit <- fit_with_seed(.Date(withr::with_seed(1, c(rep(0, 30), rgamma(60, 3, 0.1)))))
  for (fit in list(get_scenario_fits()$plain, date_fit)) {
    for (type in c("density", "cdf", "quantile")) {
      plot <- ggplot2::autoplot(fit, type, curves = 2)
      expect_silent(print(plot))
      expect_equal(plot$data$estimate, as.double(predict(fit, plot$data$x, type)$estimate))
    }
  }
})
