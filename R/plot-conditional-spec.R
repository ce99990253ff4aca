# What a plot shows of a fit with covariates. A spec has `curves`, with the columns of predict(), a
# `line` that identifies each and the `group` that colours it. It may have `points`, with a `group`
# too, and `labels` for the lines.

max_plotted_group_count <- 24

build_conditional_spec <- function(fit, type, newdata, along, centiles, level, band, xlim,
                                   call = caller_env()) {
  check_level(level, call = call)
  type <- rlang::arg_match0(
    type %||% choose_conditional_type(fit, newdata),
    c(curve_types, "centiles", "qq", if (has_mean_parameter(fit)) "response"), "type",
    error_call = call
  )
  spec <- switch(type,
    centiles = build_centile_spec(
      fit, newdata, along, as_probabilities(centiles, "centiles", call), level, band, xlim, call
    ),
    response = build_centile_spec(fit, newdata, along, NULL, level, band, xlim, call),
    qq = build_qq_spec(fit, level),
    build_overlay_spec(fit, type, newdata, level, band, xlim, call)
  )
  spec$xlim <- spec$xlim %||% range(spec$curves$x, spec$points$x)
  is_increasing <- type %in% c("cdf", "quantile", "cumulative_hazard")
  spec$legend <- spec$legend %||% if (is_increasing) "topleft" else "topright"
  spec$ylim <- spec$ylim %||% range(spec$curves$estimate, spec$points$y, finite = TRUE)
  if (is_aggregated(fit)) spec$points <- NULL
  spec
}

choose_conditional_type <- function(fit, newdata) {
  if (is.null(newdata) && length(list_numeric_variables(fit)) > 0) {
    if (has_mean_parameter(fit)) "response" else "centiles"
  } else if (is_survival_response(fit)) {
    "survival"
  } else {
    "density"
  }
}

# Whether the main formula of a parametric regression drives the response's mean.
has_mean_parameter <- function(fit) {
  names <- c("mean", "mu", "lambda", if (!is.null(fit$trials)) "prob")
  isTRUE(names(fit$posterior[["links"]])[1] %in% names)
}

is_survival_response <- function(fit) {
  inherits(fit$arguments[["x"]], "Surv")
}

# The groups of `newdata`, by the columns in which its rows differ.
format_group_labels <- function(fit, newdata, call) {
  if (!nrow(newdata) %in% seq_len(max_plotted_group_count)) {
    raise_error(c(
      "A plot takes from 1 to {max_plotted_group_count} groups, not {nrow(newdata)}.",
      i = "Choose some with {.arg newdata}."
    ), call)
  }
  data <- as.list(newdata)[intersect(names(fit$data), names(newdata))]
  data <- Filter(\(column) vctrs::vec_unique_count(column) > 1, data)
  labels <- if (length(data) > 0) format_covariate_rows(data) else rep("", nrow(newdata))
  factor(make.unique(labels), make.unique(labels))
}

build_overlay_spec <- function(fit, type, newdata, level, band, xlim, call) {
  newdata <- newdata %||% list_reference_rows(fit)
  covariates <- parse_complete_covariates(newdata, fit, call)
  groups <- format_group_labels(fit, newdata, call)
  xlim <- xlim %||% choose_conditional_range(fit, covariates, \(group) choose_xlim(group, type))
  xlim <- as_numbers(xlim, fit$unit, "xlim", call)
  specs <- map_conditionals(fit, covariates, function(group) {
    build_plot_spec(group, type, level, band, "none", 0, xlim, call = call)
  }, call)
  curves <- Map(\(spec, index) cbind(spec$curve, line = index), specs, seq_along(specs))
  curves <- do.call(rbind, curves)
  curves$group <- groups[curves$line]
  atoms <- Map(function(spec, index) {
    if (!is.null(spec$atoms)) {
      text <- paste(spec$atoms$label, "at", format_value(spec$atoms$x, fit$unit))
      data.frame(x = spec$atoms$x, text, line = index)
    }
  }, specs, seq_along(specs))
  ylim <- range(unlist(lapply(specs, `[[`, "ylim")))
  labels <- do.call(rbind, atoms)
  if (!is.null(labels)) {
    labels <- cbind(labels, y = ylim[2] * (1.05 - 0.06 * labels$line), group = groups[labels$line])
  }
  c(list(curves = curves, labels = labels, xlim = xlim, ylim = ylim), build_axis_spec(fit, type))
}

