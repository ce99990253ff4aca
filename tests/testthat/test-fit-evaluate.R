test_that("C++ gives the same results when R collects garbage at every allocation", {
  skip_if_not(should_run_long_tests(), "a long test")
  run_with_gctorture <- function(code) {
    withr::defer(gctorture(FALSE))
    gctorture(TRUE)
    code
  }
  for (fit in get_scenario_fits()[c("plain", "tree", "dyadic", "series")]) {
    posterior <- fit$posterior
    expected <- evaluate_draws(posterior, 0.5, "cdf")
    expect_identical(run_with_gctorture(evaluate_draws(posterior, 0.5, "cdf")), expected)
  }
  compute_information <- function() {
    log_density <- function(x, location) -(x - location)^2 * pi
    cpp_integrate_information(log_density, cbind(0), cbind(c(-9, 9)), cbind(-9, 9), FALSE, 1)
  }
  expect_identical(run_with_gctorture(compute_information()), compute_information())
})
