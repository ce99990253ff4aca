# Converts format 1 to format 2.

migrate_format_1 <- function(fit) {
  migrate_closures(fit)
  observed <- fit$observed
  arguments <- migrate_arguments(fit$arguments)
  domain <- replace_support(arguments$prior$domain, fit$support)
  structure(
    list(
      format = 2L, name = fit$name, arguments = arguments, prior = arguments$prior,
      power = fit$power, domain = domain, unit = observed$unit, truncation_limits = observed$window,
      preprocessing = migrate_preprocessing(observed$rounding, fit$atoms$value),
      total_weight = observed$size, weight_type = arguments$weight_type,
      observation_count = observed$size, censored_count = observed$censored,
      missing_count = observed$missing,
      posterior = migrate_posterior(fit$posterior, domain, observed$window),
      atoms = rename_fields(fit$atoms, continuous_probability = "rest")
    ),
    class = "bayesieve_fit"
  )
}

# Rewrites the input so that it still means what format 1 took it to mean.
migrate_arguments <- function(arguments) {
  arguments$prior <- migrate_prior(arguments$prior)
  arguments["weight_type"] <- list(if (!is.null(arguments[["weights"]])) "frequency")
  # Missing codes and units were ignored.
  for (name in names(arguments)) {
    column <- extract_single_column(arguments[[name]])
    if (inherits(column, c("haven_labelled", "units"))) arguments[[name]] <- c(unclass(column))
  }
  # One missing endpoint of an interval was an unbounded one.
  if (inherits(arguments[["x"]], "Surv") && attr(arguments$x, "type") == "interval") {
    x <- unclass(arguments$x)
    is_unbounded <- is.na(x[, 1:2]) & !is.na(x[, 2:1]) & x[, 3] %in% 3
    x[, 1:2][is_unbounded] <- rep(c(-Inf, Inf), each = nrow(x))[is_unbounded]
    arguments$x <- structure(x, class = "Surv")
  }
  arguments
}

# `...` maps each new name to the old one. Absent fields are skipped.
rename_fields <- function(x, ...) {
  old_names <- c(...)
  index <- match(names(x), old_names)
  if (!is.null(x)) names(x)[!is.na(index)] <- names(old_names)[index[!is.na(index)]]
  x
}

migrate_domain <- function(support, discrete) {
  replace_support(new_domain(as_domain_type(isTRUE(discrete))), support)
}

# Format 1 stored only the spacing of the heaps.
migrate_preprocessing <- function(old_rounding, atoms) {
  list(
    atoms = atoms,
    rounding = new_rounding(old_rounding$width, old_rounding$regular, old_rounding$found),
    heaping = if (!is.null(old_rounding$heap_gap)) list(spacing = old_rounding$heap_gap)
  )
}

# The functions of a format 1 family_member() evaluate through a closure `read`, which calls
# internal functions by their old names. It is replaced in its environment, so that the user's
# closures that captured a member keep working too. Returns `x`.
migrate_closures <- function(x, visited = utils::hashtab("address")) {
  get_environment <- function(value) {
    if (is.function(value)) value <- environment(value)
    if (is.environment(value)) list(value)
  }
  for (env in rapply(list(x), get_environment, how = "unlist")) migrate_environment(env, visited)
  x
}

migrate_environment <- function(env, visited) {
  if (identical(env, emptyenv()) || identical(env, topenv(env)) || !is.null(visited[[env]])) {
    return(invisible())
  }
  visited[[env]] <- TRUE
  is_deferred <- rlang::env_binding_are_lazy(env) | rlang::env_binding_are_active(env)
  bindings <- mget(as.character(names(which(!is_deferred))), env)
  if (inherits(bindings[["members"]], "bayesieve_members") && is.function(bindings[["read"]])) {
    domain <- migrate_domain(env$support, env$members$discrete)
    env$read <- as_evaluator(migrate_posterior(env$members, domain))
  }
  dots <- if ("..." %in% names(env)) try(eval(quote(list(...)), env), silent = TRUE)
  migrate_closures(list(bindings, dots), visited)
  migrate_environment(parent.env(env), visited)
}

migrate_family <- function(family) {
  has_function <- is.function(family$support)
  family$domain <- migrate_domain(if (has_function) real_line else family$support, family$discrete)
  family["support_function"] <- list(if (has_function) family$support)
  family$parameter_order <- family[["order"]] %||% names(family$parameters)
  if (!is.null(family[["base"]])) family$parent <- migrate_family(family$base)
  family[c("support", "discrete", "order", "base")] <- NULL
  family
}

