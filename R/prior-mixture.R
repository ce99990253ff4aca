#' Dirichlet process mixture of normals
#'
#' The default prior of [bayes_density()]: \eqn{f = \sum_k w_k N(\mu_k, \sigma_k^2)}, with weights
#' from a Dirichlet process. The `"location"` type has one bandwidth for all components, as in
#' section 3.4 of Walker and Hjort (2001). In the `"location_scale"` type each has its own.
#'
#' An argument left `NULL` is learned. One that is given is used exactly, in the data's units.
#'
#' @section Transformation to the real line:
#' With `bandwidth`, `base_mean` and `base_sd` all `NULL`, the mixture is fitted to a monotone
#' transformation of the data, and `summary()` names it. A half-line is mapped by the logarithm, or
#' by the normal scores of a fitted exponential, Weibull or gamma distribution. An interval is
#' mapped by probit, or by the normal scores of a fitted beta. Heavy tails, or one long tail, may
#' then get a tail-compressing transformation. The chosen transformation is the one under which a
#' few normals explain the data best, after a penalty for a fitted shape. It is fixed before
#' sampling. Next to a bound the density is constant over a narrow *boundary interval*, so it is
#' finite on the bound. That interval holds less than one observation, or about \eqn{\sqrt{n} / 2}
#' of them if the nearest values are about uniform.
#'
#' Coarsely rounded data that end abruptly may be mapped by the normal scores of a *plateau*: a
#' uniform distribution whose edges are steep, but leave a positive density beyond them.
#'
#' With any of the three given there is no transformation, and none may be the best choice for data
#' that are far from their bounds. The mixture is then truncated at the bounds and normalised.
#'
#' @section Hyperpriors:
#' These are in units in which the transformed data have median 0 and the interquartile range of a
#' standard normal. \eqn{t_4(m, s)} is Student's t with centre \eqn{m} and scale \eqn{s}.
#'
#' | Quantity | Prior |
#' |---|---|
#' | \eqn{\mu_k} | \eqn{t_4}(`base_mean`, `base_sd`), or normal if `base_sd` is given |
#' | \eqn{\log \sigma_k} | normal, with mean log `bandwidth` and sd `spread` |
#' | log `concentration` | normal, mean -0.9, sd 0.5 |
#' | `base_mean` | normal, mean 0, sd 0.3 |
#' | log `base_sd` | \eqn{t_4(-0.3, 0.25)} |
#' | log `bandwidth` | \eqn{t_4(-1.4, 0.25)} |
#' | log `spread` | normal, mean -0.9, sd 0.35 |
#'
#' If `bandwidth`, `base_mean` and `base_sd` are all learned, the prior adapts to what the data
#' cannot show:
#'
#' * For 50 observations or fewer on the whole line, the sd of log `spread` is 0.75, and the centre
#'   of log `base_sd` is 0.6. Both increases are halved on a half-line, are absent on an interval or
#'   under a power tail of index 4 or less, and vanish by 300 observations.
#' * If censoring or truncation hides 15% of the distribution or more, the centres of log
#'   `concentration` and log `base_sd` rise by 1.6 and 0.8 instead, and the scale of log `base_sd`
#'   is 0.6. For less, the changes are in proportion.
#' * In a location-scale mixture no \eqn{\sigma_k} exceeds both 2.5 and the largest absolute value.
#'   Under a power tail of index above 1.5, none is so large that the draw has no mean.
#'
#' No learned \eqn{\sigma_k} falls below about a third of the rounding width, which the data could
#' not resolve. If tied values are taken as exact, the limit is half the smallest distance from a
#' tie to its neighbour, as the posterior would be improper. Under truncation the prior assumes that
#' at least 0.1% of the population is observable by some row.
#'
#' @section On a circle:
#' With a `period`, each kernel is a wrapped normal, whose sd is at most 0.7 periods. The units are
#' those in which the deviations from the mean direction have a root mean square of 1. The logs of
#' `concentration`, `base_sd`, `bandwidth` and `spread` are centred on -0.2, 0, -1.7 and -0.7, and
#' the scale of log `base_sd` is 0.6.
#'
#' @section The widening prior:
#' `widening = TRUE` is the sample-size-dependent prior of section 3.4 of Walker and Hjort. It
#' multiplies the bandwidth's prior by \eqn{h^{n / 2}}, and reports the mixture at bandwidth
#' \eqn{h / \sqrt 2}. At a lower power, \eqn{n} is the tempered size. There is no transformation,
#' and log `bandwidth` has a normal prior with mean -2 and sd 1.
#'
#' **It merges overlapping modes, however large the sample.** For an equal mixture of \eqn{N(-a, 1)}
#' and \eqn{N(a, 1)} with \eqn{a} below about 3.9, the estimate tends to one normal. Walker and
#' Hjort's condition for consistency holds only if the truth is normal. The option reproduces their
#' construction, and is not a general estimator. Its fits have no evidence or leave-one-out score.
#'
#' @section The sampler:
#' The power applies to the whole mixture, not to each kernel. The sampler works on that likelihood
#' directly, with the labels summed out. Its Metropolis-Hastings moves add, delete, split and merge
#' components, and Hamiltonian trajectories move all those with large weights at once.
#' The process is truncated by weight, not at a fixed number of components: those omitted weigh less
#' than 1e-4, and less than 1% of one observation.
#'
#' With over 400 bins and sparse values, or over 100 in a sample whose tempered size is above 5000,
#' a component is taken as zero where its density could not matter, from ten sds on. If ten or more
#' peaks are well separated, the chains start near one normal for each. Data that need over 150
#' further components raise an error, unless `concentration` or `bandwidth` is given. The usual
#' cause is survey weights that are read as frequencies. The components of one chain may take 256
#' MiB.
#'
#' @param type Whether components differ in location and scale, or in location alone.
#' @param concentration The Dirichlet process's concentration, at most 100. Larger values favour
#'   more components.
#' @param bandwidth The sd of every component, or for `"location_scale"` their prior median sd.
#' @param base_mean,base_sd The mean and sd of the base measure, from which the components' means
#'   are drawn.
#' @param widening Whether a `"location"` mixture takes the widening prior on its bandwidth.
#' @param discount From 0 to 0.5. A positive value gives the weights of a Pitman-Yor process, which
#'   has more small components. About 100 are kept. Under the prior with a concentration of one,
#'   the others weigh about 0.01% at a discount of 0.25, and 4% at 0.5.
#' @returns A prior for [bayes_density()], whose default power is 0.5, or 1 with `widening`.
#' @inherit bayes_density references
#' @examplesIf requireNamespace("MASS", quietly = TRUE)
#' galaxies <- MASS::galaxies / 1000
#' plot(bayes_density(galaxies))
#'
#' fixed <- dirichlet_mixture("location", bandwidth = 1, base_mean = 20, base_sd = 8)
#' lines(bayes_density(galaxies, fixed), col = "firebrick")
#' @export
dirichlet_mixture <- function(type = c("location_scale", "location"), concentration = NULL,
                              bandwidth = NULL, base_mean = NULL, base_sd = NULL,
                              widening = FALSE, discount = 0) {
  type <- rlang::arg_match(type)
  check_positive(concentration, max = 100, allow_null = TRUE)
  check_positive(bandwidth, allow_null = TRUE)
  check_number(base_mean, allow_null = TRUE)
  check_positive(base_sd, allow_null = TRUE)
  check_flag(widening)
  is_valid <- is_number(discount) && discount >= 0 && discount <= 0.5
  check_requirement(is_valid, discount, "a number from 0 to 0.5", "discount", environment())
  if (widening && (type != "location" || !is.null(bandwidth))) {
    raise_error("{.arg widening} needs {.code type = \"location\"}, and no {.arg bandwidth}.")
  }
  new_prior(
    "dirichlet_mixture",
    label = sprintf(
      "%s %s mixture of normals%s", if (discount > 0) "Pitman-Yor" else "Dirichlet",
      sub("_", "-", type), if (widening) ", widening" else ""
    ),
    arguments = list(
      type = type, concentration = concentration, bandwidth = bandwidth,
      base_mean = base_mean, base_sd = base_sd, widening = widening,
      discount = if (discount > 0) discount
    ),
    default_power = if (widening) 1 else 0.5,
    # The widening prior reports a density other than its model's, so it cannot be scored.
    capabilities = setdiff(all_capabilities, if (widening) c("evidence", "loo"))
  )
}

