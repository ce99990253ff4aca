for (package in saved_fit_packages) skip_if_not_installed(package)

# Numbers match to a relative 1e-6, and estimates within five standard errors besides.
is_matching_result <- function(actual, expected) {
  if (!is.list(expected) && !is.numeric(expected)) {
    return(identical(actual, expected))
  }
  if (!is.list(expected)) {
    actual <- list(value = actual, se = 0)
    expected <- list(value = expected, se = 0)
  }
  is.list(actual) && is.numeric(actual$value) && length(actual$value) == length(expected$value) &&
    is_within_tolerance(actual$value, expected$value, 5 * sqrt(actual$se^2 + expected$se^2))
}

is_within_tolerance <- function(actual, expected, sampling_error) {
  is_close <- abs(actual - expected) <= 1e-6 * abs(expected) + 1e-12 + sampling_error
  is_same <- (is.na(actual) & is.na(expected)) | actual == expected
  isTRUE(all(ifelse(is.finite(expected), is_close, is_same)))
}

# The saved results that hold an estimate outside its band, which now extends to it.
clamped_result_patterns <- c(
  adaptive_tree_clusters = "^predict_hazard_pointwise$",
  histogram = "^(predict_hazard_pointwise|plot)$",
  jeffreys_bounded = "^predict_hazard_pointwise$",
  fractional_weights_tied = "^predict_density_pointwise$",
  sieve_finite_counts = "^predict_(density|cdf|survival|hazard)_simultaneous$",
  sieve_parameter = paste0(
    "^(predict_(density|cdf|survival|hazard)_(pointwise|simultaneous)|predict_default|coef|",
    "autoplot_(density|cdf)|plot)$"
  )
)

# Formats 1 to 3 also saved the mean of the drawn quantiles. It enters the third and fourth numbers
# of compress_numbers(), and the others describe the band.
drop_redefined_estimates <- function(results, name, format) {
  if (format > 3) {
    return(results)
  }
  is_quantile <- startsWith(names(results), "predict_quantile") & lengths(results) == 6
  results[is_quantile] <- lapply(results[is_quantile], `[`, -(3:4))
  if (!name %in% names(clamped_result_patterns)) {
    return(results)
  }
  results[!grepl(clamped_result_patterns[[name]], names(results))]
}

fixture_paths <- Sys.glob(test_path("fixtures", "saved-fits-format-*.rds"))

test_that("every format up to the current one has saved fits", {
  current_format <- bayes_density(0.5, polya_tree(1, 1), support = 0:1)$format
  expect_setequal(basename(fixture_paths), sprintf("saved-fits-format-%d.rds", 1:current_format))
})

# These fits have other loo() scores than their release gave. Sieves are summed exactly, the fitted
# likelihood of heaps and copies is removed, and tied values are scored by the cells of the data.
rescored_fits <- c(
  "sieve_parameter", "sieve_cached_table", "sieve_finite", "sieve_finite_counts", "sieve_smooth",
  "hierarchy_parameter", "hierarchy_finite", "hierarchy_smooth", "heaped_mixture",
  "heaped_histogram", "heaped_irregularly", "copied_rows", "atoms_detected", "atoms_given",
  "atoms_truncated", "atom_in_interval", "missing_values"
)

# A refit of these differs from the one that formats 1 to 3 saved. Their learned centre, transform
# or tails have another prior, or the search for modes moves the random stream of their atoms.
refitted_fits <- c(
  "mixture_heavy_tails", "adaptive_tree", "adaptive_tree_clusters", "dyadic_tree_learned",
  "binned_tree", "fractional_weights_tied", "atoms_truncated"
)

for (path in fixture_paths) {
  saved_fits <- readRDS(path)
  for (name in names(saved_fits)) {
    test_that(sprintf("a saved fit gives its saved results: %s in %s", name, basename(path)), {
      expected <- saved_fits[[name]]$results
      if (saved_fits[[name]]$fit$format <= 3) {
        if (name %in% rescored_fits) expected$loo <- NULL
        if (name %in% refitted_fits) expected[c("update", "draw_prior")] <- NULL
      }
      # Up to format 4, a centre of several normals covered their gaps with a wider one.
      if (name == "adaptive_tree_clusters" && saved_fits[[name]]$fit$format == 4) {
        expected[c("update", "draw_prior")] <- NULL
      }
      actual <- compute_fit_results(saved_fits[[name]]$fit)[names(expected)]
      expected <- drop_redefined_estimates(expected, name, saved_fits[[name]]$fit$format)
      actual <- drop_redefined_estimates(actual, name, saved_fits[[name]]$fit$format)
      differs <- !mapply(is_matching_result, actual, expected)
      expect_identical(actual[differs], expected[differs])
    })
  }
}

test_that("migrate_fit() converts once, and keeps the weights of format 1 as frequencies", {
  saved <- readRDS(fixture_paths[1])$fractional_weights_tree$fit
  fit <- migrate_fit(saved)
  expect_identical(fit$format, fit_format)
  expect_identical(migrate_fit(fit), fit)
  expect_equal(nobs(update(saved)), sum(saved$arguments$weights))
  fit$format <- fit_format + 1L
  expect_error(migrate_fit(fit), "later version")
})

test_that("the input of format 1 keeps the meaning that it had", {
  for (package in c("survival", "units")) skip_if_not_installed(package)
  arguments <- readRDS(fixture_paths[1])$mixture$fit$arguments
  restore_frame <- function(...) {
    build_frame_from_arguments(migrate_arguments(modifyList(arguments, list(...))), NULL)
  }
  frame <- restore_frame(
    x = units::as_units(c(3, 250), "cm"), truncation = units::as_units(c(1, Inf), "m")
  )
  expect_identical(frame$truncation_limits, c(1, Inf))
  frame <- restore_frame(x = survival::Surv(c(1, NA, 4), c(2, 3, NA), rep(3, 3), "interval"))
  expect_identical(frame[c("lower", "upper")], list(lower = c(1, -Inf, 4), upper = c(2, 3, Inf)))
})

test_that("the fits of earlier fixtures give their saved predictions", {
  for (saved in readRDS(test_path("fixtures", "priors-format-1.rds"))) {
    expect_equal(predict(saved$fit, saved$answers$x, "cdf"), saved$answers, tolerance = 1e-6)
    expect_output(print(summary(saved$fit)), "Posterior medians")
    expect_s3_class(withr::with_seed(1, update(saved$fit, draws = 1000)), "bayesieve_fit")
  }
})
