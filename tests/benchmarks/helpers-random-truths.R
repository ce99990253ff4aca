# A seeded generator of densities, as lists like the `truths` of helpers.R. The seed's remainder by
# six gives the kind. Seeds up to 1000 are for tuning, and the others for reporting.

# `parts` have the functions `d`, `p` and `q`.
mix_truths <- function(weights, parts, support = c(-Inf, Inf)) {
  weights <- prop.table(weights)
  add_parts <- function(kind, x) Reduce(`+`, Map(\(w, part) w * part[[kind]](x), weights, parts))
  knots <- sort(unlist(lapply(parts, \(part) part$q(pnorm(seq(-6, 6, length.out = 4000))))))
  quantile <- approxfun(add_parts("p", knots), knots, ties = mean, rule = 2)
  list(r = \(n) quantile(runif(n)), d = \(x) add_parts("d", x), q = quantile, support = support)
}

new_part <- function(name, ..., location = 0, scale = 1) {
  arguments <- list(...)
  evaluate <- function(kind, x) do.call(paste0(kind, name), c(list(x), arguments))
  force(c(location, scale))
  list(
    d = \(x) evaluate("d", (x - location) / scale) / scale,
    p = \(x) evaluate("p", (x - location) / scale), q = \(p) location + scale * evaluate("q", p)
  )
}

# The sinh-arcsinh distribution of Jones and Pewsey (2009).
new_skewed_part <- function(skew, tail, location = 0, scale = 1) {
  force(c(skew, tail, location, scale))
  to_score <- function(x) tail * asinh((x - location) / scale) - skew
  list(
    d = \(x) dnorm(sinh(to_score(x))) * tail * cosh(to_score(x)) / sqrt(scale^2 + (x - location)^2),
    p = \(x) pnorm(sinh(to_score(x))),
    q = \(p) location + scale * sinh((asinh(qnorm(p)) + skew) / tail)
  )
}

sample_log_uniform <- function(count, lower, upper) exp(runif(count, log(lower), log(upper)))

truth_generators <- list(
  unequal_scales = function() {
    count <- sample(2:4, 1)
    parts <- Map(
      \(location, scale) new_part("norm", location = location, scale = scale),
      rnorm(count, 0, 1.5), sample_log_uniform(count, 0.2, 1.5)
    )
    mix_truths(rgamma(count, 3), parts)
  },
  far_mode = function() {
    far <- new_part("norm", location = runif(1, 4, 12), scale = sample_log_uniform(1, 0.2, 1.5))
    share <- runif(1, 0.02, 0.12)
    mix_truths(c(1 - share, share), list(new_skewed_part(rnorm(1, 0, 0.3), 1), far))
  },
  heavy_tails = function() {
    count <- sample(1:2, 1)
    parts <- lapply(seq_len(count), function(index) {
      scale <- sample_log_uniform(1, 0.5, 1.5)
      new_part("t", sample_log_uniform(1, 1.5, 8), location = runif(1, 2, 6) * index, scale = scale)
    })
    mix_truths(rgamma(count, 4), parts)
  },
  skewed = function() {
    count <- sample(1:2, 1)
    parts <- lapply(seq_len(count), function(index) {
      new_skewed_part(runif(1, -1, 1), runif(1, 0.6, 1.4), runif(1, 3, 6) * index, runif(1, 0.5, 1))
    })
    mix_truths(rgamma(count, 4), parts)
  },
  positive = function() {
    parts <- list(
      new_part("gamma", sample_log_uniform(1, 0.8, 8)),
      new_part("lnorm", runif(1, 0, 3), runif(1, 0.2, 1.1)),
      new_part("weibull", runif(1, 1, 4), scale = runif(1, 1, 10))
    )
    count <- sample(1:2, 1)
    mix_truths(rgamma(count, 4), sample(parts, count), c(0, Inf))
  },
  bounded = function() {
    count <- sample(1:2, 1)
    shapes <- matrix(sample_log_uniform(2 * count, 0.8, 15), 2)
    mix_truths(rgamma(count, 4), Map(new_part, "beta", shapes[1, ], shapes[2, ]), c(0, 1))
  }
)

generate_truth <- function(seed) {
  kind <- seed %% length(truth_generators) + 1
  c(withr::with_seed(seed, truth_generators[[kind]]()), kind = names(truth_generators)[kind])
}

# The squared Hellinger error of `estimate(x, support, at)` on one sample, and the coverage of its
# band at the deciles. Mass outside the grid counts as error.
score_estimate <- function(estimate, truth, n, seed) {
  deciles <- truth$q(1:9 / 10)
  grid <- truth$q(sort(c(ppoints(400), pnorm(seq(-4.2, 4.2, length.out = 200)))))
  # An even grid too, for any gap between modes.
  limits <- truth$q(c(0.005, 0.995))
  grid <- sort(c(grid, seq(limits[1], limits[2], length.out = 100)))
  integrate_on_grid <- function(y) sum(diff(grid) * (y[-1] + y[-length(y)])) / 2
  set.seed(seed)
  prediction <- estimate(truth$r(n), truth$support, c(deciles, grid))
  values <- prediction$estimate[-(1:9)]
  outside_mass <- max(1 - integrate_on_grid(values), 0)
  densities <- truth$d(deciles)
  c(
    error = integrate_on_grid((sqrt(values) - sqrt(truth$d(grid)))^2) + outside_mass,
    coverage = mean(prediction$lower[1:9] <= densities & densities <= prediction$upper[1:9])
  )
}
