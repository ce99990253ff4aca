# How the data appear behind a fit: a `rug`, a `histogram` or `steps`, and a `note`.

cumulative_types <- c("cdf", "survival", "cumulative_hazard")

build_data_spec <- function(fit, type, show_data, xlim) {
  observations <- restore_observations(fit)
  points <- observations$points
  is_visible <- points$value >= xlim[1] & points$value <= xlim[2]
  note <- describe_hidden_data(sum(points$weight[!is_visible]), fit)
  if (show_data == "auto") show_data <- choose_data_display(observations, type)
  heaped <- observations$heaped_intervals
  if (show_data == "histogram" && !is.null(heaped)) {
    observations$points <- new_table(value = compute_midpoints(heaped), weight = heaped$weight)
  }
  masses <- compute_empirical_masses(observations, fit)
  if (is.null(masses) || show_data == "rug" || (show_data == "histogram" && type != "density")) {
    return(list(rug = subsample_rows(points$value[is_visible], 2000), note = note))
  }
  switch(show_data,
    steps = list(steps = compute_empirical_steps(masses, type), note = note),
    histogram = list(histogram = compute_histogram_bars(masses, observations, xlim), note = note)
  )
}

describe_hidden_data <- function(hidden_weight, fit) {
  if (hidden_weight == 0) {
    NULL
  } else if (has_sampling_weights(fit)) {
    percentage <- format_number(100 * hidden_weight / fit$total_weight, 2)
    paste0(percentage, "% of the weight beyond the axis")
  } else {
    paste(format_number(hidden_weight), "of", format_number(fit$total_weight), "beyond the axis")
  }
}

choose_data_display <- function(observations, type) {
  points <- observations$points
  # A rug cannot show how much weight a value has.
  is_dense <- sum(points$weight) > min(500, 3 * nrow(points)) ||
    has_sampling_weights(observations$frame)
  if (type %in% cumulative_types) {
    "steps"
  } else if (is_integer_domain(observations$domain) || is_dense || nrow(points) == 0) {
    "histogram"
  } else {
    "rug"
  }
}

# The data as sorted `intervals`, each with its `mass`, and the `mass_below` the truncation limits.
# NULL if the data have no simple empirical distribution.
compute_empirical_masses <- function(observations, fit) {
  values <- c(observations$points$value, observations$atoms$value)
  exact <- new_intervals(values, values, c(observations$points$weight, observations$atoms$weight))
  intervals <- vec_rbind(exact, observations$intervals)
  intervals$is_atom <- intervals$lower == intervals$upper &
    intervals$lower %in% observations$atoms$value
  intervals <- vec_slice(intervals, order(intervals$lower, intervals$upper))
  intervals <- if (has_row_limits(observations) || has_overlaps(intervals)) {
    compute_product_limit_masses(intervals, observations)
  } else {
    vctrs::vec_cbind(intervals, mass = prop.table(intervals$weight))
  }
  if (is.null(intervals)) {
    return(NULL)
  }
  truncated <- compute_truncated_mass(average_fit(fit))
  intervals$mass <- intervals$mass * (1 - sum(truncated))
  list(intervals = intervals, mass_below = truncated[1])
}

# The Kaplan-Meier masses of the exact values among the sorted `intervals`, with delayed entry. NULL
# if there is any other kind of censoring, or an upper limit that differs by row.
compute_product_limit_masses <- function(intervals, observations) {
  frame <- observations$frame
  limits <- frame$row_limits
  is_event <- intervals$lower == intervals$upper
  upper_endpoints <- c(intervals$upper[!is_event], limits$upper)
  if (!any(is_event) || any(upper_endpoints != observations$truncation_limits[2])) {
    return(NULL)
  }
  events <- vec_slice(intervals, is_event)
  at_risk <- rev(cumsum(rev(intervals$weight)))[is_event]
  if (!is.null(limits)) {
    # A row is at risk from this event on. One that is censored before its entry never is.
    first_event <- 1 + ifelse(
      limits$excludes_lower, findInterval(limits$lower, events$lower),
      findInterval(limits$lower, events$lower, left.open = TRUE)
    )
    changes <- sum_by_group(
      c(get_row_weights(frame), double(nrow(events) + 1)),
      c(pmin(first_event, findInterval(frame$lower, events$lower) + 1), seq_len(nrow(events) + 1))
    )
    at_risk <- at_risk - rev(cumsum(rev(changes)))[-1]
  }
  hazards <- events$weight / pmax(at_risk, events$weight, .Machine$double.xmin)
  events$mass <- -diff(c(1, cumprod(1 - hazards)))
  events
}

compute_empirical_steps <- function(masses, type) {
  intervals <- masses$intervals
  atoms <- which(intervals$is_atom)
  index <- c(subsample_rows(seq_len(nrow(intervals)), 2000), atoms, atoms - 1)
  index <- intersect(which(is.finite(intervals$upper)), index)
  cdf <- masses$mass_below + c(0, cumsum(intervals$mass)[index])
  y <- switch(type, cdf = cdf, survival = 1 - cdf, -log1p(-replace(cdf, cdf > 1 - 1e-12, NA)))
  data.frame(x = intervals$upper[c(1, index)], y)[!is.na(y), ]
}
