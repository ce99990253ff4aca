#' A parametric family
#'
#' Describes a family for [jeffreys_prior()], [fisher_information()], [parameter_space()] and
#' related functions. A built-in family's name is accepted wherever a family is.
#'
#' @section Built-in families:
#' | Name | Parameters |
#' |---|---|
#' | `"norm"`, `"lnorm"` | `mean`, `sd`; `meanlog`, `sdlog` |
#' | `"exp"` | `rate` |
#' | `"gamma"` | `shape`, and `rate` or `scale` |
#' | `"beta"` | `shape1`, `shape2` |
#' | `"weibull"` | `shape`, `scale` |
#' | `"cauchy"`, `"logis"` | `location`, `scale` |
#' | `"t"` | `location`, `scale`, `df` |
#' | `"pois"` | `lambda` |
#' | `"binom"` | `prob`, with `size` fixed, by default at 1 |
#' | `"geom"` | `prob` |
#' | `"nbinom"` | `size`, and `prob` or `mu` |
#' | `"multinom"` | `prob1`, `prob2` and so on, for all categories but the last |
#'
#' Naming `scale` or `mu`, in `parameters`, `fixed` or a space, chooses that form. The multinomial's
#' `size` is fixed. Its data are single trials, as the indices of their categories, so pass a table
#' of counts as `weights`.
#'
#' @section Your own family:
#' `density` is called with a vector `x` and one value of each parameter, by name. It should take
#' `log = TRUE`, as the tails and narrow peaks of a plain density underflow. Without `cdf` and
#' `quantile` the package integrates the density. That is slower, and loses accuracy, to about 1e-3,
#' if the support depends on the parameters.
#'
#' A family that is given by its `information` alone has priors, but cannot be fitted. That covers
#' models whose observations are vectors.
#'
#' @param density A built-in family's name, or a function like R's `d*(x, ..., log)`. Any other
#'   name, such as `"gumbel"`, stands for `dgumbel()`, with `pgumbel()` and `qgumbel()` if they
#'   exist.
#' @param parameters A named list with the range of each parameter, of which there may be ten. For a
#'   built-in family, their names.
#' @param support The lower and upper bound, or a function of the parameters that returns them.
#'   For a built-in family it is an error to give this, `discrete`, `cdf`, `quantile` or
#'   `information`.
#' @param discrete Whether the values are whole numbers.
#' @param fixed A named list of values at which to hold parameters.
#' @param cdf,quantile Functions like R's `p*()` and `q*()`. `cdf` gets `lower.tail` and
#'   `log.p` if it has those arguments, which keeps far tails accurate.
#' @param information A function of the parameters that returns the Fisher information of one
#'   observation. It replaces the numerical integral.
#' @param categories The multinomial's number of categories, at most 11.
#' @returns A family, of class `bayesieve_family`.
#' @seealso [reparameterise()], [family_member()]
#' @examples
#' density_family("norm", fixed = list(sd = 1))
#'
#' dgumbel <- function(x, location, scale, log = FALSE) {
#'   z <- (x - location) / scale
#'   value <- -z - exp(-z) - base::log(scale)
#'   if (log) value else exp(value)
#' }
#' gumbel <- density_family(dgumbel, list(location = c(-Inf, Inf), scale = c(0, Inf)))
#' fisher_information(gumbel, c(location = 0, scale = 2))
#' @export
density_family <- function(density = NULL, parameters = NULL, support = c(-Inf, Inf),
                           discrete = FALSE, fixed = list(), cdf = NULL, quantile = NULL,
                           information = NULL, categories = NULL) {
  call <- environment()
  name <- if (is.character(density)) density[1] else rlang::as_label(substitute(density))
  fixed <- as.list(fixed)
  is_named <- length(fixed) == 0 || rlang::is_named(fixed)
  check_requirement(is_named, fixed, "a named list", "fixed", call)
  if (rlang::is_string(density, builtin_names)) {
    is_given <- c(
      support = !missing(support), discrete = !missing(discrete), cdf = !is.null(cdf),
      quantile = !is.null(quantile), information = !is.null(information)
    )
    check_builtin_arguments(density, parameters, names(which(is_given)), call)
    return(build_builtin_family(density, fixed, as.character(parameters), categories, call))
  }
  functions <- list(d = density, p = cdf, q = quantile, information = information)
  if (rlang::is_string(density)) {
    named <- find_distribution_functions(density, caller_env())
    if (is.null(named$d)) {
      raise_error(c(
        "There is no family {.val {density}}.", i = "Those built in are {.val {builtin_names}}."
      ))
    }
    functions[1:3] <- list(named$d, cdf %||% named$p, quantile %||% named$q)
  }
  check_function(functions$d, allow_null = !is.null(information), "density")
  check_function(cdf, allow_null = TRUE)
  check_function(quantile, allow_null = TRUE)
  check_function(information, allow_null = TRUE)
  check_flag(discrete)
  if (!is.function(support)) check_range(support)
  check_parameter_ranges(parameters, call)
  if (is.null(density)) {
    name <- "a model given by its information"
  } else {
    check_has_arguments(functions$d, c(names(parameters), names(fixed)), "density", call)
  }
  domain <- new_domain(as_domain_type(discrete))
  new_family(
    name, parameters, fixed, if (is.function(support)) domain else replace_support(domain, support),
    support_function = if (is.function(support)) support, functions = functions
  )
}

