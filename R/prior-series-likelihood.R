# Converts observations into the likelihood of a series. See src/series/likelihood.h.

# The tempered data on the unit interval. `points` are the exact and finely rounded values, after
# `compress(x, weight)`. `intervals`, from combine_terms(), include the normalising integral.
build_series_data <- function(centre, observations, power, compress = compress_points) {
  map_points <- function(x) {
    if (!centre$is_smooth) {
      return(map_to_unit(centre, x))
    }
    clamp_values(approximate_function(function(x) map_to_unit(centre, x), x, 1), 0:1)
  }
  map_intervals <- function(intervals) {
    lower <- map_points(intervals$lower)
    upper <- if (identical(intervals$lower, intervals$upper)) lower else map_points(intervals$upper)
    new_intervals(lower, upper, power * intervals$weight)
  }
  terms <- lapply(build_series_terms(observations), map_intervals)
  values <- terms$values
  censored <- terms$censored
  # Across so narrow an interval, even the last basis function is nearly constant.
  width <- values$upper - values$lower
  is_narrow <- width <= pmax(sqrt(values$lower * (1 - values$lower)) / 512, 1e-15)
  total_weight <- sum(values$weight, censored$weight)
  observed <- vec_rbind(vec_slice(values, !is_narrow), censored)
  normalisers <- new_intervals(0, 1, total_weight)
  if (is_truncated(observations)) normalisers <- terms$truncation
  intervals <- combine_terms(observed, normalisers)
  points <- (values$lower + width / 2)[is_narrow]
  sample <- vec_rbind(subsample_rows(values), censored)
  list(
    points = compress(points, values$weight[is_narrow]),
    intervals = widen_empty_intervals(vec_slice(intervals, intervals$coefficient != 0)),
    monitored_points = if (nrow(sample) < 2) 1:9 / 10 else estimate_quantiles(sample, 1:9 / 10),
    total_weight = total_weight, tails = describe_series_tails(points, observed, normalisers)
  )
}

# Interval tables of the sorted `values`, the `censored` intervals and the `truncation` terms.
build_series_terms <- function(observations) {
  if (has_row_limits(observations)) {
    terms <- build_likelihood_terms(observations)
    is_point <- terms$observed$lower == terms$observed$upper
    return(list(
      values = vec_slice(terms$observed, is_point), censored = vec_slice(terms$observed, !is_point),
      truncation = terms$truncation
    ))
  }
  values <- build_finest_intervals(observations)
  if (has_overlaps(values)) values <- bin_points(observations, default_bin_fraction)
  censored <- bin_censored_intervals(observations, default_bin_fraction)
  truncation <- build_truncation_terms(observations, sum(values$weight, censored$weight))
  list(values = values, censored = censored, truncation = truncation)
}

# An interval far out in the centre's tail can round to zero width.
widen_empty_intervals <- function(intervals) {
  intervals$lower <- pmin(intervals$lower, 1 - 1e-14)
  intervals$upper <- pmin(pmax(intervals$upper, intervals$lower * (1 + 1e-14), 1e-300), 1)
  intervals
}

# Replaces many points by weights at fixed nodes, which give any series the same sum.
compress_points <- function(x, weight) {
  edges <- merge_edges(
    build_basis_edges(512, TRUE), c(build_basis_edges(512, FALSE), build_geometric_edges(2))
  )
  if (length(x) <= 8 * length(edges)) {
    return(list(value = sort(x), weight = weight[order(x)]))
  }
  node_weights <- compute_node_weights(edges, cummax(x), weight)
  list(value = build_composite_rule(edges)$x, weight = node_weights)
}

# The log likelihood of the intervals under the uniform density.
compute_uniform_log_likelihood <- function(intervals) {
  sum(intervals$coefficient * log(intervals$upper - intervals$lower))
}

build_series_model <- function(series, data, edges, term_count) {
  nodes <- build_composite_rule(edges)
  expansion <- series$expand(nodes, term_count)
  node_design <- list(offset = expansion$offset %||% (0 * nodes$x), basis = expansion$basis)
  interpolate_design <- function(x) {
    values <- interpolate_panels(edges, cbind(node_design$offset, node_design$basis), x)
    list(offset = values[, 1], basis = values[, -1, drop = FALSE])
  }
  rule <- build_series_rule(edges, data$intervals)
  rule_design <- interpolate_design(rule$x)
  weights <- compute_node_weights(edges, data$points$value, data$points$weight)
  xi <- series$xi %||% 0
  uniform_log_likelihood <- compute_uniform_log_likelihood(data$intervals)
  list(
    edges = edges, nodes = node_design,
    monitored_points = interpolate_design(data$monitored_points),
    total_weight = data$total_weight, xi = xi,
    rule = list(
      offset = rule_design$offset + log(rule$weight), basis = rule_design$basis, panel = rule$panel
    ),
    basis_sums = drop(weights %*% node_design$basis),
    panel_weights = abs(colSums(matrix(weights, 8))),
    node_ranges = build_node_ranges(data$intervals, rule, xi), sds = expansion$sds,
    settings = expansion$settings, grid_row_count = expansion$grid_row_count %||% 1,
    # This term makes the likelihood relative to the centre's.
    log_constant = sum(weights * node_design$offset) - uniform_log_likelihood
  )
}

# Gauss rules between all `edges` and interval endpoints. A small part of a panel has fewer nodes.
build_series_rule <- function(edges, intervals) {
  breaks <- sort(unique(c(edges, intervals$lower, intervals$upper)))
  width <- diff(breaks)
  panel <- findInterval(breaks[-length(breaks)], edges)
  node_counts <- 2 + findInterval(width / diff(edges)[panel], c(0.03, 0.15, 0.35, 0.6))
  part <- rep(seq_along(node_counts), node_counts)
  concatenate_rules <- function(name) unlist(lapply(gauss_rules, `[[`, name)[node_counts])
  list(
    x = breaks[part] + width[part] * concatenate_rules("nodes"),
    weight = width[part] * concatenate_rules("weights"),
    panel = panel[part], breaks = breaks, offsets = c(0, cumsum(node_counts))
  )
}

# The intervals as ranges of nodes, indexed from zero. The last is the whole unit interval.
build_node_ranges <- function(intervals, rule, xi) {
  is_whole <- intervals$lower == 0 & intervals$upper == 1
  get_offsets <- function(endpoints) rule$offsets[match(endpoints[!is_whole], rule$breaks)]
  new_table(
    lower = c(get_offsets(intervals$lower), 0),
    upper = c(get_offsets(intervals$upper), length(rule$x)),
    coefficient = c(intervals$coefficient[!is_whole], xi + sum(intervals$coefficient[is_whole]))
  )
}

remove_series_data <- function(model) {
  model$basis_sums <- 0 * model$basis_sums
  node_count <- length(model$rule$offset)
  model$node_ranges <- new_table(lower = 0, upper = node_count, coefficient = model$xi)
  model
}
