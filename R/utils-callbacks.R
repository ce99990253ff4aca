# Calls the functions that users supply, and checks their results. `name` refers to the function in
# messages. An error that the function raises propagates unchanged.

has_argument <- function(f, name) {
  name %in% names(formals(args(f)))
}

# Returns one number for each element of `x`. The list `arguments` holds further arguments.
call_vectorised <- function(f, x, name, call, arguments = list()) {
  raise_not_vectorised <- function(parent = NULL) {
    raise_error(c(
      "{name} is not vectorised: it must return one number for each of the {length(x)} points.",
      i = "Use vectorised operations such as {.fn ifelse}, or wrap it in {.fn Vectorize}."
    ), call, parent = parent)
  }
  values <- withCallingHandlers(rlang::inject(f(x, !!!arguments)), error = function(error) {
    scalars <- lapply(
      c(list(x), arguments), function(value) if (length(value) == length(x)) value[1] else value
    )
    if (length(x) > 1 && !inherits(try(do.call(f, scalars), TRUE), "try-error")) {
      raise_not_vectorised(error)
    }
  })
  if (!is.numeric(values) && !is.logical(values)) {
    raise_error("{name} must return numbers, not {.obj_type_friendly {values}}.", call)
  }
  if (length(values) != length(x)) raise_not_vectorised()
  as.double(values)
}

# NaN passes without a warning, because the search for a density's mass evaluates extreme points.
call_log_density <- function(d, x, name, call, arguments = list()) {
  if (has_argument(d, "log")) {
    return(suppressWarnings(call_vectorised(d, x, name, call, c(arguments, log = TRUE))))
  }
  values <- suppressWarnings(call_vectorised(d, x, name, call, arguments))
  negative <- which(values < 0)
  if (length(negative) > 0) {
    raise_error(
      "{name} is negative at {format_number(x[negative[1]])}, so it is not a density.", call
    )
  }
  log(values)
}

# `p` gets `lower.tail` and `log.p` if it has them, as only it can keep a far tail accurate.
call_cdf <- function(p, x, lower_tail, name, call, arguments = list(), log_p = FALSE) {
  has_tail <- has_argument(p, "lower.tail")
  is_log <- log_p && has_argument(p, "log.p")
  flags <- list(lower.tail = lower_tail, log.p = TRUE)[c(has_tail, is_log)]
  values <- call_vectorised(p, x, name, call, c(arguments, flags))
  if (!has_tail && !lower_tail) values <- if (is_log) log(-expm1(values)) else 1 - values
  if (log_p && !is_log) log(values) else values
}

check_normalisation <- function(integrals, tolerance, name, support, call) {
  worst <- integrals[order(-abs(integrals - 1), na.last = FALSE)[1]]
  if (!isTRUE(abs(worst - 1) <= tolerance)) {
    raise_error(c(
      "{name} integrates to {format_number(worst, 7)} over {format_range(support)}, not to one.",
      i = "Check its normalising constant, and {.arg support}."
    ), call)
  }
}
