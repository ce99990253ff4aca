# Subjects who survive to a uniform entry time, and are then followed for an exponential time.
sample_cohort <- function(row_count, sample_times = \(n) rweibull(n, 2), follow_up = 1) {
  times <- sample_times(10 * row_count)
  entry <- runif(10 * row_count, 0, 1.5)
  index <- which(times > entry)[seq_len(row_count)]
  end <- entry[index] + follow_up * rexp(row_count)
  data.frame(entry = entry[index], exit = pmin(times[index], end), event = times[index] <= end)
}

as_cohort_surv <- function(cohort) {
  survival::Surv(cohort$entry, cohort$exit, cohort$event)
}
