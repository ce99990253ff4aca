# Runs `code` in the global environment, until the calling test ends.
define_globals <- function(code, env = parent.frame()) {
  existing <- ls(globalenv())
  withr::defer(rm(list = setdiff(ls(globalenv()), existing), envir = globalenv()), env)
  eval(substitute(code), globalenv())
}

test_that("a closure's variable does not replace a global of the same name in a worker", {
  truth <- define_globals({
    test_mean <- 5
    test_offset <- 0
    make_test_density <- function(test_mean) function(x) dnorm(x, test_mean + 5)
    test_helpers <- list(sample = function(n) rnorm(n, test_mean))
    make_test_sampler <- function(offset, ...) function(n) test_helpers$sample(n) + sum(offset, ...)
    list(d = make_test_density(0), r = make_test_sampler(test_offset, test_offset))
  })
  run_study <- function() {
    withr::with_seed(1, consistency_study(truth, jeffreys_prior("norm"), 100, replicates = 2))
  }
  previous_plan <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(previous_plan))
  parallel <- run_study()
  future::plan(future::sequential)
  expect_identical(parallel, run_study())
  expect_lt(max(parallel$hellinger), 0.2)
})

test_that("globals are found through recursion, environments, defaults and shadowed functions", {
  f <- define_globals({
    test_first <- 1
    test_second <- 2
    test_unused <- 3
    test_registry <- list2env(list(get_value = function() test_first))
    test_recurse <- function(n, step = test_second) if (n > 0) test_recurse(n - step)
    local({
      test_recurse <- 0
      function(test_unused) test_recurse(test_registry$get_value() + test_unused)
    })
  })
  expect_setequal(
    names(find_worker_dependencies(list(f))$globals),
    c("test_first", "test_second", "test_registry", "test_recurse")
  )
})

test_that("a study gives each fit one thread, and keeps the other settings", {
  control <- check_study_arguments(list(control = sampler_control(draws = 200)), NULL)$control
  expect_equal(control, sampler_control(draws = 200, threads = 1, progress = FALSE))
  expect_error(check_study_arguments(list(control = 2), NULL), "`control` must be made by")
})
