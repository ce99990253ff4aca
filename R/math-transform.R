# A transform maps a support monotonically onto the real line. It is a list of `steps`, the
# `support`, and the `interior` range on which the steps apply. Between the interior and a bound
# lies a boundary interval, over which the whole tail of the real line is spread uniformly. So the
# density is finite on the bound, and a value there is an ordinary observation.

new_transform <- function(support, steps = list(), interior = support) {
  list(support = support, interior = interior, steps = steps)
}

new_transform_step <- function(type, ...) {
  list(type = type, arguments = list(...))
}

new_affine_step <- function(location, scale) {
  new_transform_step("affine", location = location, scale = scale)
}

append_steps <- function(transform, steps) {
  transform$steps <- c(transform$steps, steps)
  transform
}

is_affine_transform <- function(transform) {
  length(transform$steps) == 1
}

# For each side, whether a finite bound has a finite image. A distribution on the real line is then
# truncated there, and the side has no boundary interval.
is_truncating_transform <- function(transform) {
  is.finite(apply_transform(transform, transform$support))
}

# The log density of the exact values in the boundary intervals, minus their log probability.
sum_boundary_log_densities <- function(transform, intervals) {
  is_exact <- intervals$lower == intervals$upper
  weights <- c(
    sum(intervals$weight[is_exact & intervals$lower < transform$interior[1]]),
    sum(intervals$weight[is_exact & intervals$upper > transform$interior[2]])
  )
  -sum((weights * log(abs(transform$interior - transform$support)))[weights > 0])
}

# The link of a range is the identity, a log or a logit, according to which bounds are finite.
# `upper` may be a vector.
apply_link <- function(x, lower, upper) {
  if (upper[1] == Inf) {
    if (lower == -Inf) x else log(pmax(x - lower, 0))
  } else if (lower == -Inf) {
    -log(pmax(upper - x, 0))
  } else {
    log(pmax(x - lower, 0) / pmax(upper - x, 0))
  }
}

# Returns `x`, and the log of dx / dz as `log_jacobian`.
invert_link <- function(z, lower, upper) {
  if (upper[1] == Inf) {
    if (lower == -Inf) {
      list(x = z, log_jacobian = double(length(z)))
    } else {
      list(x = lower + exp(z), log_jacobian = z)
    }
  } else if (lower == -Inf) {
    list(x = upper - exp(-z), log_jacobian = -z)
  } else {
    list(
      x = lower + (upper - lower) / (1 + exp(-z)),
      log_jacobian = log(upper - lower) - abs(z) - 2 * log1p(exp(-abs(z)))
    )
  }
}

# The normal score of a distribution, computed from the smaller tail.
build_normal_score_step <- function(d, p, q) {
  list(
    forward = function(x, ...) {
      log_cdf <- p(x, ..., log.p = TRUE)
      is_upper <- log_cdf > log(0.5)
      z <- stats::qnorm(log_cdf, log.p = TRUE)
      log_survival <- p(x[is_upper], ..., lower.tail = FALSE, log.p = TRUE)
      z[is_upper] <- -stats::qnorm(log_survival, log.p = TRUE)
      z
    },
    inverse = function(z, ...) {
      log_tail <- stats::pnorm(-abs(z), log.p = TRUE)
      is_upper <- z > 0
      z[is_upper] <- q(log_tail[is_upper], ..., lower.tail = FALSE, log.p = TRUE)
      z[!is_upper] <- q(log_tail[!is_upper], ..., log.p = TRUE)
      z
    },
    log_jacobian = function(x, z, ...) d(x, ..., log = TRUE) - stats::dnorm(z, log = TRUE)
  )
}

# A plateau is the uniform distribution on (-1, 1) plus logistic noise of the given `scale`. These
# give the logs of its density and tails, as build_normal_score_step() asks for.
compute_plateau_log_density <- function(x, scale, log) {
  stats::plogis((1 - abs(x)) / scale, log.p = TRUE) +
    stats::plogis((1 + abs(x)) / scale, log.p = TRUE) + log(-expm1(-2 / scale) / 2)
}

compute_plateau_log_tail <- function(x, scale, lower.tail = TRUE, log.p) {
  t <- ((if (lower.tail) x else -x) + 1) / scale
  compute_softplus <- function(t) -stats::plogis(-t, log.p = TRUE)
  # Far beyond the plateau the difference would cancel.
  clamped <- pmin(t, 2 / scale + 40)
  ratio <- pmin(compute_softplus(clamped) - compute_softplus(clamped - 2 / scale), 2 / scale)
  pmin(log(scale / 2) + ifelse(t < -30, t + log(-expm1(-2 / scale)), log(ratio)), 0)
}

invert_plateau_log_tail <- function(log_tail, scale, lower.tail = TRUE, log.p) {
  log_ratio <- log_tail - log(scale / 2)
  ratio <- exp(log_ratio)
  t <- ifelse(log_ratio < -30, log_ratio, ratio + log(-expm1(-ratio)))
  (scale * (t - log(-expm1(ratio - 2 / scale))) - 1) * if (lower.tail) 1 else -1
}

