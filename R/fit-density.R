#' Estimate a density, with its uncertainty
#'
#' Draws densities from the posterior that is proportional to
#' \eqn{\mathrm{prior}(f) \prod_i f(x_i)^{\mathrm{power}}}{prior(f) * prod f(x_i)^power}.
#' This page is for one variable. See [bayes_density.formula()] for covariates, and
#' [bayes_density.data.frame()] for several columns.
#'
#' @section The power:
#' With a power below one the posterior is consistent in Hellinger distance whenever the prior gives
#' mass to every Kullback-Leibler neighbourhood of the truth (Walker and Hjort, 2001). The ordinary
#' posterior, at power one, needs more than that. The cost is a wider band: at power one half it is
#' about as wide as half of the data would give. The theorem is for a fixed prior, and does not
#' cover one whose scale or transformation is taken from the data, as the defaults are.
#'
#' @section Ties:
#' Tied values show how the data were recorded. One model of that is fitted to their counts, once,
#' and `print()` states what it found. A count is attributed to the recording only as far as no
#' density through the neighbouring counts explains it, so a narrow peak stays a peak.
#'
#' | Recording | How it is fitted |
#' |---|---|
#' | Floating-point error, or 32-bit floats | The variants of a value are merged. |
#' | One grid | Each value is its rounding interval. |
#' | Several grids, as for reported ages | A value is divided among the grids that hold it. |
#' | An uneven grid, as of logarithms | Each interval extends halfway to the neighbours. |
#' | Irregular heaps, as of wages or ratios | Heaps are spread over their neighbourhoods. |
#' | Copied rows, as from a join | The sample size is about the number of distinct values. |
#' | Up to ten atoms, such as exact zeros | Each is a point mass, with Jeffreys' prior. |
#'
#' Spread heaps show no detail that holds less than 2% to 8% of the data, and a parametric family
#' reads them as recorded. More rows do not reduce the bias of spreading, so the sample size is
#' limited to that at which sampling error equals the remaining misfit. If groups of copies differ
#' so much in size that the rows and the distinct values have different distributions, the fit
#' describes the rows. A value on a bound stands for half a cell, unless the counts show a whole
#' one, as they do for values that were rounded down.
#'
#' Giving `rounding` turns off other grids, heaps and copies. Under `weight_type = "frequency"` no
#' row is a copy, and heaps do not limit the sample size.
#'
#' A censored interval may contain an atom. A `Surv` interval includes its upper endpoint, and an
#' [interval_data()] interval includes neither. Such a row is weighted by its estimated probability
#' of not being an atom, and the band of the density ignores the uncertainty about that.
#'
#' @section Natural bounds:
#' With no `support`, zero is a bound if no value passes it and a fit on the whole line would put
#' about 0.5% of its mass beyond, or 0.1% for data that are skewed away from it. 1 or 100 is an
#' upper bound if a value lies on it, or the upper tail is short or cut off there. A `Surv` with no
#' negative time has the bound zero, or its first entry time. Dates and times get no bounds, nor
#' does a side that `truncation` hides.
#'
#' With fewer than 100 observations, a fit that still puts over 1% of its mass beyond zero is
#' repeated with that bound.
#'
#' Only the mixture, tree, histogram, series and process infer bounds or counts. Giving them a
#' `centre`, `mean`, `widening`, `bandwidth`, `base_mean`, `base_sd`, `a`, `bins`, `tau` or
#' `covariance` turns inference off. A `Surv` keeps its bound unless the prior's location is given.
#'
#' @section Counts:
#' Whole numbers that crowd at zero or one are read as counts. Intervals, a `Surv` and data with
#' units are counts only with `discrete = TRUE`. `atoms` and `rounding` do not apply.
#'
#' A prior on continuous densities describes a latent variable, and the count \eqn{k} is its cell
#' from \eqn{k - 1/2} to \eqn{k + 1/2}. If the prior has its own bound, the cells start there, so
#' `jeffreys_prior("exp")` fits a geometric distribution. Under a nonparametric prior with no
#' settings given, a number gets a separate probability if it was observed more than 300 times, or
#' far more often than both neighbours. That fits excess zeros and 0/1 data. There are at most 256
#' such numbers, none inside a censored interval, and none if truncation differs by row.
#'
#' @section Circular data:
#' With a `period`, values are wrapped into the range from 0 to `period`, or into a `support` of
#' that length such as `c(-pi, pi)`. Write an interval across the wrap point as 23 to 25. The
#' kernels of [dirichlet_mixture()] become wrapped normals. For other priors the data are unwrapped
#' in the proportions of a small pilot mixture, the prior is fitted on the line, and each drawn
#' density is summed over the periods. A family, centre or space whose support is one period is used
#' as it is, and is continuous at the wrap point only if its own densities are. `truncation` and
#' `discrete` do not apply.
#'
#' @section Large samples:
#' For the mixture and the default tree, more than 200 distinct values are counted in bins, and the
#' likelihood is that of the counts. Bins are halved until the data are about uniform within each,
#' and sparse values are kept as they are.
#'
#' @section Weights:
#' A *frequency* of 2 equals a repeated row. Frequencies may sum to at most 1e11.
#'
#' Of *sampling* weights only the ratios matter, and they create no ties. They are scaled to sum to
#' Kish's effective sample size, \eqn{(\sum w)^2 / \sum w^2}{sum(w)^2 / sum(w^2)}, so the band is
#' that of a sample of this size. It is too narrow if the largest weights fall on extreme values.
#' For strata and clusters, give [a formula][bayes_density.formula] and a `design`. Values that are
#' each worth less than a tenth of an observation are replaced by a systematic sample of them with
#' the same total weight, so a negligible weight has a negligible effect wherever its value lies.
#'
#' By default whole numbers are frequencies, and all other weights are sampling weights. Population
#' weights may be whole too. So 50 or more rows, nine in ten with a weight of at least 10, or 20 or
#' more with weights of at least 100, are an error unless they look like a table: each value has the
#' same number of rows, and the values are disjoint intervals, or are regularly spaced, or have
#' counts that follow their spacing. Give `weight_type` to choose. `print()` states the type and the
#' effective sample size.
#'
#' @section Truncation:
#' The fit describes the whole population, observable or not, and each observation's likelihood is
#' divided by the probability of the observable range. The data say little of how much lies outside,
#' so the band is wide. For the distribution of the observable values, give the range as `support`
#' instead.
#'
#' Results beyond a truncation limit, the last follow-up or a detection limit are marked by
#' `print()`, `summary()` and `predict()`.
#'
#' Limits may differ by row. `Surv(entry, exit, event)` is delayed entry, and its first entry time
#' is a natural bound, so the curve is conditional on reaching it, as that of `survfit()` is.
#'
#' @param x The data: numbers, dates, times or time differences, in a vector, a time series, or a
#'   matrix or data frame of one column. Labelled vectors with missing codes, `integer64` and
#'   `units` are read by their own packages. Censored data are an [interval_data()] or a
#'   [survival::Surv()], in which an event recorded on day t has happened by t. Events on day zero
#'   are therefore an atom.
#' @param prior A prior: [dirichlet_mixture()], [polya_tree()], [exponential_series()],
#'   [logistic_gaussian()], [random_histogram()], [simulated_prior()], [jeffreys_prior()],
#'   [nuisance_prior()], [sieve_prior()] or a related prior.
#' @param power The exponent on the likelihood, in (0, 1]. `NULL` is 1 for priors on parameters and
#'   on sieves, and 0.5 for the others.
#' @param support The lower and upper bound of the density. Either may be infinite. `NULL` is the
#'   prior's own support if it has one, and otherwise infers natural bounds. `c(-Inf, Inf)` is the
#'   whole line.
#' @param weights A frequency or a sampling weight for each row.
#' @param weight_type `"frequency"` or `"sampling"`. `NULL` infers it from the weights.
#' @param rounding The width of the grid that the values were recorded on. `NULL` detects it from
#'   the ties, and 0 takes the values as exact.
#' @param truncation The lower and upper limit of the observable values, or a matrix or data frame
#'   of two columns with the limits of each row. A row with a missing limit is a missing value.
#' @param na.rm Whether to drop missing values, with their weights.
#' @param control Settings from [sampler_control()].
#' @param atoms Up to ten values that have a point mass. `NULL` detects them from the ties, and
#'   `numeric()` allows none.
#' @param discrete Whether to give probabilities of whole numbers. `NULL` infers it from the data.
#' @param period The length of the cycle of a variable that wraps, such as 24 for hours of the day,
#'   in the units of `x` or with its own.
#' @param ... Must be empty. For a formula, see [bayes_density.formula()].
#' @returns A fit, of class `bayesieve_fit`. Read it with [predict()][predict.bayesieve_fit],
#'   [plot()][plot.bayesieve_fit], [summary()][summary.bayesieve_fit], [density_draws()] and
#'   [dpredictive()]. It is a plain list, which [saveRDS()] stores whole.
#' @references Walker, S. and Hjort, N. L. (2001). On Bayesian consistency. *Journal of the Royal
#'   Statistical Society B*, 63, 811--821.
#' @examples
#' fit <- bayes_density(faithful$eruptions)
#' fit
#' plot(fit)
#'
#' # Counts, and hours of the day
#' plot(bayes_density(discoveries))
#' plot(bayes_density(rnorm(300, 23.5, 2), period = 24))
#'
#' # Censored survival times
#' if (requireNamespace("survival", quietly = TRUE)) {
#'   days <- with(survival::lung, survival::Surv(time, status))
#'   plot(bayes_density(days), type = "survival")
#' }
#' @export
bayes_density <- function(x, ...) {
  UseMethod("bayes_density")
}