# `given` names the arguments that only a user's own density takes.
check_builtin_arguments <- function(name, parameters, given, call) {
  if (is.list(parameters)) {
    raise_error(
      "A built-in family has its own ranges. Narrow them with {.fn parameter_space}.", call
    )
  }
  if (length(given) > 0) {
    raise_error(c(
      "{.arg {given}} cannot be set for the built-in family {.val {name}}.",
      i = if ("support" %in% given) {
        "If values outside a range could not have been observed, give {.fn bayes_density} that range
         as {.arg truncation}."
      },
      i = "To define your own family, give {.arg density} as a function."
    ), call)
  }
}

#' Reparameterise a family
#'
#' A nuisance or reference prior depends on how the parameters are split, so the one of interest
#' must be a parameter of the family. This makes it one.
#'
#' The information is transformed by the Jacobian of `transform`. Its determinant stays accurate
#' even where the new parameters are nearly confounded, unlike that of a matrix written directly in
#' them.
#'
#' @inheritParams fisher_information
#' @param transform A vectorised function of the new parameters that returns a named list of the
#'   original ones.
#' @param parameters A named list with the range of each new parameter.
#' @returns A family, as from [density_family()].
#' @examples
#' by_mean <- reparameterise(
#'   "gamma", function(mean, shape) list(shape = shape, rate = shape / mean),
#'   parameters = list(mean = c(0, Inf), shape = c(0, Inf))
#' )
#' fisher_information(by_mean, c(mean = 2, shape = 3))
#' @export
reparameterise <- function(family, transform, parameters) {
  call <- environment()
  check_function(transform)
  check_parameter_ranges(parameters, call)
  check_has_arguments(transform, names(parameters), "transform", call)
  trial <- do.call(transform, split_theta_columns(generate_reference_points(parameters)))
  family <- as_family(family, names(trial))
  expected <- names(family$parameters)
  is_valid <- is.list(trial) && setequal(names(trial), expected) &&
    length(expected) == length(parameters) && all(lengths(trial) %in% c(1, 3))
  if (!is_valid) {
    raise_error(
      "{.arg transform} must be vectorised, and return a list of {.val {expected}} from as many
       parameters."
    )
  }
  new_family(
    family$name, parameters, list(), family$domain,
    support_function = family$support_function, parent = family, transform = transform
  )
}

# `domain` covers the supports of all members. A `support_function` gives each member's own. `...`
# holds the key of a `builtin`, a user's `functions`, or a `parent` family and a `transform`.
new_family <- function(name, parameters, fixed, domain, support_function = NULL, ...) {
  structure(
    list(
      name = name, parameters = lapply(parameters[!names(parameters) %in% names(fixed)], as.double),
      fixed = fixed, parameter_order = names(parameters), domain = domain,
      support_function = support_function, ...
    ),
    class = "bayesieve_family"
  )
}

# `parameter_names` choose between R's two parameterisations of the gamma and negative binomial.
build_builtin_family <- function(name, fixed, parameter_names, categories, call) {
  mentioned <- c(parameter_names, names(fixed))
  variants <- c(scale = "gamma_scale", mu = "nbinom_mu")
  key <- c(unname(variants[names(variants) %in% mentioned & startsWith(variants, name)]), name)[1]
  entry <- builtin_families[[key]]
  if (name == "multinom") {
    probability_count <- sum(startsWith(parameter_names, "prob"))
    if (is.null(categories) && probability_count > 0) categories <- probability_count + 1
    check_count(categories, 2, 11, call = call)
    entry$parameters[sprintf("prob%d", seq_len(categories - 1))] <- list(0:1)
    entry$support <- c(1, categories)
  }
  check_parameter_names(mentioned, names(entry$parameters), call)
  fixed <- c(fixed, entry$fixed[setdiff(names(entry$fixed), names(fixed))])
  for (parameter in names(fixed)) {
    check_parameter_value(fixed[[parameter]], entry$parameters[[parameter]], parameter, call)
  }
  if (length(entry$fixed) > 0) check_count(fixed$size, 1, 1e12, arg = "size", call = call)
  support <- entry$support %||% c(0, fixed$size)
  domain <- new_domain(entry$type, support[1], support[2])
  new_family(name, entry$parameters, fixed, domain, builtin = key)
}