migrate_distribution <- function(distribution, discrete = distribution[["discrete"]]) {
  distribution$discrete <- isTRUE(discrete)
  parse_distribution(distribution, "A stored distribution", NULL)
}

migrate_space <- function(space) {
  if (inherits(space, "bayesieve_parameter_space")) {
    space$family <- migrate_family(space$family)
    return(space)
  }
  if (!is.null(space$densities)) {
    space$densities <- lapply(space$densities, migrate_distribution, space$discrete)
  }
  space$domain <- migrate_domain(space$support, space$discrete)
  space[c("support", "discrete")] <- NULL
  space
}

migrate_prior <- function(prior) {
  prior$domain <- migrate_domain(prior$support, prior[["discrete"]])
  prior[c("support", "discrete")] <- NULL
  if (!is.null(prior[["space"]])) prior$space <- migrate_space(prior$space)
  if (!is.null(prior$arguments$centre)) {
    prior$arguments$centre <- migrate_distribution(prior$arguments$centre)
  }
  is_widening <- isTRUE(prior$arguments$widening)
  if (inherits(prior, "bayesieve_dirichlet_mixture")) prior$arguments$widening <- is_widening
  is_comb <- inherits(prior, "bayesieve_comb_prior")
  is_partition <- inherits(prior, c("bayesieve_polya_tree", "bayesieve_random_histogram"))
  prior$capabilities <- c(
    if (!is_partition && !is_comb) c("censoring", "truncation"), if (!is_comb) "rounding",
    if (!is_widening) c("evidence", "loo")
  )
  rename_fields(
    prior,
    requires_quadrature = "costly", reference_value = "anchor", has_growing_sets = "growing",
    bin_counts = "numbers", level_count = "count"
  )
}

migrate_transform <- function(map) {
  map$steps <- lapply(map$steps, function(step) {
    switch(step$kind,
      log = new_transform_step("link", lower = 0, upper = Inf),
      logit = new_transform_step("link", lower = 0, upper = 1),
      list(type = step$kind, arguments = rename_fields(step$arguments, location = "centre"))
    )
  })
  rename_fields(map, interior = "inner")
}

migrate_posterior <- function(old, domain, truncation_limits = NULL) {
  sampling <- rename_fields(
    old$sampling,
    chain_count = "chains", draw_count = "draws", description = "method"
  )
  sampling$type <- if (is.null(sampling$description)) "mcmc" else "independent"
  common_names <- c("sampling", "parameters", "evidence", "jumps", "headline", "notes", "tables")
  fields <- migrate_class_fields(old, domain, truncation_limits)
  fields <- fields[setdiff(names(fields), c(common_names, "discrete"))]
  if (!is.null(old[["centre"]])) fields$centre <- migrate_posterior(old$centre, domain)
  classes <- c(
    mixture = "mixture", centred = "centred", series = "series", functions = "functions",
    combs = "combs", pieces = "piecewise", dyadic = "dyadic_tree", squares = "squared_series",
    flat = "uniform_centre", members = "parametric", listed = "enumerated", pooled = "averaged"
  )
  notes <- if (!is.null(fields$transform)) c("Mixed on" = describe_transform(fields$transform))
  rlang::inject(new_posterior(
    classes[sub("bayesieve_", "", class(old))], fields[["draws"]], sampling, domain,
    !!!fields[names(fields) != "draws"],
    parameters = old[["parameters"]], evidence = old[["evidence"]],
    discontinuities = old[["jumps"]], is_smooth = is.null(old[["jumps"]]),
    description = list(
      headline = old[["headline"]], notes = notes %||% old[["notes"]], tables = old[["tables"]]
    )
  ))
}

