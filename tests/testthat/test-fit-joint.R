data <- sample_cluster_table(500)
fit <- fit_table_quickly(data)
rows <- data.frame(a = c(0, 1, 6), b = c(0, 0.5, -3), g = c("v", "u", "u"))

test_that("the band holds the true density", {
  band <- predict(fit, rows)
  expect_named(band, c("a", "b", "g", "estimate", "lower", "upper"))
  expect_within_band(band, compute_cluster_density(rows))
  expect_lt(max(band$upper / band$lower), 2)
  expect_equal(band$estimate, colMeans(density_draws(fit, rows)))
  expect_equal(dpredictive(rows[3:1], fit, log = TRUE), log(band$estimate))
  expect_true(all(predict(fit, rows, band = "simultaneous")$upper >= band$upper))
  expect_identical(nrow(predict(fit, rows[0, ])), 0L)
})

test_that("marginals and conditionals are integrals of the joint density", {
  b <- seq(-14, 12, by = 0.1)
  grid <- expand.grid(a = 1, b = b, g = c("u", "v"))
  joint <- density_draws(fit, grid)
  marginal <- 0.1 * rowSums(joint)
  expect_equal(density_draws(get_marginal(fit, "a"), 1)[, 1], marginal, tolerance = 1e-4)
  expect_equal(
    density_draws(fit, data.frame(a = 1, b = NA, g = NA))[, 1], marginal, tolerance = 1e-4
  )
  given_a <- get_conditional(fit, data.frame(a = 1))
  expect_equal(density_draws(given_a, grid), joint / marginal, tolerance = 1e-4)
  part <- joint[, grid$g == "u"]
  given_both <- get_conditional(fit, list(g = "u", a = 1))
  expect_equal(density_draws(given_both, b), part / (0.1 * rowSums(part)), tolerance = 1e-4)
  levels <- predict(get_marginal(given_a, "g"))
  expect_equal(levels$estimate[1], mean(rowSums(part) / rowSums(joint)), tolerance = 1e-4)
  expect_equal(dpredictive(rows, get_marginal(fit, 3:1)), dpredictive(rows, fit))
  expect_error(loo::loo(get_marginal(fit, "a")), "leave-one-out|loo")
})

test_that("a bounded column's density integrates to its marginal", {
  bounded <- fit_table_quickly(transform(data[1:2], b = exp(b / 2)))
  integral <- integrate(\(b) dpredictive(data.frame(a = 0.5, b), bounded), 0, 60)$value
  expect_equal(integral, dpredictive(0.5, get_marginal(bounded, "a")), tolerance = 0.002)
  expect_identical(dpredictive(data.frame(a = c(0, Inf), b = c(-1, 1)), bounded), c(0, 0))
  expect_gt(min(rpredictive(2000, bounded)$b), 0)
})

test_that("sampled rows follow the predictive distribution", {
  sample <- withr::with_seed(1, rpredictive(4000, fit))
  expect_gt(ks.test(sample$b, ppredictive, get_marginal(fit, "b"))$p.value, 0.01)
  expect_equal(
    with(sample[sample$a < 3, ], c(cor(a, b), mean(g == "u"))), c(0.6, 0.2), tolerance = 0.15
  )
  expect_identical(rpredictive(0, fit), data[0, ])
})

test_that("the order and the units of rows and columns do not matter", {
  expected <- dpredictive(rows, fit)
  expect_equal(dpredictive(rows, fit_table_quickly(data[500:1, 3:1])), expected)
  rescale <- function(table) transform(table, a = 1e9 * a, g = as.character(g))
  expect_equal(
    1e9 * dpredictive(rescale(rows), fit_table_quickly(rescale(data))), expected, tolerance = 0.03
  )
  outlying <- rbind(data, data.frame(a = 1e9, b = 1e9, g = "u"))
  expect_equal(dpredictive(rows, fit_table_quickly(outlying)), expected, tolerance = 0.08)
})

