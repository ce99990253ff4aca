# Fits counts under a prior on continuous densities, as a latent variable that is rounded.

fit_discretised <- function(prior, observations, power, control, call) {
  if (!"rounding" %in% prior$capabilities) {
    raise_error(c(
      "The prior {.val {prior$label}} cannot fit counts.",
      i = "To take the values as exact, give {.code discrete = FALSE} and {.code rounding = 0}."
    ), call)
  }
  cells <- choose_cells(prior$domain)
  latent <- fit_posterior(prior, build_cell_observations(observations, cells), power, control, call)
  new_latent_posterior(
    "discretised", latent, observations$domain,
    cells = cells, is_smooth = FALSE, notes = c(Cells = describe_cells(cells))
  )
}

# The cells divide the prior's own support equally among the whole numbers in it. A bound at zero
# gives [k, k + 1), so the exponential becomes the geometric. A cell centred on zero would be half
# as wide as the others.
choose_cells <- function(prior_domain) {
  support <- get_support(prior_domain)
  edges <- c(ceiling(support[1]) - 0.5, floor(support[2]) + 0.5)
  is_bounded <- is.finite(support)
  scale <- if (all(is_bounded)) diff(support) / max(diff(edges), 1) else 1
  list(location = c((support - scale * edges)[is_bounded], 0)[1], scale = scale)
}

describe_cells <- function(cells) {
  edges <- format_number(map_to_latent(cells, c(-0.5, 0.5, 1.5)))
  sprintf(
    "a latent value from %s to %s is the count 0, from %s to %s is 1, and so on",
    edges[1], edges[2], edges[2], edges[3]
  )
}

# The observations of the latent variable. Censoring and truncation limits are already cell edges.
build_cell_observations <- function(observations, cells) {
  map_values <- function(x) map_to_latent(cells, x)
  support <- map_values(get_support(observations$domain) + c(-0.5, 0.5))
  points <- observations$points
  points$value <- map_values(points$value)
  # One cell has a scale, unlike one exact value. Two rows of half the weight tell priors so, and
  # have the same likelihood.
  if (nrow(points) == 1 && !has_row_limits(observations)) {
    points <- vec_slice(points, c(1, 1))
    points$weight <- points$weight / 2
  }
  observations$points <- points
  endpoints <- c("lower", "upper")
  observations$intervals[endpoints] <- lapply(observations$intervals[endpoints], map_values)
  observations$truncation_limits <- map_values(observations$truncation_limits)
  if (has_row_limits(observations)) {
    frame <- observations$frame
    frame[endpoints] <- lapply(frame[endpoints], map_values)
    frame$row_limits[endpoints] <- lapply(frame$row_limits[endpoints], map_values)
    frame$truncation_limits <- observations$truncation_limits
    observations$frame <- frame
  }
  observations$rounding <- new_rounding(cells$scale, is_detected = FALSE)
  observations$domain <- new_domain("continuous", support[1], support[2])
  observations
}

# The latent evidence divides the probability of each cell by its width.
#' @export
compute_log_evidence.bayesieve_discretised <- function(posterior, prior, observations, power, se,
                                                       threads) {
  latent <- build_cell_observations(observations, posterior$cells)
  evidence <- compute_log_evidence(posterior$draws, prior, latent, power, se, threads)
  evidence$value <- evidence$value + power * sum(latent$points$weight) * log(posterior$cells$scale)
  evidence
}
