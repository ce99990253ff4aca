# The model that src/regression/ reads, its starting point and its mode. A specification has the
# `family`, `links`, `blocks` and `constant_names` of draws-regression.R, and may have a `glm_name`.

# For each family that C++ has in closed form, its parameters in the order of their predictors.
location_scale_parameters <- list(
  norm = c("mean", "sd"), lnorm = c("meanlog", "sdlog"), logis = c("location", "scale"),
  cauchy = c("location", "scale"), weibull = c("scale", "shape"), exp = "rate"
)

# The `distribution` and `link` under which C++ evaluates the rows, or NULL if R must.
choose_native_model <- function(specification, rows) {
  family <- specification$family
  links <- specification$links
  link <- describe_link(links[[1]])
  has_own_ranges <- all(
    mapply(
      \(x, range) is.null(x$range) || identical(x$range, range), links,
      family$parameters[names(links)]
    )
  )
  is_default_link <- !is.null(links[[1]]$range) || link == "identity"
  is_location_scale <- identical(location_scale_parameters[[family$builtin %||% ""]], names(links))
  if (all(has_own_ranges, is_default_link, is_location_scale)) {
    return(list(distribution = family$builtin, link = ""))
  }
  if (has_intervals(rows) || any(is_limited_row(rows, family$domain))) {
    return(NULL)
  }
  model <- if (has_own_ranges) describe_glm_model(specification, link)
  model %||% if (is.null(rows$trials)) describe_builtin_model(family, links)
}

describe_glm_model <- function(specification, link) {
  family <- specification$family
  if (is_multinomial_family(family) && names(specification$links)[1] == "logit2") {
    return(list(distribution = "multinomial", link = ""))
  }
  distribution <- specification$glm_name %||% switch(
    family$builtin %||% "", binom = "binomial", pois = "poisson"
  )
  known_links <- c(
    "identity", "log", "inverse", "sqrt", "1/mu^2",
    if (identical(distribution, "binomial")) c("logit", "probit", "cloglog", "cauchit")
  )
  is_known <- !is.null(distribution) && link %in% known_links
  if (is_known) list(distribution = distribution, link = link)
}

# The arguments of create_builtin_model() in src/regression/, or NULL if it does not apply.
describe_builtin_model <- function(family, links) {
  ranges <- lapply(links, `[[`, "range")
  is_supported <- function(range) !is.null(range) && (range[1] > -Inf || range[2] == Inf)
  is_builtin <- !is.null(family$builtin) && is.null(family$parent)
  if (!is_builtin || !all(vapply(ranges, is_supported, NA))) {
    return(NULL)
  }
  theta <- add_fixed_parameters(family, rbind(vapply(ranges, \(range) NaN, 0)))
  list(
    distribution = family$builtin, link = "", theta = c(theta),
    parameter_links = cbind(match(names(links), family$parameter_order) - 1, do.call(rbind, ranges))
  )
}

# `designs` come from rotate_design(), and `rows` from build_row_terms(). The model has no prior
# yet.
build_regression_model <- function(specification, designs, offsets, rows, power) {
  sizes <- vapply(designs, \(x) ncol(x$design), 0L)
  model <- list(
    design = do.call(cbind, lapply(designs, `[[`, "design")),
    predictor_indices = rep(seq_along(sizes), sizes) - 1L, offsets = offsets, weights = rows$weight,
    multiplicities = rows$weight * (rows$trials %||% 1), power = power, terms = list(),
    steps = rep(1e-4, length(sizes))
  )
  native <- choose_native_model(specification, rows)
  if (!is.null(native)) {
    responses <- cbind(
      rows$lower, rows$upper, rows$limit_lower, rows$limit_upper, rows$trials %||% 1
    )
    return(c(model, native, list(responses = responses)))
  }
  family <- specification$family
  links <- specification$links
  c(model, list(
    compute_log_likelihoods = function(predictors) {
      compute_family_row_terms(family, invert_parameter_links(links, predictors), rows)
    },
    compute_information = \(predictors) compute_predictor_information(family, links, predictors)
  ))
}

evaluate_regression <- function(model, points) {
  values <- cpp_evaluate_regression(model, as.matrix(points), use_portable_routines())
  replace(values, is.nan(values), -Inf)
}

find_regression_mode <- function(model, start) {
  cpp_find_regression_mode(model, start, use_portable_routines())
}

# A matrix, rows by parameters.
compute_model_predictors <- function(model, coefficients) {
  members <- outer(model$predictor_indices + 1, seq_len(ncol(model$offsets)), `==`)
  model$offsets + model$design %*% (members * coefficients)
}

