# Formatting of numbers, ranges and labelled fields.

format_number <- function(x, digits = 3) {
  vapply(x, format, "", digits = digits, big.mark = ",", scientific = 4)
}

# An estimate and its limits, with enough digits to distinguish the limits, and at least two
# significant digits in each number.
format_interval <- function(values) {
  if (all(values == round(values) & abs(values) < 1e9, na.rm = TRUE)) {
    return(format_number(values))
  }
  width <- values[3] - values[2]
  resolution <- pmin(abs(values), if (isTRUE(width > 0)) width else abs(values) / 10)
  resolution[which(values == 0)] <- width
  decimals <- 1 - floor(log10(resolution))
  mapply(format_decimals, values, decimals)
}

# Trailing zeros are kept, as they are significant.
format_decimals <- function(value, decimals) {
  if (!is.finite(value) || !is.finite(decimals) || (value == 0 && decimals > 6)) {
    return(format(value))
  }
  exponent <- floor(log10(abs(value)))
  if (value != 0 && (exponent < -5 || exponent > 11)) {
    sprintf("%.*e", min(exponent + decimals, 15), value)
  } else {
    sprintf("%.*f", max(decimals, 0), round(value, decimals))
  }
}

# `unit` is an empty vector of a date, time, difftime or units class, or NULL for plain numbers.
apply_unit <- function(numbers, unit) {
  if (!is.null(unit)) attributes(numbers) <- attributes(unit)
  numbers
}

# Whether values are multiples of a unit, such as days or metres, and not points in time.
is_measurement_unit <- function(unit) {
  inherits(unit, c("difftime", "units"))
}

format_unit <- function(unit) {
  if (inherits(unit, "units")) loadNamespace("units")
  as.character(units(unit))
}

format_value <- function(numbers, unit, digits = 7) {
  if (is.null(unit)) {
    return(format_number(numbers, digits))
  }
  text <- if (is_measurement_unit(unit)) {
    paste(format_number(numbers, digits), format_unit(unit))
  } else {
    format(apply_unit(round(replace(numbers, is.infinite(numbers), NA)), unit))
  }
  ifelse(is.finite(numbers), text, as.character(numbers))
}

format_range <- function(range, unit = NULL) {
  paste(format_value(range, unit), collapse = " to ")
}

format_argument <- function(value) {
  if (is.numeric(value)) {
    return(toString(format_number(value), width = 30))
  }
  text <- deparse1(body(value))
  if (nchar(text) <= 30 && !is.primitive(value)) text else "a function"
}

write_fields <- function(title, fields) {
  writeLines(title)
  writeLines(paste0("  ", format(paste0(names(fields), ":")), " ", fields))
}

is_date_unit <- function(unit) inherits(unit, c("Date", "POSIXct"))
