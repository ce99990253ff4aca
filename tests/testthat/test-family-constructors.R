test_that("families, spaces and points are checked", {
  expect_error(fisher_information("normal", 1), "must be a built-in family's name")
  expect_error(density_family("nothing"), "There is no family")
  expect_error(density_family("norm", fixed = list(sigma = 1)), "no parameter \"sigma\"")
  expect_error(density_family("norm", fixed = list(sd = -1)), "`sd` must be a number between")
  expect_error(density_family(dnorm, list(mu = real_line)), "has no argument \"mu\"")
  expect_error(
    density_family(dnorm, setNames(rep(list(real_line), 11), letters[1:11])), "one to ten"
  )
  expect_error(fisher_information("norm", c(mean = 1)), "must be numbers that are named")
  expect_error(fisher_information("norm", c(mean = 1, sd = 0)), "strictly within")
  expect_error(parameter_space("norm", sd = c(-1, 1)), "`sd` must be within 0 to Inf")
  expect_error(parameter_space("norm", c(0, 1)), "must be named")
})
