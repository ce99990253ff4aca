# The joint mixture against densityMclust(), on truths that it was not tuned to. The mixture is told
# the support, which mclust cannot use.
#
# An error is 1000 times the squared Hellinger distance, by importance sampling, as a mean over
# samples. `coverage` is that of the pointwise 95% band at 200 points of the truth. `time_ratio` is
# the median CPU time of the default fit on one thread, over mclust's.
#
# The second table gives the error and the coverage at other powers, for n = 200.
#
#   Rscript tests/benchmarks/joint.R

library(bayesieve)
library(mclust)
source("tests/benchmarks/helpers.R")
source("tests/benchmarks/helpers-joint.R")

sample_counts <- c(`200` = 6, `2000` = 3)

sample_table <- function(truth, n, index) {
  set.seed(n + index)
  as.data.frame(unname(truth$r(n)))
}

# Points from the truth, and 30% from a heavy-tailed smoothing of it, with the `weights` that make
# their sum an integral.
sample_points <- function(truth) {
  centres <- as.matrix(sample_table(truth, 50, 0))
  widths <- apply(centres, 2, IQR) / 2
  noise <- matrix(rt(1200 * ncol(centres), 3), ncol(centres)) * widths
  x <- unname(rbind(truth$r(2800), centres[rep(1:50, 24), ] + t(noise)))
  evaluate_kernel <- function(centre) apply(dt((t(x) - centre) / widths, 3) / widths, 2, prod)
  smoothed <- rowMeans(apply(centres, 1, evaluate_kernel))
  is_inside <- rowSums(x <= truth$support[1] | x >= truth$support[2]) == 0
  density <- replace(double(4000), is_inside, truth$d(x[is_inside, ]))
  list(x = as.data.frame(x), density = density, weights = 1 / (2800 * density + 1200 * smoothed))
}

compute_error <- function(points, estimate) {
  1000 * sum(points$weights * (sqrt(estimate) - sqrt(points$density))^2)
}

score_mixture <- function(truth, data, points, ...) {
  time <- system.time(fit <- suppressWarnings(bayes_density(data, support = truth$support, ...)))
  index <- seq(1, 2800, by = 14)
  band <- predict(fit, points$x[index, ])
  expected <- points$density[index]
  c(
    mixture = compute_error(points, dpredictive(points$x, fit)),
    coverage = mean(band$lower <= expected & expected <= band$upper), seconds = time[[1]]
  )
}

score_case <- function(name, n) {
  truth <- joint_truths[[name]]
  points <- sample_points(truth)
  scores <- vapply(seq_len(sample_counts[[format(n)]]), function(index) {
    data <- sample_table(truth, n, index)
    time <- system.time(peer <- densityMclust(data, plot = FALSE, verbose = FALSE))
    c(
      score_mixture(truth, data, points, control = sampler_control(threads = 1)),
      mclust = compute_error(points, predict(peer, points$x)), mclust_seconds = time[[1]]
    )
  }, double(5))
  data.frame(
    truth = name, n, t(rowMeans(scores)[c("mixture", "mclust", "coverage")]),
    seconds = median(scores["seconds", ]),
    time_ratio = median(scores["seconds", ] / scores["mclust_seconds", ])
  )
}

save_results(score_truths(names(joint_truths), score_case), "joint")

score_power <- function(power) {
  control <- sampler_control(draws = 400, thin = 10, threads = 1)
  scores <- vapply(joint_truths, function(truth) {
    points <- sample_points(truth)
    rowMeans(vapply(1:6, function(index) {
      score_mixture(
        truth, sample_table(truth, 200, index), points, power = power, control = control
      )
    }, double(3)))
  }, double(3))
  data.frame(
    power, error = compute_geometric_mean(scores[1, ]), coverage = mean(scores[2, ]),
    least_coverage = min(scores[2, ])
  )
}
save_results(
  do.call(rbind, parallel::mclapply(c(0.5, 0.75, 0.9, 0.95), score_power)), "joint-powers"
)
