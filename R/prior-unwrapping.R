# Chooses how to unwrap circular data onto the line. A pilot is a mixture of a few wrapped normals,
# with columns `weight`, `mean` and `sd`, in units of the period. A value x moves to x + k in
# proportion to the pilot's density there before wrapping. For any pilot, the distribution of the
# result wraps to that of the data. A good pilot makes it simple, with each peak in one piece.

pilot_cell_count <- 128
pilot_shifts <- -3:3
max_pilot_component_count <- 6
# A normal with this sd wraps to within 0.2% of the uniform.
max_pilot_sd <- 0.6
min_pilot_sd <- 0.02

# `positions` are fractions of the period. The pilot's means are within a period of its `origin`.
fit_unwrapping_pilot <- function(positions, weights) {
  # Measuring from the mean direction makes a rotation of the data rotate the pilot.
  origin <- compute_mean_direction(positions, weights) - 0.5
  cell <- pmin(floor((positions - origin) %% 1 * pilot_cell_count) + 1, pilot_cell_count)
  counts <- sum_by_group(c(double(pilot_cell_count), weights), c(seq_len(pilot_cell_count), cell))
  cells <- new_table(x = (seq_along(counts) - 0.5) / pilot_cell_count, count = counts)
  components <- select_pilot(vec_slice(cells, counts > 0))
  # The means are cut where the density is least, so that neighbouring peaks stay together.
  cut <- cells$x[which.min(rowSums(evaluate_pilot_components(components, cells$x)))]
  components$mean <- origin + cut + (components$mean - cut) %% 1
  components$mean <- components$mean - floor(sum(components$weight * components$mean))
  components
}

compute_positions <- function(domain, x) {
  (x - domain$lower) / get_period(domain)
}

compute_mean_direction <- function(positions, weights) {
  atan2(sum(weights * sinpi(2 * positions)), sum(weights * cospi(2 * positions))) / (2 * pi)
}

# The best by a penalised likelihood, among the uniform and mixtures of increasing size.
select_pilot <- function(cells) {
  best <- list(components = new_table(weight = 1, mean = 0.5, sd = max_pilot_sd), score = 0)
  # Beyond this sample size, further components would only follow details.
  cells$count <- cells$count * min(2000 / sum(cells$count), 1)
  penalty <- 1.5
  for (count in seq_len(min(max_pilot_component_count, nrow(cells)))) {
    pilot <- fit_pilot_components(cells, count)
    pilot$score <- pilot$log_likelihood - penalty * (3 * count - 1)
    if (pilot$score > best$score) best <- pilot
    if (count >= max(nrow(best$components) + 2, 4)) break
  }
  best$components
}

# A matrix of weighted densities, with a row for each of `x` and a column for each component.
evaluate_pilot_components <- function(components, x, shifts = pilot_shifts) {
  sds <- rep(components$sd, each = length(x))
  distances <- outer(x, components$mean, `-`)
  total <- 0
  for (shift in shifts) total <- total + exp(-((distances + shift) / sds)^2 / 2)
  total * rep(components$weight, each = length(x)) / (sds * sqrt(2 * pi))
}

# Expectation maximisation, with each component matched to its first trigonometric moment.
fit_pilot_components <- function(cells, count) {
  proportions <- prop.table(cells$count)
  start_index <- findInterval((seq_len(count) - 0.5) / count, cumsum(proportions)) + 1
  components <- list(
    weight = rep(1 / count, count), mean = cells$x[start_index], sd = rep(0.25 / count, count)
  )
  directions <- exp(2i * pi * cells$x)
  for (iteration in 1:40) {
    densities <- evaluate_pilot_components(components, cells$x, -2:2) + 1e-300
    responsibilities <- densities * (proportions / rowSums(densities))
    weight <- colSums(responsibilities)
    moments <- colSums(responsibilities * directions) / weight
    sd <- sqrt(-2 * log(pmin(Mod(moments), 1))) / (2 * pi)
    components <- list(
      weight = weight, mean = (Arg(moments) / (2 * pi)) %% 1,
      sd = clamp_values(sd, c(min_pilot_sd, max_pilot_sd))
    )
  }
  list(
    components = new_data_frame(components),
    log_likelihood = sum(cells$count * log(rowSums(densities)))
  )
}

# A matrix of proportions, with a row for each of the `positions` in [0, 1] and a column for each of
# `pilot_shifts`. They are interpolated, as there may be millions of positions.
compute_unwrapping_proportions <- function(pilot, positions) {
  grid <- 0:1024 / 1024
  densities <- vapply(pilot_shifts, function(shift) {
    rowSums(evaluate_pilot_components(pilot, grid, shift))
  }, grid)
  table <- prop.table(densities, 1)
  index <- pmin(floor(positions * 1024), 1023)
  fraction <- positions * 1024 - index
  table[index + 1, , drop = FALSE] * (1 - fraction) + table[index + 2, , drop = FALSE] * fraction
}
