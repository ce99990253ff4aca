# What a prior implements. CONTRIBUTING.md has an example.

# A prior declares each capability that it has. Anything else that the data or a method needs is
# refused, with this message.
capability_errors <- local({
  hint <- "Use {.fn dirichlet_mixture}, {.fn exponential_series} or {.fn logistic_gaussian}."
  list(
    censoring = c("{name} cannot fit censored or grouped data.", i = hint),
    truncation = c("{name} cannot fit truncated data.", i = hint),
    rounding = c(
      "{name} cannot fit rounded data.",
      i = "To take tied values as exact, give {.code rounding = 0}."
    ),
    evidence = "{name} has no evidence.",
    loo = "{name} has no leave-one-out score."
  )
})

all_capabilities <- names(capability_errors)

# `arguments` are shown by format(). `domain` is the default for the data. `...` holds the fields of
# the class.
new_prior <- function(class, label, arguments = list(), default_power = 0.5, domain = new_domain(),
                      capabilities = character(), ...) {
  structure(
    list(
      label = label, arguments = arguments, default_power = default_power, domain = domain,
      capabilities = capabilities, ...
    ),
    class = c(paste0("bayesieve_", class), "bayesieve_prior")
  )
}

check_capabilities <- function(prior, required, call) {
  absent <- required[!required %in% prior$capabilities]
  if (length(absent) > 0) {
    env <- rlang::env(name = sprintf("The prior \"%s\"", prior$label))
    raise_error(capability_errors[[absent[1]]], call, .envir = env)
  }
}

# Returns a new_posterior(), whose `sampling` comes from run_until_converged() or
# new_independent_sampling(). A `power` of zero asks for the prior.
fit_posterior <- function(prior, observations, power, control, call) {
  UseMethod("fit_posterior")
}

# The log evidence of the continuous part of the data, as a `value` and its `se`. A rounded value
# contributes its probability over the width of its interval.
compute_log_evidence <- function(posterior, prior, observations, power, se, threads) {
  UseMethod("compute_log_evidence")
}

#' @export
compute_log_evidence.default <- function(posterior, prior, observations, power, se, threads) {
  posterior$evidence %||% raise_error("The posterior has no {.field evidence}.", NULL)
}

#' @export
format.bayesieve_prior <- function(x, ...) {
  shown <- Filter(function(value) is.numeric(value) || is.function(value), x$arguments)
  if (length(shown) == 0) {
    return(x$label)
  }
  arguments <- paste(names(shown), "=", vapply(shown, format_argument, ""))
  sprintf("%s (%s)", x$label, toString(arguments))
}

#' @export
print.bayesieve_prior <- function(x, ...) {
  writeLines(paste("Prior:", format(x)))
  invisible(x)
}
