# Fits the numeric columns of real data sets with the defaults, and flags the fits to inspect.
# Missing and infinite values are dropped. A seeded sample of at most `max_column_count` columns is
# taken from each data set, and each is fitted in a forked process. The flags are:
#
# * error: the fit or its evaluation failed;
# * slow: the fit took more than `slow_seconds`, or was stopped after `timeout_seconds`;
# * cdf: the distance from the empirical cdf exceeds the 99.9% Kolmogorov limit plus 0.01. The cdf
#   at a tied value may lie anywhere within the jump, and the sample size is the effective one;
# * spike: the density exceeds five times its value on both sides, at a twentieth of the
#   interquartile range, and the peak holds at least 1% of the mass;
# * bound: more than 1% of the mass is below zero although no value is, or above one although the
#   values fill the unit interval.
#
# The output directory gets the table of columns, and contact sheets of the flagged fits. The
# summary is saved only for a run on all packages.
#
#   Rscript tests/benchmarks/datasets.R output_directory [package ...]

library(bayesieve)
source("tests/benchmarks/helpers.R")
options(warn = 1)

all_packages <- c(
  "datasets", "survival", "MASS", "boot", "AER", "survey", "ggplot2", "carData", "nlme"
)
max_column_count <- 3
slow_seconds <- 5
timeout_seconds <- 30
flag_names <- c("error", "slow", "cdf", "spike", "bound")

is_usable_column <- function(x) {
  is.numeric(x) && NCOL(x) == 1 && sum(is.finite(x)) >= 10 && length(unique(x[is.finite(x)])) >= 2
}

# An entry of the index is "object", or "object (file)".
read_data_set <- function(entry, package) {
  name <- sub(" .*", "", entry)
  objects <- new.env()
  data(list = sub(".*\\((.*)\\)", "\\1", entry), package = package, envir = objects)
  object <- objects[[name]]
  if (is.matrix(object) && !is.table(object)) object <- as.data.frame(unclass(object))
  columns <- if (is.data.frame(object)) as.list(object) else list(x = object)
  columns <- Filter(\(x) !is.table(x) && is_usable_column(x), columns)
  set.seed(1)
  columns <- columns[sort(head(sample.int(length(columns)), max_column_count))]
  names(columns) <- sprintf("%s::%s$%s", package, name, names(columns))
  lapply(columns, \(x) as.double(x[is.finite(x)]))
}

read_columns <- function(package) {
  entries <- data(package = package)$results[, "Item"]
  do.call(c, lapply(entries, read_data_set, package))
}

# The distance from the fitted cdf to the jump of the empirical cdf, at up to 501 of the values.
compute_cdf_distance <- function(fit, x) {
  values <- unique(quantile(x, 0:500 / 500, type = 1, names = FALSE))
  sorted <- sort(x)
  below <- findInterval(values, sorted, left.open = TRUE) / length(x)
  through <- findInterval(values, sorted) / length(x)
  offset <- 1e-9 * diff(range(x))
  max(below - ppredictive(values + offset, fit), ppredictive(values - offset, fit) - through, 0)
}

count_spikes <- function(fit, x) {
  if (fit$domain$type == "integer") {
    return(0)
  }
  width <- (if (IQR(x) > 0) IQR(x) else sd(x)) / 20
  at <- setdiff(qpredictive(ppoints(200), fit), fit$atoms$value)
  at <- at[at - width > fit$domain$lower & at + width < fit$domain$upper]
  neighbours <- pmax(dpredictive(at - width, fit), dpredictive(at + width, fit))
  peaks <- at[dpredictive(at, fit) > 5 * neighbours]
  # Each quantile represents 0.5% of the mass.
  sum(table(cumsum(diff(c(-Inf, peaks)) > width)) >= 2)
}

compute_outside_mass <- function(fit, x) {
  is_proportion <- min(x) >= 0 && max(x) <= 1 && diff(range(x)) > 0.75
  below <- if (min(x) >= 0) ppredictive(-1e-9 * max(x), fit) else 0
  below + if (is_proportion) 1 - ppredictive(1, fit) else 0
}

