test_that("a histogram's bars hold whole rounding steps, and all the data", {
  fit <- get_scenario_fits()$plain
  bars <- build_data_spec(fit, "density", "histogram", c(40, 100))$histogram
  expect_equal(bars$lower %% 1, rep(0.5, nrow(bars)))
  expect_equal(sum(bars$height * (bars$upper - bars$lower)), 1)
})

test_that("of two atoms whose labels would overlap, the more probable is labelled", {
  atoms <- list(value = c(0, 0.02, 0.04, 0.9), probability = rbind(c(0.01, 0.02, 0.3, 0.01)))
  labels <- build_atom_spec(atoms, 0.95, 1, 1)$label
  expect_equal(nzchar(labels), c(FALSE, TRUE, TRUE, TRUE))
})