#' @rdname bayes_density
#' @export
bayes_density.default <- function(x, prior = dirichlet_mixture(), power = NULL, support = NULL,
                                  weights = NULL, rounding = NULL, truncation = NULL,
                                  na.rm = FALSE, control = sampler_control(), atoms = NULL,
                                  weight_type = NULL, discrete = NULL, period = NULL, ...) {
  name <- rlang::as_label(substitute(x))
  rlang::check_required(x)
  check_no_other_arguments(...)
  arguments <- list(
    x = x, prior = prior, power = power, support = support, weights = weights, rounding = rounding,
    truncation = truncation, na.rm = na.rm, control = control, atoms = atoms,
    weight_type = weight_type, discrete = discrete, period = period
  )
  fit_density(name, arguments, environment())
}

check_no_other_arguments <- function(..., call = caller_env()) {
  if (...length() > 0) {
    names <- ...names() %||% "" # nolint: object_usage_linter.
    raise_error("{.fn bayes_density} has an unused argument: {.val {names}}.", call)
  }
}

validate_arguments <- function(arguments, call) {
  arguments$prior <- validate_prior(arguments$prior, "prior", call)
  check_positive(arguments$power, max = 1, allow_null = TRUE, "power", call)
  check_flag(arguments$na.rm, "na.rm", call)
  check_class(arguments$control, "bayesieve_control", "sampler_control()", "control", call)
  arguments
}