test_that("weights and copies set the sample size", {
  coarse <- round(data[1:200, 1:2])
  weights <- rep(1:2, 100)
  expect_equal(
    dpredictive(rows, fit_table_quickly(coarse, weights = weights, rounding = 1)),
    dpredictive(rows, fit_table_quickly(coarse[rep(1:200, weights), ], rounding = 1))
  )
  sampled <- fit_table_quickly(data[1:200, ], weights = weights / 7)
  expect_equal(sampled$total_weight, 180)
  expect_equal(
    dpredictive(rows, fit_table_quickly(data[1:200, ], weights = weights * 0.3)),
    dpredictive(rows, sampled)
  )
  expect_equal(fit_table_quickly(data[rep(1:100, 4), ], draws = 8)$total_weight, 100)
  counts <- as.data.frame(Titanic)
  categorical <- fit_table_quickly(counts[1:4], weights = counts$Freq)
  expect_equal(dpredictive(counts, categorical), prop.table(counts$Freq), tolerance = 0.03)
})

test_that("no component collapses onto ties", {
  coarse <- fit_table_quickly(round(sample_cluster_table(3000)[1:2]))
  at_cells <- dpredictive(data.frame(a = c(0, 0.5), b = c(0, 0.5)), coarse)
  expect_equal(at_cells[2] / at_cells[1], 0.87, tolerance = 0.1)
  expect_lt(max(dpredictive(mtcars, fit_table_quickly(mtcars), log = TRUE)), -5)
})

test_that("imputations keep the observed entries, and follow the conditional distribution", {
  incomplete <- data
  incomplete$b[data$a > 0.5 & seq_len(500) %% 2 == 0] <- NA
  incomplete$g[1:50] <- NA
  imputed <- fit_table_quickly(incomplete)
  expect_output(print(imputed), paste(sum(is.na(incomplete)), "entries"))
  tables <- withr::with_seed(1, impute_missing(imputed))
  expect_length(tables, 5)
  expect_identical(replace(tables[[1]], is.na(incomplete), NA), incomplete)
  stacked <- do.call(rbind, lapply(tables, \(table) table[is.na(incomplete$b), ]))
  errors <- with(stacked, b - ifelse(a > 3, 0.6 * (a - 6) - 3, 0.6 * a))
  expect_equal(c(median(errors) + 1, mad(errors)), c(1, 0.8), tolerance = 0.15)
  expect_identical(impute_missing(fit, 1)[[1]], data)
})

test_that("columns keep their classes and names", {
  table <- data.frame(
    `a {b}` = as.Date("2020-01-01") + round(10 * data$a), estimate = data$b > 0,
    flag = as.integer(data$g == "u"), check.names = FALSE
  )
  mixed <- fit_table_quickly(table)
  expect_identical(lapply(rpredictive(2, mixed), class), lapply(table, class))
  expect_named(
    predict(mixed, table[1, ]), c("a {b}", "estimate.1", "flag", "estimate", "lower", "upper")
  )
  expect_output(print(summary(mixed)), "a \\{b\\} +median +2020-01")
  expect_within_band(subset(summary(mixed)$features, term == "1"), mean(table$flag))
  expect_named(generics::tidy(fit), c("variable", "term", "estimate", "conf.low", "conf.high"))
})

test_that("loo() scores each row near its true log density", {
  scores <- loo::loo(fit)
  expect_equal(scores$pointwise[, "elpd_loo"], log(compute_cluster_density(data)), tolerance = 0.05)
  expect_equal(scores$estimates["p_loo", "Estimate"], 12, tolerance = 0.3)
})

test_that("update() refits a table", {
  updated <- suppressWarnings(update(fit, data[1:50, 1:2], power = 0.5))
  expect_equal(c(updated$power, nobs(updated)), c(0.5, 50))
})

