#' Simulation study of posterior consistency
#'
#' Draws samples of growing size from a known truth, fits each, and measures how far the posterior
#' is from the truth.
#'
#' The fits run through the future package, so [future::plan()] alone moves a study to several cores
#' or to a cluster, and the results are the same under any plan. [progressr::with_progress()] shows
#' progress. A fit that fails has its message in `error`, and does not affect the others. Its sample
#' is `truth$r(n)` after `set.seed(seed)`, and all powers see the same samples. Each fit uses one
#' thread, whatever `control` says.
#'
#' `summary()` averages over the replicates, and fits two rates. The error's is the slope of its log
#' against \eqn{\log n}. The mass's is the slope of minus its log against \eqn{n}, over the sizes at
#' which any draw was farther than `eps`. It is shown beside \eqn{\epsilon^2 / 2}, which Theorem 1
#' of Walker and Hjort (2001) gives as the minimum rate at power one half. That rate and the bound
#' of their Theorem 3 are **asymptotic**: at a finite \eqn{n} the mass can be far above either.
#'
#' @param truth A [family_member()], or a list with a sampler `r`, a density `d` and a `support`.
#' @inheritParams bayes_density
#' @param n The sample sizes.
#' @param power One or more powers. `NULL` is the prior's default.
#' @param replicates The number of samples of each size.
#' @param eps The Hellinger distance past which a density counts as wrong.
#' @param ... For the study, further arguments of [bayes_density()]. For `plot()`, passed to
#'   [matplot()].
#' @returns A data frame with a row for each fit, and these columns:
#'
#' * `n`, `power`, `replicate` and `seed`;
#' * `hellinger`, the estimate's distance from the truth;
#' * `h_alpha`, the root of its [alpha_divergence()] with \eqn{\alpha = 1 -} `power`, which is `NA`
#'   at power one;
#' * `mass`, the proportion of the draws that are farther than `eps`;
#' * `coverage`, the proportion of the truth's deciles at which the pointwise 95% band contains it;
#' * `asymptotic_bound`, Theorem 3's bound on the mass, for a prior on parameters at power one;
#' * `warning` and `error`, which are `NA` if there was none.
#' @inherit bayes_density references
#' @examples
#' uniform <- list(r = runif, d = dunif, support = c(0, 1))
#' study <- consistency_study(uniform, comb_prior(), c(10, 100), c(0.5, 1), replicates = 2)
#' summary(study)
#' plot(study, "mass")
#' @export
consistency_study <- function(truth, prior, n, power = NULL, replicates = 10, eps = 0.25, ...) {
  call <- environment()
  prior <- validate_prior(prior)
  for (value in as.list(n)) check_count(value, 1, 1e8, arg = "n")
  for (value in as.list(power)) check_positive(value, max = 1, arg = "power")
  check_count(replicates, 1, 1e6)
  check_positive(eps, max = 1.414)
  design <- list(
    truth = parse_truth(truth, call), prior = prior, eps = eps,
    arguments = check_study_arguments(list(...), call), options = options("bayesieve.portable")
  )
  samples <- expand.grid(replicate = seq_len(replicates), n = n)
  samples$seed <- sample.int(2^31 - 1, nrow(samples))
  cases <- merge(samples, data.frame(power = power %||% prior$default_power))
  cases <- cases[c("n", "power", "replicate", "seed")]
  dependencies <- find_worker_dependencies(list(truth, prior))
  rows <- future.apply::future_lapply(
    split(cases, seq_len(nrow(cases))), run_case, design, progressr::progressor(nrow(cases)),
    future.globals = dependencies$globals, future.packages = c("bayesieve", dependencies$packages),
    future.seed = NULL, future.scheduling = structure(TRUE, ordering = order(cases$replicate))
  )
  study <- cbind(cases, do.call(rbind, unname(rows)))
  failed <- which(!is.na(study$error))
  if (length(failed) > 0) {
    cli::cli_warn(c(
      "{length(failed)} of {nrow(study)} fits failed. The first error was:",
      x = "{study$error[failed[1]]}"
    ))
  }
  structure(study, eps = eps, class = c("bayesieve_study", "data.frame"))
}

