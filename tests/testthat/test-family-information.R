test_that("Jeffreys' prior has its closed form, built in or written in R", {
  reference <- read.csv(test_path("fixtures", "jeffreys.csv"))
  family_names <- c(normal = "norm", logistic = "logis", negbin = "nbinom")
  for (row in split(reference, seq_len(nrow(reference)))) {
    parameters <- strsplit(row$parameters, ";")[[1]]
    theta <- setNames(unlist(row[3:5])[seq_along(parameters)], parameters)
    parts <- regmatches(row$family, regexec("([a-z]+)(_fixed_([a-z]+)([0-9]+))?", row$family))[[1]]
    name <- if (parts[2] %in% names(family_names)) family_names[[parts[2]]] else parts[2]
    fixed <- if (nzchar(parts[4])) setNames(list(as.double(parts[5])), parts[4]) else list()
    if (row$parameters == "df") fixed <- list(location = 0, scale = 1)
    compute_jeffreys_density <- function(family) sqrt(det(fisher_information(family, theta)))
    expect_relative_error(
      compute_jeffreys_density(density_family(name, parameters, fixed = fixed)), row$sqrt_det_I,
      1e-9
    )
    expect_relative_error(
      compute_jeffreys_density(build_user_family(name, parameters, fixed)), row$sqrt_det_I, 1e-6
    )
  }
})

test_that("the information is accurate for narrow, far, heavy-tailed and unbounded densities", {
  cases <- list(
    gamma = c(shape = 400, rate = 0.01), gamma = c(shape = 0.01, rate = 1e12),
    gamma = c(shape = 1e6, rate = 1), norm = c(mean = 1e6, sd = 1e-3),
    norm = c(mean = 0, sd = 1e-9),
    lnorm = c(meanlog = 30, sdlog = 8), beta = c(shape1 = 0.05, shape2 = 0.05),
    cauchy = c(location = 2e6, scale = 0.01), t = c(location = 1, scale = 2, df = 0.3),
    t = c(location = 0, scale = 1, df = 1500), exp = c(rate = 1e-20), pois = c(lambda = 1e7),
    geom = c(prob = 1e-5), binom = c(prob = 1e-4), nbinom = c(size = 2, mu = 1e5),
    nbinom = c(size = 29, mu = 0.06), nbinom = c(size = 9, mu = 490), nbinom = c(size = 0.1, mu = 5)
  )
  for (i in seq_along(cases)) {
    exact <- fisher_information(names(cases)[i], cases[[i]])
    numerical <- fisher_information(
      build_user_family(names(cases)[i], names(cases[[i]])), cases[[i]]
    )
    expect_lt(max(abs(numerical - exact) / sqrt(tcrossprod(diag(exact)))), 1e-6)
    expect_relative_error(det(numerical), det(exact), 1e-6)
  }
})

test_that("a kink, a second mode and a density with no `log` argument are all handled", {
  laplace <- density_family(
    \(x, m, b) exp(-abs(x - m) / b) / (2 * b), list(m = real_line, b = half_line)
  )
  expect_equal(unname(fisher_information(laplace, c(1, 2))), diag(2) / 4, tolerance = 1e-6)
  bimodal <- density_family(\(x, w) w * dnorm(x) + (1 - w) * dnorm(x, 30), list(w = 0:1))
  expect_equal(c(fisher_information(bimodal, 0.2)), 1 / 0.16, tolerance = 1e-6)
})

test_that("densities from other packages work, with a parameter-dependent support", {
  skip_if_not_installed("evd")
  skip_if_not_installed("actuar")
  compute_support <- function(loc, scale, shape) sort(c(loc - scale / shape, sign(shape) * Inf))
  gev <- density_family(
    evd::dgev, list(loc = real_line, scale = half_line, shape = real_line), compute_support
  )
  for (shape in c(-0.2, 0.3)) {
    expected <- (1 + shape)^2 * gamma(1 + 2 * shape) / 4
    expect_relative_error(fisher_information(gev, c(1, 2, shape))[1], expected, 1e-6)
  }
  expect_error(fisher_information(gev, c(0, 1, -0.6)), "not regular")
  lomax <- density_family(actuar::dpareto, list(shape = half_line, scale = half_line), half_line)
  expected <- rbind(c(4, -1 / 4.5), c(-1 / 4.5, 0.5 / 22.5))
  expect_equal(unname(fisher_information(lomax, c(0.5, 3))), expected, tolerance = 1e-6)
})

test_that("the multinomial has its closed form, and any parameter can be fixed", {
  p <- c(prob1 = 0.2, prob2 = 0.3)
  expect_equal(unname(fisher_information("multinom", p)), solve(diag(p) - tcrossprod(p)))
  fixed <- density_family("multinom", fixed = list(size = 4, prob1 = 0.2), categories = 3)
  expect_equal(c(fisher_information(fixed, 0.3)), 4 * (1 / 0.3 + 1 / 0.5))
  points <- data.frame(sd = c(1, 2), mean = 0)
  expect_equal(fisher_information("norm", points)[2, 2, ], c(2, 0.5))
})

test_that("an undefined information raises an error that gives the reason", {
  uniform <- function(x, theta, log = FALSE) dunif(x, 0, theta, log)
  for (support in list(real_line, function(theta) c(0, theta))) {
    expect_error(
      jeffreys_prior(density_family(uniform, list(theta = half_line), support)), "not regular"
    )
  }
  compute_at_point <- function(density) {
    fisher_information(density_family(density, list(a = real_line, b = real_line)), 1:2)
  }
  expect_error(compute_at_point(\(x, a, b) dnorm(x, a + b)), "singular at a = 1, b = 2")
  expect_error(compute_at_point(\(x, a, b) dnorm(x, a)), "singular")
  expect_error(compute_at_point(\(x, a, b) dunif(x, a, a + 1) + 0 * b), "singular|not regular")
  expect_error(
    compute_at_point(\(x, a, b) exp(-(x - a)^2 / b)), "at a = 1, b = 2 integrates to 2.5"
  )
  expect_error(compute_at_point(\(x, a, b) max(dnorm(x, a, b))), "not vectorised")
  expect_error(compute_at_point(\(x, a, b) -dnorm(x, a, b)), "is negative")
  expect_error(compute_at_point(\(x, a, b) stop("user error")), "user error")
})
