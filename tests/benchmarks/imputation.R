# The coverage of 95% intervals that Rubin's rules pool over 10 tables from impute_missing(), in 200
# samples of 200 rows. About a third of `y` is missing, mostly where `x` is large, and a tenth of
# `z` at random. The quantities are the mean of `y`, and its slope on `x` given `z`, with sandwich
# variances. Their true values come from a million complete rows. The fits keep 200 draws.
#
#   Rscript tests/benchmarks/imputation.R

library(bayesieve)
source("tests/benchmarks/helpers.R")

designs <- list(
  normal = function(x, z) x + z / 2 + rnorm(length(x)),
  skewed = function(x, z) exp((x + z / 2 + rnorm(length(x))) / 3),
  clustered = function(x, z) x / 2 + 3 * (z > 0.5) + rnorm(length(x), 0, 0.6)
)

sample_table <- function(design, n) {
  x <- rnorm(n)
  z <- x / 2 + rnorm(n)
  data.frame(x, y = design(x, z), z)
}

# A row of estimates, and one of their variances.
estimate_quantities <- function(table) {
  predictor <- residuals(lm(x ~ z, table))
  fit <- lm(y ~ x + z, table)
  slope_variance <- sum((predictor * residuals(fit))^2) / sum(predictor^2)^2
  rbind(c(mean(table$y), coef(fit)[["x"]]), c(var(table$y) / nrow(table), slope_variance))
}

measure_coverage <- function(design) {
  set.seed(0)
  expected <- estimate_quantities(sample_table(design, 1e6))[1, ]
  rowMeans(simplify2array(parallel::mclapply(1:200, function(seed) {
    set.seed(seed)
    table <- sample_table(design, 200)
    table$y[runif(200) < plogis(table$x - 0.8)] <- NA
    table$z[runif(200) < 0.1] <- NA
    control <- sampler_control(draws = 200, thin = 15, threads = 1)
    fit <- suppressWarnings(bayes_density(table, control = control))
    results <- simplify2array(lapply(impute_missing(fit, 10), estimate_quantities))
    between <- 1.1 * apply(results[1, , ], 1, var)
    total <- rowMeans(results[2, , ]) + between
    abs(rowMeans(results[1, , ]) - expected) < qt(0.975, 9 * (total / between)^2) * sqrt(total)
  })))
}

coverages <- vapply(designs, measure_coverage, double(2))
save_results(
  data.frame(design = names(designs), mean = coverages[1, ], slope = coverages[2, ]), "imputation"
)