check_study_arguments <- function(arguments, call) {
  allowed <- setdiff(names(formals(bayes_density.default)), c("x", "prior", "power"))
  unknown <- setdiff(rlang::names2(arguments), allowed)
  if (length(unknown) > 0) {
    raise_error("{.val {unknown}} is not among the further arguments of {.fn bayes_density}.", call)
  }
  control <- arguments[["control"]] %||% sampler_control()
  check_class(control, "bayesieve_control", "sampler_control()", "control", call)
  # The plan sets the number of cores, and progressr reports the progress.
  control[c("threads", "progress")] <- list(1, FALSE)
  arguments$control <- control
  arguments
}

run_case <- function(case, design, report_progress) {
  row <- data.frame(
    hellinger = NA_real_, h_alpha = NA_real_, mass = NA_real_, coverage = NA_real_,
    asymptotic_bound = NA_real_, warning = NA_character_, error = NA_character_
  )
  record_warning <- function(warning) {
    row$warning <<- conditionMessage(warning)
    rlang::cnd_muffle(warning)
  }
  measures <- tryCatch(
    withCallingHandlers(measure_case(case, design), warning = record_warning),
    error = function(error) list(error = conditionMessage(error))
  )
  row[names(measures)] <- measures
  report_progress()
  row
}

measure_case <- function(case, design) {
  # A worker may have another generator.
  withr::local_seed(
    case$seed,
    .rng_kind = "Mersenne-Twister", .rng_normal_kind = "Inversion", .rng_sample_kind = "Rejection"
  )
  withr::local_options(design$options)
  truth <- design$truth
  x <- truth$r(case$n)
  defaults <- list(
    support = if (!has_fixed_support(design$prior)) get_support(truth$domain),
    discrete = if (is_integer_domain(truth$domain)) TRUE
  )
  arguments <- utils::modifyList(defaults, design$arguments)
  fit <- rlang::inject(bayes_density(x, design$prior, case$power, !!!arguments))
  measure_fit(fit, x, truth, design$eps)
}

has_fixed_support <- function(prior) {
  !is.null(prior[["space"]]) || any(is.finite(get_support(prior$domain))) ||
    isTRUE(prior$arguments[["widening"]])
}

#' @rdname consistency_study
#' @param object,x A study.
#' @export
summary.bayesieve_study <- function(object, ...) {
  rows <- as.data.frame(object)
  measures <- rows[c("hellinger", "h_alpha", "mass", "coverage", "asymptotic_bound")]
  measures$failed <- !is.na(rows$error)
  means <- stats::aggregate(measures, rows[c("n", "power")], mean, na.rm = TRUE)
  fit_slope <- function(y, x) {
    x <- x[is.finite(y)]
    if (length(x) < 2) NA_real_ else stats::cov(x, y[is.finite(y)]) / stats::var(x)
  }
  eps <- attr(object, "eps")
  rates <- do.call(rbind, lapply(unname(split(means, means$power)), function(group) {
    data.frame(
      power = group$power[1], error_rate = fit_slope(log(group$hellinger), log(group$n)),
      mass_rate = fit_slope(-log(group$mass), group$n),
      asymptotic_rate = if (group$power[1] == 0.5) eps^2 / 2 else NA_real_
    )
  }))
  structure(list(means = means, rates = rates, eps = eps), class = "bayesieve_study_summary")
}

#' @export
print.bayesieve_study_summary <- function(x, ...) {
  print_table <- function(table) {
    print(Filter(function(column) !all(is.na(column)), table), digits = 3, row.names = FALSE)
  }
  writeLines(sprintf("Means over the replicates. The mass is that beyond eps = %g.", x$eps))
  print_table(x$means[names(x$means) != "failed" | any(x$means$failed > 0)])
  writeLines("\nFitted rates: the error goes as n^error_rate, and the mass as exp(-n * mass_rate).")
  print_table(x$rates)
  writeLines(
    "Theorem 1's rate and Theorem 3's bound are asymptotic. They need not hold at these n."
  )
  invisible(x)
}

# A known distribution, and the distance of a fit from it.

