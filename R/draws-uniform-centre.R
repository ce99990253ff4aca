# A centre that is uniform over a `range`, so that a histogram's bins stay level. Beyond each
# endpoint is a Lomax tail that starts at the same height, and is truncated to the support. Each of
# the two `tails` has a `mass`, and if that is positive an `index`, a `scale` and a `length`.

new_uniform_centre <- function(domain, range = get_support(domain),
                               tails = list(list(mass = 0), list(mass = 0)),
                               label = "the uniform") {
  new_posterior(
    "uniform_centre", NULL, list(draw_count = 1), domain,
    range = range, tails = tails, label = label
  )
}

# Functions of the distance into a tail: the mass beyond it, its inverse, and the log density.
build_lomax_functions <- function(tail) {
  compute_survival <- function(distance) (1 + distance / tail$scale)^-tail$index
  truncated <- compute_survival(tail$length)
  factor <- tail$mass / (1 - truncated)
  list(
    mass = function(distance) factor * (compute_survival(distance) - truncated),
    distance = function(mass) tail$scale * ((mass / factor + truncated)^(-1 / tail$index) - 1),
    log_density = function(distance) {
      log(factor * tail$index / tail$scale) - (tail$index + 1) * log1p(distance / tail$scale)
    }
  )
}

#' @export
evaluate_draws.bayesieve_uniform_centre <- function(posterior, x, quantity) {
  range <- posterior$range
  masses <- vapply(posterior$tails, `[[`, 0, "mass")
  height <- (1 - sum(masses)) / diff(range)
  values <- switch(quantity,
    cdf = masses[1] + (x - range[1]) / diff(range) * (1 - sum(masses)),
    survival = masses[2] + (range[2] - x) * height,
    quantile = range[1] + (x - masses[1]) / height,
    rep(log(height), length(x))
  )
  for (side in which(masses > 0)) {
    tail <- build_lomax_functions(posterior$tails[[side]])
    direction <- c(-1, 1)[side]
    distance <- direction * ((if (quantity == "quantile") values else x) - range[side])
    index <- which(distance > 0)
    values[index] <- switch(quantity,
      cdf = side - 1 - direction * tail$mass(distance[index]),
      survival = 2 - side + direction * tail$mass(distance[index]),
      quantile = range[side] + direction * tail$distance(abs(side - 1 - x[index])),
      tail$log_density(distance[index])
    )
  }
  matrix(if (quantity == "density") exp(values) else values, 1)
}
