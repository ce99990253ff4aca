mutations <- list(
  remove = \(x) NULL, shorten = \(x) x[-1], text = \(x) "text", empty = \(x) x[0],
  missing = \(x) x * NA, negate = \(x) -x, overflow = \(x) x * 1e300
)

# The recursive index of each field of `x` that is not itself a list of fields. Of an unnamed list,
# which has an element for each draw, only the first two count.
list_leaf_indices <- function(x) {
  if (!is.list(x) || length(x) == 0 || is.data.frame(x)) {
    return(list(integer()))
  }
  fields <- if (is.null(names(x))) head(seq_along(x), 2) else seq_along(x)
  unlist(
    lapply(fields, \(field) lapply(list_leaf_indices(x[[field]]), \(index) c(field, index))),
    recursive = FALSE
  )
}

format_leaf_index <- function(x, index) {
  if (length(index) > 0) {
    field <- if (is.null(names(x))) sprintf("[[%d]]", index[1]) else paste0("$", names(x)[index[1]])
    paste0(field, format_leaf_index(x[[index[1]]], index[-1]))
  }
}

mutate_leaf <- function(x, index, mutation) {
  if (length(index) == 0) {
    return(tryCatch(mutation(x), error = \(error) NULL))
  }
  x[index[1]] <- list(mutate_leaf(x[[index[1]]], index[-1], mutation))
  x
}

# Returns NULL if `predict()` gives valid values or a `bayesieve_error`, and otherwise the failure.
find_prediction_failure <- function(fit, type, support) {
  prediction <- tryCatch(suppressWarnings(predict(fit, 0.4, type)), error = identity)
  if (inherits(prediction, "bayesieve_error")) {
    return(NULL)
  }
  if (inherits(prediction, "error")) {
    return(sprintf("<%s> %s", class(prediction)[1], conditionMessage(prediction)))
  }
  limits <- list(density = c(0, Inf), cdf = 0:1, quantile = support)[[type]]
  values <- unlist(prediction[c("estimate", "lower", "upper")])
  is_valid <- length(values) == 3 && values[2] <= values[3] &&
    all(is.finite(values) & values >= limits[1] & values <= limits[2])
  if (!isTRUE(is_valid)) paste("invalid values", toString(values))
}

# Applies each mutation to each field of the posterior. Short runs rotate through the types.
find_corruption_failures <- function(fit) {
  cases <- expand.grid(
    mutation = names(mutations), index = list_leaf_indices(fit$posterior), stringsAsFactors = FALSE
  )
  types <- c("density", "cdf", "quantile")
  unlist(Map(function(mutation, index, case_index) {
    corrupt_fit <- mutate_leaf(fit, c(match("posterior", names(fit)), index), mutations[[mutation]])
    lapply(if (should_run_long_tests()) types else types[1 + case_index %% 3], function(type) {
      sprintf(
        "%s posterior%s, type %s: %s", mutation, format_leaf_index(fit$posterior, index), type,
        find_prediction_failure(corrupt_fit, type, get_support(fit$domain))
      )
    })
  }, cases$mutation, cases$index, seq_len(nrow(cases))), use.names = FALSE)
}

test_that("a corrupt fit gives a bayesieve_error or valid values", {
  saved_fits <- readRDS(test_path("fixtures", "priors-format-1.rds"))
  failures <- lapply(saved_fits, \(saved) find_corruption_failures(migrate_fit(saved$fit)))
  expect_equal(unlist(failures, use.names = FALSE), character())
})

test_that("a fit with no format gives an error", {
  fit <- structure(list(), class = "bayesieve_fit")
  expect_error(predict(fit), "cannot read", class = "bayesieve_error")
})

test_that("a tree whose counts are corrupt gives an error", {
  fit <- bayes_density(ppoints(200), polya_tree(function(k) k^2, 4), support = 0:1)
  weights <- fit$posterior$tree$data$cumulative_weight
  fit$posterior$tree$data$cumulative_weight <- -weights
  expect_error(predict(fit, 0.4, "quantile"), "corrupt")
  fit$posterior$tree$data$cumulative_weight <- weights * NA
  expect_error(density_draws(fit, 0.4), "corrupt")
})
