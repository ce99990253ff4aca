# Converts input, including interval data, to numbers. Dates, times, time differences and quantities
# of the units package have a `unit`, from which apply_unit() restores their class.

# Only the methods of these packages can interpret their classes. An object from readRDS() or
# load() arrives without them.
class_packages <- c(haven_labelled = "haven", integer64 = "bit64", units = "units")

load_class_methods <- function(x, call = NULL) {
  for (package in class_packages[names(class_packages) %in% oldClass(x)]) {
    rlang::check_installed(package, "to read these data.", call = call)
  }
}

extract_single_column <- function(x) {
  if (is.data.frame(x) && ncol(x) == 1) extract_single_column(x[[1]]) else x
}

get_unit <- function(x) {
  if (is.data.frame(x) && ncol(x) > 0) {
    return(get_unit(x[[1]]))
  }
  if (inherits(x, "Surv")) {
    # Surv() drops the class of a difftime, and records its other attributes.
    units <- attr(x, "inputAttributes")$time[["units"]]
    is_difftime <- rlang::is_string(units, names(difftime_symbols))
    return(if (is_difftime) .difftime(double(), units))
  }
  if (inherits(x, "Date")) {
    .Date(double())
  } else if (inherits(x, "POSIXt")) {
    .POSIXct(double(), attr(x, "tzone")[1])
  } else if (inherits(x, "difftime")) {
    .difftime(double(), units(x))
  } else if (inherits(x, "units")) {
    structure(double(), units = attr(x, "units"), class = "units")
  }
}

get_difference_unit <- function(unit) {
  if (inherits(unit, "Date")) {
    .difftime(double(), "days")
  } else if (inherits(unit, "POSIXct")) {
    .difftime(double(), "secs")
  } else {
    unit
  }
}

# The numbers in a vector, a time series, or a matrix or data frame of one column. Plain numbers are
# assumed to be in `unit`.
as_numbers <- function(x, unit = NULL, arg = caller_arg(x), call = caller_env()) {
  force(arg)
  check_one_column(x, arg, call)
  if (is.data.frame(x)) {
    return(as_numbers(x[[1]], unit, arg, call))
  }
  load_class_methods(x, call)
  if (is_measurement_unit(x) && is_measurement_unit(unit)) {
    return(convert_measurements(x, unit, arg, call))
  }
  check_input_class(x, unit, arg, call)
  # A class may have missing values of its own, such as the codes of a labelled vector.
  if (is.object(x)) replace(as.double(x), which(is.na(x)), NA) else as.double(x)
}

check_input_class <- function(x, unit, arg, call) {
  is_valid <- if (is.null(unit) || is.null(get_unit(x))) {
    is.numeric(x) || (is.logical(x) && all(is.na(x)))
  } else {
    identical(class(get_unit(x)), class(unit))
  }
  if (!is_valid) {
    raise_error(c(
      "{.arg {arg}} must be {c(class(unit)[!is.null(unit)], 'numeric')[1]}, not
       {.obj_type_friendly {x}}.",
      i = get_conversion_hint(x)
    ), call)
  }
}

# The symbol in the units package for each unit of a difftime.
difftime_symbols <- c(secs = "s", mins = "min", hours = "h", days = "d", weeks = "week")

# `x` and `unit` are each a difftime or a quantity of the units package.
convert_measurements <- function(x, unit, arg, call) {
  if (inherits(x, "difftime") && inherits(unit, "difftime")) {
    # A subclass of difftime, such as hms, may refuse to change its units.
    return(as.double(.difftime(as.double(x), units(x)), units = units(unit)))
  }
  load_class_methods(unit, call)
  quantity <- as_quantity(x)
  target_unit <- units(as_quantity(unit))
  tryCatch(units(quantity) <- target_unit, error = function(error) {
    raise_error(c(
      "{.arg {arg}} is in {format_unit(x)}, which cannot be converted to {format_unit(unit)}.",
      i = "Give it in a unit that is convertible to {format_unit(unit)}, or as plain numbers."
    ), call)
  })
  as.double(quantity)
}

as_quantity <- function(x) {
  if (inherits(x, "units")) x else units::as_units(as.double(x), difftime_symbols[[units(x)]])
}

as_probabilities <- function(p, arg = caller_arg(p), call = caller_env()) {
  force(arg)
  p <- as_numbers(p, NULL, arg, call)
  if (min(p, 0, na.rm = TRUE) < 0 || max(p, 1, na.rm = TRUE) > 1) {
    raise_error("{.arg {arg}} must hold probabilities, but has {p[which(p < 0 | p > 1)[1]]}.", call)
  }
  p
}

check_missing_allowed <- function(missing_count, na_rm, arg, call, has_entry = FALSE) {
  if (missing_count > 0 && !na_rm) {
    raise_error(c(
      "{.arg {arg}} has {missing_count} missing value{?s}.",
      i = if (has_entry) "{.fn Surv} makes a row missing if its exit is not after its entry.",
      i = "Use {.code na.rm = TRUE} to drop {cli::qty(missing_count)}{?it/them}, with any weights."
    ), call)
  }
}

check_one_column <- function(x, arg, call) {
  if (length(dim(x)) > 1 && prod(dim(x)[-1]) != 1) {
    raise_error(c(
      "{.arg {arg}} must have one column, not {prod(dim(x)[-1])}.",
      i = "Choose one, as in {.code {arg}[, 1]}."
    ), call)
  }
}

