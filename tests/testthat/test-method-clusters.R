test_that("separate modes are clusters, numbered from the largest", {
  data <- rbind(sample_cluster_table(200), NA)
  fit <- fit_table_quickly(data, na.rm = TRUE)
  clusters <- find_clusters(fit)
  expect_identical(clusters$cluster, 1L + (data$a - data$b > 4.5))
  new_rows <- data.frame(a = c(6, 3.05, NA), b = c(-3, NA, 2), g = NA)
  assigned <- find_clusters(fit, new_rows)
  expect_identical(assigned$cluster[-2], 2:1)
  expect_identical(assigned$probability > 0.95, c(TRUE, FALSE, TRUE))
  partitions <- withr::with_seed(1, sample_partitions(fit, 30))
  expect_identical(dim(partitions), c(30L, 201L))
  expect_gt(
    mean(t(partitions[, 1:200] == 1) == (clusters$cluster == clusters$cluster[1])[1:200]), 0.98
  )
  expect_error(sample_partitions(fit, 5000), "the fit has 400")
})

test_that("a curved or skewed cluster is one cluster", {
  tables <- withr::with_seed(1, list(
    curved = transform(data.frame(a = rnorm(600)), b = a^2 / 2 + rnorm(600, 0, 0.3)),
    skewed = matrix(rgamma(1800, 2) - 2, 600)
  ))
  for (table in tables) {
    fit <- fit_table_quickly(table)
    expect_gt(median(fit$posterior$parameters[, "components"]), 2)
    expect_identical(unique(find_clusters(fit)$cluster), 1L)
  }
})

test_that("one variable has clusters under any prior", {
  x <- withr::with_seed(1, c(rlnorm(200, 0, 0.5), rnorm(100, 12), NA))
  for (prior in list(dirichlet_mixture(), polya_tree())) {
    fit <- fit_table_quickly(x, prior, na.rm = TRUE)
    expect_identical(find_clusters(fit)$cluster, rep(c(1L, 2L, NA), c(200, 100, 1)))
    expect_lt(find_clusters(fit, interval_data(0, Inf))$probability, 0.75)
  }
  expect_identical(unique(find_clusters(fit_table_quickly(x[1:200]))$cluster), 1L)
  outlying <- fit_table_quickly(c(x[1:300], 1e9))
  expect_identical(find_clusters(outlying)$cluster[1:300], rep(1:2, c(200, 100)))
  hours <- withr::with_seed(1, rnorm(100, 0, 2)) %% 24
  expect_identical(unique(find_clusters(fit_table_quickly(hours, period = 24))$cluster), 1L)
})
