#' Jeffreys' prior, or your own, on a family's parameters
#'
#' `jeffreys_prior()` has the density \eqn{\sqrt{\det I(\theta)}}{sqrt(det I)}, where \eqn{I} is the
#' [fisher_information()]. Ghosal, Ghosh and Ramamoorthi (1997) show that it is the limit of uniform
#' distributions on ever finer Hellinger packings. On a whole family it is often improper.
#' `parameter_prior()` takes any log density.
#'
#' The prior is that of complete observations, whatever censoring or truncation the data have.
#'
#' @section The posterior:
#' The whole parameter space is searched for modes, from many starting points and along each axis,
#' unless the family is built in and known to have one mode. With up to three parameters each mode
#' gets a quadrature grid, which grows and is refined until the integral is stable. The estimate,
#' [coef()][coef.bayesieve_fit] and related summaries then have no Monte Carlo error, and the draws
#' are independent. With more parameters, very many modes or a discontinuous density, a
#' Metropolis-Hastings sampler is used. If there are several modes, sequential Monte Carlo first
#' explores the space, and the sampler then jumps between them. No search can guarantee to find a
#' narrow peak that leaves no trace in the density around it.
#'
#' An improper posterior is an error. It is recognised by mass that does not decay, so one whose
#' divergence lies far beyond a billionth of its peak is taken as proper. A tail that decays into a
#' region where the density cannot be computed is cut off there, if it loses less than 1% of the
#' mass. Your own density must integrate to one. That is checked at a few points of the space, and
#' at a few posterior draws.
#'
#' Built-in families with sufficient statistics take one pass over the data. For others, more than
#' 2000 distinct values are replaced by pairs of points that keep three moments within fine bins. A
#' rounding that would move the posterior by less than 0.001 of its sd is ignored. A prior that is
#' expensive to evaluate is replaced near the mode by a polynomial, if that is accurate to 0.002 in
#' the log.
#'
#' @section Discrete families:
#' The data must be whole numbers, and densities are probabilities. An interval and a truncation
#' include both their endpoints, so `truncation = c(1, Inf)` leaves out only zero.
#'
#' @section Regression:
#' With a formula, [bayes_density()] fits a regression. The formula drives the family's location or
#' scale, through the link of a `stats::family`, or else through the identity, log or logit that the
#' parameter's range implies. `"gamma"` then has a `scale`, and `"nbinom"` a mean `mu`. For `"beta"`
#' the formula drives `shape1`. For `"exp"` it drives the `rate`, so the signs are opposite to those
#' of `survreg()`. `fitted()` gives that parameter, which need not be the mean. Coefficients have
#' the names that [glm()] gives them. Another parameter is on its own scale, or if it is in
#' `formulas` has coefficients such as `shape:sex`. The extra parameter of `gaussian()` is `sd`,
#' that of `Gamma()` is `shape`, and that of `inverse.gaussian()` is `dispersion`.
#'
#' With `density_family("multinom", categories = 3)` the response is a factor or its indices, and
#' the formula drives the log odds of each category against the first, `logit2` and `logit3`.
#' `predict()` gives each index's probability, and `fitted()` the most probable category.
#'
#' Jeffreys' prior is that of all the parameters together, from the information of the rows as if
#' none were censored or truncated. For a normal linear model with \eqn{p} coefficients it is
#' \eqn{\sigma^{-p - 1}}{1 / sd^(p + 1)}. `nuisance_prior(gaussian(), "mean")` gives \eqn{1 /
#' \sigma}, and so the intervals of [lm()]. A `log_density` takes the coefficients and the other
#' parameters as [coef()][coef.bayesieve_fit] names them, and must be finite wherever the likelihood
#' is.
#'
#' A binomial response is as in [glm()]. Other `weights` are frequencies or sampling weights, never
#' precisions. Sampling weights are scaled down until no coefficient's interval is too narrow, so
#' others may be too wide. Tied values are exact unless `rounding` is given. The limit is 300
#' coefficients.
#'
#' The sampler is Hamiltonian Monte Carlo from one mode, so it can miss another. The families of
#' [glm()] and the built-in ones are computed in C++. For a censored or truncated response that
#' holds for `"norm"`, `"lnorm"`, `"logis"`, `"cauchy"`, `"weibull"` and `"exp"`. Other models, and
#' a `log_density`, are called in R on one thread, and take seconds. Your own family may have four
#' parameters, and is much faster if its functions take vectors of them. Its information is
#' interpolated.
#'
#' @param model,family A built-in family's name, a [density_family()], a [parameter_space()], or a
#'   `stats::family` such as `binomial("probit")`.
#' @param log_density The log of the prior density, up to a constant. It is a function of one value
#'   of each parameter by name, or of one named vector.
#' @param formulas For a regression, a named list of one-sided formulas for further parameters.
#' @param parameter For a regression, the name of the parameter that the main formula drives.
#' @returns A prior for [bayes_density()], whose default power is 1. [prior_density()] evaluates it.
#' @inherit random_histogram references
#' @seealso [nuisance_prior()]
#' @examples
#' fit <- bayes_density(precip, jeffreys_prior("gamma"))
#' confint(fit)
#' plot(fit, type = "parameters")
#'
#' summary(bayes_density(am ~ wt, mtcars, jeffreys_prior(binomial())))
#'
#' # Counts, under a proper prior
#' prior <- parameter_prior("pois", function(lambda) dgamma(lambda, 2, 1, log = TRUE))
#' plot(bayes_density(discoveries, prior))
#' @export
jeffreys_prior <- function(model, formulas = NULL, parameter = NULL) {
  call <- environment()
  regression <- parse_regression_arguments(model, formulas, parameter, NULL, "model", call)
  space <- regression$space
  check_regular_family(space, call)
  new_parameter_prior(
    "jeffreys_prior", "Jeffreys' prior", regression, !is_builtin_family(space$family)
  )
}