get_conversion_hint <- function(x) {
  if (is.factor(x)) {
    "If the factor's labels are numbers, use {.code as.numeric(as.character({arg}))}."
  } else if (is.character(x)) {
    "Convert it with {.fn as.numeric}. For decimal commas, read the file with {.code dec = \",\"}."
  } else if (is.logical(x)) {
    "To read it as zeros and ones, use {.code as.numeric({arg})}."
  }
}

#' Censored and grouped data
#'
#' Observations that are known only to lie in an interval. The likelihood of each is the interval's
#' probability. With `weights` in [bayes_density()] this takes a table of counts, so data that are
#' too large for memory can be aggregated elsewhere first.
#'
#' Beyond 200 distinct intervals, close endpoints are replaced by their mean. Close means within a
#' bin in which the endpoints are about uniform, and within half of the interval's width. An
#' interval that is much narrower than such a bin is binned as a point would be. If over 200
#' wider intervals have two finite endpoints, each endpoint of every interval is instead divided
#' between the two nearest edges of one grid. At most 50,000 distinct intervals may remain.
#'
#' @param lower,upper The endpoints: numbers, dates, times or time differences. `-Inf`, `Inf` or
#'   `NA` leaves that side unbounded. Equal endpoints are an exact value, and `NA` at both is a
#'   missing one. An endpoint of length one is recycled.
#' @returns A data frame of class `bayesieve_intervals`, for `x` in [bayes_density()].
#' @examples
#' incomes <- interval_data(c(0, 10, 20, 35, 50, 100), c(10, 20, 35, 50, 100, Inf))
#' fit <- bayes_density(incomes, weights = c(120, 310, 280, 150, 110, 30), support = c(0, Inf))
#' plot(fit)
#' @export
interval_data <- function(lower, upper) {
  unit <- get_unit(lower) %||% get_unit(upper)
  lower <- as_numbers(lower, unit)
  upper <- as_numbers(upper, unit)
  if (length(lower) != length(upper) && length(lower) != 1 && length(upper) != 1) {
    raise_error(
      "{.arg lower} has length {length(lower)}, but {.arg upper} has length {length(upper)}."
    )
  }
  intervals <- data.frame(lower, upper)
  check_nonempty_intervals(intervals$lower, intervals$upper, environment())
  intervals[] <- lapply(intervals, apply_unit, unit)
  structure(intervals, class = c("bayesieve_intervals", "data.frame"))
}

check_nonempty_intervals <- function(lower, upper, call) {
  empty <- which(lower > upper | lower == Inf | upper == -Inf)
  if (length(empty) > 0) {
    raise_error(c(
      "{length(empty)} interval{?s} {?is/are} empty, such as number {empty[1]}, from
       {lower[empty[1]]} to {upper[empty[1]]}.",
      i = "The lower endpoint must be below Inf and at most the upper, which must be above -Inf."
    ), call)
  }
}

# The `lower` and `upper` endpoint of each row of `x`, both NA if it is missing. For plain values
# the two are one object, which costs no memory. Delayed entry adds the `entry` times.
parse_endpoints <- function(x, unit, call) {
  if (inherits(x, "Surv")) {
    return(parse_surv_endpoints(x, call))
  }
  if (!inherits(x, "bayesieve_intervals")) {
    values <- as_numbers(x, unit, "x", call)
    return(list(lower = values, upper = values))
  }
  lower <- as_numbers(x$lower, unit, "x", call)
  upper <- as_numbers(x$upper, unit, "x", call)
  list(
    lower = replace(lower, is.na(lower) & !is.na(upper), -Inf),
    upper = replace(upper, is.na(upper) & !is.na(lower), Inf)
  )
}

parse_surv_endpoints <- function(x, call) {
  type <- attr(x, "type")
  if (!type %in% c("right", "left", "interval", "counting")) {
    raise_error(c(
      "{.arg x} is a {.cls Surv} of type {.val {type}}. Only right, left and interval censoring
       and delayed entry can be fitted.",
      i = "Give it a status that is 0 or 1, such as whether any event occurred."
    ), call)
  }
  x <- extract_surv_columns(x, call)
  x[!stats::complete.cases(x), ] <- NA
  entry <- if (type == "counting") x[, 1]
  if (type == "counting") x <- x[, -1, drop = FALSE]
  # The interval type's codes: 0 is right censored, 1 exact, 2 left censored and 3 an interval.
  status <- if (type == "left") 2 - x[, 2] else x[, ncol(x)]
  upper <- lower <- replace(x[, 1], is.na(status), NA)
  upper[which(status == 3)] <- x[which(status == 3), 2]
  lower[which(status == 2)] <- -Inf
  upper[which(status == 0)] <- Inf
  check_nonempty_intervals(lower, upper, call)
  c(list(lower = lower, upper = upper), if (type == "counting") list(entry = entry))
}

# Surv() strips the class of its times without consulting it, and records their attributes.
extract_surv_columns <- function(x, call) {
  columns <- unname(unclass(x))
  input_attributes <- attr(x, "inputAttributes")
  for (index in seq_len(ncol(columns) - 1)) {
    time_attributes <- input_attributes[[c("time", "time2")[index]]]
    if ("integer64" %in% time_attributes[["class"]]) {
      raise_error(c(
        "{.arg x} is a {.cls Surv} of {.cls integer64} times, which {.fn Surv} does not convert.",
        i = "Pass the times to {.fn Surv} through {.fn as.double}."
      ), call)
    }
    if ("haven_labelled" %in% time_attributes[["class"]]) {
      times <- columns[, index]
      attributes(times) <- time_attributes[names(time_attributes) != "names"]
      columns[, index] <- as_numbers(times, NULL, "x", call)
    }
  }
  columns
}