find_distribution_functions <- function(name, env) {
  lapply(c(d = "d", p = "p", q = "q"), \(prefix) get0(paste0(prefix, name), env, mode = "function"))
}

as_family <- function(family, parameter_names = NULL, arg = caller_arg(family),
                      call = caller_env()) {
  if (inherits(family, "bayesieve_parameter_space")) {
    return(family$family)
  }
  if (rlang::is_string(family, builtin_names)) {
    return(build_builtin_family(family, list(), as.character(parameter_names), NULL, call))
  }
  if (!inherits(family, "bayesieve_family")) {
    raise_error(c(
      "{.arg {arg}} must be a built-in family's name or a {.fn density_family}, not
       {describe_value(family)}.",
      i = "Those built in are {.val {builtin_names}}."
    ), call)
  }
  family
}

fix_parameters <- function(family, values, call) {
  if (length(values) == 0) {
    return(family)
  }
  if (!is.null(family$builtin)) {
    fixed <- c(values, family$fixed[setdiff(names(family$fixed), names(values))])
    return(build_builtin_family(family$name, fixed, family$parameter_order, NULL, call))
  }
  check_parameter_names(names(values), names(family$parameters), call)
  for (name in names(values)) {
    check_parameter_value(values[[name]], family$parameters[[name]], name, call)
  }
  family$parameters[names(values)] <- NULL
  family$fixed <- c(family$fixed, values)
  family
}

# Three generic points within the ranges. No two parameters are equal and none is zero, because a
# family is most often singular there.
generate_reference_points <- function(ranges) {
  theta <- 0.6 * sin(outer(1:3, seq_along(ranges), function(i, j) i * 2.4 + j * 1.1))
  for (j in seq_along(ranges)) {
    theta[, j] <- invert_link(theta[, j], ranges[[j]][1], ranges[[j]][2])$x
  }
  structure(theta, dimnames = list(NULL, names(ranges)))
}

check_parameter_ranges <- function(parameters, call) {
  is_valid <- is.list(parameters) && length(parameters) %in% 1:10 &&
    rlang::is_dictionaryish(parameters)
  check_requirement(is_valid, parameters, "a named list of one to ten ranges", "parameters", call)
  for (name in names(parameters)) check_range(parameters[[name]], name, call)
}

check_parameter_names <- function(names, known, call) {
  unknown <- setdiff(names, known)
  if (length(unknown) > 0) {
    raise_error(
      "The family has no parameter {.val {unknown[1]}}. Its parameters are {.val {known}}.", call
    )
  }
}

check_has_arguments <- function(f, names, arg, call) {
  absent <- setdiff(names, names(formals(args(f))))
  if (length(absent) > 0 && !has_argument(f, "...")) {
    raise_error("{.arg {arg}} has no argument {.val {absent[1]}}.", call)
  }
}

# Only a probability may equal a bound of its range.
check_parameter_value <- function(value, range, arg, call) {
  is_closed <- identical(as.double(range), c(0, 1))
  is_valid <- is_number(value) &&
    ((value > range[1] && value < range[2]) || (is_closed && value %in% range))
  requirement <- sprintf("a number between %g and %g", range[1], range[2])
  check_requirement(is_valid, value, requirement, arg, call)
}

#' @export
format.bayesieve_family <- function(x, ...) {
  fixed <- vapply(x$fixed, \(value) if (is.numeric(value)) format_argument(value) else "...", "")
  arguments <- c(names(x$parameters), sprintf("%s = %s", names(fixed), fixed))
  sprintf("%s(%s)", x$name, toString(arguments))
}

#' @export
print.bayesieve_family <- function(x, ...) {
  writeLines(paste(if (is_integer_domain(x$domain)) "Discrete family:" else "Family:", format(x)))
  ranges <- vapply(x$parameters, format_range, "")
  writeLines(sprintf("  %s from %s", format(names(ranges)), ranges))
  invisible(x)
}