migrate_class_fields <- function(old, domain, truncation_limits) {
  fields <- unclass(old)
  switch(class(old)[1],
    bayesieve_mixture = migrate_mixture_fields(fields, domain, truncation_limits),
    bayesieve_series = ,
    bayesieve_pieces = migrate_piecewise_fields(fields),
    bayesieve_dyadic = migrate_dyadic_fields(fields),
    bayesieve_functions = migrate_function_fields(fields, domain),
    bayesieve_members = migrate_parametric_fields(fields),
    bayesieve_squares = list(
      draws = fields[["series"]] %||% fields$draws, is_averaged = !is.null(fields[["series"]]),
      threads = fields$threads
    ),
    bayesieve_listed = rename_fields(
      replace(fields, "members", list(migrate_posterior(fields$members, domain))),
      elements = "members", level_probabilities = "level_shares",
      element_parameters = "member_parameters"
    ),
    bayesieve_pooled = list(
      draws = migrate_posterior(fields$members, domain), weights = fields$weights
    ),
    rename_fields(fields, log_comb_probability = "log_comb")
  )
}

migrate_mixture_fields <- function(fields, domain, truncation_limits) {
  fields$draws <- rename_fields(fields$draws, lengths = "sizes")
  fields$transform <- migrate_transform(fields$map)
  fields$image_support <- fields$data$support
  if (!is.null(fields$settings)) {
    observed <- do.call(new_intervals, fields$cells)
    data <- rename_fields(
      fields$data,
      terms = "cells", truncation_limits = "window", monitored_points = "probes"
    )
    data$terms <- do.call(new_intervals, data$terms)
    limits <- list(domain = domain, truncation_limits = truncation_limits)
    truncation <- build_truncation_terms(limits, sum(observed$weight))
    fields$model <- list(
      terms = list(observed = observed, truncation = truncation), data = data,
      settings = rename_fields(
        fields$settings,
        location = "centre", log_weight_floor = "log_floor", min_observable_mass = "least_seen",
        initial_weight = "starting_weight"
      )
    )
  }
  fields[setdiff(names(fields), c("map", "cells", "data", "settings"))]
}

migrate_piecewise_fields <- function(fields) {
  fields$draws <- rename_fields(fields$draws, log_densities = "logs")
  fields$mean <- rename_fields(fields[["mean"]], log_densities = "logs")
  if (!is.null(fields[["model"]])) {
    fields$model$runs <- new_data_frame(rename_fields(fields$model$runs, coefficient = "weight"))
    fields$model <- rename_fields(
      fields$model,
      monitored_points = "probes", total_weight = "size", basis_sums = "sums",
      panel_weights = "counts", node_ranges = "runs", grid_row_count = "grid_rows",
      log_constant = "constant", setting_probabilities = "weights"
    )
  }
  rename_fields(fields, exact_mean = "mean", log_bayes_factor = "log_factor")
}

# A seed of -1 stood for the posterior mean.
migrate_dyadic_fields <- function(fields) {
  fields$tree$data <- rename_fields(fields$tree$data, cumulative_weight = "before")
  fields$statistic <- if (identical(fields$draws, -1)) "mean" else "draw"
  fields$exact_mean <- is.null(fields[["is_selection"]])
  fields$is_selection <- NULL
  fields
}

migrate_function_fields <- function(fields, domain) {
  # A density of a finite space was wrapped in a closure that held it with its support.
  fields$draws <- lapply(fields$draws, function(draw) {
    if (!identical(fields$name, "A density of the space")) {
      return(draw)
    }
    density <- migrate_distribution(environment(draw$d)$density, is_integer_domain(domain))
    replace(draw, c("d", "domain"), density[c("d", "domain")])
  })
  table <- fields[["table"]]
  if (!is.null(table)) {
    fields$table <- list(
      domain = replace_support(domain, table$axis$support),
      transform = migrate_transform(table$axis), log_integral = table$log_total,
      is_accurate = table$smooth, diverges = table$cut_short,
      draws = rename_fields(table$draws, log_densities = "logs")
    )
  }
  rename_fields(fields, log_integral = "log_total")
}

# The `cache` is shared with the saved fit, so a table is built once over all its migrations.
migrate_parametric_fields <- function(fields) {
  fields$family <- migrate_family(fields$family)
  if (!is.null(fields[["space"]])) fields$space <- migrate_space(fields$space)
  if (!is.null(fields[["solution"]])) {
    solution <- rename_fields(fields$solution[lengths(fields$solution) > 0], grid = "lattice")
    fields$solution <- lapply(
      solution, rename_fields,
      location = "centre", covariance_factor = "frame", covariance_factor = "root",
      converged = "settled", first_index = "first", log_densities = "logs",
      log_integral = "log_total"
    )
  }
  rename_fields(fields, exact_mean = "mean")
}
