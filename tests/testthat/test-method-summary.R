test_that("print() states the data, the prior and the power", {
  prior <- dirichlet_mixture(concentration = 2)
  withr::local_seed(1)
  fit <- bayes_density(c(precip, NA), prior, 1, c(0, Inf), na.rm = TRUE)
  text <- paste(capture.output(print(fit)), collapse = "\n")
  expect_match(text, "for c(precip, NA)", fixed = TRUE)
  expect_match(text, "70 observations, after dropping 1 missing")
  expect_match(text, "Support: +0 to Inf")
  expect_match(text, "concentration = 2")
  expect_match(text, "Power: +1 ")
  expect_output(print(dirichlet_mixture("location")), "Dirichlet location mixture")
})

test_that("summary() has intervals that contain the sample's quartiles", {
  summary <- summary(get_scenario_fits()$plain)
  quartiles <- summary$features[grep("quartile", summary$features$term), ]
  sample <- quantile(faithful$waiting, c(0.25, 0.75))
  expect_true(all(quartiles$lower < sample & sample < quartiles$upper))
  expect_output(print(summary), "Power: +0.5.*95% intervals.*components")
})
