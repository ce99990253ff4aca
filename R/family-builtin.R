# The built-in families. src/families has their likelihoods and information, under the same names
# and with the parameters in the same order.

real_line <- c(-Inf, Inf)
half_line <- c(0, Inf)

# `reduce(x, proportions)` returns one or two equally weighted points that have the sufficient
# statistics of a sample. `fixed` holds the defaults of parameters that cannot be estimated.
new_builtin_entry <- function(name, parameters, support, reduce = NULL, type = "continuous",
                              fixed = list()) {
  list(
    name = name, parameters = parameters, support = support, reduce = reduce, type = type,
    fixed = fixed
  )
}

match_mean <- function(x, proportions) {
  sum(proportions * x)
}

match_moments <- function(x, proportions) {
  mean <- match_mean(x, proportions)
  mean + c(-1, 1) * sqrt(sum(proportions * (x - mean)^2))
}

match_log_moments <- function(x, proportions) {
  exp(match_moments(log(x), proportions))
}

match_gamma_statistics <- function(x, proportions) {
  mean <- match_mean(x, proportions)
  log_product <- 2 * min(sum(proportions * (log(x / mean) - (x / mean - 1))), 0)
  larger <- 1 + sqrt(-expm1(log_product))
  mean * c(exp(log_product) / larger, larger)
}

# The points are the roots of a quadratic. NULL if one would round to a bound.
match_beta_statistics <- function(x, proportions) {
  product <- exp(2 * sum(proportions * log(x)))
  total <- product - expm1(2 * sum(proportions * log1p(-x)))
  larger <- (total + sqrt(max(total^2 - 4 * product, 0))) / 2
  if (product > 1e-200 && larger < 1 - 1e-6 && total^2 - 4 * product > 1e-8 * total^2) {
    c(product / larger, larger)
  }
}

builtin_families <- local({
  location_scale <- list(location = real_line, scale = half_line)
  shape_scale <- list(shape = half_line, scale = half_line)
  list(
    norm = new_builtin_entry(
      "norm", list(mean = real_line, sd = half_line), real_line, match_moments
    ),
    lnorm = new_builtin_entry(
      "lnorm", list(meanlog = real_line, sdlog = half_line), half_line, match_log_moments
    ),
    exp = new_builtin_entry("exp", list(rate = half_line), half_line, match_mean),
    gamma = new_builtin_entry(
      "gamma", list(shape = half_line, rate = half_line), half_line, match_gamma_statistics
    ),
    gamma_scale = new_builtin_entry("gamma", shape_scale, half_line, match_gamma_statistics),
    beta = new_builtin_entry(
      "beta", list(shape1 = half_line, shape2 = half_line), 0:1, match_beta_statistics
    ),
    weibull = new_builtin_entry("weibull", shape_scale, half_line),
    cauchy = new_builtin_entry("cauchy", location_scale, real_line),
    logis = new_builtin_entry("logis", location_scale, real_line),
    t = new_builtin_entry("t", c(location_scale, list(df = half_line)), real_line),
    pois = new_builtin_entry("pois", list(lambda = half_line), half_line, match_mean, "integer"),
    binom = new_builtin_entry(
      "binom", list(size = half_line, prob = 0:1), NULL, match_mean, "integer", list(size = 1)
    ),
    geom = new_builtin_entry("geom", list(prob = 0:1), half_line, match_mean, "integer"),
    nbinom = new_builtin_entry(
      "nbinom", list(size = half_line, prob = 0:1), half_line, NULL, "integer"
    ),
    nbinom_mu = new_builtin_entry(
      "nbinom", list(size = half_line, mu = half_line), half_line, NULL, "integer"
    ),
    multinom = new_builtin_entry(
      "multinom", list(size = half_line), NULL, NULL, "integer", list(size = 1)
    )
  )
})

builtin_names <- unique(vapply(builtin_families, `[[`, "", "name"))

# The family's "d", "p" or "q" function, vectorised over its parameters.
get_builtin_function <- function(family, prefix) {
  name <- builtin_families[[family$builtin]]$name
  switch(name,
    t = student_functions[[prefix]],
    multinom = function(x, ...) evaluate_categorical(prefix, x, ...),
    getExportedValue("stats", paste0(prefix, name))
  )
}

student_functions <- list(
  d = function(x, location, scale, df, log) {
    stats::dt((x - location) / scale, df, log = TRUE) - base::log(scale)
  },
  p = function(x, location, scale, df, ...) stats::pt((x - location) / scale, df, ...),
  q = function(x, location, scale, df) location + scale * stats::qt(x, df)
)

# `...` holds prob1, prob2 and so on, in any order.
evaluate_categorical <- function(prefix, x, size, ..., log, log.p = FALSE, lower.tail = TRUE) {
  given <- list(...)
  given <- given[order(as.integer(substring(names(given), 5)))]
  given <- matrix(vapply(given, rep_len, x, length(x)), length(x))
  probabilities <- cbind(given, pmax(1 - rowSums(given), 0))
  category <- col(probabilities)
  if (prefix == "q") {
    cdf <- probabilities %*% upper.tri(diag(ncol(category)), TRUE)
    return(pmin(rowSums(cdf < x * (1 - 1e-12)) + 1, ncol(category)))
  }
  is_included <- if (prefix == "d") category == x else (category <= x) == lower.tail
  total <- rowSums(probabilities * is_included)
  if (prefix == "d" || log.p) base::log(total) else total
}

# The parameter that R offers in place of a family's second.
alternative_parameters <- c(gamma = "scale", nbinom = "mu")