# `preprocessing` is detected, unless it is given.
fit_density <- function(name, arguments, call, preprocessing = NULL) {
  arguments <- validate_arguments(arguments, call)
  frame <- build_frame_from_arguments(arguments, call)
  distinct <- aggregate_frame(frame, arguments$control$threads)
  domain <- infer_domain(frame, distinct, arguments)
  fit <- fit_frame(name, arguments, domain, frame, distinct, preprocessing, call)
  bounded_domain <- find_violated_domain(fit, frame, distinct)
  if (!is.null(bounded_domain)) {
    fit <- fit_frame(name, arguments, bounded_domain, frame, distinct, preprocessing, call)
  }
  warn_if_unconverged(fit$posterior$sampling, call)
  fit
}

fit_frame <- function(name, arguments, domain, frame, distinct, preprocessing, call) {
  data <- prepare_observations(arguments, domain, frame, distinct, preprocessing, call)
  power <- arguments$power %||% arguments$prior$default_power
  sample_fit(name, arguments, power, data$preprocessing, data$observations, call)
}

# The `observations` on `domain`, and their `preprocessing`.
prepare_observations <- function(arguments, domain, frame, distinct, preprocessing, call,
                                 pattern = NULL) {
  if (!identical(domain, frame$domain)) {
    endpoints <- frame[c("lower", "upper")]
    frame <- build_frame_on_domain(arguments, domain, call)
    is_moved <- !identical(endpoints, frame[c("lower", "upper")])
    if (is_moved) distinct <- aggregate_frame(frame, arguments$control$threads)
  }
  frame$pattern <- pattern[frame$row_id]
  preprocessing <- preprocessing %||%
    detect_preprocessing(frame, distinct, arguments$rounding, arguments$atoms, call)
  list(
    observations = build_observations(frame, distinct, preprocessing), preprocessing = preprocessing
  )
}

