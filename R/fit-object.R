# A fit is a plain list, so that it can be saved and sent to other processes. A change to what it
# stores must raise `fit_format`, and add a step to fit-migration.R.

fit_format <- 5L

# `arguments` are those of bayes_density(). They hold the input, which is smaller than its
# observations.
new_fit <- function(name, arguments, power, preprocessing, observations, posterior,
                    atoms = sample_atoms(observations, power, posterior)) {
  frame <- observations$frame
  structure(
    list(
      format = fit_format, name = name, arguments = arguments, prior = arguments$prior,
      power = power, domain = observations$domain, unit = frame$unit,
      truncation_limits = observations$truncation_limits, preprocessing = preprocessing,
      total_weight = observations$total_weight, has_row_limits = has_row_limits(observations),
      weight_type = frame$weight_type, observation_count = frame$observation_count,
      censored_count = frame$censored_count, missing_count = frame$missing_count,
      data_limits = find_data_limits(observations), posterior = posterior, atoms = atoms
    ),
    class = "bayesieve_fit"
  )
}

get_thread_count <- function(fit) {
  fit$arguments$control$threads
}

build_frame_from_arguments <- function(arguments, call) {
  aggregation <- arguments$aggregation
  frame <- build_model_frame(
    arguments[["x"]], arguments[["weights"]],
    if (is.null(aggregation)) arguments$weight_type else "frequency", arguments$support,
    arguments$truncation, arguments$na.rm, arguments$prior$domain, arguments$discrete,
    arguments$period, call
  )
  apply_effective_size(apply_aggregation(frame, aggregation), arguments[["effective_size"]])
}

# The frame on a `domain` that is already known.
build_frame_on_domain <- function(arguments, domain, call) {
  arguments[c("support", "discrete", "period")] <- list(NULL)
  arguments$prior$domain <- domain
  build_frame_from_arguments(arguments, call)
}

# The `lower` and `upper` endpoint of every row of the input, before any domain applies to them.
parse_input_rows <- function(fit) {
  rows <- parse_endpoints(extract_single_column(fit$arguments[["x"]]), fit$unit, NULL)
  truncation <- fit$arguments$truncation
  if (is_limit_table(truncation)) add_row_limits(rows, truncation, fit$unit, TRUE, NULL) else rows
}

# The observations that the fit was given, under its stored preprocessing.
restore_observations <- function(fit) {
  frame <- build_frame_on_domain(fit$arguments, fit$domain, NULL)
  build_observations(frame, aggregate_frame(frame, get_thread_count(fit)), fit$preprocessing)
}

# A matrix with a row for each draw: the atoms' probabilities, and the prior's own parameters.
get_fit_parameters <- function(fit) {
  probabilities <- fit$atoms$probability
  colnames(probabilities) <- sprintf("atom at %s", format_value(fit$atoms$value, fit$unit))
  cbind(probabilities, get_posterior_parameters(fit$posterior))
}

# Runs `code`, which reads `fit`. An error from one of the user's functions propagates unchanged.
# Any other unexpected error means that the fit's fields are invalid.
handle_corrupt_fit <- function(code, fit) {
  withCallingHandlers(code, error = function(error) {
    if (!inherits(error, "bayesieve_error") && !is_in_user_function(fit)) {
      raise_error("The fit could not be evaluated, and may be corrupt.", NULL, parent = error)
    }
  })
}

is_in_user_function <- function(fit) {
  stored <- rapply(unclass(fit), list, "function", how = "unlist")
  active <- lapply(seq_len(sys.nframe()), sys.function)
  any(vapply(stored, function(f) any(vapply(active, identical, TRUE, f)), TRUE))
}