# The meaning of a parameter is unknown, so the main one is tried as `theta` has it and as a least
# squares fit to some functions of `y`. Each other one is tried at powers of the residual sd.
choose_regression_start <- function(model, links, theta, y) {
  project <- function(values, j) {
    index <- which(model$predictor_indices == j - 1)
    replace(
      double(ncol(model$design)), index,
      colMeans(model$design[, index, drop = FALSE] * (values - model$offsets[, j]))
    )
  }
  constants <- lapply(
    seq_along(links), \(j) project(apply_parameter_link(links[[j]], theta[[j]]), j)
  )
  targets <- suppressWarnings(list(apply_parameter_link(links[[1]], y), log(y), -log(y)))
  points <- list(Reduce(`+`, constants))
  for (target in unique(Filter(\(x) all(is.finite(x)), targets))) {
    point <- points[[1]] - constants[[1]] + project(target, 1)
    fitted <- compute_model_predictors(model, point)[, 1]
    residuals <- suppressWarnings(
      cbind(target - fitted, y - invert_parameter_links(links[1], cbind(fitted)))
    )
    sds <- sqrt(colMeans(residuals^2))
    variants <- lapply(seq_along(links)[-1], function(j) {
      values <- suppressWarnings(apply_parameter_link(links[[j]], c(sds, 1 / sds[1], sds[1]^-2)))
      lapply(values[is.finite(values)], \(value) point - constants[[j]] + project(value, j))
    })
    points <- c(points, list(point), do.call(c, variants))
  }
  values <- evaluate_regression(model, do.call(cbind, points))
  if (any(is.finite(values))) points[[which.max(values)]]
}

# Each predictor's natural unit: the sd that one typical row would give it, at most a few.
estimate_predictor_scales <- function(model, specification, start, call) {
  predictors <- rbind(apply(compute_model_predictors(model, start), 2, stats::median))
  links <- specification$links
  information <- compute_predictor_information(specification$family, links, predictors, call)
  scales <- 1 / sqrt(diag(matrix(information, length(links))))
  scales[!is.finite(scales)] <- 1
  ifelse(
    vapply(links, describe_link, "") %in% c("log", "logit", "probit", "cloglog", "cauchit"),
    pmin(scales, 3), scales
  )
}

# The two-by-parameters matrix of the predictors' ranges, with a margin of `sd_count` sds.
compute_predictor_box <- function(model, mode, sd_count) {
  predictors <- compute_model_predictors(model, mode$location)
  vapply(seq_len(ncol(predictors)), function(j) {
    index <- model$predictor_indices == j - 1
    design <- model$design[, index, drop = FALSE]
    sds <- sqrt(rowSums((design %*% mode$covariance[index, index]) * design))
    range(predictors[, j] + outer(sds, c(-1, 1) * sd_count))
  }, double(2))
}

# A natural spline through `compute_information` on a grid over `box`. It interpolates the logs of
# the diagonal and the scaled Cholesky factor, which are constant or linear in many families, and
# which keep the result positive definite.
interpolate_information <- function(compute_information, box, call) {
  size <- ncol(box)
  if (size > 4) {
    raise_error("A regression takes your own family with up to 4 parameters, not {size}.", call)
  }
  knots <- lapply(seq_len(size), \(j) seq(box[1, j], box[2, j], length.out = c(17, 9, 6, 4)[size]))
  is_lower <- c(lower.tri(diag(size)))
  table <- apply(compute_information(as.matrix(expand.grid(knots))), 1, function(entries) {
    root <- tryCatch(t(chol(matrix(entries, size))), error = \(error) matrix(NaN, size, size))
    c(log(diag(root)), (root / diag(root))[is_lower])
  })
  table <- t(matrix(table, ncol = prod(lengths(knots))))
  if (!all(is.finite(table))) {
    raise_error(c(
      "The family's information cannot be computed throughout the range of the posterior.",
      i = "Give {.fn density_family} its {.arg information}, or narrow the {.fn parameter_space}."
    ), call)
  }
  splines <- lapply(
    knots, \(x) lapply(seq_along(x), \(i) stats::splinefun(x, seq_along(x) == i, "natural"))
  )
  function(predictors) {
    group <- vctrs::vec_group_id(predictors)
    predictors <- predictors[!duplicated(group), , drop = FALSE]
    bases <- lapply(
      seq_len(size),
      \(j) matrix(unlist(lapply(splines[[j]], \(f) f(predictors[, j]))), nrow(predictors))
    )
    values <- Reduce(multiply_columns, bases) %*% table
    roots <- matrix(rep(c(diag(size)), each = nrow(values)), nrow(values))
    roots[, is_lower] <- values[, -seq_len(size)]
    roots <- roots * c(exp(values[, seq_len(size)]))
    products <- lapply(seq_len(size), function(k) {
      column <- roots[, (k - 1) * size + seq_len(size), drop = FALSE]
      multiply_columns(column, column)
    })
    Reduce(`+`, products)[group, , drop = FALSE]
  }
}
