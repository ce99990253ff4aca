# Errors, and checks of single arguments. Each check names the argument and the user's call.

# `message` is a cli template. Users' text enters only as a value, and is never evaluated.
raise_error <- function(message, call = caller_env(), ..., class = NULL, .envir = parent.frame()) {
  cli::cli_abort(message, ..., call = call, .envir = .envir, class = c(class, "bayesieve_error"))
}

is_number <- function(x) {
  is.numeric(x) && length(x) == 1 && !is.na(x)
}

describe_value <- function(x) {
  if (is.atomic(x) && !is.object(x) && length(x) %in% 1:2) {
    return(deparse1(unname(x), control = NULL))
  }
  cli::format_inline("{.obj_type_friendly {x}}")
}

check_requirement <- function(is_valid, x, requirement, arg, call) {
  if (!is_valid) {
    raise_error("{.arg {arg}} must be {requirement}, not {describe_value(x)}.", call)
  }
}

check_number <- function(x, allow_null = FALSE, arg = caller_arg(x), call = caller_env()) {
  is_valid <- (allow_null && is.null(x)) || (is_number(x) && is.finite(x))
  check_requirement(is_valid, x, "a finite number", arg, call)
}

check_positive <- function(x, max = Inf, allow_null = FALSE,
                           arg = caller_arg(x), call = caller_env()) {
  is_valid <- (allow_null && is.null(x)) || (is_number(x) && is.finite(x) && x > 0 && x <= max)
  requirement <- if (is.finite(max)) sprintf("a number in (0, %g]", max) else "a positive number"
  check_requirement(is_valid, x, requirement, arg, call)
}

check_count <- function(x, min, max, allow_null = FALSE, arg = caller_arg(x), call = caller_env()) {
  is_valid <- (allow_null && is.null(x)) || (is_number(x) && x == round(x) && x >= min && x <= max)
  check_requirement(is_valid, x, sprintf("a whole number from %.0f to %.0f", min, max), arg, call)
}

check_flag <- function(x, arg = caller_arg(x), call = caller_env()) {
  check_requirement(rlang::is_bool(x), x, "TRUE or FALSE", arg, call)
}

check_function <- function(x, allow_null = FALSE, arg = caller_arg(x), call = caller_env()) {
  check_requirement(is.function(x) || (allow_null && is.null(x)), x, "a function", arg, call)
}

check_level <- function(x, arg = caller_arg(x), call = caller_env()) {
  check_requirement(is_number(x) && x > 0 && x < 1, x, "a number between 0 and 1", arg, call)
}

check_range <- function(x, arg = caller_arg(x), call = caller_env()) {
  is_valid <- is.numeric(x) && length(x) == 2 && !anyNA(x) && x[1] < x[2]
  check_requirement(is_valid, x, "two numbers, the lower first", arg, call)
}

check_class <- function(x, class, constructor, arg = caller_arg(x), call = caller_env()) {
  check_requirement(inherits(x, class), x, paste("made by", constructor), arg, call)
}

check_memory <- function(double_count, hint, call) {
  if (double_count > 2^28) {
    raise_error(c(
      "The result would take {format_number(double_count / 2^27)} GiB, and the limit is 2 GiB.",
      i = hint
    ), call)
  }
}
