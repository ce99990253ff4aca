# Each kind of chain, a run of several rounds, groups, refits, and a function that reads a global.
run_parallel_cases <- function() {
  uniform <- density_family(
    \(x, b) dunif(x, 0, b), list(b = c(0, Inf)), \(b) c(0, b),
    information = \(b) 1 / b^2
  )
  days <- survival::Surv(survival::veteran$time, survival::veteran$status)
  log_density <- eval(str2lang("\\(theta) -sum(theta^2) / bayesieve_test_sd^2"), globalenv())
  short <- sampler_control(draws = 40)
  fits <- suppressWarnings(list(
    fit_with_seed(faithful$eruptions, control = sampler_control(thin = 1, warmup = 2)),
    fit_with_seed(days, polya_tree(), control = short),
    fit_with_seed(precip, logistic_gaussian(), control = short),
    fit_with_seed(dist ~ speed, cars, control = short),
    fit_with_seed(faithful, control = short),
    fit_with_seed(am ~ wt, mtcars, parameter_prior(binomial(), log_density), control = short),
    fit_with_seed(weight ~ group, PlantGrowth, random_histogram())
  ))
  list(
    lapply(fits, \(fit) rapply(fit$posterior, identity, c("numeric", "matrix"), how = "unlist")),
    suppressWarnings(loo::loo(fit_with_seed(precip[1:12], jeffreys_prior(uniform))))$pointwise,
    withr::with_seed(2, {
      bayes_density(precip)
      runif(1)
    })
  )
}

test_that("a plan gives the sequential results", {
  skip_on_cran()
  skip_if_not_installed("survival")
  skip_if_not_installed("loo")
  rlang::local_bindings(bayesieve_test_sd = 3, .env = globalenv())
  expected <- run_parallel_cases()
  withr::defer(future::plan("sequential"))
  future::plan("multisession", workers = 2)
  expect_identical(run_parallel_cases(), expected)
  expect_s3_class(future::plan(), "multisession")
  expect_identical(map_tasks(c(5, 5), cpp_set_thread_limit), list(1L, 1L))
  data <- data.frame(y = c(precip, 1, 1), group = rep(c("a", "b"), c(70, 2)))
  expect_error(bayes_density(y ~ group, data, polya_tree()), "group = b\" cannot be fitted")
  cluster <- parallel::makePSOCKcluster(1)
  withr::defer(parallel::stopCluster(cluster), priority = "last")
  future::plan("cluster", workers = cluster)
  expect_identical(run_parallel_cases(), expected)
})

test_that("a worker that lacks a chain's state repeats the earlier rounds", {
  model <- fit_with_seed(precip)$posterior$model
  chains <- specify_chains(create_mixture_chains, model, control = sampler_control(1))
  rounds <- list(c(10, 5, 1), c(0, 5, 2))
  advance_remote_chain(chains$seeds, chains, "first", rounds[1])
  continued <- advance_remote_chain(chains$seeds, chains, "first", rounds)
  expect_identical(advance_remote_chain(chains$seeds, chains, "second", rounds), continued)
})
