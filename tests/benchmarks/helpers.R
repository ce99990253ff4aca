# Test distributions and measurement functions for the benchmarks. Each truth has a sampler `r`, a
# density `d`, a quantile function `q` and a `support`.

new_mixture_truth <- function(weight, mean, sd) {
  evaluate_mixture <- function(f, x) vapply(x, function(at) sum(weight * f(at, mean, sd)), 0)
  list(
    r = function(n) {
      components <- sample.int(length(weight), n, replace = TRUE, prob = weight)
      rnorm(n, mean[components], sd[components])
    },
    d = function(x) evaluate_mixture(dnorm, x),
    q = function(p) {
      find_quantile <- function(u) {
        uniroot(\(x) evaluate_mixture(pnorm, x) - u, c(-50, 50), tol = 1e-12)$root
      }
      vapply(p, find_quantile, 0)
    },
    support = c(-Inf, Inf)
  )
}

new_family_truth <- function(name, ..., support = c(-Inf, Inf)) {
  functions <- lapply(c(r = "r", d = "d", q = "q"), \(kind) \(x) get(paste0(kind, name))(x, ...))
  c(functions, list(support = support))
}

# The first ten are from Marron and Wand (1992), Annals of Statistics, 20, 712-736.
truths <- list(
  gaussian = new_mixture_truth(1, 0, 1),
  skewed = new_mixture_truth(c(0.2, 0.2, 0.6), c(0, 0.5, 13 / 12), c(1, 2 / 3, 5 / 9)),
  strongly_skewed = new_mixture_truth(rep(0.125, 8), 3 * (2 / 3)^(0:7) - 3, (2 / 3)^(0:7)),
  kurtotic = new_mixture_truth(2:1 / 3, 0 * 1:2, c(1, 0.1)),
  outlier = new_mixture_truth(c(0.1, 0.9), 0 * 1:2, c(1, 0.1)),
  bimodal = new_mixture_truth(rep(0.5, 2), c(-1, 1), rep(2 / 3, 2)),
  separated = new_mixture_truth(rep(0.5, 2), c(-1.5, 1.5), rep(0.5, 2)),
  skewed_bimodal = new_mixture_truth(c(0.75, 0.25), c(0, 1.5), c(1, 1 / 3)),
  trimodal = new_mixture_truth(c(0.45, 0.45, 0.1), c(-1.2, 1.2, 0), c(0.6, 0.6, 0.25)),
  claw = new_mixture_truth(rep(c(0.5, 0.1), c(1, 5)), c(0, -2:2 / 2), rep(c(1, 0.1), c(1, 5))),
  student3 = new_family_truth("t", df = 3),
  cauchy = new_family_truth("cauchy"),
  exponential = new_family_truth("exp", support = c(0, Inf)),
  lognormal = new_family_truth("lnorm", support = c(0, Inf)),
  uniform = new_family_truth("unif", support = c(0, 1)),
  beta25 = new_family_truth("beta", 2, 5, support = c(0, 1))
)

# The speed benchmarks use these: light and heavy tails, one mode and several, and a bound.
timed_truths <- truths[c(
  "gaussian", "kurtotic", "separated", "skewed_bimodal", "trimodal", "student3", "lognormal"
)]

automatic_priors <- list(
  mixture = bayesieve::dirichlet_mixture(), tree = bayesieve::polya_tree(),
  series = bayesieve::exponential_series(), process = bayesieve::logistic_gaussian(),
  histogram = bayesieve::random_histogram()
)

compute_min_ess <- function(draws, chains) {
  min(apply(draws, 2, \(values) posterior::ess_bulk(matrix(values, ncol = chains))))
}

compute_geometric_mean <- function(x) exp(mean(log(x)))

# The rows of `score_case(name, n)` for 200 and 2000 rows, and then their means at each size.
score_truths <- function(names, score_case) {
  cases <- expand.grid(name = names, n = c(200, 2000), stringsAsFactors = FALSE)
  rows <- do.call(rbind, parallel::mcMap(score_case, cases$name, cases$n, mc.preschedule = FALSE))
  totals <- lapply(split(rows, rows$n), function(group) {
    means <- lapply(group[-(1:2)], compute_geometric_mean)
    data.frame(truth = "all", n = group$n[1], replace(means, "coverage", mean(group$coverage)))
  })
  rbind(rows, do.call(rbind, totals))
}

# system.time() counts whole milliseconds.
measure_seconds <- function(code) {
  start <- Sys.time()
  force(code)
  as.double(Sys.time() - start, units = "secs")
}

# The growth of the process's peak resident size, which Linux reports. A small job may reuse
# memory that earlier ones freed, and show no growth.
measure_peak_megabytes <- function(code) {
  read_kilobytes <- function(field) {
    as.double(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE)))
  }
  gc()
  writeLines("5", "/proc/self/clear_refs")
  initial_kilobytes <- read_kilobytes("VmRSS")
  force(code)
  round((read_kilobytes("VmHWM") - initial_kilobytes) / 1024)
}

# Each returns a peer's estimate at `at`. mclust must be attached.
peer_densities <- list(
  logspline = function(x, support, at) {
    bounds <- as.list(c(lbound = support[1], ubound = support[2])[is.finite(support)])
    capture.output(fit <- suppressWarnings(do.call(logspline::logspline, c(list(x), bounds))))
    logspline::dlogspline(at, fit)
  },
  kde1d = function(x, support, at) {
    bounds <- replace(support, is.infinite(support), NaN)
    kde1d::dkde1d(at, kde1d::kde1d(x, xmin = bounds[1], xmax = bounds[2]))
  },
  mclust = function(x, support, at) {
    predict(mclust::densityMclust(x, plot = FALSE, verbose = FALSE), at)
  }
)

# BNPmix's density draws at `at`. Its prior depends on the units, so the data are standardised.
sample_bnpmix_densities <- function(x, at, method, iterations, burn_in) {
  fit <- BNPmix::PYdensity(
    (x - mean(x)) / sd(x),
    mcmc = list(niter = iterations, nburn = burn_in, method = method, print_message = FALSE),
    output = list(grid = (at - mean(x)) / sd(x), out_type = "FULL")
  )
  fit$density / sd(x)
}

save_results <- function(results, name) {
  print(results, digits = 3, row.names = FALSE)
  is_numeric <- vapply(results, is.numeric, TRUE)
  results[is_numeric] <- lapply(results[is_numeric], signif, 3)
  write.csv(results, file.path("vignettes/results", paste0(name, ".csv")), row.names = FALSE)
}