# A distribution with its `deciles`, and a quadrature `rule` that covers its mass.
parse_truth <- function(truth, call) {
  if (!is.list(truth) || !is.function(truth[["r"]]) || !is.function(truth[["d"]])) {
    raise_error(
      "{.arg truth} must be a {.fn family_member}, or a list with the functions {.code r} and
       {.code d}.",
      call
    )
  }
  truth <- parse_distribution(truth, "`truth`", call)
  table <- tabulate_distributions(list(truth), truth$domain, "`truth$d`", call) %||%
    raise_error("{.code truth$d} is zero wherever it was evaluated.", call)
  compute_quantiles <- function(p) evaluate_density_table(table, p, "quantile")[1, ]
  if (is_integer_domain(truth$domain)) {
    truth$rule <- list(x = seq(compute_quantiles(1e-12), compute_quantiles(1 - 1e-12)), weight = 1)
  } else {
    check_normalisation(exp(table$log_integral), 0.01, "`truth$d`", get_support(truth$domain), call)
    truth$rule <- build_truth_rule(table, compute_quantiles)
  }
  truth$deciles <- compute_quantiles(1:9 / 10)
  truth
}

build_truth_rule <- function(table, compute_quantiles) {
  transform <- table$transform
  limits <- apply_transform(transform, compute_quantiles(c(1e-9, 1 - 1e-9)))
  edges <- c(apply_transform(transform, compute_quantiles(1:31 / 32)), table$draws$edges[[1]])
  edges <- sort(unique(clamp_values(edges, clamp_values(limits, transform$range))))
  nodes <- build_composite_rule(edges, gauss_rules[[8]])
  points <- invert_transform_with_jacobian(transform, nodes$x)
  list(x = points$x, weight = nodes$weight * exp(points$log_jacobian))
}

# The squared Hellinger distance of each draw. Mass outside the rule, or on atoms, counts in full.
compute_squared_distances <- function(fit, truth) {
  rule <- truth$rule
  differences <- t(sqrt(evaluate_fit(fit, rule$x, "density"))) - sqrt(truth$d(rule$x))
  lower_cutoff <- min(rule$x) - is_integer_domain(truth$domain)
  outside <- evaluate_posterior(fit$posterior, lower_cutoff, "cdf") +
    evaluate_posterior(fit$posterior, max(rule$x), "survival")
  continuous <- fit$atoms$continuous_probability
  colSums(rule$weight * differences^2) + drop(outside) * continuous + 1 - continuous
}

measure_fit <- function(fit, x, truth, eps) {
  band <- predict_curve(fit, truth$deciles, "density", 0.95, "pointwise")
  true_densities <- truth$d(truth$deciles)
  estimate <- average_fit(fit)
  # The affinity is an integral against the truth, whose whole mass the rule covers.
  log_estimate <- evaluate_fit(estimate, truth$rule$x, "log_density")[1, ]
  log_truth <- log(truth$d(truth$rule$x))
  terms <- truth$rule$weight * exp(log_truth) * -expm1(fit$power * (log_estimate - log_truth))
  list(
    hellinger = sqrt(compute_squared_distances(estimate, truth)),
    h_alpha = if (fit$power < 1) sqrt(max(sum(terms[log_truth > -Inf]), 0)) else NA_real_,
    mass = mean(compute_squared_distances(fit, truth) > eps^2),
    coverage = mean(band$lower <= true_densities & true_densities <= band$upper),
    asymptotic_bound = compute_asymptotic_bound(fit, x, truth, eps)
  )
}

# Theorem 3 of Walker and Hjort (2001): exp(-n eps^2 / 2) times the square root of the largest
# likelihood ratio, here over the parameters that the posterior holds.
compute_asymptotic_bound <- function(fit, x, truth, eps) {
  parametric <- get_family_parameters(fit$posterior)
  if (fit$power < 1 || is.null(parametric)) {
    return(NA_real_)
  }
  points <- cpp_aggregate_ties(as.double(x), double(), 1)
  family <- parametric$family
  log_likelihoods <- sum_log_densities(family, parametric$theta, reduce_points(family, points), 1)
  best <- parametric$theta[which.max(log_likelihoods), , drop = FALSE]
  log_ratio <- sum_log_densities(family, best, points, 1) -
    sum(points$weight * log(truth$d(points$value)))
  exp(max(log_ratio, 0) / 2 - length(x) * eps^2 / 2)
}