#' @rdname jeffreys_prior
#' @export
parameter_prior <- function(family, log_density, formulas = NULL, parameter = NULL) {
  call <- environment()
  check_function(log_density)
  names <- names(formals(log_density))
  alternative <- if (rlang::is_string(family)) alternative_parameters[family]
  regression <- parse_regression_arguments(
    family, formulas, parameter, intersect(names, alternative), "family", call
  )
  space <- regression$space
  check_space_densities(space, call)
  prior <- new_parameter_prior(
    "given_prior", "A given prior", regression, FALSE,
    log_density = log_density
  )
  # Any other argument may stand for coefficients, which only a formula will name.
  if (all(names %in% c(space$family$parameter_order, "..."))) {
    evaluate_unnormalised_log_prior(prior, find_space_points(space, call), call)
  }
  prior
}

# The `space` of `model`, and those of `link`, `glm_name`, `formulas` and `parameter` that apply.
# `names` choose a built-in family's parameterisation.
parse_regression_arguments <- function(model, formulas, parameter, names, arg, call) {
  is_one_sided <- function(x) rlang::is_formula(x, lhs = FALSE)
  is_valid <- is.null(formulas) ||
    (
      is.list(formulas) && rlang::is_dictionaryish(formulas) &&
        all(vapply(formulas, is_one_sided, TRUE))
    )
  check_requirement(is_valid, formulas, "a named list of one-sided formulas", "formulas", call)
  glm <- parse_glm_family(model, call)
  is_valid <- is.null(parameter) || (rlang::is_string(parameter) && is.null(glm))
  check_requirement(
    is_valid, parameter, "the name of a parameter, and not given with a stats::family", "parameter",
    call
  )
  named <- c(parameter, names(formulas))
  space <- as_parameter_space(glm$family %||% model, c(names, named), arg, call)
  check_parameter_names(named, names(space$ranges), call)
  Filter(
    length,
    list(
      space = space, link = glm$link, glm_name = glm$glm_name, formulas = formulas,
      parameter = parameter
    )
  )
}

# `requires_quadrature` says that each evaluation of the density takes an integral.
new_parameter_prior <- function(class, label, regression, requires_quadrature, ...) {
  space <- regression$space
  rlang::inject(new_prior(
    c(class, "parameter_prior"), paste(label, "on", format(space)),
    default_power = 1, domain = space$family$domain, capabilities = all_capabilities, !!!regression,
    requires_quadrature = requires_quadrature, cache = new.env(parent = emptyenv()), ...
  ))
}

check_needs_no_formula <- function(prior, call) {
  if (isTRUE(prior$needs_formula) || length(prior$formulas) > 0) {
    raise_error("This prior is for a regression. Give {.fn bayes_density} a formula.", call)
  }
}

# The log density at points of the prior's space, up to a constant. Where that cannot be computed, a
# `call` of NULL gives NaN, and any other gives an error.
evaluate_unnormalised_log_prior <- function(prior, theta, call) {
  if (nrow(theta) == 0) {
    return(double())
  }
  UseMethod("evaluate_unnormalised_log_prior")
}

#' @export
evaluate_unnormalised_log_prior.bayesieve_jeffreys_prior <- function(prior, theta, call) {
  compute_information_log_determinant(prior$space$family, theta, call) / 2
}

#' @export
evaluate_unnormalised_log_prior.bayesieve_given_prior <- function(prior, theta, call) {
  results <- map_theta_rows(prior$log_density, theta)
  check_result_lengths(results, 1, "{.arg log_density} must return one number", call)
  as.double(unlist(results))
}
