# Fits to lazy tables. DuckDB reads 1e8 rows from Parquet files, and Spark, in local mode, reads 1e7
# of them. `ratio` is the time of the whole fit over that of one GROUP BY histogram of the column.
# `megabytes` is the peak of R's own heap. `error` is the largest distance of five posterior
# quantiles from the truth, in posterior sds. Spark needs SPARK_HOME, and sparklyr 1.9.6.
#
#   Rscript tests/benchmarks/databases.R

library(bayesieve)
source("tests/benchmarks/helpers.R")

directory <- withr::local_tempdir()
duckdb <- DBI::dbConnect(duckdb::duckdb())
normal <- "sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())"
for (index in 1:10) {
  DBI::dbExecute(duckdb, sprintf(
    "COPY (SELECT %s + 3 * (random() < 0.5)::INT AS bimodal,
      (random() < 0.8)::INT * exp(%s) AS spending, round(170 + 10 * %s) AS height,
      chr(97 + (range %% 4)::INT) AS region FROM range(10000000)) TO '%s/%d.parquet'",
    normal, normal, normal, directory, index
  ))
}

p <- c(0.25, 0.4, 0.6, 0.9, 0.999)
quantiles <- list(
  bimodal = new_mixture_truth(c(0.5, 0.5), c(0, 3), c(1, 1))$q(p),
  spending = qlnorm((p - 0.2) / 0.8), height = qnorm(p, 170, 10)
)

measure_formula <- function(formula, table, engine) {
  set.seed(1)
  column <- formula[[2]]
  query <- dplyr::count(table, bin = floor(!!column * 20))
  histogram_time <- min(replicate(2, measure_seconds(dplyr::collect(query))))
  gc(reset = TRUE)
  time <- measure_seconds(fit <- bayes_density(formula, table))
  megabytes <- sum(gc()[, 6])
  rows <- nobs(fit)
  if (formula[[3]] != 1) fit <- get_conditional(fit, data.frame(region = "b"))
  draws <- functional_draws(fit, "quantile", p)
  error <- max(abs(colMeans(draws) - quantiles[[as.character(column)]]) / apply(draws, 2, sd))
  data.frame(
    engine, rows, formula = deparse(formula), seconds = time, ratio = time / histogram_time,
    megabytes, error
  )
}

formulas <- c(bimodal ~ 1, spending ~ 1, height ~ 1, bimodal ~ region)
table <- dplyr::tbl(duckdb, sprintf("read_parquet('%s/*.parquet')", directory))
# The first fit loads code.
invisible(bayes_density(bimodal ~ 1, head(table, 1e4)))
results <- lapply(formulas, measure_formula, table, "DuckDB")

# Spark writes its metastore to the working directory.
spark <- withr::with_dir(directory, sparklyr::spark_connect("local"))
table <- sparklyr::spark_read_parquet(
  spark, "part", file.path(directory, "1.parquet"), memory = FALSE
)
results <- c(results, lapply(formulas, measure_formula, table, "Spark"))
sparklyr::spark_disconnect(spark)
save_results(do.call(rbind, results), "databases")