# With no `centiles`, the curve is the mean of a parametric regression.
build_centile_spec <- function(fit, newdata, along, centiles, level, band, xlim, call) {
  variables <- list_numeric_variables(fit)
  if (length(variables) == 0) raise_error("Centile curves need a numeric covariate.", call)
  along <- rlang::arg_match0(along %||% variables[1], variables, "along", error_call = call)
  values <- fit$data[[along]]
  unit <- get_unit(values)
  xlim <- as_numbers(xlim %||% range(values), unit, "xlim", call)
  x <- unique(sort(c(
    seq(xlim[1], xlim[2], length.out = 61),
    clamp_values(as.double(select_quantiles(values, 1:19 / 20)), range(xlim))
  )))
  shows_groups <- is.null(newdata)
  newdata <- as.data.frame(newdata %||% list_reference_rows(fit))
  newdata[[along]] <- NULL
  if (all(shows_groups, vctrs::vec_duplicate_any(newdata))) {
    newdata <- vctrs::vec_unique(newdata)
    shows_groups <- FALSE
  }
  groups <- format_group_labels(fit, newdata, call)
  rows <- vctrs::vec_rep_each(newdata, length(x))
  rows[[along]] <- apply_unit(rep(x, length(groups)), unit)
  points <- build_response_points(fit, values, if (shows_groups) groups)
  # The centiles of a binary response say nothing, so its probability of a one takes their place.
  is_binary <- is_integer_domain(fit$domain) && all(points$y %in% 0:1)
  is_mean <- any(is_binary, is.null(centiles))
  covariates <- parse_complete_covariates(rows, fit, call)
  curves <- compute_centile_curves(fit, covariates, centiles, is_binary, level, band, call)
  if (is_mean) centiles <- NA
  group <- rep(seq_along(groups), each = length(x) * length(centiles))
  centile <- curves$x
  curves$x <- rep(x, each = length(centiles), times = length(groups))
  curves$line <- (group - 1) * length(centiles) + seq_along(centiles)
  curves$group <- groups[group]
  # Beyond the follow-up the estimate depends on the prior alone.
  max_response <- if (is_survival_response(fit)) max(points$y) else Inf
  is_labelled <- curves$x == x[length(x)] & group == 1 & curves$estimate <= max_response & !is_mean
  axes <- build_axis_spec(fit, "quantile")
  list(
    curves = cbind(curves, centile), points = points,
    labels = if (any(is_labelled)) {
      data.frame(
        x = x[length(x)], y = curves$estimate[is_labelled],
        text = paste0(100 * centile[is_labelled], "%"), group = groups[1]
      )
    },
    ylim = range(pmin(curves$estimate, max_response), points$y, finite = TRUE),
    xlim = xlim + c(0, 0.06) * diff(xlim), xlab = along,
    x_unit = if (!is_measurement_unit(unit)) unit,
    ylab = if (is_binary || !is.null(fit$trials)) paste("Probability of", fit$name) else axes$ylab,
    y_unit = axes$y_unit, legend = if (is_binary) "right" else "topleft"
  )
}

compute_centile_curves <- function(fit, covariates, centiles, is_binary, level, band, call) {
  if (is.null(centiles)) {
    return(cbind(x = NA, summarise_main_parameter(fit, covariates, if (band != "none") level)))
  }
  type <- if (is_binary) "density" else "quantile"
  do.call(rbind, map_conditionals(fit, covariates, function(conditional) {
    predict_curve(conditional, if (is_binary) 1 else centiles, type, level, band)
  }, call))
}

# At most a few thousand responses. `groups` are the labels of the reference rows, or NULL.
build_response_points <- function(fit, x, groups) {
  rows <- get_fitted_rows(fit)
  subsample_rows(max_count = 5000, data.frame(
    x = as.double(x), y = compute_midpoints(rows) / (fit$trials %||% 1),
    is_censored = rows$lower != rows$upper,
    group = if (length(groups) > 1) groups[rank_groups(fit$covariates)] else NA
  ))
}

# The band is that of the order statistics of a normal sample.
build_qq_spec <- function(fit, level) {
  scores <- sort(unname(stats::residuals(fit)))
  count <- length(scores)
  expected <- stats::qnorm(stats::ppoints(count))
  # Every point in the tails, and fewer where they overlap.
  index <- unique(findInterval(seq(expected[1], expected[count], length.out = 1500), expected))
  compute_limit <- function(p) stats::qnorm(stats::qbeta(p, index, count + 1 - index))
  list(
    curves = data.frame(
      x = expected[index], estimate = expected[index], lower = compute_limit((1 - level) / 2),
      upper = compute_limit((1 + level) / 2), line = 1, group = factor("")
    ),
    points = data.frame(x = expected[index], y = scores[index], is_censored = FALSE, group = NA),
    xlab = "Normal quantile", ylab = "Quantile residual"
  )
}

choose_group_colours <- function(count) {
  if (count <= 6) {
    c(fit_colour, "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")[seq_len(count)]
  } else {
    grDevices::hcl.colors(count, "Dark 3")
  }
}
