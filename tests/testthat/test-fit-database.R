skip_if_not_installed("dbplyr")
skip_if_not_installed("RSQLite")

# SQLite, and PostgreSQL if BAYESIEVE_POSTGRES_PORT gives the port of a server on loopback.
connect_engine <- function(engine) {
  if (engine == "SQLite") {
    return(DBI::dbConnect(RSQLite::SQLite()))
  }
  port <- Sys.getenv("BAYESIEVE_POSTGRES_PORT")
  testthat::skip_if(port == "", "no PostgreSQL server")
  # The driver needs a system library, so it is not a suggested package.
  driver <- getExportedValue("RPostgreSQL", "PostgreSQL")()
  DBI::dbConnect(driver, host = "127.0.0.1", port = port, user = "postgres")
}

local_lazy_table <- function(data, engine = "SQLite", env = parent.frame()) {
  connection <- connect_engine(engine)
  withr::defer(suppressWarnings(DBI::dbDisconnect(connection)), env)
  # dbplyr warns that RPostgreSQL uses its old interface.
  suppressWarnings(dplyr::copy_to(connection, data, "rows", temporary = FALSE, overwrite = TRUE))
}

# Evaluates `code`, and returns the number of rows of each query's result.
record_result_sizes <- function(code, callback = \(sizes) NULL) {
  sizes <- integer()
  record <- function(table) {
    sizes <<- c(sizes, nrow(table))
    callback(sizes)
  }
  namespace <- asNamespace("bayesieve")
  exit <- rlang::expr((!!record)(table))
  suppressMessages(trace("collect_table", exit = exit, where = namespace, print = FALSE))
  withr::defer(suppressMessages(untrace("collect_table", where = namespace)))
  force(code)
  sizes
}

expect_same_posterior <- function(fit, expected, p = c(0.02, 0.3, 0.5, 0.8, 0.99)) {
  actual <- functional_draws(fit, "quantile", p)
  expected <- functional_draws(expected, "quantile", p)
  sds <- apply(expected, 2, sd) + 1e-12
  testthat::expect_lt(max(abs(colMeans(actual) - colMeans(expected)) / sds), 0.35)
  testthat::expect_lt(max(abs(log((apply(actual, 2, sd) + 1e-12) / sds))), 0.25)
}

large_table <- withr::with_seed(1, data.frame(
  y = c(double(6000), rlnorm(54000, 0:1))[sample(6e4)], group = c("a", "b'c"), w = rexp(6e4)
))

for (engine in c("SQLite", "PostgreSQL")) {
  test_that(paste("tied values give the fit in memory, on", engine), {
    data <- transform(airquality, hot = Temp, value = Day %% 3)
    names(data)[7] <- "it's \"hot\""
    table <- local_lazy_table(data, engine)
    x <- c(10, 70, 90)
    for (code in expression(
      bayes_density(`it's "hot"` ~ 1, data, weights = value, subset = Month > 5),
      bayes_density(~Ozone, data, polya_tree(), na.rm = TRUE, truncation = c(0, 200)),
      bayes_density(I(Temp / Month) ~ 1, data, jeffreys_prior("norm"), subset = Day / 2L > 3),
      bayes_density(~Temp, data, jeffreys_prior("norm"), weights = Wind)
    )) {
      fits <- lapply(list(table, data), \(data) withr::with_seed(1, eval(code)))
      expect_equal(predict(fits[[1]], x), predict(fits[[2]], x), tolerance = 1e-6)
      expect_identical(describe_fit(fits[[1]]), describe_fit(fits[[2]]))
    }
    fits <- lapply(list(table, data), \(data) fit_with_seed(Temp ~ factor(Month), data))
    expect_equal(predict(fits[[1]], at = x), predict(fits[[2]], at = x), tolerance = 0.05)
    expect_equal(dpredictive(data, fits[[1]]), dpredictive(data, fits[[2]]), tolerance = 0.05)
    expect_error(bayes_density(~Temp, table, subset = 1:50), "a condition on the columns")
    expect_error(bayes_density(~Ozone, table), "37 missing values")
    expect_error(bayes_density(~Temp, table, weights = Ozone), "missing, negative or infinite")
    expect_error(bayes_density(~Wind, table, weights = Temp), "look like a sample")
  })

  test_that(paste("binned values agree with the fit in memory, on", engine), {
    table <- local_lazy_table(large_table, engine)
    sizes <- record_result_sizes(fit <- fit_with_seed(~y, table, weights = w))
    expect_lte(length(sizes), 9)
    expect_lt(sum(sizes), 4000)
    expected <- fit_with_seed(~y, large_table, weights = w)
    expect_identical(fit$atoms$value, 0)
    expect_equal(fit$total_weight, expected$total_weight)
    expect_same_posterior(fit, expected)
    groups <- lapply(list(table, large_table), function(data) {
      get_conditional(fit_with_seed(y ~ group, data), data.frame(group = "b'c"))
    })
    expect_same_posterior(groups[[1]], groups[[2]])
  })
}

