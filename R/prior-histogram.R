#' Random histogram
#'
#' Equal bins with Dirichlet weights, and a prior on their number: an instance of the fourth method
#' of Ghosal, Ghosh and Ramamoorthi (1997). The estimate is an average of histograms, and
#' `summary()` shows the posterior of the number of bins. Without censoring or truncation that
#' number is summed out, so the estimate and evidence have no Monte Carlo error and the draws are
#' exact.
#'
#' @section With no argument given:
#' The bins have equal probability under a centre that is learned as for [polya_tree()], and follow
#' its shape. There are at least \eqn{1.5 \sqrt{n}} of them, or 64, and their total concentration is
#' at most \eqn{0.3 n}, so that the centre is not taken as known. Without censoring or truncation,
#' each outer bin has a random weight of tail, as that tree has.
#'
#' @section With any argument given:
#' The bins are level. On a bounded support they divide the support. On any other they divide the
#' range of the data, less far outliers, and the outer bins carry power-law tails. A tail that
#' censoring or truncation hides gets bins in proportion to its mass under a fitted normal. With a
#' `centre` the bins have equal probability under it, and follow its shape.
#'
#' The range is then taken as known, and a small sample selects few bins. So the band of a cdf is
#' too narrow in the tails, and within a bin over which the density varies much.
#'
#' @inheritSection polya_tree Rounded data
#' @inheritSection polya_tree Censored, grouped and truncated data
#' @param bins The number of bins, or several to choose among. Each is at most 1e4, and they sum to
#'   at most 1e6. `NULL` is every number to 50, and then steps of 3% up to 4096.
#' @param bins_prior A function that gives each number of bins a weight, which is proportional to
#'   its prior probability.
#' @param concentration The Dirichlet parameter of each bin. `NULL` gives equal prior probability to
#'   powers of 2 or 4 from 1/1024 to 16.
#' @inheritParams polya_tree
#' @returns A prior for [bayes_density()], whose default power is 0.5.
#' @references Ghosal, S., Ghosh, J. K. and Ramamoorthi, R. V. (1997). Non-informative priors via
#'   sieves and packing numbers. In *Advances in Statistical Decision Theory and Applications*.
#'   Birkhäuser.
#' @examples
#' fit <- bayes_density(faithful$eruptions, random_histogram())
#' plot(fit)
#' summary(fit)
#'
#' plot(bayes_density(precip, random_histogram(7, concentration = 1), support = c(0, 70)))
#'
#' # Counts in six classes, the last one open
#' classes <- interval_data(c(0, 10, 20, 30, 50, 100), c(10, 20, 30, 50, 100, Inf))
#' counts <- c(5, 20, 30, 25, 15, 5)
#' plot(bayes_density(classes, random_histogram(), weights = counts, support = c(0, Inf)))
#' @export
random_histogram <- function(bins = NULL, bins_prior = function(bins) 1 / bins,
                             concentration = NULL, centre = NULL) {
  call <- environment()
  has_defaults <- is.null(c(bins, concentration, centre)) && missing(bins_prior)
  if (!is.null(bins)) {
    is_valid <- is.numeric(bins) && length(bins) > 0 && all(bins %in% 1:1e4) && sum(bins) <= 1e6
    requirement <- "whole numbers from 1 to 1e4, with a sum of at most 1e6"
    check_requirement(is_valid, bins, requirement, "bins", call)
  }
  check_function(bins_prior)
  check_positive(concentration, max = 1e100, allow_null = TRUE)
  centre <- parse_centre(centre)
  counts <- sort(unique(bins %||% c(1:50, round(exp(seq(log(50), log(4096), length.out = 150))))))
  weights <- evaluate_sequence(bins_prior, counts, "bins_prior", call)
  requirement <- "a function with finite values"
  check_requirement(is.finite(sum(weights)), bins_prior, requirement, "bins_prior", call)
  new_centred_prior(
    "random_histogram", "Random histogram",
    arguments = list(bins = bins, concentration = concentration, centre = centre),
    capabilities = all_capabilities, has_defaults = has_defaults,
    bin_counts = data.frame(bins = as.integer(counts), prior = prop.table(weights))
  )
}

#' @export
fit_posterior.bayesieve_random_histogram <- function(prior, observations, power, control, call) {
  is_automatic <- isTRUE(prior$has_defaults)
  fit_centre <- if (is_automatic) fit_normal_centre else fit_uniform_centre
  centre <- resolve_centre(
    prior$arguments$centre, !is_automatic, observations, control$threads, call, fit_centre
  )
  requires_chains <- should_run_chains(observations, power)
  models <- if (is_automatic) {
    build_automatic_histograms(prior$bin_counts, centre, observations)
  } else {
    new_histogram_models(prior$bin_counts, prior$arguments$concentration %||% 4^(-5:2))
  }
  fit_models <- if (requires_chains) run_histogram_chains else fit_conjugate_histograms
  histograms <- fit_models(models, centre, observations, power, control)
  bin_counts <- data.frame(
    bins = models$bins, prior = colSums(models$priors), probability = histograms$bin_probabilities
  )
  new_centred_posterior(
    "piecewise", histograms$draws, histograms$sampling, centre, control$threads,
    exact_mean = histograms$mean, log_bayes_factor = histograms$log_bayes_factor,
    parameters = histograms$parameters, tables = list(bins = bin_counts),
    discontinuities = list_histogram_discontinuities(centre, bin_counts)
  )
}