# (exp(power * y) - 1) / power and its inverse. At power zero both are the identity.
apply_box_cox <- function(y, power) if (power == 0) y else expm1(power * y) / power
invert_box_cox <- function(z, power) if (power == 0) z else log1p(power * z) / power

# log(1 + weight * x^2), without overflow.
compute_log1p_square <- function(x, weight) {
  value <- log1p(weight * x^2)
  overflows <- is.infinite(value)
  value[overflows] <- log(weight) + 2 * log(abs(x[overflows]))
  value
}

# `log_jacobian` is the log of dz / dx.
transform_step_types <- list(
  # A negative scale reflects. Reflections come in pairs, so every transform is increasing.
  affine = list(
    forward = function(x, location, scale) (x - location) / scale,
    inverse = function(z, location, scale) location + scale * z,
    log_jacobian = function(x, z, location, scale) -log(abs(scale))
  ),
  link = list(
    forward = apply_link,
    inverse = function(z, ...) invert_link(z, ...)$x,
    log_jacobian = function(x, z, ...) -invert_link(z, ...)$log_jacobian
  ),
  asinh = list(
    forward = asinh, inverse = sinh, log_jacobian = function(x, z) -compute_log1p_square(x, 1) / 2
  ),
  gamma = build_normal_score_step(stats::dgamma, stats::pgamma, stats::qgamma),
  weibull = build_normal_score_step(stats::dweibull, stats::pweibull, stats::qweibull),
  uniform = build_normal_score_step(stats::dunif, stats::punif, stats::qunif),
  beta = build_normal_score_step(stats::dbeta, stats::pbeta, stats::qbeta),
  plateau = build_normal_score_step(
    compute_plateau_log_density, compute_plateau_log_tail, invert_plateau_log_tail
  ),
  # The two tail transforms grow as a logarithm at power zero. At power one half they grow as a
  # square root, which after a logarithm still leaves a power tail. `skew` compresses the upper
  # tail, and is continued below zero by a quadratic so that it needs no bound.
  skew = list(
    forward = function(x, power) {
      ifelse(x > 0, apply_box_cox(log1p(abs(x)), power), x - (1 - power) * x^2 / 2)
    },
    inverse = function(z, power) {
      negative_branch <- (1 - sqrt(1 + 2 * (1 - power) * abs(z))) / (1 - power)
      ifelse(z > 0, expm1(invert_box_cox(abs(z), power)), negative_branch)
    },
    log_jacobian = function(x, z, power) {
      ifelse(x > 0, (power - 1) * log1p(abs(x)), log1p((1 - power) * abs(x)))
    }
  ),
  # At power zero this makes Student's t nearly normal (Wallace, 1959).
  tail = list(
    forward = function(x, weight, power) {
      sign(x) * sqrt(apply_box_cox(compute_log1p_square(x, weight), power) / weight)
    },
    inverse = function(z, weight, power) {
      log_square <- invert_box_cox(weight * z^2, power)
      sign(z) * exp(log_square / 2) * sqrt(-expm1(-log_square) / weight)
    },
    log_jacobian = function(x, z, weight, power) {
      ifelse(abs(z) < 1e-100, 0, log(x / z) + (power - 1) * compute_log1p_square(x, weight))
    }
  )
)

apply_step <- function(step, operation, ...) {
  do.call(transform_step_types[[step$type]][[operation]], c(list(...), step$arguments))
}

apply_transform <- function(transform, x) {
  for (step in transform$steps) x <- apply_step(step, "forward", x)
  x
}

invert_transform <- function(transform, z) {
  for (step in rev(transform$steps)) z <- apply_step(step, "inverse", z)
  z
}

# The images `z` of interior points, and the log of dz / dx as `log_jacobian`.
apply_transform_with_jacobian <- function(transform, x) {
  log_jacobian <- numeric(length(x))
  for (step in transform$steps) {
    z <- apply_step(step, "forward", x)
    log_jacobian <- log_jacobian + apply_step(step, "log_jacobian", x, z)
    x <- z
  }
  list(z = x, log_jacobian = log_jacobian)
}

# The preimages `x` of `z`, and the log of dx / dz as `log_jacobian`.
invert_transform_with_jacobian <- function(transform, z) {
  x <- invert_transform(transform, z)
  list(x = x, log_jacobian = -apply_transform_with_jacobian(transform, x)$log_jacobian)
}

# The preimage of a standard normal has tails that decay as this power of x, or faster.
compute_transform_tail_index <- function(transform, sides = c(-1, 1)) {
  support <- transform$support
  indices <- vapply(sides[(sides * Inf) %in% support], function(direction) {
    x <- direction * c(1e100, 1e200)
    diff(apply_transform(transform, x)^2) / 2 / diff(log(abs(x)))
  }, 0)
  min(indices, Inf, na.rm = TRUE)
}

describe_transform <- function(transform) {
  labels <- c(
    link = "logarithms", gamma = "gamma normal scores", weibull = "Weibull normal scores",
    uniform = "probits", beta = "beta normal scores", skew = "with the long tail compressed",
    plateau = "normal scores of a plateau", tail = "with both tails compressed"
  )
  types <- intersect(names(labels), vapply(transform$steps, `[[`, "", "type"))
  toString(c(if (all(types %in% c("skew", "tail"))) "the data's own scale", labels[types]))
}
