read_values <- function(x, ...) build_model_frame(x, ...)$lower

test_that("the missing codes of a labelled vector are missing values", {
  skip_if_not_installed("haven")
  x <- haven::labelled_spss(c(48, 999, 52, 98, 50), na_values = 999, na_range = c(97, 99))
  expect_error(read_values(x), "2 missing values")
  expect_identical(read_values(x, na_rm = TRUE), c(48, 52, 50))
  expect_identical(read_values(data.frame(x), na_rm = TRUE), c(48, 52, 50))
})

test_that("saved objects are read by their packages in a process that has not loaded them", {
  for (package in c("bit64", "callr", "haven")) skip_if_not_installed(package)
  path <- withr::local_tempfile()
  saveRDS(file = path, list(
    values = bit64::as.integer64(c(3, 5, 9)), weights = bit64::as.integer64(c(1, 1, 2)),
    labelled = haven::labelled_spss(c(3, 999, 7), na_values = 999)
  ))
  means <- callr::r(args = list(path), function(path) {
    data <- readRDS(path)
    prior <- bayesieve::jeffreys_prior("pois")
    c(
      coef(bayesieve::bayes_density(data$values, prior, weights = data$weights)),
      coef(bayesieve::bayes_density(data$labelled, prior, na.rm = TRUE))
    )
  })
  expect_equal(unname(means), c(26.5 / 4, 10.5 / 2), tolerance = 1e-4)
})

test_that("a fit to units converts other units, and returns its own", {
  skip_if_not_installed("units")
  withr::local_pdf(NULL)
  add_units <- function(x, unit) units::set_units(x, unit, mode = "standard")
  fit <- fit_with_seed(add_units(precip, "m"), support = add_units(c(0, Inf), "cm"))
  plain_fit <- fit_with_seed(precip, support = c(0, Inf))
  expect_equal(ppredictive(add_units(5000, "cm"), fit), ppredictive(50, plain_fit))
  expect_equal(qpredictive(0.3, fit), add_units(qpredictive(0.3, plain_fit), "m"))
  expect_equal(plot(fit)$estimate, plot(plain_fit)$estimate)
  expect_output(print(summary(fit)), "grid of 0.1 m")
  expect_error(ppredictive(add_units(3, "kg"), fit), "`q` is in kg, which cannot be converted to m")
  expect_error(update(fit, support = add_units(0:1, "s")), "`support` is in s, which cannot be")
})

test_that("time differences and units convert to each other, and neither is a date", {
  skip_if_not_installed("units")
  minutes <- units::as_units(c(90, NA), "min")
  expect_equal(as_numbers(minutes, .difftime(double(), "hours")), c(1.5, NA))
  expect_equal(as_numbers(.difftime(2, "weeks"), get_unit(minutes)), 2 * 7 * 24 * 60)
  mass <- units::as_units(3, "kg")
  expect_error(as_numbers(mass, .difftime(double(), "days")), "`mass` is in kg, .* to days")
  expect_error(as_numbers(minutes, .Date(double())), "`minutes` must be Date")
})

test_that("a Surv respects the missing codes of its times, and refuses integer64", {
  for (package in c("bit64", "haven", "survival")) skip_if_not_installed(package)
  x <- survival::Surv(haven::labelled_spss(c(4, 999, 7, 9), na_values = 999), c(1, 1, 0, 1))
  expect_error(read_values(x), "1 missing value")
  expect_identical(read_values(x[1:3], na_rm = TRUE), c(4, 7))
  exit <- haven::labelled_spss(c(4, 999, 7), na_values = 999)
  expect_identical(read_values(survival::Surv(1:3, exit, c(1, 1, 1)), na_rm = TRUE), c(4, 7))
  x <- survival::Surv(bit64::as.integer64(1:3), c(1, 0, 1))
  expect_error(read_values(x), "<Surv> of <integer64> times")
})

test_that("the error for a logical vector gives the conversion", {
  expect_error(read_values(c(TRUE, FALSE)), "use `as.numeric(x)`", fixed = TRUE)
})

test_that("a rounding width is converted as a difference", {
  skip_if_not_installed("units")
  add_units <- function(x, unit) units::set_units(x, unit, mode = "standard")
  x <- add_units(c(50, 59, 68), "degF")
  expect_equal(build_test_observations(x, rounding = add_units(1, "degC"))$rounding$width, 1.8)
})

test_that("a Surv keeps its meaning in a data frame, and its unit", {
  skip_if_not_installed("survival")
  days <- survival::Surv(as.difftime(c(3, 8, 14, 21), units = "days"), c(1, 0, 1, 1))
  frame <- build_model_frame(data.frame(days))
  expect_identical(frame$upper, c(3, Inf, 14, 21))
  expect_identical(frame$unit, as.difftime(double(), units = "days"))
  fit <- bayes_density(days, jeffreys_prior("exp"), rounding = 0)
  expect_equal(ppredictive(as.difftime(1, units = "weeks"), fit), ppredictive(7, fit))
})

test_that("a Surv has the checks of interval_data(), and its own missing values", {
  skip_if_not_installed("survival")
  expect_error(read_values(survival::Surv(c(1, 2, 3, Inf), c(1, 1, 1, 0))), "1 interval is empty")
  x <- survival::Surv(c(1, 2, 3), c(2, NA, 5), c(3, 3, 3), type = "interval")
  expect_equal(is.na(x), c(FALSE, TRUE, FALSE))
  expect_error(read_values(x), "1 missing value")
  expect_identical(read_values(x, na_rm = TRUE), c(1, 3))
})