# A model is one of `concentrations` with one of `bins`. These index the rows and the columns of
# `priors`. Where their product exceeds `max_total`, a model has no prior probability.
new_histogram_models <- function(bin_counts, concentrations, max_total = Inf, tails = NULL) {
  is_allowed <- outer(concentrations, bin_counts$bins) <= max_total
  priors <- is_allowed * rep(bin_counts$prior, each = length(concentrations))
  list(
    bins = bin_counts$bins, concentrations = concentrations, priors = prop.table(priors),
    tails = tails
  )
}

# A fitted centre would look exact with few bins or a high concentration, so those are omitted.
build_automatic_histograms <- function(bin_counts, centre, observations) {
  sample_size <- sum_continuous_weight(observations, open_factor = 0.1)
  min_bin_count <- clamp_values(1.5 * sqrt(sample_size), c(4, 64))
  hidden_mass <- sum(compute_hidden_masses(centre, observations))
  max_total <- min(max(0.3 * sample_size, 5), hidden_precision / hidden_mass)
  new_histogram_models(
    vec_slice(bin_counts, bin_counts$bins >= min_bin_count), 2^c(-10, -8, -6:4), max_total,
    build_outer_bin_settings(centre, sample_size)
  )
}

fit_conjugate_histograms <- function(models, centre, observations, power, control) {
  data <- distribute_bin_weights(centre, build_finest_intervals(observations), power)
  log_weights <- log(models$priors) + cpp_compute_histogram_log_evidence(
    data, models$bins, models$concentrations, models$tails, control$threads
  )
  log_bayes_factor <- compute_log_sum_exp(c(log_weights))
  probabilities <- exp(log_weights - log_bayes_factor)
  bin_probabilities <- colSums(probabilities)
  is_relevant <- bin_probabilities > 1e-18
  sampling <- new_independent_sampling(control)
  models$bins <- models$bins[is_relevant]
  histograms <- sample_histograms(
    data, models, probabilities[, is_relevant], sampling$draw_count, control
  )
  c(histograms, list(
    sampling = sampling, log_bayes_factor = log_bayes_factor, bin_probabilities = bin_probabilities
  ))
}

run_histogram_chains <- function(models, centre, observations, power, control) {
  bins <- models$bins
  # Under right censoring the sampler is fastest if few binned terms straddle the histogram's edges.
  is_right_censored <- all(observations$intervals$upper >= observations$truncation_limits[2])
  fraction <- if (is_right_censored) step_bin_fraction else default_bin_fraction
  chains <- specify_chains(
    cpp_create_histogram_chains,
    build_chain_data(centre, build_likelihood_terms(observations, fraction), power), bins,
    models$concentrations, models$priors,
    thread_count = control$threads, control = control
  )
  mean_bin_count <- sum(colSums(models$priors) * bins)
  histograms <- run_partition_chains(chains, control, 200, mean_bin_count)
  parameters <- get_histogram_parameters(histograms$labels + 1, models)
  frequencies <- tabulate(match(parameters[, "bins"], bins), length(bins))
  c(histograms, list(parameters = parameters, bin_probabilities = prop.table(frequencies)))
}

get_histogram_parameters <- function(model_index, models) {
  index <- arrayInd(model_index, lengths(models[c("concentrations", "bins")]))
  cbind(bins = models$bins[index[, 2]], concentration = models$concentrations[index[, 1]])
}

# `probabilities` has the layout of the models' priors.
sample_histograms <- function(data, models, probabilities, draw_count, control) {
  bin_counts <- rep(models$bins, each = length(models$concentrations))
  check_draw_memory(2 * sum(probabilities * bin_counts), control)
  index <- sample.int(length(probabilities), draw_count, replace = TRUE, prob = probabilities)
  histograms <- cpp_sample_histograms(
    data, models$bins, models$concentrations, probabilities, index - 1L, models$tails,
    sample_seeds(draw_count), control$threads
  )
  c(histograms, list(parameters = get_histogram_parameters(index, models)))
}

list_histogram_discontinuities <- function(centre, bin_counts) {
  modal_count <- bin_counts$bins[which.max(bin_counts$probability)]
  edges <- subsample_rows(seq_len(modal_count - 1) / modal_count, 256)
  map_from_unit(centre, sort(unique(c(edges, 1:63 / 64))))
}
