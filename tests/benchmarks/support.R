# What inferring the support costs: the squared Hellinger error of the default fit, over that of a
# fit to the same sample that is given the true support. Each error is a mean over samples.
#
# The bounded truths are used as they are. Each unbounded truth is moved so that its sample suggests
# a false bound:
#
# * shifted: the truth's 0.001 quantile is at zero, so that some samples are positive;
# * touching, near, far: the minimum is 0.01, 0.5 or 2 interquartile ranges above zero;
# * unit, percent: the sample spans 0.05 to 0.9, or 5 to 95.
#
# All but the first depend on the sample, so they hide whatever mass the truth has beyond its
# extremes. The ratio for a placement is the geometric mean over truths. `bounded_share` is the
# fraction of fits that have a bound.
#
#   Rscript tests/benchmarks/support.R [prior] [sample_count]

library(bayesieve)
source("tests/benchmarks/helpers.R")
options(warn = 1)

arguments <- commandArgs(trailingOnly = TRUE)
prior <- automatic_priors[[if (length(arguments) >= 1) arguments[1] else "mixture"]]
sample_count <- if (length(arguments) >= 2) as.integer(arguments[2]) else 5

# Each returns the intercept and slope of a linear map of the sample `x` of `truth`.
build_shift <- function(distance) \(x, truth) c(distance * IQR(x) - min(x), 1)
build_rescaling <- function(lower, upper) {
  function(x, truth) c(lower, 0) + c(-min(x), 1) * (upper - lower) / diff(range(x))
}
placements <- list(
  shifted = \(x, truth) c(-truth$q(0.001), 1),
  touching = build_shift(0.01), near = build_shift(0.5), far = build_shift(2),
  unit = build_rescaling(0.05, 0.9), percent = build_rescaling(5, 95)
)

score_truth <- function(name, n) {
  truth <- truths[[name]]
  grid <- truth$q(sort(c(ppoints(400), pnorm(seq(-4.2, 4.2, length.out = 200)))))
  root_density <- sqrt(truth$d(grid))
  integrate_on_grid <- function(y) sum(diff(grid) * (y[-1] + y[-length(y)])) / 2
  score_fit <- function(x, map, support, seed) {
    set.seed(seed)
    control <- sampler_control(threads = 1)
    fit <- bayes_density(map[1] + map[2] * x, prior, support = support, control = control)
    estimate <- map[2] * dpredictive(map[1] + map[2] * grid, fit)
    # Mass outside the grid counts as error.
    outside_mass <- max(1 - integrate_on_grid(estimate), 0)
    error <- integrate_on_grid((sqrt(estimate) - root_density)^2) + outside_mass
    c(error, is.finite(fit$domain$lower))
  }
  maps <- if (any(is.finite(truth$support))) list(original = \(x, truth) 0:1) else placements
  scores <- lapply(seq_len(sample_count), function(sample) {
    seed <- 1000 * sample + n + match(name, names(truths))
    set.seed(seed)
    x <- truth$r(n)
    inferred <- vapply(maps, \(build_map) score_fit(x, build_map(x, truth), NULL, seed), double(2))
    cbind(score_fit(x, 0:1, truth$support, seed), inferred)
  })
  means <- Reduce(`+`, scores) / sample_count
  data.frame(
    truth = name, placement = names(maps), n = n, ratio = means[1, -1] / means[1, 1],
    bounded_share = means[2, -1]
  )
}

cases <- expand.grid(name = names(truths), n = c(100, 1000), stringsAsFactors = FALSE)
scores <- do.call(rbind, Map(score_truth, cases$name, cases$n))
scores$case <- ifelse(scores$placement == "original", scores$truth, scores$placement)
scores$case <- factor(scores$case, unique(scores$case))
results <- do.call(rbind, lapply(split(scores, scores[c("case", "n")]), function(group) {
  data.frame(
    case = group$case[1], n = group$n[1], error_ratio = compute_geometric_mean(group$ratio),
    worst_ratio = max(group$ratio), worst_truth = group$truth[which.max(group$ratio)],
    bounded_share = mean(group$bounded_share)
  )
}))
save_results(results, "support")
