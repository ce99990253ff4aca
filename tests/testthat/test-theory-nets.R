test_that("the Kullback-Leibler view has its closed form for unit normals", {
  step <- sqrt(-8 * log1p(-0.1^2 / 2))
  view <- kl_view(epsilon_net(parameter_space("norm", mean = c(0, 10.3 * step), sd = 1), 0.1))
  expect_equal(view$separation, step^2 / 2, tolerance = 1e-6)
  expect_equal(view$radius, step^2 / 8, tolerance = 1e-3)
  expect_equal(view$bound, step^2 / 4)
  normals <- lapply(c(0, 0.1, 1), \(mean) family_member("norm", mean = mean, sd = 1))
  expect_equal(kl_view(epsilon_net(finite_space(normals), 0.2))$radius, 0.005)
})

test_that("nets and epsilon probabilities are plotted", {
  withr::local_pdf(NULL)
  space <- parameter_space("gamma", shape = c(1, 3), rate = 1:2)
  net <- epsilon_net(space, 0.1)
  expect_identical(plot(net), net)
  expect_silent(plot(epsilon_net(parameter_space("pois", lambda = c(0, 4)), 0.1)))
  probabilities <- epsilon_probability(
    space, parameter_space("gamma", shape = 1:2, rate = 1:2), c(0.1, 0.03)
  )
  estimate <- probabilities$estimate
  expect_true(all(plot(probabilities)$lower < estimate & estimate < probabilities$upper))
})

test_that("the improper uniform measure is Jeffreys'", {
  rates <- lapply(c(2, 20, 100), \(upper) parameter_space("exp", rate = c(1 / upper, upper)))
  measure <- uniform_measure(rates, parameter_space("exp", rate = c(1, 16)), 0.001)$measure
  expect_equal(measure, c(0.5, 2, 2), tolerance = 0.005)
  expect_error(uniform_measure(rev(rates), rates[[1]], 0.1), "must lie within")
})