#' @export
fit_posterior.bayesieve_dirichlet_mixture <- function(prior, observations, power, control, call) {
  arguments <- prior$arguments
  terms <- build_likelihood_terms(observations)
  transform <- choose_mixture_transform(arguments, terms, observations, control$threads, call)
  is_automatic <- length(get_given_scales(arguments)) == 0 && !arguments$widening
  hyperpriors <- get_mixture_hyperpriors()
  if (is_automatic) hyperpriors <- widen_hyperpriors(hyperpriors, transform, observations)
  model <- build_mixture_model(
    arguments, transform, terms, power, observations$truncation_limits,
    compute_resolution_sd(transform, terms$observed, observations), hyperpriors
  )
  if (is_automatic && arguments$type == "location_scale") {
    max_sd <- compute_max_component_sd(transform, terms$observed)
    model$settings$sd_range[2] <- max(max_sd, 4 * model$settings$sd_range[1])
  }
  model <- add_component_limit(model, arguments)
  if (is_automatic) model$data$max_z_score <- choose_max_z_score(model$data$terms)
  if (arguments$widening) {
    sample_widening(model, control, call)
  } else {
    sample_mixture(model, control, call)
  }
}

# Chains with more overlapping components than this take hours, and do not converge.
max_component_count <- 150

add_component_limit <- function(model, arguments) {
  if (is.null(c(arguments$concentration, arguments$bandwidth))) {
    model$settings$max_component_count <- max_component_count
  }
  model
}

