# A family whose parameters differ by row. A link is a list of the parameter's `range`, or is the
# link of a stats::family.

# The `family` and the main `link` of a stats::family, and its `glm_name`. NULL for anything else.
parse_glm_family <- function(model, call) {
  constructors <- list(
    stats::binomial, stats::poisson, stats::gaussian, stats::Gamma, stats::inverse.gaussian
  )
  if (is.function(model) && any(vapply(constructors, identical, TRUE, model))) model <- model()
  if (!inherits(model, "family")) {
    return(NULL)
  }
  family <- switch(model$family,
    binomial = density_family("binom"),
    poisson = density_family("pois"),
    gaussian = density_family("norm"),
    Gamma = reparameterise("gamma", convert_gamma_mean, list(mean = half_line, shape = half_line)),
    inverse.gaussian = new_inverse_gaussian_family(),
    raise_error("The family {.val {model$family}} has no likelihood that a prior can use.", call)
  )
  link <- c(list(name = model$link), unclass(model)[c("linkfun", "linkinv", "mu.eta")])
  list(family = family, link = link, glm_name = model$family)
}

convert_gamma_mean <- function(mean, shape) {
  list(shape = shape, rate = shape / mean)
}

new_inverse_gaussian_family <- function() {
  family <- density_family(
    compute_inverse_gaussian_density, list(mean = half_line, dispersion = half_line), half_line,
    cdf = compute_inverse_gaussian_cdf,
    information = \(mean, dispersion) diag(1 / (dispersion * c(mean^3, 2 * dispersion)))
  )
  replace(family, "name", "inverse.gaussian")
}

compute_inverse_gaussian_density <- function(x, mean, dispersion, log = FALSE) {
  values <- -((x / mean - 1)^2 / (dispersion * x) + base::log(2 * pi * dispersion * x^3)) / 2
  values[x <= 0 | x == Inf] <- -Inf
  if (log) values else exp(values)
}

compute_inverse_gaussian_cdf <- function(x, mean, dispersion, lower.tail = TRUE) {
  x <- clamp_values(x, c(1e-300, 1e300))
  root <- sqrt(dispersion * x)
  term <- exp(2 / (dispersion * mean) + stats::pnorm(-(x / mean + 1) / root, log.p = TRUE))
  tail <- stats::pnorm((x / mean - 1) / root, lower.tail = lower.tail)
  clamp_values(tail + if (lower.tail) term else -term, 0:1)
}

is_multinomial_family <- function(family) {
  identical(family$parent$builtin, "multinom") && identical(family$transform, convert_log_odds)
}

# The multinomial of `category_count` categories, by the log odds of each against the first.
new_log_odds_family <- function(category_count) {
  parameters <- rep(list(real_line), category_count - 1)
  names(parameters) <- paste0("logit", 2:category_count)
  family <- density_family("multinom", categories = category_count)
  reparameterise(family, convert_log_odds, parameters)
}

convert_log_odds <- function(...) {
  logits <- cbind(0, ...)
  logits <- logits[, order(as.integer(sub("^(logit|$)", "0", colnames(logits)))), drop = FALSE]
  probabilities <- exp(logits - compute_log_column_sums(t(logits)))[, -ncol(logits), drop = FALSE]
  split_theta_columns(`colnames<-`(probabilities, paste0("prob", seq_len(ncol(probabilities)))))
}

describe_link <- function(link) {
  link$name %||% c("identity", "log", "logit")[1 + sum(is.finite(link$range))]
}

apply_parameter_link <- function(link, x) {
  if (is.null(link$range)) link$linkfun(x) else apply_link(x, link$range[1], link$range[2])
}

# `predictors` has a column for each of the named `links`. Returns `theta`, or its derivatives.
invert_parameter_links <- function(links, predictors, is_slope = FALSE) {
  for (j in seq_along(links)) {
    link <- links[[j]]
    predictors[, j] <- if (is.null(link$range)) {
      suppressWarnings(link[[if (is_slope) "mu.eta" else "linkinv"]](predictors[, j]))
    } else {
      point <- invert_link(predictors[, j], link$range[1], link$range[2])
      if (is_slope) exp(point$log_jacobian) else point$x
    }
  }
  `colnames<-`(predictors, names(links))
}

