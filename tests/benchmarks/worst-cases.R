# Default fits to data that need many components or terms, on one thread. `relative_time` is in
# units of the time for 1000 bimodal values. A fit is stopped at 600 of those.
#
#   Rscript tests/benchmarks/worst-cases.R

library(bayesieve)
source("tests/benchmarks/helpers.R")

control <- sampler_control(threads = 1)
set.seed(1)
sample_peaks <- function(count) rnorm(1e5, sample(count, 1e5, TRUE), 0.05)
peak <- sample(60, 1e5, TRUE, rexp(60))
times <- rweibull(3e5, 1.5, 2)
visits <- runif(3e5, 0, 5)
wages <- readRDS("tests/testthat/fixtures/cps1988-wages.rds")
cases <- c(ggplot2::diamonds[c("carat", "price", "depth", "x")], list(
  "CPS1988 wage" = rep(wages$wage, wages$count),
  "20 peaks" = sample_peaks(20), "100 peaks" = sample_peaks(100),
  "60 unequal peaks" = rnorm(1e5, runif(60, 0, 100)[peak], rlnorm(60, -2.5, 0.5)[peak]),
  "current status" = interval_data(
    ifelse(times < visits, 0, visits), ifelse(times < visits, visits, Inf)
  ),
  "two-sided intervals" = interval_data(pmax(times - rexp(3e5, 2), 0), times + rexp(3e5, 2))
))

bimodal <- truths$bimodal$r(1000)
unit <- median(replicate(9, measure_seconds(bayes_density(bimodal, control = control))))
measure_case <- function(name) {
  job <- parallel::mcparallel(mc.set.seed = FALSE, {
    time <- measure_seconds(fit <- bayes_density(cases[[name]], control = control))
    c(time / unit, fit$posterior$sampling$ess)
  })
  result <- parallel::mccollect(job, wait = FALSE, timeout = 600 * unit)[[1]]
  if (is.null(result)) {
    tools::pskill(job$pid)
    suppressWarnings(parallel::mccollect(job))
  }
  data.frame(data = name, relative_time = c(result[1], NA)[1], ess = c(result[2], NA)[1])
}
save_results(do.call(rbind, lapply(names(cases), measure_case)), "worst-cases")
