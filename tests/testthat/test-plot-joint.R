data <- transform(sample_cluster_table(200), c = sin(1:200) + a / 3)
fit <- fit_table_quickly(data)

test_that("a contour holds its share of the probability", {
  pair <- get_marginal(fit, c("a", "b"))
  spec <- build_joint_spec(pair, "clusters", NULL, 0.5, 0.95)
  height <- median(dpredictive(withr::with_seed(2, rpredictive(4000, pair)), pair))
  on_contour <- dpredictive(data.frame(a = spec$contours$x, b = spec$contours$y), pair)
  expect_equal(range(on_contour), c(height, height), tolerance = 0.08)
  expect_identical(spec$groups, c("1", "2"))
})

test_that("a plot leaves the graphical parameters and the random stream alone", {
  withr::local_pdf(NULL)
  withr::local_seed(1)
  expected <- list(par("mfrow", "mar", "oma"), .Random.seed)
  plot(fit, "clusters")
  plot(fit, variables = 1:2, main = "Two columns")
  plot(get_conditional(fit, data.frame(c = 0)))
  expect_identical(list(par("mfrow", "mar", "oma"), .Random.seed), expected)
  expect_error(plot(fit, variables = c("a", "g")), "shows numeric columns")
})

test_that("autoplot() has a panel of points for each pair", {
  skip_if_not_installed("ggplot2")
  count_points <- function(...) tabulate(ggplot2::layer_data(ggplot2::autoplot(fit, ...))$PANEL)
  expect_identical(count_points(), c(0L, 0L, 0L, 200L, 0L, 0L, 200L, 200L))
  expect_identical(count_points("clusters", c("a", "c")), 200L)
})