# For each row of `theta` at its own element of `x`: the log density ("d"), the log of a tail
# probability ("p") or the quantile ("q"). `trials` replaces a binomial's size.
evaluate_family_rows <- function(family, theta, x, prefix, lower_tail = TRUE, trials = NULL) {
  theta <- theta[, names(family$parameters), drop = FALSE]
  base <- get_base_family(family)
  arguments <- c(split_theta_columns(compute_base_theta(family, theta)), base$fixed)
  if (!is.null(trials)) arguments$size <- trials
  if (prefix == "p" && is_integer_domain(family$domain)) x <- floor(x + 1e-7)
  if (!is.null(base$builtin)) {
    flags <- switch(prefix, d = list(log = TRUE), p = list(lower.tail = lower_tail, log.p = TRUE))
    return(
      suppressWarnings(do.call(get_builtin_function(base, prefix), c(list(x), arguments, flags)))
    )
  }
  f <- base$functions[[prefix]]
  evaluate <- switch(prefix,
    d = \(x, ...) if (has_argument(f, "log")) f(x, ..., log = TRUE) else log(f(x, ...)),
    p = \(x, ...) call_cdf(f, x, lower_tail, "`cdf`", NULL, list(...), TRUE),
    q = f
  )
  supports <- compute_supports(family, theta)
  points <- if (prefix == "q") x else pmin(pmax(x, supports[, 1]), supports[, 2])
  values <- suppressWarnings(if (isTRUE(family$is_vectorised)) {
    do.call(evaluate, c(list(points), arguments))
  } else {
    varied <- arguments[names(base$parameters)]
    as.double(.mapply(evaluate, c(list(points), varied), base$fixed))
  })
  if (prefix == "d") replace(values, points != x | is.nan(values), -Inf) else values
}

# Whether a user's functions give the same values for vectors of parameters as for one at a time.
is_vectorised_family <- function(family, theta, x) {
  evaluate <- function(is_vectorised) {
    family$is_vectorised <- is_vectorised
    prefixes <- Filter(\(prefix) has_family_function(family, prefix), c("d", "p", "q"))
    lapply(prefixes, function(prefix) {
      evaluate_family_rows(family, theta, if (prefix == "q") stats::ppoints(x) else x, prefix)
    })
  }
  isTRUE(
    all.equal(evaluate(FALSE), tryCatch(evaluate(TRUE), error = \(error) NULL), tolerance = 1e-12)
  )
}

# The log likelihood of each row of `theta`. `rows` has the columns of build_row_terms(), and may
# have `trials`. It is recycled.
compute_family_row_terms <- function(family, theta, rows) {
  rows <- lapply(rows, rep_len, nrow(theta))
  evaluate <- function(index, x, prefix, lower_tail = TRUE) {
    if (length(index) == 0) {
      return(double())
    }
    evaluate_family_rows(
      family, theta[index, , drop = FALSE], x[index], prefix, lower_tail, rows$trials[index]
    )
  }
  compute_log_masses <- function(index, lower, upper) {
    values <- evaluate(index, lower, "p", FALSE)
    is_closed <- upper[index] < family$domain$upper
    index <- index[is_closed]
    replace(values, is_closed, subtract_smaller_tail(
      evaluate(index, lower, "p"), evaluate(index, upper, "p"), values[is_closed],
      evaluate(index, upper, "p", FALSE), subtract_logs
    ))
  }
  is_exact <- rows$lower == rows$upper
  values <- double(nrow(theta))
  values[is_exact] <- evaluate(which(is_exact), rows$lower, "d")
  values[!is_exact] <- compute_log_masses(which(!is_exact), rows$lower, rows$upper)
  index <- which(is_limited_row(rows, family$domain))
  values[index] <- values[index] - compute_log_masses(index, rows$limit_lower, rows$limit_upper)
  values
}

is_limited_row <- function(rows, domain) {
  rows$limit_lower > domain$lower | rows$limit_upper < domain$upper
}

# The information about the `predictors`, with a row for each of theirs.
compute_predictor_information <- function(family, links, predictors, call = NULL) {
  theta <- invert_parameter_links(links, predictors)[, names(family$parameters), drop = FALSE]
  index <- match(names(links), colnames(theta))
  slopes <- invert_parameter_links(links, predictors, is_slope = TRUE)
  is_valid <- is_within_ranges(theta, family$parameters, closed = FALSE)
  information <- matrix(NaN, nrow(theta), length(index)^2)
  if (any(is_valid)) {
    valid <- compute_information(family, theta[is_valid, , drop = FALSE], call)
    information[is_valid, ] <- select_information_block(valid, index)
  }
  information * slopes[, rep(seq_along(index), length(index))] *
    slopes[, rep(seq_along(index), each = length(index))]
}
