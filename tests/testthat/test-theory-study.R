unit_normal <- family_member("norm", mean = 0, sd = 1)
mean_prior <- jeffreys_prior(density_family("norm", fixed = list(sd = 1)))
run_seeded_study <- function(...) withr::with_seed(1, consistency_study(...))

test_that("a study's measures have their closed forms for a normal mean", {
  study <- run_seeded_study(
    unit_normal, mean_prior, n = 20, power = c(0.5, 1), replicates = 3, eps = 0.15
  )
  expect_equal(nrow(study), 6)
  for (i in 1:6) {
    x <- withr::with_seed(study$seed[i], unit_normal$r(20))
    power <- study$power[i]
    sd <- 1 / sqrt(20 * power)
    estimate <- function(points, log = FALSE) dnorm(points, mean(x), sqrt(1 + sd^2), log)
    expect_equal(study$hellinger[i], hellinger_distance(dnorm, estimate), tolerance = 1e-5)
    radius <- sqrt(-8 * log1p(-0.15^2 / 2))
    expect_lt(
      abs(study$mass[i] - 1 + diff(pnorm(c(-radius, radius), mean(x), sd))), 4 * 0.5 / sqrt(1000)
    )
    if (power == 1) {
      expect_equal(study$asymptotic_bound[i], exp(5 * mean(x)^2 - 10 * 0.15^2), tolerance = 1e-3)
    } else {
      expect_equal(study$h_alpha[i], study$hellinger[i] / sqrt(2), tolerance = 1e-4)
    }
  }
})

test_that("the summary recovers the parametric rate, and labels asymptotic quantities", {
  study <- run_seeded_study(unit_normal, mean_prior, n = c(30, 3000), power = 0.5, replicates = 30)
  summary <- summary(study)
  expect_equal(summary$rates$error_rate, -0.5, tolerance = 0.2)
  expect_equal(summary$rates$asymptotic_rate, 0.25^2 / 2)
  # No density of the family exceeds the true one at its median,
  # so the band always misses that decile.
  expect_equal(mean(study$coverage), 8 / 9, tolerance = 0.02)
  expect_output(print(summary), "asymptotic")
  withr::local_pdf(NULL)
  for (measure in c("hellinger", "mass", "coverage", "h_alpha")) {
    expect_equal(plot(study, measure), summary$means)
  }
})

test_that("a study shows the counterexample, and accepts counts", {
  uniform <- list(r = runif, d = dunif, support = 0:1)
  study <- run_seeded_study(
    uniform, comb_prior(), n = 500, power = c(0.5, 1), replicates = 1, eps = 0.5
  )
  expect_equal(study$mass, 0:1)
  counts <- run_seeded_study(
    family_member("pois", lambda = 3), jeffreys_prior("pois"), 1000, replicates = 2
  )
  expect_lt(max(counts$hellinger), 0.05)
})

test_that("parallel workers give the same results, with the user's globals", {
  assign("bayesieve_test_shift", 2, globalenv())
  withr::defer(rm("bayesieve_test_shift", envir = globalenv()))
  truth <- eval(
    quote(list(r = \(n) rnorm(n, bayesieve_test_shift), d = \(x) dnorm(x, bayesieve_test_shift))),
    globalenv()
  )
  run_study <- function() {
    run_seeded_study(truth, dirichlet_mixture(), n = c(20, 50), replicates = 2)
  }
  sequential <- run_study()
  previous_plan <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(previous_plan))
  expect_identical(run_study(), sequential)
  expect_false(anyNA(sequential$hellinger))
})

test_that("a failed replicate keeps its seed and does not affect the others", {
  failing_truth <- list(
    r = function(n) if (runif(1) < 0.4) stop("{sample} failed") else rnorm(n), d = dnorm
  )
  expect_warning(
    study <- run_seeded_study(failing_truth, mean_prior, 10, replicates = 8), "\\{sample\\} failed"
  )
  failed <- vapply(study$seed, \(seed) withr::with_seed(seed, runif(1) < 0.4), TRUE)
  expect_equal(!is.na(study$error), failed)
  expect_equal(is.na(study$hellinger), failed)
})

test_that("a study's arguments are checked", {
  expect_error(consistency_study(dnorm, mean_prior, 10), "`truth` must be")
  expect_error(consistency_study(unit_normal, mean_prior, 0), "`n` must be")
  expect_error(consistency_study(unit_normal, mean_prior, 10, power = 2), "`power` must be")
  expect_error(
    consistency_study(unit_normal, mean_prior, 10, suport = 0:1), "not among the further"
  )
})
