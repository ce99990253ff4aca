skip_if_not_installed("ggplot2")
aes <- ggplot2::aes

build_layer <- function(data, mapping, ...) {
  ggplot2::layer_data(Reduce(`+`, list(...), ggplot2::ggplot(data, mapping)))
}

test_that("the layer draws the fit of each group, and leaves the random stream alone", {
  withr::local_seed(7)
  seed <- .Random.seed
  plot <- ggplot2::ggplot(iris, aes(Sepal.Length, fill = Species)) + geom_bayes_density()
  rows <- ggplot2::layer_data(plot)
  expect_identical(.Random.seed, seed)
  expect_identical(ggplot2::layer_data(plot), rows)
  reference <- build_layer(iris, aes(Sepal.Length, fill = Species), ggplot2::geom_density())
  expect_equal(rows[c("x", "group", "fill")], reference[c("x", "group", "fill")])
  rows <- rows[rows$group == 2, ]
  expected <- predict(fit_with_seed(iris$Sepal.Length[51:100]), rows$x)
  expect_equal(rows[c("y", "lower", "upper")], expected[2:4], ignore_attr = TRUE)
  withr::local_pdf(NULL)
  expect_silent(print(plot + ggplot2::facet_wrap(~Species) + ggplot2::coord_flip()))
})

test_that("the band follows after_stat(), the orientation and the scales", {
  plain <- build_layer(faithful, aes(waiting), geom_bayes_density())
  flipped <- build_layer(
    faithful, aes(y = waiting, x = ggplot2::after_stat(count)), stat_bayes_density(),
    ggplot2::scale_x_sqrt()
  )
  expect_equal(flipped$y, plain$x)
  expect_equal(
    flipped[c("x", "xlower", "xupper")], sqrt(272 * plain[c("y", "lower", "upper")]),
    ignore_attr = TRUE
  )
  logs <- build_layer(
    data.frame(rivers), aes(rivers), geom_bayes_density(), ggplot2::scale_x_log10()
  )
  expect_equal(sum(logs$y) * diff(logs$x[1:2]), 1, tolerance = 0.02)
  dates <- data.frame(x = as.Date("2020-01-01") + faithful$waiting)
  expect_equal(build_layer(dates, aes(x), geom_bayes_density())$y, plain$y, tolerance = 0.05)
  stacked <- build_layer(
    iris, aes(Sepal.Width, fill = Species), geom_bayes_density(position = "fill")
  )
  expect_equal(max(stacked$ymax), 1)
  expect_null(stacked$lower)
  nonlinear <- aes(waiting, ggplot2::after_stat(log(density)))
  expect_null(build_layer(faithful, nonlinear, geom_bayes_density())$lower)
  layer <- geom_bayes_density(bounds = c(50, 90))
  expect_warning(bounded <- build_layer(faithful, aes(waiting), layer), "outside of `bounds`")
  expect_equal(sum(bounded$y) * diff(bounded$x[1:2]), 1, tolerance = 0.01)
})

test_that("weights and atoms keep their probability", {
  table <- aggregate(list(n = rep(1, 272)), faithful["waiting"], sum)
  expect_equal(
    build_layer(table, aes(waiting, weight = n), geom_bayes_density())$y,
    build_layer(faithful, aes(waiting), geom_bayes_density())$y
  )
  states <- build_layer(
    data.frame(state.x77), aes(Income, weight = Population), geom_bayes_density()
  )
  expect_identical(nrow(states), 512L)
  data <- data.frame(x = withr::with_seed(1, c(double(100), rnorm(100, 10))))
  rows <- build_layer(data, aes(x), geom_bayes_density())
  expect_equal(sum(rows$y[rows$x < 2]) * diff(rows$x[1:2]), 0.5, tolerance = 0.02)
})

test_that("a group that cannot be fitted is dropped with a warning", {
  data <- data.frame(x = c(precip, 5, 7, 7, 7), group = rep(c("a", "b", "c"), c(70, 1, 3)))
  warnings <- capture_warnings(
    rows <- build_layer(data, aes(x, colour = group), geom_bayes_density())
  )
  expect_match(warnings[1], "fewer than two data points")
  expect_match(warnings[2], "Computation failed")
  expect_identical(unique(rows$group), 1L)
  expect_error(geom_bayes_density(settings = list(bw = 1)), "named arguments of bayes_density")
  expect_error(geom_bayes_density(settings = list(prior = "a")), "such as dirichlet_mixture")
})
