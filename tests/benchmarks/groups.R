# Three checks of fits through a formula.
#
# * How often the 95% interval of compare_groups() holds the true difference of means or of medians,
#   for two groups of 50, in 200 samples. With no effect, it excludes zero in the other samples.
# * How often that of the mean holds the mean of survey's `apipop`, in 200 samples of 15 districts.
# * The growth of CPU time and of peak memory from 1e4 to 1e5 rows, and from 10 to 100 groups of 50.
#
#   Rscript tests/benchmarks/groups.R

library(bayesieve)
source("tests/benchmarks/helpers.R")

control <- sampler_control(threads = 1)

# Each has a `sample` given whether a row is in the second group, and the true `differences`.
designs <- list(
  `no effect, normal` = list(sample = \(b) rnorm(100), differences = c(0, 0)),
  `no effect, skewed` = list(sample = \(b) rgamma(100, 2), differences = c(0, 0)),
  `small shift` = list(sample = \(b) rnorm(100, 0.3 * b), differences = c(0.3, 0.3)),
  `shift and scale` = list(sample = \(b) rnorm(100, 0.6 * b, 1 + b / 2), differences = c(0.6, 0.6)),
  `other shape` = list(
    sample = \(b) rgamma(100, 1.5 + 2 * b), differences = c(2, qgamma(0.5, 3.5) - qgamma(0.5, 1.5))
  )
)

measure_comparisons <- function(design) {
  rowMeans(vapply(1:200, function(seed) {
    set.seed(seed)
    data <- data.frame(g = gl(2, 50), y = design$sample(rep(0:1, each = 50)))
    fit <- bayes_density(y ~ g, data, control = control)
    limits <- rbind(compare_groups(fit, "mean"), compare_groups(fit, "median"))
    (limits$lower <= design$differences & design$differences <= limits$upper) %in% TRUE
  }, logical(2)))
}

measure_cluster_coverage <- function() {
  api <- new.env()
  data("api", package = "survey", envir = api)
  population <- api$apipop
  districts <- unique(population$dnum)
  rowMeans(vapply(1:200, function(seed) {
    set.seed(seed)
    rows <- population[population$dnum %in% sample(districts, 15), ]
    design <- survey::svydesign(~dnum, fpc = rep(length(districts), nrow(rows)), data = rows)
    fit <- bayes_density(~api00, design = design, control = control)
    means <- functional_draws(fit, "mean")
    medians <- functional_draws(fit, "median")
    c(mean(means < mean(population$api00)), mean(medians < median(population$api00))) |>
      findInterval(c(0.025, 0.975)) %in% 1
  }, logical(2)))
}

coverages <- rbind(
  do.call(rbind, parallel::mclapply(designs, measure_comparisons)),
  `cluster samples` = measure_cluster_coverage()
)
save_results(
  data.frame(design = rownames(coverages), mean = coverages[, 1], median = coverages[, 2]), "groups"
)

# The median over three samples, each in a fresh process.
measure_cost <- function(sample_data) {
  costs <- vapply(1:3, function(seed) {
    set.seed(seed)
    data <- sample_data()
    parallel::mccollect(parallel::mcparallel({
      megabytes <- measure_peak_megabytes(
        time <- system.time(bayes_density(y ~ ., data, control = control))
      )
      c(time[[1]], megabytes)
    }))[[1]]
  }, double(2))
  apply(costs, 1, median)
}

sample_skewed_noise <- function(n) ifelse(runif(n) < 0.7, rnorm(n, 0, 0.3), rnorm(n, 0.8, 0.6))
samplers <- list(
  rows = function(size) {
    x <- runif(1e4 * size)
    data.frame(x, y = sin(6 * x) + exp(x) * sample_skewed_noise(length(x)))
  },
  groups = function(size) {
    g <- gl(10 * size, 50)
    data.frame(g, y = rnorm(10 * size)[g] + sample_skewed_noise(length(g)))
  }
)
scaling <- lapply(names(samplers), function(name) {
  costs <- vapply(c(1, 10), \(size) measure_cost(\() samplers[[name]](size)), double(2))
  data.frame(
    growth = name, seconds = costs[1, 2], time_ratio = costs[1, 2] / costs[1, 1],
    megabytes = costs[2, 2], memory_ratio = costs[2, 2] / costs[2, 1]
  )
})
save_results(do.call(rbind, scaling), "groups-scaling")