# In a sample that may need many components, each is evaluated only on the terms that it reaches.
# Beyond this many sds, the tempered likelihood of a term is below exp(-25), and the prior would
# give it its own component.
choose_max_z_score <- function(terms) {
  is_local <- nrow(terms) > 400 || (nrow(terms) > 100 && sum(terms$weight) > 5000)
  if (is_local) min(sqrt(50 / min(terms$weight, 0.5)), 35)
}

# A value given in the data's units is meaningful only under an affine transform. The mixture is
# then truncated to the support, and normalised.
choose_mixture_transform <- function(arguments, terms, observations, threads, call) {
  given_transform <- choose_given_transform(arguments, terms, observations, call)
  if (!is.null(given_transform)) {
    return(given_transform)
  }
  support <- get_support(observations$domain)
  if (length(get_given_scales(arguments)) > 0 || arguments$widening) {
    return(standardise_transform(new_transform(support), terms$observed))
  }
  limits <- observations$truncation_limits
  choose_transform(terms$observed, support, limits, threads, 0, get_row_truncation(terms, limits))
}

get_given_scales <- function(arguments) {
  unlist(arguments[c("bandwidth", "base_mean", "base_sd")])
}

# NULL if `arguments` leave the transform to the data, which must then have a scale.
choose_given_transform <- function(arguments, terms, observations, call) {
  if (length(get_given_scales(arguments)) == 3) {
    step <- new_affine_step(arguments$base_mean, arguments$bandwidth)
    return(new_transform(get_support(observations$domain), list(step)))
  }
  hint <- "Give {.arg bandwidth}, {.arg base_mean} and {.arg base_sd} to {.fn dirichlet_mixture}."
  check_has_scale(terms$observed, observations, hint, call)
  NULL
}

create_mixture_chains <- function(model, seeds) {
  cpp_create_mixture_chains(model$data, model$settings, seeds, use_portable_routines())
}

sample_mixture <- function(model, control, call) {
  chains <- specify_chains(create_mixture_chains, model[c("data", "settings")], control = control)
  warmup <- round(18 * log(sum(model$data$terms$weight) + 100))
  handle_negligible_mass <- function(error) {
    raise_error(c(
      "{.arg prior} puts negligible mass near some of the data.",
      i = "Are {.arg bandwidth}, {.arg base_mean} and {.arg base_sd} in the data's units?",
      i = "If the data span very many orders of magnitude, give {.arg support} or fit their logs."
    ), call)
  }
  handle_component_limit <- function(error) {
    raise_error(c(
      "{.arg x} is too rough: it needs more than {max_component_count} components besides those of
       separate peaks, or more than 256 MiB for each chain.",
      i = "If {.arg weights} come from a survey, give {.code weight_type = \"sampling\"}.",
      i = "If a value is repeated for each member of a group, give it once.",
      i = "If the peaks are real, use {.fn polya_tree}, or give the mixture a {.arg concentration}."
    ), call)
  }
  result <- tryCatch(
    run_until_converged(build_native_sampler(chains, control, warmup), control),
    `bayesieve::mixture::NegligibleMassError` = handle_negligible_mass,
    `bayesieve::mixture::ComponentLimitError` = handle_component_limit
  )
  model$settings$max_component_count <- NULL
  new_mixture_posterior(
    result$draws, result$sampling, model$transform, control$threads,
    model = model[c("terms", "data", "settings")], evidence_seed = sample.int(2^31 - 1, 1)
  )
}

