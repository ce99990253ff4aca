# The conditional mixture against mgcv's sinh-arcsinh model and a conditioned mclust fit, on truths
# that it was not tuned to. The peers get a bounded response on the log or logit scale, and mclust
# fits each level of a factor alone.
#
# An error is 1000 times the squared Hellinger distance, as a mean over 12 rows and over samples.
# `coverage` is that of the pointwise 95% band at five quantiles. `time_ratio` is the median CPU
# time of the default fit on one thread, over mgcv's. A sample that mgcv cannot fit in 20 seconds is
# left out of its error.
#
# The second table gives the error and the coverage at other powers, for n = 200.
#
#   Rscript tests/benchmarks/conditional.R

library(bayesieve)
library(mclust)
source("tests/benchmarks/helpers.R")
source("tests/benchmarks/helpers-conditional.R")

sample_counts <- c(`200` = 8, `2000` = 3)
control <- sampler_control(threads = 1)

# Each returns a function of the responses `y` and one `row`, which gives densities.
fit_shash <- function(data) {
  terms <- ifelse(
    vapply(data[-1], is.factor, TRUE), names(data)[-1], sprintf("s(%s)", names(data)[-1])
  )
  fit <- mgcv::gam(list(reformulate(terms, "y"), reformulate(terms), ~1, ~1), mgcv::shash(), data)
  function(y, row) {
    link <- predict(fit, row)
    scale <- 0.01 + exp(link[2])
    z <- (y - link[1]) / (scale * exp(link[4]))
    score <- exp(link[4]) * asinh(z) - link[3]
    dnorm(sinh(score)) * cosh(score) / (scale * sqrt(1 + z^2))
  }
}

fit_mclust <- function(data) {
  columns <- setdiff(names(data), "g")
  fits <- lapply(split(data[columns], if (is.null(data$g)) 1 else data$g), function(rows) {
    densityMclust(rows, plot = FALSE, verbose = FALSE)
  })
  function(y, row) {
    evaluate <- function(y) {
      points <- data.frame(y, row[rep(1, length(y)), , drop = FALSE])[columns]
      predict(fits[[if (is.null(row$g)) 1 else row$g]], points)
    }
    grid <- seq(min(data$y) - 3 * sd(data$y), max(data$y) + 3 * sd(data$y), length.out = 800)
    evaluate(y) / (sum(evaluate(grid)) * diff(grid[1:2]))
  }
}

fit_on_link_scale <- function(fit_peer, data, support) {
  link <- make.link(c("identity", "log", "logit")[1 + sum(is.finite(support))])
  evaluate <- fit_peer(replace(data, "y", link$linkfun(data$y)))
  function(y, row) evaluate(link$linkfun(y), row) / link$mu.eta(link$linkfun(y))
}

with_timeout <- function(code) {
  setTimeLimit(cpu = 20, transient = TRUE)
  on.exit(setTimeLimit())
  tryCatch(code, error = \(error) NULL)
}

# The rows to score, each with a `grid` of its quantiles.
list_scored_rows <- function(truth) {
  set.seed(1)
  rows <- truth$covariates(12)
  lapply(split(rows, seq_len(12)), function(row) {
    values <- truth$r(row[rep(1, 5e4), , drop = FALSE])
    list(row = row, grid = quantile(values, pnorm(seq(-3.5, 3.5, length.out = 141)), names = FALSE))
  })
}

compute_error <- function(truth, scored, evaluate) {
  1000 * mean(vapply(scored, function(case) {
    integrate_on_grid <- function(y) sum(diff(case$grid) * (y[-1] + y[-length(y)])) / 2
    estimate <- evaluate(case$grid, case$row)
    exact <- truth$d(case$grid, case$row)
    outside <- max(integrate_on_grid(exact - estimate), 0)
    integrate_on_grid((sqrt(estimate) - sqrt(exact))^2) + outside
  }, 0))
}

score_mixture <- function(truth, scored, data, power = NULL) {
  time <- system.time(
    fit <- bayes_density(y ~ ., data, support = truth$support, power = power, control = control)
  )
  is_covered <- vapply(scored, function(case) {
    band <- predict(fit, case$row, at = case$grid[c(45, 60, 71, 82, 97)])
    band$lower <= truth$d(band$at, case$row) & truth$d(band$at, case$row) <= band$upper
  }, logical(5))
  error <- compute_error(truth, scored, \(y, row) dpredictive(y, get_conditional(fit, row)))
  c(mixture = error, coverage = mean(is_covered), seconds = time[[1]])
}

sample_data <- function(truth, n, index) {
  set.seed(n + index)
  covariates <- truth$covariates(n)
  cbind(y = truth$r(covariates), covariates)
}

score_case <- function(name, n) {
  truth <- conditional_truths[[name]]
  scored <- list_scored_rows(truth)
  scores <- vapply(seq_len(sample_counts[[format(n)]]), function(index) {
    data <- sample_data(truth, n, index)
    time <- system.time(shash <- with_timeout(fit_on_link_scale(fit_shash, data, truth$support)))
    c(
      score_mixture(truth, scored, data),
      shash = if (is.null(shash)) NA else compute_error(truth, scored, shash),
      mclust = compute_error(truth, scored, fit_on_link_scale(fit_mclust, data, truth$support)),
      shash_seconds = time[[1]]
    )
  }, double(6))
  message(name, ", n = ", n, ": mgcv failed on ", sum(is.na(scores["shash", ])))
  means <- rowMeans(scores, na.rm = TRUE)
  data.frame(
    truth = name, n, t(means[c("mixture", "shash", "mclust", "coverage")]),
    time_ratio = median(scores["seconds", ] / scores["shash_seconds", ])
  )
}

save_results(score_truths(names(conditional_truths), score_case), "conditional")

score_power <- function(power) {
  scores <- vapply(conditional_truths, function(truth) {
    scored <- list_scored_rows(truth)
    score_sample <- \(index) score_mixture(truth, scored, sample_data(truth, 200, index), power)
    rowMeans(vapply(1:8, score_sample, double(3)))
  }, double(3))
  data.frame(
    power, error = compute_geometric_mean(scores[1, ]), coverage = mean(scores[2, ]),
    least_coverage = min(scores[2, ])
  )
}
save_results(
  do.call(rbind, parallel::mclapply(c(0.5, 0.6, 0.75, 0.9), score_power)), "conditional-powers"
)
