days <- withr::with_seed(1, round(rgamma(200, 3, 0.05)))

test_that("dates, times and time differences give the fit of their numbers, in their own class", {
  withr::local_pdf(NULL)
  converters <- list(
    function(x) as.Date(x, origin = "1970-01-01"),
    function(x) as.POSIXct(x, origin = "1970-01-01", tz = "Asia/Tokyo"),
    function(x) as.difftime(x, units = "mins")
  )
  numeric_fit <- fit_with_seed(days, support = c(0, Inf))
  for (convert in converters) {
    fit <- fit_with_seed(data.frame(when = convert(days)), support = convert(c(0, Inf)))
    expected <- predict(numeric_fit, c(30, 60))
    expected$x <- convert(expected$x)
    expect_equal(predict(fit, convert(c(30, 60))), expected)
    upper <- predict(numeric_fit, 0.3, "quantile")$upper
    expect_equal(predict(fit, 0.3, "quantile")$upper, convert(upper))
    expect_equal(qpredictive(0.3, fit), convert(qpredictive(0.3, numeric_fit)))
    expect_equal(functional_draws(fit, "mean"), convert(functional_draws(numeric_fit, "mean")))
    expect_s3_class(functional_draws(fit, "sd"), "difftime")
    expect_s3_class(simulate(fit)$sim_1, class(convert(1))[1])
    expect_s3_class(plot(fit)$x, class(convert(1))[1])
    expect_output(print(summary(fit)), "grid of 1 (days|secs|mins)")
  }
})

test_that("other units are converted, and other classes are errors", {
  minutes <- as.difftime(days, units = "mins")
  fit <- fit_with_seed(minutes, rounding = as.difftime(120, units = "secs"))
  expect_equal(fit$preprocessing$rounding$width, 2)
  expect_equal(ppredictive(as.difftime(1, units = "hours"), fit), ppredictive(60, fit))
  dates <- as.Date("2020-01-01") + days
  expect_error(predict(fit_with_seed(dates), Sys.time()), "`newdata` must be Date")
  expect_error(predict(fit_with_seed(days), dates), "`newdata` must be numeric")
})

test_that("intervals of dates keep their class", {
  dates <- as.Date("2020-01-01") + days
  fit <- fit_with_seed(interval_data(dates, replace(dates + 7, 1:20, NA)))
  expect_s3_class(qpredictive(0.5, fit), "Date")
  expect_output(print(summary(fit)), "median +2020-0[23]-")
})