# A chain may stay for ever in a mode with merged or with separate components. A warm-up from a
# heavily tempered likelihood finds the first, and one from the full likelihood the second. The mode
# with the higher posterior density is sampled.
sample_widening <- function(model, control, call) {
  if (any(is.finite(model$transform$support))) {
    raise_error("The widening prior needs the whole real line as {.arg support}.", call)
  }
  total_weight <- sum(model$data$terms$weight)
  models <- lapply(c(10, total_weight + 1), function(initial_weight) {
    model$settings <- c(add_widening(model$settings, total_weight), initial_weight = initial_weight)
    model
  })
  pilot_control <- sampler_control(draws = 200, threads = control$threads, progress = FALSE)
  pilots <- vapply(models, function(model) {
    pilot <- sample_mixture(model, pilot_control, call)
    log_likelihoods <- compute_log_likelihood(as_evaluator(pilot), model$terms)
    log_bandwidths <- log(get_posterior_parameters(pilot)[, "bandwidth"])
    c(mean(log_likelihoods / sum(model$terms$observed$weight)), mean(log_bandwidths))
  }, c(log_likelihood = 0, log_bandwidth = 0))
  index <- which.max(pilots["log_likelihood", ] + pilots["log_bandwidth", ] / 2)
  # If both pilots are in one mode, only one of the warm-ups finds it reliably.
  if (abs(diff(pilots["log_bandwidth", ])) < 0.2) {
    is_merged <- exp(pilots["log_bandwidth", 1]) > model$transform$steps[[1]]$arguments$scale / 2
    index <- if (is_merged) 1 else 2
  }
  divide_component_sds(sample_mixture(models[[index]], control, call), sqrt(2))
}

# A normal prior on the log bandwidth has every moment, as Walker and Hjort (2001) require.
add_widening <- function(settings, total_weight) {
  bandwidth <- match("bandwidth", mixture_hyperparameters)
  settings$location[bandwidth] <- -2
  settings$scale[bandwidth] <- 1
  settings$heavy_tailed[bandwidth] <- FALSE
  c(settings, bandwidth_tilt = total_weight / 2)
}

#' @export
compute_log_evidence.bayesieve_mixture <- function(posterior, prior, observations, power, se,
                                                   threads) {
  evaluate_mean <- as_evaluator(compute_posterior_mean(posterior))
  evaluate <- function(x, quantity) rbind(approximate_curve(evaluate_mean, x, quantity, threads))
  compute_mixture_evidence(posterior, evaluate, observations, power, se, threads)
}

# `evaluate` is an evaluator of the posterior mean, on the domain of the observations.
compute_mixture_evidence <- function(mixture, evaluate, observations, power, se, threads) {
  model <- mixture$model
  transformed <- model$data$terms
  if (nrow(transformed) == 0) {
    return(list(value = 0, se = 0))
  }
  withr::local_seed(mixture$evidence_seed)
  create_chains <- function(seeds) create_mixture_chains(model, seeds)
  evidence <- anneal_log_evidence(create_chains, sum(transformed$weight), se, threads)
  evidence$value <- evidence$value + sum_log_jacobians(mixture$transform, transformed) +
    power * compute_binning_correction(evaluate, model$terms, observations)
  evidence
}

# The log likelihood of the observations minus that of the binned terms. With fine bins it hardly
# varies over the posterior, so it is evaluated at the posterior mean.
compute_binning_correction <- function(evaluate, terms, observations) {
  compute_unbinned_log_likelihood(evaluate, observations) - compute_log_likelihood(evaluate, terms)
}