test_that("sorted rows, far outliers and narrow peaks are resolved", {
  y <- withr::with_seed(2, sort(c(-1e9, rnorm(1.3e5, 1e4), rnorm(2e4, 1e4 + 1, 1e-4))))
  table <- local_lazy_table(data.frame(y))
  fit <- fit_with_seed(table, jeffreys_prior("cauchy"))
  expect_same_posterior(fit, fit_with_seed(y, jeffreys_prior("cauchy")))
  bins <- restore_observations(fit)$heaped_intervals
  is_bin <- bins$lower < bins$upper
  expect_equal(findInterval(bins$upper, y)[is_bin], cumsum(bins$weight)[is_bin])
  expect_lt(max(bins$weight), length(y) / 100)
})

test_that("rows that stand for many values do not look like peaks", {
  edges <- seq(-5, 5, by = 0.01)
  cells <- data.frame(lower = head(edges, -1) + 1e-9, upper = edges[-1])
  cells$size <- withr::with_seed(1, rpois(1000, 1e8 * diff(pnorm(edges)))) + 1
  arguments <- c(
    build_aggregated_rows(cells, NULL, NULL)$arguments,
    list(prior = dirichlet_mixture(), na.rm = FALSE, control = sampler_control())
  )
  fit <- withr::with_seed(1, fit_density("y", arguments, NULL))
  expect_relative_error(dpredictive(-3:3, fit), dnorm(-3:3), 3e-3)
})

test_that("a fit keeps no connection, and what needs the rows names collect()", {
  table <- local_lazy_table(cbind(iris, id = 1:150))
  fit <- do.call(bayes_density, list(Sepal.Width ~ Species, table))
  expect_length(grepRaw("SQLiteConnection", serialize(fit, NULL)), 0)
  single <- bayes_density(~Sepal.Width, table)
  for (code in expression(
    residuals(fit), fitted(fit), simulate(fit), plot(fit, "qq"), weights(single),
    find_clusters(single), sample_partitions(single), loo.bayesieve_fit(single),
    bayes_density(table), bayes_density(Sepal.Width ~ id, table),
    bayes_density(Sepal.Width ~ I(Petal.Length > mean(Petal.Length)), table),
    bayes_density(cbind(Sepal.Width, Petal.Length) ~ 1, table)
  )) {
    expect_error(eval(code), "into memory with `collect()`", fixed = TRUE)
  }
  expect_identical(nobs(update(single, power = 1)), 150)
})

test_that("a connection lost midway gives the driver's error, and leaves no table", {
  path <- withr::local_tempfile()
  connection <- DBI::dbConnect(RSQLite::SQLite(), path)
  table <- dplyr::copy_to(connection, large_table, "rows", temporary = FALSE, analyze = FALSE)
  disconnect <- function(sizes) {
    if (length(sizes) == 4) suppressWarnings(DBI::dbDisconnect(connection))
  }
  expect_error(record_result_sizes(bayes_density(~y, table), disconnect), "closed connection")
  connection <- withr::local_db_connection(DBI::dbConnect(RSQLite::SQLite(), path))
  expect_identical(DBI::dbListTables(connection), "rows")
})

test_that("the pilot query pools the groups of two covariates", {
  data <- expand.grid(value = ppoints(40), group_1 = 1:3, group_2 = 1:4)
  data$value <- data$value + data$group_1
  pilot <- query_pilot(local_lazy_table(data))
  expect_equal(pilot$group_count, 12)
  expect_equal(pilot$quantiles, 1 + 3 * 1:15 / 16, tolerance = 0.01)
})