sample_fit <- function(name, arguments, power, preprocessing, observations, call) {
  result <- fit_continuous_part(arguments$prior, observations, power, arguments$control, call)
  new_fit(name, arguments, power, preprocessing, result$observations, result$posterior)
}

check_not_derived <- function(fit, call = caller_env()) {
  if (isTRUE(fit$is_derived)) {
    raise_error("A marginal or conditional cannot be refitted alone. Refit its source.", call)
  }
}

#' Fit again, with changes
#'
#' `update()` repeats a fit with some arguments changed. The fit holds its data, so they need not
#' still exist. `draw_prior()` draws from the prior alone, to show what it implies.
#'
#' @inheritParams predict.bayesieve_fit
#' @param x For `update()`, data that replace the old, whose weights are then dropped too. For
#'   `draw_prior()`, a fit, whose prior keeps the scale and transformation that it took from the
#'   data, or a prior that needs no data.
#' @param ... Other arguments of [bayes_density()], by name.
#' @param draws The number of draws to keep, as in [sampler_control()].
#' @returns A fit. That of `draw_prior()` has power 0 or no data.
#' @examples
#' fit <- bayes_density(precip)
#' update(fit, power = 1)
#' update(fit, precip[1:30], draws = 4000)
#'
#' plot(draw_prior(fit), curves = 10)
#' @export
update.bayesieve_fit <- function(object, x, ..., draws = NULL) {
  object <- validate_fit(object)
  check_not_derived(object)
  changes <- list(...)
  unknown <- setdiff(rlang::names2(changes), names(formals(bayes_density.default)))
  if (length(unknown) > 0) {
    raise_error(
      "A change must be named as an argument of {.fn bayes_density}, unlike {.val {unknown}}."
    )
  }
  if (!missing(x)) {
    object$name <- rlang::as_label(substitute(x))
    object$arguments[c("x", "weights", "weight_type")] <- list(x, NULL, NULL)
    object$arguments[c("effective_size", "aggregation")] <- NULL
    if (is_limit_table(object$arguments$truncation)) object$arguments["truncation"] <- list(NULL)
  }
  if (any(c("weights", "weight_type") %in% names(changes))) check_has_rows(object, "Reweighting")
  object$arguments[names(changes)] <- changes
  if (!is.null(draws)) {
    object$arguments$control$draws <- draws
    object$arguments$control <- do.call(sampler_control, unclass(object$arguments$control))
  }
  keeps_data <- missing(x) && all(names(changes) %in% c("power", "control"))
  fit_density(object$name, object$arguments, environment(), if (keeps_data) object$preprocessing)
}

#' @rdname update.bayesieve_fit
#' @export
draw_prior <- function(x, ...) {
  if (inherits(x, "bayesieve_prior")) {
    fit <- bayes_density(double(), x, ...)
    fit$name <- "x"
    return(fit)
  }
  rlang::check_dots_empty()
  x <- validate_fit(x)
  check_not_derived(x)
  fit <- sample_fit(x$name, x$arguments, 0, x$preprocessing, restore_observations(x), environment())
  warn_if_unconverged(fit$posterior$sampling, environment())
  fit
}