test_that("an invalid table gives an error that names the cause", {
  expect_error(bayes_density(cbind(data, k = 1)), "`k` has only one value")
  expect_error(bayes_density(transform(data, total = a + b)), "`a`, `b`, and `total` have no joint")
  expect_error(bayes_density(matrix(sin(1:50), 5)), "10 numeric columns.*not 5")
  expect_error(bayes_density(cbind(data, id = paste0("r", 1:500))), "`id` has 500 levels")
  expect_error(bayes_density(matrix(0, 100, 61)), "61 columns, and the limit is 60")
  expect_error(bayes_density(rbind(data, NA)), "every entry is missing")
  expect_error(bayes_density(data, support = list(b = 0:1)), "`b` cannot be fitted")
  expect_error(bayes_density(data, support = list(z = 0:1)), "named by the columns")
  expect_error(bayes_density(data, polya_tree()), "cannot take several columns")
  expect_error(bayes_density(data, dirichlet_mixture(bandwidth = 1)), "takes only")
  expect_error(bayes_density(data, period = 1), "cannot be given for several columns")
  expect_error(predict(fit, rows[1:2]), "lacks the column `g`")
  expect_error(predict(fit, transform(rows, g = "w")), "level \"w\"")
  expect_error(get_marginal(fit, "z"), "no column \"z\"")
  expect_error(get_conditional(fit, rows[1, ]), "none remains")
  expect_error(qpredictive(0.5, fit), "fit of a table")
})

test_that("saved joint fits give their saved results", {
  paths <- Sys.glob(test_path("fixtures", "joint-fits-format-*.rds"))
  expect_length(paths, fit_format - 3)
  for (saved in lapply(paths, readRDS)) {
    expect_equal(read_joint_results(saved$fit), saved$results, tolerance = 1e-6)
  }
})

test_that("an atom has its own probability", {
  table <- transform(data[1:2], b = ifelse(a > 3 & seq_len(500) %% 4 > 0, 0, exp(b / 2)))
  inflated <- fit_table_quickly(table)
  share <- dpredictive(data.frame(a = NA, b = 0), inflated)
  expect_equal(share, mean(table$b == 0), tolerance = 0.03)
  integral <- integrate(\(b) dpredictive(data.frame(a = NA, b), inflated), 0, 60)$value
  expect_equal(share + integral, 1, tolerance = 0.003)
  expect_equal(ppredictive(0, get_marginal(inflated, "b")), share)
  expect_equal(ppredictive(0, get_conditional(inflated, list(a = 6))), 0.75, tolerance = 0.05)
  expect_equal(
    mean(withr::with_seed(1, rpredictive(4000, inflated))$b == 0), share, tolerance = 0.08
  )
  expect_gt(nrow(build_joint_spec(inflated, "density", NULL, 0.5, 0.95)$contours), 10)
})

test_that("counts keep their mean, and are sampled as whole numbers", {
  table <- data.frame(a = data$a, count = withr::with_seed(1, rpois(500, 0.3)))
  counted <- fit_table_quickly(table)
  expect_equal(mean(get_marginal(counted, "count")), mean(table$count), tolerance = 0.08)
  sample <- withr::with_seed(1, rpredictive(4000, counted))$count
  expect_identical(sample, pmax(round(sample), 0))
  expect_equal(mean(sample == 0), mean(table$count == 0), tolerance = 0.05)
})

test_that("frequencies, empty levels and sparse columns are read as the rows that they stand for", {
  copied <- fit_table_quickly(data[1:100, ], weights = rep(2:6, 20), draws = 8)
  expect_equal(copied$total_weight, 100)
  partial <- fit_table_quickly(iris[c(1, 5)], weights = rep(c(1, 0), c(100, 50)))
  expect_lt(predict(get_marginal(partial, "Species"))$estimate[3], 0.02)
  sparse <- transform(data, total = a + b, c = c(1:4, rep(NA, 496)))
  expect_error(bayes_density(sparse), "`a`, `b`, and `total` have no joint")
  expect_error(update(get_marginal(fit, "a"), power = 1), "cannot be refitted alone")
})