# The mass in each bin of a histogram, so that atoms and counts are drawn as densities are.
tabulate_masses <- function(fit, x) {
  limits <- extendrange(quantile(x, c(0.005, 0.995), names = FALSE), f = 0.15)
  if (diff(limits) == 0) limits <- extendrange(x, f = 0.15)
  breaks <- seq(limits[1], limits[2], length.out = 151)
  data.frame(
    at = breaks[-1] - diff(breaks) / 2, fitted = diff(ppredictive(breaks, fit)),
    observed = tabulate(findInterval(x, breaks, left.open = TRUE), 150) / length(x)
  )
}

assess_column <- function(x) {
  set.seed(1)
  seconds <- measure_seconds(fit <- bayes_density(x, control = sampler_control(threads = 1)))
  list(
    seconds = seconds, type = fit$domain$type, lower = fit$domain$lower, upper = fit$domain$upper,
    cdf_distance = compute_cdf_distance(fit, x),
    cdf_limit = 0.01 + 1.95 / sqrt(fit$power * fit$total_weight),
    spike_count = count_spikes(fit, x), outside_mass = compute_outside_mass(fit, x),
    masses = tabulate_masses(fit, x)
  )
}

assess_in_child <- function(x) {
  job <- parallel::mcparallel(
    tryCatch(assess_column(x), error = \(error) list(message = conditionMessage(error)))
  )
  results <- parallel::mccollect(job, wait = FALSE, timeout = timeout_seconds)
  if (is.null(results)) {
    tools::pskill(job$pid, tools::SIGKILL)
    suppressWarnings(parallel::mccollect(job))
    return(list(seconds = Inf))
  }
  if (is.list(results[[1]])) results[[1]] else list(message = "The child process crashed.")
}

build_row <- function(name, x, assessment) {
  row <- data.frame(
    column = name, n = length(x), distinct_count = length(unique(x)), seconds = NA, type = NA,
    lower = NA, upper = NA, cdf_distance = NA, cdf_limit = NA, spike_count = NA, outside_mass = NA,
    message = NA
  )
  fields <- intersect(names(row), names(assessment))
  row[fields] <- assessment[fields]
  row[flag_names] <- lapply(FUN = isTRUE, list(
    !is.na(row$message), row$seconds > slow_seconds, row$cdf_distance > row$cdf_limit,
    row$spike_count > 0, row$outside_mass > 0.01
  ))
  row
}

write_contact_sheets <- function(rows, assessments, output_directory) {
  png(file.path(output_directory, "flagged-%02d.png"), 1600, 1200, pointsize = 18)
  on.exit(dev.off())
  par(mfrow = c(4, 4), mar = c(2, 2, 3, 1))
  for (index in which(rowSums(rows[flag_names]) > 0 & !is.na(rows$cdf_distance))) {
    masses <- assessments[[index]]$masses
    flags <- toString(flag_names[unlist(rows[index, flag_names])])
    plot(
      masses$at, masses$observed,
      type = "h", col = "grey60", ylim = c(0, max(masses[-1])), cex.main = 0.9,
      main = sprintf("%s\nn = %d: %s", rows$column[index], rows$n[index], flags)
    )
    lines(masses$at, masses$fitted, col = "firebrick")
  }
}

summarise_rows <- function(rows, package) {
  data.frame(
    package = package, data_sets = length(unique(sub("[$].*", "", rows$column))),
    columns = nrow(rows), t(colSums(rows[flag_names])),
    median_seconds = median(rows$seconds, na.rm = TRUE)
  )
}

arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) == 0) stop("Usage: datasets.R output_directory [package ...]")
output_directory <- arguments[1]
packages <- if (length(arguments) > 1) arguments[-1] else all_packages
dir.create(output_directory, showWarnings = FALSE, recursive = TRUE)

columns <- do.call(c, lapply(packages, read_columns))
columns <- columns[!duplicated(columns)]
assessments <- lapply(columns, assess_in_child)
rows <- do.call(rbind, Map(build_row, names(columns), columns, assessments))
write.csv(rows, file.path(output_directory, "columns.csv"), row.names = FALSE)
write_contact_sheets(rows, assessments, output_directory)

groups <- c(split(rows, sub("::.*", "", rows$column)), list(all = rows))
results <- do.call(rbind, Map(summarise_rows, groups, names(groups)))
if (setequal(packages, all_packages)) save_results(results, "datasets") else print(results)
