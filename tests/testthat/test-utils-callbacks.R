# Makes `f` raise a user-defined error from call number `call_index` onwards.
inject_error <- function(f, call_index) {
  body(f) <- substitute(
    {
      call_count <<- call_count + 1
      if (call_count >= call_index) rlang::abort("A {user} error.", class = "user_error")
      original
    },
    list(original = body(f))
  )
  environment(f) <- list2env(list(call_count = 0), parent = environment())
  f
}

test_that("an error in a user's callback propagates unchanged, on an early or a late call", {
  x <- qnorm(ppoints(30))
  mean_range <- list(mean = c(-Inf, Inf))
  normal_ranges <- c(mean_range, list(sd = c(0, Inf)))
  dshifted <- \(x, mean) dnorm(x, mean)
  dnormal <- \(x, mean, sd) dnorm(x, mean, sd)
  build_box <- \(family, ...) parameter_space(family, mean = 0:1, sd = 1:2, ...)
  fit_jeffreys <- \(family, data = x) bayes_density(data, jeffreys_prior(family))
  callers <- list(
    density = \(wrap) fit_jeffreys(density_family(wrap(dshifted), mean_range)),
    information = \(wrap) {
      fisher_information(density_family(wrap(dnormal), normal_ranges), cbind(1:9, 1))
    },
    net = \(wrap) epsilon_net(build_box(density_family(wrap(dnormal), normal_ranges)), 0.1),
    interval_net = \(wrap) {
      epsilon_net(parameter_space(density_family(wrap(dshifted), mean_range), mean = 0:1), 0.01)
    },
    subset = \(wrap) epsilon_net(build_box("norm", subset = wrap(\(mean, sd) mean < sd)), 0.05),
    cdf = \(wrap) {
      family <- density_family(dshifted, mean_range, cdf = wrap(\(q, mean) pnorm(q, mean)))
      fit_jeffreys(family, interval_data(x, x + 1))
    },
    quantile = \(wrap) {
      family <- density_family(dshifted, mean_range, quantile = wrap(\(p, mean) qnorm(p, mean)))
      functional_draws(fit_jeffreys(family), "median")
    },
    support = \(wrap) {
      fit_jeffreys(density_family(dshifted, mean_range, wrap(\(mean) c(-Inf, Inf))))
    },
    given_information = \(wrap) {
      fit_jeffreys(density_family(dshifted, mean_range, information = wrap(\(mean) 1)))
    },
    transform = \(wrap) fit_jeffreys(reparameterise("norm", wrap(\(mean, sd) {
      list(mean = mean, sd = 2 * sd)
    }), normal_ranges)),
    log_prior = \(wrap) bayes_density(x, parameter_prior("norm", wrap(\(mean, sd) -log(sd)))),
    sets = \(wrap) bayes_density(x, nuisance_prior("norm", "mean", wrap(\(mean, l) c(1 / l, l)))),
    divergence = \(wrap) kl_divergence(dcauchy, wrap(\(x) dt(x, 2))),
    finite = \(wrap) finite_space(list(dnorm, wrap(\(x) dt(x, 2)))),
    centre = \(wrap) bayes_density(x, polya_tree(centre = wrap(\(x) dt(x, 2)))),
    shapes = \(wrap) bayes_density(x, polya_tree(wrap(\(k) k^3))),
    sds = \(wrap) bayes_density(x, exponential_series(wrap(\(j) 2^-j))),
    bins = \(wrap) random_histogram(bins_prior = wrap(\(bins) 1 / bins)),
    mean = \(wrap) bayes_density(x, logistic_gaussian(wrap(\(x) -x^2 / 2))),
    lambda = \(wrap) hierarchical_prior(build_box("norm"), lambda = wrap(\(j) 2^-j)),
    draw = \(wrap) bayes_density(x, simulated_prior(wrap(\() dnorm))),
    functional = \(wrap) functional_draws(fit_with_seed(x), wrap(\(f) f$q(0.5)))
  )
  if (!rlang::is_installed("loo")) callers$draw <- NULL
  for (name in names(callers)) {
    for (call_index in c(1, 3)) {
      expect_error(
        callers[[name]](\(f) inject_error(f, call_index)), "^A \\{user\\} error",
        class = "user_error", inherit = FALSE, info = paste(name, call_index)
      )
    }
  }
  frequent <- c("density", "information", "net", "interval_net", "subset", "support", "log_prior")
  for (name in frequent) {
    expect_error(
      callers[[name]](\(f) inject_error(f, 60)), "^A \\{user\\} error",
      class = "user_error", inherit = FALSE, info = name
    )
  }
})
